"""Frames of floats, beside NumPy."""

import cv2
import numpy as np
import pytest
import torch

import reference
from cameras import Shot
from driver import SconceError

ECHO = torch.nn.Identity()


def tensor(model, frame):
    return model.run(frame)["tensors"]["output"][0].transpose(1, 2, 0)


def between(values, low, high):
    return np.clip((values - low) / (high - low), 0, 1)


SCALINGS = {
    "window": ({"window": [-2.5, 3]}, lambda x: between(x, -2.5, 3)),
    "min-max": ({"scale": "min-max"}, lambda x: between(x, x.min(), x.max())),
    "percentile": (
        {"scale": "percentile", "percentiles": [2.5, 70]},
        lambda x: between(x, *np.percentile(x, [2.5, 70])),
    ),
    "z-score": ({"scale": "z-score"}, lambda x: (x - x.mean()) / x.std()),
}


@pytest.mark.parametrize("name", SCALINGS)
def test_floats_keep_their_precision_through_each_scaling(open_model, rng, name):
    given, scale = SCALINGS[name]
    model = open_model(ECHO, reference.recipe("raw", color="bgr", **given))
    heights = rng.normal(0, 2, (37, 53, 3)).astype(np.float32)
    heights[5:9] = 0.25
    spiked = np.where(rng.random((37, 53)) < 0.001, 1e6, heights[..., 0])
    tiny, negative = heights[..., 0] * np.float32(1e-9), -np.abs(heights[..., 0])
    for shot in [
        Shot(heights, "RGB32f", padding=3, upward=True, roi=(3, 2, 41, 30)),
        *(Shot(grey, "Mono32f", padding=1) for grey in (spiked, tiny, negative)),
    ]:
        found, expected = tensor(model, shot), scale(np.atleast_3d(shot.seen()).astype(float))[..., ::-1]
        np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), rtol=1e-6, atol=1e-6)


def test_floats_are_made_grey_and_resized_as_opencv_does(open_model, rng):
    recipe = reference.recipe("raw", width=20, height=12, color="gray", resize="opencv-linear", window=[0, 1])
    pixels = rng.random((31, 47, 3), np.float32)
    expected = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (20, 12))
    np.testing.assert_allclose(tensor(open_model(ECHO, recipe), Shot(pixels, "RGB32f"))[..., 0], expected, atol=5e-5)


@pytest.mark.parametrize("scale", ["min-max", "z-score"])
def test_flat_floats_scale_to_zero(open_model, scale):
    model = open_model(ECHO, reference.recipe("raw", scale=scale))
    for shape in [(1, 1), (33, 50)]:
        assert not tensor(model, Shot(np.full(shape, -0.1), "Mono32f")).any()


def test_floats_without_a_scale_are_refused_with_the_line_to_add(open_model):
    with pytest.raises(SconceError, match=r'^frame: .*floats.*"window": \[0, 1\].*"scale": "min-max"'):
        open_model(ECHO, reference.recipe("raw", significant_bits=12)).run(Shot(np.ones((4, 4)), "Mono32f"))


@pytest.mark.parametrize("given", [{"window": [0, 1]}, {"scale": "percentile"}, {"scale": "z-score"}])
def test_a_pixel_that_is_not_finite_fails_its_frame_even_where_the_resize_skips_it(open_model, rng, given):
    model = open_model(ECHO, reference.recipe("raw", width=4, height=4, resize="nearest", **given))
    for flaw in (np.nan, np.inf, -np.inf):
        pixels = rng.random((32, 32))
        pixels[3, 3] = flaw
        with pytest.raises(SconceError, match=r"^frame: .*NaN or infinite"):
            model.run(Shot(pixels, "Mono32f"))
        assert np.isfinite(tensor(model, Shot(pixels, "Mono32f", roi=(4, 0, 28, 32)))).all()
