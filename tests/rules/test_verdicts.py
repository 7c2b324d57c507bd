"""What passes and what fails, for each task."""

import math

import cv2
import numpy as np
import pytest
import torch

import reference
from driver import SconceError
from fixed import Fixed
from line import PIT, SCRATCH, WHITE, Drawn, Graded, drawn, part


@pytest.fixture
def segmenter(open_line, save):
    return open_line(save(Drawn(), drawn()))


def detector(open_line, save, *boxes):
    recipe = reference.recipe("detect", {"layout": "end-to-end"}, ["screw", "burr"], color="gray")
    return open_line(save(Fixed(torch.tensor([boxes], dtype=torch.float32)), recipe))


def test_a_reason_names_the_rule_the_item_the_value_and_the_limit(segmenter):
    segmenter.fail_if({"label": "scratch"}, {"name": "große Grube", "label": "pit", "area": {"above": 12}})
    assert segmenter.why(part((PIT, 5, 5, 4, 3))) == []
    result = segmenter.run(part((SCRATCH, 50, 9, 30, 1), (PIT, 5, 5, 4, 3), (PIT, 20, 30, 13, 1)))
    score = 1 / (1 + 2 * math.exp(-5))
    assert result["reasons"] == [
        {
            "number": 0,
            "rule": "fail_if[0]",
            "text": f"scratch at (50, 9), with score {score:.4}, and none is allowed",
            "item": {"list": "regions", "index": 0},
        },
        {
            "number": 1,
            "rule": "große Grube",
            "text": "pit at (20, 30): area 13 px is above 12 px",
            "item": {"list": "regions", "index": 1},
        },
    ]


@pytest.mark.parametrize(
    ("limit", "failing"),
    [("above", [101]), ("at_least", [100, 101]), ("below", [99]), ("at_most", [99, 100])],
)
def test_a_value_at_its_limit_is_judged_as_written_in_millimetres_too(segmenter, limit, failing):
    assert 100 * 0.07 * 0.1 != 0.7
    for rule, size in [({"area": {limit: 100}}, 1), ({"area_mm2": {limit: 0.7}}, 0.07)]:
        segmenter.fail_if(rule, pixel_size_mm={"x": size, "y": 0.1})
        assert [area for area in (99, 100, 101) if segmenter.why(part((PIT, 1, 1, area, 1), size=(110, 4)))] == failing


def test_an_item_must_meet_every_condition_of_a_rule(segmenter):
    segmenter.fail_if({"label": ["pit", "scratch"], "area": {"above": 10, "below": 30}, "score": {"above": 0.9}})
    faint = SCRATCH + 45
    assert segmenter.why(part((PIT, 1, 1, 10, 1), (PIT, 1, 5, 30, 1), (faint, 1, 9, 20, 1))) == []
    assert len(segmenter.why(part((PIT, 1, 1, 11, 1), (SCRATCH, 1, 5, 29, 1)))) == 2


@pytest.mark.parametrize("pixel", [(0.05, 0.05), (0.02, 0.11), (0.3, 0.04)])
def test_length_is_that_of_opencvs_smallest_box_around_the_scaled_pixels(segmenter, rng, pixel):
    for _ in range(8):
        pixels = cv2.line(part(), *map(tuple, rng.integers(4, 60, (2, 2)).tolist()), SCRATCH, int(rng.integers(1, 4)))
        corners = (np.argwhere(pixels)[:, None, ::-1] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2)
        length = max(cv2.minAreaRect((corners * pixel).astype(np.float32))[1])
        rules = [{"length_mm": {"above": length * share}} for share in (0.999, 1.001)]
        result = segmenter.fail_if(*rules, pixel_size_mm=dict(zip("xy", pixel, strict=True))).run(pixels)
        assert [reason["number"] for reason in result["reasons"]] == [0]


def test_counts_and_absence(segmenter):
    def pits(count):
        return part(*[(PIT, 4 * i, 0, 2, 2) for i in range(count)], (PIT, 0, 9, 1, 1))

    large = {"label": "pit", "area": {"at_least": 4}}
    for how_many, failing in [
        ({"count": {"above": 2}}, [3, 4]),
        ({"count": {"below": 2}}, [0, 1]),
        ({"count": {"not": 3}}, [0, 1, 2, 4]),
        ({"when": "present"}, [1, 2, 3, 4]),
        ({"when": "absent"}, [0]),
    ]:
        segmenter.fail_if(large | how_many)
        assert [count for count in range(5) if segmenter.why(pits(count))] == failing
    assert segmenter.why(pits(0)) == ["there is no pit with area at least 4 px"]
    segmenter.fail_if({"label": "pit", "count": {"above": 2}})
    assert segmenter.why(pits(4)) == ["the count of pit is 5, which is above 2"]


def test_reasons_are_bounded_and_say_how_many_are_left_out(segmenter):
    pixels = part()
    pixels[::2, ::2] = PIT
    why = segmenter.fail_if({"label": "pit"}, {"label": "scratch", "when": "absent"}).why(pixels)
    assert why[16:] == [f"and {48 * 32 - 16} more", "there is no scratch"]


def test_a_value_is_shown_with_the_digits_that_tell_it_from_its_limit(segmenter):
    segmenter.fail_if({"length_mm": {"above": 2}}, pixel_size_mm={"x": 0.2000003, "y": 0.1})
    assert segmenter.why(part((PIT, 0, 0, 10, 1))) == ["pit at (0, 0): length 2.000003 mm is above 2 mm"]


