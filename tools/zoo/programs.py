"""Runs sconce-export, sconce and ONNX Runtime as a user would."""

import json
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from PIL import Image
from torch import Tensor

from .case import Box, Prediction, Workspace

FILES = {"torchscript": "model.pt", "onnx": "model.onnx"}


class ProgramError(Exception):
    pass


def _run(name: str, *command: object) -> None:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ProgramError(f"{name} ended with status {done.returncode}: {done.stderr.strip()}")


def exporter(space: Workspace, *arguments: object) -> Callable[[str], Path]:
    def export(form: str) -> Path:
        _run("sconce-export", sys.executable, "-m", "sconce_export", *arguments, "--out", space.folder / FILES[form])
        return space.folder / FILES[form]

    return export


def onnx_network(path: Path) -> Callable[[Tensor], list[Tensor]]:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return lambda batch: [torch.from_numpy(output) for output in session.run(None, {"input": batch.numpy()})]


def _corners(item: dict[str, Any]) -> tuple[float, ...]:
    if not (rotated := item.get("rotated")):
        return item["x"], item["y"], item["x"] + item["width"], item["y"] + item["height"]
    centre, angle = complex(rotated["center_x"], rotated["center_y"]), math.radians(rotated["angle"])
    halves = (complex(x * rotated["width"], y * rotated["height"]) / 2 for x, y in ((1, 1), (1, -1), (-1, -1), (-1, 1)))
    points = (centre + half * complex(math.cos(angle), math.sin(angle)) for half in halves)
    return tuple(value for point in points for value in (point.real, point.imag))


def _prediction(row: dict[str, Any], folder: Path) -> Prediction:
    def picture(item: dict[str, Any]) -> Any:
        return np.asarray(Image.open(folder / item["mask"])) if "mask" in item else None

    def box(item: dict[str, Any]) -> Box:
        points = np.array([[point["x"], point["y"], point["score"]] for point in item.get("keypoints", [])])
        mask = picture(item) > 0 if "mask" in item else None
        return Box(item["id"], item["score"], _corners(item), mask, points if points.size else None)

    return Prediction(
        classes=[(item["id"], item["score"]) for item in row.get("classes", [])],
        boxes=[box(item) for item in row.get("boxes", [])],
        mask=picture(row),
        anomaly_score=row.get("anomaly_score"),
        heat_map=np.load(folder / row["heat_map"]) if "heat_map" in row else None,
    )


def predictions(
    sconce: Path, model: Path, images: list[Path], folder: Path, *flags: object
) -> Iterator[tuple[Path, Prediction]]:
    _run("sconce", sconce, "run", model, *images, "--out", folder, "--precision", "fp32", *flags)
    for line in (folder / "results.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        yield Path(row["file"]), _prediction(row, folder)
