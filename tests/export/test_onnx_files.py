"""The exporter's ONNX files, in each precision, beside the eager model."""

import re

import numpy as np
import onnx
import pytest
import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from torchvision.models.detection.transform import GeneralizedRCNNTransform

import reference
from exported import (
    CLASSIFY,
    STRETCH,
    assert_passes_self_check,
    assert_sampled_from,
    classifier,
    golden,
    golden_pixels,
    onnx_outputs,
    recipe_in,
)
from sconce_export import ExportError, export
from sconce_export.formats import onnx_file


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, batch):
        return self.function(batch)


def convolutions(classes):
    shared = nn.Conv2d(8, 8, 3, padding=1)
    layers = nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), shared, nn.SiLU(), shared
    return nn.Sequential(*layers, nn.Upsample(scale_factor=2.0), nn.Conv2d(8, classes, 1)).eval().requires_grad_(False)


def detector():
    """Its corners reach 40,000, and FP16 would be 16 off."""
    decode = Calling(lambda rows: torch.cat([rows[:, :4].sigmoid() * 4e4, rows[:, 4:].sigmoid()], 1))
    return nn.Sequential(convolutions(6), nn.AvgPool2d(8), nn.Flatten(2), decode)


@pytest.fixture
def folder(tmp_path, rng):
    (tmp_path / "images" / "bad").mkdir(parents=True)
    for index in range(10):
        Image.fromarray(reference.scene(rng, 90, 70)).save(tmp_path / "images" / ("bad" * (index % 2)) / f"{index}.PNG")
    (tmp_path / "images" / "._0.PNG").write_text("not an image")
    (tmp_path / "images" / "notes.txt").write_text("not an image")
    return tmp_path / "images"


def batch_of(folder, recipe):
    paths = sorted(folder.rglob("?.PNG"))
    return torch.cat([reference.preprocess(np.asarray(Image.open(path)), recipe) for path in paths])


