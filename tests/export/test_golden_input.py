"""The golden image, and the input tensor that is stored for it."""

import json
import math

import cv2
import numpy as np
import pytest
import torch
from PIL import Image, PngImagePlugin
from torchvision import transforms

import reference
from command import sconce
from exported import (
    CLASSIFY,
    STRETCH,
    assert_passes_self_check,
    assert_sampled_from,
    classifier,
    extra,
    golden,
    golden_pixels,
)
from sconce_export import ExportError, export


def export_with(path, given, **more):
    model = classifier(1 if given["color"] == "gray" else 3)
    return export(model, path / "model.pt", {"task": "classify", "input": given}, **more).path


@pytest.mark.parametrize("color", ["rgb", "bgr", "gray"])
@pytest.mark.parametrize(
    "fit",
    [
        {"resize": "pillow-bicubic"},
        {"resize": "nearest"},
        {"fit": "letterbox", "resize": "opencv-linear", "pad": 30},
        {"fit": "crop", "resize": "opencv-area", "short_side": 37},
        {"fit": "crop", "short_side": 21},
        {"fit": "none"},
    ],
    ids=str,
)
def test_the_input_is_what_the_named_libraries_make_of_a_users_image(tmp_path, rng, color, fit):
    given, pixels = STRETCH | fit | {"color": color, "mean": [0.4], "std": [0.3]}, reference.scene(rng, 131, 70)
    path = export_with(tmp_path, given, image=pixels)
    assert_sampled_from(golden(path)["input"], reference.preprocess(pixels, {"input": given}))


def percentile(levels, low, high):
    low, high = np.percentile(levels, [low, high])
    return np.clip((levels - low) / (high - low), 0, 1)


@pytest.mark.parametrize(
    ("keys", "depth", "scaled"),
    [
        ({"significant_bits": 12}, np.uint16, lambda v: v / 4095),
        ({"window": [1000, 3000], "invert": True}, np.uint16, lambda v: 1 - np.clip((v - 1000) / 2000, 0, 1)),
        ({"scale": "min-max", "significant_bits": 14}, np.uint16, lambda v: (v - v.min()) / (v.max() - v.min())),
        ({"scale": "percentile", "percentiles": [5, 90]}, np.uint8, lambda v: percentile(v, 5, 90)),
        ({"scale": "z-score", "invert": True, "significant_bits": 16}, np.uint16, lambda v: (v.mean() - v) / v.std()),
    ],
    ids=["bits", "window", "min-max", "percentile", "z-score"],
)
def test_deep_pixels_are_scaled_and_then_resized_without_rounding(tmp_path, keys, depth, scaled):
    path = export_with(tmp_path, STRETCH | {"resize": "opencv-linear", "mean": 0.5} | keys)
    pixels = golden_pixels(path)
    assert pixels.dtype == depth
    expected = cv2.resize(scaled(pixels.astype(float)).astype(np.float32), (48, 32)) - 0.5
    assert_sampled_from(golden(path)["input"], expected.transpose(2, 0, 1)[None])
    assert_passes_self_check(path)


def test_a_grey_x_ray_is_letterboxed_by_pillow_in_floats(tmp_path):
    given = STRETCH | {"color": "gray", "fit": "letterbox", "pad": 51, "window": [200, 900]}
    path = export_with(tmp_path, given)
    pixels = golden_pixels(path)
    assert pixels.min() < 200 < 900 < pixels.max()
    width, height, left, top = reference.letterbox(pixels.shape, given)
    scaled = Image.fromarray(np.clip((pixels - 200.0) / 700, 0, 1).astype(np.float32))
    expected = np.full((1, 1, 32, 48), 0.2)
    expected[..., top : top + height, left : left + width] = scaled.resize((width, height), Image.Resampling.BILINEAR)
    assert_sampled_from(golden(path)["input"], expected)
    assert_passes_self_check(path)


def test_a_grey_image_for_a_colour_network_has_the_percentiles_of_its_one_plane(tmp_path, rng):
    pixels = rng.integers(0, 65536, (9, 11), dtype=np.uint16)
    path = export_with(tmp_path, {"color": "rgb", "fit": "none", "scale": "percentile"}, image=pixels)
    assert_sampled_from(golden(path)["input"], np.tile(percentile(pixels.astype(float), 1, 99), (1, 3, 1, 1)))
    assert_passes_self_check(path)


def test_torch_bilinear_is_torchvisions_resize_of_a_tensor(tmp_path):
    transform = transforms.Compose([transforms.ToTensor(), transforms.Resize((32, 48))])
    path = export_with(tmp_path, STRETCH | {"resize": "torch-bilinear"}, transform=transform)
    assert_sampled_from(golden(path)["input"], transform(golden_pixels(path))[None])
    assert_passes_self_check(path)


