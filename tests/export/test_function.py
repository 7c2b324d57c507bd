"""export(), for models as they come out of training."""

import copy
import os
from collections import namedtuple

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn
from torch.ao import quantization
from torch.nn import functional

import reference
from exported import CLASSIFY, STRETCH, assert_passes_self_check, classifier, golden_pixels, recipe_in, run
from sconce_export import ExportError, export


def assert_computes(path, model):
    batch = torch.rand(2, 3, 32, 48)
    torch.testing.assert_close(torch.jit.load(path)(batch), model.eval()(batch))


def test_a_model_in_training_is_exported_for_inference_and_left_as_it_was(tmp_path):
    model = classifier().train()
    model[2].eval()
    modes, state = [module.training for module in model.modules()], copy.deepcopy(model.state_dict())
    exported = export(model, tmp_path / "model.pt", CLASSIFY)
    assert (exported.method, ["no transform" in note for note in exported.notes]) == ("script", [True])
    assert [module.training for module in model.modules()] == modes
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)
    assert_computes(exported.path, model)


def test_data_parallel_is_unwrapped_at_any_depth(tmp_path):
    model = classifier()
    wrapped = nn.DataParallel(nn.Sequential(nn.DataParallel(model[:3]), model[3:]))
    exported = export(wrapped, tmp_path / "model.pt", CLASSIFY)
    assert exported.method == "script"
    assert isinstance(wrapped.module[0], nn.DataParallel)
    assert_computes(exported.path, model.cpu())


def test_distributed_data_parallel_is_unwrapped(tmp_path):
    model = classifier()
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    try:
        exported = export(nn.parallel.DistributedDataParallel(model), tmp_path / "model.pt", CLASSIFY)
    finally:
        torch.distributed.destroy_process_group()
    assert exported.method == "script"
    assert_computes(exported.path, model)


def test_a_half_precision_model_is_written_in_fp32(tmp_path):
    model = classifier().half()
    path = export(model, tmp_path / "model.pt", CLASSIFY).path
    assert model[0].weight.dtype == torch.half
    assert_computes(path, model.float())


@pytest.mark.filterwarnings("ignore:.*weight_norm.*")
def test_a_model_with_computed_weights_is_exported(tmp_path):
    model = classifier()
    nn.utils.weight_norm(model[0])
    assert_computes(export(model, tmp_path / "model.pt", CLASSIFY).path, model)


def test_a_model_that_is_torchscript_already_gets_a_recipe(tmp_path):
    model = classifier()
    assert_computes(export(torch.jit.script(model), tmp_path / "model.pt", CLASSIFY).path, model)


class Unscriptable(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.functions = [function]

    def forward(self, batch):
        return self.functions[0](batch)


def test_what_cannot_be_scripted_is_traced_and_that_is_said(tmp_path, capsys):
    pair = namedtuple("Pair", "features logits")
    model = Unscriptable(lambda batch: pair(batch[:, 0], batch.mean((2, 3))))
    exported = export(model, tmp_path / "model.pt", CLASSIFY | {"output": {"tensor": 1}})
    assert exported.method == "trace"
    assert "the model was traced, because torch.jit.script fails" in capsys.readouterr().err
    assert_passes_self_check(exported.path)


@pytest.mark.parametrize(
    ("function", "given", "message"),
    [
        (lambda x: x.mean((2, 3)) * (2 if x.mean() > 0.2 else 1), STRETCH, "on a dark image"),
        (lambda x: x.mean((2, 3)) * (2 if x.mean() > 0.8 else 1), STRETCH, "on a bright image"),
        (lambda x: x.sum((2, 3)) / int(x.shape[2]), {"color": "rgb", "fit": "none"}, "on an image of another size"),
        (lambda x: functional.dropout(x).mean((2, 3)), STRETCH, "different answers for the same image"),
    ],
)
def test_a_trace_that_does_not_compute_the_model_is_refused(tmp_path, function, given, message):
    with pytest.raises(ExportError, match=message):
        export(Unscriptable(function), tmp_path / "model.pt", {"task": "classify", "input": given})


def test_a_trace_that_fixes_the_batch_says_so(tmp_path):
    model = Unscriptable(lambda batch: batch.view(len(batch), 3, -1).mean(2))
    assert "fixed the batch at one image" in export(model, tmp_path / "model.pt", CLASSIFY).notes[-2]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("engine", ["x86", "qnnpack"])
def test_a_quantised_model_names_its_engine(tmp_path, rng, engine):
    before, torch.backends.quantized.engine = torch.backends.quantized.engine, engine
    try:
        model = nn.Sequential(quantization.QuantStub(), classifier(), quantization.DeQuantStub()).eval()
        model.qconfig = quantization.get_default_qconfig(engine)
        observed = quantization.prepare(model)
        observed(reference.preprocess(reference.scene(rng, 96, 64), CLASSIFY))
        path = export(quantization.convert(observed), tmp_path / "model.pt", CLASSIFY).path
    finally:
        torch.backends.quantized.engine = before
    assert recipe_in(path)["quantized_engine"] == engine
    assert_passes_self_check(path)


def test_the_recipe_may_hold_arrays_capitals_and_a_file_of_labels(tmp_path):
    (tmp_path / "labels.txt").write_bytes("good\r\n划痕 \r\n\r\n".encode("utf-16"))
    given = STRETCH | {"color": "BGR", "mean": np.array([0.5, 0.25, 0.125]), "std": (1, 2, 4)}
    recipe = {"task": "classify", "input": given, "labels": tmp_path / "labels.txt"}
    stored = recipe_in(export(classifier(classes=2), tmp_path / "模型 1.pt", recipe).path)
    assert stored["labels"] == ["good", "划痕"]
    assert stored["input"].items() >= {"color": "bgr", "mean": [0.5, 0.25, 0.125], "std": [1, 2, 4]}.items()
    assert "quantized_engine" not in stored
    assert given["color"] == "BGR"


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"input": STRETCH}, "needs task"),
        (CLASSIFY | {"input": STRETCH | {"colour": "rgb"}}, r"input.colour\. Did you mean color\?"),
        (CLASSIFY | {"input": {"color": "rgb", "fit": "crop", "width": 8, "height": 8}}, "needs input.resize"),
        (CLASSIFY | {"input": STRETCH | {"width": 0}}, "input.width is 0"),
        (CLASSIFY | {"input": STRETCH | {"std": [1, 0, 1]}}, "positive"),
        (CLASSIFY | {"input": STRETCH | {"mean": [0, 0]}}, "2 values, but rgb has 3"),
        (CLASSIFY | {"input": STRETCH | {"pad": 0}}, "letterbox"),
        (CLASSIFY | {"input": STRETCH | {"window": [0, 9], "scale": "z-score"}}, "Keep one"),
        (CLASSIFY | {"input": STRETCH | {"color": "gray"}}, r"fails on an input of shape \[1, 1, 32, 48\]"),
        (CLASSIFY | {"task": "detect"}, "needs output.layout"),
        (CLASSIFY | {"task": "pose", "output": {"layout": "yolov8"}}, "needs output.keypoints"),
        (CLASSIFY | {"pixel_size": "0,05mm"}, "a size with its unit"),
        (CLASSIFY | {"pixel_size": 0.05}, "a size with its unit"),
    ],
)
def test_a_bad_recipe_is_refused(tmp_path, recipe, message):
    with pytest.raises(ExportError, match=message):
        export(classifier(), tmp_path / "model.pt", recipe)


