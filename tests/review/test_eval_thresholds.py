import json

import numpy as np
import pytest
from made_up import failed, item, judge, row, write_run
from scipy import stats
from sklearn import metrics

from command import sconce


def scored(folder, good, defective, more=(), **record):
    rows = [row(f"good/{i}.png", anomaly_score=score) for i, score in enumerate(good)]
    rows += [row(f"crack/{i}.png", anomaly_score=score) for i, score in enumerate(defective)]
    return write_run(folder / "out", "anomaly", [], [*rows, *more], **record)


def test_the_curve_is_scikit_learns(tmp_path, rng):
    good, defective = rng.normal(0, 1, 300).round(1), rng.normal(1.5, 1, 80).round(1)  # with many ties
    found = judge(scored(tmp_path, good, defective))["thresholds"]
    truth, scores = [0] * 300 + [1] * 80, [*good, *defective]
    rejected, caught, thresholds = metrics.roc_curve(truth, scores, drop_intermediate=False)
    curve = np.array(found["curve"])[::-1]
    np.testing.assert_array_equal(curve[1:, 0], thresholds[1:])
    np.testing.assert_allclose(curve[:, 1:], np.stack([(1 - caught) * 80, rejected * 300], axis=1), atol=1e-9)
    assert found["auroc"] == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-12)

    assert 5 < len(found["table"]) < 15
    for point in found["table"]:
        _, false_rejects, escapes, _ = metrics.confusion_matrix(truth, np.array(scores) >= point["threshold"]).ravel()
        assert (point["escapes"], point["false_rejects"]) == (escapes, false_rejects)
        for key, count, parts in (("escape", escapes, 80), ("false_reject", false_rejects, 300)):
            exact = stats.binomtest(count, parts, alternative="less").proportion_ci(0.95).high
            assert point[f"{key}_rate_bound"] == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], (0.3, 0, 2)),
        (["--max-escapes", 24.9], (0.3, 0, 2)),
        (["--max-escapes", 25], (0.5, 1, 1)),
        (["--max-escapes", 50], (0.5, 1, 1)),  # a second escape would save no good part
        (["--threshold", 0.7], (0.7, 2, 1)),
        (["--threshold", 9], (9, 4, 0)),
    ],
)
def test_the_threshold_lies_between_scores_and_wastes_no_part(tmp_path, flags, expected):
    chosen = judge(scored(tmp_path, [0.1, 0.21, 0.42, 0.8], [0.37, 0.61, 0.7, 0.9]), *flags)["thresholds"]["chosen"]
    assert (chosen["threshold"], chosen["escapes"], chosen["false_rejects"]) == expected


@pytest.mark.parametrize(("good", "defective", "lacking"), [([0.1, 0.7], [], "defective"), ([], [0.1, 0.7], "good")])
def test_parts_of_one_kind_give_no_threshold(tmp_path, good, defective, lacking):
    out = scored(tmp_path, good, defective, [failed("crack/cut.png"), failed("good/cut.png")])
    found = judge(out, status=1)
    assert ("thresholds" in found, {image["outcome"] for image in found["images"]}) == (False, {"ran", "error"})
    assert f"No {lacking} part has a result" in found["notes"][-1]
    (point,) = judge(out, "--threshold", 0.5, status=1)["thresholds"]["table"]
    assert (point["escapes"], point["false_rejects"]) == ((0, 2) if good else (1, 1))


def test_a_detectors_threshold_is_one_that_a_rule_may_have(tmp_path):
    rows = [row("good/a", boxes=[]), row("pit/a", boxes=[item(["pit"], 0, 0.7, (0, 0, 9, 9))])]
    out = write_run(tmp_path / "out", "detect", ["pit"], rows, model={"threshold": 0.5})
    assert judge(out)["thresholds"]["chosen"]["threshold"] == 0.6


def test_rows_that_a_cap_has_cut_are_named(tmp_path):
    out = scored(tmp_path, [0.1], [0.9], [row("crack/many.png", anomaly_score=1, omitted=["over output.max_boxes"])])
    assert judge(out)["notes"] == ["Findings were left out of 1 row. In crack/many.png: over output.max_boxes"]


