"""FP16, fused convolutions, batches and graphs change the speed, and not the answer."""

import os

import numpy as np
import pytest
import torch
import torchvision
from torch import nn

import networks
import reference
from driver import SconceError

RECIPE = reference.recipe("raw", width=32, height=32, **reference.IMAGENET)


def error_of(model, module, frame, recipe=RECIPE):
    """Relative to the size of the FP32 answer."""
    expected = reference.infer(module, frame, recipe).numpy()
    return np.linalg.norm(model.run(frame)["tensors"]["output"] - expected) / np.linalg.norm(expected)


class Convolving(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(3, 8, 3, padding=1), nn.Conv2d(8, 8, 3, padding=2, dilation=2)


class Residual(Convolving):
    def forward(self, x):
        x = self.first(x).relu()
        return (x + self.second(x)).relu_()


class Broadcast(Convolving):
    def forward(self, x):
        return (self.first(x) + x.mean(1, keepdim=True)).relu()


class ReadTwice(Convolving):
    def forward(self, x):
        x = self.first(x)
        return x.relu() - 2 * x


class ChangedMeanwhile(Convolving):
    def forward(self, x):
        y = self.first(x)
        x.neg_()
        return y.relu() + x[:, :1]


class Viewed(Convolving):
    def forward(self, x):
        return self.first(x).relu().view(x.shape[0], -1)


class Widened(Convolving):
    """Holds what a blanket cast to half gets wrong: an integer buffer, a plain tensor, and a cast of its own."""

    def __init__(self):
        super().__init__()
        self.register_buffer("order", torch.tensor([4097, 3, 2049]))
        self.gain = torch.rand(8, 1, 1)

    def forward(self, x):
        return self.second(self.first(x).float() * self.gain).flatten(1)[:, self.order]


class Forked(Convolving):
    def forward(self, x):
        later = [torch.jit.fork(self.first, x * gain) for gain in [1, 2]]
        return torch.cat([torch.jit.wait(future) for future in later])


@pytest.mark.parametrize("trace", [False, True])
@pytest.mark.parametrize(
    ("kind", "fused"),
    [(Residual, 2), (Broadcast, 1), (ReadTwice, 1), (ChangedMeanwhile, 1), (Viewed, 1), (Widened, 2), (Forked, 2)],
)
def test_convolutions_are_fused_only_where_that_keeps_the_answer(open_model, rng, kind, fused, trace):
    module = kind()
    model = open_model(torch.jit.trace(module, torch.rand(1, 3, 32, 32)) if trace else module, RECIPE, "precision=fp16")
    assert (model.description["channels_last"], model.description["fused_convolutions"]) == (True, fused)
    assert error_of(model, module, reference.scene(rng, 50, 40)) < 5e-3


class Overflowing(nn.Module):
    """An input of 100 takes the first layer beyond FP16, and the second then takes infinity from infinity."""

    def __init__(self, residual):
        super().__init__()
        self.residual = residual
        self.first, self.second = nn.Conv2d(3, 8, 1), nn.Conv2d(8, 8, 3, padding=1)
        nn.init.constant_(self.first.weight, 300)
        nn.init.uniform_(self.second.weight, -1e-3, 1e-3)

    def forward(self, x):
        summed = self.second(self.first(x).relu())
        return (summed + x[:, :1].repeat(1, 8, 1, 1) if self.residual else summed).relu()


@pytest.mark.parametrize("residual", [False, True])
def test_a_fused_relu_passes_on_the_nan_of_an_overflow(open_model, residual):
    model = open_model(Overflowing(residual), RECIPE, "precision=fp16")
    assert model.description["fused_convolutions"] == 2
    assert np.isnan(model.run_tensors(np.full((1, 3, 32, 32), 100, np.float32))["output"]).all()


def test_fp32_has_no_tf32_even_beside_an_fp16_model(open_model, rng):
    module = torchvision.models.resnet18().eval()
    half = open_model(module, RECIPE, "precision=fp16")
    full = open_model(torch.jit.trace(module, torch.rand(1, 3, 32, 32)), RECIPE)
    frame = reference.scene(rng, 50, 40)
    assert half.description["fused_convolutions"] == 20
    assert error_of(half, module, frame) < 1e-2
    assert error_of(full, module, frame) < 2e-5


def test_the_default_is_what_pytorch_does_on_that_device(open_model, device, rng):
    module, has_tf32 = Residual(), device == "cuda" and torch.cuda.get_device_capability() >= (8, 0)
    model = open_model(module, RECIPE, "precision=auto")
    assert model.description["precision"] == ("tf32" if has_tf32 else "fp32")
    assert error_of(model, module, reference.scene(rng, 50, 40)) < (2e-3 if has_tf32 else 1e-6)
    assert open_model(nn.Linear(32, 4), RECIPE, "precision=auto").description["precision"] == "fp32"
    if not has_tf32:
        with pytest.raises(SconceError, match=r"precision=tf32 cannot run .* has no TF32"):
            open_model(module, RECIPE, "precision=tf32")


class EveryConvolution(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.ConvTranspose2d(3, 4, 3, stride=2, padding=2, output_padding=1, dilation=2)
        self.line, self.volume = nn.Conv1d(4, 4, 3, 2, groups=2, bias=False), nn.Conv3d(1, 2, 2, padding=(0, 1, 2))

    def forward(self, x):
        x = self.up(x)
        return torch.cat([self.line(x[0, :, 0]).flatten(), self.volume(x[:, None]).flatten()])


@pytest.mark.parametrize("trace", [False, True])
def test_the_calls_that_allow_tf32_keep_the_arguments_of_every_convolution(open_model, rng, trace):
    """FP16 makes the same calls, and a CPU can run those."""
    module = EveryConvolution()
    model = open_model(torch.jit.trace(module, torch.rand(1, 3, 32, 32)) if trace else module, RECIPE, "precision=fp16")
    assert error_of(model, module, reference.scene(rng, 50, 40)) < 2e-3


def test_a_network_that_depends_on_its_layout_runs_plainly(open_model, rng):
    class WritesThroughAView(Convolving):
        def forward(self, x):
            x = self.first(x)
            x.view(-1).neg_()
            return x

    module = WritesThroughAView()
    model = open_model(module, RECIPE, "precision=fp16")
    assert not model.description["channels_last"]
    assert "does not match" in model.description["warnings"][-1]
    for opened in (model, open_model(module, RECIPE)):
        assert error_of(opened, module, reference.scene(rng, 50, 40)) < 5e-3


def test_the_benchmarks_u_net_keeps_its_tuning(open_model, tmp_path):
    network = networks.Network("U-Net", lambda _: networks.UNet(), "segment", 64)
    network.save(tmp_path / "u.pt")
    rewrites = open_model(tmp_path / "u.pt", options="precision=fp16").description["rewrites"]
    assert rewrites == {"convolution": 47, "max_pool": 1, "upsample_concat": 4, "upsample": 1}


def test_a_network_that_mixes_its_images_runs_them_singly(open_model, rng):
    class Centred(nn.Module):
        def forward(self, x):
            return x - x.mean()

    model = open_model(Centred(), RECIPE, "batch=2")
    assert model.description["batch"] == 1
    assert "one at a time" in model.description["warnings"][0]
    frames = [reference.scene(rng, 40, 40), np.zeros((40, 40, 3), np.uint8)]
    found = model.run_batch(frames)[0]["tensors"]["output"]
    np.testing.assert_allclose(found, reference.infer(Centred(), frames[0], RECIPE), atol=1e-5)


def test_deterministic_gives_the_same_bits_alone_and_in_company(open_model, rng):
    model = open_model(Residual(), RECIPE, "deterministic=on;batch=4;lanes=2")
    frames = [reference.scene(rng, 50, 40) for _ in range(8)]
    for frame, together in zip(frames, model.run_batch(frames), strict=True):
        assert model.run(frame)["tensors"]["output"].tobytes() == together["tensors"]["output"].tobytes()


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_a_plain_network_replays_as_a_graph_on_a_gpu(open_model, device, rng, precision):
    module = Residual()
    model = open_model(module, RECIPE, f"precision={precision};lanes=2")
    expected = device == "cuda" and "graphs=off" not in os.environ.get("SCONCE_TEST_OPTIONS", "")
    assert model.description["graph"]["captured"] == expected, model.description["graph"]
    assert max(error_of(model, module, reference.scene(rng, 50, 40)) for _ in range(6)) < 5e-3


class Branching(nn.Module):
    def forward(self, x):
        return x if bool(x.mean() > 0) else -2 * x


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        return torch.ones_like(x) * self.calls


class Selecting(nn.Module):
    """Waits for the GPU without naming an operator that plainly does."""

    def forward(self, x):
        return x[x > x.mean()]


def test_host_logic_runs_plainly_and_the_description_says_why(open_model):
    model = open_model(Branching(), RECIPE)
    assert model.description["graph"] == {
        "captured": False,
        "reason": "it reads a tensor's values on the host, in aten::Bool",
    }
    assert max(error_of(model, Branching(), np.full((9, 9), level, np.uint8)) for level in (0, 255)) == 0


def test_state_is_kept_in_one_lane_and_no_graph(open_model):
    model = open_model(Counting(), RECIPE, "lanes=3")
    assert (model.description["lanes"], model.description["graph"]["reason"]) == (1, "it keeps state between calls")
    assert [model.run(np.zeros((2, 2), np.uint8))["tensors"]["output"].max() for _ in range(2)] == [1, 2]


def test_a_failed_capture_leaves_this_model_and_the_next_working(open_model, rng):
    frame, module = reference.scene(rng, 50, 40), Residual()
    model = open_model(Selecting(), RECIPE)
    assert not model.description["graph"]["captured"]
    assert error_of(model, Selecting(), frame) == 0
    assert error_of(open_model(module, RECIPE), module, frame) < 1e-5
