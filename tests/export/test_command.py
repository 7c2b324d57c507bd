"""sconce-export, from a user's checkpoint to Sconce's answer, beside each library's own."""

import argparse
import fractions
import os
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from PIL import Image
from torchvision import models
from torchvision.transforms.functional import normalize, resize, to_tensor

import reference
from driver import ROOT
from exported import golden, onnx_outputs, recipe_in, run
from sconce_export.checkpoints import Checkpoint
from sconce_export.command import main
from sconce_export.sources import Request, from_torchvision


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def photo(tmp_path, rng):
    image = Image.fromarray(reference.scene(rng, 301, 217))
    image.save(tmp_path / "photo.png")
    return image


@pytest.fixture
def exported(tmp_path):
    def call(line, name="model.pt"):
        assert main([*line.split(), "--out", name]) == 0
        return tmp_path / name

    return call


each_format = pytest.mark.parametrize("out", ["model.pt", "model.onnx"])


def settled(model, *images):
    """Untrained batch norms leave an output that hardly depends on the image."""
    for norm in model.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.momentum = 1
    with torch.no_grad():
        model.train()(torch.stack([*images, *(image.flip(0, 2) for image in images)]))
    return model.eval().requires_grad_(False)


def assert_same_classes(row, logits):
    scores, ids = logits[0].softmax(0).topk(len(row["classes"]))
    assert [item["id"] for item in row["classes"]] == ids.tolist()
    np.testing.assert_allclose([item["score"] for item in row["classes"]], scores, atol=1e-5)


def timm_transform(model):
    return timm.data.create_transform(**timm.data.resolve_model_data_config(model))


def test_timm_with_a_data_parallel_checkpoint_and_its_own_classes(exported, photo, tmp_path, capsys):
    model = timm.create_model("test_resnet", num_classes=3)
    batch = timm_transform(model)(photo)
    weights = torch.nn.DataParallel(settled(model, batch)).cpu().state_dict()
    torch.save({"epoch": 3, "args": argparse.Namespace(), "state_dict": weights, "state_dict_ema": weights}, "last.pth")
    (tmp_path / "labels.txt").write_text("good\npit\ncrack\n", encoding="utf-8-sig")
    row = run(exported("timm test_resnet --checkpoint last.pth --labels labels.txt"), "photo.png")
    assert_same_classes(row, model(batch[None]))
    assert {item["id"]: item["label"] for item in row["classes"]} == {0: "good", 1: "pit", 2: "crack"}
    assert "Took state_dict" in capsys.readouterr().err


@each_format
def test_timm_with_a_squashed_and_cropped_input_and_imagenets_labels(exported, photo, out):
    overlay = {"crop_mode": "squash", "crop_pct": 0.83}
    model = timm.create_model("test_vit", pretrained_cfg_overlay=overlay).eval().requires_grad_(False)
    model.head.weight.normal_(std=0.3)
    safetensors.torch.save_file(model.state_dict(), "vit.safetensors")
    setting = str(overlay).replace(" ", "")
    path = exported(f"timm test_vit --checkpoint vit.safetensors --set pretrained_cfg_overlay={setting}", out)
    assert_same_classes(run(path, "photo.png"), model(timm_transform(model)(photo)[None]))
    assert recipe_in(path)["labels"][:2] == ["tench", "goldfish"]


def test_timm_in_grey_at_the_users_size_from_a_lightning_checkpoint(exported, photo):
    recipe = reference.recipe("classify", color="gray", width=64, height=48, resize="opencv-area", mean=0.4, std=0.2)
    batch = reference.preprocess(np.asarray(photo), recipe)
    model = settled(timm.create_model("test_resnet", num_classes=4, in_chans=1), batch[0])
    held = {f"model.{key}": value for key, value in model.state_dict().items()}
    torch.save({"state_dict": held | {"loss.weight": torch.ones(4)}}, "last.ckpt")
    fit = "--size 64x48 --resize opencv-area --key input.mean=0.4 --key input.std=0.2 --key output.top=2"
    row = run(exported(f"timm test_resnet --checkpoint last.ckpt --set in_chans=1 {fit}"), "photo.png")
    assert len(row["classes"]) == 2
    assert_same_classes(row, model(batch))


