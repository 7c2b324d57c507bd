import numpy as np
import pytest
import torch
from torch import nn
from torchvision import ops

import reference
from driver import Frame, SconceError
from fixed import Fixed

BLACK = np.zeros((48, 64), np.uint8)


def recipe(labels=None, fit="stretch", **output):
    return reference.recipe("detect", output, labels, width=64, height=48, fit=fit, resize="nearest")


def candidates(count=900, classes=5):
    """Centres and sizes, and a score for each class."""
    return torch.rand(count, 4) * torch.tensor([64, 48, 30, 30]), torch.rand(count, classes) ** 3


def select(centred, scores, threshold, iou, class_aware=True, most=300):
    best, ids = scores.max(1)
    boxes, passed = ops.box_convert(centred, "cxcywh", "xyxy"), best > threshold
    boxes, best, ids = boxes[passed], best[passed], ids[passed]
    kept = ops.batched_nms(boxes.double(), best.double(), ids * class_aware, iou)[:most]
    return boxes[kept], best[kept], ids[kept]


def assert_boxes(result, corners, scores, ids, size=(48, 64)):
    assert [box["id"] for box in result["boxes"]] == list(ids)
    np.testing.assert_allclose([box["score"] for box in result["boxes"]], scores, rtol=1e-6)
    expected = ops.box_convert(ops.clip_boxes_to_image(torch.as_tensor(corners), size), "xyxy", "xywh")
    np.testing.assert_allclose([box["bounds"] for box in result["boxes"]], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("output", "settings"),
    [
        ({}, (0.25, 0.7)),
        ({"layout": "YOLOv8", "threshold": 0.6, "iou": 0.3}, (0.6, 0.3)),
        ({"iou": 0.2, "class_aware": False}, (0.25, 0.2, False)),
        ({"threshold": 0, "iou": 1, "max_boxes": 2000}, (0, 1, True, 2000)),
        ({"max_boxes": 1}, (0.25, 0.7, True, 1)),
    ],
)
def test_yolov8_keeps_what_torchvisions_nms_keeps(open_model, output, settings):
    centred, scores = candidates()
    model = open_model(Fixed(torch.cat([centred, scores], 1).T[None]), recipe(**output))
    for _ in range(2):
        assert_boxes(model.run(BLACK), *select(centred, scores, *settings))


def test_yolov5_weighs_each_class_by_objectness(open_model):
    (centred, scores), objectness = candidates(), torch.rand(900, 1)
    table, feature_maps = torch.cat([centred, objectness, scores], 1)[None], torch.rand(1, 3, 6, 8, 10)
    result = open_model(Fixed(table, feature_maps), recipe(list("abcde"))).run(BLACK)
    assert_boxes(result, *select(centred, scores * objectness, 0.25, 0.45))
    assert all(box["label"] == "abcde"[box["id"]] for box in result["boxes"])


def test_end_to_end_rows_are_only_thresholded_and_sorted(open_model):
    rows = [[1, 2, 30, 40, 0.5, 3], [1, 2, 30, 41, 0.9, 3], [5, 5, 9, 9, 0.25, 1], [0, 0, 0, 0, 0, -1]]
    result = open_model(Fixed([rows]), recipe(layout="end-to-end")).run(BLACK)
    assert_boxes(result, [[1.0, 2, 30, 41], [1, 2, 30, 40]], [0.9, 0.5], [3, 3])


def test_a_traced_torchvision_detector_is_read_by_shape_and_type(open_model):
    network = Fixed([7, 2], [0.1, 0.8], [[1.0, 2, 3, 4], [5, 6, 70, 8]])
    result = open_model(network, recipe(layout="torchvision")).run(BLACK)
    assert_boxes(result, [[5.0, 6, 70, 8], [1, 2, 3, 4]], [0.8, 0.1], [2, 7])


@pytest.mark.parametrize(
    ("values", "output"),
    [
        ([[16.0, 12, 48, 24]], {}),
        ([16.0, 12, 32, 12], {"layout": "boxes", "coordinates": "xywh"}),
        ([[[0.5, 0.375, 0.5, 0.25, 1]]], {"layout": "boxes", "coordinates": "cxcywh", "normalized": True}),
    ],
)
def test_plain_coordinates_are_one_box_of_class_zero(open_model, values, output):
    model = open_model(Fixed(values), recipe(["tooth"], **output))
    assert_boxes(model.run(np.zeros((96, 640), np.uint8)), [[160.0, 24, 480, 48]], [1], [0], (96, 640))


