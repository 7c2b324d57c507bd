"""The channels-last form with Sconce's own kernels, beside ONNX Runtime's plain one in Python."""

import os

import numpy as np
import pytest
import torch
from onnx_files import export, python_outputs
from torch import nn
from torch.nn import functional
from torchvision.models.convnext import CNBlock
from torchvision.ops import SqueezeExcitation

import reference
from driver import Driver, Model

RAW = reference.recipe("raw")


class Steps(nn.Module):
    def __init__(self, forward, *layers):
        super().__init__()
        self.steps, self.layers = forward, nn.ModuleList(layers)

    def forward(self, images):
        return self.steps(images, *self.layers)


def convolution(inputs, outputs, size=3, stride=1, **more):
    layer = nn.Conv2d(inputs, outputs, size, stride, **{"padding": size // 2} | more)
    nn.init.kaiming_normal_(layer.weight)
    return layer


def depthwise(channels):
    windows = (3, 1), (5, 1), (7, 1), (3, 2), (5, 2), (4, 1)
    layers = [convolution(channels, channels, *window, groups=channels) for window in windows]
    return Steps(lambda x, first, *rest: [layer(first(x)) for layer in rest], convolution(3, channels), *layers)


def grouped():
    kinds = (48, 12, 1), (48, 12, 2), (48, 6, 1), (48, 2, 2), (96, 48, 1), (20, 4, 1), (144, 3, 1)
    layers = [convolution(48, outputs, 3, stride, groups=groups) for outputs, groups, stride in kinds]
    return Steps(lambda x, first, *rest: [layer(first(x)) for layer in rest], convolution(3, 48), *layers)


def activations():
    functions = (
        nn.ReLU6(),
        nn.SiLU(),
        nn.Hardswish(),
        nn.GELU(),
        nn.LeakyReLU(0.1),
        nn.Hardsigmoid(),
        nn.Mish(),
        nn.PReLU(17),
    )
    branches = [nn.Sequential(convolution(3, 17), function, convolution(17, 4)) for function in functions]
    return Steps(lambda x, *each: [branch(x) for branch in each], *branches)


def sums(images, first, second, third, pooled):
    x = first(images)
    x = (second(x) + x).relu()
    x = x + third(x).relu()
    return x, (pooled(x.mean((2, 3), keepdim=True)) + x).relu()  # the last sum is larger than its layer


def pyramid(images, first, second, last):
    x = first(images)
    left, right = second(functional.max_pool2d(x, 3, 2, 1)).chunk(2, 1)
    size = x.shape[2:]
    ways = {"mode": "nearest"}, {"mode": "bilinear"}, {"mode": "bilinear", "align_corners": True}, {"mode": "bicubic"}
    joined = last(torch.cat([x, *(functional.interpolate(left * right, size, **way) for way in ways)], 1))
    return functional.interpolate(joined, scale_factor=1.5, mode="bilinear").abs()[:, 1:, ::2]


NETWORKS = {
    "depthwise": (lambda: depthwise(72), {"convolution": 7}),
    "grouped": (grouped, {"convolution": 8}),
    "activations": (activations, {"activation": 6}),
    "sums": (lambda: Steps(sums, convolution(3, 20), *(convolution(20, 20) for _ in range(3))), {"residual": 3}),
    "pyramid": (
        lambda: Steps(pyramid, convolution(3, 10), convolution(10, 36), convolution(82, 5)),
        {"convolution": 3},
    ),
    "blocks": (
        lambda: nn.Sequential(
            nn.ZeroPad2d((0, 1, 0, 2)),
            convolution(3, 24, padding=0),
            SqueezeExcitation(24, 8),
            CNBlock(24, 0.5, 0),
            convolution(24, 24, dilation=2),
        ),
        {"convolution": 5, "linear": 2},
    ),
}


@pytest.fixture(scope="module", params=["best", "avx2"])
def cpu(request, driver):
    if request.param == "best":
        yield driver
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "ATEN_CPU_CAPABILITY", request.param)
        narrower = Driver(checking_memory=True)
    yield narrower
    narrower.stop()


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="the kernels need AVX2")
@pytest.mark.parametrize("name", NETWORKS)
def test_it_gives_the_plain_outputs_at_any_size(cpu, tmp_path, rng, name):
    make, rewrites = NETWORKS[name]
    recipe = RAW | {"input": RAW["input"] | {"width": 20, "height": 16}}
    path = export(make(), tmp_path / "m.onnx", (1, 3, 16, 20), recipe, [0, 2, 3])
    model = Model(cpu, path, "device=cpu")
    assert (model.description["warnings"], model.description["channels_last"]) == ([], True)
    assert model.description["rewrites"].items() >= rewrites.items()
    for shape in (1, 3, 16, 20), (2, 3, 37, 23), (3, 3, 5, 6):
        tensor = rng.standard_normal(shape, np.float32)
        for found, expected in zip(model.run_tensors(tensor).values(), python_outputs(path, tensor), strict=True):
            assert found.shape == expected.shape
            assert np.abs(found - expected).max() <= 2e-5 * np.abs(expected).max()
    model.close()
