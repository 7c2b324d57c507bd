"""What is drawn, measured on the picture itself."""

import json
import subprocess
from ctypes import byref, c_uint64

import cv2
import numpy as np
import pictures
import pytest
import tifffile
import torch
from pictures import frame_of
from PIL import Image

import reference
from driver import BUILD, SconceError
from fixed import Fixed

GREEN, RED, ORANGE = (90, 220, 110), (255, 100, 100), (255, 110, 20)


class Bright(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return 20 * x - 10


def run(model, *images):
    """The mask and the overlay of each."""
    out = model.parent / "out"
    words = ["run", model, *images, "--device", "cpu", "--out", out, "--overlays"]
    subprocess.run([BUILD / "bin" / "sconce", *words], check=True, capture_output=True)
    rows = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    return [[np.asarray(Image.open(out / row[key])) for key in ("mask", "overlay")] for row in rows]


def finder(folder, **given):
    recipe = reference.recipe("segment", color="gray", **given) | {"labels": ["spot"]}
    return reference.save(Bright(), folder / "find.pt", recipe)


def labels_in(overlay, colour):
    """Counts the bands of one colour that are too thick to be lines."""
    drawn = cv2.morphologyEx(overlay.any(2).astype(np.uint8), cv2.MORPH_OPEN, np.ones((12, 40)))
    count, labels = cv2.connectedComponents(drawn)
    return sum((overlay[labels == label] == colour).all(1).mean() > 0.2 for label in range(1, count))


def test_crowded_labels_are_joined_to_their_objects_and_stages_differ_in_colour(tmp_path):
    spots = np.zeros((480, 640), np.uint8)
    for y in range(200, 260, 20):
        for x in range(260, 360, 20):
            spots[y : y + 6, x : x + 6] = 255
    Image.fromarray(spots).save(tmp_path / "spots.png")
    grader = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(1, 2))
    reference.save(grader, tmp_path / "grade.pt", reference.recipe("classify", color="gray") | {"labels": ["a", "b"]})
    stages = [
        {"name": "find", "model": finder(tmp_path).name},
        {"name": "grade", "model": "grade.pt", "from": "find", "take": "regions"},
    ]
    (tmp_path / "pipeline.json").write_text(json.dumps({"stages": stages}))
    ((_, overlay),) = run(tmp_path / "pipeline.json", tmp_path / "spots.png")

    count, marks = cv2.connectedComponents(overlay.any(2).astype(np.uint8))
    away = cv2.distanceTransform(255 - spots, cv2.DIST_L2, 5)
    assert max(away[marks == mark].min() for mark in range(1, count)) <= 5
    assert (overlay[spots > 0].min(1) > 100).mean() > 0.9, "the spots show through their tint, and no label hides one"
    colours, counts = np.unique(overlay[overlay.max(2) > 100], axis=0, return_counts=True)
    first, second = colours[np.argsort(-counts)[:2]]
    assert np.abs(first.astype(int) - second).max() > 100
    assert labels_in(overlay, first) == labels_in(overlay, second) == 15


