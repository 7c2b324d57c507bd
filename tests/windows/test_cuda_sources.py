"""Compiles the CUDA path for Windows, with cl.exe and with NVIDIA's nvcc.exe. No LibTorch here could link it."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
import torch

from driver import ROOT
from wine import MSVC

HOST_SOURCES = [
    source
    for source in sorted(ROOT.glob("src/engine/**/*.cpp"))
    if source.parent.name == "cuda" or "SCONCE_WITH_CUDA" in source.read_text()
]
KERNELS = sorted(ROOT.glob("src/engine/**/*.cu"))


@pytest.fixture(scope="module")
def toolkit():
    assert os.environ.get("SCONCE_TEST_WINDOWS_CUDA"), "run these tests with: tools/dev wine"
    return Path(os.environ["SCONCE_TEST_WINDOWS_CUDA"])


def command_of(source):
    """That of a file of the same unit in the CPU build, without its output and its source."""
    entries = json.loads((MSVC / "compile_commands.json").read_text())
    unit = next(folder for folder in source.parents if (folder / "CMakeLists.txt").exists())
    words = shlex.split(next(entry["command"] for entry in entries if Path(entry["file"]).parent == unit))
    return [word for word in words[:-1] if not word.startswith(("/Fo", "/Fd", "/FS"))]


def run(command, folder):
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1200, check=False)
    assert (ended.returncode, "warning" in ended.stdout) == (0, False), ended.stdout


@pytest.mark.parametrize("source", HOST_SOURCES, ids=lambda source: f"{source.parents[1].name}/{source.name}")
def test_the_host_side_compiles_without_a_warning(toolkit, tmp_path, source):
    # The Linux wheels supply the headers that only a CUDA build of LibTorch has, and those of cuBLAS and the like.
    linux = Path(torch.__file__).parent
    folders = [toolkit / "include", linux / "include", *linux.parent.glob("nvidia/cu[1d]*/include")]
    command = [*command_of(source), "-DSCONCE_WITH_CUDA"]
    run([*command, *(f"-external:I{folder}" for folder in folders), source], tmp_path)
    assert b"cuda" in (tmp_path / f"{source.stem}.obj").read_bytes()


@pytest.mark.parametrize("source", KERNELS, ids=lambda source: f"{source.parent.name}/{source.name}")
def test_the_kernels_compile_without_a_warning(toolkit, tmp_path, source):
    cl, *words = command_of(source)
    command = [
        Path(cl).with_name("nvcc"),
        *(MSVC / "cuda_flags.txt").read_text().strip().split(";"),
        "-arch=sm_75",
        "-std=c++20",
    ]
    command += [word for word in words if word.startswith(("-D", "-I"))] + ["-DSCONCE_WITH_CUDA"]
    run([*command, "-c", source, "-o", "kernels.obj"], tmp_path)
    assert b".nv_fatb" in (tmp_path / "kernels.obj").read_bytes()
