from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch import Tensor, nn

import reference
from driver import TYPES, SconceError


class Pair(NamedTuple):
    low: Tensor
    high: Tensor


class Nested(nn.Module):
    def forward(self, x):
        found = [{"boxes": x.t(), "labels": x.argmax(1)}, {"boxes": x[:0], "labels": x > 0}]
        return Pair(x.min(), x.max()), None, found, x.shape[0], "text", x.half()


class Scaled(nn.Module):
    def forward(self, x, factor, shift: float = 0.5):
        return x * factor + shift


def test_nested_outputs_become_tensors_named_by_their_path(open_model, rng):
    x = rng.standard_normal((3, 4), np.float32)
    expected = {
        "0.low": x.min(),
        "0.high": x.max(),
        "2.0.boxes": x.T,
        "2.0.labels": x.argmax(1),
        "2.1.boxes": x[:0],
        "2.1.labels": x > 0,
        "3": np.int64(3),
        "5": x.astype(np.float16).astype(np.float32),
    }
    found = open_model(Nested()).run_tensors(x)
    assert list(found) == list(expected)
    for name, value in expected.items():
        np.testing.assert_array_equal(found[name], value, name, strict=True)


def test_every_type_passes_through(open_model, rng):
    model = open_model(nn.Identity())
    for dtype in TYPES:
        x = rng.integers(0, 100, (2, 3, 5)).astype(dtype)
        expected = x.astype(np.float32) if dtype == np.float16 else x
        np.testing.assert_array_equal(model.run_tensors(x)["output"], expected, strict=True)


def test_inputs_go_by_position_and_defaults_apply(open_model):
    model = open_model(Scaled(), {"task": "raw", "warm_up": [[2], [1]]})
    assert model.description["outputs"] == [{"name": "output", "type": "float32", "shape": [2]}]
    assert model.run_tensors(np.float32([1, 2]), np.float32([3]))["output"].tolist() == [3.5, 6.5]
    assert model.run_tensors(np.float32([1, 2, 3]), np.int64([2]))["output"].tolist() == [2.5, 4.5, 6.5]


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([2], "argument: .*factor"),
        ([1] * 4, "argument: .*takes 3 inputs"),
        ([2, 3], "inference: .*must match the size"),
    ],
)
def test_unsuitable_inputs_are_named_and_the_next_call_works(open_model, sizes, message):
    model = open_model(Scaled())
    with pytest.raises(SconceError, match=f"^{message}"):
        model.run_tensors(*(np.ones(size, np.float32) for size in sizes))
    assert model.run_tensors(np.float32([1]), np.float32([2]))["output"].tolist() == [2.5]


def test_a_classifier_gives_its_logits_for_tensors(open_model, rng):
    module, x = nn.Sequential(nn.Flatten(), nn.Linear(12, 3)), rng.standard_normal((5, 3, 2, 2), np.float32)
    found = open_model(module, reference.recipe("classify", width=2, height=2)).run_tensors(x)["output"]
    np.testing.assert_allclose(found, module(torch.from_numpy(x)).detach(), atol=1e-6)


def test_a_frame_needs_a_recipe(open_model):
    with pytest.raises(SconceError, match=r"^recipe: .*has no recipe"):
        open_model(nn.Identity()).run(np.zeros((2, 2), np.uint8))
