"""The input tensor that a recipe describes, made with the libraries that it names."""

from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from .errors import require
from .geometry import Placement, place
from .images import Pixels
from .recipes import Recipe

PILLOW = {"pillow-bilinear": Image.Resampling.BILINEAR, "pillow-bicubic": Image.Resampling.BICUBIC}
OPENCV = {"opencv-linear": "INTER_LINEAR", "opencv-area": "INTER_AREA", "nearest": "INTER_NEAREST"}


def _opencv(given: Recipe) -> Any:
    return require("cv2", "opencv-python-headless", f"the resize {given['resize']}")


def grey_or_rgb(pixels: Pixels, given: Recipe) -> Pixels:
    """With as many channels as the network takes."""
    if given["color"] != "gray":
        return pixels if pixels.ndim == 3 else np.stack([pixels] * 3, axis=2)
    if pixels.ndim == 2:
        return pixels
    if given.get("resize") in OPENCV:
        cv2 = _opencv(given)
        return np.asarray(cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY))
    # Pillow's weights and rounding, which it offers only for 8 bits.
    return np.asarray((pixels @ np.array([19595, 38470, 7471], np.int64) + 32768) >> 16, pixels.dtype)


def _scaled(levels: Pixels, given: Recipe) -> Pixels:
    values, scale = levels.astype(np.float64), given.get("scale")
    if scale == "z-score":
        values = (values - values.mean()) / (values.std() or 1)
        return np.asarray(-values if given.get("invert") else values, np.float32)
    if scale == "min-max":
        low, high = values.min(), values.max()
    elif scale == "percentile":
        low, high = (np.percentile(values, rank) for rank in given.get("percentiles", [1, 99]))
    else:
        bits = 8 if levels.dtype == np.uint8 else given.get("significant_bits", 16)
        low, high = given.get("window", [0, 2**bits - 1])
    values = np.clip((values - low) / (high - low), 0, 1) if high > low else np.zeros_like(values)
    return (1 - values if given.get("invert") else values).astype(np.float32)


def _resized(plane: Pixels, size: tuple[int, int], given: Recipe) -> Pixels:
    if size == plane.shape[::-1]:
        return plane
    if given["resize"] in PILLOW:
        return np.asarray(Image.fromarray(plane).resize(size, PILLOW[given["resize"]]))
    if given["resize"] in OPENCV:
        cv2 = _opencv(given)
        return np.asarray(cv2.resize(plane, size, interpolation=getattr(cv2, OPENCV[given["resize"]])))
    batch = torch.from_numpy(plane)[None, None]
    return functional.interpolate(batch, size[::-1], mode="bilinear", antialias=True)[0, 0].numpy()


def _fitted(plane: Pixels, placement: Placement, given: Recipe) -> Tensor:
    x, y = placement
    resized = torch.tensor(_resized(np.ascontiguousarray(plane), (x.resized, y.resized), given))
    scaled = resized / 255 if resized.dtype == torch.uint8 else resized
    # A negative amount of padding crops.
    sides = [x.offset, x.input - x.resized - x.offset, y.offset, y.input - y.resized - y.offset]
    return functional.pad(scaled, sides, value=given.get("pad", 114) / 255 if given["fit"] == "letterbox" else 0)


def per_channel(given: Recipe, key: str, default: float) -> Tensor:
    """For pixels in 0..1."""
    values = torch.tensor(given.get(key, default), dtype=torch.float32).view(-1, 1, 1)
    return values / float(given.get("range", 1))


def render(pixels: Pixels, given: Recipe) -> Tensor:
    """[1, C, H, W]."""
    # A grey image stays one plane to the end: repeating it would move its percentiles.
    converted = pixels if pixels.ndim == 2 else grey_or_rgb(pixels, given)
    planes = np.atleast_3d(converted).transpose(2, 0, 1)[:: -1 if given["color"] == "bgr" else 1]
    rescaled = any(given.get(key) for key in ("window", "scale", "invert"))
    if rescaled or pixels.dtype == np.uint16 or given.get("resize") == "torch-bilinear":
        planes = _scaled(planes, given)
    placement = place(pixels.shape[1], pixels.shape[0], given)
    tensor = torch.stack([_fitted(plane, placement, given) for plane in planes])
    tensor = tensor.expand(1 if given["color"] == "gray" else 3, -1, -1)
    return ((tensor - per_channel(given, "mean", 0)) / per_channel(given, "std", 1))[None].contiguous()
