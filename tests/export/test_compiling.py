"""The exporter's .pt2 packages. tests/backend runs the one that is compiled by default."""

import os
import platform
import zipfile

import pytest
import torch
import torchvision
from PIL import Image

import packages
import reference
from command import rows, sconce
from exported import CLASSIFY, STRETCH, assert_passes_self_check, classifier, golden, recipe_in
from sconce_export import ExportError, export
from sconce_export.command import main


def test_a_package_holds_its_recipe_and_golden_sample():
    path = packages.exported()
    assert recipe_in(path)["labels"] == packages.RECIPE["labels"]
    assert [sample and sample["shape"] for sample in golden(path)["outputs"]] == [[1, 7], [1, 4, 32, 48], None]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has a common level to compile for")
def test_a_package_is_tied_neither_to_this_processor_nor_to_its_cores():
    with zipfile.ZipFile(packages.exported()) as archive:
        source = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".cpp"))
    assert b"-march=x86-64-v3" in source
    assert not any(word in source for word in (b"-march=native", b"-mavx512", b"parallel num_threads("))


UNSIZED = {"task": "classify", "input": {"color": "rgb", "fit": "none"}}
MISTAKES = {
    "only for a .pt2 package": ("model.pt", CLASSIFY, {"precision": "fp16"}),
    "only for TorchScript": ("model.pt2", CLASSIFY, {"method": "trace"}),
    "must be cpu, cuda or cuda:N": ("model.pt2", CLASSIFY, {"device": "gpu"}),
    "finds no cuda:63": ("model.pt2", CLASSIFY, {"device": "cuda:63"}),
    "must be fp32 or fp16": ("model.pt2", CLASSIFY, {"precision": "int8"}),
    "from 1 to 256": ("model.pt2", CLASSIFY, {"max_batch": 0}),
    "Give input.width and input.height": ("model.pt2", UNSIZED, {}),
    "2 labels, but the network gives 7": ("model.pt2", CLASSIFY | {"labels": ["a", "b"]}, {}),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_found_before_anything_is_compiled(tmp_path, words):
    name, recipe, more = MISTAKES[words]
    with pytest.raises(ExportError, match=words):
        export(classifier(), tmp_path / name, recipe, **more)
    assert not list(tmp_path.iterdir())


class Branching(torch.nn.Module):
    def forward(self, batch):
        return batch.mean((2, 3)) if batch.mean() > 0.5 else batch.amax((2, 3))


@pytest.mark.parametrize("model", [Branching(), torch.jit.script(Branching())], ids=["eager", "scripted"])
def test_a_model_that_torch_export_refuses_is_pointed_to_torchscript(tmp_path, model):
    with pytest.raises(ExportError, match=r"torch\.export .*Write TorchScript"):
        export(model, tmp_path / "model.pt2", {"task": "classify", "input": STRETCH})


@pytest.mark.compiling
def test_the_command_compiles_a_resnet_that_gives_torchvisions_answer(tmp_path, rng, capsys):
    model, frame = torchvision.models.resnet18(num_classes=9).eval(), reference.scene(rng, 400, 300)
    torch.save(model.state_dict(), tmp_path / "best.pth")
    Image.fromarray(frame).save(tmp_path / "part.png")
    out = tmp_path / "resnet.pt2"
    flags = ["--checkpoint", str(tmp_path / "best.pth"), "--max-batch", "32", "--out", str(out)]
    assert main(["torchvision", "resnet18", *flags]) == 0
    said = capsys.readouterr()
    assert "classify, compiled" in said.out
    assert "batches of at most 15" in said.err
    assert_passes_self_check(out)
    with torch.no_grad():
        preset = torchvision.models.ResNet18_Weights.DEFAULT.transforms()
        scores, ids = model(preset(Image.fromarray(frame))[None])[0].softmax(0).topk(5)
    (row,) = rows(sconce("run", out, tmp_path / "part.png").stdout)
    assert [one["id"] for one in row["classes"]] == ids.tolist()
    assert [one["score"] for one in row["classes"]] == pytest.approx(scores.tolist(), abs=1e-5)


@pytest.mark.compiling
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_package_in_fp16_passes_its_self_check_and_is_a_graph_on_a_gpu(tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        assert not os.environ.get("SCONCE_REQUIRE_GPU"), "PyTorch finds no GPU"
        pytest.skip("GPU: PyTorch finds no GPU")
    done = export(classifier(), tmp_path / "half.pt2", CLASSIFY, device=device, precision="fp16", quiet=True)
    assert "open it with precision=fp16" in done.notes
    (about,) = rows(sconce("inspect", done.path, "--json", "--precision", "fp16").stdout.replace("\n", ""))
    assert (about["self_check"]["status"], about["graph"]["captured"]) == ("network only", device == "cuda")
