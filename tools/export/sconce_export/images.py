"""The golden image: drawn, or read from the user, and stored as bare pixels."""

import os
import re
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from .errors import ExportError, explained, require
from .recipes import UNRESIZED, Recipe

Pixels = NDArray[Any]  # uint8 or uint16; [H, W], or [H, W, 3] in RGB order
Picture = str | os.PathLike[str] | Image.Image | Pixels


def is_deep(given: Recipe) -> bool:
    return bool(given.get("significant_bits", 8) > 8 or given.get("window", [0, 0])[1] > 255)


def golden_size(given: Recipe) -> tuple[int, int]:
    """Larger than the input and of another aspect, so that a wrong fit or filter shows. It is capped, for file size."""
    if given["fit"] in UNRESIZED:
        return given.get("width", 320), given.get("height", 224)
    width, height = given["width"], given["height"]
    shrink = min(1, 480 / (width * height) ** 0.5)
    return round(width * shrink * 1.63) + 3, round(height * shrink * 1.21) + 2


def _noise(count: int, seed: int) -> NDArray[np.float64]:
    """In 0..1. NumPy keeps a bit generator's raw stream the same in every version, but not its distributions."""
    return np.random.PCG64(seed).random_raw(count) / 2.0**64


def _scene(width: int, height: int, seed: int) -> NDArray[np.float64]:
    y, x = np.meshgrid(np.linspace(0, 1, height), np.linspace(0, 1, width), indexing="ij")
    scene = np.stack([0.8 - 0.4 * x, 0.25 + 0.4 * y, 0.1 + 0.3 * x * y], axis=2)
    for index, (left, top, size, aspect, *colour) in enumerate(_noise(14 * 7, seed).reshape(14, 7)):
        across, down = abs(x - left) / (0.05 + 0.13 * size), abs(y - top) / (0.05 + 0.13 * aspect)
        cover = 1 / (1 + (across**2 + down**2) ** 2) if index % 2 else np.maximum(across, down) < 1
        scene += cover[..., None] * (np.array(colour) - scene)
    for level, left in ((0, 0.35), (1, 0.45)):
        scene[(abs(x - left) < 0.03) & (abs(y - 0.35) < 0.04)] = level
    grain = _noise(scene.size, seed + 1).reshape(scene.shape) - 0.5
    return np.clip(scene + grain * np.where(x + y > 1, 0.3, 0.04)[..., None], 0, 1)


def synthetic(given: Recipe, size: tuple[int, int], seed: int = 1, tones: tuple[float, float] = (0, 1)) -> Pixels:
    """Soft shapes, edges and noise, in unequal channels. Its levels reach a little beyond a window's."""
    low, high = 0, 2 ** (given.get("significant_bits", 16) if is_deep(given) else 8) - 1
    if "window" in given:
        beyond = (given["window"][1] - given["window"][0]) / 8
        low, high = max(low, given["window"][0] - beyond), min(high, given["window"][1] + beyond)
    scene = tones[0] + (tones[1] - tones[0]) * _scene(*size, seed)
    levels = np.rint(low + (high - low) * (scene[..., 0] if given["color"] == "gray" else scene))
    return np.asarray(levels, np.uint16 if is_deep(given) else np.uint8)


def _from_pillow(image: Image.Image) -> Pixels:
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith(("I", "F")):
        pixels = np.asarray(upright)
        fits = pixels.dtype.kind != "f" and pixels.min() >= 0 and pixels.max() <= 65535
        return pixels.astype(np.uint16) if fits else pixels
    return np.asarray(upright.convert("L" if upright.mode in ("1", "L", "LA") else "RGB"))


def _from_file(path: Path) -> Pixels:
    with Image.open(path) as image:
        if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
            raise ExportError(f"{path} has several pages. Give one image")
        # Pillow would cut 16-bit colour to 8 bits.
        if not image.mode.startswith("I") and any(re.search(";16[BLN]", str(tile[3])) for tile in image.tile):
            cv2 = require("cv2", "opencv-python-headless", "a 16-bit colour image")
            bgr = cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
            return np.ascontiguousarray(bgr[..., ::-1])
        return _from_pillow(image)


def middle_tile(pixels: Pixels, given: Recipe) -> Pixels:
    if given["fit"] != "tile":
        return pixels
    top, left = (pixels.shape[0] - given["height"]) // 2, (pixels.shape[1] - given["width"]) // 2
    if min(top, left) < 0:
        raise ExportError(f"the golden image is smaller than a tile of {given['width']} x {given['height']}")
    return np.ascontiguousarray(pixels[top : top + given["height"], left : left + given["width"]])


def read(picture: Picture, given: Recipe, what: str = "the golden image") -> Pixels:
    with explained(f"cannot read {what}"):
        if isinstance(picture, np.ndarray):
            pixels = picture
        else:
            pixels = _from_pillow(picture) if isinstance(picture, Image.Image) else _from_file(Path(picture))
    if pixels.dtype not in (np.uint8, np.uint16) or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        found = f"{pixels.dtype} {list(pixels.shape)}"
        raise ExportError(f"{what} is {found}, and must be uint8 or uint16, [H, W] or [H, W, 3]")
    if pixels.size == 0:
        raise ExportError(f"{what} has no pixels")
    if is_deep(given) and pixels.dtype == np.uint8:
        raise ExportError(f"{what} has 8 bits, but the recipe is for deeper pixels. Give a 16-bit image")
    if (
        pixels.dtype == np.uint16
        and pixels.max() < 2**14
        and not given.keys() & {"significant_bits", "window", "scale"}
    ):
        raise ExportError(f"{what} has 16 bits but uses at most 14. Give input.significant_bits")
    bits = given.get("significant_bits", 16)
    if pixels.dtype == np.uint16 and int(pixels.max()) >= 2**bits:
        raise ExportError(f"{what} holds the level {pixels.max()}, but input.significant_bits is {bits}")
    return pixels


def altered(pixels: Pixels) -> Pixels:
    """A reference for a golden image. It differs in the middle, so that a swap of the two shows."""
    height, width = pixels.shape[:2]
    reference, middle = pixels.copy(), np.s_[height // 4 : -(height // 4), width // 3 : -(width // 3)]
    reference[middle] = pixels[middle][::-1, ::-1] // 2
    return reference


def encode_png(pixels: Pixels) -> bytes:
    """Written here because Pillow has no 16-bit colour. It holds no chunk but the pixels."""

    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    height, width = pixels.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, 0 if pixels.ndim == 2 else 2, 0, 0, 0)
    rows = np.frombuffer(pixels.astype(pixels.dtype.newbyteorder(">")).tobytes(), np.uint8).reshape(height, -1)
    up_filter = 2
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, up_filter, axis=1)
    chunks = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(filtered.tobytes())), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)
