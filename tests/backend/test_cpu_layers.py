"""The CPU's own layers, in each instruction set, beside PyTorch in double precision."""

import copy
import os
from unittest import mock

import numpy as np
import pytest
import torch
from torch import nn

import reference
from driver import Driver, Model, SconceError

SETS = {"AVX2": ["avx2"], "AVX512": ["avx2", "avx512"]}.get(torch.backends.cpu.get_cpu_capability(), [])
FUNCTIONS = [nn.ReLU(), nn.ReLU6(), nn.Hardtanh(-2.0, 0.5), nn.LeakyReLU(0.1), nn.Sigmoid(), nn.SiLU()]
FUNCTIONS += [nn.Hardsigmoid(), nn.Hardswish(), nn.GELU()]


def start(instructions):
    with mock.patch.dict(os.environ, ATEN_CPU_CAPABILITY=instructions):
        return Driver(checking_memory=True)


@pytest.fixture(scope="module", params=SETS)
def instructions(request):
    driver = start(request.param)
    yield request.param, driver
    driver.stop()


@pytest.fixture
def opened(instructions, tmp_path):
    """Opens a module that takes tensors, and is rewritten after a trial on one of that shape."""
    models = []

    def open_one(module, shape, driver=instructions[1], threads=3):
        recipe = {"format": 1, "task": "raw", "warm_up": [list(shape)]}
        path = reference.save(module, tmp_path / f"{len(models)}.pt", recipe)
        models.append(Model(driver, path, f"device=cpu;threads={threads}"))
        assert models[-1].description["rewrites"], models[-1].description["warnings"]
        assert not models[-1].description["warnings"]
        return models[-1]

    yield open_one
    for model in models:
        if model.driver is instructions[1]:
            model.close()


def exactly(module, x):
    with torch.no_grad():
        return copy.deepcopy(module).double()(torch.from_numpy(x).double()).numpy()


def error_of(model, module, x):
    """The largest, as a share of the answers' root mean square."""
    found, expected = model.run_tensors(x)["output"], exactly(module, x)
    assert found.shape == expected.shape
    return np.abs(found - expected).max() / np.sqrt(np.mean(expected**2))


def noise(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def test_convolutions_of_any_geometry_serve_any_size_and_batch(opened, rng):
    for trial in range(24):
        size, stride, dilation = (tuple(rng.integers(1, most + 1, 2).tolist()) for most in (5, 3, 2))
        inputs, outputs = (int(rng.choice([1, 3, 16, 21, 70, 150])) for _ in range(2))
        groups = inputs if trial % 3 == 0 else 1
        padding = tuple(rng.integers(0, 4, 2).tolist())
        module = nn.Conv2d(
            inputs, groups if groups > 1 else outputs, size, stride, padding, dilation, groups, trial % 2 == 0
        )
        model = opened(module, (1, inputs, 9, 9))
        for shape in [(1, inputs, 9, 9), (3, inputs, 10, 31)]:
            assert error_of(model, module, noise(rng, *shape)) < 5e-6, (module, shape)


@pytest.mark.parametrize(
    ("inputs", "outputs", "size", "stride", "groups"),
    [(128, 128, 3, 1, 32), (48, 96, 3, 2, 2), (21, 35, 1, 1, 7), (6, 18, 5, 1, 6)],
)
def test_grouped_convolutions(opened, rng, inputs, outputs, size, stride, groups):
    module = nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups), nn.ReLU())
    model = opened(module, (1, inputs, 9, 9))
    assert model.description["rewrites"] == {"convolution": 1}
    assert error_of(model, module, noise(rng, 2, inputs, 13, 22)) < 5e-6


@pytest.mark.parametrize(("inputs", "outputs", "padding"), [(16, 4, 1), (21, 70, 0), (150, 33, (2, 1)), (512, 64, 1)])
def test_winograds_method_is_about_as_exact_as_a_plain_sum(opened, rng, inputs, outputs, padding):
    module = nn.Conv2d(inputs, outputs, 3, padding=padding)
    model = opened(module, (1, inputs, 8, 8))
    assert model.description["rewrites"] == {"convolution": 1, "winograd": 1}
    for images, height, width in [(1, 3, 3), (1, 16, 16), (2, 13, 45), (1, 130, 5)]:
        x = noise(rng, images, inputs, height, width)
        found, expected = model.run_tensors(x)["output"], exactly(module, x)
        assert np.linalg.norm(found - expected) < 1e-6 * np.linalg.norm(expected)


@pytest.mark.parametrize(("inputs", "outputs"), [(1, 1), (7, 100), (1300, 67)])
def test_linear_layers_serve_any_rows(opened, rng, inputs, outputs):
    module = nn.Linear(inputs, outputs)
    model = opened(module, (1, inputs))
    for rows in [(), (1,), (5,), (2, 3, 47)]:
        assert error_of(model, module, noise(rng, *rows, inputs)) < 5e-6


@pytest.mark.parametrize("function", FUNCTIONS, ids=str)
def test_activations_match_over_the_whole_range_and_keep_nan(opened, function):
    module = nn.Sequential(nn.Linear(1, 1, bias=False), function)
    nn.init.ones_(module[0].weight)
    x = np.concatenate([np.linspace(-12, 12, 4001), np.linspace(-200, 200, 401), [-1e30, 1e30, np.nan]]).astype("f4")[
        :, None
    ]
    np.testing.assert_allclose(
        opened(module, (256, 1)).run_tensors(x)["output"], exactly(module, x), rtol=4e-7, atol=4e-7
    )


def test_nan_survives_relu_and_pooling(opened, rng):
    class Pooled(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(nn.Conv2d(3, 20, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1))

        def forward(self, x):
            return self.layers(x)

    module, x = Pooled(), noise(rng, 1, 3, 14, 14)
    x[0, 1, 6, 7] = np.nan
    model = opened(module, x.shape)
    assert model.description["rewrites"] == {"convolution": 1, "max_pool": 1}
    np.testing.assert_allclose(model.run_tensors(x)["output"], exactly(module, x), atol=1e-6, equal_nan=True)


def test_the_bits_depend_on_neither_the_batch_nor_the_threads(opened, instructions, rng):
    module = nn.Sequential(
        nn.Conv2d(3, 80, 5, 2, 2), nn.SiLU(), nn.Conv2d(80, 80, 3), nn.Conv2d(80, 9, 3, 2), nn.Linear(11, 30)
    )
    x = noise(rng, 3, 3, 50, 50)
    single = start(instructions[0])
    alone = opened(module, x.shape, single, threads=1).run_tensors(x[1:2])["output"]
    single.stop()
    assert opened(module, x.shape).run_tensors(x)["output"][1:2].tobytes() == alone.tobytes()


def test_an_input_that_does_not_fit_is_named(opened, rng):
    model = opened(nn.Conv2d(3, 8, 5), (1, 3, 8, 8))
    with pytest.raises(SconceError, match=r"takes \[images, 3 channels, height, width\], but got \[1, 4, 8, 8\]"):
        model.run_tensors(noise(rng, 1, 4, 8, 8))
    with pytest.raises(SconceError, match="5 x 5 is larger than its padded input"):
        model.run_tensors(noise(rng, 1, 3, 4, 8))
    assert model.run_tensors(noise(rng, 0, 3, 8, 8))["output"].shape == (0, 8, 4, 4)