@pytest.mark.parametrize(
    "wrong",
    [{"color": "bgr"}, {"resize": "opencv-linear"}, {"resize": "torch-bilinear"}, {"fit": "crop"}, {"std": 0.99}],
    ids=str,
)
def test_a_recipe_that_disagrees_with_the_transform_is_refused(tmp_path, wrong):
    transform = transforms.Compose([transforms.Resize((32, 48)), transforms.ToTensor()])
    with pytest.raises(ExportError, match="differs from the transform's by"):
        export_with(tmp_path, STRETCH | wrong, transform=transform)


@pytest.mark.parametrize("wrong", [{"color": "bgr"}, {"resize": "pillow-bicubic"}, {"fit": "letterbox"}], ids=str)
def test_the_synthetic_image_shows_sconce_a_wrong_recipe(tmp_path, wrong):
    path = export_with(tmp_path, STRETCH)
    (tmp_path / "wrong.json").write_text(json.dumps(CLASSIFY | {"input": STRETCH | wrong}))
    assert "input tensor diverged" in sconce("inspect", path, "--recipe", tmp_path / "wrong.json", status=2).stderr


def test_the_synthetic_image_does_not_depend_on_any_seed(tmp_path):
    first = extra(export_with(tmp_path, STRETCH), "sconce-golden.png")
    torch.manual_seed(99)
    np.random.seed(99)
    assert extra(export_with(tmp_path, STRETCH), "sconce-golden.png") == first
    assert golden(tmp_path / "model.pt")["synthetic"] is True


def test_a_large_tensor_is_sampled_across_every_dimension(tmp_path):
    sample = golden(export_with(tmp_path, STRETCH | {"width": 210, "height": 154}))["input"]
    assert 2048 < len(sample["values"]) <= 4096
    assert [math.gcd(sample["step"], size) for size in sample["shape"]] == [1, 1, 1, 1]


def test_a_users_image_ships_upright_without_its_metadata_and_with_a_warning(tmp_path, rng, capsys):
    pixels, text, exif = reference.scene(rng, 60, 40), PngImagePlugin.PngInfo(), Image.Exif()
    text.add_text("PatientName", "Jane Roe")
    exif[0x0112] = 6  # turn clockwise
    Image.fromarray(pixels).save(tmp_path / "Jane Roe.png", pnginfo=text, exif=exif)
    path = export_with(tmp_path, STRETCH, image=tmp_path / "Jane Roe.png")
    np.testing.assert_array_equal(golden_pixels(path), np.rot90(pixels, -1))
    assert b"Jane" not in extra(path, "sconce-golden.png") + extra(path, "sconce-golden.json")
    assert golden(path)["synthetic"] is False
    assert "pixels ship inside model.pt" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["deep.png", "deep.tif"])
@pytest.mark.parametrize("shape", [(40, 60), (40, 60, 3)])
def test_a_users_16_bit_file_keeps_its_depth(tmp_path, rng, name, shape):
    pixels = rng.integers(0, 4096, shape, dtype=np.uint16)
    cv2.imwrite(tmp_path / name, pixels if len(shape) == 2 else pixels[..., ::-1])
    path = export_with(tmp_path, STRETCH | {"significant_bits": 12}, image=tmp_path / name)
    np.testing.assert_array_equal(golden_pixels(path), pixels)


@pytest.mark.parametrize(
    ("keys", "image", "message"),
    [
        ({"significant_bits": 12}, np.zeros((9, 9), np.uint8), "Give a 16-bit image"),
        ({"significant_bits": 10}, np.full((9, 9), 4000, np.uint16), "level 4000"),
        ({}, np.full((9, 9), 4000, np.uint16), "Give input.significant_bits"),
        ({}, np.zeros((3, 9, 9), np.float32), "must be uint8 or uint16"),
        ({}, __file__, "cannot read the golden image"),
    ],
)
def test_an_image_that_does_not_suit_the_recipe_is_refused(tmp_path, keys, image, message):
    with pytest.raises(ExportError, match=message):
        export_with(tmp_path, STRETCH | keys, image=image)


def test_only_a_transform_lets_the_self_check_vouch_for_preprocessing(tmp_path):
    def check(**more):
        path = export_with(tmp_path, STRETCH, **more)
        found = json.loads(sconce("inspect", path, "--json", "--device", "cpu").stdout)["self_check"]
        return found["status"], found["preprocessing_verified"]

    assert check() == ("network only", False)
    assert check(transform=transforms.Compose([transforms.Resize((32, 48)), transforms.ToTensor()])) == ("passed", True)


@pytest.mark.parametrize("padding", [{"pad_at": "end"}, {"pad_to_multiple": 8}], ids=str)
def test_other_tools_padding_and_levels_are_rendered_as_sconce_does(tmp_path, rng, padding):
    given = STRETCH | padding | {"fit": "letterbox", "resize": "opencv-linear", "mean": 110, "std": 58}
    with pytest.raises(ExportError, match='add "range": 255'):
        export_with(tmp_path, given)
    assert_passes_self_check(export_with(tmp_path, given | {"range": 255}, image=reference.scene(rng, 131, 51)))
