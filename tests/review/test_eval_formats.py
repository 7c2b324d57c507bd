"""The same objects as each labelling tool saves them, and the figures for objects."""

import base64
import io
import json

import numpy as np
import pytest
from made_up import column, item, judge, row, save, write_run
from PIL import Image

from command import sconce

LABELS = ["RBC", "WBC", "Platelets"]
CELLS = [(0, 10, 10, 20, 20), (0, 50, 10, 20, 20), (1, 10, 50, 30, 30), (2, 80, 80, 8, 8)]
# A hit, a cell taken for another kind, a hit with an IoU of 2/3, and a false alarm. The platelet is missed.
FOUND = [(0, 0.9, (10, 10, 20, 20)), (1, 0.8, (50, 10, 20, 20)), (1, 0.7, (10, 50, 30, 20)), (0, 0.3, (60, 60, 9, 9))]


def voc(objects, more=""):
    boxes = "".join(
        f"<object><name> {name} </name>{more}<part><name>nucleus</name></part>"
        f"<bndbox><xmin>{x}</xmin><ymin>{y}.0</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>\r\n"
        for name, x, y, w, h in objects
    )
    size = "<size><width>100</width><height>100</height></size>"
    return f'\ufeff<?xml version="1.0"?><annotation verified="no"><!-- <a> -->{size}{boxes}</annotation>'


def shape(label, kind, points, **more):
    return {"label": label, "shape_type": kind, "points": points, "group_id": None} | more


def labelme(*shapes):
    return json.dumps({"shapes": shapes, "imagePath": "..\\a.png", "imageWidth": 100, "imageHeight": 100})


NAMED = [(LABELS[k], *box) for k, *box in CELLS]
COCO = {
    "images": [{"id": "a", "file_name": "a.png"}],
    "categories": [{"id": k + 1, "name": name} for k, name in enumerate(LABELS)],
    "annotations": [{"image_id": "a", "category_id": k + 1, "bbox": box, "segmentation": []} for k, *box in CELLS],
}
SAVED = {
    "labels/a.txt": "".join(
        f"{k} {(x + w / 2) / 100} {(y + h / 2) / 100} {w / 100} {h / 100}\n" for k, x, y, w, h in CELLS
    ),
    "annotations/a.xml": voc(NAMED),
    "images/a.xml": voc(NAMED),
    "images/a.json": labelme(*(shape(name, "rectangle", [[x + w, y], [x, y + h]]) for name, x, y, w, h in NAMED)),
    "images/_annotations.coco.json": json.dumps(COCO),
}


def smear(folder, task="detect", **fields):
    fields = fields or {"boxes": [item(LABELS, *one) for one in FOUND]}
    return write_run(folder / "out", task, LABELS, [row("a.png", 100, 100, **fields)])


@pytest.mark.parametrize("file", SAVED)
def test_each_tools_labels_are_found_and_give_the_same_counts(tmp_path, file):
    save(tmp_path / file, SAVED[file])
    found = judge(smear(tmp_path))
    assert found["objects"]["confusion"] == [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0]]
    np.testing.assert_allclose(column(found["objects"], "precision"), [0.5, 0.5, np.nan])
    np.testing.assert_allclose(column(found["objects"], "recall"), [0.5, 1, 0])
    assert found["detection"]["map50"] == pytest.approx((51 / 101 + 0.5) / 3)


def test_the_overlap_and_the_working_threshold_can_be_set(tmp_path):
    save(tmp_path / "images/a.xml", voc(NAMED))
    out = smear(tmp_path)
    assert [judge(out, "--overlap", least)["objects"]["matched"] for least in (0, 0.66, 0.67)] == [2, 2, 1]
    strict = judge(out, "--threshold", 0.75)["objects"]
    assert (strict["found"], strict["matched"], strict["least_score"]) == (2, 1, 0.75)


def test_a_job_without_pass_or_fail_is_not_called_defective(tmp_path, browser):
    save(tmp_path / "images/a.xml", voc(NAMED))
    out = smear(tmp_path)
    text = sconce("eval", out).stdout
    assert "Found 2 of 4 labelled objects" in text
    browser.open(out / "eval.html")
    for shown in (text, (out / "eval.json").read_text(), browser.value("document.body.innerText")):
        assert not any(word in shown.lower() for word in ("defect", "escape", "reject", "good"))


