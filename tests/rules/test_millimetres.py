"""Measures and rules in physical units, and where the size of a pixel comes from."""

import json

import cv2
import numpy as np
import pytest
from skimage import measure

import reference
from driver import SconceError
from line import BOXES, PIT, PIXELS, SCRATCH, Drawn, Model, Spots, drawn, packed, part, spots, texts, write_pipeline

SCRATCHED = part((SCRATCH, 10, 20, 40, 2))
LONG = {"label": "scratch", "length_mm": {"above": 2}}


@pytest.fixture(scope="module")
def segmenter(host, tmp_path_factory):
    model = Model(host, reference.save(Drawn(), tmp_path_factory.mktemp("millimetres") / "drawn.pt", drawn()))
    yield model
    model.release()


def shapes(rng):
    """One region each, with no hole."""
    yield part((SCRATCH, 7, 9, 1, 1))
    yield part((SCRATCH, 0, 0, 96, 64))
    yield part((SCRATCH, 5, 5, 30, 3), (SCRATCH, 5, 5, 2, 17))
    for _ in range(6):
        ends = [tuple(point) for point in rng.integers(6, 58, (2, 2)).tolist()]
        yield cv2.line(part(), *ends, SCRATCH, int(rng.integers(1, 5)))
        axes = (int(rng.integers(16, 28)), int(rng.integers(5, 12)))
        yield cv2.ellipse(part(), (48, 32), axes, float(rng.uniform(0, 180)), 0, 360, SCRATCH, -1)


@pytest.mark.parametrize("pixel", [(1, 1), (0.05, 0.05), (0.02, 0.11), (3e-5, 1e-5)])
def test_measures_equal_those_of_opencv_and_scikit_image(segmenter, rng, pixel):
    segmenter.set(None)
    for pixels in shapes(rng):
        result, (found,) = segmenter.measure(pixels, pixel_mm=pixel)
        (region,) = measure.regionprops((pixels > 0).astype(np.uint8), spacing=pixel[::-1])
        top, left, bottom, right = region.bbox
        (outline,), _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        # OpenCV's sums are in floats, so it is given numbers near 1.
        unit = min(pixel)
        scale = np.divide(pixel, unit)
        corners = (np.argwhere(pixels)[:, None, ::-1] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2)
        box = cv2.minAreaRect((corners * scale).astype(np.float32))
        expected = {
            "x": left * pixel[0],
            "y": top * pixel[1],
            "width": (right - left) * pixel[0],
            "height": (bottom - top) * pixel[1],
            "area": region.area,
            "perimeter": cv2.arcLength((outline * scale).astype(np.float32), True) * unit,
            # To scikit-image the centre of the first pixel is at 0.
            "centroid_x": region.centroid[1] + pixel[0] / 2,
            "centroid_y": region.centroid[0] + pixel[1] / 2,
            "length": max(box[1]) * unit,
            "breadth": min(box[1]) * unit,
        }
        assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-4, abs=unit * unit * 1e-6)
        if expected["length"] > 1.01 * expected["breadth"]:
            long_side = box[2] + (0 if box[1][0] > box[1][1] else 90)
            assert (found["angle"] - long_side + 90) % 180 == pytest.approx(90, abs=0.01)

        listed = result["regions"][0]["mm"]
        listed["centroid_x"], listed["centroid_y"] = listed.pop("centroid")
        assert listed.pop("angle") == pytest.approx(found.pop("angle"), abs=1e-3)
        assert listed.pop("area") == pytest.approx(found.pop("area"), rel=1e-3)
        assert listed == pytest.approx(found, abs=unit * 1e-3)
        assert result["pixel_size_mm"] == {"x": pixel[0], "y": pixel[1]}


def test_the_perimeter_of_a_blob_is_scikit_images(segmenter):
    segmenter.set(None)
    for angle in (0, 20, 45, 70):
        pixels = cv2.ellipse(part(), (48, 32), (28, 14), angle, 0, 360, SCRATCH, -1)
        result, (found,) = segmenter.measure(pixels, unit=PIXELS)
        assert found["perimeter"] == pytest.approx(measure.perimeter(pixels > 0), rel=0.01)
        assert result["regions"][0]["perimeter"] == pytest.approx(found["perimeter"], abs=1e-3)
        assert "mm" not in result["regions"][0]
        assert "pixel_size_mm" not in result


