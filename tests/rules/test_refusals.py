"""Rules that could never fire would pass every part, so they are refused."""

import json
import re
import time

import pytest
import torch

import reference
from driver import SconceError
from fixed import Fixed
from line import PIT, Drawn, Graded, Model, drawn, part

GRADES = ["good", "worn", "bad"]
NETWORKS = {
    "segment": (Drawn(), drawn(output={"min_area": 10})),
    "one channel": (torch.nn.Conv2d(1, 1, 1), drawn(output={"activation": "sigmoid"}) | {"labels": ["pit"]}),
    "no regions": (Drawn(), drawn(output={"regions": False})),
    "unnamed": (Drawn(), drawn() | {"labels": []}),
    "classify": (Graded(), reference.recipe("classify", None, GRADES, color="gray")),
    "regress": (Graded(), reference.recipe("classify", {"activation": "none"}, GRADES, color="gray")),
    "detect": (
        Fixed([[[0.0, 0, 4, 4, 0.9, 0]]]),
        reference.recipe("detect", {"layout": "end-to-end", "threshold": 0.3}, ["nut"], color="gray"),
    ),
    "no classes": (
        Fixed([[[0.0, 0, 4, 4, 0.9]]]),
        reference.recipe("detect", {"layout": "boxes"}, ["nut", "burr"], color="gray"),
    ),
    "layers": (torch.nn.Conv2d(1, 3, 1), drawn(output={"activation": "sigmoid", "multi_label": True})),
    "anomaly": (torch.nn.Identity(), reference.recipe("anomaly", color="gray")),
    "no map": (Fixed([0.1]), reference.recipe("anomaly", color="gray")),
    "raw": (torch.nn.Identity(), reference.recipe("raw")),
}


