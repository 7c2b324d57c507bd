import json
import resource

import numpy as np
import pytest
import torch
from made_up import failed, item, ranked, row, save, write_run
from torchvision.ops import box_convert, box_iou

from command import DEMO, PROGRAM, SAMPLES, sconce

LABELS = ["background", "scratch", "pit"]


def differences(first, second, *flags, status=1):
    found = json.loads(sconce("diff", first, second, "--json", *flags, status=status).stdout)
    return found, [
        (image["name"], one["kind"], one["text"]) for image in found["images"] for one in image["differences"]
    ]


def test_a_run_agrees_with_itself_and_not_with_another_recipe(tmp_path):
    recipe = {"task": "segment", "input": {"color": "gray", "fit": "none", "mean": 0.5, "std": 1.5}, "labels": LABELS}
    sconce("run", DEMO, SAMPLES, "--out", tmp_path / "a")
    sconce("run", DEMO, SAMPLES, "--out", tmp_path / "b", "--recipe", save(tmp_path / "dim.json", json.dumps(recipe)))
    assert sconce("diff", tmp_path / "a", tmp_path / "a").stdout.startswith("The runs agree on 4 images")
    found, _ = differences(tmp_path / "a", tmp_path / "b")
    assert {image["name"] for image in found["images"]} == {"pitted.png", "scratched.png", "scratched-and-pitted.png"}


def test_the_gravest_come_first_and_two_failures_are_no_agreement(tmp_path):
    def part(name, score, verdict="pass"):
        return row(name, anomaly_score=score, verdict=verdict)

    first = [part("a", 0.1), part("b", 0.1), part("c", 0.499), failed("d"), part("e", 0), part("f", 0)]
    second = [part("g", 0), failed("e"), failed("d"), part("c", 0.501, "fail"), part("b", 0.105), part("a", 0.2)]
    runs = write_run(tmp_path / "a", "anomaly", [], first), write_run(tmp_path / "b", "anomaly", [], second)
    found, listed = differences(*runs)
    assert listed == [
        ("c", "verdict", "pass became fail"),
        ("f", "missing", "it is only in the first run"),
        ("g", "missing", "it is only in the second run"),
        ("d", "error", "it failed in both runs: d is cut off"),
        ("e", "error", "it failed in the second run: e is cut off"),
        ("a", "score", "the anomaly score went from 0.100 to 0.200"),
    ]
    assert (found["compared"], found["largest_score_change"]) == (7, pytest.approx(0.1))
    assert "The runs disagree on 5 of 7 images" in sconce("diff", *runs, "--tolerance", 0.2, status=1).stdout


def test_classes_go_by_label(tmp_path):
    labels = ["pit", "good"]
    first = [row("a", classes=ranked(labels, [0.9, 0.1])), row("b", classes=ranked(labels, [0.501, 0.499]))]
    second = [
        row("a", classes=ranked(labels[::-1], [0.1, 0.9])),
        row("b", classes=ranked(labels[::-1], [0.502, 0.498])),
    ]
    runs = (
        write_run(tmp_path / "a", "classify", labels, first),
        write_run(tmp_path / "b", "classify", labels[::-1], second),
    )
    assert differences(*runs)[1] == [("b", "class", "pit 0.501 became good 0.502")]


def test_boxes_are_paired_by_overlap(tmp_path):
    same, near = item(LABELS, 1, 0.5, (0, 0, 10, 10)), item(LABELS, 1, 0.505, (1, 0, 10, 10))
    first = [same, near, item(LABELS, 2, 0.4, (20, 0, 10, 10)), item(LABELS, 2, 0.3, (40, 0, 10, 10))]
    second = [near, same, item(LABELS, 2, 0.4, (20, 0, 10, 5)), item(LABELS, 1, 0.3, (40, 0, 10, 10))]
    runs = [
        write_run(tmp_path / name, "detect", LABELS, [row("a", boxes=boxes)])
        for name, boxes in (("a", first), ("b", second))
    ]
    texts = ["pit 0.400 at (20, 0) has an IoU of 0.500", "lost pit 0.300 at (40, 0)", "new scratch 0.300 at (40, 0)"]
    assert [text for _, _, text in differences(*runs)[1]] == texts
    assert [text for _, _, text in differences(*runs, "--iou", 0.5)[1]] == texts[1:]


