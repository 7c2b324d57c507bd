"""A one-stage detector in the manner and at the size of YOLOv8s, whose output has the `yolov8` layout."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

CLASSES = 80
BINS = 16  # each side's distance from its anchor is a distribution over this many strides
STRIDES = (8, 16, 32)
THRESHOLD = 0.25
CANDIDATES_AT_EACH_LEVEL = 50


def _conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.SiLU(inplace=True))


class _Stage(nn.Module):
    """Half of the channels pass through a chain of blocks, and every step of the chain is kept."""

    def __init__(self, inputs: int, outputs: int, depth: int, residual: bool) -> None:
        super().__init__()
        half = outputs // 2
        self.residual = residual
        self.enter = _conv(inputs, outputs)
        self.blocks = nn.ModuleList(nn.Sequential(_conv(half, half, 3), _conv(half, half, 3)) for _ in range(depth))
        self.leave = _conv((2 + depth) * half, outputs)

    def forward(self, features: Tensor) -> Tensor:
        kept = list(self.enter(features).chunk(2, 1))
        for block in self.blocks:
            kept.append(kept[-1] + block(kept[-1]) if self.residual else block(kept[-1]))
        result: Tensor = self.leave(torch.cat(kept, 1))
        return result


class _Pyramid(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.enter, self.leave = _conv(width, width // 2), _conv(2 * width, width)

    def forward(self, features: Tensor) -> Tensor:
        kept = [self.enter(features)]
        for _ in range(3):
            kept.append(functional.max_pool2d(kept[-1], 5, 1, 2))
        result: Tensor = self.leave(torch.cat(kept, 1))
        return result


def _down(inputs: int, outputs: int, depth: int) -> nn.Sequential:
    return nn.Sequential(_conv(inputs, outputs, 3, 2), _Stage(outputs, outputs, depth, True))


def _branch(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_conv(inputs, width, 3), _conv(width, width, 3), nn.Conv2d(width, outputs, 1))


def _joined(coarse: Tensor, fine: Tensor) -> Tensor:
    return torch.cat([functional.interpolate(coarse, scale_factor=2.0, mode="nearest"), fine], 1)


class Detector(nn.Module):
    anchors: Tensor
    strides: Tensor
    bins: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        self.to_8 = nn.Sequential(_conv(3, 32, 3, 2), _down(32, 64, 1), _down(64, 128, 2))
        self.to_16 = _down(128, 256, 2)
        self.to_32 = nn.Sequential(_down(256, 512, 1), _Pyramid(512))
        self.up_16, self.up_8 = _Stage(768, 256, 1, False), _Stage(384, 128, 1, False)
        self.halve_8, self.halve_16 = _conv(128, 128, 3, 2), _conv(256, 256, 3, 2)
        self.down_16, self.down_32 = _Stage(384, 256, 1, False), _Stage(768, 512, 1, False)
        self.sides = nn.ModuleList(_branch(width, 64, 4 * BINS) for width in (128, 256, 512))
        self.scores = nn.ModuleList(_branch(width, 128, CLASSES) for width in (128, 256, 512))
        cells = [(x + 0.5, y + 0.5, s) for s in STRIDES for y in range(side // s) for x in range(side // s)]
        self.register_buffer("anchors", torch.tensor(cells).T[:2].contiguous())
        self.register_buffer("strides", torch.tensor(cells).T[2:].contiguous())
        self.register_buffer("bins", torch.arange(BINS, dtype=torch.float32).view(BINS, 1))

    def forward(self, image: Tensor) -> Tensor:
        at_8 = self.to_8(image)
        at_16 = self.to_16(at_8)
        at_32 = self.to_32(at_16)
        at_16 = self.up_16(_joined(at_32, at_16))
        at_8 = self.up_8(_joined(at_16, at_8))
        at_16 = self.down_16(torch.cat([self.halve_8(at_8), at_16], 1))
        at_32 = self.down_32(torch.cat([self.halve_16(at_16), at_32], 1))

        def gathered(branches: nn.ModuleList) -> Tensor:
            levels = zip(branches, (at_8, at_16, at_32), strict=True)
            return torch.cat([branch(level).flatten(2) for branch, level in levels], 2)

        distances = (gathered(self.sides).unflatten(1, (4, BINS)).softmax(2) * self.bins).sum(2)
        before, after = distances.chunk(2, 1)
        boxes = torch.cat([self.anchors + (after - before) / 2, before + after], 1) * self.strides
        return torch.cat([boxes, gathered(self.scores).sigmoid()], 1)


def _fit_norm(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    norm.running_var, norm.running_mean = torch.var_mean(inputs[0], (0, 2, 3))
    # Centred on its activations' bend, a deep random network is chaotic.
    norm.bias.fill_(1)


def _let_few_through(layer: nn.Conv2d, _: object, logits: Tensor) -> None:
    """Scales the class logits so that only the best few places of this level pass the threshold."""
    assert layer.bias is not None
    deviation, mean = torch.std_mean(logits, (0, 2, 3))
    standard = (logits[0].flatten(1) - mean[:, None]) / deviation[:, None]
    best = standard.amax(0).topk(CANDIDATES_AT_EACH_LEVEL + 1).values
    cut, lowest, highest = best[-2:].mean(), math.log(THRESHOLD / (1 - THRESHOLD)), 2.5
    gain = (highest - lowest) / (best[0] - cut)
    layer.weight.mul_((gain / deviation).view(-1, 1, 1, 1))
    layer.bias.sub_(mean).mul_(gain / deviation).add_(lowest - gain * cut)


@torch.no_grad()
def seeded(image: Tensor) -> Detector:
    """A detector that finds about as much in that input as a trained one does in a crowded scene."""
    model = Detector(image.shape[-1]).eval()
    # Neighbouring places then agree on a class and nearly on a box, which leaves suppression its usual work.
    for layer in model.scores.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.copy_(layer.weight.mean((2, 3), keepdim=True))
    for level in range(len(STRIDES)):
        model.sides.get_parameter(f"{level}.2.weight").mul_(0.2)
    hooks = [norm.register_forward_pre_hook(_fit_norm) for norm in model.modules() if isinstance(norm, nn.BatchNorm2d)]
    hooks += [model.scores.get_submodule(f"{level}.2").register_forward_hook(_let_few_through) for level in range(3)]
    model(image)
    for hook in hooks:
        hook.remove()
    return model
