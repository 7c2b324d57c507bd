"""Detectors with separate outputs, with queries and with offsets from cells, and the caps on their boxes."""

import numpy as np
import pytest
import torch
from torchvision import ops

import reference
from driver import SconceError
from fixed import Fixed, judged, traced

BLACK, WHITE = np.zeros((64, 96), np.uint8), np.full((64, 96), 255, np.uint8)
CORNERS, SCORES = torch.tensor([[8.0, 8, 40, 30], [20, 36, 60, 60]]), torch.tensor([0.9, 0.8])
IDS, LABELS = torch.tensor([2, 1]), ["scratch", "dent", "hole"]
SIZE, SHAPE = torch.tensor([96, 64, 96, 64]), (1, 3, 64, 96)


def recipe(labels=None, **output):
    return reference.recipe("detect", output, labels, width=96, height=64, resize="nearest")


def named(**outputs):
    return traced(lambda image: {name: one + (image.sum() * 0).to(one.dtype) for name, one in outputs.items()}, SHAPE)


def assert_found(model, corners, scores, ids):
    boxes = model.run(BLACK)["boxes"]
    assert [box["id"] for box in boxes] == ids.tolist()
    assert boxes
    np.testing.assert_allclose([box["score"] for box in boxes], scores, rtol=1e-5)
    wanted = ops.box_convert(ops.clip_boxes_to_image(corners, BLACK.shape), "xyxy", "xywh")
    np.testing.assert_allclose([box["bounds"] for box in boxes], wanted, atol=1e-3)


ROWS = torch.cat([CORNERS, SCORES[:, None]], 1)[None]
BY_CLASS = torch.tensor([[[0.1, 0.2, 0.9], [0.3, 0.8, 0]]])


@pytest.mark.parametrize(
    ("outputs", "output"),
    [
        ((ROWS, IDS[None]), {}),
        ((ROWS, IDS[None].float()), {"layout": "boxes"}),
        ((CORNERS, IDS, SCORES, [64, 96]), {"layout": "torchvision"}),
        ((IDS[None].float(), CORNERS[None], SCORES[None]), {"layout": "boxes"}),
        (([[2]], CORNERS[None], SCORES[None], IDS[None].int()), {"layout": "end-to-end"}),
        ((CORNERS[None], BY_CLASS), {"layout": "boxes"}),
        ((CORNERS, SCORES.logit(), IDS), {"activation": "sigmoid"}),
        ((CORNERS, SCORES / 2, SCORES, IDS), {"score": 2}),
        ({"pred_boxes": CORNERS, "scores": SCORES, "pred_classes": IDS}, {}),
    ],
)
def test_boxes_scores_and_classes_may_be_separate_outputs(open_model, outputs, output):
    network = named(**outputs) if isinstance(outputs, dict) else Fixed(*outputs)
    assert_found(open_model(network, recipe(LABELS, **output)), CORNERS, SCORES, IDS)


def queries(no_object):
    """Logits and boxes, of which three queries find something."""
    logits = torch.randn(1, 20, 3 + no_object) - 6
    logits[..., 3:] += 10
    logits[0, 3, 2], logits[0, 7, 0], logits[0, 7, 1], logits[0, 11, 1] = 9, 8, 3, 6
    return logits, torch.rand(1, 20, 4) * 0.5 + 0.2


def corners_of(boxes):
    return ops.box_convert(boxes, "cxcywh", "xyxy") * SIZE


@pytest.mark.parametrize("form", ["named", "tuple", "activated"])
def test_queries_with_a_class_for_no_object(open_model, form):
    logits, boxes = queries(no_object=True)
    network, given = {
        "named": (named(logits=logits, pred_boxes=boxes), recipe()),
        "tuple": (Fixed(logits, boxes, torch.rand(1, 20, 16)), recipe(LABELS, layout="detr")),
        "activated": (named(pred_logits=logits.softmax(2), pred_boxes=boxes), recipe(LABELS)),
    }[form]
    scores, ids = logits[0].softmax(1)[:, :-1].max(1)
    best = scores.argsort(descending=True)[: (scores > 0.5).sum()]
    assert_found(open_model(network, given), corners_of(boxes[0, best]), scores[best], ids[best])


