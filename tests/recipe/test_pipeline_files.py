"""What a pipeline's file may say, and what it is told when it says something else."""

import json
import re
import shutil

import pytest

from command import DEMO, sconce
from driver import ROOT, Model, SconceError
from stations import DEMO_RECIPE

TRAY = ROOT / "models" / "tray"
FIND = {"name": "find", "model": str(TRAY / "finder.pt")}
MARK = {"name": "mark", "model": str(DEMO), "from": "find", "take": "boxes"}
GRADE = {"name": "grade", "model": str(TRAY / "grader.pt"), "from": "mark", "take": "mask"}
UNNAMED = {"name": "mark", "model": str(DEMO), "recipe": DEMO_RECIPE | {"labels": []}}


def describe(driver, path, options=""):
    model = Model(driver, path, f"device=cpu;{options}")
    model.close()
    return model.description


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([FIND, MARK | {"from": "grade"}, GRADE], 'cycle: "mark" takes from "grade" takes from "mark"'),
        ([MARK | {"from": "mark"}], 'cycle: "mark" takes from "mark"'),
        ([FIND, MARK | {"from": "fnd"}], 'takes from the unknown stage "fnd". Did you mean "find"?'),
        ([FIND, FIND], 'two stages have the name "find"'),
        ([FIND, MARK | {"take": "regions"}], 'stage "mark": it takes regions from "find", which has none'),
        ([FIND, MARK | {"take": "mask"}], 'take "boxes" with "as": "mask"'),
        ([FIND, MARK | {"as": "mask"}], "a network that gives masks"),
        ([FIND, MARK | {"take": "tensor"}], "of shape [1, 5, 182], but demo.pt takes [1, 1, 384, 512]"),
        ([FIND, MARK | {"labels": ["prat"]}], 'finder.pt has no label "prat". Did you mean "part"?'),
        ([FIND, MARK | {"min_score": 50}], "the scores of finder.pt are at most 1"),
        ([FIND, MARK, GRADE | {"take": "Regions", "min_score": 1.5}], "the scores of demo.pt are at most 1"),
        ([FIND, MARK, GRADE | {"labels": ["background"]}], '"background" is the background of demo.pt'),
        ([UNNAMED, GRADE | {"take": "regions", "labels": ["0"]}], '"0" is the background'),
        ([UNNAMED, GRADE | {"take": "regions", "labels": ["01"]}], "must be a class's number"),
        ([UNNAMED, GRADE | {"take": "regions", "labels": ["3"]}], "must be a class's number, from 0 to 2"),
        ([FIND, MARK | {"margin": "ten"}], 'stages[1].margin is "ten", but must be a number of pixels'),
        ([FIND, MARK | {"min_scor": 1}], 'Did you mean "min_score"?'),
        ([FIND, MARK, GRADE | {"margin": 3}], "margin has an effect only when it takes boxes or regions"),
        ([FIND | {"take": "boxes"}], 'take has an effect only with "from"'),
        ([FIND, {"name": "a", "model": str(DEMO), "from": "find"}], "stages[1].take is missing"),
        ([{"name": "a"}], "stages[0].model is missing"),
        ([FIND | {"model": "gone.pt"}], "stages[0]: "),
        ([FIND | {"model": "line.json"}], "a stage takes a model"),
        ([FIND | {"recipe": 3}], "stages[0].recipe is 3"),
        ([FIND | {"recipe": {"task": "detect"}}], 'stage "find": the stage\'s recipe: input is missing'),
        ([], "a list of 1 to 32 stages"),
        ([7], "stages[0] is 7, but must be a JSON object"),
        ({"format": 2, "steps": []}, "it has format 2"),
        ({"task": "segment"}, "it is a recipe, not a model or a pipeline"),
        ('{"stages": [', "it is not valid JSON"),
        ("", "it is not valid JSON"),
        ("[" * 100000, "nested more than 16 deep"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_it_is_refused_at_open_with_the_cause(driver, tmp_path, content, message):
    content = {"stages": content} if isinstance(content, list) else content
    (tmp_path / "line.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(SconceError, match=re.escape(message)):
        describe(driver, tmp_path / "line.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_are_found_beside_it_in_any_encoding_and_each_goes_into_its_hashes(driver, tmp_path, encoding):
    shutil.copy(DEMO, tmp_path / "划痕.pt")
    recipe = json.loads((ROOT / "models" / "tiles.json").read_text()) | {"labels": "names.txt"}
    (tmp_path / "names.txt").write_text("a\nb\nc\n")
    (tmp_path / "own.json").write_text(json.dumps(recipe))
    stages = [
        {"name": "一", "model": "划痕.pt", "recipe": "own.json"},
        {"name": "二", "model": "划痕.pt", "recipe": recipe},
    ]
    path = tmp_path / "LINE.JSON"
    path.write_text("// a comment\n" + json.dumps({"stages": stages}, ensure_ascii=False), encoding=encoding)
    first = describe(driver, path)
    assert [(stage["name"], stage["labels"]) for stage in first["stages"]] == [
        (name, ["a", "b", "c"]) for name in "一二"
    ]
    assert set(first) == {*describe(driver, DEMO), "stages"}

    (tmp_path / "own.json").write_text(json.dumps(recipe | {"output": {"min_area": 2}}))
    second = describe(driver, path)
    assert (second["sha256"] == first["sha256"], second["recipe_sha256"] == first["recipe_sha256"]) == (True, False)


def test_inspect_says_what_is_wrong_with_one_that_does_not_open(tmp_path):
    (tmp_path / "line.json").write_text(json.dumps({"stages": [FIND, MARK | {"take": "mask"}]}))
    found = json.loads(sconce("inspect", tmp_path / "line.json", "--json", status=2).stdout)
    assert (found["problem"]["status"], [stage["task"] for stage in found["stages"]]) == (
        "recipe",
        ["detect", "segment"],
    )
    (tmp_path / "line.json").write_text("{")
    assert "not valid JSON" in sconce("inspect", tmp_path / "line.json", status=2).stderr
