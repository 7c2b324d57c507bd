"""How far two predictions lie apart, and whether that says anything."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from .case import BOX_PIXELS, MASK_SHARE, SCORE, Array, Box, Prediction, mask_share, paired


@dataclass
class Agreement:
    """Gathers one model's images."""

    images: int = 0
    differences: list[str] = field(default_factory=list)
    ties: list[str] = field(default_factory=list)
    box_errors: list[float] = field(default_factory=list)
    score_errors: list[float] = field(default_factory=list)
    mask_shares: list[float] = field(default_factory=list)
    # Most of a frame lies outside any box, and agrees for nothing. So the pixels inside are also counted, all together.
    in_boxes: Counter[str] = field(default_factory=Counter)
    # What the library found, to tell a comparison that is vacuous.
    best_classes: list[int] = field(default_factory=list)
    box_classes: list[int] = field(default_factory=list)
    anomaly_scores: list[float] = field(default_factory=list)
    mixed_masks: int = 0

    def add(self, name: str, library: Prediction, sconce: Prediction) -> None:
        self.images += 1
        self._classes(name, library.classes, sconce.classes)
        self._boxes(name, library.boxes, sconce.boxes)
        if library.mask is not None:
            self._mask(name, library.mask, sconce.mask)
        if library.anomaly_score is not None:
            self.anomaly_scores.append(library.anomaly_score)
            found = math.inf if sconce.anomaly_score is None else sconce.anomaly_score
            self.score_errors.append(abs(library.anomaly_score - found))
        if library.heat_map is not None:
            heat = math.inf if sconce.heat_map is None else sconce.heat_map
            self.score_errors.append(float(np.abs(library.heat_map - heat).max()))

    def _classes(self, name: str, wanted: list[tuple[int, float]], found: list[tuple[int, float]]) -> None:
        self.best_classes += [index for index, _ in wanted[:1]]
        if [index for index, _ in wanted] != [index for index, _ in found]:
            self.differences.append(f"{name}: the library gives {wanted}, and Sconce {found}")
        self.score_errors += [abs(one[1] - other[1]) for one, other in zip(wanted, found, strict=False)]

    def _boxes(self, name: str, wanted: list[Box], found: list[Box]) -> None:
        twins, extra = paired(wanted, found)
        self.box_classes += [box.id for box in wanted]
        self.differences += [f"{name}: only Sconce finds {box}" for box in extra]
        for box, twin in twins.items():
            if twin is None:
                self.differences.append(f"{name}: only the library finds {box}")
                continue
            self.box_errors.append(box.distance(twin))
            self.score_errors.append(abs(box.score - twin.score))
            if box.keypoints is not None:
                gaps = np.abs(box.keypoints - (math.inf if twin.keypoints is None else twin.keypoints))
                self.box_errors.append(float(gaps[:, :2].max()))
                self.score_errors.append(float(gaps[:, 2].max()))
            if box.mask is not None and self._mask(name, box.mask, twin.mask):
                x0, y0, x1, y1 = (math.ceil(edge) for edge in box.corners)
                self.in_boxes.update(all=(x1 - x0) * (y1 - y0), wrong=int((box.mask != twin.mask).sum()))
                if self.mask_shares[-1] < MASK_SHARE:
                    self.differences.append(f"{name}: the mask differs for {box}")

    def _mask(self, name: str, wanted: Array, found: Array | None) -> bool:
        if found is None or found.shape != wanted.shape:
            self.differences.append(f"{name}: Sconce gives no mask of the image's size")
            return False
        self.mask_shares.append(mask_share(wanted, found))
        self.mixed_masks += bool(wanted.min() != wanted.max())
        return True

    @property
    def mask_share(self) -> float | None:
        pooled = [1 - self.in_boxes["wrong"] / self.in_boxes["all"]] if self.in_boxes["all"] else []
        return min(self.mask_shares + pooled, default=None)

    @property
    def score_error(self) -> float | None:
        return float(np.max(self.score_errors)) if self.score_errors else None

    @property
    def box_error(self) -> float | None:
        return float(np.max(self.box_errors)) if self.box_errors else None

    def _vacuous(self) -> str | None:
        if not (self.best_classes or self.box_classes or self.mask_shares):
            return "the library found nothing"
        if self.best_classes and 2 * len(set(self.best_classes)) < self.images:
            return "most images have the same best class"
        if self.box_classes and (len(self.box_classes) < 5 * self.images or len(set(self.box_classes)) < 3):
            return "there are under five boxes an image, or under three classes"
        if 5 * self.mixed_masks < len(self.mask_shares):
            return "over four in five masks hold only one value"
        if self.anomaly_scores and 2 * len(set(self.anomaly_scores)) < self.images:
            return "most anomaly scores are the same"
        return None

    def failures(self) -> list[str]:
        failures = list(self.differences)
        if self.box_error is not None and not self.box_error <= BOX_PIXELS:
            failures.append(f"a box is off by {self.box_error:.3g} pixels, and {BOX_PIXELS} is allowed")
        if self.score_error is not None and not self.score_error <= SCORE:
            failures.append(f"a score is off by {self.score_error:.3g}, and {SCORE} is allowed")
        if self.mask_share is not None and self.mask_share < MASK_SHARE:
            failures.append(f"a mask agrees on {self.mask_share:.3%} of its pixels, and {MASK_SHARE:.1%} must")
        if reason := self._vacuous():
            failures.append(f"the comparison is vacuous: {reason}")
        return failures
