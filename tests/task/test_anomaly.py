from typing import NamedTuple

import cv2
import numpy as np
import pytest
import torch
from torch import nn

import reference
from driver import Frame, SconceError
from fixed import Fixed

BLACK = np.zeros((48, 64), np.uint8)


class Prediction(NamedTuple):
    distance: torch.Tensor
    pred_score: torch.Tensor
    pred_mask: torch.Tensor
    anomaly_map: torch.Tensor


class Contrast(nn.Module):
    def forward(self, image):
        heat = nn.functional.avg_pool2d(image[:, :1], 4) * 4 - 1
        return Prediction(heat.sum((1, 2, 3)), heat.mean((1, 2, 3)), heat > 0, heat)


def recipe(labels=None, fit="stretch", **output):
    return reference.recipe("anomaly", output, labels, width=64, height=48, fit=fit)


@pytest.mark.parametrize("output", [{"threshold": 0.5}, {"threshold": 1.25, "min_area": 40}, {"threshold": -0.1}])
def test_heat_mask_and_regions_are_those_of_the_map_at_the_frames_size(open_model, device, rng, output):
    frames = [reference.scene(rng, 200, 130), reference.scene(rng, 90, 170)]
    model = open_model(Contrast(), recipe(**output), "batch=2")
    assert (model.description["batch"], model.description["graph"]["captured"]) == (2, device == "cuda")
    for frame, result in zip(frames, model.run_batch(frames), strict=True):
        expected = reference.infer(Contrast(), frame, recipe())
        heat = reference.upscale(expected.anomaly_map, frame.shape)[0].numpy()
        assert result["anomaly_score"] == pytest.approx(expected.pred_score.item(), abs=1e-5)
        np.testing.assert_allclose(result["heat_map"], heat, atol=1e-5)
        np.testing.assert_array_equal(result["mask"], result["heat_map"] > output["threshold"])

        count, labels, stats, _ = cv2.connectedComponentsWithStats(result["mask"], connectivity=8)
        large = [index for index in range(1, count) if stats[index, 4] >= output.get("min_area", 1)]
        peaks = {tuple(stats[index].tolist()): heat[labels == index].max() for index in large}
        found = {(*map(int, region["bounds"]), region["area"]): region["score"] for region in result["regions"]}
        assert found == pytest.approx(peaks, abs=1e-5)
        assert {region["label"] for region in result["regions"]} == {"anomaly"}


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_without_a_score_it_is_the_maps_peak(open_model, precision):
    heat = (-torch.rand(1, 30, 40) - 1).half().float()
    result = open_model(Fixed(heat), recipe(threshold=0), f"precision={precision}").run(BLACK)
    assert (result["anomaly_score"], result["regions"], result["mask"].any()) == (heat.max().item(), [], False)


def test_without_a_map_there_is_only_a_score(open_model):
    assert open_model(Fixed([[2.5]]), recipe()).run(BLACK) == {"anomaly_score": 2.5}


def test_the_recipe_names_the_outputs_and_the_label(open_model):
    network = Fixed([1.0], torch.zeros(1, 1, 2, 2), [7.0], torch.ones(1, 1, 2, 2))
    result = open_model(network, recipe(["good", "crack"], tensor=3, score=2)).run(BLACK)
    assert (result["anomaly_score"], result["regions"][0]["label"], result["regions"][0]["area"]) == (7, "crack", 3072)


def test_what_the_network_did_not_see_is_cold_whatever_the_threshold(open_model):
    model = open_model(Fixed(torch.ones(1, 1, 6, 8)), recipe(fit="letterbox", threshold=-1))
    result = model.run(Frame(np.zeros((100, 100), np.uint8), roi=(10, 20, 70, 30)))
    assert (result["heat_map"].sum(), result["mask"].sum()) == pytest.approx((2100, 2100))
    assert result["regions"][0]["bounds"] == [10, 20, 70, 30]


@pytest.mark.parametrize("outputs", [([np.nan],), ([[[0, np.nan]]],), ([0.1], [[[0, np.inf]]]), ([-np.inf],)])
def test_a_score_or_map_that_is_no_number_is_an_error(open_model, outputs):
    with pytest.raises(SconceError, match=r"^inference: .*NaN or infinity"):
        open_model(Fixed(*outputs), recipe()).run(BLACK)


def test_a_network_with_neither_is_refused(open_model):
    with pytest.raises(SconceError, match=r"^recipe: .*anomaly.*\[1, 3, 48, 64\]"):
        open_model(nn.Identity(), recipe())
