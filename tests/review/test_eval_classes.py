import numpy as np
import pytest
from made_up import column, failed, judge, ranked, row, write_run
from sklearn import metrics

from command import sconce

LABELS = ["crack", "Good", "pit", "划痕", "never true"]


def test_figures_are_scikit_learns_and_a_failed_input_is_wrong(tmp_path, rng):
    truth = rng.integers(0, 4, 200)
    scores = np.exp(rng.normal(size=(200, 5)) + 1.5 * np.eye(5)[truth])
    scores /= scores.sum(axis=1, keepdims=True)
    rows = [row(f"{LABELS[truth[i]].lower()}/{i}.png", classes=ranked(LABELS, scores[i])) for i in range(200)]
    rows[:6] = [failed(one["name"]) for one in rows[:6]]
    found = judge(write_run(tmp_path / "out", "classify", LABELS, rows), status=1)

    answers, ids, figures = np.r_[[5] * 6, scores[6:].argmax(axis=1)], range(5), found["classification"]
    np.testing.assert_array_equal(figures["confusion"], metrics.confusion_matrix(truth, answers)[:5])
    expected = metrics.precision_recall_fscore_support(truth, answers, labels=ids, zero_division=np.nan)
    for key, values in zip(["precision", "recall", "f1", "truth"], expected, strict=True):
        np.testing.assert_allclose(column(figures, key), values, atol=1e-12)
    assert figures["accuracy"] == pytest.approx(metrics.accuracy_score(truth, answers))
    assert figures["mean_f1"] == pytest.approx(metrics.f1_score(truth, answers, labels=ids, average="macro"))
    auroc = metrics.roc_auc_score(truth != 1, np.r_[[2] * 6, 1 - scores[6:, 1]])
    assert found["thresholds"]["auroc"] == pytest.approx(auroc)


def test_the_text_lines_up_wide_letters(tmp_path):
    labels = ["划痕", "pit"]
    rows = [row("划痕/a", classes=ranked(labels, [0.4, 0.6])), row("pit/a", classes=ranked(labels, [0, 1]))]
    text = sconce("eval", write_run(tmp_path / "out", "classify", labels, rows), "--pictures", 0).stdout
    assert "  truth \\ found  划痕  pit\n  划痕              0    1\n  pit               0    1\n" in text
    assert "there is no threshold" in text


@pytest.mark.parametrize(
    ("labels", "good", "bad", "confusion"),
    [
        (["ok", "ng"], [0.8, 0.2], [0.3, 0.7], [[1, 0, 0], [0, 2, 0]]),
        (["defect"], [0.2], [0.7], [[2, 0, 0], [0, 1, 0]]),
        (["good"], [0.8], [0.3], [[1, 0, 0], [0, 2, 0]]),
    ],
)
def test_a_yes_or_no_model_takes_any_kind_of_defect(tmp_path, labels, good, bad, confusion):
    rows = [
        row(name, classes=ranked(labels, scores))
        for name, scores in {"good/a": good, "pit/a": bad, "crack/a": bad}.items()
    ]
    found = judge(write_run(tmp_path / "out", "classify", labels, rows))
    assert found["classification"]["confusion"] == confusion
    assert [image["score"] for image in found["images"]] == pytest.approx([0.7, 0.2, 0.7])


def test_a_folder_that_is_no_label_is_refused(tmp_path):
    out = write_run(tmp_path / "out", "classify", LABELS, [row("pits/a", classes=ranked(LABELS, [1, 0, 0, 0, 0]))])
    assert 'pits/a is in the folder "pits", but the model\'s labels are crack' in sconce("eval", out, status=2).stderr


def test_a_bare_file_of_rows_will_do(tmp_path):
    rows = [row(f"{label}/a", classes=ranked(LABELS, [1, 0, 0, 0, 0])[:1]) for label in ("crack", "pit")]
    file = (write_run(tmp_path, "", [], rows) / "results.jsonl").rename(tmp_path / "monday.jsonl")
    assert judge(file)["classification"]["confusion"] == [[1, 0, 0], [1, 0, 0]]
    assert (tmp_path / "monday.eval.html").exists()
