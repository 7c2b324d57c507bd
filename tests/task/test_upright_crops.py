"""A pipeline's rotated boxes, cut out upright, beside OpenCV's warpAffine."""

import json

import cv2
import numpy as np
import pytest
import torch
from torch import nn

import cameras
import marks
import reference
from driver import Frame, SconceError
from fixed import Fixed, traced
from turned import PinFinder, assert_same_rectangle, inside

PART = (70.25, 55.5, 80, 44, 33)
SHOW = (nn.Identity(), reference.recipe("raw"))
BRIGHT = (traced(lambda image: image * 20 - 10, (1, 1, 48, 64)), reference.recipe("segment", color="gray"))


def finding(*boxes):
    rows = [[*box[:4], 0.9 - place / 100, 0, np.radians(box[4])] for place, box in enumerate(boxes)]
    return Fixed(torch.tensor([rows], dtype=torch.float32)), reference.recipe("obb", window=[0, 9])


@pytest.fixture
def chain(open_model, tmp_path):
    """Each stage is a module, its recipe and its keys, and takes boxes from the one before it."""

    def open_one(*stages, options=""):
        listed = []
        for module, recipe, *keys in stages:
            name = str(len(listed))
            source = {"from": str(len(listed) - 1), "take": "boxes"} if listed else {}
            model = reference.save(module, tmp_path / f"{name}.pt", recipe).name
            listed.append({"name": name, "model": model} | source | dict(*keys))
        (tmp_path / "line.json").write_text(json.dumps({"format": 1, "stages": listed}))
        return open_model(tmp_path / "line.json", options=options)

    return open_one


def warped(image, box):
    """As docs/tiles.md gives it."""
    size = np.round(box[2:4]).astype(int)
    matrix = cv2.getRotationMatrix2D((box[0] - 0.5, box[1] - 0.5), box[4], 1)
    matrix[:, 2] += size / 2 - box[:2]
    return cv2.warpAffine(image, matrix, tuple(size), flags=cv2.INTER_LINEAR)


def crops_in(result):
    return [tensor[0].transpose(1, 2, 0) for tensor in result["tensors"].values()]


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({}, PART),
        ({"margin": 3}, (*PART[:2], 86, 50, 33)),
        ({"margin": "25%", "upright": "wide"}, (*PART[:2], 120, 66, 33)),
        ({"upright": "tall"}, (*PART[:2], 44, 80, -57)),
    ],
)
def test_a_crop_is_opencvs(chain, rng, keys, wanted):
    image = reference.scene(rng, 140, 110)
    (crop,) = crops_in(chain(finding(PART), (*SHOW, keys)).run(image))
    np.testing.assert_allclose(crop * 255, warped(image, wanted), atol=1.01)


def test_nothing_outside_the_region_of_interest_is_read_and_bounds_can_be_asked_for(chain, rng):
    image = reference.scene(rng, 140, 110)
    shown = np.zeros_like(image)
    shown[20:80, 40:120] = image[20:80, 40:120]
    frame = Frame(image, "BGRa8", padding=3, upward=True, roi=(40, 20, 80, 60))
    finder = finding(np.subtract(PART, [40, 20, 0, 0, 0]))
    np.testing.assert_allclose(crops_in(chain(finder, SHOW).run(frame))[0] * 255, warped(shown, PART), atol=1.01)
    (bounds,) = crops_in(chain(finder, (*SHOW, {"upright": False})).run(frame))
    np.testing.assert_allclose(bounds * 255, image[20:80, 40:116], atol=0.01)


def test_every_kind_of_pixel_keeps_its_depth(chain, rng):
    model = chain(finding(PART), SHOW)
    for name in ["Mono12p", "BayerRG8", "BGR10", "RGB8_Planar", "BayerGB16"]:
        frame = cameras.Shot.random(rng, name, 140, 110)
        wanted = np.atleast_3d(warped(frame.seen().astype(np.float32), PART)) + np.zeros(3)
        white = 2 ** cameras.depth_of(name) - 1
        np.testing.assert_allclose(crops_in(model.run(frame))[0] * white, wanted, atol=0.6 + white / 1e4, err_msg=name)


