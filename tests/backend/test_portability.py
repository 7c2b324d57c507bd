"""Models that were saved for another device, precision or engine."""

import copy
import io
import zipfile

import numpy as np
import pytest
import torch
from torch import nn
from torch.ao import quantization

import reference
from driver import Model, SconceError

RECIPE = reference.recipe("raw", width=16, height=12)


class Placed(nn.Module):
    """Its trace holds a device literal, a constant that is no attribute, and a buffer that must stay integer."""

    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4)
        self.norm.running_var.uniform_(0.5, 2)
        self.register_buffer("order", torch.tensor([4099, 4096, 4098, 4097]))

    def forward(self, image):
        ramp = torch.arange(image.shape[3], device=image.device, dtype=image.dtype) / 16
        gains = torch.tensor([1.0, 2.0, 3.0, 4.0]).view(4, 1, 1).to(image.device, image.dtype)
        return self.norm(self.conv(image))[:, self.order - 4096] * gains + ramp


def as_if_traced_on_a_gpu(traced, path):
    file, edits = io.BytesIO(), set()
    torch.jit.save(traced, file)
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b'torch.device("cpu")', b'torch.device("cuda:3")')
            content = content.replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:3")
            edits |= {name.rsplit(".")[-1]} if content != source.read(name) else set()
            target.writestr(name, content)
    assert edits == {"py", "pkl"}
    return path


def output(model, tensor):
    return model.run_tensors(tensor.numpy())["output"]


@pytest.mark.parametrize("origin", ["cpu", "card"])
@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(("precision", "within"), [("fp32", 1e-5), ("fp16", 2e-2)])
def test_a_trace_from_either_device_runs_on_this_one(open_model, tmp_path, origin, frozen, precision, within):
    network, image = Placed().eval(), torch.rand(1, 3, 12, 16)
    traced = torch.jit.trace(network, image)
    traced = torch.jit.freeze(traced) if frozen else traced
    source = traced if origin == "cpu" else as_if_traced_on_a_gpu(traced, tmp_path / "card.pt")
    found = output(open_model(source, options=f"precision={precision}"), image)
    np.testing.assert_allclose(found, network(image).detach(), atol=within)


@pytest.mark.parametrize("export", ["script", "trace", "freeze"])
@pytest.mark.parametrize(("precision", "within"), [("fp32", 1e-5), ("fp16", 2e-2)])
def test_an_fp16_file_runs_in_either_precision(open_model, rng, export, precision, within):
    half, frame = Placed().eval().half(), reference.scene(rng, 30, 20)
    saved = torch.jit.script(half) if export == "script" else torch.jit.trace(half, torch.rand(1, 3, 12, 16).half())
    saved = torch.jit.freeze(saved, optimize_numerics=False) if export == "freeze" else saved
    found = open_model(saved, RECIPE, f"precision={precision}").run(frame)["tensors"]["output"]
    np.testing.assert_allclose(found, reference.infer(copy.deepcopy(half).float(), frame, RECIPE), atol=within)


class OptimisedOnACard(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.randn(3, 3, 3, 3)), nn.Parameter(torch.randn(3))

    def forward(self, image):
        first = torch.cudnn_convolution_relu(image, self.weight, self.bias, [1, 1], [1, 1], [1, 1], 1)
        second = torch.cudnn_convolution_add_relu(first, self.weight, image, 2, None, [1, 1], [1, 1], [1, 1], 1)
        return torch.cudnn_convolution_add_relu(image, self.weight, second, None, None, [1, 1], [1, 1], [1, 1], 1)


def test_a_file_that_was_optimised_on_a_card_runs_anywhere(open_model):
    network, image = OptimisedOnACard().requires_grad_(False), torch.rand(1, 3, 12, 16)
    first = torch.conv2d(image, network.weight, network.bias, padding=1).relu()
    second = (torch.conv2d(first, network.weight, padding=1) + 2 * image).relu()
    expected = (torch.conv2d(image, network.weight, padding=1) + second).relu()
    np.testing.assert_allclose(output(open_model(network), image), expected, atol=1e-4)


def test_a_file_that_was_optimised_on_the_cpu_runs_if_its_weights_were_saved(open_model):
    network = nn.Sequential(nn.Flatten(), nn.Linear(576, 9), nn.ReLU(), nn.Linear(9, 2)).eval()
    image = torch.rand(1, 3, 12, 16)
    model = open_model(torch.jit.optimize_for_inference(torch.jit.script(network)))
    np.testing.assert_allclose(output(model, image), network(image).detach(), atol=1e-5)


@pytest.fixture
def quantised(tmp_path):
    """Saves an INT8 network, and gives its answer under an engine."""
    usual = torch.backends.quantized.engine
    layers = [nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.AvgPool2d(2), nn.Conv2d(32, 8, 1)]
    network = nn.Sequential(quantization.QuantStub(), *layers, quantization.DeQuantStub()).eval()
    network.qconfig = quantization.default_qconfig
    quantization.prepare(network, inplace=True)(torch.rand(4, 3, 12, 16))
    script = torch.jit.script(quantization.convert(network))

    def save(engine, frame):
        path = reference.save(
            script, tmp_path / f"{engine}.pt", RECIPE | ({"quantized_engine": engine} if engine else {})
        )
        torch.backends.quantized.engine = engine or usual
        answer = reference.infer(torch.jit.load(path), frame, RECIPE)
        torch.backends.quantized.engine = usual
        return path, answer

    return save


@pytest.mark.filterwarnings("ignore")
def test_a_quantised_model_gives_exactly_the_answer_of_its_recipes_engine(driver, quantised, rng):
    frame, answers = reference.scene(rng, 30, 20), []
    for engine in ["qnnpack", None, "fbgemm", "x86"]:
        path, expected = quantised(engine, frame)
        model = Model(driver, path, "")
        assert model.description["device"] == "cpu"
        np.testing.assert_array_equal(model.run(frame)["tensors"]["output"], expected)
        model.close()
        answers.append(expected)
    assert not torch.equal(answers[0], answers[2])


@pytest.mark.filterwarnings("ignore")
def test_a_quantised_model_is_refused_for_a_card_or_beside_another_engine(driver, quantised, rng):
    frame = reference.scene(rng, 30, 20)
    with pytest.raises(SconceError, match=r"^device: .*quantised"):
        Model(driver, quantised("x86", frame)[0], "device=cuda")
    first = Model(driver, quantised("fbgemm", frame)[0], "")
    with pytest.raises(SconceError, match=r"^recipe: .*qnnpack cannot be set while a model that uses fbgemm is open"):
        Model(driver, quantised("qnnpack", frame)[0], "")
    first.close()
