"""Synthetic machined parts with known scratches and pits, drawn from a seed."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

LABELS = ["background", "scratch", "pit"]
SCRATCH, PIT = 1, 2

Plane = NDArray[np.float32]
Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class Part:
    """A grey picture, the class of each of its pixels, and how much of each the metal covers."""

    image: Bytes
    truth: Bytes
    body: Bytes


def _noise(rng: np.random.Generator, shape: tuple[int, int], along: float, across: float) -> Plane:
    """Unit-variance noise, smoothed by the given number of pixels along and across the rows."""
    smooth = cv2.GaussianBlur(rng.standard_normal(shape, dtype=np.float32), (0, 0), along, None, across)
    return np.asarray(smooth / smooth.std(), dtype=np.float32)


def _metal(rng: np.random.Generator, shape: tuple[int, int]) -> Plane:
    """Brushed metal under uneven light."""
    rows, columns = np.indices(shape, dtype=np.float32)
    slope = rng.uniform(-0.07, 0.07, 2)
    light = rng.uniform(120, 185) + slope[0] * (rows - shape[0] / 2) + slope[1] * (columns - shape[1] / 2)
    along, across = rng.permutation([rng.uniform(5, 12), 0.6])
    grain = rng.uniform(2, 6) * _noise(rng, shape, along, across)
    return np.asarray(light + grain + rng.uniform(1, 4) * _noise(rng, shape, 9, 9), dtype=np.float32)


def _outline(rng: np.random.Generator, shape: tuple[int, int]) -> Bytes:
    """255 on a flange or a plate; 0 on the belt and in the bore holes, which are no defects."""
    height, width = shape
    solid = np.zeros(shape, np.uint8)
    x, y = width // 2 + int(rng.integers(-8, 9)), height // 2 + int(rng.integers(-8, 9))
    radius = int(min(shape) * rng.uniform(0.42, 0.47))
    if rng.random() < 0.5:
        cv2.circle(solid, (x, y), radius, 255, -1, cv2.LINE_AA)
    else:
        half = int(width * rng.uniform(0.38, 0.46))
        cv2.rectangle(solid, (x - half, y - radius), (x + half, y + radius), 255, -1)
    cv2.circle(solid, (x, y), int(radius * rng.uniform(0.15, 0.28)), 0, -1, cv2.LINE_AA)
    holes, turn, bore = int(rng.integers(3, 7)), rng.uniform(0, np.pi), int(rng.integers(11, 16))
    for angle in turn + 2 * np.pi * np.arange(holes) / holes:
        centre = (int(x + 0.74 * radius * np.cos(angle)), int(y + 0.74 * radius * np.sin(angle)))
        cv2.circle(solid, centre, bore, 0, -1, cv2.LINE_AA)
    return solid


def _defect(rng: np.random.Generator, kind: int, free: Bytes) -> Bytes:
    """The coverage, 0 to 255, of one defect that lies wholly on free metal."""
    spots = np.argwhere(free)[:, ::-1]
    while True:
        cover = np.zeros_like(free)
        start = spots[rng.integers(len(spots))]
        if kind == PIT:
            axes = (int(rng.integers(3, 7)), int(rng.integers(3, 7)))
            cv2.ellipse(cover, start.tolist(), axes, rng.uniform(0, 180), 0, 360, 255, -1, cv2.LINE_AA)
        else:
            heading = rng.uniform(0, 2 * np.pi) + np.linspace(0, rng.uniform(-0.7, 0.7), 12)
            steps = rng.uniform(3, 10) * np.stack([np.cos(heading), np.sin(heading)], axis=1)
            path = np.round(16 * (start + np.cumsum(steps, axis=0))).astype(np.int32)
            cv2.polylines(cover, [path], False, 255, int(rng.integers(2, 4)), cv2.LINE_AA, 4)
        if cover.any() and not cover[free == 0].any():
            return cover


def draw(
    rng: np.random.Generator, width: int, height: int, scratches: int, pits: int, body: Bytes | None = None
) -> Part:
    """One part on a dark belt, with that `body` or a new one. Its defects touch neither each other nor an edge."""
    shape = (height, width)
    solid = _outline(rng, shape) if body is None else body
    metal = _metal(rng, shape)
    truth = np.zeros(shape, np.uint8)
    gap = np.ones((11, 11), np.uint8)
    free = np.asarray(cv2.erode((solid == 255).astype(np.uint8), gap), dtype=np.uint8)
    for kind in [SCRATCH] * scratches + [PIT] * pits:
        cover = _defect(rng, kind, free)
        bright = kind == SCRATCH and rng.random() < 0.5
        metal += (1 if bright else -1) * rng.uniform(35, 75) * cover.astype(np.float32) / 255
        truth[cover > 127] = kind
        free[cv2.dilate(cover, gap) > 0] = 0
    belt = rng.uniform(25, 55) + 4 * _noise(rng, shape, 1.2, 1.2)
    scene = cv2.GaussianBlur(belt + (metal - belt) * (solid / 255), (0, 0), rng.uniform(0.4, 0.8))
    sensor = scene + rng.uniform(1, 3) * rng.standard_normal(shape)
    return Part(np.clip(np.round(sensor), 0, 255).astype(np.uint8), truth, solid)
