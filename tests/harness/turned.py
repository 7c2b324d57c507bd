"""Rotated boxes and key points: networks that find what a test has drawn, and the drawings."""

import math

import cv2
import numpy as np
import torch


def corners(box):
    """Of (centre x, centre y, width, height, degrees)."""
    x, y, width, height, degrees = map(float, box)
    return cv2.boxPoints(((x, y), (width, height), degrees)).astype(float)


def assert_same_rectangle(found, wanted, pixels):
    """Whichever side is called the width."""
    distances = np.linalg.norm(corners(found)[:, None] - corners(wanted)[None], axis=2)
    assert max(distances.min(0).max(), distances.min(1).max()) <= pixels, (found, wanted)


def inside(box, shape):
    """The pixels whose centres lie in it."""
    y, x = np.indices(shape[:2]) + 0.5
    cos, sin = math.cos(math.radians(box[4])), math.sin(math.radians(box[4]))
    along, across = (x - box[0]) * cos + (y - box[1]) * sin, (y - box[1]) * cos - (x - box[0]) * sin
    return (abs(along) < box[2] / 2) & (abs(across) < box[3] / 2)


class BarFinder(torch.nn.Module):
    """For each level from 1 up, the box at that level's angle around the pixels that it sees. End-to-end rows."""

    def __init__(self, degrees):
        super().__init__()
        self.levels = torch.nn.Buffer(torch.arange(1, len(degrees) + 1).float())
        self.angles = torch.nn.Buffer(torch.tensor(degrees).float().deg2rad())

    def ends(self, holds, places):
        low, high = torch.where(holds, places, 1e4).amin((2, 3)), torch.where(holds, places, -1e4).amax((2, 3))
        return (low + high) / 2, (high - low).clamp(min=0) + 0.2

    def forward(self, image):
        marks = (image * 255).round() == self.levels.view(1, -1, 1, 1)
        y = torch.arange(image.shape[2], device=image.device).view(-1, 1) + 0.5
        x = torch.arange(image.shape[3], device=image.device) + 0.5
        cos, sin = self.angles.cos(), self.angles.sin()
        along, width = self.ends(marks, x * cos.view(-1, 1, 1) + y * sin.view(-1, 1, 1))
        across, height = self.ends(marks, y * cos.view(-1, 1, 1) - x * sin.view(-1, 1, 1))
        scores = marks.flatten(2).any(2) * (1 - self.levels / 100)
        centre = [along * cos - across * sin, along * sin + across * cos]
        return torch.stack([*centre, width, height, scores, scores * 0, self.angles.expand_as(scores)], 2)


class PinFinder(torch.nn.Module):
    """One box around all that is not black, and a key point on the pixel of each level from 200 to 202."""

    def forward(self, image):
        levels = (image[:, 0] * 255).round()
        y = torch.arange(image.shape[2], device=image.device).view(-1, 1).float()
        x = torch.arange(image.shape[3], device=image.device).float()
        row = [torch.where(levels > 0, place, 1e4).amin((1, 2)) for place in (x, y)]
        row += [torch.where(levels > 0, place + 1, 0).amax((1, 2)) for place in (x, y)]
        row += [(levels > 0).flatten(1).any(1) * 0.9, row[0] * 0]
        for level in (200, 201, 202):
            seen = (levels == level).flatten(1).any(1)
            # As a trained network does, it guesses at a point that it cannot see.
            row += [torch.where(seen, ((levels == level) * (place + 0.5)).sum((1, 2)), 30) for place in (x, y)]
            row.append(torch.where(seen, 0.8, 0.1))
        return torch.stack(row, 1)[:, None]
