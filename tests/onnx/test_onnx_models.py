"""ONNX files wherever a TorchScript file works, beside ONNX Runtime in Python."""

import json

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper
from onnx_files import describe, export, graph, python_outputs
from onnxruntime import quantization
from PIL import Image
from torch import nn
from torchvision.ops import box_convert, nms

import reference
from command import rows, sconce
from driver import SconceError

CLASSIFY = reference.recipe("classify", {"top": 4}, width=32, height=24)
SEGMENT = reference.recipe("segment", labels=["none", "one", "two"])


def classifier(*ending):
    layers = nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Conv2d(8, 8, 3, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(8, 4), *ending)


def segmenter():
    layers = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.Conv2d(8, 3, 3, padding=1, bias=False))
    nn.init.normal_(layers[0].weight)
    return layers


def scores(result):
    return [item["score"] for item in sorted(result["classes"], key=lambda item: item["id"])]


def softmax(logits):
    return torch.tensor(logits).float().softmax(-1)[0].tolist()


def python_scores(path, pixels, recipe=CLASSIFY):
    return softmax(python_outputs(path, reference.preprocess(pixels, recipe))[0])


@pytest.mark.parametrize(
    ("batch", "free", "served"), [(1, [], 1), (1, [0], 4), (1, [0, 2, 3], 4), (3, [], 3), (3, [2, 3], 3)]
)
def test_fixed_and_free_shapes_serve_frames_and_batches(open_model, tmp_path, rng, batch, free, served):
    path = export(classifier(), tmp_path / "模型.onnx", (batch, 3, 24, 32), CLASSIFY, free)
    model = open_model(path, options="batch=4;lanes=2")
    assert [model.description[key] for key in ("format", "engine", "precision", "batch")] == [
        "onnx",
        "onnxruntime",
        "fp32",
        served,
    ]
    frames = [reference.scene(rng, 90, 70) for _ in range(5)]
    for pixels, result in zip(frames, model.run_batch(frames), strict=True):
        logits = python_outputs(path, reference.preprocess(pixels, CLASSIFY).repeat(batch, 1, 1, 1))[0]
        assert scores(result) == pytest.approx(softmax(logits), abs=1e-5)


@pytest.mark.parametrize(("ending", "undo"), [(nn.Softmax(1), np.log), (nn.LogSoftmax(1), np.asarray)])
def test_probabilities_get_no_second_softmax(open_model, tmp_path, rng, ending, undo):
    path = export(classifier(ending), tmp_path / "m.onnx", (1, 3, 24, 32), CLASSIFY)
    pixels = reference.scene(rng, 50, 40)
    expected = softmax(undo(python_outputs(path, reference.preprocess(pixels, CLASSIFY))[0]))
    assert scores(open_model(path).run(pixels)) == pytest.approx(expected, abs=1e-5)


def test_the_graph_proves_that_outputs_within_0_and_1_are_logits(open_model, tmp_path, rng):
    layers = nn.Sequential(nn.Conv2d(3, 1, 1))
    nn.init.constant_(layers[0].weight, 1e-6)
    nn.init.constant_(layers[0].bias, 0.3)  # as a probability it would be background
    path = export(layers, tmp_path / "m.onnx", (1, 3, 16, 16), reference.recipe("segment"))
    assert open_model(path).run(reference.scene(rng, 16, 16))["mask"].all()


class Bytes(nn.Module):
    """As TensorFlow's models are: levels, with the channels last."""

    def __init__(self):
        super().__init__()
        self.layers = classifier()

    def forward(self, images):
        return self.layers(images.permute(0, 3, 1, 2).float() / 255)


@pytest.mark.parametrize("free", [[], [0, 1, 2]])
def test_bytes_with_the_channels_last(open_model, tmp_path, rng, free):
    path = export(Bytes(), tmp_path / "m.onnx", torch.zeros(1, 24, 32, 3, dtype=torch.uint8), CLASSIFY, free)
    pixels = reference.scene(rng, 32, 24)
    assert scores(open_model(path).run(pixels)) == pytest.approx(
        softmax(python_outputs(path, pixels[None])[0]), abs=1e-5
    )


