import numpy as np
import pytest
import torch
from torch.nn import functional
from torchvision.models.detection.roi_heads import paste_masks_in_image

import reference
from driver import Frame, SconceError
from fixed import Fixed

CORNERS = torch.tensor([[4.3, 14.3, 40.7, 44.5], [20.1, 20.7, 63.3, 47.9], [30.5, 2.3, 50.9, 35.3]])
SCORES = torch.tensor([0.9, 0.8, 0.7])


def recipe(**output):
    return reference.recipe("detect", output, width=64, height=64, fit="letterbox")


def in_frame(box, shape):
    (x, y), (height, width) = box["origin"], box["mask"].shape
    whole = np.zeros(shape, bool)
    whole[y : y + height, x : x + width] = box["mask"]
    assert box["area"] == whole.sum()
    return whole


def table(layout, coefficients):
    centred = torch.cat([(CORNERS[:, :2] + CORNERS[:, 2:]) / 2, CORNERS[:, 2:] - CORNERS[:, :2]], 1)
    columns = {
        "yolov8": [centred, SCORES[:, None]],
        "yolov5": [centred, SCORES[:, None], torch.ones(3, 1)],
        "end-to-end": [CORNERS, SCORES[:, None], torch.zeros(3, 1)],
    }[layout]
    rows = torch.cat([*columns, coefficients], 1).flip(0)
    return (rows.T if layout == "yolov8" else rows)[None]


@pytest.mark.parametrize("layout", ["yolov8", "yolov5", "end-to-end"])
@pytest.mark.parametrize(("threshold", "precision"), [(0.5, "fp32"), (0.8, "fp16")])
@pytest.mark.parametrize(("lines", "factor"), [(40, 1), (44, 2), (43, 4)])
def test_prototypes_are_mixed_scaled_to_the_frame_and_cut_at_the_box(
    open_model, layout, threshold, precision, lines, factor
):
    coefficients, prototypes = torch.randn(3, 8).half().float(), torch.randn(1, 8, 16, 16).half().float()
    network = Fixed(table(layout, coefficients), prototypes)
    model = open_model(network, recipe(layout=layout, mask_threshold=threshold), f"precision={precision}")
    boxes = model.run(Frame(np.zeros((300, 400), np.uint8), roi=(30, 20, 320, 5 * lines)))["boxes"]

    # The region fills that many lines of the input, whose ends lie between cells once those are `factor` times finer.
    logits = reference.upscale(torch.einsum("nc,chw->nhw", coefficients, prototypes[0])[None], (16 * factor,) * 2)
    top = (64 - lines) // 2
    scaled = reference.upscale(logits[None, :, top * factor // 4 : (top + lines) * factor // 4], (5 * lines, 320))
    inside = functional.pad(scaled.sigmoid() > threshold, (30, 50, 20, 280 - 5 * lines)).numpy()
    assert len(boxes) == 3
    for box, expected in zip(boxes, inside, strict=True):
        (x, y, width, height), (rows, columns) = box["bounds"], np.indices(expected.shape)
        expected &= (columns >= x) & (columns < x + width) & (rows >= y) & (rows < y + height)
        assert 100 < box["area"] < width * height
        assert (in_frame(box, expected.shape) != expected).sum() <= 1


def test_a_box_whose_mask_is_empty_is_left_out_unless_masks_are_off(open_model):
    network = Fixed(table("yolov8", torch.tensor([[1.0], [-1], [1]])), torch.ones(1, 1, 16, 16))
    frame = np.zeros((64, 64), np.uint8)
    boxes = open_model(network, recipe(layout="yolov8")).run(frame)["boxes"]
    assert [(round(box["score"], 1), box["area"]) for box in boxes] == [(0.9, 36 * 30), (0.7, 20 * 33)]
    bare = open_model(network, recipe(layout="yolov8", masks=False)).run(frame)["boxes"]
    assert [("mask" in box, box["area"]) for box in bare] == [(False, 0)] * 3


@pytest.mark.parametrize("scale", [1, 3])
def test_masks_that_torchvision_pasted_are_whole_even_beyond_their_boxes(open_model, scale):
    pasted = paste_masks_in_image(torch.rand(3, 1, 14, 14) * 0.7 + 0.3, CORNERS, (64, 64))
    network = Fixed(CORNERS.flip(0), torch.tensor([1, 1, 2]), SCORES.flip(0), pasted.flip(0))
    shape = (64 * scale, 64 * scale)
    boxes = open_model(network, recipe(layout="torchvision")).run(np.zeros(shape, np.uint8))["boxes"]
    for box, expected in zip(boxes, reference.upscale(pasted.transpose(0, 1), shape) > 0.5, strict=True):
        np.testing.assert_array_equal(in_frame(box, shape), expected)


def test_nan_in_a_mask_is_an_error(open_model):
    model = open_model(
        Fixed(table("yolov8", torch.full((3, 1), np.nan)), torch.ones(1, 1, 8, 8)), recipe(layout="yolov8")
    )
    with pytest.raises(SconceError, match=r"^inference: .*masks hold NaN"):
        model.run(np.zeros((64, 64), np.uint8))


def test_nan_in_a_cell_that_a_small_frame_does_not_read_is_an_error(open_model):
    prototypes = torch.ones(1, 1, 64, 64)
    prototypes[0, 0, 24, 24] = np.nan
    model = open_model(Fixed(table("yolov8", torch.ones(3, 1)), prototypes), recipe(layout="yolov8"))
    with pytest.raises(SconceError, match=r"^inference: .*masks hold NaN"):
        model.run(np.zeros((16, 16), np.uint8))


def test_masks_of_another_size_than_the_input_are_refused(open_model):
    network = Fixed(CORNERS, torch.tensor([1, 1, 2]), SCORES, torch.ones(3, 1, 28, 28))
    with pytest.raises(SconceError, match=r"^recipe: .*masks are 28 x 28"):
        open_model(network, recipe(layout="torchvision"))