def test_a_torchvision_classifier_takes_the_preprocessing_of_its_weights(exported, photo):
    batch = models.SqueezeNet1_1_Weights.IMAGENET1K_V1.transforms()(photo)
    model = models.squeezenet1_1(num_classes=6).eval().requires_grad_(False)
    model.classifier[1].weight.normal_(0.01, 0.03)
    torch.save({"model": model.state_dict()}, "best.pth")
    path = exported("torchvision squeezenet1_1 --checkpoint best.pth --weights IMAGENET1K_V1")
    assert_same_classes(run(path, "photo.png"), model(batch[None]))
    assert recipe_in(path)["labels"] == []


@each_format
def test_a_torchvision_segmenter_resizes_as_its_preset_does(exported, photo, out):
    batch = models.segmentation.LRASPP_MobileNet_V3_Large_Weights.DEFAULT.transforms()(to_tensor(photo))
    model = settled(models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None, num_classes=3), batch)
    torch.save(model.state_dict(), "best.pth")
    row = run(exported("torchvision lraspp_mobilenet_v3_large --checkpoint best.pth", out), "photo.png")
    expected = reference.upscale(model(batch[None])["out"], photo.size[::-1]).argmax(0).numpy()
    assert np.bincount(expected.ravel()).max() < 0.9 * expected.size
    assert (np.asarray(Image.open(row["mask"])) == expected).mean() >= 0.999


@each_format
def test_a_torchvision_detector_gives_its_own_boxes(exported, photo, out):
    """At this photo's size, torchvision's own scripted resize comes out a row short of the eager one."""
    name, settings = "fasterrcnn_mobilenet_v3_large_320_fpn", {"min_size": 96, "rpn_post_nms_top_n_test": 8}
    model = models.get_model(name, weights_backbone=None, num_classes=3, **settings).eval().requires_grad_(False)
    settled(model.backbone, model.transform([to_tensor(photo)])[0].tensors[0])
    torch.save(model.state_dict(), "best.pth")
    flags = " ".join(f"--set {key}={value}" for key, value in settings.items())
    found = run(exported(f"torchvision {name} --checkpoint best.pth {flags}", out), "photo.png")["boxes"]
    (expected,) = model([to_tensor(photo)])
    assert len(found) >= 5
    assert [box["id"] for box in found] == expected["labels"].tolist()
    corners = [[box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]] for box in found]
    np.testing.assert_allclose(corners, expected["boxes"], atol=0.5)
    np.testing.assert_allclose([box["score"] for box in found], expected["scores"], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "flags", "layers", "side"),
    [
        ("test_resnet", "", ["layer2", "layer3"], 256),
        ("test_convnext", "--layers stages.3,stages.0 --size 96x96", ["stages.0", "stages.3"], 96),
    ],
)
def test_a_backbone_gives_the_maps_of_the_whole_networks_layers(exported, photo, name, flags, layers, side):
    model, seen = timm.create_model(name, num_classes=3).eval().requires_grad_(False), {}
    torch.save(model.state_dict(), "best.pth")
    for layer in layers:
        model.get_submodule(layer).register_forward_hook(
            lambda _, __, output, layer=layer: seen.update({layer: output})
        )
    config = model.pretrained_cfg
    model(normalize(resize(to_tensor(photo), [side, side]), config["mean"], config["std"])[None])
    path = exported(f"backbone {name} --checkpoint best.pth {flags}")
    assert golden(path)["from_transform"]
    tensors = run(path, "photo.png")["tensors"]
    assert [tensor["name"] for tensor in tensors] == layers
    for tensor in tensors:
        np.testing.assert_allclose(np.load(f"model-results/{tensor['file']}"), seen[tensor["name"]], atol=1e-4)


def test_an_onnx_backbone_takes_other_sizes(exported):
    torch.save(timm.create_model("test_resnet").state_dict(), "best.pth")
    maps = onnx_outputs(exported("backbone test_resnet --checkpoint best.pth", "model.onnx"), torch.rand(2, 3, 64, 96))
    assert {name: one.shape[2:] for name, one in maps.items()} == {"layer2": (8, 12), "layer3": (4, 6)}


