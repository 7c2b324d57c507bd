"""Pipelines, beside the same chain written in Python."""

import json
import math
import re

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn
from torchvision.ops import box_convert, nms

import marks
import reference
from command import DEMO, rows, sconce
from driver import ROOT, Frame, SconceError

TRAY = ROOT / "models" / "tray"
BOXES, REGIONS, THE_FRAME = 5, 2, [0, -1]
FINDER = reference.recipe("detect", {"layout": "boxes"}, ["even", "odd"], color="gray")
LEVELS = reference.recipe("segment", labels=["none", "one", "two"], color="gray")
GRADER = reference.recipe("classify", {"top": 2}, color="gray", width=12, height=10)


def grader():
    torch.manual_seed(3)
    return nn.Sequential(nn.Flatten(), nn.Linear(120, 4))


@pytest.fixture
def open_pipeline(open_model, tmp_path):
    """A stage's model is a module and its recipe."""

    def open_one(*stages, options=""):
        listed = []
        for stage in stages:
            module, recipe = stage["model"]
            listed.append(stage | {"model": reference.save(module, tmp_path / f"{len(listed)}.pt", recipe).name})
        (tmp_path / "流程.json").write_text(json.dumps({"format": 1, "stages": listed}))
        return open_model(tmp_path / "流程.json", options=options)

    return open_one


def window(bounds, margin, shape, share=0.0):
    x, y, width, height = bounds
    across, down = margin + share * width, margin + share * height
    rows_ = slice(max(math.floor(y - down), 0), min(math.ceil(y + height + down), shape[0]))
    return rows_, slice(max(math.floor(x - across), 0), min(math.ceil(x + width + across), shape[1]))


def assert_graded(classes, parent, image, module=None, recipe=GRADER):
    wanted = reference.infer(module or grader(), image, recipe)[0].softmax(0).topk(recipe["output"]["top"])
    found = [item for item in classes if item["parent"] == parent]
    assert [item["id"] for item in found] == wanted.indices.tolist()
    assert [item["score"] for item in found] == pytest.approx(wanted.values.tolist(), abs=1e-4)


def load(path):
    files = {"sconce.json": ""}
    return torch.jit.load(path, _extra_files=files), json.loads(files["sconce.json"])


def test_the_example_gives_what_the_same_chain_gives_in_python(open_model):
    image = np.asarray(Image.open(TRAY / "tray.png"))
    result = open_model(TRAY / "pipeline.json").examine(image)

    finder, recipe = load(TRAY / "finder.pt")
    cells = reference.infer(finder, image, recipe)[0].T
    cells = cells[cells[:, 4] > 0.5]
    scale = torch.tensor([image.shape[1] / recipe["input"]["width"], image.shape[0] / recipe["input"]["height"]] * 2)
    corners = box_convert(cells[:, :4], "cxcywh", "xyxy")
    boxes = box_convert(corners[nms(corners, cells[:, 4], 0.3)] * scale, "xyxy", "xywh").tolist()
    np.testing.assert_allclose([box["bounds"] for box in result["boxes"]], boxes, atol=0.1)

    whole_mask = np.zeros_like(image)
    for index, box in enumerate(boxes):
        place = window(box, 16, image.shape)
        mask = reference.infer(load(DEMO)[0], image[place], load(DEMO)[1])[0].argmax(0).numpy().astype(np.uint8)
        whole_mask[place] |= mask
        wanted = [
            [level, x + place[1].start, y + place[0].start, *rest]
            for level in (1, 2)
            for x, y, *rest in cv2.connectedComponentsWithStats((mask == level).astype(np.uint8))[2][1:].tolist()
        ]
        own = [region for region in result["regions"] if region["parent"] == [BOXES, index]]
        assert sorted([region["id"], *region["bounds"], region["area"]] for region in own) == sorted(wanted)
        assert_graded(result["classes"], [BOXES, index], (mask > 0).astype(np.uint8) * 255, *load(TRAY / "grader.pt"))
    np.testing.assert_array_equal(result["mask"], whole_mask)
    assert [mask is not None for mask in result["stage_masks"]] == [False, True, False]


