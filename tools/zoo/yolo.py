"""Ultralytics models, as its own export writes them: Sconce gets no recipe."""

import copy
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from . import seeding
from .case import Box, Case, Prediction, Rounding, Workspace

SIDE, THRESHOLD = 640, 0.25
SEEDING_IMAGES, CANDIDATES_AT_EACH_LEVEL = 10, 40


def _new(architecture: str) -> Any:
    import ultralytics

    ultralytics.settings.update(sync=False)
    torch.manual_seed(1)
    return ultralytics.YOLO(f"{architecture}.yaml")


def _reloaded(seeded: Any, path: Path) -> Any:
    """A checkpoint holds half precision, so both sides start from the file."""
    seeded.save(path)
    return type(seeded)(path)


def _seeded_detector(space: Workspace, architecture: str) -> Any:
    yolo = _new(architecture)
    network, head = yolo.model.eval(), yolo.model.model[-1]
    images = seeding.batch_of(space.photos()[:: len(space.photos()) // SEEDING_IMAGES], SIDE)

    def run() -> None:
        network(images)

    def last_layers(branch: str) -> list[seeding.Layer]:
        levels = [level for name in (branch, f"one2one_{branch}") for level in getattr(head, name, [])]
        layers = [level[-1] if isinstance(level, nn.Sequential) else level for level in levels]
        return [layer for layer in layers if isinstance(layer, nn.Conv2d)]

    seeding.settle_norms(network, run)
    # With one bin a side is a distance, in strides. With more it is a distribution over distances.
    seeding.spread(last_layers("cv2"), run, *((4, 0.7) if head.reg_max == 1 else (0, 1.5)))
    # Mask coefficients, angles or key points.
    if extras := last_layers("cv4") + last_layers("cv4_kpts"):
        seeding.spread(extras, run, 0, 1)
    logit = math.log(THRESHOLD / (1 - THRESHOLD))
    seeding.let_through(last_layers("cv3"), run, CANDIDATES_AT_EACH_LEVEL * len(images), logit, 1.5)
    return _reloaded(yolo, space.folder / f"{architecture}.pt")


def _prediction(result: Any) -> Prediction:
    if result.probs is not None:
        return Prediction.of_scores(result.probs.data)
    found = result.boxes if result.obb is None else result.obb
    corners, nothing = found.xyxy if result.obb is None else found.xyxyxyxy.flatten(1), [None] * len(found)
    masks = result.masks.data.numpy() > 0 if result.masks else nothing
    points = result.keypoints.data.numpy() if result.keypoints else nothing
    rows = zip(found.cls.int().tolist(), found.conf.tolist(), map(tuple, corners.tolist()), masks, points, strict=True)
    return Prediction(boxes=[Box(*row) for row in rows])


def _moved(rows: Tensor, rounding: Rounding, gain: float, yolo: Any, end_to_end: bool) -> Tensor:
    """The head's output, before Ultralytics decides on it. `gain` is the input's pixels for one of the image."""
    if yolo.task == "classify":
        return rounding.moved(rows, rounding.score)
    rows = rows.clone()
    # Other rows begin with a centre and a size.
    places = rows[..., : 2 if yolo.task == "obb" else 4] if end_to_end else rows[:, :2]
    scores = rows[..., 4] if end_to_end else rows[:, 4 : 4 + len(yolo.names)]
    places.copy_(rounding.moved(places, gain * rounding.edge))
    scores.copy_(rounding.moved(scores, rounding.score))
    return rows


def _with_first(output: Any, change: Callable[[Tensor], Tensor]) -> Any:
    return change(output) if isinstance(output, Tensor) else type(output)([_with_first(output[0], change), *output[1:]])


def _case(space: Workspace, yolo: Any, side: int, **head: bool) -> Case:
    # Without rect=False it pads only to the stride, which the exported network cannot follow.
    settings = {"imgsz": side, "rect": False, "retina_masks": True, "device": "cpu", "verbose": False} | head
    yolo.predict(space.photos()[0], **settings)
    network = yolo.predictor.model

    def predict(image: Path, rounding: Rounding) -> Prediction:
        def rounded(_: object, given: tuple[Tensor], output: Any) -> Any:
            if rounding.fp64:
                # The head keeps the anchors of its last input, in that input's type.
                exact = copy.deepcopy(network.model).double()
                exact.model[-1].shape = None
                return tree_map_only(Tensor, Tensor.float, exact(given[0].double()))
            gain = side / max(Image.open(image).size)
            return _with_first(output, lambda rows: _moved(rows, rounding, gain, yolo, end_to_end=bool(head)))

        with network.register_forward_hook(rounded):
            return _prediction(yolo.predictor(image)[0])

    def export(form: str) -> Path:
        return Path(yolo.export(format=form, imgsz=side, device="cpu", **head))

    def by_onnx_runtime(path: Path) -> Callable[[Path], Prediction]:
        exported = type(yolo)(path, yolo.task)
        return lambda image: _prediction(exported.predict(image, **settings)[0])

    return Case("seeded", space.some(space.photos()), export, predict, by_onnx_runtime)


def _detector(space: Workspace, architecture: str, **head: bool) -> Case:
    return _case(space, _seeded_detector(space, architecture), SIDE, **head)


def detect(space: Workspace) -> Case:
    return _detector(space, "yolo11n")


def segment(space: Workspace) -> Case:
    return _detector(space, "yolo11n-seg")


def end_to_end(space: Workspace) -> Case:
    return _detector(space, "yolo26n", nms=False)


def obb(space: Workspace) -> Case:
    return _detector(space, "yolo11n-obb")


def obb_end_to_end(space: Workspace) -> Case:
    return _detector(space, "yolo26n-obb", nms=False)


def pose(space: Workspace) -> Case:
    return _detector(space, "yolo11n-pose")


def pose_end_to_end(space: Workspace) -> Case:
    return _detector(space, "yolo26n-pose", nms=False)


def classify(space: Workspace) -> Case:
    yolo = _new("yolo11n-cls")
    network, images = yolo.model.eval(), seeding.batch_of(space.photos(), 224)
    seeding.settle_norms(network, lambda: network(images))
    seeding.spread([network.model[-1].linear], lambda: network(images), 0, 2)
    return _case(space, _reloaded(yolo, space.folder / "yolo11n-cls.pt"), 224)