def test_weights_in_place_of_a_model_are_refused(tmp_path):
    with pytest.raises(ExportError, match=r"OrderedDict, not an nn\.Module"):
        export(classifier().state_dict(), tmp_path / "model.pt", CLASSIFY)


def test_a_full_disk_leaves_the_earlier_file_and_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.pt").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ExportError, match="No space left"):
        export(classifier(), path, CLASSIFY)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"earlier")]


def test_a_recipe_beside_the_file_is_pointed_out(tmp_path):
    (tmp_path / "model.sconce.json").write_text("{}")
    assert "model.sconce.json overrides" in export(classifier(), tmp_path / "model.pt", CLASSIFY).notes[-1]


def run_on_grey(tmp_path, function, recipe):
    Image.new("RGB", (48, 32), (128, 128, 128)).save(tmp_path / "grey.png")
    model = Unscriptable(lambda batch: function(batch) + 0 * batch.mean())
    return run(export(model, tmp_path / "model.pt", recipe | {"input": STRETCH}).path, tmp_path / "grey.png")


def test_rotated_boxes_and_key_points_pass_through_the_recipe(tmp_path):
    def one_box(*more):
        return lambda _: functional.pad(torch.tensor([20, 15, 12, 6, 0.9, *more])[None, :, None], (0, 30))

    obb = {"task": "obb", "labels": ["pin"], "output": {"layout": "yolov8"}}
    assert run_on_grey(tmp_path, one_box(np.pi / 6), obb)["boxes"][0]["rotated"]["angle"] == pytest.approx(30)
    (pose := tmp_path / "pose").mkdir()
    recipe = obb | {"task": "pose", "output": {"layout": "yolov8", "keypoints": ["tip"]}}
    (point,) = run_on_grey(pose, one_box(22, 14, 0.75), recipe)["boxes"][0]["keypoints"]
    assert point == {"x": 22, "y": 14, "score": 0.75, "name": "tip"}


def test_a_pixel_size_and_a_second_threshold_pass_through_the_recipe(tmp_path):
    heat = torch.zeros(1, 1, 32, 48)
    heat[..., 10:14, 10:30], heat[..., 11, 12] = 0.4, 0.9
    recipe = {"task": "anomaly", "pixel_size": "50x100um", "output": {"threshold": 0.5, "grow_threshold": 0.3}}
    (region,) = run_on_grey(tmp_path, lambda _: heat, recipe)["regions"]
    assert (region["area"], region["mm"]["area"]) == (80, pytest.approx(0.4))


TILED = {"task": "segment", "input": {"color": "rgb", "fit": "tile", "width": 48, "height": 32, "stride": 8}}


def test_a_tiled_models_golden_image_is_the_middle_tile(tmp_path, rng):
    image, recipe = reference.scene(rng, 100, 60), TILED | {"output": {"mask": False}}
    path = export(nn.Conv2d(3, 2, 3, padding=1), tmp_path / "model.pt", recipe, image=image, quiet=True).path
    np.testing.assert_array_equal(golden_pixels(path), image[14:46, 26:74])
    assert recipe_in(path) == {"format": 1} | recipe
    assert_passes_self_check(path)
    with pytest.raises(ExportError, match="stride is 32, and must be at most 24"):
        export(nn.Conv2d(3, 2, 1), path, TILED | {"input": TILED["input"] | {"stride": 32}})
    with pytest.raises(ExportError, match="smaller than a tile of 48 x 32"):
        export(nn.Conv2d(3, 2, 1), path, TILED, image=image[:20])
    with pytest.raises(ExportError, match="not for classify"):
        export(classifier(), path, TILED | {"task": "classify"})