def test_from_the_command_line_the_example_grades_the_parts_as_they_were_drawn(tmp_path):
    Image.fromarray(np.full((432, 1632), 40, np.uint8)).save(tmp_path / "empty.png")
    tray, empty = rows(sconce("run", TRAY / "pipeline.json", TRAY / "tray.png", tmp_path, "--isolate").stdout)
    grades = {tray["boxes"][item["parent"]["index"]]["x"] // 544: item["label"] for item in tray["classes"]}
    assert grades == {0: "scratched", 1: "good", 2: "pitted"}
    assert sorted(region["label"] for region in tray["regions"]) == ["pit"] * 4 + ["scratch"] * 2
    assert {region["stage"] for region in tray["regions"]} == {"defects"}
    assert (empty["status"], empty["boxes"], empty["regions"], empty["classes"]) == ("ok", [], [], [])
    assert [[reason["rule"] for reason in row["reasons"]] for row in (tray, empty)] == [
        ["scratched part"],
        ["empty tray"],
    ]
    assert re.search(
        r"Stage +grade: grader.pt, on the mask of defects", sconce("inspect", TRAY / "pipeline.json").stdout
    )


@pytest.mark.parametrize("batch", [1, 8])
def test_crops_are_filtered_given_a_margin_and_kept_inside_the_region_of_interest(open_pipeline, rng, batch):
    filters = {"labels": ["odd"], "min_score": 0.705, "margin": "25%", "batch": batch}
    model = open_pipeline(
        {"name": "grade", "model": (grader(), GRADER), "from": "find", "take": "boxes"} | filters,
        {"name": "find", "model": (marks.MarkFinder(), FINDER)},
    )
    inner = marks.scatter_marks(rng, 300, 200)
    image = np.pad(inner, ((7, 9), (11, 5)), constant_values=200)
    result = model.examine(Frame(np.dstack([image] * 3), "BGR8", padding=3, upward=True, roi=(11, 7, 300, 200)))
    taken = [
        (i, box)
        for i, (level, box) in enumerate(zip(np.unique(inner)[1:], marks.true_boxes(inner), strict=True))
        if level % 2 and level < 30
    ]
    assert len(result["classes"]) == 2 * len(taken) > 16
    for index, box in taken:
        assert_graded(result["classes"], [BOXES, index], inner[window(box, 0, inner.shape, 0.25)])
    assert {(box["stage"], *box["parent"]) for box in result["boxes"]} == {(1, *THE_FRAME)}
    assert {item["stage"] for item in result["classes"]} == {0}


def test_regions_give_crops_or_their_masks_and_a_mask_gives_the_chosen_labels(open_pipeline, rng):
    graded = {"model": (grader(), GRADER), "from": "levels"}
    model = open_pipeline(
        {"name": "levels", "model": (marks.Levels(), LEVELS)},
        graded | {"name": "pixels", "take": "regions", "top": 3, "margin": 2},
        graded | {"name": "shapes", "take": "regions", "labels": ["two"], "top": 2, "margin": 4, "as": "mask"},
        graded | {"name": "all", "take": "mask", "labels": ["one"]},
    )
    image = marks.blobs(rng, 90, 70)
    result = model.examine(image)
    regions = result["regions"]
    by_stage = [[item for item in result["classes"] if item["stage"] == stage] for stage in range(4)]
    assert [len(classes) for classes in by_stage] == [0, 6, 4, 2]
    for index in range(3):
        assert_graded(by_stage[1], [REGIONS, index], image[window(regions[index]["bounds"], 2, image.shape)])
    for index in [i for i, region in enumerate(regions) if region["id"] == 2][:2]:
        crop = image[window(regions[index]["bounds"], 4, image.shape)]
        assert_graded(by_stage[2], [REGIONS, index], (crop == 2).astype(np.uint8) * 255)
    assert_graded(by_stage[3], THE_FRAME, (image == 1).astype(np.uint8) * 255)


def test_a_box_can_be_graded_by_its_own_mask(open_pipeline, rng):
    cutter = marks.MarkCutter(), reference.recipe("detect", {"layout": "torchvision"}, color="gray")
    stage = {"name": "grade", "model": (grader(), GRADER), "from": "cut", "take": "boxes", "as": "mask", "margin": 9}
    image = marks.scatter_marks(rng, 150, 120)
    result = open_pipeline({"name": "cut", "model": cutter}, stage).examine(image)
    for index, (level, box) in enumerate(zip(np.unique(image)[1:], marks.true_boxes(image), strict=True)):
        assert result["boxes"][index]["area"] == (image == level).sum()
        assert_graded(
            result["classes"], [BOXES, index], (image[window(box, 9, image.shape)] == level).astype(np.uint8) * 255
        )


def test_boxes_within_boxes_are_in_the_frames_pixels_and_name_their_parents(open_pipeline):
    image = np.zeros((100, 200), np.uint8)
    image[10:60, 20:90], image[30:90, 120:180], image[20:30, 40:55], image[50:58, 130:136] = 1, 3, 2, 4
    finder = marks.MarkFinder(), FINDER
    result = open_pipeline(
        {"name": "outer", "model": finder},
        {"name": "inner", "model": finder, "from": "outer", "take": "boxes", "labels": ["odd"]},
        {
            "name": "grade",
            "model": (grader(), GRADER),
            "from": "inner",
            "take": "boxes",
            "labels": ["even"],
            "margin": 1,
        },
    ).examine(image)
    inner = [(box["bounds"], box["parent"]) for box in result["boxes"] if box["stage"] == 1 and box["label"] == "even"]
    assert inner == [([40, 20, 15, 10], [BOXES, 0]), ([130, 50, 6, 8], [BOXES, 2])]
    assert_graded(result["classes"], [BOXES, 5], image[19:31, 39:56])
    assert_graded(result["classes"], [BOXES, 7], image[49:59, 129:137])
    assert result["json"]["classes"][0]["parent"] == {"list": "boxes", "index": 5}


def test_a_stage_takes_another_networks_raw_output(open_pipeline, rng):
    body, head = nn.Conv2d(1, 3, 3, padding=1), nn.Sequential(nn.Flatten(), nn.Linear(360, 5))
    body_recipe = reference.recipe("segment", color="gray", width=12, height=10)
    takes_logits = {"format": 1, "task": "classify", "warm_up": [[1, 3, 10, 12]], "output": {"top": 2}}
    model = open_pipeline(
        {"name": "find", "model": (marks.MarkFinder(), FINDER)},
        {"name": "body", "model": (body, body_recipe), "from": "find", "take": "boxes", "top": 5, "batch": 4},
        {"name": "head", "model": (head, takes_logits), "from": "body", "take": "tensor"},
        {
            "name": "raw",
            "model": (head, takes_logits | {"task": "raw", "output": {}}),
            "from": "body",
            "take": "tensor",
        },
    )
    image = marks.scatter_marks(rng, 200, 150)
    result = model.examine(image)
    for index, box in enumerate(marks.true_boxes(image)[:5]):
        crop = image[window(box, 0, image.shape)]
        assert_graded(result["classes"], [BOXES, index], crop, nn.Sequential(body, head))
        wanted = reference.infer(nn.Sequential(body, head), crop, body_recipe)
        np.testing.assert_allclose(result["tensors"][f"raw/{index}/output"], wanted, atol=1e-5)


def test_tensors_beyond_their_share_of_the_memory_limit_wait_on_the_host(open_pipeline, rng):
    """Each takes 1 MB, and a sixteenth of the limit is 2.5 MB."""
    body, head = nn.Conv2d(1, 16, 1), nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    body_recipe = reference.recipe("segment", {"mask": False, "regions": False}, color="gray", width=128, height=128)
    takes_logits = {"format": 1, "task": "classify", "warm_up": [[1, 16, 128, 128]], "output": {"top": 2}}
    model = open_pipeline(
        {"name": "find", "model": (marks.MarkFinder(), FINDER)},
        {"name": "body", "model": (body, body_recipe), "from": "find", "take": "boxes", "top": 5},
        {"name": "head", "model": (head, takes_logits), "from": "body", "take": "tensor"},
        options="memory_limit=40MB",
    )
    image = marks.scatter_marks(rng, 200, 150)
    classes = model.examine(image)["classes"]
    for index, box in enumerate(marks.true_boxes(image)[:5]):
        crop = image[window(box, 0, image.shape)]
        assert_graded(classes, [BOXES, index], crop, nn.Sequential(body, head), body_recipe | {"output": {"top": 2}})


class TwoViews(nn.Module):
    def forward(self, image):
        return image, 1 - image


def test_a_stage_must_name_its_tensor_where_several_would_suit(open_pipeline):
    body = {"name": "body", "model": (TwoViews(), reference.recipe("raw", color="gray", width=12, height=10))}
    takes_image = {"format": 1, "task": "raw", "warm_up": [[1, 1, 10, 12]]}
    head = {"name": "head", "model": (nn.Identity(), takes_image), "from": "body", "take": "tensor"}
    with pytest.raises(SconceError, match=r"several outputs of 0\.pt would suit it: 0, 1"):
        open_pipeline(body, head)
    result = open_pipeline(body, head | {"tensor": 1}).examine(np.zeros((10, 12), np.uint8))
    np.testing.assert_array_equal(result["tensors"]["head/output"], np.ones((1, 1, 10, 12)))


def test_a_class_that_lies_under_a_better_one_is_still_in_its_mask(open_pipeline):
    layers = nn.Conv2d(1, 2, 1)
    layers.weight.data, layers.bias.data = torch.tensor([20.0, 8]).view(2, 1, 1, 1), torch.tensor([-10.0, -4])
    recipe = reference.recipe("segment", {"multi_label": True, "activation": "sigmoid"}, ["weld", "pore"], color="gray")
    model = open_pipeline(
        {"name": "layers", "model": (layers, recipe)},
        {"name": "grade", "model": (grader(), GRADER), "from": "layers", "take": "mask", "labels": ["pore"]},
    )
    image = np.zeros((20, 24), np.uint8)
    image[3:15, 5:11] = 255
    assert_graded(model.examine(image)["classes"], THE_FRAME, image)


def test_a_tiled_stage_feeds_an_anomaly_stage(open_pipeline, rng):
    model = open_pipeline(
        {"name": "find", "model": (marks.MarkFinder(), marks.tiled("detect", {"layout": "boxes"}))},
        {
            "name": "heat",
            "model": (nn.ReLU(), marks.tiled("anomaly", {"threshold": 0.001})),
            "from": "find",
            "take": "boxes",
        },
    )
    image = marks.scatter_marks(rng, 260, 200)
    result = model.examine(image)
    levels = np.unique(image)[1:]
    assert [item["score"] for item in result["classes"]] == pytest.approx(levels / 255)
    assert [region["bounds"] for region in result["regions"]] == marks.true_boxes(image)
    np.testing.assert_array_equal(result["mask"], image > 0)
    assert result["json"]["anomaly_score"] == pytest.approx(levels[-1] / 255)


def test_finding_nothing_is_a_normal_result(open_model):
    result = open_model(TRAY / "pipeline.json").run(np.full((432, 1632), 40, np.uint8))
    assert (result["boxes"], result["regions"], result["classes"]) == ([], [], [])
    assert result["mask"].shape == (432, 1632)
    assert not result["mask"].any()


class NanOnThrees(nn.Module):
    def forward(self, image):
        return (0 / ((image * 255).round() - 3)).sum((2, 3))


def test_an_error_in_one_crop_names_the_stage_and_fails_only_that_frame(open_pipeline):
    stage = {
        "name": "grade",
        "model": (NanOnThrees(), reference.recipe("classify", {"activation": "none"}, color="gray")),
        "from": "find",
        "take": "boxes",
    }
    model = open_pipeline({"name": "find", "model": (marks.MarkFinder(), FINDER)}, stage)
    with pytest.raises(SconceError, match=r'inference: stage "grade": .*NaN'):
        model.run(np.array([[1, 0, 3]], np.uint8))
    assert len(model.run(np.array([[1, 0, 2]], np.uint8))["classes"]) == 2
