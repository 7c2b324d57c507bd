"""Images of a woven fabric, and a small backbone, to learn from."""

import cv2
import numpy as np
import torch
from torch import nn

import reference

SIDE = 64
RECIPE = reference.recipe("raw", width=SIDE, height=SIDE, mean=[0.5] * 3, std=[0.25] * 3)


class Backbone(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(3)
        self.fine = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.ReLU(), nn.Conv2d(8, 13, 3, 2, 1), nn.ReLU())
        self.coarse = nn.Conv2d(13, 10, 3, 2, 1)

    def forward(self, x):
        fine = self.fine(x)
        return fine, self.coarse(fine)


def save_backbone(path):
    return reference.save(Backbone(), path, RECIPE)


def weave(seed, width=SIDE, height=SIDE, stain=None):
    """`stain` is the left, top, width and height of a dark mark."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((height, width))
    across, down = rng.uniform(0, 2 * np.pi, 2)
    pixels = 150 + 25 * np.sin(x / 4 + across) + 25 * np.sin(y / 4 + down) + rng.normal(0, 14, x.shape)
    if stain:
        left, top, wide, high = stain
        pixels[top : top + high, left : left + wide] = 0
    return np.clip(pixels, 0, 255).astype(np.uint8)


def write(path, pixels):
    path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
    return path


def write_good(folder, count, **size):
    folder.mkdir()
    for seed in range(count):
        write(folder / f"good-{seed:02}.png", weave(seed, **size))
    return folder
