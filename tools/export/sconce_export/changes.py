"""How one form of a network changes another's answers, in the task's own terms."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from .answers import answer, is_decoded
from .boxes import LAYOUTS, SELF_SELECTING, Candidates
from .geometry import Axis
from .outputs import Output, main_output, relative_difference
from .recipes import Recipe

Outputs = list[Output]
Counts = tuple[dict[str, int], float]  # what is summed over the images, and the most that a score moves

# Sconce's threshold and iou for each layout.
DEFAULTS = {
    "yolov5": (0.25, 0.45),
    "yolov8": (0.25, 0.7),
    "end-to-end": (0.25, 1),
    "torchvision": (0, 1),
    "boxes": (0, 1),
}
SAME_BOX = 0.5  # overlap over union
MOST_BOXES, BEST_ROWS, NAMED_IMAGES = 1000, 10, 3
NOWHERE = (Axis(1, 1, 0, 1), Axis(1, 1, 0, 1))  # a placement, for answers that are read without their places


def _overlaps(one: Candidates, other: Candidates) -> Tensor:
    """Zero between classes."""
    first, second = one.corners[:, None], other.corners[None]
    shared = (torch.minimum(first, second)[..., 2:] - torch.maximum(first, second)[..., :2]).clamp(min=0).prod(2)
    areas = (first[..., 2:] - first[..., :2]).prod(2) + (second[..., 2:] - second[..., :2]).prod(2)
    return (shared / (areas - shared)).nan_to_num(1) * (one.ids[:, None] == other.ids[None])


def _best(boxes: Candidates, threshold: float, most: int) -> Candidates:
    order = boxes.scores.argsort(descending=True, stable=True)[:most]
    return boxes.at(order[boxes.scores[order] > threshold])


def _detections(outputs: Outputs, recipe: Recipe) -> Candidates:
    settings = recipe["output"]
    threshold, iou = DEFAULTS[settings["layout"]]
    boxes = _best(LAYOUTS[settings["layout"]](outputs, recipe), settings.get("threshold", threshold), MOST_BOXES)
    kept: list[int] = []
    for index, overlaps in enumerate(_overlaps(boxes, boxes) > settings.get("iou", iou)):
        kept += [] if overlaps[kept].any() else [index]
    return boxes.at(torch.tensor(kept, dtype=torch.long))


def missing_rows(expected: Outputs, found: Outputs, recipe: Recipe, rough: bool) -> str | None:
    """For a network that picks its own rows. A near tie may change a few of the best ten, and FP16 half of them."""
    if not is_decoded(recipe):
        # The rows' order is all that rounding may change.
        ordered = ([Output(name, one.flatten().sort().values) for name, one in side] for side in (expected, found))
        return None if relative_difference(*ordered) <= (5e-2 if rough else 1e-2) else "its outputs differ"
    wanted, given = (LAYOUTS[recipe["output"]["layout"]](outputs, recipe) for outputs in (expected, found))
    wanted = _best(wanted, 0, BEST_ROWS)
    near = (wanted.scores[:, None] - given.scores).abs() <= (3e-2 if rough else 1e-3)
    pixel = 1 / recipe["input"].get("width", 1000) if recipe["output"].get("normalized") else 1
    sides = (wanted.corners[:, 2:] - wanted.corners[:, :2]).amax(1, keepdim=True)
    near &= (wanted.corners[:, None] - given.corners).abs().amax(2) <= (2 * pixel + sides / 50 if rough else pixel / 2)
    matched = int((near & (wanted.ids[:, None] == given.ids)).any(1).sum())
    if not len(wanted.ids) and (extra := int((given.scores > 0).sum())) > 1:
        return f"it finds {extra} boxes, and the model none"
    enough = matched >= len(wanted.ids) * (0.5 if rough else 0.7)
    return None if enough else f"it finds {matched} of the best {len(wanted.ids)} boxes"


def _classify(before: Outputs, after: Outputs, recipe: Recipe) -> Counts:
    old, new = (dict((answer(outputs, recipe, NOWHERE) or {})["classes"]) for outputs in (before, after))
    best = next(iter(old))
    return {"changed": best != next(iter(new))}, abs(old[best] - new.get(best, 0))


def _classes_of_pixels(outputs: Outputs, recipe: Recipe) -> Tensor:
    maps, settings = main_output(outputs, recipe["output"]).tensor, recipe["output"]
    if not maps.is_floating_point():
        return maps
    if maps.dim() == 4 and maps.shape[1] > 1:
        return maps.argmax(1)
    scores = maps if settings.get("activation") == "none" else maps.sigmoid()
    return scores.gt(settings.get("threshold", 0.5)).long()


def _segment(before: Outputs, after: Outputs, recipe: Recipe) -> Counts:
    old, new = (_classes_of_pixels(outputs, recipe) for outputs in (before, after))
    background = recipe["output"].get("background", 0)
    marked = [torch.ones_like(old, dtype=torch.bool) if background is None else one != background for one in (old, new)]
    counts = {"pixels": old.numel(), "marked": int((marked[0] | marked[1]).sum()), "moved": int((old != new).sum())}
    return counts | {"changed": bool(marked[0].any() != marked[1].any())}, 0


def _detect(before: Outputs, after: Outputs, recipe: Recipe) -> Counts:
    old, new = _detections(before, recipe), _detections(after, recipe)
    same = _overlaps(old, new) >= SAME_BOX
    lost, added = int((~same.any(1)).sum()), int((~same.any(0)).sum())
    moves = (old.scores[:, None] - new.scores).abs().where(same, 1)[same.any(1)]
    counts = {"boxes": len(old.ids), "lost": lost, "added": added, "changed": lost + added > 0}
    return counts, float(moves.amin(1).max()) if len(moves) else 0


def _anomaly(before: Outputs, after: Outputs, recipe: Recipe) -> Counts:
    old, new = ((answer(outputs, recipe, NOWHERE) or {})["anomaly_score"] for outputs in (before, after))
    threshold = recipe["output"].get("threshold", 0.5)
    return {"changed": (old > threshold) != (new > threshold)}, abs(old - new)


# For each task: its comparison, what "changed" means, and a line about the sums.
TASKS: dict[str, tuple[Callable[[Outputs, Outputs, Recipe], Counts], str, str]] = {
    "classify": (_classify, "the best class changes", "the best class's score moves by up to {move:.3g}"),
    "segment": (
        _segment,
        "the mask turns empty, or stops being empty,",
        "{moved:,} of {pixels:,} pixels change their class, and {marked:,} are marked in either mask",
    ),
    "detect": (
        _detect,
        "a box is lost or added",
        "{lost} of {boxes} boxes are lost, {added} are added, and scores move by up to {move:.3g}",
    ),
    "anomaly": (_anomaly, "the score crosses the threshold", "the anomaly score moves by up to {move:.3g}"),
}


def report(runs: Iterable[tuple[str, Outputs, Outputs]], recipe: Recipe) -> list[str]:
    """Each run is an image's name, and the outputs before and after. A tiled image has a run for each tile."""
    task = TASKS.get(recipe["task"]) if is_decoded(recipe) else None
    shares: dict[str, float] = {}
    totals, changed, most = Counter[str](), dict[str, None](), 0.0
    for name, before, after in runs:
        shares[name] = max(shares.get(name, 0), relative_difference(before, after))
        if task:
            counts, move = task[0](before, after, recipe)
            totals.update(counts)
            most = max(most, move)
            changed |= {name: None} if counts["changed"] else {}
    lines = []
    if task:
        names = ", ".join([*changed][:NAMED_IMAGES]) + (" and more" if len(changed) > NAMED_IMAGES else "")
        lines.append(f"{task[1]} on {len(changed)} of {len(shares)} images" + (f": {names}" if names else ""))
        lines.append(task[2].format(move=most, **totals))
    if not task or recipe["output"].get("layout") not in SELF_SELECTING:
        worst, usual = max(shares, key=shares.__getitem__), statistics.median(shares.values())
        lines.append(f"the outputs move by {usual:.1%} on the median image, and by {shares[worst]:.1%} on {worst}")
    return lines
