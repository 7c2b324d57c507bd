"""What the values in a true mask stand for."""

import cv2
import numpy as np
import pytest
from made_up import judge, row, save, write_run
from PIL import Image

from command import sconce

GRADES = ["background", "mild", "moderate", "severe"]
IDS = np.zeros((40, 90), np.uint8)
IDS[5:15, 5:15], IDS[5:10, 40:50], IDS[25, 60:80] = 1, 2, 3
LEVELS = np.uint8([0, 102, 153, 255])


def masked(folder, labels, truths, answers=None, **model):
    made = []
    for name, truth in truths.items():
        save(folder / "masks" / name, truth)
        save(folder / f"out/{name}.png", (answers or {}).get(name, IDS))
        made.append(row(name, 90, 40, mask=f"{name}.png"))
    return write_run(folder / "out", "segment", labels, made, model=model), "--masks", folder / "masks"


def true_pixels(found):
    return {entry["label"]: entry["truth"] for entry in found["segmentation"]["classes"]}


def optimised(levels):
    """With a palette of just its own levels, the brightest first."""
    used, indexes = np.unique(255 - levels, return_inverse=True)
    image = Image.fromarray(np.uint8(indexes).reshape(levels.shape))
    image.putpalette(np.repeat(255 - used, 3).tobytes())
    return image


def test_a_level_for_each_class_is_seen_across_the_masks(tmp_path):
    answers = {"a.png": IDS * (IDS == 1), "b.png": IDS * (IDS > 1), "c.png": IDS * (IDS == 3), "d.png": 0 * IDS}
    truths = {name: LEVELS[ids] for name, ids in answers.items()}
    found = judge(*masked(tmp_path, GRADES, truths | {"b.png": optimised(truths["b.png"])}, answers))
    assert true_pixels(found) == {"background": 4 * IDS.size - 190, "mild": 100, "moderate": 50, "severe": 40}
    assert found["segmentation"]["mean_iou"] == 1
    assert "102 is mild, 153 is moderate, 255 is severe" in found["notes"][0]


@pytest.mark.parametrize(
    ("truth", "values"),
    [
        (np.uint8([0, 255, 102, 153])[IDS], "0,255,102,153"),
        (np.uint8([0, 255, 102, 153])[IDS], "255, 102, 153"),
        (np.uint8([9, 1, 102, 153])[IDS], "5-20=background,1=Mild,102=2,150-160=severe"),
        (np.uint8([[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255]])[IDS], "#FF0000,#00ff00,#0000ff"),
        (optimised(np.uint8([0, 255, 102, 153])[IDS]), "0,255,102,153"),
    ],
)
def test_values_that_are_in_doubt_can_be_given(tmp_path, truth, values):
    arguments = masked(tmp_path, GRADES, {"a.png": truth})
    assert "--mask-values" in sconce("eval", *arguments, status=2).stderr
    assert judge(*arguments, "--mask-values", values)["segmentation"]["mean_iou"] == 1


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ("102=mild,255=severe", "has the value 153, which --mask-values gives no class"),
        ("0,255", "has 2 values"),
        ("102=grave", 'names the class "grave"'),
        ("1-200=mild,153=severe", "comes twice"),
        ("102;153", "a value is a level"),
    ],
)
def test_values_that_leave_a_doubt_are_refused(tmp_path, values, words):
    arguments = masked(tmp_path, GRADES, {"a.png": LEVELS[IDS]})
    assert words in sconce("eval", *arguments, "--mask-values", values, status=2).stderr


def test_no_drawn_pixel_becomes_background_for_a_model_with_one_kind(tmp_path):
    drawn = np.uint8(IDS > 0)
    truths = {
        "patch.png": np.uint8([0, 60, 100, 255])[IDS],
        "line.png": np.uint8([0, 255, 255, 40])[IDS],
        "deep.png": np.uint16([0, 1000, 20000, 65535])[IDS],
        "wide.tif": IDS.astype(np.int32),
        "floats.tif": drawn.astype(np.float32),
        "black stroke.png": np.dstack([0 * drawn] * 3 + [255 * drawn]),
        "white layer.png": np.dstack([0 * drawn + 255, 255 * drawn]),
        "red first.png": Image.fromarray(np.dstack([200 * drawn, 0 * drawn, 0 * drawn])).quantize(2),
    }
    found = judge(*masked(tmp_path, ["defect"], truths, dict.fromkeys(truths, drawn)))
    assert {image["name"]: image["iou"] for image in found["images"]} == dict.fromkeys(truths, 1)


def test_a_soft_edge_is_cut_at_half_of_its_defect_and_counted(tmp_path):
    soft = cv2.GaussianBlur(np.uint8([0, 100, 255, 0])[IDS], (3, 3), 0.6)
    found = judge(*masked(tmp_path, ["defect"], {"a.png": soft}, {"a.png": np.uint8(IDS > 0)}))
    assert true_pixels(found)["defect"] == (soft >= 50).sum() >= 150
    assert f"{((soft > 0) & (soft < 50)).sum()} pixels that are not black" in found["notes"][0]


def test_ids_beside_white_are_not_taken_for_an_edge(tmp_path):
    arguments = masked(tmp_path, ["defect"], {"a.png": np.uint8([0, 1, 2, 255])[IDS]}, {"a.png": np.uint8(IDS > 0)})
    assert "--ignore-id" in sconce("eval", *arguments, status=2).stderr
    assert true_pixels(judge(*arguments, "--ignore-id", 255))["defect"] == 150


def test_the_folder_names_the_class_of_a_mask_of_ones(tmp_path):
    truths = {"mild/a.png": np.uint8(IDS == 1), "severe/a.png": np.uint8(IDS == 3)}
    found = true_pixels(judge(*masked(tmp_path, GRADES, truths)))
    assert (found["mild"], found["severe"]) == (100, 20)


def test_the_background_need_not_be_class_0(tmp_path):
    labels, answer = ["mild", "moderate", "severe", "steel"], {"a.png": (IDS + 3) % 4}
    arguments = masked(tmp_path, labels, answer, answer, background=3)
    assert judge(*arguments)["segmentation"]["background"] == 3
    save(tmp_path / "masks/a.png", IDS)
    assert '"0=steel,1=mild"' in sconce("eval", *arguments, status=2).stderr
    assert judge(*arguments, "--mask-values", "1,2,3,0")["segmentation"]["mean_iou"] == 1


def test_a_mask_that_cannot_be_read_is_not_passed_over(tmp_path):
    assert "b.npy" in sconce("eval", *masked(tmp_path, GRADES, {"a.png": IDS, "b.npy": b"\x93NUMPY"}), status=2).stderr
