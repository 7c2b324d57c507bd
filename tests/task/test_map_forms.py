"""Maps with their classes last, with classes that overlap, and with another size than the input or the frame."""

import cv2
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import reference
from driver import SconceError
from fixed import Fixed, judged, traced

NO_FINDINGS = {"rules": {"fail_if": [{}]}}


def recipe(task="segment", labels=None, color="rgb", size=(64, 48), **output):
    given = {"color": color, "fit": "none", "width": size[0], "height": size[1]}
    return reference.recipe(task, output, labels) | {"input": given}


@pytest.mark.parametrize("size", [(64, 48), (32, 32), (3, 3)])
@pytest.mark.parametrize("last", [True, False])
def test_the_classes_may_be_the_last_axis(open_model, rng, size, last):
    network = traced(lambda image: (8 * image - 4).permute(0, 2, 3, 1) if last else 8 * image - 4, (1, 3, *size[::-1]))
    frame = reference.scene(rng, *size)
    np.testing.assert_array_equal(open_model(network, recipe(size=size)).run(frame)["mask"], frame.argmax(2))


def test_a_cube_that_no_trial_explains_needs_a_line(open_model):
    cube, frame = torch.randn(1, 8, 8, 8), np.zeros((8, 8), np.uint8)
    with pytest.raises(SconceError, match=r'^recipe: .*"channels_last": true'):
        open_model(Fixed(cube), recipe(size=(8, 8)))
    mask = open_model(Fixed(cube), recipe(size=(8, 8), channels_last=True)).run(frame)["mask"]
    np.testing.assert_array_equal(mask, cube[0].argmax(2))


@pytest.mark.parametrize(
    ("inside", "output"),
    [
        (False, {"activation": "sigmoid", "background": None}),
        (False, {"multi_label": True}),
        (True, {"threshold": 0.7}),
    ],
)
def test_classes_that_overlap_each_give_their_regions(open_model, rng, inside, output):
    labels, frame = ["scratch", "dent", "stain"], rng.integers(0, 256, (48, 64, 3), dtype=np.uint8)
    network = traced(lambda image: (10 * image - 5).sigmoid() if inside else 10 * image - 5)
    result = open_model(network, recipe(labels=labels, **output)).run(frame)
    probability = (torch.tensor(frame) / 255 * 10 - 5).sigmoid().numpy()
    passes = probability > output.get("threshold", 0.5)
    assert (passes.sum(2) > 1).any()
    np.testing.assert_array_equal(result["mask"], np.where(passes.any(2), probability.argmax(2), 3))

    wanted = {}
    for channel, label in enumerate(labels):
        count, numbered, stats, _ = cv2.connectedComponentsWithStats(passes[..., channel].astype(np.uint8))
        for number in range(1, count):
            wanted[channel, label, *stats[number].tolist()] = probability[numbered == number, channel].mean()
    found = {
        (one["id"], one["label"], *map(int, one["bounds"]), one["area"]): one["score"] for one in result["regions"]
    }
    assert found == pytest.approx(wanted, abs=1e-4)


class Middle(nn.Module):
    """Gives each cell the logit of the pixel at its middle, and has no padding."""

    def __init__(self, side, stride=1, width=0):
        super().__init__()
        self.conv, self.width = nn.Conv2d(1, 1, side, stride).requires_grad_(False), width
        self.conv.weight.zero_()[0, 0, side // 2, side // 2] = 20
        self.conv.bias.fill_(-10)

    def forward(self, image):
        return self.conv(image.reshape(1, 1, 48, self.width) if self.width else image)


@pytest.mark.parametrize("task", ["segment", "anomaly"])
@pytest.mark.parametrize(("side", "stride", "width"), [(25, 1, 0), (25, 1, 64), (17, 1, 64), (18, 2, 0)])
def test_a_network_without_padding_answers_for_the_middle(open_model, task, side, stride, width):
    frame = np.zeros((48, 64), np.uint8)
    frame[14:20, 16:22] = 255
    model = open_model(Middle(side, stride, width), recipe(task, color="gray", threshold=0.5))
    (region,) = model.run(frame)["regions"]
    assert region["bounds"] == [16, 14, 6, 6]


def test_a_border_without_an_answer_earns_no_pass_unless_the_recipe_gives_it_up(open_model):
    frame = np.zeros((48, 64), np.uint8)
    frame[2:5, 2:5] = 255
    verdict, reasons = judged(open_model(Middle(25), recipe(color="gray") | NO_FINDINGS), frame)
    assert (verdict, "border of 12 pixels" in reasons) == ("fail", True)
    assert judged(open_model(Middle(25), recipe(color="gray", ignore_border=True) | NO_FINDINGS), frame)[0] == "pass"


@pytest.mark.parametrize(
    "shrink",
    [
        lambda image: functional.avg_pool2d(image, 2),
        lambda image: functional.avg_pool2d(image.reshape(1, 3, 48, 64), 4),
        lambda image: functional.avg_pool2d(image, 5),
        lambda image: functional.interpolate(image, (30, 40), mode="bilinear"),
    ],
)
def test_a_strided_or_resized_map_covers_the_whole_input(open_model, rng, shrink):
    frame = reference.scene(rng, 64, 48)
    result = open_model(traced(lambda image: shrink(image)[:, :1]), recipe("anomaly", threshold=2)).run(frame)
    wanted = reference.upscale(shrink(reference.preprocess(frame, recipe())), frame.shape)[0]
    np.testing.assert_allclose(result["heat_map"], wanted, atol=1e-5)


def stretched(task, fit="stretch", **output):
    return reference.recipe(task, output, width=64, height=64, fit=fit) | NO_FINDINGS


@pytest.mark.parametrize("task", ["segment", "anomaly"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(("fit", "shape"), [("stretch", (16, 16)), ("letterbox", (40, 200))])
def test_nan_in_a_cell_that_the_mask_does_not_read_is_an_error(open_model, task, value, fit, shape):
    maps = torch.full((1, 1, 64, 64), -5.0)
    maps[0, 0, 8, 8] = value
    model = open_model(Fixed(maps, [0.0]), stretched(task, fit, threshold=0.5))
    with pytest.raises(SconceError, match=r"^inference: .*NaN or infinity"):
        model.run(np.zeros(shape, np.uint8))


@pytest.mark.parametrize(
    ("task", "channels", "output"),
    [("segment", 1, {}), ("segment", 3, {}), ("segment", 3, {"multi_label": True}), ("anomaly", 1, {"threshold": 0})],
)
def test_a_defect_that_scaling_down_loses_still_fails(open_model, task, channels, output):
    maps = torch.full((1, channels, 64, 64), -5.0)
    maps[0, -1, 8, 8:40] = 5
    model = open_model(Fixed(maps), stretched(task, **output))
    assert model.run(np.zeros((16, 16), np.uint8))["regions"] == []
    verdict, reasons = judged(model, np.zeros((16, 16), np.uint8))
    assert (verdict, "scaled down" in reasons) == ("fail", True)


def test_a_region_that_survives_scaling_down_is_judged_by_its_own_measures(open_model):
    maps = torch.full((1, 1, 64, 64), -5.0)
    maps[0, 0, 7:22, 9:30] = 5
    rules = {"rules": {"fail_if": [{"area": {"above": 40}}]}}
    assert judged(open_model(Fixed(maps), stretched("segment") | rules), np.zeros((16, 16), np.uint8))[0] == "pass"