def test_a_class_that_the_model_lacks_is_named_until_it_is_mapped_or_ignored(tmp_path):
    save(tmp_path / "images/a.xml", voc([("red cell", 10, 10, 20, 20), ("dust", 55, 55, 20, 20)]))
    out = smear(tmp_path)
    assert 'lacks the classes "red cell", "dust", first met in' in sconce("eval", out, status=2).stderr
    objects = judge(out, "--map-classes", "Red_Cell=RBC,dust=ignore")["objects"]
    assert (objects["truth"], objects["matched"], objects["found"]) == (1, 1, 3)


def test_a_difficult_object_counts_neither_way(tmp_path):
    save(tmp_path / "images/a.xml", voc(NAMED, "<difficult>1</difficult>"))
    objects = judge(smear(tmp_path))["objects"]
    assert (objects["truth"], objects["found"]) == (0, 2)


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("a.xml", voc(NAMED).replace("10.0", "10,5"), 'a.xml: <ymin> is "10,5"'),
        ("a.xml", voc(NAMED)[:-9], "a.xml, line 5: it is not XML"),
        ("a.xml", "<annotation>" + "<a>" * 10**5, "nested more than"),
        ("a.json", labelme(shape("RBC", "cuboid", [[1, 1], [2, 2]])), 'a.json: the shape "RBC": it is a "cuboid"'),
    ],
    ids=range(4),
)
def test_a_bad_label_file_is_named(tmp_path, file, text, words):
    save(tmp_path / "images" / file, text)
    assert words in sconce("eval", smear(tmp_path), status=2).stderr


def test_labelmes_shapes_become_a_segmenters_pixels(tmp_path):
    rows, columns = np.mgrid[:100, :100] + 0.5
    patch, answer = io.BytesIO(), np.zeros((100, 100), np.uint8)
    answer[10:20, 10:30], answer[30:40, 10:20], answer[np.hypot(rows - 70, columns - 70) < 20] = 1, 1, 2
    answer[80:84, 5:9] = 2 * np.tri(4)
    Image.fromarray(answer[80:84, 5:9] > 0).save(patch, "PNG")
    text = labelme(
        shape("WBC", "polygon", [[10, 10], [30, 10], [30, 20], [10, 20]], group_id=1),
        shape("WBC", "polygon", [[10, 30], [20, 30], [20, 40], [10, 40]], group_id=1),
        shape("Platelets", "circle", [[70, 70], [70, 90]]),
        shape("Platelets", "mask", [[5, 80], [8, 83]], mask=base64.b64encode(patch.getvalue()).decode()),
        shape("__ignore__", "rectangle", [[50, 0], [100, 10]]),
    )
    save(tmp_path / "images/a.json", text)
    answer[2:8, 60:70] = 1
    save(tmp_path / "out/mask.png", answer)
    found = judge(smear(tmp_path, "segment", mask="mask.png"))
    assert [one["dice"] for one in found["images"][0]["classes"]] == [1, pytest.approx(1, abs=0.01)]
    assert (found["objects"]["truth"], found["objects"]["matched"], found["objects"]["found"]) == (3, 3, 4)


def test_labelmes_points_go_to_their_object_by_name(tmp_path):
    points = [{"x": 12, "y": 14, "name": "head"}, {"x": 25, "y": 28, "name": "tail"}]
    marks = [shape(point["name"], "point", [[point["x"], point["y"]]]) for point in reversed(points)]
    save(tmp_path / "images/a.json", labelme(*marks, shape("RBC", "rectangle", [[10, 10], [30, 30]])))
    out = smear(tmp_path, "pose", boxes=[item(LABELS, *FOUND[0]) | {"keypoints": points}])
    assert judge(out, "--sigmas", 0.01)["keypoints"]["recall"] == 1


def corners(x, y, width, height, angle):
    turn = np.radians(angle)
    sides = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) * [[width], [height]]
    return [x, y] + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2 @ sides


