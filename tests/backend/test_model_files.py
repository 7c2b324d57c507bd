import hashlib
import io
import json
import pickle
import re
import struct
import zipfile

import numpy as np
import pytest
import torch
from torch import nn

import reference
from driver import SconceError

RECIPE = reference.recipe("raw", width=8, height=8)
WEIGHTS = nn.Conv2d(3, 40, 3)


def saved(save, value, **more):
    file = io.BytesIO()
    save(value, file, **more)
    return file.getvalue()


def archive(records):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as written:
        for name, content in records.items():
            written.writestr(name, content)
    return file.getvalue()


def script():
    return saved(torch.jit.save, torch.jit.script(WEIGHTS))


def with_a_damaged_weight():
    content = bytearray(script())
    content[content.index(WEIGHTS.weight.detach().numpy().tobytes()) + 100] ^= 1
    return content


def with_a_foreign_operator():
    with zipfile.ZipFile(io.BytesIO(script())) as source:
        return archive(
            {name: source.read(name).replace(b"torch.conv2d(", b"ops.acme.polish(") for name in source.namelist()}
        )


def claiming_to_be_huge():
    content = bytearray(script())
    for entry in list(re.finditer(b"PK\x01\x02", content)):
        content[entry.start() + 24 : entry.start() + 28] = struct.pack("<I", 4 * 10**9)
    return content


NOT_MODELS = {
    "is empty": lambda: b"",
    "not a TorchScript model": lambda: b"a note, not a network",
    "torch.save checkpoint, not TorchScript.*torch.jit.script": lambda: saved(torch.save, WEIGHTS.state_dict()),
    "old torch.save": lambda: saved(torch.save, WEIGHTS.state_dict(), _use_new_zipfile_serialization=False),
    "a pickle": lambda: pickle.dumps({"weights": [1, 2]}),
    "safetensors": lambda: struct.pack("<Q", 19) + b'{"__metadata__":{}}',
    "ONNX": lambda: b"\x08\x08\x12\x07pytorch\x1a\x032.0",
    "git lfs pull": lambda: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "before 1.3": lambda: archive({"old/model.json": "{}"}),
    "unpack it first": lambda: archive({"model.pt": script()}),
    "yolo export format=torchscript": lambda: archive({"best/data.pkl": "cultralytics.nn.tasks\nDetectionModel"}),
    "more than the limit of 8 GB": claiming_to_be_huge,
    "cut off": lambda: script()[:-200],
    "fails its checksum": with_a_damaged_weight,
    "optimize_for_inference": lambda: saved(
        torch.jit.save, torch.jit.optimize_for_inference(torch.jit.script(WEIGHTS))
    ),
    "operator acme::polish": with_a_foreign_operator,
}


@pytest.mark.parametrize("message", NOT_MODELS)
def test_a_file_that_is_no_model_is_called_what_it_is(open_model, tmp_path, message):
    (tmp_path / "part.pt").write_bytes(NOT_MODELS[message]())
    with pytest.raises(SconceError, match=f"^model: part.pt .*{message}"):
        open_model(tmp_path / "part.pt")
    assert open_model(nn.Identity()).run_tensors(np.float32([3]))["output"] == 3


@pytest.mark.parametrize("name", ["划痕".encode("gbk"), b"a\x1bb"])
def test_a_model_opens_whatever_name_it_was_saved_under(open_model, tmp_path, name):
    first = tmp_path / ("x" * len(name) + ".pt")
    reference.save(nn.Identity(), first)
    (tmp_path / "part.pt").write_bytes(first.read_bytes().replace(b"x" * len(name) + b"/", name + b"/"))
    assert open_model(tmp_path / "part.pt").run_tensors(np.float32([3]))["output"] == 3


def test_a_file_above_the_limit_is_refused_unread(open_model, tmp_path):
    with (tmp_path / "part.pt").open("wb") as file:
        file.truncate(9 * 10**9)
    with pytest.raises(SconceError, match=r"^file: .*9 GB, above the limit of 8 GB"):
        open_model(tmp_path / "part.pt")


def test_random_damage_is_an_error_or_harmless(open_model, tmp_path, rng):
    whole, x = script(), np.ones((1, 3, 3, 3), np.float32)
    expected = WEIGHTS(torch.from_numpy(x)).detach()
    for _ in range(100):
        content = bytearray(whole)
        content[rng.integers(len(content))] ^= int(rng.integers(1, 256))
        (tmp_path / "part.pt").write_bytes(content)
        try:
            model = open_model(tmp_path / "part.pt")
        except SconceError as error:
            outcome = str(error)
        else:
            np.testing.assert_allclose(model.run_tensors(x)["output"], expected, atol=1e-6)
            outcome = "harmless"
            model.close()
        assert outcome.startswith(("model: part.pt ", "harmless"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("layer", "name"), [(nn.Dropout(), "dropout"), (nn.BatchNorm2d(4), "batch_norm")])
def test_a_trace_in_training_mode_is_refused(open_model, layer, name):
    traced = torch.jit.trace(
        nn.Sequential(nn.Conv2d(3, 4, 1), layer).train(), torch.rand(2, 3, 8, 8), check_trace=False
    )
    with pytest.raises(SconceError, match=f"^model: .*training mode: its {name}"):
        open_model(traced, RECIPE)


EXPORTS = {
    "scripted in training mode": lambda module: torch.jit.script(module.train()),
    "traced": lambda module: torch.jit.trace(module.eval(), torch.rand(1, 3, 8, 8)),
    "frozen": lambda module: torch.jit.freeze(torch.jit.script(module.eval())),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_each_kind_of_export_gives_the_answer_of_eval_mode(open_model, rng, export):
    module = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(), nn.InstanceNorm2d(4))
    frame = reference.scene(rng, 30, 20)
    found = open_model(EXPORTS[export](module), RECIPE).run(frame)["tensors"]["output"]
    np.testing.assert_allclose(found, reference.infer(module, frame, RECIPE), atol=1e-4)


def test_the_option_comes_before_the_file_beside_and_that_before_the_embedded_recipe(open_model, tmp_path):
    folder = tmp_path / "模型; 一"
    folder.mkdir()
    path = reference.save(nn.Identity(), folder / "划痕.v2.pt", RECIPE)
    embedded = open_model(path).description
    assert (embedded["recipe"], embedded["warnings"]) == (RECIPE, [])
    assert (embedded["name"], embedded["sha256"]) == (path.name, hashlib.sha256(path.read_bytes()).hexdigest())

    (folder / "划痕.v2.sconce.json").write_text(json.dumps(reference.recipe("raw", width=5, height=5)))
    beside = open_model(path).description
    assert beside["inputs"][0]["shape"] == [1, 3, 5, 5]
    assert "overrides the recipe inside" in beside["warnings"][0]

    (folder / "named.json").write_text(json.dumps(reference.recipe("raw", width=6, height=6)))
    named = open_model(path, options=f'recipe="{folder}/named.json"').description
    assert (named["inputs"][0]["shape"], named["warnings"]) == ([1, 3, 6, 6], [])


def test_an_error_inside_an_inlined_helper_method_is_reported(open_model):
    model = open_model(WEIGHTS)  # whose forward calls _conv_forward
    with pytest.raises(SconceError, match=r"^inference: .*to have 3 channels"):
        model.run_tensors(np.ones((1, 2, 3, 3), np.float32))
