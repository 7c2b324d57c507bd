"""Deep pixels and X-ray scaling, beside NumPy and the libraries' resizes in floating point."""

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.transforms import functional as transforms

import reference
from cameras import Shot
from driver import SconceError

ECHO = torch.nn.Identity()


def tensor(model, frame):
    return model.run(frame)["tensors"]["output"][0]


def resized(values, size, method):
    if method == "torch-bilinear":
        return transforms.resize(torch.from_numpy(values)[None], size[::-1], antialias=True)[0].numpy()
    return reference.resize(values, size, method)


@pytest.mark.parametrize("resize", [*reference.PILLOW, *reference.OPENCV, "torch-bilinear"])
def test_deep_pixels_are_resized_without_rounding(open_model, rng, resize):
    recipe = reference.recipe("raw", width=31, height=24, color="gray", resize=resize, mean=0.25, std=0.5)
    model = open_model(ECHO, recipe)
    for size in [(31, 24), (62, 48), (100, 77), (9, 5), (20, 90), (1, 1)]:
        shot = Shot.random(rng, "Mono16", *size)
        shot.significant_bits = 16
        expected = resized(shot.samples / np.float32(65535), (31, 24), resize)
        # Within one level of 16 bits.
        np.testing.assert_allclose(tensor(model, shot)[0] * 0.5 + 0.25, expected, rtol=0, atol=1 / 65535)


def test_torch_bilinear_is_torchvisions_resize_of_a_float_tensor(open_model, rng):
    model = open_model(ECHO, reference.recipe("raw", width=40, height=32, resize="torch-bilinear"))
    for size in [(200, 90), (17, 50)]:
        pixels = reference.scene(rng, *size)
        expected = transforms.resize(transforms.to_tensor(pixels), [32, 40], antialias=True)
        np.testing.assert_allclose(tensor(model, pixels), expected, atol=1e-5)


def test_one_model_takes_shallow_and_deep_frames_in_turn(open_model, rng):
    recipe = reference.recipe("raw", width=16, height=16, fit="letterbox", pad=51, color="gray")
    model, pixels = open_model(ECHO, recipe), rng.integers(0, 256, (20, 40), dtype=np.uint8)
    for _ in range(2):
        shallow, deep = tensor(model, pixels), tensor(model, Shot(pixels.astype(np.uint16) * 257, "Mono16"))
        np.testing.assert_array_equal(shallow, reference.preprocess(pixels, recipe)[0])
        np.testing.assert_allclose(deep, shallow, atol=1 / 255)


def stretched(values, low, high):
    return np.clip((values - low) / (high - low), 0, 1)


SCALINGS = {
    "bits": ({"significant_bits": 14}, lambda x: x / 16383),
    "window": ({"window": [900.5, 3000]}, lambda x: stretched(x, 900.5, 3000)),
    "min-max": ({"scale": "min-max"}, lambda x: stretched(x, x.min(), x.max())),
    "percentile": ({"scale": "percentile"}, lambda x: stretched(x, *np.percentile(x, [1, 99]))),
    "quartiles": (
        {"scale": "percentile", "percentiles": [25, 75.5]},
        lambda x: stretched(x, *np.percentile(x, [25, 75.5])),
    ),
    "z-score": ({"scale": "z-score"}, lambda x: (x - x.mean()) / x.std()),
}


@pytest.mark.parametrize("name", SCALINGS)
@pytest.mark.parametrize("invert", [False, True])
def test_each_scaling_is_numpys_on_the_region_of_interest(open_model, rng, name, invert):
    given, scale = SCALINGS[name]
    model = open_model(ECHO, reference.recipe("raw", invert=invert, **given), "batch=2")
    grey = Shot(rng.gamma(2, 700, (70, 93)).clip(0, 16383).astype(np.uint16), "Mono16", roi=(3, 5, 81, 60))
    grey.samples[10:30] = 1234
    colour = Shot(rng.integers(500, 9000, (60, 81, 3), dtype=np.uint16), "RGB16")
    for shot, result in zip([grey, colour], model.run_batch([grey, colour]), strict=True):
        expected = scale(np.atleast_3d(shot.seen()).astype(float))
        expected = ((0 if name == "z-score" else 1) - expected) if invert else expected
        found = result["tensors"]["output"][0].transpose(1, 2, 0)
        np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), atol=2e-6)


def test_levels_are_measured_on_the_whole_image_before_it_is_resized(open_model, rng):
    recipe = reference.recipe("raw", width=8, height=8, color="gray", resize="opencv-area", scale="min-max")
    pixels = rng.integers(30, 200, (64, 64), dtype=np.uint8)
    expected = cv2.resize(stretched(pixels.astype(float), 30, 199), (8, 8), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(tensor(open_model(ECHO, recipe), pixels)[0], expected, atol=1e-6)


@pytest.mark.parametrize("scale", ["min-max", "percentile", "z-score"])
def test_a_flat_image_scales_to_zero_and_not_to_nan(open_model, scale):
    model = open_model(ECHO, reference.recipe("raw", scale=scale))
    for shape in [(1, 1), (33, 50)]:
        assert not tensor(model, Shot(np.full(shape, 65535), "Mono16")).any()


def test_a_mono12_frame_saved_in_16_bits_gives_the_live_result_or_asks_for_the_bits(open_model, rng, tmp_path):
    shot = Shot.random(rng, "Mono12", 50, 40)
    recipe = reference.recipe("raw", width=20, height=20)
    plain = open_model(ECHO, recipe)
    told = open_model(ECHO, recipe | {"input": recipe["input"] | {"significant_bits": 12}})
    live = tensor(plain, shot)
    assert live.mean() == pytest.approx(0.5, abs=0.05)
    np.testing.assert_array_equal(tensor(told, shot), live)
    np.testing.assert_array_equal(tensor(plain, Shot(shot.samples, "Mono16", significant_bits=12)), live)
    for name in ("part.tif", "part.png"):
        Image.fromarray(shot.samples).save(tmp_path / name)
        saved = (tmp_path / name).read_bytes()
        np.testing.assert_array_equal(told.run_encoded(saved)["tensors"]["output"][0], live)
        with pytest.raises(SconceError, match=r"^frame: .*input\.significant_bits.*12 for a Mono12 camera"):
            plain.run_encoded(saved)
    declared = b"P5 50 40 4095\n" + shot.samples.astype(">u2").tobytes()
    np.testing.assert_array_equal(plain.run_encoded(declared)["tensors"]["output"][0], live)
    high_bits = cv2.imencode(".tif", shot.samples << 4)[1].tobytes()
    np.testing.assert_allclose(plain.run_encoded(high_bits)["tensors"]["output"][0], live, atol=1 / 4095)
    with pytest.raises(SconceError, match=r"^frame: .*levels above 4095.*high bits"):
        told.run_encoded(high_bits)


def test_a_level_beyond_the_format_fails_its_own_frame_only(open_model):
    model = open_model(ECHO, reference.recipe("raw"))
    with pytest.raises(SconceError, match=r"^frame: .*levels above 1023"):
        model.run(Shot(np.uint16([[5, 1024]]), "Mono10"))
    assert tensor(model, Shot(np.uint16([[0, 1023]]), "Mono10"))[0].tolist() == [[0, 1]]


def test_bytes_that_lie_wholly_below_the_window_are_refused_and_not_black(open_model):
    with pytest.raises(SconceError, match=r"^frame: .*window starts at level 1000.*8 bits"):
        open_model(ECHO, reference.recipe("raw", window=[1000, 3000])).run(np.full((4, 4), 255, np.uint8))
