"""A U-Net from segmentation_models.pytorch, on timm's pretrained ResNet-18 with a seeded decoder."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import segmentation_models_pytorch as smp
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from . import programs, seeding
from .case import Case, Prediction, Rounding, Workspace

ENCODER, WIDTH, HEIGHT, CLASSES = "tu-resnet18.a1_in1k", 320, 256, 4


def unet(space: Workspace) -> Case:
    torch.manual_seed(1)
    model = smp.Unet(ENCODER, encoder_weights=True, classes=CLASSES).eval()
    normalise = smp.encoders.get_preprocessing_fn(ENCODER)

    def prepare(image: Path) -> Tensor:
        resized = cv2.resize(np.asarray(Image.open(image).convert("RGB")), (WIDTH, HEIGHT))
        return torch.from_numpy(normalise(resized)).float().permute(2, 0, 1)[None]

    images = space.photos() + space.tiles()
    batch = torch.cat([prepare(image) for image in images[::12]])
    seeding.settle_norms(model.decoder, lambda: model(batch))
    seeding.spread([model.segmentation_head[0]], lambda: model(batch), 0, 2)
    model.save_pretrained(space.folder / "saved")
    fit = ("--size", f"{WIDTH}x{HEIGHT}", "--resize", "opencv-linear")
    export = programs.exporter(space, "smp", space.folder / "saved", *fit)

    def answer(image: Path, logits: Tensor) -> Prediction:
        scaled = functional.interpolate(logits, Image.open(image).size[::-1], mode="bilinear")
        return Prediction(mask=scaled[0].argmax(0).numpy())

    def predict(image: Path, _: Rounding) -> Prediction:
        """A mask's tolerance leaves room for the pixels on a tie."""
        return answer(image, model.predict(prepare(image)))

    def by_onnx_runtime(path: Path) -> Callable[[Path], Prediction]:
        network = programs.onnx_network(path)
        return lambda image: answer(image, network(prepare(image))[0])

    return Case("real encoder, seeded decoder", space.some(images), export, predict, by_onnx_runtime)
