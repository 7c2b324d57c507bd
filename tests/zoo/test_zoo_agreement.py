"""The zoo's comparison must fail when it should."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from zoo.agreement import Agreement
from zoo.case import Box, Prediction, Rounding
from zoo.ties import Ties


def square(side):
    mask = np.zeros((500, 500), bool)
    mask[:side, :side] = True
    return mask


BOXES = [Box(index, 0.5, (0, 0, 20 + index, 20), square(10), np.ones((2, 3))) for index in range(5)]
ANOMALY = Prediction(anomaly_score=0.5, heat_map=square(99) * 0.7, mask=square(99))


def failures(library, sconce):
    agreement = Agreement()
    agreement.add("image", library, sconce)
    return "; ".join(agreement.failures())


def test_rounding_and_another_order_pass():
    near = [replace(box, score=0.5009, corners=(0.4, *box.corners[1:])) for box in reversed(BOXES)]
    assert failures(Prediction(boxes=BOXES), Prediction(boxes=near)) == ""
    assert failures(ANOMALY, ANOMALY) == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corners": (0, 0.6, 20, 20)}, "a box is off by 0.6"),
        ({"score": 0.502}, "a score is off by 0.002"),
        ({"id": 9}, "only Sconce finds class 9"),
        ({"mask": square(9)}, "a mask agrees on"),
        ({"mask": None}, "no mask"),
        ({"keypoints": np.array([[1, 1.6, 1]] * 2)}, "a box is off by 0.6"),
        ({"keypoints": None}, "a box is off by inf"),
    ],
)
def test_one_wrong_box_fails(change, message):
    assert message in failures(Prediction(boxes=BOXES), Prediction(boxes=[replace(BOXES[0], **change), *BOXES[1:]]))


def library_that_rounds(score, edge, first_class):
    """It keeps a box above 0.25 and cuts its mask at whole pixels. FP64 moves scores by 1e-6, and edges by 1e-3."""

    def predict(rounding):
        def moved(amount, fp64_gap, *values):
            return (
                rounding.moved(torch.tensor(values, dtype=torch.double), amount) + fp64_gap * rounding.fp64
            ).tolist()

        (own,), (side,) = moved(rounding.score, 1e-6, score), moved(rounding.edge, 1e-3, edge)
        boxes = [Box(7, own, (0, 0, side, side), square(int(side)))] if own > 0.25 else []
        others = [replace(box, score=box.score + 1e-6 * rounding.fp64) for box in BOXES]
        classes = enumerate(moved(rounding.score, 1e-6, first_class, 0.4))
        return Prediction(sorted(classes, key=lambda one: -one[1]), boxes + others)

    return predict


@pytest.mark.parametrize(
    ("library", "sconce", "message"),
    [
        ((0.25 + 1.5e-6, 300.5, 0.5), (0.2, 300.5, 0.5), None),
        ((0.25 + 2.5e-6, 300.5, 0.5), (0.2, 300.5, 0.5), "only the library finds class 7"),
        ((0.25 - 1.5e-6, 300.5, 0.5), (0.2501, 300.5, 0.5), None),
        ((0.25 - 2.5e-6, 300.5, 0.5), (0.2501, 300.5, 0.5), "only Sconce finds class 7"),
        ((0.25 - 1.5e-6, 300.5, 0.5), (0.26, 300.5, 0.5), "a score is off by 0.01"),
        ((0.25 - 1.5e-6, 300.5, 0.5), (0.2501, 301.5, 0.5), "a box is off by"),
        ((0.9, 300.0015, 0.5), (0.9, 299.99, 0.5), None),
        ((0.9, 300.0025, 0.5), (0.9, 299.99, 0.5), "the mask differs for class 7"),
        ((0.9, 300.0015, 0.5), (0.9, 298.99, 0.5), "the mask differs for class 7"),
        ((0.9, 300.5, 0.4 + 3e-6), (0.9, 300.5, 0.3999), None),
        ((0.9, 300.5, 0.4 + 5e-6), (0.9, 300.5, 0.3999), "the library gives"),
    ],
)
def test_only_what_lies_within_the_librarys_own_rounding_margin_is_a_tie(library, sconce, message):
    predict, found = library_that_rounds(*library), library_that_rounds(*sconce)(Rounding())
    ties = Ties(predict)
    failed = failures(ties.settle(predict(Rounding()), found), found)
    assert message in failed if message else (failed, len(ties.found)) == ("", 1)


@pytest.mark.parametrize(
    ("library", "sconce", "message"),
    [
        (Prediction(classes=[(1, 0.5), (2, 0.5)]), Prediction(classes=[(2, 0.5), (1, 0.5)]), "the library gives"),
        (Prediction(boxes=BOXES), Prediction(boxes=BOXES[1:]), "only the library finds class 0"),
        (ANOMALY, replace(ANOMALY, mask=square(101)), "a mask agrees on 99.840%"),
        (ANOMALY, replace(ANOMALY, heat_map=square(99) * np.nan), "a score is off"),
        (Prediction(), Prediction(), "vacuous"),
        (Prediction(boxes=BOXES[:2]), Prediction(boxes=BOXES[:2]), "vacuous"),
        (Prediction(mask=square(0)), Prediction(mask=square(0)), "vacuous"),
    ],
)
def test_other_differences_and_empty_comparisons_fail(library, sconce, message):
    assert message in failures(library, sconce)
