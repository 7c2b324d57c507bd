"""Separate requests that wait at the same time share a run."""

import numpy as np
import pytest
import torch

import reference

RECIPE = reference.recipe("classify", {"activation": "none", "top": 1}, color="gray", width=4, height=4)


class Level(torch.nn.Module):
    """Its score is the image's level, and NaN for white."""

    def forward(self, image):
        level = image.mean((2, 3))
        return level * 255 * (1 - level) / (1 - level)


def submit(model, levels):
    frames = [np.full((5 + level % 3, 6), level, np.uint8) for level in levels]
    return model.run_batch(frames, verb="submit", detailed=True)


def test_each_request_gets_its_own_answer_from_a_shared_run(open_model):
    results = submit(open_model(Level(), RECIPE, "batch=4;lanes=2;batch_delay=10s"), range(1, 9))
    assert [result["classes"][0]["score"] for result in results] == pytest.approx(range(1, 9), rel=1e-5)
    # Frames that went through the network together share its time.
    assert [len({result["network_ms"] for result in run}) for run in (results[:4], results[4:])] == [1, 1]


def test_a_batch_that_does_not_fill_runs_after_the_delay(open_model):
    results = submit(open_model(Level(), RECIPE, "batch=8;batch_delay=20ms;keep_warm=1ms"), range(1, 8))
    assert [result["classes"][0]["score"] for result in results] == pytest.approx(range(1, 8), rel=1e-5)


def test_a_frame_that_fails_costs_its_companions_nothing(open_model):
    results = submit(open_model(Level(), RECIPE, "batch=4;batch_delay=10s"), [1, 255, 3, 4])
    assert "NaN" in results.pop(1)["error"]
    assert [result["classes"][0]["score"] for result in results] == pytest.approx([1, 3, 4], rel=1e-5)
