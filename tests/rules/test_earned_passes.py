"""A frame passes only if all that its rules are about was inspected."""

import time

import numpy as np
import pytest
import torch

import reference
from driver import Frame, SconceError
from fixed import Fixed
from line import PIT, SCRATCH, Drawn, Graded, Spots, drawn, graded, part, spots, texts, write_pipeline

NO_PITS, NOT_BAD = {"label": "pit"}, {"label": "bad"}
CROWD = [(SCRATCH, 8 * i, 0, 4, 4) for i in range(6)]


def names(result):
    return [reason["rule"] for reason in result["reasons"]]


def parts_at(*boxes):
    """Each is x, y, width, height and score."""
    rows = [[x, y, x + width, y + height, score, 0.0] for x, y, width, height, score in boxes]
    return Fixed([rows]), reference.recipe("detect", {"layout": "end-to-end"}, ["part"], color="gray"), {}


def on_boxes(module, recipe, **more):
    return module, recipe, {"from": "find", "take": "boxes"} | more


@pytest.fixture
def open_stages(open_line, tmp_path):
    return lambda **stages: open_line(write_pipeline(tmp_path, stages))


def test_the_tip_of_an_anomalys_heat_does_not_pass_for_its_size(host, open_line, save):
    """A crack of 60 pixels, of which 3 are above the threshold."""
    crack = np.zeros((64, 96), np.uint8)
    crack[30, 10:70], crack[30, 40:43] = 100, 200

    def why(frame, **output):
        recipe = reference.recipe("anomaly", {"threshold": 0.5} | output, color="gray")
        model = open_line(save(torch.nn.ReLU(), recipe))
        model.fail_if({"length": {"above": 20}})
        return model.why(frame)

    (doubt,) = why(crack)
    assert "its size is not known" in doubt
    assert "fails small ones too" in host.warnings()[0]
    assert why(np.zeros_like(crack)) == why(crack, grow_threshold=0.5) == []
    assert "length 60 px is above 20 px" in why(crack, grow_threshold=0.3)[0]


def test_rules_can_state_their_frame(open_line, save):
    model = open_line(save(Drawn(), drawn()))
    model.fail_if(NO_PITS, frame={"width": 96, "height": 64, "pixel_format": ["rgb8", "BGR8"]})
    colour = np.dstack([part()] * 3)
    assert model.why(Frame(colour, "BGR8", roi=(3, 3, 9, 9))) == []
    assert model.why(colour.reshape(64, -1)) == [
        "the rules are for another frame: its width is 288 and not 96; its pixel format is Mono8 and not RGB8 or BGR8"
    ]
    assert model.why(colour[:63]) == ["the rules are for another frame: its height is 63 and not 64"]
    model.fail_if(NO_PITS, frame={"roi": {"x": 10, "y": 10, "width": 30, "height": 20}})
    assert model.why(part()) == model.why(Frame(part(), roi=(10, 10, 30, 20))) == []
    assert names(model.run(Frame(part(), roi=(10, 11, 80, 50)))) == ["wrong frame"]


def test_a_speck_of_a_frame_fails_unless_the_rules_state_that_size(open_line, save):
    model = open_line(save(Drawn(), drawn(width=128, height=96))).fail_if(NO_PITS)
    failing = [size for size in [(1, 1), (3, 2), (4, 2), (3, 3)] if model.why(part(size=size))]
    assert failing == [(1, 1), (3, 2)]
    assert "a 2 x 2 region of interest is too small" in model.why(Frame(part(), roi=(5, 5, 2, 2)))[0]
    assert model.fail_if(NO_PITS, frame={"width": 1, "height": 1}).why(part(size=(1, 1))) == []


def test_zones_fail_a_region_of_interest_that_they_cover_alone_or_together(open_line, save):
    model = open_line(save(Drawn(), drawn()))
    upper, lower = [[0, 0], [40, 0], [0, 30]], [[40, 0], [40, 30], [0, 30]]
    model.fail_if(NO_PITS | {"ignore": [{"polygon": upper}]}, {"label": "scratch"}, ignore=[{"polygon": lower}])
    pitted = part((PIT, 5, 5, 30, 20))
    assert model.why(Frame(pitted, roi=(2, 2, 38, 28))) == [
        "the zones to ignore cover the whole 38 x 28 region of interest"
    ]
    assert model.why(Frame(pitted, roi=(2, 2, 39, 28))) == []


