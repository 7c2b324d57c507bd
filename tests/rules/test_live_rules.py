"""Rules that change while frames flow, and what a result says of them."""

import hashlib
import json
import os
import signal

import pytest

from command import eventually
from driver import SconceError
from line import PIT, SCRATCH, Drawn, drawn, packed, part

NO_PITS, NO_SCRATCHES = ({"fail_if": [{"label": label}]} for label in ("pit", "scratch"))
PITTED = part((PIT, 1, 1, 3, 3))


def judged(model):
    result = model.run(PITTED)
    return result.get("verdict"), result["audit"]["rules_revision"]


def test_each_change_is_a_revision(open_line, save):
    model = open_line(save(Drawn(), drawn(NO_PITS)))
    assert judged(model) == ("fail", 1)
    assert (model.set(NO_SCRATCHES), judged(model)) == (2, ("pass", 2))
    assert model.set('// the same\n{ "fail_if" : [ {"label": "scratch"} ] }') == 2
    assert (model.set(None), judged(model), json.loads(model.rules())) == (3, ("fail", 3), NO_PITS)
    assert (model.set("null"), judged(model), model.rules()) == (0, (None, 0), "null")
    assert model.set(NO_PITS) == 4


def test_a_result_names_all_that_made_it(open_line, save, tmp_path):
    path, recipe = save(Drawn(), None), tmp_path / "recipe.json"
    recipe.write_text(json.dumps(drawn(NO_PITS), indent=3))
    model = open_line(path, f"recipe={recipe}")
    assert model.run(PITTED)["audit"] == {
        "model": path.name,
        "model_sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        "recipe_sha256": hashlib.sha256(recipe.read_bytes()).hexdigest(),
        "rules_sha256": hashlib.sha256(model.rules().encode()).hexdigest(),
        "rules_revision": 1,
        "device": "cpu",
        "precision": "fp32",
    }


def test_a_request_is_judged_by_the_rules_of_its_submission(host, open_line, save):
    model = open_line(save(Drawn(), drawn()), "queue=64")
    slow = packed(part((PIT, 1, 1, 3, 3), size=(512, 512)))
    requests = [(model.set([NO_PITS, NO_SCRATCHES][n % 2]), host.submit(model.handle, slow)) for n in range(20)]
    for revision, request in requests:
        result = host.wait(request)
        assert (result["audit"]["rules_revision"], result["verdict"]) == (revision, ["pass", "fail"][revision % 2])


def test_a_swap_brings_its_recipes_rules_unless_the_call_gives_others(host, open_line, save, tmp_path):
    pits, scratches = save(Drawn(), drawn(NO_PITS)), save(Drawn(), drawn(NO_SCRATCHES))
    model = open_line(pits)
    model.swap(pits)
    assert judged(model) == ("fail", 1)
    model.swap(scratches)
    assert judged(model) == ("pass", 2)
    assert host.warnings() == []

    model.set(NO_PITS)
    model.swap(scratches)
    assert judged(model) == ("pass", 4)
    assert "its own rules replace the live rules" in host.warnings()[0]
    (tmp_path / "rules.json").write_text(json.dumps(NO_PITS))
    model.swap(scratches, f"rules={tmp_path / 'rules.json'}")
    assert judged(model) == ("fail", 5)
    assert "live rules stand in" in host.warnings()[-1]


def test_a_swap_is_refused_if_the_live_rules_do_not_suit_the_new_model(open_line, save, tmp_path):
    renamed = save(Drawn(), drawn() | {"labels": ["clean", "scratch", "hole"]})
    model = open_line(save(Drawn(), drawn())).fail_if({"label": "pit"})
    with pytest.raises(SconceError, match=r'the live rules.*rules=.*"pit", but there is no such label'):
        model.swap(renamed)
    assert judged(model) == ("fail", 1)

    (tmp_path / "rules.json").write_text('{"fail_if": [{"label": "hole"}]}', encoding="utf-16")
    model.swap(renamed, f"rules={tmp_path / 'rules.json'}")
    assert judged(model) == ("fail", 2)
    model.set(NO_SCRATCHES)
    model.swap(renamed)
    assert judged(model) == ("pass", 3), "the file is read once, and does not come back with each swap"


def test_live_rules_outlive_a_worker(host, open_line, save):
    model = open_line(save(Drawn(), drawn(NO_PITS)), "isolate=on")
    model.set(NO_SCRATCHES)
    worker = host.worker_id(model.handle)
    assert worker > 0
    os.kill(worker, signal.SIGKILL)
    eventually(lambda: host.worker_id(model.handle) not in (0, worker))
    assert judged(model) == ("pass", 2)
    assert model.why(part((SCRATCH, 1, 1, 3, 3)))
