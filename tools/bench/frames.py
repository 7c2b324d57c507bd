"""The benchmark's frame, and OpenCV's way from a frame to a network's input."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

WIDTH, HEIGHT = 1920, 1080
PAD = 114

Pixels = NDArray[Any]


def frame() -> Pixels:
    """Smooth seeded noise, as BGR8."""
    coarse = np.random.default_rng(0).integers(0, 256, (135, 240, 3), dtype=np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))[..., ::-1].copy()


def letterbox(side: int) -> tuple[int, int]:
    """The frame's height in a square input, and the padding above it."""
    height = round(HEIGHT * side / WIDTH)
    return height, (side - height) // 2


def network_input(pixels: Pixels, settings: dict[str, Any]) -> NDArray[np.float32]:
    """`settings` is a recipe's `input`."""
    side = settings["width"]
    height, top = letterbox(side) if settings["fit"] == "letterbox" else (side, 0)
    fitted = cv2.resize(pixels, (side, height))
    if height < side:
        fitted = cv2.copyMakeBorder(fitted, top, side - height - top, 0, 0, cv2.BORDER_CONSTANT, value=(PAD,) * 3)
    planes = np.empty((1, 3, side, side), np.float32)
    for plane, levels, mean, std in zip(
        planes[0], cv2.split(fitted)[::-1], settings["mean"], settings["std"], strict=True
    ):
        cv2.addWeighted(levels, 1 / (255 * std), levels, 0, -mean / std, plane, cv2.CV_32F)
    return planes
