"""Boxes with key points. tools/zoo holds them against Ultralytics itself."""

import numpy as np
import pytest
import torch
from torchvision.ops import batched_nms, box_convert

import reference
from driver import SconceError
from fixed import Fixed, traced
from marks import tiled
from turned import PinFinder

WIDE = np.zeros((64, 128), np.uint8)
ROW = [8.0, 20, 40, 44, 0.75, 1, 10, 22, 0.5, 70, 10, 0.25]


def recipe_of(**output):
    return reference.recipe("pose", output, ["plug", "socket"], width=64, height=64, fit="letterbox")


@pytest.mark.parametrize("values", [2, 3])
def test_each_box_that_is_left_has_the_points_of_its_own_anchor(open_model, values):
    boxes = torch.cat([torch.rand(200, 2) * 20 + 22, torch.rand(200, 2) * 8 + 4], 1)
    scores, points = torch.rand(200, 2), torch.rand(200, 5, 3) * torch.tensor([64, 64, 1])
    table = torch.cat([boxes, scores, points[..., :values].flatten(1)], 1).T[None]
    found = open_model(Fixed(table), recipe_of(keypoints=5, keypoint_scores=values == 3, iou=0.3)).run(WIDE)["boxes"]
    best, ids = scores.max(1)
    kept = batched_nms(box_convert(boxes, "cxcywh", "xyxy"), best, ids, 0.3)
    wanted = points[kept[best[kept] > 0.25]]
    wanted[..., 0] *= 2
    wanted[..., 1] = (wanted[..., 1] * 2 - 32).clamp(0, 64)
    wanted[..., values:] = 1
    np.testing.assert_allclose([box["keypoints"] for box in found], wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("keypoints", "names"),
    [
        (2, [{}, {}]),
        (["pin", "耳"], [{"name": "pin"}, {"name": "耳"}]),
        ([["a", "b"], ["c", "d"]], [{"name": "c"}, {"name": "d"}]),
    ],
)
def test_json_names_the_points_if_the_recipe_does(open_model, keypoints, names):
    (box,) = open_model(Fixed([[ROW]]), recipe_of(keypoints=keypoints)).examine(WIDE)["json"]["boxes"]
    assert box["keypoints"] == [
        {"x": 20, "y": 12, "score": 0.5} | names[0],
        {"x": 128, "y": 0, "score": 0.25} | names[1],
    ]


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ({}, "output.keypoints is missing, but must be the number of key points"),
        ({"keypoints": []}, "or a list of their names"),
        ({"keypoints": [["a", "b"], ["c"]]}, "each class must have 2 key points"),
        ({"keypoints": [["a", "b"]] * 3}, "names for 3 classes, but the recipe has 2 labels"),
        ({"keypoints": 3, "layout": "end-to-end"}, "with 9 more for each box"),
    ],
)
def test_key_points_that_do_not_suit_the_network_are_refused(open_model, output, words):
    with pytest.raises(SconceError, match=f"^recipe: .*{words}"):
        open_model(Fixed([[ROW]]), recipe_of(**output))


def test_coordinates_are_not_taken_for_scores(open_model):
    with pytest.raises(SconceError, match="the score 30, which is not between 0 and 1"):
        open_model(Fixed([[[*ROW[:6], 10, 20, 30, 40, 50, 60]]]), recipe_of(keypoints=2)).run(WIDE)


@pytest.mark.parametrize("as_web", [False, True])
def test_across_tiles_each_point_comes_from_a_tile_that_sees_it(open_model, as_web):
    image = np.zeros((150, 200), np.uint8)
    image[20:130, 15:170] = 9
    image[[25, 125, 70], [20, 165, 100]] = [200, 201, 202]
    model = open_model(traced(PinFinder(), (1, 1, 48, 64)), tiled("pose", {"keypoints": 3}, pad=0))
    if as_web:
        model.call("web", first_row=0)
        (box,) = [box for result in [*map(model.push, np.split(image, 6)), model.flush()] for box in result["boxes"]]
    else:
        (box,) = model.run(image)["boxes"]
    assert box["bounds"] == [15, 20, 155, 110]
    np.testing.assert_allclose(box["keypoints"], [[20.5, 25.5, 0.8], [165.5, 125.5, 0.8], [100.5, 70.5, 0.8]], 1e-6)
