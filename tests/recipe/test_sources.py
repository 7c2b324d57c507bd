"""Recipes from other tools' metadata, labels from files, and recipes that are pinned to a model."""

import hashlib
import json

import numpy as np
import pytest
import torch

import reference
from driver import SconceError
from fixed import Fixed

NAMES = {"1": "螺母", "0": "bolt"}
WIDE = np.zeros((100, 400, 3), np.uint8)


def save(network, path, **extra):
    torch.jit.save(torch.jit.script(network), path, _extra_files=extra)
    return path


@pytest.fixture
def exported(open_model, tmp_path):
    def open_with(network, metadata):
        text = metadata if isinstance(metadata, str) else json.dumps(metadata)
        return open_model(save(network, tmp_path / "best.torchscript", **{"config.txt": text}))

    return open_with


@pytest.mark.parametrize(
    ("rows", "metadata"),
    [
        ([[32.0], [24], [16], [8], [0.1], [0.75]], {"task": "detect", "imgsz": [48, 64]}),
        ([[24, 20, 40, 28, 0.75, 1]], {"task": "detect", "imgsz": [48, 64], "end2end": True}),
        ([[24, 20, 40, 28, 0.75, 1]], {"task": "detect", "imgsz": [48, 64], "args": {"nms": True}}),
        ([[32, 24, 16, 8, 0.75, 0, 1]], {"shape": [1, 3, 48, 64], "stride": 32}),
    ],
)
def test_a_yolo_export_needs_no_recipe(exported, rows, metadata):
    model = exported(Fixed([rows]), metadata | {"names": NAMES})
    assert model.description["recipe_origin"] == "config.txt in best.torchscript"
    assert model.run(WIDE)["boxes"] == [
        {"id": 1, "label": "螺母", "score": 0.75, "bounds": [150, 25, 100, 50], "area": 0}
    ]


@pytest.mark.parametrize(
    ("rows", "metadata"),
    [
        ([[32.0], [24], [16], [8], [0.1], [0.75], [0]], {}),
        ([[32.0, 24, 16, 8, 0.75, 1, 0]], {"end2end": True}),
        ([[32.0, 24, 16, 8, 0.75, 1, 0]], {"args": {"nms": True}}),
    ],
)
def test_an_obb_export_gives_centres_and_sizes_in_every_form(exported, rows, metadata):
    model = exported(Fixed([rows]), metadata | {"task": "obb", "imgsz": [48, 64], "names": NAMES})
    assert [(box["id"], box["rotated"]) for box in model.run(WIDE)["boxes"]] == [(1, [200, 50, 100, 50, 0])]


@pytest.mark.parametrize(
    ("names", "name"), [({"0": ["head"], "1": ["hole"]}, "hole"), ({"0": ["0"], "1": ["0"]}, None), (None, None)]
)
def test_a_pose_export_brings_the_number_and_the_names_of_its_points(exported, names, name):
    metadata = {"task": "pose", "imgsz": [48, 64], "names": NAMES, "kpt_shape": [1, 2], "kpt_names": names}
    model = exported(Fixed([[[32.0], [24], [16], [8], [0.1], [0.75], [16], [20]]]), metadata)
    (point,) = model.examine(WIDE)["json"]["boxes"][0]["keypoints"]
    assert (point["x"], point["y"], point["score"], point.get("name")) == (100, 25, 1, name)


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        (
            {"args": {"dynamic": True}, "stride": 16, "batch": 4},
            {"fit": "letterbox", "pad_to_multiple": 16, "batch": None},
        ),
        ({"args": {"dynamic": False}, "batch": 4}, {"pad_to_multiple": None, "batch": 4}),
        ({"args": {"nms": True}, "batch": 1}, {"batch": 1}),
        ({"channels": 1}, {"color": "gray", "decode_gray": True, "batch": None}),
        ({"head": "RTDETRDecoder", "args": {"dynamic": True}}, {"fit": "stretch", "pad_to_multiple": None}),
    ],
    ids=str,
)
def test_the_input_follows_how_ultralytics_exported_the_model(exported, metadata, expected):
    given = exported(torch.nn.Identity(), {"task": "depth", "imgsz": [48, 64]} | metadata).description["recipe"][
        "input"
    ]
    assert {key: given.get(key) for key in expected} == expected


@pytest.mark.parametrize("metadata", [{"head": "RTDETRDecoder"}, {"description": "Ultralytics rtdetr-l model"}])
def test_rt_detr_gives_shares_of_a_stretched_image(exported, metadata):
    model = exported(
        Fixed([[[0.5, 0.25, 0.25, 0.5, 0.75, 1]]]), {"task": "detect", "imgsz": 64, "names": NAMES} | metadata
    )
    assert [(box["id"], box["bounds"]) for box in model.run(WIDE)["boxes"]] == [(1, [150, 0, 100, 50])]


