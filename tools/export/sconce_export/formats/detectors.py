"""Makes torchvision's detectors resize in a model file as they do in Python.

Scripted or traced, they work the scale out in float32 and not in double. For many image sizes the resized image then
loses or gains a row, and every box and score moves.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional


def _traced_size(image: Tensor, shortest: int, longest: int) -> list[int]:
    """In a trace only arithmetic on tensors follows the image's size. One of no dimensions would become float32."""
    sides = torch._shape_as_tensor(image)[-2:].double()
    ordered = torch.stack([sides.min(), sides.max()])
    scale = (torch.tensor([shortest, longest], dtype=torch.double) / ordered).amin(0, keepdim=True)
    return list((sides * scale).long().unbind())  # type: ignore[arg-type]


def sized_as_in_python(model: nn.Module, traced: bool = False) -> nn.Module:
    """The model itself, or a copy if it holds such a detector."""

    def rescales(module: nn.Module) -> bool:
        return type(module).__name__ == "GeneralizedRCNNTransform" and getattr(module, "fixed_size", 0) is None

    if not any(map(rescales, model.modules())):
        return model
    from torchvision.models.detection.transform import GeneralizedRCNNTransform

    class Scripted(GeneralizedRCNNTransform):  # type: ignore[misc]
        def resize(
            self, image: Tensor, target: dict[str, Tensor] | None = None
        ) -> tuple[Tensor, dict[str, Tensor] | None]:
            height, width = image.shape[-2], image.shape[-1]
            scale = min(self.min_size[-1] / min(height, width), self.max_size / max(height, width))
            size = [int(height * scale), int(width * scale)]
            return functional.interpolate(image[None], size, mode="bilinear")[0], target

    class Traced(GeneralizedRCNNTransform):  # type: ignore[misc]
        def resize(self, image: Tensor, target: None = None) -> tuple[Tensor, None]:
            size = _traced_size(image, self.min_size[-1], self.max_size)
            return functional.interpolate(image[None], size, mode="bilinear")[0], target

    model = copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})
    for module in filter(rescales, model.modules()):
        module.__class__ = Traced if traced else Scripted
    return model
