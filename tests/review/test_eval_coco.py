"""COCO's labels, and the figures that pycocotools gives for them."""

import copy
import json

import numpy as np
import pytest
from made_up import item, judge, row, save, write_run
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from command import sconce

LABELS = ["pit", "scratch"]
CATEGORIES = [{"id": 0, "name": "defects"}, {"id": 7, "name": "Scratch"}, {"id": 3, "name": "pit"}]
IDS = [3, 7]
WIDTH, HEIGHT = 200, 150
KEYS = ["map", "map50", "map75", "map_small", "map_medium", "map_large", "recall"]


def star(rng, centre, radius):
    """It may reach out of the image."""
    angles = np.sort(rng.uniform(0, 2 * np.pi, 9))
    return centre + radius * rng.uniform(0.6, 1, (9, 1)) * np.c_[np.cos(angles), np.sin(angles)]


def encoded(*polygons):
    return rle.merge(rle.frPyObjects([np.ravel(polygon).tolist() for polygon in polygons], HEIGHT, WIDTH))


def plain_counts(mask):
    changes = np.flatnonzero(np.diff(np.r_[0, mask.ravel("F"), 2]))
    return {"size": [HEIGHT, WIDTH], "counts": np.diff(np.r_[0, changes]).tolist()}


def data_set(annotations, images):
    listed = [
        {"id": 100 - i, "file_name": f"C:\\set\\{i}.png", "width": WIDTH, "height": HEIGHT} for i in range(images)
    ]
    numbered = [one | {"id": i + 1} for i, one in enumerate(annotations)]
    return {"images": listed, "categories": CATEGORIES, "annotations": numbered}


def pycocotools(truth, answers, kind, images=None):
    known = COCO()
    known.dataset = copy.deepcopy(truth)
    known.createIndex()
    key = {"segm": "segmentation"}.get(kind, kind)
    bare = [{name: one[name] for name in ("image_id", "category_id", "score", key)} for one in answers]
    figures = COCOeval(known, known.loadRes(bare), kind)
    figures.params.imgIds = images or figures.params.imgIds
    figures.evaluate()
    figures.accumulate()
    figures.summarize()
    return np.where(figures.stats < 0, np.nan, figures.stats)


def figures_of(found, keys=KEYS):
    return np.array([found[key] for key in keys], float)


def test_boxes_and_masks_of_a_split_are_pycocotools(tmp_path, rng):
    truths, answers, rows = [], [], []
    for image in range(16):
        boxes = []
        for number in range(rng.integers(5)):
            k, radius = int(rng.integers(2)), rng.choice([10, 30, 90])
            parts = [star(rng, rng.uniform(20, 130, 2), radius) for _ in range(1 + (number == 1))]
            code, is_crowd = encoded(*parts), number == 3
            outline = [np.ravel(part).tolist() for part in parts]
            if number > 1:
                outline = plain_counts(rle.decode(code)) if is_crowd else code | {"counts": code["counts"].decode()}
            about = {"image_id": 100 - image, "category_id": IDS[k]}
            place = {"bbox": rle.toBbox(code).tolist(), "area": int(rle.area(code)), "iscrowd": int(is_crowd)}
            truths.append(about | place | {"segmentation": outline})
            for _ in range(rng.integers(3) if image < 14 else 0):
                code = encoded(*(part + rng.normal(0, radius / 14, part.shape) for part in parts))
                box, score, file = rle.toBbox(code).tolist(), round(rng.random(), 1), f"{image}.{len(boxes)}.png"
                save(tmp_path / "out" / file, 255 * rle.decode(code))
                boxes.append(item(LABELS, k, score, box) | {"mask": file})
                answers.append(about | {"bbox": box, "score": score, "segmentation": code})
        rows.append(row(f"{image}.png", WIDTH, HEIGHT, boxes=boxes))
    truth = data_set(truths, 16)
    out = write_run(tmp_path / "out", "detect", LABELS, rows[:14], inputs={"count": 14})
    found = judge(out, "--coco", save(tmp_path / "all.json", json.dumps(truth)))

    for key, kind in (("detection", "bbox"), ("instance_masks", "segm")):
        expected = pycocotools(truth, answers, kind, list(range(87, 101)))[[0, 1, 2, 3, 4, 5, 8]]
        np.testing.assert_allclose(figures_of(found[key]), expected, atol=1e-12)
        assert expected[0] > 0.1
    assert found["truth"]["unmatched"] == ["C:/set/14.png", "C:/set/15.png"]