def test_an_image_beside_the_class_folders_has_no_truth(tmp_path):
    out = scored(tmp_path, [0.1], [0.9], [row("loose.png", anomaly_score=0)])
    assert "loose.png lies beside the class folders" in sconce("eval", out, status=2).stderr


def test_an_input_that_did_not_run_never_passes(tmp_path):
    out = scored(tmp_path, [0.1], [0.9], [failed("good/cut.png"), failed("crack/cut.png")])
    found = judge(out, status=1)
    assert (found["inputs"], found["failed"], found["good"], found["complete"]) == (4, 2, 2, False)
    assert [point[1:] for point in found["thresholds"]["curve"]] == [[0, 2], [0, 1], [1, 1]]
    assert [image["name"] for image in found["images"] if image["outcome"] == "error"] == [
        "crack/cut.png",
        "good/cut.png",
    ]
    assert "2 inputs that did not run (crack/cut.png, good/cut.png)" in sconce("eval", out, status=1).stdout


@pytest.mark.parametrize(
    ("record", "tail", "words"),
    [
        ({"finished": False}, "", "has not finished"),
        ({"inputs": {"count": 5}}, "", "only 2 of 5 inputs"),
        ({}, '{"file": "images/cra', "is cut off"),
    ],
)
def test_inputs_without_a_row_are_not_passed_over(tmp_path, record, tail, words):
    out = scored(tmp_path, [0.1], [0.9], **record)
    with (out / "results.jsonl").open("a") as file:
        file.write(tail)
    assert words in judge(out, status=1)["notes"][0]
    assert words in sconce("diff", out, out, status=1).stdout
    assert words in sconce("report", out, "--pictures", 0).stderr


def test_a_part_on_which_nothing_was_found_escapes_at_any_threshold(tmp_path):
    def part(name, *regions):
        return row(
            name, regions=[item(["", "pit"], 1, score, (0, 0, 9, 9)) | {"area": area} for score, area in regions]
        )

    rows = [part("ok/a"), part("ok/b", (0.9, 4)), part("ng/a"), part("ng/b", (0.6, 31), (0.7, 2))]
    out = write_run(tmp_path / "out", "segment", ["pit"], rows)
    by_score, by_area = judge(out), judge(out, "--by", "area")
    assert "Nothing was found on 1 defective part" in by_score["notes"][0]
    assert [image["score"] for image in by_score["images"]] == [0, 0.7, 0, 0.9]
    chosen = by_area["thresholds"]["chosen"]
    assert (chosen["threshold"], chosen["escapes"], chosen["false_rejects"]) == (18, 1, 0)


def test_the_verdicts_of_rules_are_judged_too(tmp_path):
    verdicts = {"good/a": "pass", "good/b": "fail", "bad/a": "pass", "bad/b": "pass", "bad/c": "fail"}
    rows = [row(name, verdict=verdict, boxes=[]) for name, verdict in verdicts.items()] + [failed("good/c")]
    found = judge(write_run(tmp_path / "out", "pipeline", [], rows), status=1)
    assert (found["verdicts"]["escapes"], found["verdicts"]["false_rejects"], "thresholds" in found) == (2, 2, False)


def test_good_parts_may_have_any_folder(tmp_path):
    rows = [row("一号线/良品/a.png", anomaly_score=0), row("一号线/划痕/a.png", anomaly_score=1)]
    out = write_run(tmp_path / "out", "anomaly", [], rows)
    assert "--good NAME" in sconce("eval", out, status=2).stderr
    assert [image["outcome"] for image in judge(out, "--good", "良品")["images"]] == ["caught", "passed"]


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("run.json", '{"format": 2}', "has format 2"),
        ("run.json", "[", "run.json is damaged"),
        ("results.jsonl", "", "has no rows"),
        ("results.jsonl", "name,status\n", "line 1: it is not a row of JSON"),
        ("results.jsonl", 2 * (json.dumps(row("a")) + "\n"), "line 2: a has an earlier row"),
        ("results.jsonl", json.dumps(row("a", boxes=[{"id": -1, "score": 1}])), "a class id is -1"),
        ("results.jsonl", json.dumps(failed("a")), "no input ran"),
    ],
)
def test_results_that_cannot_be_judged_are_refused(tmp_path, file, content, words):
    out = scored(tmp_path, [0.1], [0.9])
    (out / file).write_text(content)
    assert words in sconce("eval", out, status=2).stderr
