"""Writes the models and pictures that csharp/Sconce.Tests opens into the given folder."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pydicom
import torch
from PIL import Image
from torch import nn

import api_models
import grey_detector
import marks
import reference
from driver import BUILD, ROOT
from fixed import Fixed


class Counting(nn.Module):
    """Gives the number of its calls."""

    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(1))

    def forward(self, image):
        self.calls.add_(1)
        return self.calls + image.mean()


class Pair(nn.Module):
    def forward(self, image):
        return {"half": image / 2, "rows": image.argmax(2)}


class Difference(nn.Module):
    def forward(self, image, good):
        return image - good


class Fine(nn.Module):
    """Grey level n is class 2 n, which takes two bytes a pixel."""

    def forward(self, image):
        return -40 * (image * 510 - torch.arange(511.0).view(1, 511, 1, 1)).abs()


class HeldLevels(nn.Module):
    """A segmenter behind the gate."""

    def __init__(self, path):
        super().__init__()
        self.gate, self.levels = api_models.Gate(path), api_models.Levels()

    def forward(self, image):
        return self.levels(image) + self.gate(image).sum()


def write_models(folder):
    (folder / "gate").write_bytes(bytes(2))
    colours = reference.recipe("classify", {"activation": "none"}, ["red", "green", "blue"], width=8, height=8)
    levels = reference.recipe("segment", labels=["clean", "dim", "bright", "white"], width=64, height=48, color="gray")
    boxes = reference.recipe("detect", {"layout": "end-to-end"}, color="gray")
    rules = [{"name": "太长", "length": {"above": 4.5}}, {"label": "dim", "count": {"not": 99}}]
    for name, (module, recipe) in {
        "means": (api_models.Means(), colours),
        "inverse": (api_models.Inverse(), colours),
        "fussy": (api_models.Fussy(), colours),
        "gate": (api_models.Gate(folder / "gate"), colours),
        "levels": (api_models.Levels(), levels),
        "ruled": (api_models.Levels(), levels | {"rules": {"fail_if": rules}}),
        "tiled": (api_models.Levels(), marks.tiled("segment", labels=levels["labels"])),
        "halves": (Fixed([[[0, 0, 32, 48, 0.9, 0], [32, 0, 64, 48, 0.8, 0]]]), boxes),
        "held": (HeldLevels(folder / "gate"), levels),
        "corner": (api_models.Corner(), boxes),
        "glow": (nn.Identity(), reference.recipe("anomaly", color="gray")),
        "echo": (nn.Identity(), reference.recipe("raw")),
        "window": (nn.Identity(), reference.recipe("raw", window=[0, 100])),
        "counting": (Counting(), reference.recipe("raw")),
        "turned": (
            Fixed([[[30, 20, 16, 6, 0.9, 0, 0.5]]]),
            reference.recipe("obb", {"layout": "end-to-end"}, color="gray"),
        ),
        "posed": (
            Fixed([[[4, 4, 40, 30, 0.9, 0, 10, 12, 0.5, 20, 14, 0.25]]]),
            reference.recipe("pose", {"layout": "end-to-end", "keypoints": 2}, color="gray"),
        ),
        "viewer": (nn.Identity(), reference.recipe("raw", color="gray", decode_window=True)),
        "difference": (Difference(), reference.recipe("raw", reference={"as": "input"})),
        "pair": (Pair(), reference.recipe("raw")),
        "fine": (Fine(), reference.recipe("segment", width=13, height=7, color="gray")),
        "颜色": (api_models.Means(), colours | {"labels": ["红", "grün", "İğne"], "output": {}}),
    }.items():
        reference.save(module, folder / f"{name}.pt", recipe)
    api_models.write_drifting(folder)


def write_pipeline(folder):
    unscaled = reference.recipe("segment", labels=["clean", "dim", "bright", "white"], color="gray")
    stages = [
        {"name": "halves", "model": "halves.pt"},
        {"name": "patches", "model": "levels.pt", "recipe": unscaled, "from": "halves", "take": "boxes"},
        {"name": "colour", "model": "means.pt", "from": "patches", "take": "regions"},
        {"name": "heat", "model": "glow.pt", "from": "patches", "take": "regions"},
    ]
    (folder / "halves.json").write_text(json.dumps({"stages": stages, "rules": {"fail_if": [{"label": "white"}]}}))


def write_pictures(folder):
    """The pattern is that of Harness/Echo.cs."""
    y, x, channel = np.indices((7, 13, 3))
    pattern = Image.fromarray(((7 * x + 31 * y + 83 * channel) % 256).astype(np.uint8))
    pattern.save(folder / "图案.png")
    first, *others = (Image.new("L", (4, 3), level) for level in (10, 20, 30))
    first.save(folder / "pages.tif", save_all=True, append_images=others)
    turned = Image.Exif()
    turned[0x0112] = 6
    pattern.save(folder / "turned.jpg", exif=turned)

    negative = pattern.getchannel(0).convert("P")
    negative.putpalette([255 - level for level in range(256) for _ in range(3)])
    indexed = {"1-bit": pattern.quantize(2), "4-bit": pattern.quantize(16), "8-bit": pattern.quantize(256)}
    for name, picture in (indexed | {"grey": pattern.getchannel(0), "negative": negative}).items():
        if name in ("1-bit", "4-bit"):
            write_packed_bmp(folder / f"{name}.bmp", picture, bits=int(name[0]))
        else:
            picture.save(folder / f"{name}.bmp")
        (folder / f"{name}.rgb").write_bytes(Image.open(folder / f"{name}.bmp").convert("RGB").tobytes())


def write_scan(path):
    """Its window shows the levels 1000 and 3000 as black and white."""
    scan = pydicom.Dataset()
    scan.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    scan.set_pixel_data(np.array([[1000, 3000]], np.uint16), "MONOCHROME2", 12)
    scan.WindowCenter, scan.WindowWidth, scan.PixelSpacing = 2000, 100, [0.5, 0.25]
    scan.save_as(path, enforce_file_format=True)


def write_packed_bmp(path, picture, bits):
    """Pillow reads a palette of fewer than 8 bits, but does not write one."""
    stride = (picture.width * bits + 31) // 32 * 4
    rows = picture.tobytes("raw", f"P;{bits}", stride, -1)
    palette = picture.im.getpalette("RGB", "BGRX").ljust(4 << bits, b"\0")
    start = 54 + len(palette)
    fields = [start + len(rows), 0, start, 40, *picture.size, bits << 16 | 1, 0, len(rows), 0, 0, 1 << bits, 0]
    path.write_bytes(b"BM" + np.array(fields, "<u4").tobytes() + palette + rows)


def copy_demo(folder):
    shutil.copy(ROOT / "models/demo.pt", folder)
    shutil.copy(ROOT / "models/samples/scratched.png", folder / "demo.png")
    if any(BUILD.glob("*/onnxruntime")):
        shutil.copy(ROOT / "models/demo.onnx", folder)


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    write_models(folder)
    write_pipeline(folder)
    write_pictures(folder)
    copy_demo(folder)
    write_scan(folder / "scan.dcm")
    (folder / "speckled.grey").write_bytes(grey_detector.write(folder).tobytes())
    return folder


if __name__ == "__main__":
    write(Path(sys.argv[1]).resolve())