def test_an_fp16_file_runs_in_its_own_precision_only(open_model, tmp_path, rng):
    path = export(classifier().half(), tmp_path / "m.onnx", torch.zeros(1, 3, 24, 32).half(), CLASSIFY)
    model, pixels = open_model(path), reference.scene(rng, 50, 40)
    expected = softmax(python_outputs(path, reference.preprocess(pixels, CLASSIFY).half())[0])
    assert (model.description["precision"], scores(model.run(pixels))) == ("fp16", pytest.approx(expected, abs=1e-3))
    with pytest.raises(SconceError, match=r"precision=fp32 cannot run m\.onnx, which was saved in fp16"):
        open_model(path, options="precision=fp32")


def quantised(path, rng):
    class Pictures(quantization.CalibrationDataReader):
        left = iter([{"input": reference.preprocess(reference.scene(rng, 32, 24), CLASSIFY).numpy()} for _ in range(4)])

        def get_next(self):
            return next(self.left, None)

    target = path.with_suffix(".int8.onnx")
    quantization.quantize_static(path, target, Pictures(), activation_type=quantization.QuantType.QUInt8)
    return target


def test_a_quantised_file_says_so_and_is_not_for_tensorrt_if_unsigned(open_model, tmp_path, rng):
    path = quantised(export(classifier(), tmp_path / "m.onnx", (1, 3, 24, 32), CLASSIFY), rng)
    model, pixels = open_model(path, options="precision=int8"), reference.scene(rng, 50, 40)
    assert model.description["precision"] == "int8"
    assert scores(model.run(pixels)) == pytest.approx(python_scores(path, pixels), abs=2e-3)
    with pytest.raises(SconceError, match=r"quantised to unsigned bytes.* --device cuda"):
        open_model(path, options="engine=tensorrt")


@pytest.mark.parametrize("given", [{}, {"fit": "tile", "width": 48, "height": 48}])
def test_a_segmenter_whole_and_in_tiles(open_model, tmp_path, rng, given):
    recipe = SEGMENT | {"input": SEGMENT["input"] | given}
    path = export(segmenter(), tmp_path / "m.onnx", (1, 3, 48, 48), recipe, [0, 2, 3])
    model = open_model(path)
    for width, height in (130, 75), (61, 97):
        pixels = reference.scene(rng, width, height)
        expected = python_outputs(path, reference.preprocess(pixels, SEGMENT))[0][0].argmax(0)
        assert len(np.unique(expected)) > 1
        assert (model.run(pixels)["mask"] != expected).sum() <= 1


def test_a_fixed_size_refuses_another_and_names_its_own(open_model, tmp_path, rng):
    path = export(segmenter(), tmp_path / "m.onnx", (1, 3, 24, 32), SEGMENT)
    with pytest.raises(SconceError, match=r"the image is 40 x 24, but the network has the size 32 x 24 built in"):
        open_model(path).run(reference.scene(rng, 40, 24))
    (tmp_path / "m.sconce.json").write_text(json.dumps(reference.recipe("segment", width=64, height=64)))
    with pytest.raises(SconceError, match=r'takes the shape \[1, 3, 24, 32\].*"width": 32, "height": 24'):
        open_model(path)


def test_an_anomaly_map(open_model, tmp_path, rng):
    recipe = reference.recipe("anomaly", {"threshold": 0.5})
    path = export(
        nn.Sequential(nn.Conv2d(3, 1, 3, padding=1), nn.Softplus()), tmp_path / "m.onnx", (1, 3, 24, 32), recipe
    )
    pixels = reference.scene(rng, 32, 24)
    heat = python_outputs(path, reference.preprocess(pixels, recipe))[0][0, 0]
    assert np.allclose(open_model(path).run(pixels)["heat_map"], heat, atol=1e-5)


class Yolo(nn.Module):
    """Sixteen boxes of two classes, in YOLOv8's layout."""

    def __init__(self):
        super().__init__()
        self.cells = nn.Conv2d(3, 6, 16, 16)
        centres = torch.cartesian_prod(*[torch.arange(8.0, 64, 16)] * 2).flip(1).T
        self.register_buffer("start", torch.cat([centres, torch.full((2, 16), 12.0)]))

    def forward(self, images):
        cells = self.cells(images).flatten(2)
        return torch.cat([self.start + cells[:, :4], (4 * cells[:, 4:]).sigmoid()], 1)


