"""The benchmark's networks, with seeded weights."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet34, resnet50


class _Up(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for width in (inputs, outputs):
            layers += [nn.Conv2d(width, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
        self.layers = nn.Sequential(*layers)

    def forward(self, below: Tensor, skip: Tensor | None) -> Tensor:
        doubled = functional.interpolate(below, scale_factor=2.0, mode="nearest")
        result: Tensor = self.layers(doubled if skip is None else torch.cat([doubled, skip], dim=1))
        return result


class UNet(nn.Module):
    """A U-Net of four classes on a ResNet-34 encoder, with decoder widths from 256 to 16."""

    def __init__(self) -> None:
        super().__init__()
        net = resnet34()
        stem = nn.Sequential(net.conv1, net.bn1, net.relu)
        self.down = nn.ModuleList([stem, nn.Sequential(net.maxpool, net.layer1), net.layer2, net.layer3, net.layer4])
        widths = [(512 + 256, 256), (256 + 128, 128), (128 + 64, 64), (64 + 64, 32), (32, 16)]
        self.up = nn.ModuleList(_Up(inputs, outputs) for inputs, outputs in widths)
        self.head = nn.Conv2d(16, 4, 3, padding=1)

    def forward(self, image: Tensor) -> Tensor:
        features: list[Tensor] = []
        for down in self.down:
            image = down(image)
            features.append(image)
        features.pop()
        for up in self.up:
            image = up(image, features.pop() if len(features) > 0 else None)
        logits: Tensor = self.head(image)
        return logits


@dataclass(frozen=True)
class Network:
    name: str
    make: Callable[[], nn.Module]
    task: str
    side: int
    target: float  # times the baseline's speed, on a GPU

    def save(self, path: Path) -> None:
        torch.manual_seed(0)
        model = self.make()
        # As training would leave them: residual branches that add a little, and statistics that keep FP16 in range.
        for name, module in model.named_modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = None
                if name.endswith(("bn2", "bn3")):
                    nn.init.constant_(module.weight, 0.2)
        with torch.no_grad():
            model(torch.randn(4, 3, 128, 128))
        recipe = {
            "format": 1,
            "task": self.task,
            "input": {
                "width": self.side,
                "height": self.side,
                "color": "rgb",
                "fit": "stretch",
                "resize": "opencv-linear",
                "mean": [0.485, 0.456, 0.406],
                "std": [0.229, 0.224, 0.225],
            },
        }
        torch.jit.save(torch.jit.script(model.eval()), path, _extra_files={"sconce.json": json.dumps(recipe)})


NETWORKS = [Network("ResNet-50", resnet50, "classify", 224, 6), Network("U-Net", UNet, "segment", 512, 4)]
