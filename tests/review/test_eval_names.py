"""The lists of class names that lie beside the truth."""

import json

import numpy as np
import pytest
import yaml
from made_up import item, judge, row, save, write_run

from command import sconce

MODEL = ["pit", "划痕 é", "it's: a #1"]
TRUTH = [MODEL[2], MODEL[0], MODEL[1]]
LINES = "\n".join(TRUTH)
DATA = {"path": "..", "train": ["a", "b"], "download": "x = 1\nnames: [no]\n", "roboflow": {"names": ["no"]}, "nc": 3}
NUMBERED = dict(enumerate(TRUTH))


def detected(folder, images="images/val", labels=MODEL):
    """The model finds each of three boxes, which the label file counts in the order of TRUTH."""
    save(folder / images / "a.png", b"")
    text = "".join(f"{TRUTH.index(name)} {0.2 + 0.3 * i} 0.5 0.2 0.2\n" for i, name in enumerate(MODEL))
    save(folder / images.replace("images", "labels") / "a.txt", text)
    boxes = [item(labels, labels.index(name), 0.9, (10 + 30 * i, 40, 20, 20)) for i, name in enumerate(MODEL)]
    return write_run(folder / "out", "detect", labels, [row("a.png", 100, 100, boxes=boxes, file=f"{images}/a.png")])


@pytest.mark.parametrize(
    ("images", "file", "text"),
    [
        ("images/val", "labels/val/classes.txt", LINES),
        ("images/val", "labels/classes.txt", "\ufeff" + LINES.replace("\n", " \r\n") + "\r\n\r\n"),
        ("images", "classes.txt", LINES.replace("pit", "PIT").encode("utf-16")),
        ("images", "obj.names", "".join(f"{i}: {name}\n" for i, name in NUMBERED.items())),
        ("images/val", "data.yaml", yaml.dump(DATA | {"names": TRUTH})),
        ("images/val", "parts.yml", yaml.dump(DATA | {"names": NUMBERED}, allow_unicode=True, explicit_start=True)),
        ("valid/images", "data.yaml", f"# names: [no]\nnc: 3\nnames: {TRUTH} # three\n"),
        ("images", "data.yaml", yaml.dump(DATA | {"names": NUMBERED}, default_flow_style=True, width=20)),
        ("images", "data.yaml", yaml.dump(DATA | {"names": TRUTH}, width=5, indent=4, default_style='"')),
        ("images", "data.yaml", json.dumps(DATA | {"names": NUMBERED}, indent=1)),
        ("images", "data.yaml", f"names:\n  2: 划痕\n    é\n\n  # a pit\n  '1': pit # round\n  0: {TRUTH[0]!r}\nnc: 3"),
        ("images", "data.yaml", f"all: &all {TRUTH}\nnames: *all"),
        ("set/images/val", "data.yaml", f"path: set\nnames:\n  {TRUTH}"),
    ],
)
def test_classes_are_matched_by_name(tmp_path, images, file, text):
    if file.endswith("ml"):
        names = yaml.safe_load(text)["names"]
        assert (names if isinstance(names, list) else [names[key] for key in sorted(names, key=int)]) == TRUTH
    save(tmp_path / file, text)
    found = judge(detected(tmp_path, images), cwd=tmp_path)
    assert (found["detection"]["map50"], found["truth"]["names"]) == (pytest.approx(1), [file])


def test_names_need_not_be_all_of_the_models_nor_all_in_use(tmp_path):
    save(tmp_path / "classes.txt", LINES + "\ndog\n")
    found = judge(detected(tmp_path, labels=["__background__", "crack", *MODEL]))
    assert found["detection"]["map50"] == pytest.approx(1)


def test_without_names_another_order_is_pointed_out(tmp_path):
    out = detected(tmp_path / "set")
    save(tmp_path / "data.yaml", "path: other\nnames: [dog]")
    assert "Found only as another class: 3 of 3" in judge(out)["notes"][0]
    assert judge(out, "--names", save(tmp_path / "mine.txt", LINES))["detection"]["map50"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"classes.txt": LINES.replace("pit", "dent")}, 'class 1 is "dent" in classes.txt'),
        ({"classes.txt": "\n".join(TRUTH[:2])}, "the class is 2, which has no name"),
        ({"classes.txt": LINES.replace("\n", "\n\n", 1)}, "line 2 is empty"),
        ({"labels/classes.txt": LINES, "data.yaml": f"names: {MODEL}"}, 'but "pit" in data.yaml'),
        ({"data.yaml": "names: others"}, 'at line 1, "names" is not a list'),
        ({"data.yaml": "names: [pit,\n"}, "at line 2, it is not YAML"),
        ({"data.yaml": "names:\n  0: pit\n  0: dent"}, "has class 0 twice"),
        ({"data.yaml": "names:\n- 0: pit\n- 1: dent"}, "not like the others"),
    ],
)
def test_classes_that_cannot_be_matched_are_refused(tmp_path, files, words):
    for name, text in files.items():
        save(tmp_path / name, text)
    assert words in sconce("eval", detected(tmp_path), status=2, cwd=tmp_path).stderr


def test_keypoints_are_not_taken_for_a_polygon(tmp_path):
    out = detected(tmp_path)
    save(tmp_path / "data.yaml", f"kpt_shape: [1, 2]\nnames: {TRUTH}")
    labels = tmp_path / "labels/val/a.txt"
    save(labels, labels.read_text().replace("\n", " 0.9 0.9\n"))
    assert judge(out)["detection"]["map50"] == pytest.approx(1)


@pytest.mark.parametrize("text", ["pit\nscratch", "__ignore__\n_background_\npit\nscratch"])
def test_the_ids_of_masks_are_matched_by_name_too(tmp_path, text):
    save(tmp_path / "class_names.txt", text)
    save(tmp_path / "masks/a.png", np.uint8([[0, 1, 2, 2]]))
    save(tmp_path / "out/mask.png", np.uint8([[0, 2, 1, 1]]))
    out = write_run(tmp_path / "out", "segment", ["background", "scratch", "pit"], [row("a", 4, 1, mask="mask.png")])
    assert judge(out, "--masks", tmp_path / "masks")["segmentation"]["mean_iou"] == 1


def test_a_labelled_box_is_a_defect_for_a_model_without_classes(tmp_path):
    save(tmp_path / "labels/a.txt", "0 0.5 0.5 0.2 0.2")
    out = write_run(tmp_path / "out", "anomaly", [], [row("a", anomaly_score=0.9), row("b", anomaly_score=0.1)])
    assert [image["outcome"] for image in judge(out, "--yolo", tmp_path / "labels")["images"]] == ["caught", "passed"]