def test_a_region_is_ignored_only_if_all_its_pixels_are_in_zones(segmenter, rng):
    polygon = [[10.2, 3.1], [90.3, 8.7], [55.4, 30.2], [88.1, 61.3], [12.6, 57.9]]
    outline = np.array(polygon, np.float32)
    inside = np.array(
        [[cv2.pointPolygonTest(outline, (x + 0.5, y + 0.5), False) > 0 for x in range(96)] for y in range(64)]
    )
    inside[:, :14] = inside[20:40, 70:90] = True
    zones = [{"polygon": polygon}, {"width": 14}, {"x": 70, "y": 20, "width": 20, "height": 20}]
    segmenter.fail_if({"label": "scratch"}, ignore=zones)
    ignored = 0
    for _ in range(150):
        start = rng.integers(0, 64, 2) * [3, 2] // 2
        pixels = cv2.line(part(), start.tolist(), (start + rng.integers(-20, 20, 2)).tolist(), SCRATCH)
        hidden = inside[pixels > 0].all()
        ignored += hidden
        assert (segmenter.why(pixels) == []) == hidden
    assert 30 < ignored < 120


def test_zones_along_the_edges_do_not_hide_a_defect_that_fills_the_frame(segmenter):
    edges = [{"width": 4}, {"x": 92}, {"height": 4}, {"y": 60}]
    assert len(segmenter.fail_if({}, ignore=edges).why(part((PIT, 0, 0, 96, 64)))) == 1
    assert segmenter.why(part((PIT, 0, 0, 96, 4), (PIT, 0, 0, 4, 64))) == []


def test_a_rule_may_have_zones_of_its_own(segmenter):
    segmenter.fail_if({"label": "pit", "ignore": [{"width": 20}]}, {"label": "scratch"})
    assert [text[:7] for text in segmenter.why(part((PIT, 1, 1, 3, 3), (SCRATCH, 1, 9, 3, 3)))] == ["scratch"]


def test_zones_that_leave_nothing_of_a_frame_fail_it(segmenter):
    segmenter.fail_if({"label": "pit"}, ignore=[{"width": 100, "height": 100}])
    assert segmenter.why(part()) == ["the zones to ignore cover the whole 96 x 64 frame"]
    assert segmenter.why(part(size=(101, 64))) == []


def test_boxes_are_measured_by_their_sides(open_line, save):
    model = detector(open_line, save, [10, 10, 30, 18, 0.9, 1], [50, 20, 54.5, 32, 0.5, 1], [0, 0, 9, 9, 0.3, 0])
    size = {"x": 0.1, "y": 0.5}
    assert model.fail_if({"label": "burr", "length_mm": {"above": 3}}, pixel_size_mm=size).why(part()) == [
        "burr at (10, 10): length 4 mm is above 3 mm",
        "burr at (50, 20): length 6 mm is above 3 mm",
    ]
    assert model.fail_if({"area": {"below": 60}}).why(part()) == ["burr at (50, 20): area 54 px is below 60 px"]
    assert model.fail_if({"label": "screw", "when": "absent"}).why(part()) == []
    assert model.fail_if({"label": "screw", "score": {"at_least": 0.5}, "when": "absent"}).why(part())
    assert model.fail_if({"label": "screw", "when": "absent"}, ignore=[{"width": 9}]).why(part())
    assert model.fail_if({"label": "screw", "when": "absent"}, ignore=[{"width": 8}]).why(part()) == []


def test_a_classifier_is_judged_by_its_best_class(open_line, save):
    model = open_line(save(Graded(), reference.recipe("classify", None, ["good", "worn", "bad"], color="gray")))

    def failing(rule):
        model.fail_if(rule)
        return [level for level in (0, 45, 100, 200) if model.why(np.full((8, 8), level, np.uint8))]

    assert failing({"label": "bad"}) == [200]
    assert failing({"score": {"below": 0.9}}) == [45]
    assert failing({"label": ["good", "worn"], "when": "absent"}) == [200]
    assert failing({"label": "good", "score": {"at_least": 0.9}, "when": "absent"}) == [45, 100, 200]
    score = torch.softmax(-torch.tensor([45, 55, 155]) / 20, 0)[0]
    assert model.why(np.full((8, 8), 45, np.uint8)) == [
        f"the frame is classed as good, with score {score:.4}, but must be good with score at least 0.9"
    ]


def test_anomalies_are_judged_by_their_score_and_their_regions(open_line, save):
    model = open_line(
        save(torch.nn.Identity(), reference.recipe("anomaly", {"threshold": 0.5, "grow_threshold": 0.5}, color="gray"))
    )
    model.fail_if({"anomaly_score": {"above": 0.7}}, {"label": "anomaly", "area": {"above": 20}})
    assert model.why(part((153, 0, 0, 5, 4))) == []
    assert model.why(part((204, 0, 0, 1, 1))) == ["the frame: anomaly score 0.8 is above 0.7"]
    assert model.why(part((153, 3, 2, 7, 3))) == ["anomaly at (3, 2): area 21 px is above 20 px"]


def test_what_cannot_be_judged_is_no_pass(open_line, save, segmenter):
    with pytest.raises(SconceError, match=r"inference: .*NaN"):
        segmenter.fail_if({"label": "pit"}).run(part((WHITE, 0, 0, 1, 1)))

    recipe = reference.recipe("classify", {"activation": "none"}, ["good", "bad"], color="gray")
    ruled_out = open_line(save(Fixed([[-math.inf, -math.inf]]), recipe))
    with pytest.raises(SconceError, match=r"inference: .*infinity"):
        ruled_out.fail_if({"label": "bad"}).run(part())


def test_without_rules_or_a_frame_there_is_no_verdict(segmenter, host):
    assert "verdict" not in segmenter.run(part())
    assert "verdict" not in host.run_tensor(segmenter.fail_if({"label": "pit"}).handle, (1, 1, 4, 4))
