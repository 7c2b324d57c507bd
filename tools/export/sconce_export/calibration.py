"""A folder of the user's images, as the input tensors that the recipe makes of them."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from . import images
from .errors import ExportError
from .golden import Golden
from .images import Pixels
from .rendering import render

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
FEWEST_IMAGES, MOST_TILES = 8, 64


def _image_files(folder: Path) -> list[Path]:
    """Without hidden files, such as those that macOS leaves beside each image."""
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    return sorted(path for path in paths if not any(part[0] == "." for part in path.relative_to(folder).parts))


class Inputs:
    """Each pass reads the files again, so that memory does not grow with their number."""

    def __init__(self, folder: Path, references: Path | None, golden: Golden) -> None:
        self._folder, self._given, self._fixed = folder, golden.recipe["input"], golden.fixed_reference
        self._paths = _image_files(folder)
        if len(self._paths) < FEWEST_IMAGES:
            raise ExportError(
                f"{folder} has {len(self._paths)} images ({', '.join(SUFFIXES)}), and calibration needs at least "
                f"{FEWEST_IMAGES}. Give about a hundred, with good and bad parts"
            )
        if references and "reference" not in self._given:
            raise ExportError("--calibrate-references is only for a network that takes a reference image")
        self._references: dict[Path, Path] = {}
        if references:
            by_name = {path.relative_to(references).with_suffix(""): path for path in _image_files(references)}
            for path in self._paths:
                if (name := path.relative_to(folder).with_suffix("")) not in by_name:
                    raise ExportError(f"{references} has no reference image named {name}, for {path}")
                self._references[path] = by_name[name]
        elif "reference" in self._given and self._fixed is None:
            raise ExportError(
                "each image needs its reference. Give a folder with the same names as --calibrate-references"
            )

    def _windows(self, pixels: Pixels, path: Path) -> list[tuple[slice, slice]]:
        if self._given["fit"] != "tile":
            return [(slice(None), slice(None))]
        axes = []
        for length, side in zip(pixels.shape, (self._given["height"], self._given["width"]), strict=False):
            if length < side:
                raise ExportError(f"{path} is smaller than a tile of {self._given['width']} x {self._given['height']}")
            axes.append([slice(start, start + side) for start in (*range(0, length - side, side), length - side)])
        windows = list(itertools.product(axes[0], axes[1]))
        return windows[:: math.ceil(len(windows) / MOST_TILES)]

    def __iter__(self) -> Iterator[tuple[str, Tensor]]:
        for path in self._paths:
            pixels = images.read(path, self._given, str(path))
            paired = self._references.get(path)
            reference = images.read(paired, self._given, str(paired)) if paired else self._fixed
            if reference is not None and reference.shape[:2] != pixels.shape[:2]:
                raise ExportError(f"{path} and its reference image differ in size")
            for window in self._windows(pixels, path):
                parts = [render(one[window], self._given) for one in (pixels, reference) if one is not None]
                yield str(path.relative_to(self._folder)), torch.cat(parts, 1)
