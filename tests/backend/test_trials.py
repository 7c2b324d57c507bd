"""What the trials at open may conclude, and that they leave nothing behind."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import reference
from driver import SconceError

pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")

RAW = reference.recipe("raw", color="gray", width=8, height=8)
WHITE = np.full((8, 8), 255, np.uint8)


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, image):
        return self.function(image)


def traced(function):
    module = function if isinstance(function, nn.Module) else Calling(function)
    return torch.jit.trace(module.eval(), torch.zeros(1, 1, 8, 8), check_trace=False)


def is_white(image):
    """Like a trained detector, it finds nothing in a made-up image."""
    return (image.flatten(1).amin(1, keepdim=True) > 0.99).float()


def only_first(values):
    return values * (torch.arange(values.shape[0])[:, None] == 0)


def unrolled(image):
    rows = torch.cat([image.mean((2, 3)), image.new_zeros(image.shape[0], 1)], 1)
    rows[0, 1:] = is_white(image)[0]
    return rows


@pytest.mark.parametrize(
    "function",
    [
        lambda x: only_first(x.mean((2, 3))),
        lambda x: only_first(is_white(x)),
        lambda x: (x.mean((2, 3)), only_first(is_white(x))),
        unrolled,
    ],
    ids=["plainly", "in silence", "beside a sound output", "in a sound output"],
)
def test_a_network_that_fills_only_the_first_image_gets_no_batches(open_model, function):
    model = open_model(traced(function), RAW, "batch=4")
    assert model.description["batch"] == 1
    assert [list(one["tensors"].values())[-1][0, -1] for one in model.run_batch([WHITE] * 4)] == [1] * 4


def test_a_network_that_serves_the_first_two_images_gets_no_more(open_model):
    def two(image):
        rows = torch.cat([image.mean((2, 3)), image.new_zeros(image.shape[0], 1)], 1)
        rows[:2, 1:] = is_white(image[:2])
        return rows

    assert open_model(traced(two), RAW, "batch=4").description["batch"] == 2


def test_attention_that_picks_from_its_first_axis_keeps_its_batches(open_model):
    def attend(image):
        parts = image.reshape(-1, 8, 2, 4).permute(2, 0, 1, 3)
        return (parts[0] @ parts[1].transpose(1, 2)).softmax(2)

    assert open_model(traced(attend), RAW, "batch=4").description["batch"] == 4


def test_a_faster_form_that_cannot_be_checked_is_not_used(open_model):
    silent = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Threshold(50.0, 0.0))
    described = open_model(silent, RAW, "precision=fp16").description
    assert (described["rewrites"], described["graph"]["captured"]) == ({}, False)


class Selecting(nn.Module):
    """Finds nothing in any image. If `fragile`, its layer gives other values in the channels-last form."""

    def __init__(self, fragile):
        super().__init__()
        self.layer, self.fragile = nn.Conv2d(1, 8, 3), fragile

    def forward(self, image):
        scores = self.layer(image).relu()
        if self.fragile:
            scores = scores * scores.stride(1)
        return scores[scores > 5000]


@pytest.mark.parametrize("fragile", [False, True])
def test_a_detector_that_finds_nothing_is_checked_by_what_it_selects_from(open_model, fragile):
    assert open_model(Selecting(fragile), RAW, "precision=fp16").description["channels_last"] != fragile


class Ranked(nn.Module):
    """Its rows have one score, and their order depends on the batch, as rounding would make it."""

    def forward(self, image):
        corners = image.flatten(1)[:, :16].reshape(-1, 8, 2) * 4
        rows = torch.cat([corners, corners + 3, torch.full_like(corners, 0.5) * torch.tensor([1.0, 0.0]).to(image)], 2)
        return rows.flip(1) if image.shape[0] > 1 else rows


def test_a_detectors_rows_are_matched_before_they_are_compared(open_model):
    recipe = reference.recipe("detect", {"layout": "end-to-end"}, color="gray", width=8, height=8)
    assert open_model(Ranked(), recipe, "batch=2").description["batch"] == 2


class Summing(nn.Module):
    def __init__(self, kind):
        super().__init__()
        if kind == "buffer":
            self.register_buffer("total", torch.zeros(1))
        elif kind == "number":
            self.register_buffer("total", torch.zeros((), dtype=torch.float64))
        else:
            self.total = torch.zeros(1)

    def forward(self, image):
        self.total.add_(image.mean())
        return self.total.clone()


@pytest.mark.parametrize(
    ("kind", "trace"), [("buffer", False), ("number", False), ("buffer", True), ("constant", True)]
)
def test_the_first_frame_meets_the_state_that_was_saved(open_model, kind, trace):
    module = Summing(kind)
    model = open_model(traced(module) if trace else module, RAW, "lanes=2;batch=2")
    assert [model.description[key] for key in ("keeps_state", "lanes", "batch")] == [True, 1, 1]
    assert [model.run(WHITE)["tensors"]["output"].item() for _ in range(3)] == [1, 2, 3]


def test_a_frame_that_is_refused_leaves_the_state_alone(open_model):
    model = open_model(Summing("buffer"), reference.recipe("raw", color="gray", significant_bits=12))
    fields = {"format": 0x01100007, "width": 2, "height": 2, "stride": 4, "roi": (0, 0, 0, 0), "planes": 1}

    def run(level):
        pixels = np.full(4, level, np.uint16).tobytes()
        _, payload = model.call(
            "run", pixels, frames=[fields | {"size": 8, "significant_bits": 0}], lent=False, detailed=False
        )
        return np.frombuffer(payload, np.float32)[0]

    with pytest.raises(SconceError, match="levels above 4095"):
        run(5000)
    assert run(4095) == 1


@pytest.mark.parametrize(
    "steps",
    [lambda n: n * 0.25 - 1, lambda n: n / 4.0 - 1, lambda n: (n + 0.5) / 4 - 1, lambda n: (n - 3.5) / 4],
)
def test_a_traced_python_float_does_not_make_doubles(open_model, rng, steps):
    def warp(image):
        places = steps(torch.arange(image.shape[2]))
        grid = torch.stack(torch.meshgrid(places, places, indexing="xy"), -1)[None]
        return functional.grid_sample(image, grid.to(image.device), align_corners=False)

    frame = reference.scene(rng, 8, 8)
    found = open_model(traced(warp), RAW).run(frame)["tensors"]["output"]
    np.testing.assert_allclose(found, warp(reference.preprocess(frame, RAW)), atol=1e-6)


class Literals(nn.Module):
    def forward(self, image):
        steps = torch.arange(8, device=torch.device("meta")) + torch.ones(8, device="meta")
        return image * steps.to(image.device) + torch.tensor([1, 0.5]).sum().to(image.device)


def test_literals_are_mended_before_freezing_computes_with_them(open_model):
    found = open_model(Literals(), RAW).run(WHITE)["tensors"]["output"]
    np.testing.assert_array_equal(found[0, 0, 0], np.arange(8) + 2.5)