def test_an_ultralytics_file_runs_from_its_metadata(open_model, tmp_path, rng):
    names = {0: 'pin\'s \\ "head": (a, b)', 1: "划痕\xa0"}
    metadata = {
        "description": "Ultralytics YOLO11n model",
        "stride": 32,
        "task": "detect",
        "batch": 1,
        "imgsz": [64, 64],
        "names": names,
        "args": {"half": False, "nms": False, "opset": None, "shape": (1,)},
        "date": "2025-01-02T03:04:05",
        "end2end": False,
    }
    path = export(Yolo(), tmp_path / "m.onnx", (1, 3, 64, 64))
    model = open_model(describe(path, **{key: str(value) for key, value in metadata.items()}))
    assert model.description["labels"] == list(names.values())
    pixels = reference.scene(rng, 64, 64)
    table = torch.tensor(python_outputs(path, reference.preprocess(pixels, SEGMENT))[0][0].T)
    best, boxes = table[:, 4:].max(1).values, box_convert(table[:, :4], "cxcywh", "xyxy")
    kept = [i for i in nms(boxes, best, 0.7).tolist() if best[i] > 0.25]
    found = model.run(pixels)["boxes"]
    assert len(kept) > 3
    assert [box["score"] for box in found] == pytest.approx(best[kept].tolist(), abs=1e-5)
    assert [box["bounds"][0] for box in found] == pytest.approx(boxes[kept, 0].clamp(0).tolist(), abs=1e-3)


def test_outputs_may_be_empty_or_the_input_itself(open_model, tmp_path):
    nodes = [helper.make_node("NonZero", ["input"], ["output"])]
    model = open_model(graph(tmp_path / "m.onnx", nodes, ["n"], output=TensorProto.INT64))
    assert model.run_tensors(np.float32([0, 2, 0, 1]))["output"].tolist() == [[1, 3]]
    assert model.run_tensors(np.float32([0, 0]))["output"].shape == (1, 0)
    with pytest.raises(SconceError, match='"input" takes float32, and not uint8'):
        model.run_tensors(np.uint8([1]))
    same = open_model(graph(tmp_path / "same.onnx", [helper.make_node("Identity", ["input"], ["output"])], ["n"]))
    assert same.run_tensors(np.float32([3, 4]))["output"].tolist() == [3, 4]


def test_a_swap_changes_the_format(open_model, tmp_path, rng):
    path, pixels = export(classifier(), tmp_path / "m.onnx", (1, 3, 24, 32), CLASSIFY), reference.scene(rng, 50, 40)
    model = open_model(classifier(), CLASSIFY, "isolate=on")
    model.call("swap", path=str(path), options="")
    assert scores(model.run(pixels)) == pytest.approx(python_scores(path, pixels), abs=1e-5)


def test_a_pipeline_mixes_formats_and_is_judged(tmp_path, rng):
    grader = export(classifier(), tmp_path / "grade.onnx", (1, 3, 24, 32), CLASSIFY, [0])
    bright = nn.Conv2d(1, 1, 1)
    nn.init.constant_(bright.weight, 20)
    nn.init.constant_(bright.bias, -2)
    reference.save(bright, tmp_path / "find.pt", reference.recipe("segment", labels=["none", "part"], color="gray"))
    stages = [
        {"name": "find", "model": "find.pt"},
        {"name": "grade", "model": "grade.onnx", "from": "find", "take": "regions"},
    ]
    (tmp_path / "line.json").write_text(
        json.dumps({"stages": stages, "rules": {"fail_if": [{"stage": "find", "label": "part"}]}})
    )
    pixels = np.zeros((80, 100, 3), np.uint8)
    pixels[10:50, 20:70] = part = reference.scene(rng, 50, 40) // 2 + 100
    Image.fromarray(pixels).save(tmp_path / "part.png")
    (row,) = rows(sconce("run", tmp_path / "line.json", tmp_path / "part.png", "--device", "cpu").stdout)
    assert (row["verdict"], scores(row)) == ("fail", pytest.approx(python_scores(grader, part), abs=1e-5))
    assert (
        json.loads(sconce("inspect", tmp_path / "line.json", "--device", "cpu", "--json").stdout)["engine"]
        == "libtorch+onnxruntime"
    )