def test_a_box_is_measured_after_scaling(open_line, save):
    model = open_line(save(Spots(), spots() | {"pixel_size": "0.5x2mm"}))
    _, (found,) = model.measure(part((PIT, 8, 4, 4, 4)), BOXES)
    assert list(found.values()) == [4, 8, 2, 8, 16, 20, 5, 12, 8, 2, 90]


def test_millimetres_without_a_pixel_size_are_an_error(segmenter):
    segmenter.set(None)
    with pytest.raises(SconceError, match=r"^not_computed: .*pixel size"):
        segmenter.measure(SCRATCHED)
    with pytest.raises(SconceError, match=r'^frame: tag 7: the rule "long" is in physical units.*pixel_size=0.05mm'):
        segmenter.fail_if(LONG | {"name": "long"}).run(part(), 7)
    with pytest.raises(SconceError, match=r"^frame: a zone of the rules is in physical units"):
        segmenter.fail_if({}, ignore=[{"width_mm": 1}]).run(part())


def test_each_frame_may_bring_its_own_pixel_size(segmenter):
    segmenter.fail_if(LONG)
    assert segmenter.why(SCRATCHED, pixel_mm=(0.05, 0.5)) == []
    assert segmenter.why(SCRATCHED, pixel_mm=(0.06, 0.5)) == ["scratch at (10, 20): length 2.4 mm is above 2 mm"]


def test_the_order_of_pixel_sizes(open_line, save):
    def size(model, **frame):
        result = model.run(SCRATCHED, **frame)
        assert texts(result) == [f"scratch at (10, 20): length {40 * result['pixel_size_mm']['x']:g} mm is above 2 mm"]
        return result["pixel_size_mm"]["x"]

    path = save(Drawn(), drawn({"fail_if": [LONG]}) | {"pixel_size": "1mm"})
    model = open_line(path)
    assert size(model) == 1
    assert size(model.fail_if(LONG, pixel_size="2 MM")) == 2
    model.swap(save(Drawn(), drawn() | {"pixel_size": {"x": "1mm", "y": "1mm"}}), "pixel_size=3mm")
    assert size(model) == 3
    model.fail_if(LONG, pixel_size="2mm", cameras={"near": {"pixel_size": "4000µm"}, "far": {}})
    assert [size(model, camera=b"far"), size(model, camera=b"near")] == [3, 4]
    assert size(model, camera=b"near", pixel_mm=(5, 5)) == 5


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("length_um", 2000, "length 2000 um"),
        ("length_cm", 0.2, "length 0.2 cm"),
        ("length_in", 2 / 25.4, "length 0.07874 in"),
        ("area_um2", 400_000, "area 400000 um2"),
        ("area_cm2", 0.004, "area 0.004 cm2"),
        ("breadth_mm", 0.2, "breadth 0.2 mm"),
        ("perimeter_mm", 2 * (39 * 0.05 + 0.1), "perimeter 4.1 mm"),
        ("width_mm", 2, "width 2 mm"),
        ("height", 2, "height 2 px"),
        ("centroid_x_mm", 1.5, "centroid x 1.5 mm"),
        ("centroid_y", 21, "centroid y 21 px"),
        ("angle", 0, "angle 0 degrees"),
    ],
)
def test_each_measure_and_unit_is_judged_at_its_limit(segmenter, key, value, words):
    segmenter.fail_if({key: {"above": value}}, {key: {"at_least": value}}, pixel_size="50x100um")
    (reason,) = segmenter.run(SCRATCHED)["reasons"]
    assert (reason["number"], reason["text"].split(": ")[1].split(" is ")[0]) == (1, words)