class Shares(torch.nn.Module):
    def forward(self, image):
        return (image[:, :2, 3, 5] * 9).softmax(1)


def test_a_yolo_classifier_is_cropped_and_gets_no_second_softmax(exported, rng):
    model, frame = (
        exported(Shares(), {"task": "classify", "imgsz": [32, 32], "names": NAMES}),
        reference.scene(rng, 90, 50),
    )
    expected = reference.infer(Shares(), frame, reference.recipe("classify", width=32, height=32, fit="crop"))[0]
    assert {item["id"]: item["score"] for item in model.run(frame)["classes"]} == pytest.approx(
        dict(enumerate(expected.tolist()))
    )


def test_a_task_that_is_not_decoded_gives_tensors_and_says_so(exported):
    model = exported(torch.nn.Identity(), {"task": "depth", "imgsz": [8, 8], "channels": 1, "names": NAMES})
    assert '"depth"' in model.description["warnings"][0]
    assert model.run(WIDE)["tensors"]["output"].shape == (1, 1, 8, 8)


@pytest.mark.parametrize("text", ["lr=0.1", "[1]", '{"task": "detect"}', '{"imgsz": [], "names": []}', '{"task": 3}'])
def test_another_config_txt_gives_no_recipe(exported, text):
    described = exported(torch.nn.Identity(), text).description
    assert (described["recipe"], "not Ultralytics" in described["warnings"][0]) == (None, True)


CLASSIFIER = Fixed([[3.0, 2, 1]])
LABELLED = reference.recipe("classify", labels="类 别.txt", width=4, height=4)


def labels(model):
    return [item["label"] for item in model.run(WIDE)["classes"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_labels_come_from_a_text_file_as_any_editor_saves_it(open_model, tmp_path, encoding, newline):
    (tmp_path / "类 别.txt").write_bytes(newline.join(["良品", " deep scratch ", "𠮷", "", ""]).encode(encoding))
    assert labels(open_model(CLASSIFIER, LABELLED)) == ["良品", "deep scratch", "𠮷"]


def test_a_labels_file_is_looked_for_where_its_recipe_is(open_model, tmp_path):
    path = save(CLASSIFIER, tmp_path / "part.pt", **{"sconce.json": json.dumps(LABELLED), "类 别.txt": "a\nb\nc"})
    assert labels(open_model(path)) == list("abc")
    (tmp_path / "line 2").mkdir()
    (tmp_path / "line 2/recipe.json").write_text(json.dumps(LABELLED))
    with pytest.raises(SconceError, match=r"^recipe: .*labels: cannot read .*line 2.类 别.txt"):
        open_model(path, options=f"recipe={tmp_path}/line 2/recipe.json")
    (tmp_path / "line 2/类 别.txt").write_text("x\ny\nz")
    assert labels(open_model(path, options=f"recipe={tmp_path}/line 2/recipe.json")) == list("xyz")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\n\nb\nc", "line 2 is empty"),
        ("a\nb\n划痕".encode("gbk"), "line 3 is not UTF-8"),
        (b"\xff\xfea\0\0\xdc", "UTF-16"),
        (b" \n", "no labels"),
        (b"a\nb", "2 labels, but the network gives 3"),
    ],
)
def test_a_labels_file_that_would_mislabel_is_refused(open_model, tmp_path, content, message):
    (tmp_path / "类 别.txt").write_bytes(content)
    with pytest.raises(SconceError, match=f"^recipe: .*{message}"):
        open_model(CLASSIFIER, LABELLED)


def test_a_pinned_recipe_opens_only_its_own_model(open_model, tmp_path):
    path = save(CLASSIFIER, tmp_path / "part.pt")
    pinned = hashlib.sha256(path.read_bytes()).hexdigest()
    (tmp_path / "part.sconce.json").write_text(json.dumps(LABELLED | {"labels": [], "sha256": pinned.upper()}))
    assert labels(open_model(path)) == list("012")
    other = hashlib.sha256(save(Fixed([[3.0, 2, 0]]), path).read_bytes()).hexdigest()
    with pytest.raises(SconceError, match=f"^recipe: .*{pinned}, but that of part.pt is {other}"):
        open_model(path)


def test_a_recipe_above_the_limit_is_refused_inside_the_model_or_beside_it(open_model, tmp_path):
    path = save(CLASSIFIER, tmp_path / "part.pt", **{"sconce.json": " " * 17 * 10**6})
    with pytest.raises(SconceError, match=r"^model: .*sconce.json, of 17 MB, above the limit of 16 MB"):
        open_model(path)
    (tmp_path / "part.sconce.json").write_text(" " * 17 * 10**6)
    with pytest.raises(SconceError, match=r"^file: .*17 MB, above the limit of 16 MB"):
        open_model(path)
