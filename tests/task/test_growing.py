"""Regions that one threshold finds and a lower one outlines, beside scikit-image."""

import cv2
import numpy as np
import pytest
import torch
from skimage import filters, measure

import reference
from driver import Frame, SconceError
from fixed import Fixed, traced
from marks import tiled

LOW, HIGH = 0.55, 0.75
THRESHOLDS = {"threshold": HIGH, "grow_threshold": LOW}


def clouds(rng, width=150, height=130):
    field = cv2.GaussianBlur(rng.standard_normal((height, width)), (0, 0), 2.5)
    return np.clip(128 + 36 * field / field.std(), 1, 254).astype(np.uint8)


def grown(values, low=LOW, high=HIGH):
    """Each 8-connected region above `low` that has a pixel above `high`."""
    regions = measure.regionprops(measure.label(values > low, connectivity=2), values)
    return [region for region in regions if region.intensity_max > high]


def mask_of(regions, shape):
    mask = np.zeros(shape, np.uint8)
    for region in regions:
        mask[tuple(region.coords.T)] = 1
    return mask


def assert_same(found, wanted, score):
    places = {(r.bbox[1], r.bbox[0], r.bbox[3] - r.bbox[1], r.bbox[2] - r.bbox[0], r.area): score(r) for r in wanted}
    assert len(places) > 2
    assert {(*item["bounds"], item["area"]): item["score"] for item in found} == pytest.approx(places, abs=1e-4)


def peak(region):
    return region.intensity_max


def core_mean(region, high=HIGH):
    return region.image_intensity[region.image_intensity > high].mean()


def recipe_for(fit, task, output, labels=None, color="gray"):
    whole = reference.recipe(task, output, labels, color=color)
    return tiled(task, output, labels, color=color) if fit == "tile" else whole


@pytest.mark.parametrize("fit", ["none", "tile"])
def test_an_anomaly_grows_from_its_peak(open_model, rng, fit):
    image = clouds(rng)
    result = open_model(torch.nn.Identity(), recipe_for(fit, "anomaly", THRESHOLDS)).run(image)
    wanted = grown(image / 255)
    assert len(wanted) < len(grown(image / 255, high=LOW))
    assert_same(result["regions"], wanted, peak)
    np.testing.assert_array_equal(result["mask"], mask_of(wanted, image.shape))


@pytest.mark.parametrize("fit", ["none", "tile"])
def test_the_mask_without_regions_is_scikit_images_hysteresis(open_model, fit):
    image = np.full((100, 120), 50, np.uint8)
    image[20:23, 5:110] = image[60:90, 30:33] = image[70:80, 90:100] = 160
    image[21, 100] = image[88, 31] = 250
    model = open_model(torch.nn.Identity(), recipe_for(fit, "anomaly", THRESHOLDS), "regions=off")
    wanted = filters.apply_hysteresis_threshold(image / 255, LOW, HIGH)
    np.testing.assert_array_equal(model.run(image)["mask"], wanted)
    np.testing.assert_array_equal(model.run(Frame(image, roi=(3, 10, 110, 85)))["mask"], wanted)


def test_a_web_lists_a_streak_whose_peak_comes_late_and_none_that_has_no_peak(open_model, rng):
    image = clouds(rng, height=400)
    image[:, 20:31] = 0
    image[10:390, [22, 28]] = 160
    image[385, 22] = 250
    model = open_model(torch.nn.Identity(), tiled("anomaly", THRESHOLDS))
    model.call("web", first_row=0)
    results = [*map(model.push, np.split(image, 10)), model.flush()]
    assert_same([region for result in results for region in result["regions"]], grown(image / 255), peak)


@pytest.mark.parametrize("fit", ["none", "tile"])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_segmenters_class_grows_and_keeps_the_score_of_its_core(open_model, rng, fit, channels):
    def logits(image):
        return torch.cat([0.3 - image * 4, image * 4 - 5.7], 1) if channels == 2 else image * 8 - 6

    image = clouds(rng)
    model = open_model(traced(logits, (1, 1, 48, 64)), recipe_for(fit, "segment", {"grow_threshold": 0.2}))
    result = model.run(image)
    wanted = grown(1 / (1 + np.exp(6 - image / 255 * 8)), 0.2, 0.5)
    assert_same(result["regions"], wanted, lambda region: core_mean(region, 0.5))
    np.testing.assert_array_equal(result["mask"], mask_of(wanted, image.shape))


@pytest.mark.parametrize("fit", ["none", "tile"])
def test_overlapping_classes_grow_each_by_itself(open_model, rng, fit):
    image = np.dstack([clouds(rng) for _ in range(3)])
    output = THRESHOLDS | {"multi_label": True, "activation": "none"}
    result = open_model(torch.nn.Identity(), recipe_for(fit, "segment", output, list("abc"), "rgb")).run(image)
    masks = []
    for channel in range(3):
        wanted = grown(image[..., channel] / 255)
        assert_same([region for region in result["regions"] if region["id"] == channel], wanted, core_mean)
        masks.append(mask_of(wanted, image.shape[:2]))
    shown = np.dstack([*masks, ~np.any(masks, 0)])
    assert np.take_along_axis(shown, result["mask"][..., None], 2).all()


def test_a_peak_that_scaling_down_loses_is_not_hidden_by_its_surroundings(open_model):
    heat = torch.full((1, 1, 64, 64), 0.6)
    heat[0, 0, 16, 16] = 0.9
    model = open_model(Fixed(heat), reference.recipe("anomaly", THRESHOLDS, width=64, height=64))
    result = model.examine(np.zeros((8, 8), np.uint8))
    assert (result["regions"], "was lost" in result["json"]["omitted"][0]) == ([], True)


@pytest.mark.parametrize(
    ("task", "maps", "output", "words"),
    [
        ("anomaly", torch.rand(1, 1, 8, 8), {"threshold": 2, "grow_threshold": 3}, "at most the threshold, which is 2"),
        ("segment", torch.randn(1, 3, 8, 8) * 9, {"grow_threshold": 0.2}, "the largest class wins"),
        ("segment", torch.ones(1, 8, 8).long(), {"grow_threshold": 0.2}, "holds class ids"),
    ],
)
def test_a_threshold_that_cannot_grow_anything_is_refused(open_model, task, maps, output, words):
    with pytest.raises(SconceError, match=f"^recipe: .*{words}"):
        open_model(Fixed(maps), reference.recipe(task, output, width=8, height=8))
