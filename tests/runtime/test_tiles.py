"""Tiled runs, beside PyTorch on the whole image and beside what was drawn."""

import json

import cv2
import numpy as np
import pytest
import torch
from torch import nn

import marks
import reference
from command import DEMO
from driver import Frame, SconceError
from marks import tiled


def untiled(module, image, recipe):
    return reference.infer(module, image, recipe | {"input": recipe["input"] | {"fit": "none"}})


def strided(channels, colours=1):
    """Of stride 4, with output at that stride. It reaches 7 pixels, and scaling its output up 4 more."""
    layers = [nn.Conv2d(colours, 8, 3, 2, 1), nn.Tanh(), nn.Conv2d(8, 8, 3, 2, 1), nn.Tanh()]
    return nn.Sequential(*layers, nn.Conv2d(8, channels, 3, 1, 1, bias=False))


def listed(regions):
    return sorted((region["id"], *region["bounds"], region["area"]) for region in regions)


def opencv_regions(mask):
    found = []
    for level in set(np.unique(mask)) - {0}:
        stats = cv2.connectedComponentsWithStats((mask == level).astype(np.uint8))[2][1:]
        found += [(level, *row) for row in stats.tolist()]
    return sorted(found)


def test_the_demo_models_mask_is_that_of_an_untiled_run_and_each_defect_is_listed_once(open_model, rng, tmp_path):
    image = marks.sheet(rng, 3, 3)[:1101, :1403]
    recipe = marks.TILED_DEMO | {"input": marks.TILED_DEMO["input"] | {"width": 256, "height": 192}}
    (tmp_path / "tiles.json").write_text(json.dumps(recipe))
    result = open_model(DEMO, options=f"recipe={tmp_path}/tiles.json;batch=4").run(image)
    wanted = untiled(torch.jit.load(DEMO), image, recipe)[0].argmax(0).numpy()
    mask = result["mask"]
    np.testing.assert_array_equal(mask, wanted)
    assert listed(result["regions"]) == opencv_regions(mask)
    assert len(result["regions"]) == len(opencv_regions(wanted))
    seam = 232
    assert any(x < seam < x + width for _, x, _, width, _, _ in listed(result["regions"]))


@pytest.mark.parametrize("size", [(200, 152), (64, 48), (68, 100), (104, 48)])
def test_a_coarse_anomaly_map_has_no_seams(open_model, rng, size):
    network, recipe = strided(1, 3), tiled("anomaly", {"threshold": 0.0}, color="rgb", overlap=24)
    image = reference.scene(rng, *size)
    result = open_model(network, recipe, "batch=3").run(image)
    wanted = untiled(network, image, recipe)
    np.testing.assert_allclose(result["heat_map"], reference.upscale(wanted, image.shape)[0], atol=1e-5)
    assert listed(result["regions"]) == opencv_regions(result["mask"])
    assert result["anomaly_score"] == pytest.approx(float(wanted.max()), abs=1e-5)


@pytest.mark.parametrize("size", [(301, 203), (65, 49), (7, 300), (1, 1)])
def test_regions_that_wind_through_many_tiles_are_those_of_the_whole_mask(open_model, rng, size):
    image = marks.blobs(rng, max(size[0], 9), max(size[1], 9))[: size[1], : size[0]].copy()
    whole = open_model(marks.Levels(), reference.recipe("segment", color="gray")).examine(image)
    result = open_model(marks.Levels(), tiled("segment"), "batch=4").examine(image)
    np.testing.assert_array_equal(result["mask"], image)
    assert listed(result["regions"]) == opencv_regions(image)
    assert result["regions"] == whole["regions"]


def test_only_the_region_of_interest_is_tiled_whatever_the_stride(open_model, rng):
    image = marks.blobs(rng, 230, 170)
    wanted = np.zeros_like(image)
    wanted[9:150, 21:200] = image[9:150, 21:200]
    result = open_model(marks.Levels(), tiled("segment")).run(
        Frame(image, padding=5, upward=True, roi=(21, 9, 179, 141))
    )
    np.testing.assert_array_equal(result["mask"], wanted)
    assert listed(result["regions"]) == opencv_regions(wanted)


def test_with_pad_a_tile_that_reaches_past_the_image_is_filled_with_that_level(open_model, rng):
    network, recipe = strided(1), tiled("anomaly", {"threshold": 0.0}, pad=9, overlap=24)
    image = reference.scene(rng, 21, 30)[..., 0]
    wanted = untiled(network, np.pad(image, ((0, 18), (0, 43)), constant_values=9), recipe)
    found = open_model(network, recipe).run(image)["heat_map"]
    # The last cells that show the image are not blended with those beyond it.
    np.testing.assert_allclose(found[:28, :20], reference.upscale(wanted, (48, 64))[0, :28, :20], atol=1e-5)


