"""What is compared: a model's files, some images, and the source library's own way to predict."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[Any]

# The tolerances.
BOX_PIXELS, SCORE, MASK_SHARE = 0.5, 1e-3, 0.999

# Boxes of one class that lie further apart than this are different detections, not a poor match.
PAIRING_PIXELS = 4


@dataclass(frozen=True, eq=False)
class Box:
    id: int
    score: float
    corners: tuple[float, ...]  # left, top, right and bottom in the image's pixels; if rotated, x and y of all four
    mask: Array | None = None
    keypoints: Array | None = None  # rows of x, y and score

    def __str__(self) -> str:
        return f"class {self.id} with score {self.score:.6f} at {[round(edge, 2) for edge in self.corners]}"

    def distance(self, other: "Box") -> float:
        """The most that a corner, the width or the height differs."""
        moves = np.subtract(self.corners, other.corners).reshape(-1, 2)
        return float(np.abs([*moves, *np.diff(moves, axis=0)]).max())

    def twin(self, others: list["Box"]) -> "Box | None":
        near = (other for other in others if other.id == self.id and self.distance(other) < PAIRING_PIXELS)
        return min(near, key=lambda other: self.distance(other) + abs(self.score - other.score), default=None)


def paired(wanted: list[Box], found: list[Box]) -> tuple[dict[Box, Box | None], list[Box]]:
    """Each wanted box's twin, and the found boxes that are left."""
    twins, left = {}, list(found)
    for box in wanted:
        twins[box] = twin = box.twin(left)
        if twin:
            left.remove(twin)
    return twins, left


def mask_share(wanted: Array, found: Array | None) -> float:
    return float((wanted == found).mean()) if found is not None and found.shape == wanted.shape else 0


@dataclass
class Prediction:
    """One image's answer, from either side."""

    classes: list[tuple[int, float]] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    mask: Array | None = None
    anomaly_score: float | None = None
    heat_map: Array | None = None

    @staticmethod
    def of_scores(scores: Tensor) -> "Prediction":
        best = scores.flatten().topk(5)
        return Prediction(classes=list(zip(best.indices.tolist(), best.values.tolist(), strict=True)))


@dataclass(frozen=True)
class Rounding:
    """Another way for the library to round: in FP64, or with its scores and edges moved before it decides on them."""

    fp64: bool = False
    score: float = 0
    edge: float = 0  # in the image's pixels
    seed: int | None = None  # gives each number a sign of its own

    def moved(self, values: Tensor, amount: float) -> Tensor:
        if self.seed is None:
            return values + amount
        signs = torch.randint(2, values.shape, generator=torch.Generator().manual_seed(self.seed)) * 2 - 1
        return values + amount * signs


Predict = Callable[[Path, Rounding], Prediction]


@dataclass
class Case:
    weights: str
    images: list[Path]
    export: Callable[[str], Path]  # is given "torchscript" or "onnx"
    predict: Predict
    by_onnx_runtime: Callable[[Path], Callable[[Path], Prediction]]  # from the ONNX file to a predictor for images


@dataclass(frozen=True)
class Workspace:
    """Where a case finds its images, and the empty folder that it may write to."""

    data: Path
    folder: Path
    limit: int | None = None

    def photos(self) -> list[Path]:
        return sorted((self.data / "photos").iterdir())

    def tiles(self) -> list[Path]:
        return sorted((self.data / "tiles" / "images").glob("*/*"))

    def some(self, images: list[Path], most: int | None = None) -> list[Path]:
        """Evenly spaced, so that every kind of image stays in."""
        count = min(len(images), most or len(images), self.limit or len(images))
        return [images[index * len(images) // count] for index in range(count)]
