"""A detector's best candidates, from each layout."""

from typing import NamedTuple

import torch
from torch import Tensor

from .errors import ExportError
from .geometry import Placement
from .outputs import Output, main_output, named, unsuitable
from .recipes import Recipe, check_label_count

KEPT = 10

# In these the network picks and orders the rows, so that rounding can move a row far.
SELF_SELECTING = ("end-to-end", "torchvision", "rt-detr")


class Candidates(NamedTuple):
    corners: Tensor  # [K, 4], in the input's pixels
    scores: Tensor
    ids: Tensor

    def at(self, rows: Tensor) -> "Candidates":
        return Candidates(*(part[rows] for part in self))


def _corners(boxes: Tensor, coordinates: str) -> Tensor:
    start, second = boxes[:, :2], boxes[:, 2:4]
    if coordinates == "cxcywh":
        start = start - second / 2
    return torch.cat([start, second if coordinates == "xyxy" else start + second], 1)


def _table(outputs: list[Output], recipe: Recipe, ranks: tuple[int, ...], wanted: str) -> Tensor:
    """The one image's matrix."""
    output = main_output(outputs, recipe["output"])
    if output.tensor.dim() not in ranks or (output.tensor.dim() == 3 and len(output.tensor) != 1):
        raise unsuitable([output], f"the layout {recipe['output']['layout']}", wanted)
    return output.tensor.reshape(1, *output.tensor.shape[-2:]).flatten(0, -2).float()


def _coefficients(outputs: list[Output]) -> int:
    """Several maps are a network's features, and not prototypes."""
    maps = [tensor for _, tensor in outputs if tensor.dim() == 4 and tensor.is_floating_point()]
    return maps[0].shape[1] if len(maps) == 1 else 0


def _yolo(outputs: list[Output], recipe: Recipe) -> Candidates:
    layout = recipe["output"]["layout"]
    start, wanted = (5, "[1, anchors, 5 + classes]") if layout == "yolov5" else (4, "[1, 4 + classes, anchors]")
    table = _table(outputs, recipe, (3,), wanted)
    rows = table if layout == "yolov5" else table.T
    classes = rows.shape[1] - start - _coefficients(outputs)
    if classes < 1:
        raise unsuitable(outputs, f"the layout {layout}", f"{wanted}, and a coefficient for each mask prototype")
    check_label_count(recipe, classes)
    scores, ids = rows[:, start : start + classes].max(1)
    return Candidates(_corners(rows, "cxcywh"), scores * rows[:, 4] if layout == "yolov5" else scores, ids)


def _end_to_end(outputs: list[Output], recipe: Recipe) -> Candidates:
    wanted = "[1, boxes, 6], and a coefficient for each mask prototype"
    rows = _table(outputs, recipe, (2, 3), wanted)
    if rows.shape[1] != 6 + _coefficients(outputs):
        raise unsuitable(outputs, "the layout end-to-end", wanted)
    return Candidates(rows[:, :4], rows[:, 4], rows[:, 5])


def _torchvision(outputs: list[Output], recipe: Recipe) -> Candidates:
    def part(name: str, rank: int, floating: bool) -> Tensor:
        """A trace cannot return a list of dictionaries, so parts without names go by their form."""
        alike = (one for one in outputs if (one.tensor.dim(), one.tensor.is_floating_point()) == (rank, floating))
        found = named(outputs, name) or next(alike, None)
        if found is None or found.tensor.dim() != rank:
            raise unsuitable(outputs, "the layout torchvision", wanted)
        return found.tensor

    wanted = "boxes [N, 4], scores [N] and labels [N]"
    boxes, scores, labels = part("boxes", 2, True), part("scores", 1, True), part("labels", 1, False)
    if boxes.shape != (len(scores), 4) or len(labels) != len(scores):
        raise unsuitable(outputs, "the layout torchvision", wanted)
    return Candidates(boxes, scores, labels)


def _plain(outputs: list[Output], recipe: Recipe) -> Candidates:
    wanted = "[1, 4] or [1, boxes, 4 to 6]"
    rows = _table(outputs, recipe, (1, 2, 3), wanted)
    rows = rows[:, : rows.shape[1] - _coefficients(outputs)]
    if not 4 <= rows.shape[1] <= 6:
        raise unsuitable(outputs, "the layout boxes", wanted)
    corners = _corners(rows, recipe["output"].get("coordinates", "xyxy"))
    scores = rows[:, 4] if rows.shape[1] > 4 else torch.ones(len(rows))
    return Candidates(corners, scores, rows[:, 5] if rows.shape[1] > 5 else torch.zeros(len(rows)))


LAYOUTS = {"yolov5": _yolo, "yolov8": _yolo, "end-to-end": _end_to_end, "torchvision": _torchvision, "boxes": _plain}


def best_boxes(outputs: list[Output], recipe: Recipe, placement: Placement) -> list[list[float]]:
    """Each is id, score, x, y, width and height, in the image's pixels."""
    corners, scores, ids = LAYOUTS[recipe["output"]["layout"]](outputs, recipe)
    if recipe["output"].get("normalized"):
        corners = corners * torch.tensor([placement[0].input, placement[1].input] * 2)
    found = ids[scores > 0]
    if (found != found.round()).any() or (found < 0).any():
        raise ExportError("the network gives a class that is not a whole number. Check output.layout")
    if recipe.get("labels") and (found >= len(recipe["labels"])).any():
        raise ExportError(f"there are {len(recipe['labels'])} labels, but the network gives class {int(found.max())}")
    best = []
    for row in scores.argsort(descending=True, stable=True)[:KEPT]:
        if scores[row] > 0:
            left, right = placement[0].to_image(corners[row, 0::2]).tolist()
            top, bottom = placement[1].to_image(corners[row, 1::2]).tolist()
            best.append([int(ids[row]), float(scores[row]), left, top, max(right - left, 0), max(bottom - top, 0)])
    return best