def test_an_angle_is_the_one_on_the_part(segmenter):
    diagonal = cv2.line(part(), (5, 5), (55, 55), SCRATCH)
    segmenter.fail_if({"angle": {"above": 60, "below": 66}})
    assert [len(segmenter.why(diagonal, **size)) for size in ({}, {"pixel_mm": (0.1, 0.2)})] == [0, 1]


def test_zones_in_physical_units_follow_the_pixel_size(segmenter):
    polygon = [[0, 0], [0.25, 0], [0.25, 0.22], [0, 0.22]]
    for zone in ({"width_mm": 2.5, "height_mm": 2.2}, {"x_um": 500, "width_um": 2000}, {"polygon_cm": polygon}):
        for rules in ({"fail_if": [{"ignore": [zone]}]}, {"fail_if": [{}], "ignore": [zone]}):
            segmenter.set(rules)
            assert [len(segmenter.why(SCRATCHED, pixel_mm=(x, 0.1))) for x in (0.05, 0.051)] == [0, 1]


def test_a_frame_whose_pixels_are_too_coarse_for_a_rule_is_an_error(open_line, save):
    model = open_line(save(Drawn(), drawn({"fail_if": [{"area_mm2": {"above": 1}}]}, {"min_area": 10})))
    assert model.why(part((PIT, 1, 1, 3, 3)), pixel_mm=(0.1, 0.1)) == []
    with pytest.raises(SconceError, match=r"^frame: .*pixels of 0.5 x 0.5 mm: .*no region of fewer than 10 pixels"):
        model.run(part((PIT, 1, 1, 3, 3)), pixel_mm=(0.5, 0.5))
    with pytest.raises(SconceError, match=r"^frame: .*cannot judge breadth_mm .* at least 0.5"):
        model.fail_if({"breadth_mm": {"below": 0.3}}).run(part(), pixel_mm=(0.5, 0.5))


def test_tiles_and_webs_are_measured_in_millimetres(host, open_line, save):
    recipe = drawn({"fail_if": [LONG], "ignore": [{"y_mm": 120, "height_mm": 9}]}, fit="tile", overlap=8, stride=4)
    recipe["input"] |= {"width": 64, "height": 48}
    model, size = open_line(save(Drawn(), recipe)), {"pixel_mm": (0.02, 0.1)}
    web = part((SCRATCH, 5, 40, 90, 2), (SCRATCH, 50, 70, 2, 45), (SCRATCH, 50, 210, 2, 60), size=(96, 320))
    assert [text.split(": ")[1] for text in model.why(web, **size)] == [
        f"length {n} mm is above 2 mm" for n in (6, 4.5)
    ]
    results = model.web(web, 10, 1000, **size)
    assert [text for result in results for text in texts(result)] == [
        "scratch at (50, 1070): length 4.5 mm is above 2 mm"
    ]
    assert [region["mm"]["y"] for result in results for region in result["regions"]] == [104, 107, 121]

    handle = host.get("web_open", model.handle, 0)
    host.push(handle, packed(part(), **size))
    with pytest.raises(SconceError, match=r"^frame: tag 9: .*pixels of 0 x 0 mm, but the web has .*0.02 x 0.1"):
        host.push(handle, packed(part(), 9))
    host.call("release", handle)


def test_a_pipeline_takes_the_pixel_size_of_its_file_or_of_its_recipes(open_line, tmp_path):
    def stages(second):
        return {
            "find": (Spots(), spots() | {"pixel_size": "0.1mm"}, {}),
            "look": (Drawn(), drawn() | second, {"from": "find", "take": "boxes"}),
        }

    assert open_line(write_pipeline(tmp_path, stages({}))).run(part())["pixel_size_mm"]["x"] == 0.1
    path = write_pipeline(tmp_path, stages({"pixel_size": "0.2mm"}))
    with pytest.raises(SconceError, match=r'^recipe: .*"look" has pixels of 0.2 x 0.2 mm'):
        open_line(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"pixel_size": "0.3mm"}))
    assert open_line(path).run(part((PIT, 4, 4, 2, 2)))["regions"][0]["mm"]["width"] == 0.6