@pytest.mark.parametrize("fit", ["none", "tile"])
def test_regions_masks_and_probabilities_come_back_to_the_frame(chain, fit):
    scratch, other = (65, 50, 40, 8, 50), (170, 60, 50, 30, -70)
    image = inside(scratch, (110, 220)) * np.uint8(255)
    recipe = marks.tiled("segment") if fit == "tile" else BRIGHT[1]
    result = chain(finding(other, PART), (BRIGHT[0], recipe), options="batch=2;probabilities=on").examine(image)
    (region,) = result["regions"]
    assert (region["parent"], region["area"]) == ([5, 1], (warped(image, PART) > 127.5).sum())
    assert region["centroid"] == pytest.approx(scratch[:2], abs=0.3)
    assert_same_rectangle(region["rotated"], scratch, 2)
    assert (result["mask"] != image // 255).sum() < 25
    np.testing.assert_array_equal(result["probabilities"][0] > 0.5, result["mask"])


def test_a_thin_slanting_line_stays_one_region_and_a_lone_pixel_is_not_lost(chain):
    maps = torch.full((1, 1, 44, 80), -9.0)
    maps[0, 0, range(2, 42), range(2, 42)] = maps[0, 0, 2:42:3, 50:78:3] = 9
    recipe = reference.recipe("segment", {"activation": "sigmoid", "margin": 0}, width=80, height=44)
    result = chain(finding((*PART[:4], 45)), (Fixed(maps), recipe)).examine(np.zeros((130, 140), np.uint8))
    line, *dots = result["regions"]
    assert (line["area"], len(dots)) == (40, 14 * 10)
    assert line["rotated"][2:] == pytest.approx([40 * 2**0.5, 1, 90], abs=1)


def test_boxes_with_their_points_and_masks_are_turned_back(chain):
    image = np.zeros((110, 140), np.uint8)
    image[30:70, 50:80] = 1
    image[[35, 60, 44], [55, 75, 70]] = [200, 201, 202]
    finder = finding((70, 55, 80, 60, 90))
    pose = (traced(PinFinder(), (1, 1, 48, 64)), reference.recipe("pose", {"keypoints": 3}, color="gray"))
    box = chain(finder, pose).run(image)["boxes"][1]
    assert (box["rotated"], box["bounds"]) == (
        pytest.approx([65, 50, 40, 30, 90], abs=1e-4),
        pytest.approx([50, 30, 30, 40], abs=1e-4),
    )
    np.testing.assert_allclose(box["keypoints"][:, :2], [[55.5, 35.5], [75.5, 60.5], [70.5, 44.5]], atol=1e-4)

    box = chain(finder, (marks.MarkCutter(), reference.recipe("detect", color="gray"))).run(image)["boxes"][1]
    (x, y), (height, width) = box["origin"], box["mask"].shape
    np.testing.assert_array_equal(box["mask"], image[y : y + height, x : x + width] == 1)
    assert box["mask"].sum() == box["area"] == 30 * 40 - 3


def test_later_stages_stay_upright(chain, rng):
    image = reference.scene(rng, 140, 110)
    inner = (Fixed([[[10.0, 5, 40, 25]]]), reference.recipe("detect", {"layout": "boxes"}))
    (crop,) = crops_in(chain(finding(PART), inner, SHOW).run(image))
    np.testing.assert_allclose(crop * 255, warped(image, PART)[5:25, 10:40], atol=1.01)

    (crop,) = crops_in(chain(finding(PART), finding((40, 22, 20, 10, 15)), SHOW).run(image))
    np.testing.assert_allclose(crop * 255, warped(image, (*PART[:2], 20, 10, 48)), atol=1.01)

    image = inside((65, 50, 40, 8, 50), (110, 140)) * np.uint8(255)
    (mask,) = crops_in(chain(finding(PART), BRIGHT, (*SHOW, {"take": "mask"})).run(image))
    assert (mask[..., 0] != (warped(image, PART) > 127.5)).sum() <= 1


def test_what_cannot_be_turned_is_refused(chain):
    with pytest.raises(SconceError, match='takes rotated boxes from "0", which has none: that takes the task "obb"'):
        chain((Fixed([[[1.0, 1, 9, 9]]]), reference.recipe("detect")), (*SHOW, {"upright": True}))
    with pytest.raises(SconceError, match='upright is "yes", but must be true, false, "wide" or "tall"'):
        chain(finding(PART), (*SHOW, {"upright": "yes"}))
    with pytest.raises(SconceError, match="reference image, so it cannot take a crop that is turned upright"):
        chain(finding(PART), (nn.Conv2d(6, 1, 1), reference.recipe("raw", reference={"as": "channels"})))
