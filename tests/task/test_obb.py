"""Rotated boxes. tools/zoo holds them against Ultralytics itself."""

import math

import cv2
import numpy as np
import pytest
import torch

import reference
from driver import Frame, SconceError
from fixed import Fixed, traced
from marks import tiled
from turned import BarFinder, assert_same_rectangle, corners, inside

BLANK = np.zeros((64, 64), np.uint8)


def recipe_of(output=None, **given):
    return reference.recipe("obb", output, ["bolt", "nut"], **{"width": 64, "height": 64} | given)


def probabilistic_iou(one, other):
    """One minus the Hellinger distance between the two boxes' Gaussians."""

    def covariance(box):
        turn = np.array([[math.cos(box[4]), -math.sin(box[4])], [math.sin(box[4]), math.cos(box[4])]])
        return turn @ np.diag(box[2:4] ** 2 / 12) @ turn.T

    a, b, apart = covariance(one), covariance(other), one[:2] - other[:2]
    unlike = math.log(np.linalg.det((a + b) / 2) / math.sqrt(np.linalg.det(a) * np.linalg.det(b))) / 2
    return 1 - math.sqrt(1 - math.exp(-apart @ np.linalg.solve((a + b) / 2, apart) / 8 - unlike))


@pytest.mark.parametrize("class_aware", [True, False])
def test_any_better_box_drops_one_that_it_overlaps_even_if_it_is_dropped_itself(open_model, rng, class_aware):
    boxes = np.hstack([rng.uniform(15, 50, (120, 2)), rng.uniform(5, 30, (120, 2)), rng.uniform(-0.7, 2.3, (120, 1))])
    scores = rng.random((120, 2)) ** 2
    table = np.hstack([boxes[:, :4], scores, boxes[:, 4:]]).T[None].astype(np.float32)
    ids, order = scores.argmax(1), [row for row in np.argsort(-scores.max(1)) if scores[row].max() > 0.25]
    wanted = [
        row
        for place, row in enumerate(order)
        if not any(
            (ids[other] == ids[row] or not class_aware) and probabilistic_iou(boxes[other], boxes[row]) > 0.5
            for other in order[:place]
        )
    ]
    found = open_model(Fixed(table), recipe_of({"iou": 0.5, "class_aware": class_aware})).run(BLANK)["boxes"]
    assert 5 < len(wanted) < len(order) - 20
    assert [box["id"] for box in found] == ids[wanted].tolist()
    np.testing.assert_allclose([box["rotated"] for box in found], boxes[wanted] * [1, 1, 1, 1, 180 / math.pi], 1e-4)


def test_a_box_comes_back_through_a_letterbox_and_only_its_bounds_are_cut(open_model):
    network = Fixed([[[60.0, 30, 20, 6, 0.75, 1, math.radians(30)], [0] * 7]])
    frame = Frame(np.zeros((100, 300), np.uint8), roi=(20, 10, 128, 64))
    result = open_model(network, recipe_of(fit="letterbox")).examine(frame)
    (box,) = result["boxes"]
    wanted = [20 + 120, 10 + 28, 40, 12, 30]
    assert (box["label"], box["rotated"]) == ("nut", pytest.approx(wanted))
    (left, top), (_, bottom) = corners(wanted).min(0), corners(wanted).max(0)
    assert box["bounds"] == pytest.approx([left, top, 148 - left, bottom - top], abs=1e-3)
    names = ["center_x", "center_y", "width", "height", "angle"]
    assert result["json"]["boxes"][0]["rotated"] == dict(zip(names, wanted, strict=True))


@pytest.mark.parametrize(("width", "height", "degrees"), [(30, 4, 25), (4, 30, 25), (20, 10, 0), (20, 10, 90)])
def test_a_stretch_keeps_the_long_sides_ends_and_the_area(open_model, width, height, degrees):
    network = Fixed([[[32.0, 32, width, height, 0.75, 1, math.radians(degrees)]]])
    found = open_model(network, recipe_of()).run(np.zeros((64, 192), np.uint8))["boxes"][0]["rotated"]

    def long_side(box):
        angle = math.radians(box[4] + (90 if width < height else 0))
        return np.array([math.cos(angle), math.sin(angle)]) * box[3 if width < height else 2]

    assert long_side(found) == pytest.approx(long_side([0, 0, width, height, degrees]) * [3, 1], abs=1e-4)
    assert [*found[:2], found[2] * found[3]] == pytest.approx([96, 32, 3 * width * height])


def test_each_image_of_a_batch_has_its_own_angles(open_model):
    rows = torch.tensor([[20.0, 20, 30, 8, 0.9, 0, 0], [20, 20, 30, 8, 0.8, 0, 1]]).T

    def network(image):
        return rows * torch.cat([image[:, 0, :6, :1] * 0 + 1, image[:, 0, :1, :1] * 2], 1)

    model = open_model(traced(network, (1, 3, 64, 64)), recipe_of(), "batch=2")
    results = model.run_batch([BLANK + 255, BLANK])
    assert [[box["rotated"][4] for box in result["boxes"]] for result in results] == [
        [0, pytest.approx(math.degrees(2))],
        [0],
    ]


def test_a_table_without_angles_or_with_nan_for_one_is_refused(open_model):
    with pytest.raises(SconceError, match=r"^recipe: .*2 labels, but the network gives 1 classes"):
        open_model(Fixed(torch.rand(1, 6, 50)), recipe_of())
    with pytest.raises(SconceError, match=r"^recipe: .*\[images, boxes, 6\] with 1 more for each box"):
        open_model(Fixed(torch.rand(1, 50, 6)), recipe_of({"layout": "end-to-end"}))
    with pytest.raises(SconceError, match=r"NaN or infinity"):
        open_model(Fixed([[[9, 9, 9, 9, 0.9, 0, math.nan]]]), recipe_of()).run(BLANK)


BARS = [
    # Longer than a tile, side by side, with bounds that mostly cover each other.
    (90, 70, 150, 8, 35),
    (83, 82, 150, 8, 35),
    (97, 58, 150, 8, 35),
    (200, 130, 220, 10, 100),
    (60, 210, 100, 14, -20),
    (50, 140, 12, 6, 60),
    (148, 192, 30, 10, 130),
]


@pytest.mark.parametrize("as_web", [False, True])
def test_tiles_join_the_parts_of_slanting_neighbours(open_model, as_web):
    image = sum(inside(bar, (250, 240)) * np.uint8(level) for level, bar in enumerate(BARS, 1))
    network = traced(BarFinder([bar[4] for bar in BARS]), (1, 1, 48, 64))
    model = open_model(network, tiled("obb"))
    if as_web:
        model.call("web", first_row=1000)
        found = [box for result in [*map(model.push, np.split(image, 10)), model.flush()] for box in result["boxes"]]
    else:
        found = model.run(image)["boxes"]
    assert len(found) == len(BARS)
    for box, bar in zip(sorted(found, key=lambda box: -box["score"]), BARS, strict=True):
        wanted = np.add(bar, [0, 1000 * as_web, 0, 0, 0])
        assert_same_rectangle(box["rotated"], wanted, 1)
        assert box["rotated"][4] == pytest.approx(bar[4], abs=1)
        assert box["bounds"] == pytest.approx(cv2.boundingRect(corners(wanted).astype(np.float32)), abs=3)
