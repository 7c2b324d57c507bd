"""Models and frames for the plugins' tests, with the answers that PyTorch and OpenCV give."""

import functools
import json
import zipfile

import cv2
import numpy as np
import torch
from PIL import Image

import reference
from api_models import Corner, Fussy, Gate, Inverse, Levels, Means
from command import DEMO, SAMPLES, eventually
from fixed import Fixed

PARTS = ["good.png", "pitted.png", "scratched.png", "scratched-and-pitted.png"]
LEVELS = ["clean", "暗", "bright", "white"]
NO_SCRATCHES = json.dumps({"fail_if": [{"name": "scratched", "label": "scratch"}]})
NO_PITS = json.dumps({"fail_if": [{"name": "pitted", "label": "pit"}]})

with zipfile.ZipFile(DEMO) as archive:
    DEMO_RECIPE = json.loads(archive.read(next(name for name in archive.namelist() if name.endswith("/sconce.json"))))


def part(name):
    return np.asarray(Image.open(SAMPLES / name))


@functools.cache
def demo_mask(name):
    return reference.infer(torch.jit.load(DEMO), part(name), DEMO_RECIPE)[0].argmax(0).numpy().astype(np.uint8)


def level_mask(grey):
    return np.rint(grey / 85).astype(np.uint8)


def regions_of(mask, labels):
    """Sorted: label, x, y, width, height, area."""
    return sorted(
        (labels[level], *map(int, row))
        for level in range(1, len(labels))
        for row in cv2.connectedComponentsWithStats((mask == level).astype(np.uint8))[2][1:]
    )


def demo_regions(name):
    return regions_of(demo_mask(name), DEMO_RECIPE["labels"])


def listed(regions):
    """The regions of a result's JSON, in the same form."""
    return sorted(tuple(region[key] for key in ("label", "x", "y", "width", "height", "area")) for region in regions)


def two_trays():
    """For nested.json: its first box holds nothing, and its second a white patch of 6 x 4 at (40, 10)."""
    grey = np.zeros((48, 64), np.uint8)
    grey[10:14, 40:46] = 255
    return grey


class Shades(torch.nn.Module):
    def forward(self, image):
        return torch.stack([1 - image.mean((1, 2, 3)), image.mean((1, 2, 3))], 1)


class Ids(torch.nn.Module):
    """Twice the grey level is the class."""

    def forward(self, image):
        return (image[:, 0] * 510).round().long()


def write(folder):
    folder.mkdir()
    (folder / "gate").write_bytes(bytes(2))
    plain = {"activation": "none"}
    colours = reference.recipe("classify", plain, ["red", "green", "blue"])
    trays = Fixed([[[2.0, 4, 30, 44, 0.9, 0], [34, 4, 62, 44, 0.8, 0]]])
    tiles = {"fit": "tile", "width": 32, "height": 32, "overlap": 8, "stride": 1}
    for name, (module, recipe) in {
        "levels": (Levels(), reference.recipe("segment", labels=LEVELS, color="gray")),
        "tiled": (Levels(), reference.recipe("segment", labels=LEVELS, color="gray", **tiles)),
        "ids": (Ids(), reference.recipe("segment", color="gray")),
        "means": (Means(), colours),
        "inverse": (Inverse(), colours),
        "fussy": (Fussy(), colours),
        "gate": (Gate(folder / "gate"), colours),
        "echo": (torch.nn.Identity(), reference.recipe("raw")),
        "glow": (torch.nn.Identity(), reference.recipe("anomaly", color="gray")),
        "corner": (Corner(), reference.recipe("detect", {"layout": "end-to-end"}, color="gray")),
        "trays": (trays, reference.recipe("detect", {"layout": "end-to-end"}, ["tray"], color="gray")),
        "shades": (Shades(), reference.recipe("classify", plain, ["dark", "light"], color="gray")),
    }.items():
        if "resize" in recipe["input"]:
            del recipe["input"]["resize"], recipe["input"]["pillow_version"]
        reference.save(module, folder / f"{name}.pt", recipe)
    stages = [
        {"name": "find", "model": "trays.pt"},
        {"name": "mark", "model": "levels.pt", "from": "find", "take": "boxes"},
        {"name": "grade", "model": "shades.pt", "from": "mark", "take": "regions"},
    ]
    (folder / "nested.json").write_text(json.dumps({"format": 1, "stages": stages}))
    return folder


class Barrier:
    """While it is shut, gate.pt stays in its forward."""

    def __init__(self, folder):
        self.bytes = np.memmap(folder / "gate", np.uint8)

    def shut(self):
        self.bytes[:] = 1, 0

    def open(self):
        self.bytes[0] = 0

    def wait_for_a_frame(self):
        eventually(lambda: self.bytes[1])