def test_the_pairs_are_those_of_taking_the_best_overlap_first(tmp_path, rng):
    sides = [np.c_[rng.uniform(0, 100, (150, 2)), rng.uniform(5, 40, (150, 2))] for _ in range(2)]
    runs = [
        write_run(tmp_path / name, "detect", LABELS, [row("a", boxes=[item(LABELS, 1, 0.5, box) for box in boxes])])
        for name, boxes in zip("ab", sides, strict=True)
    ]
    overlaps, expected = box_iou(*(box_convert(torch.tensor(boxes), "xywh", "xyxy") for boxes in sides)).numpy(), []
    while overlaps.max() > 0:
        i, j = np.unravel_index(overlaps.argmax(), overlaps.shape)
        expected.append(
            f"({sides[0][i, 0]:.0f}, {sides[0][i, 1]:.0f}) has an IoU of {overlaps[i, j] // 0.001 / 1000:.3f}"
        )
        overlaps[i], overlaps[:, j] = 0, 0
    found = [text.split(" at ")[1] for _, _, text in differences(*runs, "--iou", 1)[1] if "IoU" in text]
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize(
    "box",
    [
        lambda i: (i % 200 * 3, i // 200 * 3, 2, 2),
        lambda i: (0, 0, 50, 50),
        lambda i: (-i, -i, 2 * i + 5, 2 * i + 5),
        lambda i: (0, i * 2, 90_000, 1),
    ],
    ids=["apart", "alike", "nested", "streaks"],
)
def test_many_boxes_and_crops_take_seconds(tmp_path, box):
    count = 30_000  # comparing each with each would take a billion steps
    grades = [item(LABELS, 2, 0.5) | {"stage": "grade", "parent": {"list": "boxes", "index": i}} for i in range(count)]
    for name, shift in (("a", 0), ("b", 0.01)):
        boxes = [item(LABELS, 1, 0.5, (box(i)[0] + shift, *box(i)[1:])) for i in range(count)]
        write_run(tmp_path / name, "pipeline", LABELS, [row("a", boxes=boxes, classes=grades)])
    limit = 60 if b"libasan" in PROGRAM.read_bytes() else 5
    sconce(
        "diff",
        tmp_path / "a",
        tmp_path / "b",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
    )


def test_a_crops_class_goes_with_its_box_and_not_with_its_place_in_the_list(tmp_path):
    grades = [item(LABELS, i + 1, 0.9) | {"stage": "grade", "parent": {"list": "boxes", "index": i}} for i in (0, 1)]
    boxes = [item(LABELS, 0, 0.9, (x, 0, 10, 10)) for x in (0, 20)]
    runs = [
        write_run(tmp_path / name, "pipeline", LABELS, [row("a", boxes=order, classes=grades)])
        for name, order in (("a", boxes), ("b", boxes[::-1]))
    ]
    assert [text for _, _, text in differences(*runs)[1]] == [
        "scratch 0.900 became pit 0.900",
        "pit 0.900 became scratch 0.900",
    ]


def test_runs_with_nothing_to_compare_do_not_agree(tmp_path):
    out = write_run(tmp_path / "a", "segment", LABELS, [row("a")])
    assert "neither masks nor regions" in differences(out, out)[0]["notes"][0]


def test_masks_are_compared_class_by_class(tmp_path):
    for name, labels, ids in (
        ("a", LABELS, [1, 1, 2, 2, 2, 2]),
        ("b", ["background", "pit", "scratch"], [2, 2, 1, 1, 1, 0]),
    ):
        save(tmp_path / name / "mask.png", np.array([ids], np.uint8))
        write_run(tmp_path / name, "segment", labels, [row("a", 6, 1, mask="mask.png")])
    assert differences(tmp_path / "a", tmp_path / "b")[1] == [("a", "mask", "the mask of pit has an IoU of 0.750")]


@pytest.mark.parametrize(
    ("first", "second", "agree"),
    [
        (np.float32([100, 1, np.nan]), np.float32([100, 1.9, np.nan]), True),
        (np.float32([100, 1]), np.float32([100, 2.1]), False),
        (np.float32([100, 1]), np.float32([100, np.nan]), False),
        (np.float32([[100, 1]]), np.float32([100, 1]), False),
        (np.int64([1000, 1]), np.int64([1000, 2]), False),
    ],
)
def test_tensors_may_move_by_a_share_of_their_largest_value(tmp_path, first, second, agree):
    for name, values in (("a", first), ("b", second)):
        np.save(
            write_run(tmp_path / name, "raw", [], [row("a", tensors=[{"name": "out", "file": "0.npy"}])]) / "0.npy",
            values,
        )
    assert bool(differences(tmp_path / "a", tmp_path / "b", status=0 if agree else 1)[1]) != agree


def test_runs_that_cannot_be_compared_are_refused(tmp_path):
    first = write_run(tmp_path / "a", "detect", [], [row("a")])
    assert (
        "no image in common"
        in sconce("diff", first, write_run(tmp_path / "b", "detect", [], [row("b")]), status=2).stderr
    )
    assert "is segment" in sconce("diff", first, write_run(tmp_path / "c", "segment", [], [row("a")]), status=2).stderr
    assert "there is no" in sconce("diff", first, tmp_path / "d", status=2).stderr