class Brightest(nn.Module):
    """The box around all that is white, from a row for each pixel's column and line."""

    def forward(self, image):
        white = (image[:, 0] > 0.9).float()
        columns, lines = white.amax(1), white.amax(2)
        left, top = columns.argmax(1), lines.argmax(1)
        return torch.stack([left, top, left + columns.sum(1), top + lines.sum(1)], 1)


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop", "none"])
@pytest.mark.parametrize("roi", [(0, 0, 0, 0), (130, 60, 300, 420), (40, 150, 600, 200)])
def test_a_box_lands_on_its_object_through_every_fit_and_region(open_model, fit, roi):
    pixels = np.zeros((500, 700), np.uint8)
    pixels[220:300, 260:380] = 255
    found = reference.recipe("detect", width=350, height=250, fit=fit, resize="nearest")
    (box,) = open_model(Brightest(), found).run(Frame(pixels, roi=roi))["boxes"]
    assert box["bounds"] == pytest.approx([260, 220, 120, 80], abs=2)


def test_a_box_is_cut_off_at_the_region_of_interest_and_not_in_the_padding(open_model):
    frame = Frame(np.zeros((300, 300), np.uint8), roi=(100, 50, 128, 48))
    (box,) = open_model(Fixed([[-5.0, 6, 20, 24]]), recipe(fit="letterbox")).run(frame)["boxes"]
    assert box["bounds"] == [100, 50, 40, 24]


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 7, 4, 4)
        self.register_buffer("reach", torch.tensor([64.0, 48, 30, 30, 1, 1, 1]).view(1, 7, 1))

    def forward(self, image):
        return (self.conv(image - 0.5) * 8).flatten(2).sigmoid() * self.reach


def test_each_frame_of_a_batch_has_its_own_boxes_in_a_graph_on_a_card(open_model, device, rng):
    network, frames = Head(), [reference.scene(rng, 64, 48) for _ in range(3)]
    model = open_model(network, recipe(), "batch=3")
    assert (model.description["batch"], model.description["graph"]["captured"]) == (3, device == "cuda")
    for frame, result in zip(frames, model.run_batch(frames), strict=True):
        table = reference.infer(network, frame, recipe())[0].T
        _, scores, ids = select(table[:, :4], table[:, 4:], 0.25, 0.7)
        assert [box["id"] for box in result["boxes"]] == ids.tolist()
        np.testing.assert_allclose([box["score"] for box in result["boxes"]], scores, atol=1e-5)


def test_half_precision_rows_are_decoded_in_single(open_model):
    centred, scores = candidates(200, 1)
    centred, scores = centred.half().float(), (torch.randperm(200) / 256).view(-1, 1)
    model = open_model(Fixed(torch.cat([centred, scores], 1).T[None]), recipe(), "precision=fp16")
    assert_boxes(model.run(BLACK), *select(centred, scores, 0.25, 0.7))


def test_nothing_found_is_an_empty_list(open_model):
    assert open_model(Fixed(torch.zeros(1, 6, 50)), recipe()).run(BLACK) == {"boxes": []}
    none = Fixed(torch.zeros(0, 4), torch.zeros(0), torch.zeros(0).long(), torch.zeros(0, 1, 48, 64))
    assert open_model(none, recipe(layout="torchvision")).run(BLACK) == {"boxes": []}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([0, 0, 9, 9, np.nan, 0], "NaN or infinity"),
        ([0, 0, np.inf, 9, 0.9, 0], "NaN or infinity"),
        ([0, 0, 9, 9, 0.9, 2], "no whole number from 0 to 1"),
        ([0, 0, 9, 9, 0.9, 0.7], "no whole number.*output.layout"),
    ],
)
def test_a_row_that_is_no_answer_is_an_error_and_never_an_empty_list(open_model, row, message):
    model = open_model(Fixed([[[1, 1, 5, 5, 0.99, 1], row]]), recipe(["a", "b"], layout="end-to-end", max_boxes=1))
    with pytest.raises(SconceError, match=f"^inference: .*{message}"):
        model.run(BLACK)


@pytest.mark.parametrize(
    ("shape", "given", "message"),
    [
        ((1, 300, 6), {}, r"output\.layout .*\[1, 300, 6\]"),
        ((1, 300, 85), {}, r"output\.layout"),
        ((1, 300, 85), {"layout": "yolov8", "labels": ["a"] * 80}, "80 labels, but the network gives 296"),
        ((1, 84, 300), {"layout": "end-to-end"}, r"\[images, boxes, 6\]"),
        ((1, 1000), {"layout": "yolov5"}, r"5 \+ classes"),
        ((1, 300, 6), {"layout": "torchvision"}, r"boxes \[N, 4\]"),
    ],
)
def test_a_layout_that_is_wrong_or_open_is_refused(open_model, shape, given, message):
    with pytest.raises(SconceError, match=f"^recipe: .*{message}"):
        open_model(Fixed(torch.zeros(shape)), recipe(**given))


def test_a_transposed_table_is_refused_for_its_scores(open_model):
    with pytest.raises(SconceError, match=r"^recipe: .*must lie between 0 and 1. Check output.layout"):
        open_model(Fixed(torch.cat(candidates(), 1)[None]), recipe(layout="yolov8"))
