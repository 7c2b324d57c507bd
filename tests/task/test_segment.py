import cv2
import numpy as np
import pytest
import torch
from torch import nn

import reference
from driver import Frame, SconceError


class Ids(nn.Module):
    """Takes each grey level for a class id."""

    def forward(self, image):
        return (image[:, 0] * 255).round().long()


class Log(nn.Module):
    def forward(self, image):
        return (image - 0.01).log()


def segmenter(classes, stride=2):
    return nn.Sequential(nn.Conv2d(3, 16, 3, stride, 1), nn.Tanh(), nn.Conv2d(16, classes, 1, bias=False))


def recipe(**more):
    return reference.recipe("segment", **{"width": 64, "height": 48} | reference.IMAGENET | more)


def assert_agree(found, expected):
    assert len(np.unique(expected)) > 1
    assert found.shape == expected.shape
    assert (found == np.asarray(expected)).mean() >= 0.999


def components(mask, confidence, ids):
    """OpenCV's regions, as (class, x, y, width, height, area) and score."""
    found = {}
    for class_id in ids:
        count, labels, stats, _ = cv2.connectedComponentsWithStats((mask == class_id).astype(np.uint8), connectivity=8)
        for label in range(1, count):
            found[(class_id, *stats[label].tolist())] = confidence[class_id][labels == label].mean()
    return found


def listed(result):
    return {(item["id"], *map(int, item["bounds"]), item["area"]): item["score"] for item in result["regions"]}


@pytest.mark.parametrize("classes", [2, 4, 300])
def test_the_mask_is_the_argmax_of_logits_scaled_to_the_frame(open_model, rng, classes):
    module = segmenter(classes)
    model = open_model(module, recipe(), "batch=2")
    frames = [reference.scene(rng, *size) for size in [(333, 201), (64, 48), (32, 24), (23, 17), (41, 300)]]
    for frame, result in zip(frames, model.run_batch(frames), strict=True):
        assert result["mask"].itemsize == (2 if classes > 256 else 1)
        assert_agree(result["mask"], reference.upscale(reference.infer(module, frame, recipe()), frame.shape).argmax(0))


def test_a_frame_of_one_pixel_has_a_mask_of_one_pixel(open_model, rng):
    module, frame = segmenter(4), reference.scene(rng, 1, 1)
    expected = reference.upscale(reference.infer(module, frame, recipe()), frame.shape).argmax(0)
    assert open_model(module, recipe()).run(frame)["mask"].tolist() == expected.tolist()


@pytest.mark.parametrize("output", [{}, {"threshold": 0.45}])
def test_one_channel_compares_its_sigmoid_with_the_threshold(open_model, rng, output):
    module, frame = segmenter(1), reference.scene(rng, 300, 200)
    result = open_model(module, recipe(output=output, labels=["crack"])).run(frame)
    probability = reference.upscale(reference.infer(module, frame, recipe()), frame.shape)[0].sigmoid()
    assert_agree(result["mask"], probability > output.get("threshold", 0.5))
    assert {item["label"] for item in result["regions"]} == {"crack"}


def test_fp16_channels_last_logits_give_the_mask_of_those_logits(open_model, rng):
    frame = reference.scene(rng, 300, 200)
    found = open_model(nn.Identity(), recipe(), "precision=fp16").run(frame)["mask"]
    assert_agree(found, reference.upscale(reference.preprocess(frame, recipe()).half().float(), frame.shape).argmax(0))


def test_a_region_of_interest_lands_in_the_whole_frame(open_model, rng):
    module, frame = segmenter(4), Frame(reference.scene(rng, 300, 200), "BGRa8", 5, True, (31, 17, 200, 150))
    expected = np.zeros((200, 300), np.uint8)
    expected[17:167, 31:231] = reference.upscale(reference.infer(module, frame.seen(), recipe()), (150, 200)).argmax(0)
    result = open_model(module, recipe()).run(frame, lent=True)
    assert_agree(result["mask"], expected)
    assert listed(result).keys() == components(result["mask"], np.ones((4, 200, 300)), [1, 2, 3]).keys()


