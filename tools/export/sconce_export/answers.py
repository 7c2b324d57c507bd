"""What Sconce should answer for the golden image, task by task."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .boxes import LAYOUTS, best_boxes
from .errors import ExportError
from .geometry import Placement, sample_maps
from .outputs import Output, chosen, first, main_output, named, unsuitable
from .recipes import Recipe, check_label_count

Answer = dict[str, Any]

BEST_CLASSES, MASK_POINTS, MASK_GRID, HEAT_GRID = 5, 1024, 256, 16


def _activation(recipe: Recipe, channels: int) -> str:
    activation: str = recipe["output"].get("activation", "sigmoid" if channels == 1 else "softmax")
    if channels == 1 and activation == "softmax":
        raise ExportError("output.activation is softmax, which is always 1 for one channel. Use sigmoid")
    return activation


def _classify(outputs: list[Output], recipe: Recipe, _: Placement) -> Answer:
    output = main_output(outputs, recipe["output"])
    logits = torch.atleast_2d(output.tensor)
    if not logits.is_floating_point() or logits.numel() != logits.shape[1] or logits.numel() == 0:
        raise unsuitable([output], "classify", "floating-point scores of shape [1, classes]")
    logits = logits.flatten()
    check_label_count(recipe, len(logits))
    scores = {"softmax": logits.softmax(0), "sigmoid": logits.sigmoid(), "none": logits}
    activated = scores[_activation(recipe, len(logits))].tolist()
    best = logits.argsort(descending=True, stable=True)[:BEST_CLASSES].tolist()
    return {"classes": [[index, activated[index]] for index in best if math.isfinite(activated[index])]}


def _decisive_points(ids: Tensor, margins: Tensor, least: float) -> Tensor:
    """Indices, shared evenly among the classes. A class that is nowhere in the decisive half gives its own best half,
    down to the margin `least`: a defect is often less sure than all of the background."""
    present, bar, picked = ids[margins > least].unique()[:MASK_POINTS], margins.median(), []
    for one in present:
        own = (ids == one) & (margins > least)
        sure = own & (margins >= bar)
        points = (sure if sure.any() else own & (margins >= margins[own].median())).nonzero()[:, 0]
        picked.append(points[:: math.ceil(len(points) / (MASK_POINTS // len(present)))])
    return torch.cat(picked) if picked else torch.zeros(0, dtype=torch.long)


def _segment(outputs: list[Output], recipe: Recipe, placement: Placement) -> Answer:
    output, threshold = main_output(outputs, recipe["output"]), recipe["output"].get("threshold", 0.5)
    maps = output.tensor[:, None] if output.tensor.dim() == 3 else output.tensor
    floating = maps.is_floating_point()
    if maps.dim() != 4 or len(maps) != 1 or maps.numel() == 0 or not (floating or maps.shape[1] == 1):
        raise unsuitable([output], "segment", "logits of shape [1, classes, H, W], or ids of [1, H, W]")
    maps, least = maps[0].float().nan_to_num(neginf=-1e30), 0.0
    if floating and (len(maps) > 1 or len(recipe.get("labels", [])) != 1):
        check_label_count(recipe, max(len(maps), 2))
    if floating and (recipe["output"].get("background") or 0) >= max(len(maps), 2):
        raise ExportError(f"output.background is {recipe['output']['background']}, and the network has no such class")

    if not floating:
        # Where the cells around a pixel hold one id, and only there, the mean of squares is the mean squared.
        ranks = maps.unique(return_inverse=True)
        x, y, (mean, square) = sample_maps(torch.cat([ranks[1], ranks[1] ** 2]).float(), placement, MASK_GRID)
        ids, margins = ranks[0][mean.round().long()].long(), ((square - mean**2).abs() < 1e-3).float()
    else:
        x, y, values = sample_maps(maps, placement, MASK_GRID)
        if len(maps) == 1:
            cut = math.log(threshold / (1 - threshold)) if _activation(recipe, 1) == "sigmoid" else threshold
            values = torch.cat([torch.full_like(values, cut), values])
        top, which = values.topk(2, dim=0)
        ids, margins = which[0], top[0] - top[1]
        least = float(margins.median()) / 20
    points = _decisive_points(ids, margins, least)
    return {"threshold": threshold, "points": torch.stack([x, y, ids], 1)[points].tolist()}


def _is_map(tensor: Tensor) -> bool:
    return tensor.dim() in (3, 4) and tensor.numel() == tensor.shape[-2] * tensor.shape[-1] > 1


def _anomaly(outputs: list[Output], recipe: Recipe, placement: Placement) -> Answer:
    settings = recipe["output"]
    heat = chosen(outputs, settings, "tensor") or named(outputs, "anomaly_map") or first(outputs, _is_map)
    score = chosen(outputs, settings, "score") or named(outputs, "pred_score")
    score = score or first(outputs, lambda tensor: tensor.numel() == 1)
    scored = score or heat
    if scored is None or (heat and not _is_map(heat.tensor)) or (score and score.tensor.numel() != 1):
        raise unsuitable(outputs, "anomaly", "a map of shape [1, 1, H, W] or [1, H, W], or one score")
    if len(recipe.get("labels", [])) > 2:
        check_label_count(recipe, 2)
    points = []
    if heat and "threshold" not in settings and (heat.tensor.min() < 0 or heat.tensor.max() > 1):
        raise ExportError(
            f"the anomaly map goes from {heat.tensor.min():.3g} to {heat.tensor.max():.3g}, so no threshold is usual "
            "for it. Give output.threshold, in the map's own units"
        )
    if heat:
        x, y, values = sample_maps(heat.tensor.float().reshape(1, *heat.tensor.shape[-2:]), placement, HEAT_GRID)
        points = [list(point) for point in zip(x.tolist(), y.tolist(), values[0].tolist(), strict=True)]
    return {"anomaly_score": float(scored.tensor.max()), "points": points}


ANSWERS: dict[str, Callable[[list[Output], Recipe, Placement], Answer]] = {
    "classify": _classify,
    "segment": _segment,
    "detect": lambda *arguments: {"boxes": best_boxes(*arguments)},
    "anomaly": _anomaly,
    "raw": lambda *_: {},
}


# With these keys, Sconce reads an output in a way that has no counterpart here.
UNDECODED = {
    "segment": {"class_ids", "channels_last", "multi_label", "margin"},
    "detect": {"score", "classes", "activation"},
    "anomaly": {"margin"},
}


def is_decoded(recipe: Recipe) -> bool:
    settings, task = recipe["output"], recipe["task"]
    known = task in ANSWERS and settings.get("layout", "boxes") in LAYOUTS
    return known and not settings.keys() & UNDECODED.get(task, set())


def answer(outputs: list[Output], recipe: Recipe, placement: Placement) -> Answer | None:
    """None if only the network's outputs can be compared."""
    return ANSWERS[recipe["task"]](outputs, recipe, placement) if is_decoded(recipe) else None