@pytest.mark.parametrize("scripted", [False, True], ids=["eager", "scripted"])
def test_the_file_takes_any_batch_and_holds_the_recipe_and_pythons_answer(tmp_path, scripted):
    model = (
        nn.Sequential(nn.Conv2d(3, 7, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten()) if scripted else classifier().eval()
    )
    recipe = CLASSIFY | {"labels": [*"abcdef", "划痕"]}
    path = export(torch.jit.script(model) if scripted else model, tmp_path / "模型.onnx", recipe).path
    batch = torch.rand(3, 3, 32, 48)
    torch.testing.assert_close(onnx_outputs(path, batch), {"output": model(batch)}, rtol=0, atol=1e-5)
    assert recipe_in(path)["labels"] == recipe["labels"]
    assert_sampled_from(golden(path)["outputs"][0], model(reference.preprocess(golden_pixels(path), recipe)).detach())
    assert list(tmp_path.iterdir()) == [path]
    assert_passes_self_check(path)


def test_an_input_that_follows_the_frame_stays_free(tmp_path):
    def features(batch):
        halved = functional.interpolate(batch, [side // 2 for side in batch.shape[2:]], mode="bilinear", antialias=True)
        return {"halved": halved, "pooled": [functional.adaptive_avg_pool2d(batch, (3, 7))]}

    recipe = {"task": "raw", "input": {"color": "rgb", "fit": "none"}}
    path, batch = export(Calling(features), tmp_path / "model.onnx", recipe).path, torch.rand(2, 3, 37, 53)
    expected = features(batch)
    torch.testing.assert_close(
        onnx_outputs(path, batch), {"halved": expected["halved"], "pooled.0": expected["pooled"][0]}
    )


class Resizing(nn.Module):
    def __init__(self):
        super().__init__()
        self.transform = GeneralizedRCNNTransform(96, 160, [0] * 3, [1] * 3)

    def forward(self, images: list[torch.Tensor]):
        return self.transform(images)[0].tensors


def test_a_torchvision_detector_resizes_every_size_as_in_python(tmp_path, rng):
    model = Resizing().eval()
    path = export(model, tmp_path / "model.onnx", {"task": "raw", "input": {"color": "rgb", "fit": "none"}}).path
    for size in [(200, 200), (217, 301), *rng.integers(30, 400, (30, 2)).tolist()]:
        batch = torch.rand(1, 3, *size)
        torch.testing.assert_close(onnx_outputs(path, batch)["output"], model(list(batch)), rtol=0, atol=1e-3)


def test_a_detector_is_traced_on_an_image_in_which_it_finds_something(tmp_path):
    def boxes_above(level):
        def find(batch):
            scores = batch.mean((2, 3))[0]
            kept = scores[scores > level]
            rows = torch.stack([0 * kept, 0 * kept, 10 * kept, 20 * kept], 1) if kept.any() else torch.zeros(0, 4)
            return {"boxes": rows, "scores": kept, "labels": (kept * 9).long()}

        return Calling(lambda images: find(images[0][None]))

    recipe = {"task": "detect", "input": STRETCH, "output": {"layout": "torchvision"}}
    with pytest.raises(ExportError, match="finds nothing in the golden image"):
        export(boxes_above(2), tmp_path / "model.onnx", recipe)
    path = export(boxes_above(0.8), tmp_path / "model.onnx", recipe).path
    assert onnx_outputs(path, torch.ones(1, 3, 32, 48))["boxes"].tolist() == [[0, 0, 10, 20]] * 3


def test_attention_is_written_in_its_unfused_form(tmp_path):
    layer = nn.TransformerEncoderLayer(48, 2, 16, batch_first=True)
    model, batch = nn.Sequential(nn.Flatten(1, 2), layer).eval().requires_grad_(False), torch.rand(1, 3, 32, 48)
    path = export(model, tmp_path / "model.onnx", {"task": "raw", "input": STRETCH}).path
    torch.testing.assert_close(onnx_outputs(path, batch)["output"], model(batch), rtol=0, atol=1e-4)


def test_a_trace_that_fixes_the_batch_gives_a_file_for_one_image(tmp_path):
    done = export(
        Calling(lambda batch: batch.view(int(batch.shape[0]), 3, -1).mean(2)), tmp_path / "model.onnx", CLASSIFY
    )
    assert f"fixed a Python value at {__file__}" in done.notes[0]
    assert "fixed the batch at one image" in done.notes[1]
    assert onnx.load(done.path).graph.input[0].type.tensor_type.shape.dim[0].dim_value == 1


def test_large_weights_lie_in_one_file_beside_the_model(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_file, "MOST_BYTES", 100)
    monkeypatch.chdir(tmp_path)
    model, batch = classifier().eval(), torch.rand(1, 3, 32, 48)
    sizes = [
        export(model, tmp_path / "model.onnx", CLASSIFY).path.with_suffix(".onnx.data").stat().st_size for _ in "12"
    ]
    assert sizes[0] == sizes[1] > 0
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.onnx", "model.onnx.data"]
    torch.testing.assert_close(onnx_outputs(tmp_path / "model.onnx", batch)["output"], model(batch))


def test_fp16_halves_the_weights_and_decodes_in_fp32(tmp_path):
    model, batch = detector(), torch.rand(2, 3, 32, 48)
    recipe = {"task": "detect", "input": STRETCH, "output": {"layout": "yolov8"}}
    path = export(model, tmp_path / "model.onnx", recipe, precision="fp16").path
    onnx.checker.check_model(path, full_check=True)
    assert {weight.data_type for weight in onnx.load(path).graph.initializer} == {onnx.TensorProto.FLOAT16}
    torch.testing.assert_close(onnx_outputs(path, batch)["output"], model(batch), rtol=0, atol=3)
    assert golden(path)["precision"] == "fp16"
    assert_passes_self_check(path)


@pytest.mark.parametrize(("device", "kind"), [("cpu", np.uint8), ("cuda", np.int8)])
def test_int8_is_calibrated_on_the_recipes_tensors_and_reports_what_changes(tmp_path, folder, device, kind):
    model, recipe = convolutions(3), {"task": "segment", "input": STRETCH | {"mean": 0.25, "std": 0.125}}
    batch = batch_of(folder, recipe)
    model[-1].bias -= model(batch).mean((0, 2, 3))
    done = export(model, tmp_path / "model.onnx", recipe, precision="int8", calibrate=folder, device=device)
    graph = onnx.load(done.path).graph
    weights = {weight.name: onnx.numpy_helper.to_array(weight) for weight in graph.initializer}
    first = next(node for node in graph.node if node.op_type == "QuantizeLinear" and node.input[0] == "input")
    span = batch.max() - batch.min() if device == "cpu" else 2 * batch.abs().max()
    assert weights[first.input[1]] == pytest.approx(float(span) / 255, rel=0.01)
    assert weights[first.input[2]].dtype == kind
    moved = int((onnx_outputs(done.path, batch)["output"].argmax(1) != model(batch).argmax(1)).sum())
    assert 0 < moved < 0.1 * batch[:, 0].numel()
    assert "of 10 images" in done.changes[0]
    assert int(re.match(r"[\d,]+", done.changes[1])[0].replace(",", "")) == pytest.approx(moved, abs=2)
    assert golden(done.path)["precision"] == "int8"
    assert_passes_self_check(done.path)


@pytest.mark.parametrize(
    ("function", "more", "message"),
    [
        (lambda x: x.mean((2, 3)) * (2 if x.mean() > 0.2 else 1), {}, "does not match the eager model: on a dark"),
        (lambda x: torch.fft.fft2(x).abs().mean((2, 3)), {}, r"aten::fft_fft2.*Write TorchScript"),
        (lambda x: x.mean((2, 3)), {"precision": "fp16"}, "no convolution or linear layer"),
        (None, {"precision": "int8"}, "Give their folder as --calibrate"),
        (None, {"calibrate": "images"}, "only for INT8"),
        (None, {"precision": "int8", "calibrate": "absent"}, "there is no folder absent"),
        (None, {"precision": "int8", "calibrate": "images/bad"}, "has 5 images .* at least 8"),
        (None, {"precision": "int8", "calibrate": "."}, "cannot read cut.png"),
        (None, {"max_batch": 4}, "only for a .pt2"),
    ],
)
def test_what_cannot_be_written_is_refused_and_leaves_no_file(tmp_path, folder, monkeypatch, function, more, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.png").write_bytes((folder / "0.PNG").read_bytes()[:200])
    with pytest.raises(ExportError, match=message):
        export(Calling(function) if function else classifier(), "model.onnx", CLASSIFY, **more)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.png", "images"]