def test_polygons_have_pycocotools_pixels(tmp_path, rng):
    truths, rows = [], []
    for image in range(25):
        polygon = rng.uniform(-30, 230, (rng.integers(3, 8), 2)).round(image % 3)
        truths.append({"image_id": 100 - image, "category_id": 3, "segmentation": [np.ravel(polygon).tolist()]})
        save(tmp_path / f"out/{image}.png", rle.decode(encoded(polygon)))
        rows.append(row(f"{image}.png", WIDTH, HEIGHT, mask=f"{image}.png"))
    out = write_run(tmp_path / "out", "segment", ["background", *LABELS], rows)
    found = judge(out, "--coco", save(tmp_path / "all.json", json.dumps(data_set(truths, 25))))
    assert found["segmentation"]["accuracy"] == 1
    assert found["image_means"]["images"] > 20


def test_key_points_are_pycocotools(tmp_path, rng):
    truths, answers, rows = [], [], []
    for image in range(20):
        boxes = []
        for number in range(rng.integers(1, 5)):
            size, start = rng.choice([45, 140]), rng.uniform(0, 50, 2)
            points, seen = start + rng.uniform(0, size, (17, 2)), rng.integers(0, 3, 17) * (number != 2)
            about, box = {"image_id": 100 - image, "category_id": 3}, [*start, float(size), float(size)]
            marks = {"keypoints": np.c_[points, seen].ravel().tolist(), "num_keypoints": int((seen > 0).sum())}
            truths.append(about | marks | {"bbox": box, "area": 0.6 * size**2, "iscrowd": int(number == 3)})
            for _ in range(25 if image == 4 else rng.integers(3)):
                moved, score = points + rng.normal(0, size * rng.uniform(0, 0.08), (17, 2)), rng.random()
                boxes.append(item(LABELS, 0, score, box) | {"keypoints": [{"x": x, "y": y} for x, y in moved]})
                answers.append(about | {"score": score, "keypoints": np.c_[moved, [1] * 17].ravel().tolist()})
        rows.append(row(f"{image}.png", WIDTH, HEIGHT, boxes=boxes))
    truth = data_set(truths, 20)
    out = write_run(tmp_path / "out", "pose", LABELS, rows)
    found = judge(out, "--coco", save(tmp_path / "all.json", json.dumps(truth)))["keypoints"]
    expected = pycocotools(truth, answers, "keypoints")[:6]
    np.testing.assert_allclose(figures_of(found, [key for key in KEYS if key != "map_small"]), expected, atol=1e-12)
    assert 0.1 < expected[0] < 0.9


ONE = {"image_id": 100, "category_id": 3, "bbox": [1, 1, 9, 9]}


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        (data_set([ONE], 1), "for 1 image (1.png). Give --unlabelled"),
        (data_set([ONE | {"category_id": 0}], 2), 'the model lacks the class "defects"'),
        (data_set([ONE | {"category_id": 9}], 2), 'its class is 9, which is not among "categories"'),
        (data_set([ONE | {"bbox": [1, "1,5", 9, 9]}], 2), 'annotation 1 of C:/set/0.png: "bbox" has "1,5"'),
        (data_set([ONE | {"segmentation": {"size": [HEIGHT, WIDTH], "counts": [9, 10**9]}}], 2), "do not fit"),
        (json.loads(json.dumps(data_set([], 2)).replace("200", "400")), "400 x 150, but 0.png is 200 x 150"),
        ([ONE], 'no list of "images"'),
    ],
)
def test_labels_that_leave_a_doubt_are_refused(tmp_path, truth, words):
    out = write_run(tmp_path / "out", "detect", LABELS, [row(f"{i}.png", WIDTH, HEIGHT, boxes=[]) for i in range(2)])
    assert words in sconce("eval", out, "--coco", save(tmp_path / "a.json", json.dumps(truth)), status=2).stderr
