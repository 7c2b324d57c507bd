"""A region's centroid, contour and rotated box, beside OpenCV's."""

import cv2
import numpy as np
import pytest

import marks
import reference


def components(image):
    for level in (1, 2):
        count, numbered, stats, centroids = cv2.connectedComponentsWithStats((image == level).astype(np.uint8))
        for number in range(1, count):
            yield (level, *map(int, stats[number])), numbered == number, centroids[number]


def outer_edge(pixels):
    """Its corners. On a grid twice as fine, they are the pixels at which OpenCV's contour turns."""
    fine = np.zeros((2 * pixels.shape[0] + 1, 2 * pixels.shape[1] + 1), np.uint8)
    fine[1::2, 1::2] = pixels
    [contour], _ = cv2.findContours(
        cv2.dilate(fine, np.ones((3, 3), np.uint8)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    filled = cv2.drawContours(np.zeros_like(fine), [contour], 0, 1, -1)
    return filled[1::2, 1::2]


def test_every_region_has_opencvs_centroid_outline_and_smallest_box(open_model, rng):
    image = marks.blobs(rng, 90, 70)
    result = open_model(marks.Levels(), reference.recipe("segment", color="gray")).examine(image)
    found = {(region["id"], *region["bounds"], region["area"]): region for region in result["regions"]}
    wanted = list(components(image))
    assert len(found) == len(wanted) > 50
    for key, pixels, centroid in wanted:
        region = found[key]
        assert region["centroid"] == pytest.approx(centroid + 0.5)

        contour = np.reshape(region["contour"], (-1, 2)).astype(np.float32)
        steps = np.roll(contour, -1, 0) - contour
        assert ((steps == 0).sum(1) == 1).all(), "each side follows one axis"
        assert ((steps * np.roll(steps, 1, 0)).sum(1) == 0).all(), "each point is a corner"
        solid = outer_edge(pixels)
        assert cv2.contourArea(contour, oriented=True) == solid.sum()
        assert all(cv2.pointPolygonTest(contour, (x + 0.5, y + 0.5), False) > 0 for y, x in np.argwhere(solid))

        corners = (np.argwhere(pixels)[:, None, ::-1] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2)
        x, y, length, breadth, angle = region["rotated"]
        assert length * breadth == pytest.approx(np.prod(cv2.minAreaRect(corners.astype(np.float32))[1]), rel=1e-4)
        assert length >= breadth
        assert -90 < angle <= 90
        turn = np.radians(angle)
        inside = (corners - [x, y]) @ [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]
        assert np.abs(inside).max(0) == pytest.approx([length / 2, breadth / 2])


def test_a_bar_has_its_own_measures_in_the_struct_and_in_json(open_model):
    image = np.zeros((30, 20), np.uint8)
    image[5:25, 7:9] = 1
    result = open_model(marks.Levels(), reference.recipe("segment", color="gray")).examine(image)
    assert result["regions"][0]["rotated"] == [8, 15, 20, 2, 90]
    [region] = result["json"]["regions"]
    assert region["contour"] == [[7, 5], [9, 5], [9, 25], [7, 25]]
    assert region["centroid"] == [8, 15]
    assert region["rotated_box"] == {"center": [8, 15], "length": 20, "breadth": 2, "angle": 90}