def test_a_cap_on_boxes_fails_the_rules_that_a_dropped_box_could_break(open_line, save):
    model = open_line(save(Spots(), spots(output={"max_boxes": 4})))
    crowded = part(*CROWD, (PIT, 40, 40, 4, 4))
    result = model.fail_if(NO_PITS).run(crowded)
    assert ([box["label"] for box in result["boxes"]], names(result)) == (["scratch"] * 4, ["not inspected"])
    assert "max_boxes" in texts(result)[0]
    assert model.why(part(*CROWD[:4])) == []
    assert model.fail_if({"label": "scratch", "count": {"not": 4}}).why(crowded)
    for unaffected in [NO_PITS | {"score": {"above": 0.95}}, {"when": "absent"}, {"count": {"below": 3}}]:
        assert model.fail_if(unaffected).why(crowded) == []


def test_a_cap_in_any_stage_fails_the_rules_about_the_stages_that_it_feeds(open_stages):
    model = open_stages(
        other=(Drawn(), drawn() | {"labels": ["clean", "streak", "hole"]}, {}),
        find=(Spots(), spots(output={"max_boxes": 4}), {}),
        grade=on_boxes(Graded(), graded()),
    )
    crowded = part(*CROWD, (PIT, 40, 40, 4, 4))
    (why,) = model.fail_if(NOT_BAD).why(crowded)
    assert why.startswith('stage "find": ')
    assert model.fail_if({"label": "hole", "area": {"above": 16}}).why(crowded) == []


def test_a_centre_crop_fails_a_frame_that_it_cuts(open_line, save):
    model = open_line(save(Drawn(), drawn(width=32, height=32, fit="crop"))).fail_if(NO_PITS)
    (why,) = model.why(part((PIT, 2, 20, 8, 8)))
    assert why.startswith("16 x 64 pixels at (0, 0): the model did not see them")
    assert model.why(Frame(part(), roi=(30, 0, 64, 64))) == []
    assert model.fail_if(NO_PITS, ignore=[{"width": 16}, {"x": 80}]).why(part()) == []
    assert (
        model.fail_if(NO_PITS, ignore=[{"width": 16}, {"x": 81}]).why(part())[0].startswith("16 x 64 pixels at (80, 0)")
    )
    assert model.fail_if(NO_PITS, allow_crop=True).why(part()) == []


@pytest.mark.parametrize(("margin", "verdict"), [(2, "fail"), (10, "pass")])
def test_a_stages_centre_crop_may_cut_off_the_margin_but_not_the_part(open_stages, margin, verdict):
    cropping = graded(width=8, height=8, fit="crop")
    model = open_stages(find=parts_at((20, 20, 40, 20, 0.9)), grade=on_boxes(Graded(), cropping, margin=margin))
    assert model.fail_if(NOT_BAD).run(part())["verdict"] == verdict


def test_a_class_is_judged_wherever_it_ranks(open_line, save):
    def classifier(scores, **output):
        logits = torch.tensor([scores]).logit() if output["activation"] == "sigmoid" else torch.tensor([scores]).log()
        return open_line(save(Fixed(logits), graded(output)))

    both = classifier([0.99, 0.1, 0.95], activation="sigmoid")
    assert both.fail_if(NOT_BAD).why(part()) == ["the frame is classed as bad, with score 0.95, and none is allowed"]
    assert both.fail_if({"label": "worn"}).why(part()) == []
    assert classifier([0.99, 0.1, 0.95], activation="sigmoid", top=1).fail_if(NOT_BAD).why(part())

    for top in 3, 1:
        model = classifier([0.7, 0.05, 0.25], activation="softmax", top=top)
        assert model.fail_if(NOT_BAD).why(part()) == []
        assert model.fail_if(NOT_BAD | {"score": {"above": 0.31}}).why(part()) == []
        (why,) = model.fail_if(NOT_BAD | {"score": {"above": 0.2}}).why(part())
        assert ("score 0.25 is above 0.2" if top == 3 else "may score up to 0.3. Raise output.top") in why


def test_a_pipeline_that_finds_nothing_fails_unless_its_rules_say_that_is_good(open_stages):
    model = open_stages(find=(Spots(), spots(), {}), grade=on_boxes(Graded(), graded(), min_score=0.7))
    worn, too_faint = part(CROWD[0]), part((PIT, 0, 0, 4, 4))
    model.fail_if(NOT_BAD)
    assert [names(model.run(frame)) for frame in (worn, part(), too_faint)] == [[], ["empty frame"], ["empty frame"]]
    assert names(model.fail_if(NOT_BAD, ignore=[{"width": 8}]).run(worn)) == ["empty frame"]
    assert model.fail_if(NOT_BAD, allow_empty=True).why(part()) == []
    assert model.fail_if(NOT_BAD, {"stage": "find"}).why(part()) == [], "nothing else could pass"
    assert model.fail_if(NO_PITS).why(part()) == [], "no rule is about the later stage"
    assert names(model.fail_if(NOT_BAD, {"name": "own", "stage": "find", "when": "absent"}).run(part())) == ["own"]

    model.fail_if(NOT_BAD, {"stage": "find", "count": {"not": 2}})
    assert model.why(part(*CROWD[:2])) == []
    assert "apart from 1 that a later stage's min_score left" in model.why(part(CROWD[1], (PIT, 0, 8, 4, 4)))[0]


