"""Measures of rotated boxes and key points, and the rules that read them."""

import math

import cv2
import numpy as np
import pytest

import reference
from driver import SconceError
from fixed import Fixed
from line import BOXES, part

BLANK = part(size=(64, 64))


def rotated(open_line, save, *boxes):
    rows = [[*box[:4], 0.9 - i / 100, box[5], math.radians(box[4])] for i, box in enumerate(boxes)]
    recipe = reference.recipe("obb", {"layout": "end-to-end"}, ["slot", "chip"], width=64, height=64)
    return open_line(save(Fixed([rows]), recipe))


@pytest.mark.parametrize("pixel", [(0.1, 0.1), (0.05, 0.2)])
def test_a_rotated_box_is_measured_as_opencv_measures_its_scaled_corners(open_line, save, pixel):
    boxes = [(30, 32, 24, 6, 30, 0), (20, 40, 5, 18, 20, 1), (40, 20, 16, 8, 125, 1)]
    _, measured = rotated(open_line, save, *boxes).measure(BLANK, BOXES, pixel_mm=pixel)
    for (x, y, width, height, angle, _), found in zip(boxes, measured, strict=True):
        corners = (cv2.boxPoints(((x, y), (width, height), angle)) * pixel).astype(np.float32)
        expected = {
            "area": cv2.contourArea(corners),
            "perimeter": cv2.arcLength(corners, True),
            "centroid_x": corners[:, 0].mean(),
            "centroid_y": corners[:, 1].mean(),
            "width": np.ptp(corners[:, 0]),
        }
        _, sides, turn = cv2.minAreaRect(corners)
        expected |= {"length": max(sides), "breadth": min(sides)}
        assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-4)
        assert (found["angle"] - turn - (0 if sides[0] > sides[1] else 90) + 90) % 180 == pytest.approx(90, abs=0.01)


def test_rules_read_a_rotated_box_and_not_its_bounds(open_line, save):
    model = rotated(open_line, save, (32, 32, 40, 6, 45, 0), (38, 38, 4, 3, 0, 1), (42, 22, 4, 3, 0, 1))
    slot = {"label": "slot"}
    assert model.fail_if(slot | {"breadth": {"above": 7}}, slot | {"area": {"above": 241}}).why(BLANK) == []
    (why,) = model.fail_if(slot | {"angle": {"above": 5}, "length_mm": {"above": 3}}, pixel_size="0.1mm").why(BLANK)
    assert why.endswith("length 4 mm is above 3 mm, angle 45 degrees is above 5 degrees")
    assert model.fail_if({"label": "chip", "inside": "slot", "count": {"not": 1}}).why(BLANK) == []
    for half_width, reasons in {7: 0, 2: 1}.items():
        band = [[0, -half_width], [64, 64 - half_width], [64, 64 + half_width], [0, half_width]]
        assert len(model.fail_if(slot, ignore=[{"polygon": band}]).why(BLANK)) == reasons


def test_rules_read_key_points_and_never_measure_from_a_hidden_one(open_line, save):
    row = [8.0, 8, 40, 44, 0.9, 0, 10, 10, 0.9, 16, 14, 0.8, 30, 30, 0.2]
    recipe = reference.recipe("pose", {"keypoints": ["left", "right", "tip"]}, ["plug"], width=64, height=64)
    model = open_line(save(Fixed([[row]]), recipe))

    def why(**rule):
        return [text.split(": ")[1] for text in model.fail_if(rule, pixel_size="0.5x1mm").why(BLANK)]

    assert why(keypoints=["left", "right"], distance_mm={"above": 4.9}) == ["distance 5 mm is above 4.9 mm"]
    assert why(keypoints=[0, 1], distance_mm={"above": 5.1}) == []
    assert why(keypoint_score={"below": 0.5}) == ["key point score 0.2 is below 0.5"]
    assert why(keypoints="right", keypoint_score={"below": 0.5}) == []
    assert why(keypoints=["left", "tip"], distance={"above": 99}) == [
        "a key point that the rule needs is missing, or scores below 0.5"
    ]
    for rule, words in [
        ({"distance": {"above": 1}}, "between two points"),
        ({"keypoints": "tipp", "keypoint_score": {"below": 0.5}}, 'Did you mean "tip"'),
        ({"keypoints": 3, "keypoint_score": {"below": 0.5}}, "from 0 to 2"),
        ({"keypoints": "tip"}, "has an effect only"),
    ]:
        with pytest.raises(SconceError, match=words):
            model.fail_if(rule)


def test_a_key_points_name_is_looked_up_in_its_own_class(open_line, save):
    rows = [[8.0, 8, 40, 44, 0.9, label, 10, 10, 0.9, 16, 14, 0.1] for label in (0, 1, 2)]
    names = {"keypoints": [["a", "b"], ["b", "a"], ["c", "d"]]}
    model = open_line(save(Fixed([rows]), reference.recipe("pose", names, ["x", "y", "z"], width=64, height=64)))
    assert sorted(model.fail_if({"keypoints": "a", "keypoint_score": {"below": 0.5}}).why(BLANK)) == [
        "y at (8, 8): key point score 0.1 is below 0.5",
        "z at (8, 8): a key point that the rule needs is missing, or scores below 0.5",
    ]
