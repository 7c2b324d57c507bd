"""The benchmark's networks, with seeded weights."""

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import get_model, resnet34

import frames
import yolo

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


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


def settled(model: nn.Module) -> nn.Module:
    """As training would leave it: residual branches that add a little, and statistics that keep FP16 in range."""
    for name, module in model.named_modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = None
            if name.endswith(("bn2", "bn3")):
                nn.init.constant_(module.weight, 0.2)
    with torch.no_grad():
        model(torch.randn(4, 3, 128, 128))
    return model


def _vit(_: Tensor) -> nn.Module:
    import timm

    model: nn.Module = timm.create_model("vit_base_patch16_224", pretrained=False)
    return model


@dataclass(frozen=True)
class Network:
    name: str
    make: Callable[[Tensor], nn.Module]  # is given the benchmark's input
    task: str
    side: int
    traced: bool = False  # as its library exports it; otherwise it is scripted
    target: float | None = None  # times the usual recipe's speed, on a GPU

    @property
    def recipe(self) -> dict[str, Any]:
        fit = {"fit": "stretch", "mean": MEAN, "std": STD}
        output = {}
        if self.task == "detect":
            fit = {"fit": "letterbox", "mean": [0, 0, 0], "std": [1, 1, 1]}
            output = {"layout": "yolov8"}
        settings = {"width": self.side, "height": self.side, "color": "rgb", "resize": "opencv-linear"} | fit
        return {"format": 1, "task": self.task, "input": settings, "output": output}

    def example(self) -> Tensor:
        """The benchmark's frame, as the network sees it."""
        return torch.from_numpy(frames.network_input(frames.frame(), self.recipe["input"]))

    def module(self) -> nn.Module:
        torch.manual_seed(0)
        return self.make(self.example()).eval()

    def save(self, path: Path) -> None:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            model = self.module()
            script = (
                torch.jit.trace(model, self.example(), check_trace=False) if self.traced else torch.jit.script(model)
            )
        torch.jit.save(script, path, _extra_files={"sconce.json": json.dumps(self.recipe)})

    def save_onnx(self, path: Path, device: str) -> None:
        """With fixed shapes, which suit the peers best. For a GPU it is FP16 throughout."""
        form = torch.device(device), torch.float32 if device == "cpu" else torch.float16
        model, example = self.module().to(*form), self.example().to(*form)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(model, (example,), path, input_names=["input"], output_names=["output"], dynamo=False)
        written = onnx.load(path)
        onnx.helper.set_model_props(written, {"sconce.json": json.dumps(self.recipe)})
        onnx.save(written, path)


def _classifier(name: str, architecture: str, target: float | None = None) -> Network:
    return Network(name, lambda _: settled(get_model(architecture)), "classify", 224, target=target)


NETWORKS = [
    _classifier("ResNet-50", "resnet50", target=6),
    Network("U-Net", lambda _: settled(UNet()), "segment", 512, target=5),
    Network("YOLO", yolo.seeded, "detect", 640, traced=True),
    Network("ViT-B16", _vit, "classify", 224, traced=True),
]
MOBILENET = _classifier("MobileNetV3", "mobilenet_v3_large")
# More networks with depthwise or grouped convolutions.
GROUPED = [
    _classifier("EfficientNet-B0", "efficientnet_b0"),
    _classifier("ConvNeXt-T", "convnext_tiny"),
    _classifier("RegNetY", "regnet_y_800mf"),
    _classifier("ResNeXt-50", "resnext50_32x4d"),
]


def _tiny(_: Tensor) -> nn.Module:
    return settled(nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.Conv2d(8, 4, 1)))


# For rehearsing the rows, whose peers take minutes to compile the others.
TINY = Network("Tiny", _tiny, "segment", 64)