@pytest.mark.parametrize(("weights", "rescales"), [("DEFAULT", True), ("none", False)])
def test_googlenet_rescales_its_input_only_if_it_was_fine_tuned(weights, rescales, tmp_path):
    torch.save(models.googlenet(init_weights=False, aux_logits=False).state_dict(), "best.pth")
    source = from_torchvision.load(Request("googlenet", Checkpoint(tmp_path / "best.pth"), {}, {}, weights))
    assert source.model.transform_input is rescales


def test_a_pickle_is_loaded_only_when_the_user_trusts_it(exported, tmp_path, capsys):
    model = timm.create_model("test_resnet", num_classes=2)
    torch.save({"model": model, "rate": fractions.Fraction(1, 3)}, "whole.pth")
    assert main(["timm", "test_resnet", "--checkpoint", "whole.pth", "--out", "model.pt"]) == 2
    assert "--trust-checkpoint" in capsys.readouterr().err
    path = exported("timm test_resnet --checkpoint whole.pth --trust-checkpoint")
    torch.testing.assert_close(torch.jit.load(path).fc.weight, model.fc.weight)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("timm resnet_50", "Did you mean resnet50?"),
        ("torchvision resnet_50", "Did you mean resnet50?"),
        ("torchvision resnet50 --weights V3", "It has IMAGENET1K_V1"),
        ("torchvision raft_small", "not a classifier, segmenter or detector"),
        ("timm test_resnet --checkpoint absent.pth", "there is no file absent.pth"),
        ("timm test_resnet --checkpoint labels.txt", "labels.txt"),
        ("timm test_resnet --checkpoint cut.pth", "cannot read cut.pth"),
        ("timm test_resnet --checkpoint script.pt", "TorchScript already"),
        ("timm test_resnet --checkpoint best.pth --entry ema", "no weights under ema"),
        ("timm test_vit --checkpoint best.pth", "the checkpoint lacks"),
        ("timm test_resnet --checkpoint best.pth --set in_chans=1", "conv1.0.weight is"),
        ("timm test_resnet --checkpoint best.pth --set depth=1", "timm cannot build test_resnet"),
        ("timm test_resnet --checkpoint best.pth --labels labels.txt", "2 labels, but the network gives 3"),
        ("timm test_resnet --checkpoint best.pth --key input.color=gray", "for three channels"),
        ("timm test_resnet --checkpoint best.pth --out best.pth", "would overwrite best.pth"),
        ("timm test_resnet --out absent/model.pt", "there is no folder absent"),
        ("timm test_resnet --image labels.txt", "cannot read the golden image"),
        ("timm test_resnet --resize lanczos", "must be one of pillow-bilinear"),
        ("timm test_resnet --key threshold=1", "input.KEY or output.KEY"),
        ("backbone test_resnet --checkpoint best.pth --layers layer9", "It has act1, layer1, layer2"),
        ("timm test_resnet --encoder resnet18", "only for smp"),
        ("smp Unet --encoder resnet18 --checkpoint best.pth", "--size WxH --resize NAME"),
        ("smp Unet --encoder resnet18 --checkpoint best.pth --size 64x64 --resize nearest", "pip install segmentation"),
        ("anomalib Padim", "needs --checkpoint"),
        ("anomalib Padim --checkpoint best.pth", "pip install anomalib"),
    ],
)
def test_bad_input_gives_one_line_and_no_file(tmp_path, capsys, monkeypatch, line, message):
    for absent in ("segmentation_models_pytorch", "anomalib"):
        monkeypatch.setitem(sys.modules, absent, None)
    torch.save(timm.create_model("test_resnet", num_classes=3).state_dict(), "best.pth")
    torch.jit.script(torch.nn.ReLU()).save("script.pt")
    (tmp_path / "cut.pth").write_bytes((tmp_path / "best.pth").read_bytes()[:9000])
    (tmp_path / "labels.txt").write_text("good\nbad\n")
    assert main(["--out", "model.pt", *line.split()]) == 2
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
    assert not (tmp_path / "model.pt").exists()


def test_pip_installs_it_without_a_network(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", tmp_path]
    subprocess.run([*pip, ROOT / "tools" / "export"], check=True, capture_output=True)
    assert (tmp_path / "sconce_export" / "py.typed").exists()
    command = [tmp_path / "bin" / "sconce-export", "anomalib", "Padim", "--out", "model.pt"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 2
    assert done.stderr.startswith("sconce-export: an anomalib model needs --checkpoint")
