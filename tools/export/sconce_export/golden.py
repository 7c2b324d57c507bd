"""The golden sample: what Python made of one image, for Sconce to check itself against."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from . import images
from .answers import answer
from .boxes import SELF_SELECTING
from .errors import ExportError, explained
from .geometry import place
from .outputs import Output
from .recipes import Recipe
from .rendering import grey_or_rgb, per_channel, render

Transform = Callable[[Any], Any]

MOST_VALUES = 4096
FIXED_REFERENCE = "sconce-reference.png"

# In grey levels of 255: far above rounding in float32, and far below what another filter does.
TRANSFORM_TOLERANCE = 0.05


def input_tensor(pixels: images.Pixels, given: Recipe, transform: Transform | None) -> Tensor:
    """The transform's own tensor, once the recipe is seen to give the same."""
    rendered = render(pixels, given)
    if transform is None:
        return rendered
    with explained("the transform fails on the golden image"):
        converted = grey_or_rgb(pixels, given).copy()
        result = transform(Image.fromarray(converted) if converted.itemsize == 1 else converted)
        tensor = torch.as_tensor(result).detach().as_subclass(Tensor).to("cpu", torch.float32)
    tensor = tensor[None] if tensor.dim() == 3 else tensor
    advice = "Check input.color, fit, resize, mean and std against the transform"
    if tensor.shape != rendered.shape:
        raise ExportError(f"the transform gives {list(tensor.shape)}, but the recipe {list(rendered.shape)}. {advice}")
    levels = float(((tensor - rendered).abs() * per_channel(given, "std", 1)).max()) * 255
    if not levels <= TRANSFORM_TOLERANCE:
        raise ExportError(f"the recipe's input differs from the transform's by {levels:.3g} levels of 255. {advice}")
    return tensor.contiguous()


def check_finite(outputs: list[Output]) -> None:
    """Minus infinity is allowed: networks rule classes out with it."""
    if not outputs:
        raise ExportError("the model returns no tensor")
    for name, tensor in outputs:
        if tensor.is_floating_point() and (tensor.isnan().any() or tensor.isposinf().any()):
            raise ExportError(f'the output "{name}" holds NaN or infinity for the golden image. Check the weights')


def _sample(tensor: Tensor) -> dict[str, Any] | None:
    """A step that shares no factor with a dimension visits every channel, row and column alike."""
    if not tensor.is_floating_point():
        return None
    step = max(1, math.ceil(tensor.numel() / MOST_VALUES))
    while math.gcd(step, tensor.numel()) != 1:
        step += 1
    # Nine digits bring back the same float32.
    values = [None if value == -math.inf else float(f"{value:.9g}") for value in tensor.flatten()[::step].tolist()]
    return {"shape": list(tensor.shape), "step": step, "values": values}


@dataclass(frozen=True)
class Golden:
    recipe: Recipe
    pixels: images.Pixels
    reference: images.Pixels | None
    fixed_reference: images.Pixels | None
    inputs: tuple[Tensor, ...]
    synthetic: bool
    from_transform: bool

    def attachments(self, outputs: list[Output], **more: object) -> dict[str, bytes]:
        """All that a model file holds for Sconce, by name. `more` joins the sample's keys."""
        recipe = self.recipe
        placement = place(self.pixels.shape[1], self.pixels.shape[0], recipe["input"])
        stable = recipe["output"].get("layout") not in SELF_SELECTING
        sample = {
            "format": 1,
            "task": recipe["task"],
            "synthetic": self.synthetic,
            "from_transform": self.from_transform,
            **dict(zip(("input", "reference"), map(_sample, self.inputs), strict=False)),
            "outputs": [_sample(output.tensor) for output in outputs] if stable else [],
            "answer": answer(outputs, recipe, placement),
        }
        with explained("the answer for the golden image is not finite"):
            text = json.dumps(sample | more, allow_nan=False, separators=(",", ":"))
        pictures = {
            "sconce-golden.png": self.pixels,
            "sconce-golden-reference": self.reference,
            FIXED_REFERENCE: self.fixed_reference,
        }
        files = {name: images.encode_png(pixels) for name, pixels in pictures.items() if pixels is not None}
        return {"sconce.json": json.dumps(recipe, indent=1).encode(), "sconce-golden.json": text.encode()} | files
