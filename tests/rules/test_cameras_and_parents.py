"""Rules that differ by camera, and counts for each parent."""

import json

import pytest
import torch

import reference
from driver import SconceError
from fixed import Fixed
from line import PIT, SCRATCH, Drawn, Spots, drawn, packed, part, spots, texts, write_pipeline

CAMERAS = {
    "fail_if": [{"label": "scratch"}],
    "cameras": {
        "top": {"fail_if": [{"label": "pit", "area": {"above": 4}}]},
        "côté": {"ignore": [{"width": 20}], "frame": {"width": 96}},
    },
}
TOP, SIDE = b"top", "côté".encode()
ONE_PILL = {"label": "pill", "inside": "blister", "count": {"not": 1}}


def test_a_camera_has_the_shared_rules_and_its_own(host, open_line, save):
    model = open_line(save(Drawn(), drawn(CAMERAS)))
    marked = part((SCRATCH, 2, 2, 9, 1), (PIT, 50, 9, 3, 3))
    top, side = host.run_batch(model.handle, [packed(marked, camera=TOP), packed(marked, camera=SIDE)])
    assert [(why["number"], why["rule"]) for why in top["reasons"]] == [
        (0, "fail_if[0]"),
        (1, "cameras.top.fail_if[0]"),
    ]
    assert (top["camera"], side["camera"], side["verdict"]) == ("top", "côté", "pass")
    assert [len(model.why(part(size=(80, 64)), camera=name)) for name in (TOP, SIDE)] == [0, 1]

    for name, words in {None: "names no camera", b"": "names no camera", b"Top": 'is from the camera "Top"'}.items():
        (reason,) = model.run(part(), camera=name)["reasons"]
        assert (reason["rule"], reason["text"]) == (
            "wrong camera",
            f"the frame {words}, and the rules are for: côté, top",
        )
    with pytest.raises(SconceError, match=r"^frame: .*not UTF-8"):
        model.run(part(), camera="côté".encode("latin-1"))
    with pytest.raises(SconceError, match=r"^frame: tag 3: the camera's name is longer than"):
        model.run(part(), 3, camera=b"x" * 128)
    assert model.fail_if({"label": "pit"}).why(part(), camera=b"any") == []


def test_a_saved_frame_keeps_its_camera_and_its_pixel_size(host, open_line, save, tmp_path):
    name = b"n" * 127
    rules = {
        "cameras": {
            name.decode(): {"fail_if": [{"length_mm": {"above": 1}}]},
            "other": {"fail_if": [{"area": {"above": 99}}]},
        }
    }
    path, scratched = save(Drawn(), drawn(rules)), part((SCRATCH, 2, 2, 9, 1))
    model = open_line(path, f"pixel_size=0.2mm;save_failed={tmp_path / 'failed'}")
    results = [model.run(scratched, 1, camera=name), model.run(scratched, 2, camera=name, pixel_mm=(0.3, 0.1))]
    model.release()
    again = open_line(path)
    for result, file in zip(results, sorted((tmp_path / "failed").glob("*.tif")), strict=True):
        assert json.loads(file.with_suffix(".json").read_text())["camera"] == name.decode()
        for replayed in (
            host.run(again.handle, host.decode(file)),
            host.run_encoded(again.handle, file.read_bytes(), 0),
        ):
            assert [replayed[key] for key in ("reasons", "regions", "camera", "pixel_size_mm")] == [
                result[key] for key in ("reasons", "regions", "camera", "pixel_size_mm")
            ]


def blister_pack(open_line, save, boxes, **output):
    recipe = reference.recipe("detect", {"layout": "end-to-end"} | output, ["blister", "pill"], color="gray")
    return open_line(save(Fixed(torch.tensor([boxes], dtype=torch.float32)), recipe))


def test_each_blister_holds_one_pill_when_one_model_finds_both(open_line, save):
    blisters = [[0, 0, 34, 30, 0.9, 0], [30, 0, 60, 30, 0.89, 0], [64, 0, 94, 30, 0.88, 0]]
    # The second pill lies in two blisters, and nearer the first one's centre. The last lies in none.
    pills = [[4, 4, 10, 10, 0.8, 1], [28, 12, 33, 18, 0.7, 1], [70, 9, 80, 20, 0.6, 1], [9, 40, 19, 50, 0.5, 1]]
    model = blister_pack(open_line, save, blisters + pills)
    result = model.fail_if(ONE_PILL).run(part())
    assert texts(result) == [
        "blister at (0, 0): the count of pill is 2, which is not 1",
        "blister at (30, 0): the count of pill is 0, which is not 1",
    ]
    assert [reason["item"]["index"] for reason in result["reasons"]] == [0, 1]
    assert model.fail_if({"label": "pill", "inside": "blister", "when": "absent"}).why(part()) == [
        "blister at (30, 0): there is no pill"
    ]
    assert model.fail_if(ONE_PILL | {"count": {"not": 3}, "per": "frame"}).why(part()) == []
    assert model.fail_if(ONE_PILL, ignore=[{"width": 60}]).why(part()) == []

    capped = blister_pack(open_line, save, [blisters[2], pills[2], [0, 0, 34, 30, 0.3, 0]], max_boxes=2)
    (reason,) = capped.fail_if(ONE_PILL | {"score": {"above": 0.5}}).run(part())["reasons"]
    assert reason["rule"] == "not inspected"


def test_a_rule_may_pick_only_the_regions_inside_another(open_line, save):
    model, rule = open_line(save(Drawn(), drawn())), {"label": "pit", "inside": "scratch"}
    seal, notch, outside = (SCRATCH, 10, 10, 40, 20), (PIT, 20, 10, 3, 3), (PIT, 60, 10, 3, 3)
    model.fail_if(rule)
    assert [len(model.why(part(seal, pit))) for pit in (notch, outside)] == [1, 0]
    assert "there is no scratch to look inside" in model.why(part(outside))[0]
    assert model.fail_if(rule, allow_empty=True).why(part(outside)) == []


def test_inside_is_an_error_on_a_web(open_line, save):
    recipe = drawn({"fail_if": [{"label": "pit", "inside": "scratch"}]}, fit="tile", overlap=8, stride=4)
    recipe["input"] |= {"width": 64, "height": 48}
    with pytest.raises(SconceError, match=r"^recipe: .*cannot work on a web"):
        open_line(save(Drawn(), recipe)).web(part(), 2)


def test_in_a_pipeline_a_parent_is_the_item_that_a_crop_was_cut_from(open_line, tmp_path):
    stages = {"find": (Spots(), spots(), {}), "look": (Drawn(), drawn(), {"from": "find", "take": "boxes"})}
    rules = {"fail_if": [{"stage": "look", "label": "pit", "count": {"not": 1}, "per": "parent"}]}
    model = open_line(write_pipeline(tmp_path, stages, rules))
    assert model.why(part((PIT, 0, 0, 2, 2), (PIT, 8, 0, 1, 1), (PIT, 10, 2, 1, 1))) == [
        "pit at (8, 0): the count of pit is 2, which is not 1"
    ]
