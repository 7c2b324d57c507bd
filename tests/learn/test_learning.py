"""sconce learn, with the folders that users have."""

import base64
import io
import json
import re
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import fabric
import reference
from command import DEMO, rows, sconce


def statuses(ended):
    return {image["file"]: image["status"] for image in ended.summary["images"] if image["status"] != "learned"}


def test_every_part_is_held_out_once_and_the_report_shows_it(learned):
    _, model, summary = learned
    scores = [image["score"] for image in summary["images"]]
    assert (summary["learned"], summary["folds"], summary["held_out_rejected"]) == (16, 5, 0)
    assert 0.5 < min(scores) < max(scores) < summary["threshold"] == 1
    assert 0.3 < summary["grow_threshold"] < 1
    page = model.with_suffix(".html").read_text()
    shown = re.findall(r'base64,([^"]+)".*?</b> ([^<]+)', page)
    assert [name for _, name in shown] == [one["file"] for one in sorted(summary["images"], key=lambda i: -i["score"])]
    assert {Image.open(io.BytesIO(base64.b64decode(picture))).size for picture, _ in shown} == {(64, 64)}


def test_each_device_learns_the_same_threshold(learn, learned, device, monkeypatch):
    monkeypatch.setenv("SCONCE_CHECK_MEMORY", str(int(device != "cpu")))
    again = learn(
        "--patches", 100, "--false-rejects", 1, "--device", device.split("-")[0], "--no-isolate", folder=learned[0]
    ).summary
    scores = [[image["score"] for image in summary["images"]] for summary in (again, learned[2])]
    np.testing.assert_allclose(*scores, atol=0 if device == "cpu" else 0.15)


def test_photographs_of_one_part_are_held_out_together(learn, good, rng):
    for seed in range(4):
        again = fabric.weave(seed) * 0.98 + rng.normal(0, 2, (64, 64))
        fabric.write(good / f"again-{seed:02}.png", again.clip(0, 255).astype(np.uint8))
    folds = {image["file"]: image["fold"] for image in learn().summary["images"]}
    assert [folds[f"again-{seed:02}.png"] for seed in range(4)] == [folds[f"good-{seed:02}.png"] for seed in range(4)]


def test_duplicates_broken_files_and_a_defective_part_are_named_and_left_out(learn, good, tmp_path):
    Image.open(good / "good-03.png").save(good / "same <b>.BMP")
    (good / "cut.png").write_bytes((good / "good-04.png").read_bytes()[:500])
    (good / "Thumbs.db").write_text("no image")
    stained = fabric.write(good / "stained.png", fabric.weave(50, stain=(20, 20, 20, 6)))
    ended = learn(status=1)
    assert statuses(ended) == {"same <b>.BMP": "duplicate", "cut.png": "unreadable", "stained.png": "suspect"}
    for message in (r"same <b>.BMP .*duplicate.*good-03.png", r"cut.png .*cannot be read", r"stained.png .*defect"):
        assert re.search(message, ended.stderr)
    assert "same <b>" not in (tmp_path / "part.html").read_text()
    assert rows(sconce("run", tmp_path / "part.sconce", stained).stdout)[0]["verdict"] == "fail"
    assert "stained.png" not in statuses(learn("--keep-all", status=1))


def test_too_few_different_images_are_refused(learn, good):
    for seed in range(3, 12):
        shutil.copy(good / "good-00.png", good / f"good-{seed:02}.png")
    assert re.search("too few images: .* holds 3 .* at least 10", learn(status=2).stderr)


@pytest.mark.parametrize("others", [1, 5])
def test_another_product_is_named(learn, good, others):
    for seed in range(others):
        fabric.write(good / f"dark-{seed}.png", fabric.weave(60 + seed) // 4)
    assert re.search("mixed up: dark-0.png.* another product than the 12 others", learn(status=2).stderr)


def test_unrelated_images_are_refused(learn, good):
    for seed in range(12):
        fabric.write(good / f"good-{seed:02}.png", fabric.weave(seed) // 8 + 19 * seed)
    assert "too little in common" in learn(status=2).stderr


def test_a_wrong_folder_backbone_or_name_says_what_to_do(learn, good, backbone, tmp_path):
    scores = reference.save(nn.Flatten(), tmp_path / "scores.pt", fabric.RECIPE)
    (tmp_path / "rules.json").write_text(json.dumps({"fail_if": [{"label": "dent"}]}))
    for message, flags, changes in [
        ("is not a folder", [], {"folder": tmp_path / "absent"}),
        ("holds the folders good", [], {"folder": tmp_path}),
        ("demo.pt is no backbone.*sconce-export backbone", [], {"backbone": DEMO}),
        (r"feature maps.*\[1, 12288\]", [], {"backbone": scores}),
        ("is the backbone", [], {"out": backbone}),
        ("is a folder", [], {"out": good}),
        ('size is "12x", but must be', ["--size", "12x"], {}),
        ('false_rejects is "0,5"', ["--false-rejects", "0,5"], {}),
        ("dent", ["--rules", tmp_path / "rules.json"], {}),
    ]:
        assert re.search(message, learn(*flags, status=2, **changes).stderr)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["good", "rules.json", "scores.pt"]


def test_tiles_find_a_small_defect_in_a_large_image(learn, tmp_path):
    large = fabric.write_good(tmp_path / "large", 10, width=300, height=200)
    summary = learn("--tiles", "--size", "160", "--patches", 200, "--false-rejects", "0.1%", folder=large).summary
    # A bank that had learned anything but the images would cover them badly, and most of them alike.
    assert summary["tiles"]
    assert min(image["score"] for image in summary["images"]) > 0.3
    files = [
        fabric.write(tmp_path / f"{n}.png", fabric.weave(50, 300, 200, s))
        for n, s in enumerate([None, (250, 150, 6, 6)])
    ]
    clean, stained = rows(sconce("run", tmp_path / "part.sconce", *files).stdout)
    assert (clean["verdict"], stained["verdict"]) == ("pass", "fail")
    assert [(abs(one["x"] - 250) < 12, abs(one["y"] - 150) < 12) for one in stained["regions"]] == [(True, True)]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_onnx_backbone_learns_the_same(learn, learned, tmp_path):
    torch.onnx.export(fabric.Backbone().eval(), torch.zeros(1, 3, 64, 64), tmp_path / "b.onnx", dynamo=False)
    (tmp_path / "b.sconce.json").write_text(json.dumps(fabric.RECIPE))
    again = learn("--patches", 100, "--false-rejects", 1, folder=learned[0], backbone=tmp_path / "b.onnx").summary
    scores = [[image["score"] for image in summary["images"]] for summary in (again, learned[2])]
    np.testing.assert_allclose(*scores, atol=0.15)