@pytest.mark.parametrize("upright", [False, True])
def test_the_longest_image_gets_its_mask_and_its_overlay(tmp_path, upright):
    pixels = np.zeros((3, 2**20), np.uint8)
    pixels[1, -200:-190] = 255
    pixels = pixels.T if upright else pixels
    Image.fromarray(pixels).save(tmp_path / "long.png")
    ((mask, overlay),) = run(finder(tmp_path), tmp_path / "long.png")
    assert np.array_equal(mask, pixels // 255)
    drawn = np.flatnonzero(overlay.any(axis=(int(upright), 2)))
    assert 2**20 - 300 < drawn.min() <= 2**20 - 200


def test_floats_are_shown_from_their_lowest_to_their_highest(tmp_path):
    heights = np.linspace(-3, -1, 200 * 100, dtype=np.float32).reshape(200, 100)
    tifffile.imwrite(tmp_path / "heights.tif", heights)
    ((mask, overlay),) = run(finder(tmp_path, window=[-3, 3]), tmp_path / "heights.tif")
    assert not mask.any()
    np.testing.assert_allclose(overlay, np.dstack([(heights + 3) / 2 * 255] * 3), atol=1.01)


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """Fails a frame with a bright spot."""
    recipe = reference.recipe("segment", labels=["spot"], color="gray") | {"rules": {"fail_if": [{"label": "spot"}]}}
    path = reference.save(Bright(), tmp_path_factory.mktemp("judge") / "judge.pt", recipe)
    with pictures.handle("open", bytes(path), b"device=cpu;threads=1") as model:
        yield model


def spotted(x=300, y=200, side=16):
    pixels = np.full((480, 640), 40, np.uint8)
    pixels[y : y + side, x : x + side] = 255
    return pixels


def overlay_of(model, frame):
    with pictures.handle("run", model, byref(frame)) as result:
        return pictures.picture("result_overlay", result, byref(frame)).pixels


def test_the_pixels_show_the_verdict_and_equal_the_saved_picture(judge, tmp_path):
    good, bad = frame_of(spotted(side=0)), frame_of(spotted())
    passed, failed = overlay_of(judge, good), overlay_of(judge, bad)
    assert (tuple(passed[0, 0]), tuple(failed[0, 0])) == (GREEN, RED)
    assert (passed[40:] == 40).all()
    assert np.abs(failed[200:216, 300:316] - (0.45 * 255 + 0.55 * np.array(ORANGE))).max() <= 0.5
    with pictures.handle("run", judge, byref(bad)) as result:
        pictures.call("result_save_overlay", result, byref(bad), bytes(tmp_path / "saved.png"))
    np.testing.assert_array_equal(np.asarray(Image.open(tmp_path / "saved.png")), failed)


def test_a_result_is_drawn_on_its_own_frame_in_any_layout_and_on_no_other(judge, rng):
    pixels = spotted()
    with pictures.handle("run", judge, byref(frame_of(pixels, tag=7, roi=(101, 50, 400, 300)))) as result:

        def draw(grey, **fields):
            return pictures.picture("result_overlay", result, byref(frame_of(grey, **fields))).pixels

        expected = draw(pixels, tag=7)
        for same in (np.pad(pixels, [(0, 0), (0, 5)], constant_values=9)[:, :640], pixels[::-1].copy()[::-1]):
            np.testing.assert_array_equal(draw(same), expected)
        with pytest.raises(SconceError, match=r"^frame: the frame has tag 8, but the result is for tag 7"):
            draw(pixels, tag=8)
        with pytest.raises(SconceError, match=r"^frame: the frame is 640 x 479"):
            draw(pixels[1:])
        for x, y in rng.integers([101, 50], [485, 334], (50, 2)):
            with pytest.raises(SconceError, match=r"^frame: the frame's pixels are not those"):
                draw(np.maximum(pixels, spotted(x, y)), tag=7)


def test_a_file_that_ran_encoded_is_drawn_on_its_decoded_frame(judge, tmp_path):
    Image.fromarray(spotted()).save(path := tmp_path / "part.png")
    content, frame = path.read_bytes(), frame_of(spotted(side=0))
    with (
        pictures.handle("run_encoded", judge, content, c_uint64(len(content)), 0, c_uint64(5)) as result,
        pictures.handle("decode_file", bytes(path), 0, after=[byref(frame)]),
    ):
        drawn = pictures.picture("result_overlay", result, byref(frame))
    np.testing.assert_array_equal(drawn.pixels, overlay_of(judge, frame_of(spotted())))
    assert drawn.tag == 5


def test_a_label_has_the_length_in_millimetres_where_that_is_known(judge):
    def label(width, height):
        frame = frame_of(spotted(), pixel_width_mm=width, pixel_height_mm=height)
        return overlay_of(judge, frame)[181:197, 297:500]

    plain, four_mm = label(0, 0), label(0.1, 0.25)
    assert (four_mm[0] == ORANGE).all(1).sum() > (plain[0] == ORANGE).all(1).sum() + 40
    np.testing.assert_array_equal(label(0.25, 0.2), four_mm)
    assert not np.array_equal(label(0.1, 0.3), four_mm)


def overlay_with(folder, task, row, **output):
    recipe = reference.recipe(task, output, ["bolt"], color="gray", width=640, height=480)
    with pictures.handle(
        "open", bytes(reference.save(Fixed([[row]]), folder / "m.pt", recipe)), b"device=cpu"
    ) as model:
        return overlay_of(model, frame_of(spotted(side=0)))


def test_a_rotated_box_is_drawn_turned_with_its_label_at_a_corner(tmp_path):
    drawn = overlay_with(tmp_path, "obb", [300.0, 260, 240, 60, 0.9, 0, np.radians(30)], layout="end-to-end")
    corners = cv2.boxPoints(((299.5, 259.5), (240, 60), 30))
    is_orange = (drawn == ORANGE).all(2)
    assert all(is_orange[round(y), round(x)] for x, y in (corners + np.roll(corners, 1, 0)) / 2)
    below_the_label = np.argwhere((drawn != 40).any(2))
    below_the_label = below_the_label[below_the_label[:, 0] > corners[:, 1].min() + 2]
    assert max(abs(cv2.pointPolygonTest(corners, (float(x), float(y)), True)) for y, x in below_the_label) < 2.5
    assert cv2.connectedComponents((drawn != 40).any(2).astype(np.uint8))[0] == 2, "the label touches the outline"
    assert is_orange[: int(corners[:, 1].min()) - 3].sum(1).max() > 40, "the label lies above the top corner"


def test_only_the_key_points_that_were_seen_are_drawn(tmp_path):
    row = [100.0, 100, 400, 400, 0.9, 0, 200.5, 220.5, 0.8, 300.5, 320.5, 0.2]
    drawn = overlay_with(tmp_path, "pose", row, layout="end-to-end", keypoints=2)
    assert (tuple(drawn[220, 200]), tuple(drawn[320, 300])) == (ORANGE, (40, 40, 40))