@pytest.mark.parametrize("output", [{}, {"layout": "rt-detr"}])
def test_queries_with_sigmoids_may_each_give_several_classes(open_model, output):
    logits, boxes = queries(no_object=False)
    scores, places = logits.sigmoid().flatten().topk(4)
    model = open_model(named(pred_logits=logits, pred_boxes=boxes), recipe(**output))
    assert_found(model, corners_of(boxes[0, places // 3]), scores, places % 3)


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_rt_detr_as_ultralytics_exports_it(open_model, classes):
    logits, boxes = queries(no_object=False)
    by_class = logits[0, :, : classes or 2].sigmoid()
    scores, ids = by_class.max(1)
    rows = torch.cat([boxes[0], by_class if classes else torch.stack([scores, ids], 1)], 1)[None]
    best = scores.argsort(descending=True)[: (scores > 0.25).sum()]
    model = open_model(Fixed(rows), recipe(LABELS[: classes or 2], layout="rt-detr"))
    assert_found(model, corners_of(boxes[0, best]), scores[best], ids[best])


@pytest.mark.parametrize(("layout", "decoded"), [("yolox", False), ("yolov5", False), ("yolox", True)])
def test_yolox_rows_are_decoded_once(open_model, layout, decoded):
    cells = torch.tensor([[x, y, s] for s in (8, 16, 32) for y in range(64 // s) for x in range(96 // s)])
    raw, objectness, by_class = torch.randn(len(cells), 4) / 2, torch.rand(len(cells), 1), torch.rand(len(cells), 3)
    centred = torch.cat([raw[:, :2] + cells[:, :2], raw[:, 2:].exp()], 1) * cells[:, 2:]
    table = torch.cat([centred if decoded else raw, objectness, by_class], 1)[None]
    corners, (scores, ids) = ops.box_convert(centred, "cxcywh", "xyxy"), (by_class * objectness).max(1)
    kept = ops.batched_nms(corners, scores, ids, 0.45)
    kept = kept[scores[kept] > 0.25]
    assert_found(open_model(Fixed(table), recipe(LABELS, layout=layout)), corners[kept], scores[kept], ids[kept])


def test_boxes_between_0_and_1_are_shares_of_the_input(open_model):
    rows = torch.cat([CORNERS / SIZE, SCORES[:, None], IDS[:, None]], 1)[None]
    assert_found(open_model(Fixed(rows), recipe(layout="end-to-end")), CORNERS, SCORES, IDS)


@pytest.mark.parametrize(
    ("outputs", "output", "message"),
    [
        (([[[8, 8, 40, 30, 3.5, 0]]],), {"layout": "end-to-end"}, '"activation": "sigmoid"'),
        (([[[8, 8, 40, 30, -6.0, 0]]],), {"layout": "end-to-end"}, '"activation": "sigmoid"'),
        ((torch.rand(1, 7, 50),), {"layout": "yolov8", "activation": "sigmoid"}, '"activation": "none"'),
        (([[[0.75, 0.25, 0.1, 0.2, 0.9, 0]]],), {"layout": "end-to-end"}, '"cxcywh"'),
        ((ROWS,), {"layout": "boxes", "normalized": True}, '"normalized": false'),
        ((CORNERS, SCORES, SCORES / 2, IDS), {"layout": "torchvision"}, '"score": "1"'),
        ((torch.linspace(-2, 2, 60).flip(0).view(1, 20, 3), torch.rand(1, 20, 4)), {"layout": "detr"}, '"softmax"'),
        ((torch.rand(1, 50, 7),), {"layout": "yolox"}, "not YOLOX's cells"),
    ],
)
def test_numbers_that_contradict_the_recipe_are_refused(open_model, outputs, output, message):
    with pytest.raises(SconceError, match=f"^recipe: .*{message}"):
        open_model(Fixed(*outputs), recipe(**output))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([8, 8, 40, 30, 3.5, 0], "not between 0 and 1"),
        ([0.1, 0.1, 0.5, 0.5, 0.9, 0], '"normalized": true'),
        ([np.nan, 8, 40, 30, 0.01, 0], "NaN"),
    ],
)
def test_what_only_a_real_frame_shows_is_an_error(open_model, row, message):
    network = traced(lambda image: torch.where((image == 1).all(), torch.tensor([[row]]), 0), SHAPE)
    model = open_model(network, recipe(layout="end-to-end"))
    assert model.run(BLACK) == {"boxes": []}
    with pytest.raises(SconceError, match=f"^inference: .*{message}"):
        model.run(WHITE)


@pytest.mark.parametrize("column", range(7))
def test_nan_in_a_row_without_an_object_is_an_error(open_model, column):
    table = torch.tensor([[[20.0, 20, 9, 9, 0.9, 0.9, 0], [40, 40, 9, 9, 0.01, 0.5, 0.5]]])
    table[0, 1, column] = np.nan
    with pytest.raises(SconceError, match=r"^inference: .*NaN"):
        open_model(Fixed(table), recipe(layout="yolov5")).run(BLACK)


def tray(parts, spare=1):
    """Rows of dents, the weakest with a score of 0.6, and then rows that are not in use."""
    scores = torch.cat([torch.linspace(0.9, 0.6, parts), torch.zeros(spare)])[:, None]
    return Fixed(torch.cat([CORNERS[:1].expand(len(scores), 4), scores, torch.ones_like(scores)], 1)[None])


@pytest.mark.parametrize(
    ("network", "most", "above", "reason"),
    [
        (tray(5), 5, 0.5, None),
        (tray(5), 4, 0.5, "max_boxes"),
        (tray(5), 4, 0.7, None),
        (tray(100, spare=0), 300, 0.5, "at most 100 boxes"),
        (tray(99), 300, 0.5, None),
    ],
)
def test_a_cap_that_may_hide_a_defect_fails_the_frame(open_model, network, most, above, reason):
    rules = {"rules": {"fail_if": [{"label": "scratch", "score": {"above": above}}]}}
    verdict, reasons = judged(open_model(network, recipe(LABELS, layout="end-to-end", max_boxes=most) | rules), BLACK)
    assert verdict == ("fail" if reason else "pass")
    assert not reason or reason in reasons


@pytest.mark.parametrize(
    ("outputs", "reason"),
    [
        (([[[8, 8, 40, 30, 0.9, 0, -1]]], torch.ones(1, 1, 16, 24)), "mask is empty"),
        (([[[50, 40, 20, 20, 0.9, 0]]],), "ends before it starts"),
    ],
)
def test_a_box_that_loses_its_size_earns_no_pass(open_model, outputs, reason):
    rules = {"rules": {"fail_if": [{"area": {"above": 50}}]}}
    verdict, reasons = judged(open_model(Fixed(*outputs), recipe(layout="end-to-end") | rules), BLACK)
    assert (verdict, reason in reasons) == ("fail", True)
