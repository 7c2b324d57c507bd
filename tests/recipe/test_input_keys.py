"""Padding and normalisation as other tools do them."""

import cv2
import numpy as np
import pytest
import torch

import reference
from driver import SconceError
from fixed import Fixed

LETTERBOX = {"fit": "letterbox", "resize": "opencv-linear", "width": 96, "height": 64}
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


def levels_of(model, frame):
    return model.run(frame)["tensors"]["output"][0].transpose(1, 2, 0)


def test_padding_at_the_end_is_yoloxs(open_model, rng):
    model = open_model(torch.nn.Identity(), reference.recipe("raw", **LETTERBOX, pad_at="end", range=255))
    for width, height in [(301, 99), (77, 131), (49, 13), (147, 49)]:
        frame, ratio = reference.scene(rng, width, height), min(64 / height, 96 / width)
        resized = cv2.resize(frame, (int(width * ratio), int(height * ratio)))
        expected = np.pad(resized, [(0, 64 - len(resized)), (0, 96 - resized.shape[1]), (0, 0)], constant_values=114)
        np.testing.assert_allclose(levels_of(model, frame), expected, atol=1e-3)


def test_with_padding_at_the_end_boxes_are_divided_by_the_one_ratio(open_model):
    recipe = reference.recipe("detect", {"layout": "boxes"}, **LETTERBOX, pad_at="end")
    (box,) = open_model(Fixed([[10.0, 5, 60, 30]]), recipe).run(np.zeros((99, 301), np.uint8))["boxes"]
    assert box["bounds"] == pytest.approx(np.array([10, 5, 50, 25]) * 301 / 96)


def test_with_padding_at_the_end_a_mask_lies_on_its_frame(open_model):
    recipe = reference.recipe("segment", {"activation": "none"}, color="gray", **LETTERBOX, pad_at="end")
    frame = np.zeros((60, 192), np.uint8)
    frame[40:, 100:150] = 255
    mask = open_model(torch.nn.Identity(), recipe).run(frame)["mask"]
    assert (mask != frame // 255).sum() <= 4


@pytest.mark.parametrize(("size", "padding"), [((192, 40), [(6, 6), (0, 0)]), ((50, 128), [(0, 0), (3, 4)])])
def test_padding_to_a_multiple_is_the_least_that_fits(open_model, rng, size, padding):
    model = open_model(torch.nn.Identity(), reference.recipe("raw", **LETTERBOX, pad_to_multiple=32, range=255))
    frame = reference.scene(rng, *size)
    expected = np.pad(cv2.resize(frame, None, fx=0.5, fy=0.5), [*padding, (0, 0)], constant_values=114)
    np.testing.assert_allclose(levels_of(model, frame), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("keys", "white"),
    [
        ({"mean": MEAN, "std": STD}, 255),
        ({"mean": MEAN}, 255),
        ({"mean": 0, "std": 255}, 255),
        ({"mean": 127.5, "std": 0.5, "range": 255}, 255),
        ({"mean": 2000, "std": 500, "range": 4095}, 4095),
        ({"mean": 9, "std": 20, "range": 1}, 1),
        ({"std": 1 / 255}, 1),
        ({"mean": 0.4, "std": 1 / 255}, 1),
        ({"mean": 0.5, "std": 2}, 1),
    ],
    ids=str,
)
def test_mean_and_std_may_be_in_levels(open_model, rng, keys, white):
    frame = reference.scene(rng, 9, 7)
    expected = (frame / 255 * white - keys.get("mean", 0)) / keys.get("std", 1)
    found = levels_of(open_model(torch.nn.Identity(), reference.recipe("raw", **keys)), frame)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(
    "keys",
    [{"mean": MEAN, "std": 1 / 255}, {"mean": 0.5, "std": STD}, {"mean": 2000}, {"mean": 90, "significant_bits": 12}],
    ids=str,
)
def test_levels_of_an_unknown_range_are_refused_with_the_line_to_add(open_model, keys):
    with pytest.raises(SconceError, match=r'^recipe: .*add "range": 255'):
        open_model(torch.nn.Identity(), reference.recipe("raw", **keys))
