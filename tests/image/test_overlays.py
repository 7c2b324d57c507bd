"""What is drawn, measured on the picture itself."""

import json
import subprocess

import cv2
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image

import reference
from driver import BUILD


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
