"""What a user's Python would compute, with Pillow, OpenCV, torchvision and PyTorch."""

import json

import cv2
import numpy as np
import PIL
import torch
from PIL import Image
from torch.nn import functional
from torchvision.transforms import functional as transforms

PILLOW = {"pillow-bilinear": Image.Resampling.BILINEAR, "pillow-bicubic": Image.Resampling.BICUBIC}
OPENCV = {"opencv-linear": cv2.INTER_LINEAR, "opencv-area": cv2.INTER_AREA, "nearest": cv2.INTER_NEAREST}
IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def recipe(task, output=None, labels=None, **given):
    """Keys of the input go by name. A size makes it a stretch, as the installed Pillow does it."""
    resized = {"fit": "stretch", "resize": "pillow-bilinear", "pillow_version": int(PIL.__version__.split(".")[0])}
    given = {"color": "rgb"} | (resized if "width" in given else {"fit": "none"}) | given
    return {"format": 1, "task": task, "input": given, "output": output or {}, "labels": labels or []}


def save(module, path, embedded=None):
    script = module if isinstance(module, torch.jit.ScriptModule) else torch.jit.script(module.eval())
    torch.jit.save(script, path, _extra_files={"sconce.json": json.dumps(embedded)} if embedded else {})
    return path


def scene(rng, width, height):
    """RGB with both soft shapes and noise."""
    coarse = rng.integers(0, 200, (height // 24 + 2, width // 24 + 2, 3), dtype=np.uint8)
    return cv2.resize(coarse, (width, height)) + rng.integers(0, 56, (height, width, 3), dtype=np.uint8)


def convert(pixels, given):
    if given["color"] != "gray":
        rgb = np.asarray(Image.fromarray(pixels).convert("RGB"))
        return np.ascontiguousarray(rgb[..., ::-1]) if given["color"] == "bgr" else rgb
    if pixels.ndim == 3 and given.get("resize") in OPENCV:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.asarray(Image.fromarray(pixels).convert("L"))


def resize(pixels, size, method):
    if method in PILLOW:
        return np.asarray(Image.fromarray(pixels).resize(size, PILLOW[method]))
    return cv2.resize(pixels, size, interpolation=OPENCV[method])


def letterbox(shape, given):
    """The resized width and height, and the padding to the left and above."""
    scale = min(given["width"] / shape[1], given["height"] / shape[0])
    width, height = max(1, round(shape[1] * scale)), max(1, round(shape[0] * scale))
    return width, height, (given["width"] - width) // 2, (given["height"] - height) // 2


def fit(pixels, given):
    if given["fit"] == "none":
        return pixels
    width, height = given["width"], given["height"]
    if given["fit"] == "stretch":
        return resize(pixels, (width, height), given["resize"])
    if given["fit"] == "crop":
        size = transforms.resize(Image.fromarray(pixels), given.get("short_side", min(width, height))).size
        return np.asarray(
            transforms.center_crop(Image.fromarray(resize(pixels, size, given["resize"])), [height, width])
        )
    inner_width, inner_height, left, top = letterbox(pixels.shape, given)
    boxed = np.full((height, width, *pixels.shape[2:]), given.get("pad", 114), np.uint8)
    boxed[top : top + inner_height, left : left + inner_width] = resize(
        pixels, (inner_width, inner_height), given["resize"]
    )
    return boxed


def preprocess(pixels, whole_recipe):
    given = whole_recipe["input"]
    tensor = transforms.to_tensor(fit(convert(np.ascontiguousarray(pixels), given), given).copy())
    return transforms.normalize(tensor, given.get("mean", [0]), given.get("std", [1]))[None]


def infer(module, pixels, whole_recipe):
    with torch.no_grad():
        return module.eval()(preprocess(pixels, whole_recipe))


def upscale(logits, shape):
    return functional.interpolate(logits, shape[:2], mode="bilinear", align_corners=False)[0]
