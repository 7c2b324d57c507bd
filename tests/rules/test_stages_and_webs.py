"""Rules for a pipeline's stages, and for the results of a web."""

import re

import pytest
import torch

import reference
from driver import SconceError
from fixed import Fixed
from line import PIT, SCRATCH, Drawn, Graded, Model, drawn, part, texts, write_pipeline

TEETH = [[0, 0, 40, 64, 0.9, 0], [48, 0, 96, 64, 0.8, 0]]
STAGES = {
    "teeth": (Fixed([TEETH]), reference.recipe("detect", {"layout": "end-to-end"}, ["tooth"], color="gray"), {}),
    "lesions": (Drawn(), drawn(), {"from": "teeth", "take": "boxes"}),
    "grade": (
        Graded(),
        reference.recipe("classify", None, ["good", "scratch", "bad"], color="gray"),
        {"from": "lesions", "take": "regions"},
    ),
    "odd": (torch.nn.Identity(), reference.recipe("anomaly", color="gray"), {"from": "teeth", "take": "boxes"}),
}
MOUTH = part((SCRATCH, 5, 6, 9, 2), (PIT, 60, 7, 4, 4), (PIT, 70, 30, 3, 3))


@pytest.fixture(scope="module")
def pipeline_file(tmp_path_factory):
    return write_pipeline(tmp_path_factory.mktemp("pipeline"), STAGES, {"fail_if": [{"label": "bad"}]})


@pytest.fixture(scope="module")
def pipeline(host, pipeline_file):
    model = Model(host, pipeline_file)
    yield model
    model.release()


def test_a_label_finds_its_stage_and_a_reason_its_item(pipeline):
    pipeline.set(None)
    result = pipeline.run(MOUTH)
    assert [text.split(", with")[0] for text in texts(result)] == [
        "pit at (60, 7) is classed as bad",
        "pit at (70, 30) is classed as bad",
    ]
    grade = result["classes"][result["reasons"][1]["item"]["index"]]
    assert (grade["stage"], grade["label"], result["regions"][grade["parent"]["index"]]["area"]) == ("grade", "bad", 9)
    assert pipeline.why(part()) == []


def test_a_rule_sees_only_its_own_stage(pipeline):
    def counted(rule):
        return pipeline.fail_if(rule | {"count": {"at_least": 0}}).why(MOUTH)[0].split(",")[0].split()[-1]

    assert [counted({"stage": name}) for name in STAGES] == ["2", "3", "3", "2"]
    assert counted({"stage": "grade", "label": "scratch"}) == "1"
    assert counted({"label": "pit", "area": {"above": 10}}) == "1"


def test_each_crop_must_have_a_class_that_passes(pipeline):
    pipeline.fail_if({"stage": "grade", "label": ["good", "bad"], "when": "absent"})
    (why,) = pipeline.why(MOUTH)
    assert re.fullmatch(r"scratch at \(5, 6\) is classed as scratch, with score 0.98\d+, but must be good or bad", why)
    assert pipeline.why(part()) == []


def test_each_crop_has_its_own_anomaly_score_and_is_ignored_with_its_parent(pipeline):
    rule = {"anomaly_score": {"above": 0.3}}
    first, second = "tooth at (0, 0): anomaly score 0.3922", "tooth at (48, 0): anomaly score 0.7843"
    assert pipeline.fail_if(rule).why(MOUTH) == [f"{first} is above 0.3", f"{second} is above 0.3"]
    assert pipeline.fail_if(rule, ignore=[{"x": 48}]).why(MOUTH) == [f"{first} is above 0.3"]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"stage": "grades"}, 'no such stage. Did you mean "grade"?'),
        ({"label": "tooths"}, 'Did you mean "tooth"?'),
        ({"stage": "teeth", "label": "pit"}, "no such label"),
        ({"label": "scratch"}, 'suits 2 stages, and must suit one. Give it a "stage"'),
        ({"label": ["tooth", "pit"]}, "suits 0 stages"),
        ({"stage": "lesions", "label": "clean"}, "the background"),
        ({"label": "bad", "length": {"above": 3}}, "only boxes and regions have a size"),
        ({"label": "tooth", "score": {"above": 0.1}}, 'the stage "teeth" lists nothing with a score of 0.25'),
    ],
)
def test_a_rule_must_suit_one_stage(pipeline, rule, words):
    with pytest.raises(SconceError, match=re.escape(words)):
        pipeline.fail_if(rule)


