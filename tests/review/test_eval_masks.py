import json
import os

import numpy as np
import pytest
from made_up import column, failed, judge, row, save, write_run
from PIL import Image
from sklearn import metrics

import parts
from command import DEMO, rows, sconce

IDS = np.array([[0, 0, 1, 1], [0, 2, 2, 0]], np.uint8)


def with_palette(indexes, colours):
    image = Image.fromarray(indexes)
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


def masked(folder, labels, truths, answer=IDS, task="segment"):
    """Each image has the same answer. `truths` holds its mask, by the mask's name."""
    save(folder / "out/mask.png", answer)
    for name, truth in truths.items():
        save(folder / "masks" / name, truth)
    names = [name.split(".")[0].removesuffix("_mask") + ".jpg" for name in truths]
    made = [row(name, 4, 2, mask="mask.png", regions=[], anomaly_score=0.5) for name in names]
    return write_run(folder / "out", task, labels, made), "--masks", folder / "masks"


def test_a_model_is_run_and_its_figures_are_scikit_learns(tmp_path, rng):
    truths = {}
    for i in range(6):
        part = parts.draw(rng, 256, 192, i % 3, i % 2)
        save(tmp_path / f"images/{i}.png", part.image if i != 5 else b"\x89PNG")
        truths[f"{i}.png"] = part.truth
        if part.truth.any():
            save(tmp_path / f"masks/{i}.png", part.truth)
    found = judge(DEMO, tmp_path / "images", "--out", tmp_path / "out", status=1)

    made = {one["name"]: one for one in rows((tmp_path / "out/results.jsonl").read_text())}
    answers = [np.asarray(Image.open(tmp_path / "out" / made[f"{i}.png"]["mask"])) for i in range(5)]
    truth, answer = np.ravel(list(truths.values())), np.ravel([*answers, np.full((192, 256), 3)])
    figures, ids = found["segmentation"], [0, 1, 2]
    np.testing.assert_array_equal(figures["confusion"], metrics.confusion_matrix(truth, answer)[:3])
    np.testing.assert_allclose(column(figures, "iou"), metrics.jaccard_score(truth, answer, labels=ids, average=None))
    np.testing.assert_allclose(column(figures, "dice"), metrics.f1_score(truth, answer, labels=ids, average=None))
    assert figures["mean_iou"] == pytest.approx(metrics.jaccard_score(truth, answer, labels=[1, 2], average="macro"))
    assert figures["mean_dice"] == pytest.approx(metrics.f1_score(truth, answer, labels=[1, 2], average="macro"))
    assert [image["outcome"] for image in found["images"]] == ["passed", *["caught"] * 4, "error"]
    assert json.loads((tmp_path / "out/eval.json").read_text()) == found

    (tmp_path / "scratch").mkdir()
    alone = sconce(
        "eval", DEMO, tmp_path / "images", "--json", status=1, env=os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    )
    assert json.loads(alone.stdout) == found
    assert not any((tmp_path / "scratch").iterdir())


def test_class_ids_are_read_however_they_were_saved(tmp_path):
    truths = {
        "grey.png": IDS,
        "deep.tif": IDS.astype(np.uint16),
        "rgb.bmp": np.dstack([IDS] * 3),
        "voc.png": with_palette(IDS, [(0, 0, 0), (128, 0, 0), (0, 128, 0)]),
        "alike.png": with_palette(IDS, [(0, 0, 0)] * 256),
        "shades.png": with_palette(IDS, [(0, 0, 0), (127, 127, 127), (255, 255, 255)]),
        "optimised.png": with_palette(2 - IDS, [(2, 2, 2), (1, 1, 1), (0, 0, 0)]),
        "suffix_mask.png": IDS,
        "whole.jpg.png": IDS,
    }
    found = judge(*masked(tmp_path, parts.LABELS, truths))
    assert [image["iou"] for image in found["images"]] == [1] * len(truths)


def test_two_classes_take_black_and_white_masks(tmp_path):
    inside = (IDS > 0).astype(np.uint8)
    truths = {
        "white.png": inside * 255,
        "soft.png": np.array([[0, 1, 128, 255], [127, 200, 255, 30]], np.uint8),
        "bits.png": Image.fromarray(inside > 0),
        "deep.png": inside.astype(np.uint16) * 65535,
        "ids.png": IDS,
        "red.png": np.dstack([inside * 90, inside * 0, inside * 0]),
        "optimised.png": with_palette(1 - inside, [(255, 255, 255), (0, 0, 0)]),
    }
    found = judge(*masked(tmp_path, [], truths, inside, "anomaly"))
    assert [image["iou"] for image in found["images"]] == [1] * len(truths)


def test_the_folder_names_the_class_of_a_white_mask(tmp_path):
    found = judge(*masked(tmp_path, parts.LABELS, {"pit/a.png": np.uint8(IDS == 2) * 255}))
    assert found["segmentation"]["confusion"] == [[4, 2, 0, 0], [0, 0, 0, 0], [0, 0, 2, 0]]


def test_a_value_is_left_out_only_when_asked(tmp_path):
    arguments = masked(tmp_path, parts.LABELS, {"a.png": np.where(IDS == 2, np.uint8(255), IDS)})
    assert (
        "a.png has the value 255, but the model's class ids are 0 to 2" in sconce("eval", *arguments, status=2).stderr
    )
    assert judge(*arguments, "--ignore-id", 255)["segmentation"]["confusion"] == [[4, 0, 0], [0, 2, 0]]


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        (IDS.T.copy(), "a.png is 2 x 4, but a.jpg is 4 x 2"),
        (np.dstack([IDS, IDS, IDS * 0]), "a.png has colours"),
        (b"", "a.png"),
    ],
)
def test_a_mask_that_cannot_be_the_truth_is_named(tmp_path, truth, words):
    assert words in sconce("eval", *masked(tmp_path, parts.LABELS, {"a.png": truth}), status=2).stderr


def test_one_mask_is_never_the_truth_of_two_images(tmp_path):
    save(tmp_path / "masks/a.png", IDS)
    out = write_run(tmp_path / "out", "segment", parts.LABELS, [row("a.bmp", regions=[]), failed("a.jpg")])
    assert "the truth of both a.bmp and a.jpg" in sconce("eval", out, "--masks", tmp_path / "masks", status=2).stderr
