"""Files that cannot run, and external data."""

import hashlib
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx_files import graph, python_outputs
from torch import nn

import reference
from driver import BUILD, Model, SconceError

WEIGHTS = np.arange(600, dtype=np.float32).reshape(20, 30) / 600
PRODUCT = [helper.make_node("MatMul", ["input", "weights"], ["output"])]


def product(path, **more):
    return graph(path, PRODUCT, [1, 20], {"weights": WEIGHTS}, **more)


def refusal(driver, path, options=""):
    with pytest.raises(SconceError) as caught:
        Model(driver, path, f"device=cpu;{options}")
    return str(caught.value)


def test_a_file_that_is_cut_anywhere_says_so(driver, tmp_path):
    whole = product(tmp_path / "m.onnx").read_bytes()
    for size in (3, 4, 40, len(whole) // 2, len(whole) - 7, len(whole) - 6, len(whole) - 1):
        (tmp_path / "m.onnx").write_bytes(whole[:size])
        assert f"m.onnx is an ONNX file that is cut off: it has {size} bytes" in refusal(driver, tmp_path / "m.onnx")


def test_damage_anywhere_is_an_error_or_a_model(driver, tmp_path, rng):
    whole = graph(tmp_path / "m.onnx", PRODUCT, [1, 2], {"weights": WEIGHTS[:2, :2]}).read_bytes()
    outcomes = set()
    for place in range(len(whole)):
        (tmp_path / "m.onnx").write_bytes(whole[:place] + bytes([rng.integers(256)]) + whole[place + 1 :])
        try:
            Model(driver, tmp_path / "m.onnx", "device=cpu").close()
        except SconceError as error:
            outcomes.add(str(error).split(":")[0])
    assert outcomes == {"model"}


@pytest.mark.parametrize(
    ("made", "message"),
    [
        ({"opsets": {"": 99}}, "uses opset 99 of ai.onnx, and ONNX Runtime 1."),
        ({"ir_version": 99}, "has ONNX's IR version 99, and ONNX Runtime 1."),
        ({"element": TensorProto.STRING}, 'has the input "input", which is not a tensor of floats'),
    ],
)
def test_what_is_too_new_or_no_tensor_is_named(driver, tmp_path, made, message):
    assert message in refusal(driver, product(tmp_path / "m.onnx", **made))


@pytest.mark.parametrize(
    ("domain", "named"), [("acme", "acme:Polish"), ("", "Polish"), ("com.microsoft", "com.microsoft:Polish")]
)
def test_an_unknown_operator_is_named(driver, tmp_path, domain, named):
    node = helper.make_node("Polish", ["input"], ["output"], domain=domain)
    text = refusal(driver, graph(tmp_path / "m.onnx", [node], [1], opsets={domain: 1} | {"": 17}))
    assert f"opset and types: {named}. Name their library" in text


def test_training_mode_is_refused(driver, tmp_path):
    node = helper.make_node("Dropout", ["input", "share", "training"], ["output"])
    path = graph(tmp_path / "m.onnx", [node], [1], {"share": np.float32(0.5), "training": True})
    assert "was saved in training mode: its Dropout is active" in refusal(driver, path)


def test_an_engine_or_precision_that_the_file_cannot_have_is_an_error(driver, tmp_path):
    path, script = product(tmp_path / "m.onnx"), reference.save(nn.ReLU(), tmp_path / "m.pt")
    assert "engine=libtorch cannot run m.onnx, which is for onnxruntime" in refusal(driver, path, "engine=libtorch")
    assert "engine=tensorrt cannot run m.pt, which is for libtorch" in refusal(driver, script, "engine=tensorrt")
    assert "engine=tensorrt" in refusal(driver, path, "engine=tensorrt")
    assert "--precision fp16" in refusal(driver, path, "precision=fp16")
    assert "--calibrate" in refusal(driver, path, "precision=int8")
    assert "--calibrate" in refusal(driver, script, "precision=int8")


def with_external_data(folder, location="m.data"):
    folder.mkdir()
    model = onnx.load(product(folder / "m.onnx"))
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.data")
    model = onnx.load(folder / "m.onnx", load_external_data=False)
    model.graph.initializer[0].external_data[0].value = location
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx", folder / "m.data"


def test_external_data_is_read_once_and_is_part_of_the_hash(open_model, tmp_path, rng):
    path, data = with_external_data(tmp_path / "模型")
    (tmp_path / "模型" / "m.sconce.json").write_text(json.dumps({"task": "raw", "warm_up": [[1, 20]]}))
    model, tensor = open_model(path), rng.random((1, 20), np.float32)
    assert model.description["sha256"] == hashlib.sha256(path.read_bytes() + data.read_bytes()).hexdigest()
    assert model.description["warnings"] == []
    expected = python_outputs(product(tmp_path / "whole.onnx"), tensor)[0]
    data.write_bytes(b"")
    assert np.allclose(model.run_tensors(tensor)["output"], expected, rtol=1e-5)


def test_missing_or_short_external_data_is_named(driver, tmp_path):
    path, data = with_external_data(tmp_path / "a")
    data.write_bytes(data.read_bytes()[:-1])
    assert '"m.data", which is cut off: it has 2399 bytes, and "weights" takes 2400' in refusal(driver, path)
    data.unlink()
    assert "m.data is missing. Copy that file with the model" in refusal(driver, path)


@pytest.mark.parametrize("way", ["up", "full", pytest.param("link", marks=pytest.mark.linux)])
def test_external_data_outside_the_models_folder_is_refused(driver, tmp_path, way):
    outside = tmp_path / "m.data"
    path, data = with_external_data(tmp_path / "a", {"up": "../m.data", "full": str(outside), "link": "m.data"}[way])
    data.rename(outside)
    data.symlink_to(outside)
    assert "which is outside its folder" in refusal(driver, path)


@pytest.mark.linux
def test_without_the_runtime_it_says_what_to_install_and_other_models_run(tmp_path):
    for file in "bin/sconce", "lib/libsconce.so", "lib/libsconce_engine.so", "lib/sconce-worker":
        (tmp_path / file).parent.mkdir(exist_ok=True)
        shutil.copy(BUILD / file, tmp_path / file)

    def inspect(path):
        places = {"LD_LIBRARY_PATH": str(tmp_path / "lib")}
        return subprocess.run(
            [tmp_path / "bin/sconce", "inspect", path], capture_output=True, text=True, env=os.environ | places
        )

    missing = tmp_path / "lib/onnxruntime/libsconce_onnxruntime.so"
    assert f"ONNX Runtime is not installed: there is no {missing}" in inspect(product(tmp_path / "m.onnx")).stderr
    assert inspect(reference.save(nn.ReLU(), tmp_path / "m.pt")).returncode == 0


@pytest.mark.linux
def test_a_host_with_its_own_copy_keeps_it(tmp_path):
    """The host loads Sconce's first, and then asks the system for its own by name."""
    script = """
import ctypes, os, sys
sconce, model = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
assert sconce.sconce_open(sys.argv[2].encode(), b"device=cpu;isolate=off", ctypes.byref(model)) == 0
assert "libsconce_onnxruntime.so" in open("/proc/self/maps").read()
assert not hasattr(ctypes.CDLL(None), "OrtGetApiBase")
try:
    ctypes.CDLL("libonnxruntime.so.1", os.RTLD_NOLOAD)
except OSError:
    print("apart")
"""
    command = [sys.executable, "-c", script, BUILD / "lib/libsconce.so", product(tmp_path / "m.onnx")]
    assert subprocess.check_output(command, text=True) == "apart\n"
