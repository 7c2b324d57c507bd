"""Reads an exported file, and has Sconce open and run it."""

import base64
import json
import zipfile

import cv2
import numpy as np
import onnx
import onnxruntime
import torch
from torch import nn

from command import rows, sconce

STRETCH = {"color": "rgb", "fit": "stretch", "resize": "pillow-bilinear", "width": 48, "height": 32}
CLASSIFY = {"task": "classify", "input": STRETCH}


def classifier(channels=3, classes=7):
    """Its answer depends on colour and on place."""
    layers = nn.Conv2d(channels, 6, 3), nn.BatchNorm2d(6), nn.ReLU(), nn.AdaptiveAvgPool2d(3), nn.Flatten()
    model = nn.Sequential(*layers, nn.Dropout(), nn.Linear(54, classes))
    nn.init.normal_(model[-1].weight)
    return model


def extra(path, name):
    if path.suffix == ".onnx":
        text = {entry.key: entry.value for entry in onnx.load(path).metadata_props}[name]
        return text if name.endswith(".json") else base64.b64decode(text, validate=True)
    with zipfile.ZipFile(path) as archive:
        return archive.read(next(entry for entry in archive.namelist() if entry.endswith(f"/extra/{name}")))


def recipe_in(path):
    return json.loads(extra(path, "sconce.json"))


def golden(path):
    return json.loads(extra(path, "sconce-golden.json"))


def golden_pixels(path, name="sconce-golden.png"):
    """Grey or RGB, at full depth."""
    pixels = cv2.imdecode(np.frombuffer(extra(path, name), np.uint8), cv2.IMREAD_UNCHANGED)
    return pixels if pixels.ndim == 2 else np.ascontiguousarray(pixels[..., ::-1])


def onnx_outputs(path, *batches):
    """ONNX Runtime's, by name."""
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(path, options)
    values = session.run(
        None, {given.name: batch.numpy() for given, batch in zip(session.get_inputs(), batches, strict=True)}
    )
    return {output.name: torch.from_numpy(value) for output, value in zip(session.get_outputs(), values, strict=True)}


def assert_sampled_from(sample, tensor, within=1e-5):
    assert sample["shape"] == list(tensor.shape)
    np.testing.assert_allclose(sample["values"], tensor.flatten()[:: sample["step"]], rtol=0, atol=within)


def assert_passes_self_check(path):
    check = json.loads(sconce("inspect", path, "--json", "--device", "cpu").stdout)["self_check"]
    assert check["status"] == ("passed" if golden(path)["from_transform"] else "network only")


def run(path, image):
    """Sconce's row. Opening the model runs its self-check."""
    out = path.with_name(f"{path.stem}-results")
    sconce("run", path, image, "--out", out, "--device", "cpu")
    (row,) = rows((out / "results.jsonl").read_text())
    return row | {key: out / row[key] for key in ("mask", "heat_map") if key in row}
