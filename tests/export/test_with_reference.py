"""Networks that compare the frame with a reference image."""

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn

import reference
from exported import STRETCH, assert_passes_self_check, assert_sampled_from, golden, golden_pixels, recipe_in, run
from sconce_export import ExportError, export
from sconce_export.command import main


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.joined = nn.Sequential(nn.Conv2d(6, 4, 3), nn.ReLU(), nn.Conv2d(4, 2, 1)).requires_grad_(False)

    def forward(self, frame, good):
        return self.joined(torch.cat([frame, good], 1))


def recipe_with(settings):
    return {"task": "raw", "input": STRETCH | {"mean": [0.1, 0.2, 0.3], "reference": settings}}


@pytest.fixture
def pair(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pictures = [reference.scene(rng, 90, 70) for _ in range(2)]
    for name, pixels in zip(("part.png", "good.bmp"), pictures, strict=True):
        Image.fromarray(pixels).save(name)
    return pictures


@pytest.mark.parametrize("suffix", [".pt", ".onnx", pytest.param(".pt2", marks=pytest.mark.compiling)])
@pytest.mark.parametrize("form", ["input", "channels"])
def test_a_fixed_reference_ships_in_the_file(tmp_path, pair, form, suffix):
    model, recipe = TwoInputs(), recipe_with({"as": form, "file": "good.bmp"})
    done = export(model if form == "input" else model.joined, tmp_path / f"model{suffix}", recipe)
    assert "reference image's pixels ship inside" in done.notes[-1]
    (tmp_path / "good.bmp").unlink()
    (tensor,) = run(done.path, "part.png")["tensors"]
    expected = model(*(reference.preprocess(pixels, recipe) for pixels in pair))
    np.testing.assert_allclose(np.load(f"model-results/{tensor['file']}"), expected, atol=1e-5)


def test_the_golden_sample_has_a_reference_of_its_own(tmp_path):
    model, recipe = TwoInputs(), recipe_with({"as": "input"})
    path = export(model, tmp_path / "model.pt", recipe).path
    frame, good = (
        reference.preprocess(golden_pixels(path, name), recipe)
        for name in ("sconce-golden.png", "sconce-golden-reference")
    )
    assert_sampled_from(golden(path)["reference"], good)
    assert_sampled_from(golden(path)["outputs"][0], model(frame, good))
    assert (model(frame, good) - model(good, frame)).abs().max() > 0.01
    assert_passes_self_check(path)


def test_the_command_takes_a_six_channel_classifier(tmp_path, pair):
    torch.save(timm.create_model("test_resnet", in_chans=6, num_classes=2).state_dict(), "best.pth")
    line = (
        "timm test_resnet --checkpoint best.pth --set in_chans=6 --reference good.bmp --image part.png --out model.pt"
    )
    assert main(line.split()) == 0
    path = tmp_path / "model.pt"
    np.testing.assert_array_equal(golden_pixels(path, recipe_in(path)["input"]["reference"]["file"]), pair[1])
    assert golden(path)["from_transform"]
    assert_passes_self_check(path)


def test_calibration_pairs_each_image_with_its_reference_by_name(tmp_path, rng):
    for folder, suffix, count in (("parts", "png", 8), ("good", "tif", 7)):
        (tmp_path / folder).mkdir()
        for index in range(count):
            Image.fromarray(reference.scene(rng, 60, 40)).save(tmp_path / folder / f"{index}.{suffix}")
    arguments = TwoInputs(), tmp_path / "model.onnx", recipe_with({"as": "input"})
    int8 = {"precision": "int8", "calibrate": tmp_path / "parts"}
    with pytest.raises(ExportError, match="each image needs its reference"):
        export(*arguments, **int8)
    with pytest.raises(ExportError, match="no reference image named 7"):
        export(*arguments, **int8, calibrate_references=tmp_path / "good")
    Image.fromarray(reference.scene(rng, 60, 40)).save(tmp_path / "good" / "7.jpg")
    assert "the outputs move by" in export(*arguments, **int8, calibrate_references=tmp_path / "good").changes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs input.reference.as"),
        ({"as": "channels"}, r"fails on an input of shape \[1, 6, 32, 48\]"),
        ({"as": "input", "file": "absent.png"}, "cannot read the reference image absent.png"),
    ],
)
def test_a_bad_reference_is_refused(tmp_path, settings, message):
    with pytest.raises(ExportError, match=message):
        export(TwoInputs(), tmp_path / "model.pt", recipe_with(settings))
