"""What a frame's result is, how a peer gets it from a network's output with OpenCV, and whether two agree."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import frames
from yolo import THRESHOLD

Array = NDArray[Any]

IOU = 0.7  # of non-maximum suppression, as is Sconce's default for this layout


@dataclass(frozen=True)
class Answer:
    """One of the three."""

    best: int | None = None
    mask: Array | None = None
    boxes: Array | None = None  # rows of class, x, y, width and height, in the frame's pixels


@dataclass(frozen=True)
class Match:
    text: str
    holds: bool


def _classified(logits: Array) -> Answer:
    scores = np.exp(logits - logits.max())
    return Answer(best=int(np.argsort(-scores / scores.sum())[:5][0]))


def _segmented(logits: Array) -> Answer:
    """A plane at a time, since NumPy's argmax over the first axis would take longer than all the rest."""
    size = frames.WIDTH, frames.HEIGHT
    top, mask = cv2.resize(logits[0], size), np.zeros(size[::-1], np.uint8)
    for index in range(1, len(logits)):
        plane = cv2.resize(logits[index], size)
        cv2.max(mask, cv2.compare(plane, top, cv2.CMP_GT) & index, mask)
        cv2.max(top, plane, top)
    return Answer(mask=mask)


def _detected(rows: Array, side: int) -> Answer:
    rows = rows[:, rows[4:].max(0) > THRESHOLD]
    boxes = np.concatenate([rows[:2] - rows[2:4] / 2, rows[2:4]]).T
    ids, scores = rows[4:].argmax(0), rows[4:].max(0)
    kept = np.asarray(cv2.dnn.NMSBoxesBatched(boxes.tolist(), scores.tolist(), ids.tolist(), THRESHOLD, IOU), int)
    corners = np.stack([boxes[kept, :2], boxes[kept, :2] + boxes[kept, 2:]]) - [0, frames.letterbox(side)[1]]
    near, far = np.clip(corners * (frames.WIDTH / side), 0, [frames.WIDTH, frames.HEIGHT])
    return Answer(boxes=np.column_stack([ids[kept], near, far - near]))


def decode(output: Array, task: str, side: int) -> Answer:
    """`output` is the network's for a batch of one, in float32."""
    if task == "detect":
        return _detected(output[0], side)
    return _classified(output[0]) if task == "classify" else _segmented(output[0])


def agreement(ours: Answer, theirs: Answer, half: bool) -> Match:
    """Seeded weights leave many near ties, which rounding in FP16 may turn."""
    if ours.mask is not None and theirs.mask is not None:
        share = float((ours.mask == theirs.mask).mean())
        return Match(f"{share:.3%} of the mask", share >= (0.99 if half else 0.999))
    if ours.boxes is not None and theirs.boxes is not None:
        apart = np.abs(ours.boxes[:, None] - theirs.boxes[None])
        alike = (apart[..., 0] == 0) & (apart[..., 1:].max(-1) <= (6 if half else 0.5))
        matched = int(min(alike.any(0).sum(), alike.any(1).sum()))
        count = max(len(ours.boxes), len(theirs.boxes))
        return Match(f"{matched} of {count} boxes", count > 0 and matched >= (0.85 if half else 0.98) * count)
    same = ours.best is not None and ours.best == theirs.best
    return Match("the same best class" if same else "another best class", same)