def test_its_memory_is_the_pools(tmp_path):
    wide = nn.Sequential(nn.Conv2d(3, 64, 1), nn.Tanh(), nn.Conv2d(64, 3, 1))
    path = export(wide, tmp_path / "m.onnx", (1, 3, 32, 32), SEGMENT, [2, 3])
    for name, side in {"a": 64, "b": 900, "c": 64}.items():
        Image.new("RGB", (side, side)).save(tmp_path / f"{name}.png")
    for rewrites in "on", "off":
        options = f"memory_limit=120MB;rewrites={rewrites}"
        found = rows(sconce("run", path, tmp_path / "*.png", "--device", "cpu", "--options", options, status=1).stdout)
        assert [row["status"] for row in found] == ["ok", "error", "ok"]
        assert "memory_limit" in found[1]["error"]


def test_a_profile_names_its_operators(tmp_path):
    path = export(
        classifier(nn.Tanh()), tmp_path / "m.onnx", (1, 3, 24, 32), reference.recipe("raw", width=32, height=24)
    )
    report = json.loads(
        sconce("bench", path, "--device", "cpu", "--size", "64x48", "--frames", 1, "--profile", "--json").stdout
    )
    assert {time["name"]: time["calls"] for time in report["operators"]}["Tanh"] == 1


def test_tune_recommends_no_twin_that_changes_an_answer(tmp_path, rng):
    recipe, layers = CLASSIFY | {"labels": list("abcd"), "rules": {"fail_if": [{"label": "c"}]}}, classifier()
    path = export(layers, tmp_path / "part.onnx", (1, 3, 24, 32), recipe)
    reference.save(layers, tmp_path / "part.pt", recipe)
    small = quantised(path, rng)
    with torch.no_grad():
        layers[-1].bias[2] += 5
    export(layers.half(), tmp_path / "part_fp16.onnx", torch.zeros(1, 3, 24, 32).half(), recipe)
    (tmp_path / "part.pt2").write_text("not a model")
    onnx.save(onnx.load(path), tmp_path / "partner.onnx")
    frames = [reference.scene(rng, 50, 40) for _ in range(3)]
    for index, pixels in enumerate(frames):
        Image.fromarray(pixels).save(tmp_path / f"{index}.png")
    arguments = "tune", small, tmp_path / "*.png", "--device", "cpu", "--seconds", 0.01
    report = json.loads(sconce(*arguments, "--json").stdout)
    usual = {row["model"].replace("\\", "/").split("/")[-1]: row for row in report["candidates"] if not row["options"]}
    assert list(usual) == ["part.onnx", "part.pt", "part.pt2", "part_fp16.onnx", "part.int8.onnx"]
    assert [row["engine"] for row in usual.values()] == ["onnxruntime", "libtorch", None, "onnxruntime", "onnxruntime"]
    assert usual["part.pt"]["same"]
    assert usual["part.pt2"]["problem"]
    passing = sum(np.argmax(python_scores(path, pixels)) != 2 for pixels in frames)
    assert (usual["part_fp16.onnx"]["answers_changed"], usual["part_fp16.onnx"]["verdicts_changed"]) == (3, passing)
    change = max(
        np.abs(np.subtract(python_scores(path, pixels), python_scores(small, pixels))).max() for pixels in frames
    )
    assert usual["part.int8.onnx"]["score_change"] == pytest.approx(change, abs=1e-5)
    fastest = min((row for row in report["candidates"] if row["same"]), key=lambda row: row["ms"])
    assert (report["best"]["model"], report["best"]["options"]) == (fastest["model"], fastest["options"])
    text = sconce(*arguments).stdout
    assert "part_fp16.onnx changes the answer for" in text
    assert "The fastest that changes no answer:" in text


def test_prepare_says_that_only_tensorrt_is_built_ahead(tmp_path):
    path = export(classifier(), tmp_path / "m.onnx", (1, 3, 24, 32), CLASSIFY)
    assert "m.onnx is ready for onnxruntime on cpu in fp32" in sconce("prepare", path, "--device", "cpu").stdout
    assert "tensorrt" in sconce("prepare", path, "--device", "cpu", "--engine", "tensorrt", status=2).stderr
