"""Whether the model fired at the defect, for models and for pipelines."""

import json

import numpy as np
import pytest
import torch
from made_up import item, judge, row, save, write_run
from sklearn import metrics

import reference
from command import sconce


def picture(*patches):
    pixels = np.zeros((64, 64), np.uint8)
    for rows, columns, level in patches:
        pixels[slice(*rows), slice(*columns)] = level
    return pixels


DEFECT = picture(((40, 50), (40, 50), 255))
IMAGES = {
    "around.png": picture(((20, 62), (20, 62), 255), ((22, 60), (22, 60), 0)),
    "beside.png": picture(((40, 50), (51, 54), 255)),
    "clean.png": picture(),
    "far.png": picture(((4, 14), (4, 14), 255)),
    "on.png": picture(((45, 55), (40, 50), 255)),
    "weak.png": picture(((4, 14), (4, 14), 255), ((42, 46), (42, 46), 140)),
}
OUTCOMES = ["rejected_elsewhere", "caught", "passed", "rejected_elsewhere", "caught"]


def outcomes(found):
    return [image["outcome"] for image in found["images"]]


@pytest.fixture
def parts(tmp_path):
    for name, pixels in IMAGES.items():
        save(tmp_path / "images" / name, pixels)
        save(tmp_path / "masks" / name, DEFECT * (name != "clean.png"))
    return tmp_path


def model(folder, task):
    output = {"activation": "none"} if task == "segment" else {"threshold": 0.5}
    recipe = reference.recipe(task, output, ["pit"], color="gray")
    return reference.save(torch.nn.Identity(), folder / "bright.pt", recipe)


@pytest.mark.parametrize("task", ["segment", "anomaly"])
def test_a_part_is_caught_only_by_what_lies_at_its_defect(parts, task):
    found = judge(model(parts, task), parts / "images", "--out", parts / "out", "--threshold", 0.8)
    assert outcomes(found) == [*OUTCOMES, "rejected_elsewhere"]
    assert (found["thresholds"]["chosen"]["escapes"], found["thresholds"]["chosen"]["rejected_elsewhere"]) == (0, 3)
    assert "3 parts (around.png, far.png, weak.png)" in found["notes"][-1]
    assert outcomes(judge(parts / "out", "--threshold", 0.52)) == [*OUTCOMES, "caught"]


def test_boxes_and_verdicts_are_held_against_the_labelled_box(tmp_path):
    on, far = item(["pit"], 0, 0.4, (28, 20, 8, 8)), item(["pit"], 0, 0.9, (0, 0, 8, 8))

    def part(name, *blamed):
        save(tmp_path / f"labels/{name}.txt", "0 0.5 0.5 0.1 0.1")
        reasons = [{"rule": "pit", "text": "", "item": {"list": "boxes", "index": index}} for index in blamed]
        return row(name, boxes=[far, on], verdict="fail", reasons=reasons)

    rows = [part("a", 0), part("b", 0, 1), row("c", boxes=[], verdict="pass")]
    arguments = [write_run(tmp_path / "out", "detect", ["pit"], rows), "--yolo", tmp_path / "labels"]
    found = judge(*arguments, "--threshold", 0.5)
    assert (outcomes(found)[:2], found["verdicts"]["rejected_elsewhere"]) == (["rejected_elsewhere"] * 2, 1)
    found = judge(*arguments)
    assert (outcomes(found), found["thresholds"]["chosen"]["threshold"]) == (["caught", "caught", "passed"], 0.3)
    save(tmp_path / "labels/a.txt", "0 0.9 0.9 0.1 0.1")
    assert "with 1 part rejected only by chance" in judge(*arguments)["thresholds"]["choice"]


def test_a_pipelines_pixels_are_those_of_the_stage_that_marks_the_defects(parts):
    everything = reference.recipe("segment", {"activation": "none"}, ["part"], color="gray", mean=-1, std=2.5)
    everything["output"]["threshold"] = 0.1
    stages = [
        {"name": "pits", "model": str(model(parts, "segment")), "from": "parts", "take": "regions"},
        {"name": "parts", "model": "bright.pt", "recipe": everything},
    ]
    save(parts / "line.json", json.dumps({"stages": stages, "rules": {"fail_if": [{"label": "pit"}]}}))
    found = judge(parts / "line.json", parts / "images", "--out", parts / "out")
    truth = np.ravel([DEFECT * (name != "clean.png") for name in IMAGES]) > 0
    answer = np.ravel(list(IMAGES.values())) > 127
    assert (found["stage"], outcomes(found)) == ("pits", [*OUTCOMES, "caught"])
    assert found["segmentation"]["mean_dice"] == pytest.approx(metrics.f1_score(truth, answer))
    other = judge(parts / "out", "--stage", "parts")
    assert other["segmentation"]["mean_iou"] == pytest.approx(truth.mean())
    assert "are pits, parts" in sconce("eval", parts / "out", "--stage", "pit", status=2).stderr


def test_a_grade_is_no_better_placed_than_the_mask_that_it_is_of(tmp_path):
    stages = [
        {"name": "parts", "task": "detect", "labels": ["part"], "from": None},
        {"name": "pits", "task": "segment", "labels": ["pit"], "from": "parts"},
        {"name": "grade", "task": "classify", "labels": ["bad"], "from": "pits"},
    ]
    inside = {"parent": {"list": "boxes", "index": 0}}
    rows = [
        row(name, 64, 64, verdict="fail", reasons=[{"rule": "", "text": "", "item": {"list": "classes", "index": 0}}])
        | {
            "boxes": [item(["part"], 0, 1, (0, 0, 64, 64)) | {"stage": "parts"}],
            "regions": [item(["", "pit"], 1, 1, (x, x, 4, 4)) | inside | {"stage": "pits"}],
            "classes": [item(["bad"], 0, 1) | inside | {"stage": "grade"}],
        }
        for name, x in (("far", 4), ("on", 42))
    ]
    for name in ("far", "on"):
        save(tmp_path / f"masks/{name}.png", DEFECT)
    out = write_run(tmp_path / "out", "pipeline", [], rows, model={"stages": stages})
    assert outcomes(judge(out, "--masks", tmp_path / "masks")) == ["rejected_elsewhere", "caught"]


def test_a_pipeline_says_when_it_compares_no_pixels(tmp_path):
    save(tmp_path / "masks/a.png", DEFECT)
    stages = [{"name": name, "task": "segment", "labels": [name], "from": None} for name in ("pits", "cracks")]
    out = write_run(tmp_path / "out", "pipeline", [], [row("a", 64, 64, verdict="pass")], model={"stages": stages})
    found = judge(out, "--masks", tmp_path / "masks")
    assert (outcomes(found), "segmentation" in found) == (["escape"], False)
    assert "No pixels were compared" in found["notes"][0]