def test_without_the_mask_regions_are_the_same_and_no_memory_grows_with_the_height(open_model, rng):
    image = marks.blobs(rng, 300, 1500)
    model = open_model(marks.Levels(), tiled("segment"), "mask=off")
    model.run(image[:100])
    before = model.call("usage")[0]
    result = model.run(image)
    after = model.call("usage")[0]
    assert "mask" not in result
    assert listed(result["regions"]) == opencv_regions(image)
    assert after["pool"] == before["pool"]
    assert after["pinned"] - before["pinned"] < 1.1 * image.size, "the copy of the frame alone"


def test_each_object_has_one_box_however_many_seams_it_crosses(open_model, rng):
    model = open_model(marks.MarkFinder(), tiled("detect", {"layout": "boxes"}), "batch=4")
    for _ in range(12):
        image = marks.scatter_marks(rng, int(rng.integers(150, 330)), int(rng.integers(120, 260)))
        assert [box["bounds"] for box in model.run(image)["boxes"]] == marks.true_boxes(image)


def test_neighbours_of_one_class_on_a_seam_stay_apart(open_model):
    image = np.zeros((48, 160), np.uint8)
    image[4:14, 30:90], image[14:24, 40:100], image[28:44, 50:62], image[30:42, 52:60] = 1, 3, 5, 7
    found = open_model(marks.MarkFinder(), tiled("detect", {"layout": "boxes"})).run(image)["boxes"]
    assert [box["bounds"] for box in found] == marks.true_boxes(image)


@pytest.mark.parametrize("network", [marks.MarkFinder, marks.MarkCutter])
@pytest.mark.parametrize("turned", [False, True])
def test_slanting_scratches_side_by_side_keep_a_box_each(open_model, network, turned):
    model = open_model(
        network(), tiled("detect", {"layout": "boxes" if network is marks.MarkFinder else "torchvision"})
    )
    for gap, rise in [(4, 30), (3, 90), (7, 60), (9, 130)]:
        image = np.zeros((190, 200), np.uint8)
        for number in range(3):
            cv2.line(image, (10, 5 + number * gap), (180, 5 + number * gap + rise), 1 + 2 * number)
        image = np.ascontiguousarray(image.T) if turned else image
        assert [box["bounds"] for box in model.run(image)["boxes"]] == marks.true_boxes(image)


def test_masks_keep_two_scratches_apart_that_cross_in_an_overlap(open_model):
    image = np.zeros((48, 112), np.uint8)
    cv2.line(image, (20, 4), (100, 44), 1, 2)
    cv2.line(image, (10, 40), (90, 8), 3, 2)
    found = open_model(marks.MarkCutter(), tiled("detect", {"layout": "torchvision"})).run(image)["boxes"]
    assert [box["bounds"] for box in found] == marks.true_boxes(image)


def test_a_pipeline_of_as_many_tiled_stages_as_are_allowed_runs(open_model, rng, tmp_path):
    reference.save(nn.ReLU(), tmp_path / "one.pt", tiled("anomaly", {"threshold": 0.001}, width=256, height=256))
    stages = [{"name": f"look{number}", "model": "one.pt"} for number in range(32)]
    (tmp_path / "all.json").write_text(json.dumps({"stages": stages}))
    image = np.zeros((300, 300), np.uint8)
    image[230:270, 235:260] = 200
    regions = open_model(tmp_path / "all.json").run(image)["regions"]
    assert [region["bounds"] for region in regions] == [[235, 230, 25, 40]] * 32


def test_an_objects_mask_is_joined_across_tiles(open_model, rng):
    image = marks.scatter_marks(rng, 240, 200)
    boxes = open_model(marks.MarkCutter(), tiled("detect", {"layout": "torchvision"})).run(image)["boxes"]
    for box, level in zip(boxes, np.unique(image)[1:], strict=True):
        assert box["area"] == (image == level).sum()
        np.testing.assert_array_equal(np.argwhere(box["mask"]) + box["origin"][::-1], np.argwhere(image == level))


class SpoiltByWhite(nn.Module):
    def forward(self, image):
        return (1 - image) / (1 - image)


def test_nan_in_one_tile_fails_the_frame_and_not_the_next(open_model):
    model = open_model(SpoiltByWhite(), tiled("segment"))
    image = np.zeros((150, 200), np.uint8)
    spoilt = image.copy()
    spoilt[140, 190] = 255
    with pytest.raises(SconceError, match=r"inference: .*NaN"):
        model.run(spoilt)
    assert listed(model.run(image)["regions"]) == [(1, 0, 0, 200, 150, 30000)]


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (tiled("classify"), '"detect", "obb", "pose" or "anomaly", not classify'),
        (tiled("segment", overlap=48), "input.overlap is 48, but must be a whole number from 0 to 47"),
        (tiled("detect", overlap=0), "input.overlap is 0, but must be a whole number from 8"),
        (tiled("segment", stride=64), "input.stride is 64, but must be at most 32"),
        (tiled("segment", scale="min-max"), "levels of its own"),
        (tiled("segment", fit="none"), 'input.overlap has an effect only with "fit": "tile"'),
    ],
)
def test_a_recipe_that_cannot_tile_is_refused(open_model, recipe, message):
    with pytest.raises(SconceError, match=f"recipe: .*{message}"):
        open_model(marks.Levels(), recipe)