def yolo_scenes(task):
    """For each image: the lines of its label file, and the boxes of its row. The images are 640 x 320."""
    rng = np.random.default_rng(5)
    for _ in range(30):
        lines, boxes = [], []
        for _ in range(rng.integers(6)):
            k, true = rng.integers(3), rng.uniform([80, 80, 20, 20, -90], [560, 240, 90, 90, 90])
            points = true[:2] + rng.uniform(-0.5, 0.5, (5, 2)) * true[2:4]
            numbers = np.ravel(true[:4].reshape(2, 2) / [640, 320])
            if task == "obb":
                numbers = np.ravel(corners(*true) / [640, 320])
            if task == "pose":
                numbers = np.r_[numbers, np.c_[points / [640, 320], rng.integers(0, 3, 5)].ravel()]
            lines.append(" ".join(map(str, [k, *numbers])))
            for _ in range(rng.integers(3)):
                seen = true + rng.normal(0, [3, 3, 4, 4, 8])
                box = item(
                    LABELS, k if rng.random() < 0.9 else 0, rng.random(), [*seen[:2] - seen[2:4] / 2, *seen[2:4]]
                )
                if task == "obb":
                    box["rotated"] = dict(zip(["center_x", "center_y", "width", "height", "angle"], seen, strict=True))
                if task == "pose":
                    box["keypoints"] = [{"x": x, "y": y, "score": 1} for x, y in points + rng.normal(0, 6, (5, 2))]
                boxes.append(box)
        yield lines, boxes


# mAP, mAP50 and mAP75 from Ultralytics 8.4.190 for those scenes: its validators' matching, and then ap_per_class.
ULTRALYTICS = {
    "detect": [0.393748, 0.6393613, 0.4651583],
    "obb": [0.4832279, 0.6393613, 0.5724096],
    "pose": [0.3594755, 0.5382573, 0.4243807],
}


@pytest.mark.parametrize("task", ULTRALYTICS)
def test_yolos_labels_give_ultralytics_figures(tmp_path, task):
    rows = []
    for number, (lines, boxes) in enumerate(yolo_scenes(task)):
        save(tmp_path / f"labels/{number}.txt", "\n".join(lines))
        rows.append(row(f"{number}.png", 640, 320, boxes=boxes))
    found = judge(write_run(tmp_path / "out", task, LABELS, rows))
    figures = (
        found["detection"]["ultralytics"] if task == "detect" else found.get("keypoints") or found["rotated_boxes"]
    )
    assert [figures[key] for key in ("map", "map50", "map75")] == pytest.approx(ULTRALYTICS[task], abs=1e-6)


def test_rotated_boxes_overlap_as_rectangles_and_not_as_their_bounds(tmp_path):
    def drawn(angle):
        place = {"center_x": 50, "center_y": 50, "width": 40, "height": 10, "angle": angle}
        return item(LABELS, 0, 0.9, (32, 32, 36, 36)) | {"rotated": place}

    turned = f"<robndbox><cx>50</cx><cy>50</cy><w>40</w><h>10</h><angle>{np.pi / 4}</angle></robndbox>"
    save(tmp_path / "images/a.xml", voc([("RBC", 32, 32, 36, 36)], turned))
    same, crossed = smear(tmp_path / "x", "obb", boxes=[drawn(-135)]), smear(tmp_path, "obb", boxes=[drawn(-45)])
    assert judge(same, "--voc", tmp_path / "images", "--overlap", 0.999)["objects"]["matched"] == 1
    assert [judge(crossed, "--overlap", least)["objects"]["matched"] for least in (1 / 7 - 1e-4, 1 / 7 + 1e-4)] == [
        1,
        0,
    ]
    assert "has an IoU of 0.142" in sconce("diff", same, crossed, status=1).stdout
    sconce("diff", same, smear(tmp_path / "y", "obb", boxes=[drawn(45)]))


def test_diff_names_a_key_point_that_moved(tmp_path):
    def posed(name, x, hidden):
        points = [{"x": x, "y": 12, "score": 0.9, "name": "tip"}, {"x": hidden, "y": 0, "score": 0.1}]
        return smear(tmp_path / name, "pose", boxes=[item(LABELS, *FOUND[0]) | {"keypoints": points}])

    first, second = posed("a", 12, 0), posed("b", 15, 90)
    assert "key point tip of RBC 0.900 at (10, 10) moved by 3.0" in sconce("diff", first, second, status=1).stdout
    sconce("diff", first, second, "--distance", 3)
