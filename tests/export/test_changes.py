"""The report on what INT8 changes, for outputs whose differences are known."""

import pytest
import torch

from sconce_export.changes import report
from sconce_export.outputs import Output


def yolo(*rows):
    return torch.tensor(rows).T[None]


BOX, TWIN, OTHER = [50, 50, 20, 20, 0.9, 0], [51, 50, 20, 20, 0.8, 0], [90, 90, 10, 10, 0, 0.3]


@pytest.mark.parametrize(
    ("task", "settings", "before", "after", "expected"),
    [
        (
            "classify",
            {"activation": "none"},
            [[0.6, 0.4]],
            [[0.45, 0.55]],
            ["the best class changes on 1 of 2 images: b", "the best class's score moves by up to 0.15"],
        ),
        (
            "detect",
            {"layout": "yolov8"},
            yolo(BOX, TWIN, OTHER),
            yolo([*BOX[:4], 0.85, 0], TWIN, [*OTHER[:5], 0.2]),
            [
                "a box is lost or added on 1 of 2 images: b",
                "1 of 4 boxes are lost, 0 are added, and scores move by up to 0.05",
            ],
        ),
        (
            "anomaly",
            {"threshold": 3},
            [[[1.0, 3.5]]],
            [[[1.0, 2.5]]],
            ["the score crosses the threshold on 1 of 2 images: b", "the anomaly score moves by up to 1"],
        ),
        ("raw", {}, [3.0, 4.0], [3.0, 4.5], ["the outputs move by 5.0% on the median image, and by 10.0% on b"]),
    ],
)
def test_the_report_speaks_in_the_tasks_terms(task, settings, before, after, expected):
    old, new = ([Output("output", torch.as_tensor(values))] for values in (before, after))
    assert report([("a", old, old), ("b", old, new)], {"task": task, "output": settings})[:2] == expected
