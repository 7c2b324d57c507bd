"""Once the engine has said which rows its resize reads, only those are copied and uploaded, in chunks."""

import numpy as np
import pytest
import torch

import reference
from driver import Frame


def input_of(model, frame, lent=False):
    return model.run(frame, lent)["tensors"]["output"]


@pytest.mark.parametrize(
    ("resize", "fit"),
    [("opencv-linear", "stretch"), ("nearest", "letterbox"), ("opencv-area", "stretch"), ("pillow-bicubic", "crop")],
)
@pytest.mark.parametrize(
    "layout",
    [{}, {"format": "BGRa8", "upward": True}, {"padding": 5}, {"padding": 16, "roi": (16, 33, 608, 900)}],
    ids=["plain", "upward", "unaligned", "region"],
)
def test_every_later_frame_gives_what_a_models_first_frame_gives(open_model, rng, resize, fit, layout):
    recipe = reference.recipe("raw", width=48, height=40, resize=resize, fit=fit)
    model = open_model(torch.nn.Identity(), recipe)
    # Noise, so that a row left from an earlier frame cannot pass for this one's.
    frames = [Frame(rng.integers(0, 256, (1000, 640, 3), np.uint8), **layout) for _ in range(4)]
    found = [input_of(model, frames[0]), input_of(model, frames[1]), input_of(model, frames[2], lent=True)]
    found.append(model.run_batch([frames[0], frames[3]])[1]["tensors"]["output"])
    for frame, tensor in zip(frames, found, strict=True):
        np.testing.assert_allclose(tensor, reference.preprocess(frame.seen(), recipe), atol=1.01 / 255)
    np.testing.assert_array_equal(input_of(model, frames[0]), found[0])


def test_cameras_of_different_sizes_and_regions_keep_their_own_rows(open_model, rng):
    recipe = reference.recipe("raw", width=32, height=32, resize="nearest", color="gray")
    model = open_model(torch.nn.Identity(), recipe)
    for turn in range(9):
        height, roi = [(700, (0, 0, 0, 0)), (701, (0, 0, 0, 0)), (700, (0, 3, 512, 650))][turn % 3]
        frame = Frame(rng.integers(0, 256, (height, 512), np.uint8), roi=roi)
        np.testing.assert_array_equal(input_of(model, frame), reference.preprocess(frame.seen(), recipe))


def test_a_scale_that_is_measured_reads_the_rows_that_the_resize_skips(open_model, rng):
    recipe = reference.recipe("raw", width=16, height=16, resize="nearest", color="gray", scale="min-max")
    model, pixels = open_model(torch.nn.Identity(), recipe), np.full((800, 512), 100, np.uint8)
    for brightest in (250, 200, 150):
        pixels[7, 7], pixels[9, 9] = 0, brightest
        np.testing.assert_allclose(input_of(model, pixels), 100 / brightest, rtol=1e-6)