@pytest.mark.parametrize("size", [(400, 130), (90, 310)])
def test_letterbox_padding_is_cut_before_scaling(open_model, rng, size):
    module, frame, boxed = segmenter(4, stride=1), reference.scene(rng, *size), recipe(fit="letterbox")
    width, height, left, top = reference.letterbox(frame.shape, boxed["input"])
    logits = reference.infer(module, frame, boxed)[..., top : top + height, left : left + width]
    assert_agree(open_model(module, boxed).run(frame)["mask"], reference.upscale(logits, frame.shape).argmax(0))


def test_what_a_crop_cuts_off_is_background(open_model, rng):
    module, frame, cropped = segmenter(4), reference.scene(rng, 400, 192), recipe(fit="crop")
    expected = np.zeros((192, 400), np.uint8)
    expected[:, 72:328] = reference.upscale(reference.infer(module, frame, cropped), (192, 256)).argmax(0)
    assert_agree(open_model(module, cropped).run(frame)["mask"], expected)


@pytest.mark.parametrize(
    ("output", "ids", "smallest"),
    [({}, [1, 2, 3], 1), ({"min_area": 20, "background": 2}, [0, 1, 3], 20), ({"background": None}, [0, 1, 2, 3], 1)],
)
def test_regions_are_the_components_of_the_mask_with_their_mean_probability(open_model, rng, output, ids, smallest):
    module, frame = segmenter(4), reference.scene(rng, 300, 200)
    result = open_model(module, recipe(output=output)).run(frame)
    confidence = reference.upscale(reference.infer(module, frame, recipe()), frame.shape).softmax(0).numpy()
    expected = {key: score for key, score in components(result["mask"], confidence, ids).items() if key[5] >= smallest}
    assert listed(result) == pytest.approx(expected, abs=1e-4)
    areas = [item["area"] for item in result["regions"]]
    assert areas == sorted(areas, reverse=True)


@pytest.mark.parametrize("share", [0.1, 0.45, 0.9])
def test_regions_of_noise_join_as_opencvs_do(open_model, rng, share):
    ids = ((rng.random((70, 90)) < share) * rng.choice([1, 1, 1, 2], (70, 90))).astype(np.uint8)
    result = open_model(Ids(), reference.recipe("segment", color="gray", labels=["a", "b", "c"])).run(ids)
    np.testing.assert_array_equal(result["mask"], ids)
    assert listed(result) == components(ids, np.ones((3, 70, 90)), [1, 2])


def test_no_defect_is_an_empty_list_and_regions_off_is_no_list(open_model):
    clean, by_level = np.zeros((9, 9), np.uint8), reference.recipe("segment", color="gray")
    assert open_model(Ids(), by_level).run(clean)["regions"] == []
    assert "regions" not in open_model(Ids(), by_level, "regions=off").run(clean)


def test_one_nan_fails_its_own_frame_only(open_model):
    model, frame = open_model(Log(), reference.recipe("segment")), np.full((40, 50), 99, np.uint8)
    frame[39, 49] = 0
    with pytest.raises(SconceError, match=r"^inference: .*NaN"):
        model.run(frame)
    assert not model.run(frame[:30])["mask"].any()


def test_an_id_without_a_label_is_an_error(open_model):
    with pytest.raises(SconceError, match=r"^inference: .*outside 0 to 1"):
        open_model(Ids(), reference.recipe("segment", color="gray", labels=["a", "b"])).run(
            np.full((3, 3), 2, np.uint8)
        )


def test_out_is_taken_from_a_dictionary(open_model):
    class Heads(nn.Module):
        def forward(self, image):
            return {"aux": -image, "out": image}

    green = np.full((4, 4, 3), [100, 200, 0], np.uint8)
    assert (open_model(Heads(), recipe()).run(green)["mask"] == 1).all()
    assert (open_model(Heads(), recipe(output={"tensor": "aux"})).run(green)["mask"] == 2).all()


def test_a_network_without_any_tensor_is_refused(open_model):
    class Silent(nn.Module):
        def forward(self, image: torch.Tensor) -> None:
            return None

    with pytest.raises(SconceError, match=r"^model: .*returns no tensor"):
        open_model(Silent(), recipe())