def test_each_part_that_a_stage_leaves_out_fails_the_frame(open_stages):
    find = parts_at((0, 0, 20, 20, 0.9), (30, 0, 20, 20, 0.8), (60, 0, 20, 20, 0.7), (90, 40, 0, 9, 0.6))
    model = open_stages(find=find, grade=on_boxes(Graded(), graded(), top=1))
    result = model.fail_if(NOT_BAD).run(part((PIT, 30, 0, 20, 20)))
    assert [(reason["item"]["index"], reason["text"].split(". ")[0]) for reason in result["reasons"]] == [
        (3, 'part at (90, 40): the stage "grade" did not run on it, because it covers no pixel'),
        (1, 'part at (30, 0), and 1 more: the stage "grade" did not run on it, because of its "top"'),
    ]
    assert model.fail_if(NOT_BAD, ignore=[{"x": 30}]).why(part()) == []
    assert len(model.fail_if(NOT_BAD, allow_top=True).why(part())) == 1


def test_one_good_part_does_not_make_up_for_another(open_stages):
    model = open_stages(find=parts_at((0, 0, 50, 30, 0.9), (40, 0, 50, 30, 0.8)), look=on_boxes(Drawn(), drawn()))
    left, shared, right = ((PIT, x, 5, 4, 4) for x in (5, 43, 70))
    model.fail_if(NO_PITS | {"when": "absent"})
    assert (model.why(part(left, right)), model.why(part(left))) == ([], ["part at (40, 0): there is no pit"])
    assert model.fail_if(NO_PITS | {"when": "absent", "per": "Frame"}).why(part(left)) == []
    assert model.fail_if(NO_PITS | {"count": {"not": 1}, "per": "crop"}).why(part(left, shared)) == [
        "part at (0, 0): the count of pit is 2, which is not 1"
    ]
    model.fail_if(NO_PITS | {"count": {"not": 2}})
    assert model.why(part(left, right)) == []
    assert model.why(part(shared))[0].startswith("the count of pit is 1, which is not 2")


def test_the_rules_in_a_stages_recipe_judge_each_of_its_crops(open_stages):
    own = {"pixel_size_mm": {"x": 0.5, "y": 0.5}, "fail_if": [{"area_mm2": {"above": 4}}, {"count": {"above": 1}}]}
    find = parts_at((0, 0, 40, 30, 0.9), (50, 0, 40, 30, 0.8))
    model = open_stages(find=find, look=on_boxes(Drawn(), drawn(own)))
    guard = {"label": "part", "when": "absent"}
    model.fail_if(guard, pixel_size_mm={"x": 9, "y": 9})
    assert model.why(part((PIT, 1, 1, 4, 4), (PIT, 60, 1, 4, 4))) == []
    twice = part((PIT, 1, 1, 5, 4), (PIT, 20, 1, 2, 2))
    assert names(model.run(twice)) == ["look: fail_if[0]", "look: fail_if[1]"]
    assert model.fail_if(guard, stage_rules=False).why(twice) == []

    zoned = open_stages(find=find, look=on_boxes(Drawn(), drawn(own | {"ignore": [{"width": 3}]})))
    with pytest.raises(SconceError, match=r'stage "look": its rules have zones.*"stage_rules": false'):
        zoned.fail_if(guard)


def test_many_rules_cost_little_more_than_one(open_line, save):
    model = open_line(save(Drawn(), drawn()))
    noise = part(size=(200, 200))
    noise[::2, ::2] = PIT
    circle = [[100 + 60 * np.cos(turn), 100 + 60 * np.sin(turn)] for turn in np.linspace(0, 6.28, 4096)]

    def seconds(rules):
        model.fail_if(*[{"length": {"above": i / 1000}} for i in range(rules)], ignore=[{"polygon": circle}])
        start = time.monotonic()
        assert len(model.why(noise)) == 17 * rules
        return time.monotonic() - start

    assert min(seconds(256), seconds(256)) < 20 * seconds(1)
