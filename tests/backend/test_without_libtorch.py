"""The engine library for an installation that runs only ONNX models."""

import json
import os
import shutil
import subprocess

import pytest
import torch

import fabric
from command import DEMO, SAMPLES, rows
from driver import BUILD


@pytest.fixture
def sconce(tmp_path):
    """Runs a copy of the build in which that library stands in the engine's place."""
    home = tmp_path / "sconce"
    left_out = shutil.ignore_patterns("*.a", "libsconce_engine.so")
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, home / folder, symlinks=True, ignore=left_out)
    (home / "lib" / "libsconce_engine_onnx.so").rename(home / "lib" / "libsconce_engine.so")

    def run(*words):
        variables = os.environ | {"LD_LIBRARY_PATH": str(home / "lib"), "LD_DEBUG": "files"}
        variables["LD_DEBUG_OUTPUT"] = str(tmp_path / "loaded")
        ended = subprocess.run(
            [home / "bin" / "sconce", *map(str, words)], capture_output=True, text=True, env=variables
        )
        loaded = "".join(file.read_text() for file in tmp_path.glob("loaded.*"))
        assert f"{home}/lib/libsconce_engine.so" in loaded
        assert not [name for name in ("libtorch_cpu", "libc10", "libgomp") if f"file={name}" in loaded]
        return ended

    return run


def test_a_torchscript_file_is_told_what_to_install(sconce):
    assert json.loads(sconce("--version").stdout)["engine"]["libtorch"] is None
    refused = sconce("run", DEMO, SAMPLES)
    assert refused.returncode == 2
    assert "demo.pt is a PyTorch model, and this installation of Sconce has no LibTorch. Install" in refused.stderr


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_it_learns_with_an_onnx_backbone_and_inspects(sconce, tmp_path):
    torch.onnx.export(fabric.Backbone().eval(), torch.zeros(1, 3, 64, 64), tmp_path / "b.onnx", dynamo=False)
    (tmp_path / "b.sconce.json").write_text(json.dumps(fabric.RECIPE))
    good, model = fabric.write_good(tmp_path / "good", 12), tmp_path / "model"
    learning = sconce("learn", good, "--backbone", tmp_path / "b.onnx", "--out", model, "--options", "threads=3")
    assert learning.returncode == 0, learning.stderr
    stained = fabric.write(tmp_path / "stained.png", fabric.weave(50, stain=(20, 20, 20, 6)))
    assert [row["verdict"] for row in rows(sconce("run", model, good / "good-00.png", stained).stdout)] == [
        "pass",
        "fail",
    ]
