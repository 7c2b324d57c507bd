"""Where an image lies in the network's input, and the way back."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .recipes import UNRESIZED, Recipe


@dataclass(frozen=True)
class Axis:
    source: int  # the image's length
    resized: int
    offset: int  # where the resized image starts in the input: above 0 if padded, below if cropped
    input: int
    box_scale: float | None = None  # what training scaled boxes by, if that is not resized / source

    @property
    def begin(self) -> int:
        """The input shows the image from begin to end, and padding elsewhere."""
        return max(self.offset, 0)

    @property
    def end(self) -> int:
        return min(self.offset + self.resized, self.input)

    def to_image(self, at: Tensor) -> Tensor:
        return ((at - self.offset) / (self.box_scale or self.resized / self.source)).clamp(0, self.source)

    def centres(self, pixels: Tensor) -> Tensor:
        """In the input's coordinates."""
        return (pixels.double() + 0.5) * (self.resized / self.source) + self.offset

    def seen(self, most: int) -> Tensor:
        """Evenly spaced pixels of the image whose centres lie well inside the input."""
        pixels = torch.arange(self.source)
        centres = self.centres(pixels)
        pixels = pixels[(centres > 1e-3) & (centres < self.input - 1e-3)]
        return pixels[:: len(pixels) // most + 1]

    def taps(self, pixels: Tensor, cells: int) -> tuple[Tensor, Tensor, Tensor]:
        """The cells of an output map on each side of the pixels, never in the padding, and the second's weight."""
        first, last = self.begin * cells // self.input, (self.end * cells - 1) // self.input
        at = (self.centres(pixels) * (cells / self.input) - 0.5).clamp(first, last)
        return at.floor().long(), at.ceil().long(), (at - at.floor()).float()


Placement = tuple[Axis, Axis]  # across, and down


def _letterboxed(source: int, side: int, scale: float, given: Recipe) -> Axis:
    at_end = given.get("pad_at") == "end"
    resized = max(1, int(source * scale) if at_end else round(source * scale))
    padding = (side - resized) % given.get("pad_to_multiple", side)
    return Axis(source, resized, 0 if at_end else padding // 2, resized + padding, scale if at_end else None)


def place(width: int, height: int, given: Recipe) -> Placement:
    def axis(source: int, key: str) -> Axis:
        if given["fit"] in UNRESIZED:
            return Axis(source, source, 0, source)
        side = given[key]
        if given["fit"] == "stretch":
            return Axis(source, side, 0, side)
        if given["fit"] == "letterbox":
            return _letterboxed(source, side, min(given["width"] / width, given["height"] / height), given)
        resized = given.get("short_side", min(given["width"], given["height"])) * source // min(width, height)
        return Axis(source, resized, (side - resized) // 2 if resized < side else -round((resized - side) / 2), side)

    return axis(width, "width"), axis(height, "height")


def sample_maps(maps: Tensor, placement: Placement, most: int) -> tuple[Tensor, Tensor, Tensor]:
    """Scales maps [C, H, W] to a grid of at most most x most image pixels. Gives their x, y and values [C, points]."""
    x, y = (axis.seen(most) for axis in placement)
    left, right, across = placement[0].taps(x, maps.shape[2])
    above, below, down = placement[1].taps(y, maps.shape[1])
    rows = torch.lerp(maps[:, above], maps[:, below], down[:, None])
    values = torch.lerp(rows[:, :, left], rows[:, :, right], across)
    return x.repeat(len(y)), y.repeat_interleave(len(x)), values.flatten(1)