@pytest.fixture(scope="module")
def models(host, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    opened = {
        name: Model(host, reference.save(module, folder / f"{name}.pt", recipe))
        for name, (module, recipe) in NETWORKS.items()
    }
    yield opened
    for model in opened.values():
        model.release()


@pytest.mark.parametrize(
    ("network", "rule", "words"),
    [
        ("segment", {"lable": "pit"}, 'unknown key "lable" in rules.fail_if[0]. Did you mean "label"?'),
        (
            "segment",
            {"label": ["pit", "Scratch"]},
            'label[1] is "Scratch", but there is no such label. Did you mean "scratch"?',
        ),
        ("segment", {"label": "clean"}, "the background"),
        ("segment", {"label": []}, "a list of 1 to"),
        ("segment", {"label": 1}, "some text"),
        ("segment", {"stage": "grade"}, "only a pipeline has stages"),
        ("segment", {"area": 10}, 'as {"above": 2} does'),
        ("segment", {"area": {}}, 'as {"above": 2} does'),
        ("segment", {"area": {"over": 3}}, 'unknown key "over"'),
        ("segment", {"area": {"above": "3"}}, "a number"),
        ("segment", {"area": {"above": 3, "at_least": 4}}, "only one of"),
        ("segment", {"area": {"above": 30, "below": 20}}, "write two rules"),
        ("segment", {"area": {"below": 10}}, "output.min_area"),
        ("segment", {"length": {"below": 1}}, "at least 1"),
        ("segment", {"lenght_mm": {"above": 1}}, 'Did you mean "length_mm"?'),
        ("segment", {"angle": {"above": 90}}, "above -90 and at most 90"),
        ("segment", {"breadth": {"below": 1}}, "at least 1"),
        ("segment", {"height": {"above": 5}}, "no region of fewer than 10"),
        ("segment", {"keypoint_score": {"below": 0.5}}, "gives no key points"),
        ("segment", {"label": "pit", "inside": "pit"}, "the rule's own label"),
        ("segment", {"count": {"not": 1}, "per": "parent"}, 'name that under "inside"'),
        ("segment", {"ignore": [{"x": 3, "width_mm": 1}]}, "in one unit"),
        ("detect", {"angle": {"above": 5}}, "are upright"),
        ("classify", {"inside": "good"}, "only boxes and regions"),
        ("segment", {"score": {"above": 80}}, "at most 1"),
        ("segment", {"score": {"above": 1}}, "at most 1"),
        ("segment", {"anomaly_score": {"above": 1}}, 'not "anomaly"'),
        ("segment", {"count": {"below": 0}}, "at least 0"),
        ("segment", {"count": {"above": 2, "below": 3}}, "a whole number"),
        ("segment", {"count": {"above": 2}, "when": "absent"}, "only one of"),
        ("segment", {"when": "missing"}, "present, absent"),
        ("segment", {"ignore": [{"x": 0}]}, "covers every frame"),
        ("segment", {"ignore": [{"polygon": [[0, 0], [5, 5]]}]}, "3 to"),
        ("segment", {"ignore": [{"width": -5}]}, "a number from 1"),
        ("segment", {"area": {"above": 8}}, "lists no region of fewer than 10 pixels"),
        ("segment", {"length": {"above": 12}}, 'give the rule "area": {"at_least": 10}'),
        ("segment", {"per": "frame"}, 'only with "count"'),
        ("segment", {"when": "absent", "per": "crop"}, "does not run on crops"),
        ("one channel", {"score": {"above": 0.3}}, "lists nothing with a score of 0.5 or less"),
        ("no regions", {"label": "pit"}, "gives no regions"),
        ("unnamed", {"label": "7"}, 'Give the recipe "labels"'),
        ("classify", {"area": {"above": 1}}, "only boxes and regions have a size"),
        ("classify", {"count": {"above": 1}}, "at most 1"),
        ("classify", {"label": GRADES, "when": "absent"}, "some class is always the best"),
        ("classify", {"label": "bad", "ignore": [{"width": 5}]}, "region of interest"),
        ("detect", {"score": {"at_least": 0.2}}, "lists nothing with a score of 0.3 or less"),
        ("detect", {"score": {"at_most": 0.3}}, "above 0.3"),
        ("detect", {"count": {"above": 300}}, "at most 300"),
        ("no classes", {"label": "burr"}, "no such label"),
        ("layers", {"label": "background"}, "the background"),
        ("anomaly", {"anomaly_score": {"above": 1}, "area": {"above": 1}}, "only boxes and regions have a size"),
        ("anomaly", {"anomaly_score": {"above": 1}, "score": {"above": 1}}, "a rule of its own"),
        ("anomaly", {"score": {"above": 0.4}}, "lists nothing with a score of 0.5 or less"),
        ("no map", {"area": {"above": 5}}, "gives no regions"),
        ("raw", {}, "only tensors"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(models, network, rule, words):
    with pytest.raises(SconceError, match=f"^recipe: .*{re.escape(words)}"):
        models[network].fail_if(rule)


@pytest.mark.parametrize(
    ("network", "rule"),
    [
        ("segment", {"area": {"at_most": 10}}),
        ("segment", {"score": {"at_least": 1}}),
        ("segment", {"area": {"above": 9}}),
        ("segment", {"area": {"above": 1}, "when": "ABSENT"}),
        ("segment", {"length": {"above": 13}}),
        ("segment", {"length": {"above": 2}, "area": {"at_least": 10}}),
        ("one channel", {"score": {"at_least": 0.5}}),
        ("unnamed", {"area": {"above": 1}}),
        ("layers", {"label": "clean"}),
        ("regress", {"score": {"above": 80}}),
        ("detect", {"score": {"at_least": 0.3}}),
        ("detect", {"count": {"at_least": 300}}),
        ("anomaly", {"score": {"above": 80}}),
    ],
)
def test_its_neighbour_that_can_fire_is_taken(models, network, rule):
    assert json.loads(models[network].fail_if(rule).rules()) == {"fail_if": [rule]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not valid JSON"),
        ("[{}]", "a JSON object"),
        ("{}", "rules.fail_if is missing"),
        ('{"fail_if": []}', "a list of 1 to"),
        ('{"fail_if": [{}], "fail_if": [{}]}', "given twice"),
        ('{"fail_if": [{"area": {"above": NaN}}]}', "not valid JSON"),
        ('{"fail_if": [{}], "pixel_size": 0.1}', "with its unit"),
        ('{"fail_if": [{}], "pixel_size": "0,1mm"}', "a decimal point"),
        ('{"fail_if": [{}], "pixel_size": "1mm", "pixel_size_mm": {"x": 1, "y": 1}}', "Keep one of them"),
        ('{"fail_if": [{}], "cameras": {}}', "1 to 64 cameras"),
        ('{"fail_if": [{}], "cameras": {"": {}}}', "a camera's name"),
        ('{"cameras": {"left": {"fail_if": [{}]}, "right": {}}}', "cameras.right.fail_if is missing"),
        ('{"cameras": {"left": {"fail_if": [{"label": "pitt"}]}}}', "cameras.left.fail_if[0].label"),
        ('{"fail_if": [{}], "pixel_size_mm": {"x": 0.1}}', "pixel_size_mm.y is missing"),
        ('{"fail_if": [{}], "pixel_size_mm": {"x": 0.1, "y": 0}}', "a number from"),
        ("[" * 5000, "nested"),
        ('{"fail_if": [{}], "allow_empty": 1}', "true or false"),
        ('{"fail_if": [{}], "frame": {"width": 9.5}}', "a whole number"),
        ('{"fail_if": [{}], "frame": {"pixel_format": "Mono9"}}', "no such pixel format"),
        ('{"fail_if": [{}], "frame": {"width": 9, "roi": {"x": 5, "y": 0, "width": 5, "height": 5}}}', "outside"),
    ],
    ids=range(20),
)
def test_rules_that_are_refused_change_nothing(models, text, words):
    model = models["segment"]
    revision = model.set({"fail_if": [{"label": "pit"}]})
    with pytest.raises(SconceError, match=re.escape(words)):
        model.set(text)
    result = model.run(part((PIT, 0, 0, 5, 5)))
    assert (result["verdict"], result["audit"]["rules_revision"]) == ("fail", revision)


def test_rules_past_a_limit_are_refused_in_time_that_follows_their_size(models):
    start = time.monotonic()
    with pytest.raises(SconceError, match="a list of 1 to 256 rules"):
        models["segment"].set({"fail_if": [{}] * 400_000})
    with pytest.raises(SconceError, match="above the limit of 16 MB"):
        models["segment"].set(" " * 16_000_001)
    assert time.monotonic() - start < 30  # a quadratic parser takes minutes


def test_a_recipes_rules_are_checked_at_open_at_swap_and_by_inspect(host, open_line, save):
    good, bad = (save(Drawn(), drawn({"fail_if": [{"label": label}]})) for label in ("pit", "pits"))
    words = r'model-1.pt.*: rules.fail_if\[0\].label is "pits", but there is no such label. Did you mean "pit"'
    with pytest.raises(SconceError, match=words):
        open_line(bad)
    with pytest.raises(SconceError, match="gives no regions"):
        open_line(good, "regions=off")

    model = open_line(good)
    with pytest.raises(SconceError, match=words):
        model.swap(bad)
    assert model.run(part((PIT, 0, 0, 5, 5)))["audit"]["model"] == good.name

    assert host.inspect(good, "device=cpu;threads=1")["problem"] is None
    problem = host.inspect(bad, "device=cpu;threads=1")["problem"]
    assert problem["status"] == "recipe"
    assert re.search(words, problem["message"])
