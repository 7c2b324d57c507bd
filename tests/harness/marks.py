"""Networks that find what a test has drawn, and the drawings."""

import json

import cv2
import numpy as np
import torch

import parts
from driver import ROOT

TILED_DEMO = json.loads((ROOT / "models" / "tiles.json").read_text())
MOST_MARKS = 40


def tiled(task, output=None, labels=None, **given):
    given = {"color": "gray", "fit": "tile", "width": 64, "height": 48, "overlap": 16, "stride": 4} | given
    return {"format": 1, "task": task, "input": given, "output": output or {}, "labels": labels or []}


class Levels(torch.nn.Module):
    """The class of a pixel is its level."""

    def forward(self, image):
        return -((image * 255 - torch.arange(3, device=image.device).view(1, 3, 1, 1)) ** 2) * 8


class MarkFinder(torch.nn.Module):
    """Boxes the pixels of each level from 1 up, as far as it sees them. Odd levels are class 1."""

    def __init__(self):
        super().__init__()
        self.levels = torch.nn.Buffer(torch.arange(1, MOST_MARKS + 1).float())

    def ends(self, holds):
        places = torch.arange(holds.shape[2], device=holds.device).float()
        return torch.where(holds, places, 1e4).amin(2), torch.where(holds, places + 1, 0).amax(2)

    def forward(self, image):
        marks = (image * 255).round() == self.levels.view(1, -1, 1, 1)
        left, right = self.ends(marks.any(2))
        top, bottom = self.ends(marks.any(3))
        scores = (right > 0) * (1 - self.levels / 100)
        return torch.stack([left, top, right, bottom, scores, (self.levels % 2).expand_as(left)], 2)


class MarkCutter(MarkFinder):
    """The same with a mask for each, as Mask R-CNN gives them."""

    def forward(self, image):
        marks = (image * 255).round() == self.levels.view(1, -1, 1, 1)
        left, right = self.ends(marks.any(2))
        top, bottom = self.ends(marks.any(3))
        return {
            "boxes": torch.stack([left, top, right, bottom], 2)[0],
            "scores": ((right > 0) * (1 - self.levels / 100))[0],
            "labels": (self.levels % 2).long(),
            "masks": marks[0][:, None].float(),
        }


def scatter_marks(rng, width, height):
    """Rectangles and slanting lines, some longer than a tile, whose boxes keep clear of each other."""
    image, taken = np.zeros((height, width), np.uint8), np.zeros((height, width), bool)
    for level in range(1, MOST_MARKS + 1):
        for _ in range(50):
            across, down = rng.integers(3, 110 if level < 7 else 22, 2)
            x, y = rng.integers(width - across + 1), rng.integers(height - down + 1)
            if taken[y : y + down, x : x + across].any():
                continue
            taken[max(y - 2, 0) : y + down + 2, max(x - 2, 0) : x + across + 2] = True
            if level % 3:
                image[y : y + down, x : x + across] = level
            else:
                cv2.line(image, (x, y), (x + across - 1, y + down - 1), level)
            break
    return image


def true_boxes(image):
    """Best first, as MarkFinder scores them."""
    return [list(cv2.boundingRect((image == level).astype(np.uint8))) for level in np.unique(image) if level]


def blobs(rng, width, height, classes=3):
    """Levels from 0, in shapes that wind, branch, have holes and touch at corners."""
    field = cv2.GaussianBlur(rng.standard_normal((height, width)), (0, 0), 2.0)
    field = field / field.std() + 0.25 * rng.standard_normal((height, width))
    return ((field > 0.4) + (classes - 1) * (field < -1)).astype(np.uint8)


def sheet(rng, across, down):
    """Synthetic parts side by side."""
    drawn = [[parts.draw(rng, 512, 384, 6, 12).image for _ in range(across)] for _ in range(down)]
    return np.block(drawn)