def test_inspect_checks_a_pipelines_rules(host, pipeline_file):
    wrong = pipeline_file.with_name("wrong.json")
    wrong.write_text(pipeline_file.read_text().replace('"bad"', '"bda"'))
    problem = host.inspect(wrong, "device=cpu;threads=1")["problem"]
    assert re.match(r'wrong.json: rules.fail_if\[0\].label is "bda".*Did you mean "bad"', problem["message"])


def test_a_webs_results_are_judged_one_by_one_in_its_own_rows(open_line, save, tmp_path):
    first = 2**40
    rules = {"fail_if": [{"length": {"above": 30}}], "ignore": [{"width": 10}, {"y": first + 200, "height": 90}]}
    recipe = drawn(rules, fit="tile", overlap=8, stride=4)
    recipe["input"] |= {"width": 64, "height": 48}
    model = open_line(save(Drawn(), recipe), f"save_failed={tmp_path / 'failed'}")
    marks = [(SCRATCH, 2, 10, 2, 99), (SCRATCH, 50, 70, 2, 45), (PIT, 70, 20, 5, 5), (SCRATCH, 50, 210, 2, 60)]
    results = model.web(part(*marks, size=(96, 320)), 10, first)
    model.release()
    assert sum(len(result["regions"]) for result in results) == 4
    assert [texts(result) for result in results if result["verdict"] == "fail"] == [
        [f"scratch at (50, {first + 70}): length 45 px is above 30 px"]
    ]
    assert list((tmp_path / "failed").iterdir()) == []


@pytest.fixture
def tiled(open_line, save):
    recipe = drawn(fit="tile", overlap=8, stride=4)
    recipe["input"] |= {"width": 64, "height": 48}
    return open_line(save(Drawn(), recipe))


def failures(results):
    return [text for result in results for text in texts(result)]


def test_zones_may_hide_a_stretch_of_a_web_but_not_all_of_it(tiled):
    first, pitted = 5000, part((PIT, 0, 0, 96, 200), size=(96, 200))
    halves = {"fail_if": [{"ignore": [{"x": 50}]}], "ignore": [{"width": 50}]}
    tiled.set(halves)
    assert [result["verdict"] for result in tiled.web(pitted, 4, first)] == ["fail"] * 5
    tiled.fail_if({}, ignore=[{"y": first, "height": 200}])
    assert failures(tiled.web(pitted, 4, first)) == ["the zones to ignore cover the whole web"]
    tiled.fail_if({}, ignore=[{"y": first, "height": 199}])
    assert failures(tiled.web(part(size=(96, 200)), 4, first)) == []
    tiled.fail_if({}, ignore=[{"y": first + 100}])
    verdicts = [result["verdict"] for result in tiled.web(part(size=(96, 400)), 4, first)]
    assert (verdicts[0], verdicts[2:]) == ("pass", ["fail"] * 3)


@pytest.mark.parametrize("strips", [1, 4, 20])
def test_a_count_adds_up_over_a_web_whatever_the_height_of_its_strips(tiled, strips):
    def pits(count):
        return part(*[(PIT, 9, 10 + 130 * i, 3, 3) for i in range(count)], size=(96, 400))

    tiled.fail_if({"count": {"above": 2}})
    assert failures(tiled.web(pits(2), strips)) == []
    (why,) = failures(tiled.web(pits(3), strips))
    assert why.endswith("the count of region is 3, which is above 2")
    tiled.fail_if({"count": {"above": 2}, "per": "push"})
    assert bool(failures(tiled.web(pits(3), strips))) == (strips == 1)


def test_a_streak_fails_pushes_while_it_goes_on(tiled):
    streak = part((SCRATCH, 30, 0, 2, 400), size=(96, 400))
    results = tiled.fail_if({"length": {"above": 150}}).web(streak, 4)
    assert [result["verdict"] for result in results] == ["pass"] + ["fail"] * 4
    tiled.fail_if({"length": {"above": 150}}, ignore=[{"x": 30, "width": 2}])
    assert failures(tiled.web(streak, 4)) == []
