import numpy as np
import pytest
from made_up import column, failed, item, judge, row, save, write_run
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from command import sconce

LABELS = ["pit", "scratch", "never found", "never true"]
WIDTH, HEIGHT = 512, 256  # powers of two, so that shares are exact and ties stay ties


def coco(annotations, images):
    made = COCO()
    made.dataset = {
        "images": [{"id": i} for i in range(images)],
        "categories": [{"id": i} for i in range(len(LABELS))],
        "annotations": [
            one | {"id": i + 1, "iscrowd": 0, "area": one["bbox"][2] * one["bbox"][3]}
            for i, one in enumerate(annotations)
        ],
    }
    made.createIndex()
    return made


def some_box(rng):
    return np.r_[rng.integers(0, 100, 2), rng.choice([8, 20, 32, 50, 96, 120], 2)]


@pytest.mark.parametrize("seed", range(3))
def test_figures_are_pycocotools(tmp_path, seed):
    rng = np.random.default_rng(seed)
    truths, answers, rows = [], [], []
    for image in range(60):
        wanted = [(int(rng.integers(3)), some_box(rng)) for _ in range(rng.integers(6))]
        found = [(k, box + rng.integers(-4, 5, 4)) for k, box in wanted if k != 2 for _ in range(rng.integers(3))]
        found += [(rng.choice([0, 1, 3]), some_box(rng)) for _ in range(400 if image == 7 else rng.integers(3))]
        boxes = [item(LABELS, k, round(rng.random(), 2), box) for k, box in found] if image % 20 else []
        rows.append(row(f"{image:02}.png", WIDTH, HEIGHT, boxes=boxes) if image % 20 else failed(f"{image:02}.png"))

        lines = [
            f"{k} {(x + w / 2) / WIDTH} {(y + h / 2) / HEIGHT} {w / WIDTH} {h / HEIGHT}\n" for k, (x, y, w, h) in wanted
        ]
        if lines or image % 2:
            save(tmp_path / f"labels/{image:02}.txt", "".join(lines))
        truths += [{"image_id": image, "category_id": k, "bbox": box.tolist()} for k, box in wanted]
        answers += [
            {"image_id": image, "category_id": one["id"], "score": one["score"], "bbox": list(one.values())[3:]}
            for one in boxes
        ]
    figures = judge(write_run(tmp_path / "out", "detect", LABELS, rows), "--yolo", tmp_path / "labels", status=1)[
        "detection"
    ]

    reference = COCOeval(coco(truths, 60), coco(answers, 60), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    keys = ["map", "map50", "map75", "map_small", "map_medium", "map_large", "recall"]
    np.testing.assert_allclose([figures[key] for key in keys], reference.stats[[0, 1, 2, 3, 4, 5, 8]], atol=1e-12)
    precision = reference.eval["precision"][:, :, :, 0, -1]
    for key, expected in {"ap": precision.mean(axis=(0, 1)), "ap50": precision[0].mean(axis=0)}.items():
        np.testing.assert_allclose(column(figures, key), np.where(expected < 0, np.nan, expected), atol=1e-12)
    assert figures["map"] > 0.02
    assert column(figures, "found").sum() == len(answers)


def one_box(folder, text, labels=LABELS, class_id=1):
    save(folder / "images/val/a.png", b"")
    save(folder / "labels/val/a.txt", text)
    save(folder / "labels/val/classes.txt", "pit\n")
    found = row("a.png", 100, 200, boxes=[item(labels, class_id, 0.9, (20, 80, 60, 40))]) | {"file": "images/val/a.png"}
    return write_run(folder / "out", "detect", labels, [found])


@pytest.mark.parametrize(
    "text", ["1 0.5 0.5 0.6 0.2", "\ufeff\r\n1.0\t5e-1  .5 0.6 0.2 \r\n\r\n", "1 0.2 0.4 0.8 0.45 0.5 0.6\n"]
)
def test_labels_are_found_beside_the_images_as_boxes_or_polygons(tmp_path, text):
    assert judge(one_box(tmp_path, text))["detection"]["map"] == pytest.approx(1)


def test_lines_may_end_in_a_carriage_return(tmp_path):
    assert judge(one_box(tmp_path, 3 * "1 0.5 0.5 0.6 0.2\r"))["detection"]["classes"][0]["truth"] == 3


def test_a_background_class_shifts_the_ids(tmp_path):
    out = one_box(tmp_path, "0 0.5 0.5 0.6 0.2", ["__background__", "pit"])
    assert judge(out)["detection"]["map"] == pytest.approx(1)
    assert judge(out, "--yolo-offset", 0)["detection"]["map"] == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 0,5 0,5 0,6 0,2", '"0,5" is not a number'),
        ("pit 0.5 0.5 0.6 0.2", '"pit" is not a number'),
        ("1 nan 0.5 0.6 0.2", '"nan" is not a number'),
        ("1 50 100 60 40", "50 is not a share of the image's size"),
        ("1 0.5 0.5 0.6 0.2 0.99", "it has 6 numbers"),
        ("4 0.5 0.5 0.6 0.2", "the class is 4, but the model's are 0 to 3"),
    ],
)
def test_a_bad_line_is_named(tmp_path, text, words):
    assert f"a.txt, line 2: {words}" in sconce("eval", one_box(tmp_path, "\n" + text), status=2).stderr


def test_truth_and_images_that_do_not_pair_up_are_reported(tmp_path):
    out = write_run(tmp_path / "out", "detect", LABELS, [row("good/a.png", boxes=[]), row("pit/b.png", boxes=[])])
    flags = ["--yolo", tmp_path / "labels"]
    assert "is not a folder" in sconce("eval", out, *flags, status=2).stderr
    save(tmp_path / "labels/pit/c.txt", "")
    assert "has no label file that is named as an image is" in sconce("eval", out, *flags, status=2).stderr
    save(tmp_path / "labels/good/a.txt", "")
    assert "pit/b.png is not among the good parts, but has no label" in sconce("eval", out, *flags, status=2).stderr
    save(tmp_path / "labels/pit/b.txt", "")
    assert judge(out, *flags, status=1)["truth"]["unmatched"] == [str(tmp_path / "labels/pit/c.txt")]
