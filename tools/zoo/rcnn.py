"""torchvision's two-stage detectors, on timm's pretrained ResNet-50 with seeded heads."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from PIL import Image
from torch import Tensor
from torchvision.transforms.functional import to_tensor

from . import programs, seeding
from .case import Box, Case, Prediction, Rounding, Workspace

# The defaults (800 pixels, 1000 proposals, 100 detections) take ten times as long on a CPU.
SETTINGS = {"min_size": 320, "max_size": 512, "rpn_post_nms_top_n_test": 100, "box_detections_per_img": 20}
CLASSES = 12


def seed_heads(model: Any, features: list[seeding.Layer], images: list[Tensor]) -> None:
    """`features` are the layers that feed the heads."""

    def run() -> None:
        model(images)

    rpn, heads = model.rpn.head, model.roi_heads
    seeding.spread(features, run, 0, 1)
    seeding.spread([rpn.cls_logits], run, 0, 1)
    seeding.spread([rpn.bbox_pred], run, 0, 0.2)
    seeding.spread([heads.box_predictor.cls_score, heads.box_predictor.bbox_pred], run, 0, 1)
    if heads.mask_predictor:
        seeding.spread([heads.mask_predictor.mask_fcn_logits], run, 0, 2)


def _prediction(boxes: Tensor, labels: Tensor, scores: Tensor, masks: Tensor | None = None) -> Prediction:
    cut = [None] * len(boxes) if masks is None else masks[:, 0].numpy() > 0.5
    rows = zip(labels.tolist(), scores.tolist(), map(tuple, boxes.tolist()), cut, strict=True)
    return Prediction(boxes=[Box(*row) for row in rows])


def detector_case(weights: str, images: list[Path], model: Any, export: Callable[[str], Path]) -> Case:
    def prepare(image: Path) -> Any:
        return to_tensor(Image.open(image).convert("RGB"))

    @torch.no_grad()
    def predict(image: Path, rounding: Rounding) -> Prediction:
        pixels = prepare(image)
        if rounding.fp64:
            return _prediction(**copy.deepcopy(model).double()([pixels.double()])[0])

        def move_scores(_: object, __: object, output: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            """A softmax moves by at most half as much as its logits."""
            return rounding.moved(output[0], 2 * rounding.score), output[1]

        def move_edges(_: object, given: tuple[Any, ...], output: tuple[Any, Any]) -> None:
            found, gain = output[0][0], given[2][0][1] / pixels.shape[2]
            found["boxes"] = rounding.moved(found["boxes"], gain * rounding.edge)

        heads = model.roi_heads
        with heads.box_predictor.register_forward_hook(move_scores), heads.register_forward_hook(move_edges):
            return _prediction(**model([pixels])[0])

    def by_onnx_runtime(path: Path) -> Callable[[Path], Prediction]:
        network = programs.onnx_network(path)
        return lambda image: _prediction(*network(prepare(image)[None]))

    return Case(weights, images, export, predict, by_onnx_runtime)


def _detector(space: Workspace, architecture: str) -> Case:
    torch.manual_seed(1)
    model = torchvision.models.get_model(architecture, weights_backbone=None, num_classes=CLASSES, **SETTINGS).eval()
    backbone = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0)
    model.backbone.body.load_state_dict(backbone.state_dict())
    features = [block[0] for block in model.backbone.fpn.layer_blocks]
    seed_heads(model, features, list(seeding.batch_of(space.photos()[::8], 320)))
    torch.save(model.state_dict(), checkpoint := space.folder / "checkpoint.pth")
    settings = [word for key, value in SETTINGS.items() for word in ("--set", f"{key}={value}")]
    export = programs.exporter(space, "torchvision", architecture, "--checkpoint", checkpoint, *settings)
    return detector_case("real backbone, seeded heads", space.some(space.photos(), 15), model, export)


def faster(space: Workspace) -> Case:
    return _detector(space, "fasterrcnn_resnet50_fpn")


def mask(space: Workspace) -> Case:
    return _detector(space, "maskrcnn_resnet50_fpn")
