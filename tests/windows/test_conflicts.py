"""The real engine, in hosts that have loaded real libraries of their own, and with each of its files missing."""

import json
import os
import shutil
from pathlib import Path

import pytest

from command import DEMO
from wine import MSVC, windows_path, wine

IN_PROCESS = {"SCONCE_ISOLATE": "off"}
# Windows may have the C++ runtime itself, and only a library of operators loads torch.dll.
NEEDED = sorted(
    file.name
    for file in (MSVC / "engine").glob("*.dll")
    if not file.name.startswith(("concrt140", "msvcp140", "vcruntime140", "torch.dll", "sconce_engine_onnx"))
)


@pytest.fixture
def ready(installation):
    return installation.with_engine()


def hosts_libraries(name, folder=None):
    """In the order of loading. A host with a current C++ runtime loads that first, or it would get Wine's."""
    old = Path(os.environ["SCONCE_TEST_OLD_LIBRARIES"])
    if name == "zlib":
        return [Path(shutil.copy(MSVC / "engine" / "zlib.dll", folder))]
    current = [MSVC / "engine" / "msvcp140.dll"]
    return {
        "nothing": [],
        "current runtime": current,
        "old runtime": [old / "runtime/msvcp140.dll"],
        "LibTorch": [*current, old / "torch/torch/lib/torch_cpu.dll"],
        "Intel's OpenMP": [*current, old / "torch/torch/lib/libiomp5md.dll"],
        "LLVM's OpenMP": [*current, old / "openmp/Library/bin/libomp.dll"],
    }[name]


@pytest.mark.parametrize(
    ("loaded", "reason"),
    [
        ("nothing", "SCONCE_ISOLATE is off"),
        ("current runtime", "SCONCE_ISOLATE is off"),
        ("old runtime", "the host has loaded version 14.29 of the C++ runtime"),
        ("LibTorch", "the host has loaded a LibTorch of its own"),
        ("Intel's OpenMP", "the host has loaded an OpenMP runtime"),
        ("LLVM's OpenMP", "the host has loaded an OpenMP runtime"),
        ("zlib", "the host has loaded a zlib.dll of its own"),
    ],
)
def test_a_host_gets_linuxs_mask_whatever_it_has_loaded(ready, part, tmp_path, loaded, reason):
    steps = [("load", file) for file in hosts_libraries(loaded, tmp_path)]
    steps += [("open", part["model"], "device=cpu"), ("run", part["image"], tmp_path / "mask")]
    lines = ready.host(64, *steps, environment=IN_PROCESS)
    assert [status for status, _ in lines] == ["ok"] * len(steps), lines
    isolation = json.loads(lines[-2][1])["isolation"]
    assert (isolation["isolated"], isolation["reason"][: len(reason)]) == ("the host" in reason, reason)
    assert (tmp_path / "mask").read_bytes() == part["mask"]


def test_an_old_runtime_in_the_host_is_named_where_the_options_forbid_a_worker(ready, part):
    (library,) = hosts_libraries("old runtime")
    _, (status, message) = ready.host(64, ("load", library), ("open", part["model"], "isolate=off"))
    assert (status, f"14.29 of the C++ runtime, {windows_path(library)}" in message) == ("engine", True), message


@pytest.mark.parametrize("name", NEEDED)
def test_a_missing_library_is_named_in_the_process_and_through_the_worker(ready, part, name):
    (ready.engine / name).unlink()
    for status, message in ready.host(64, *[("open", part["model"], f"isolate={way}") for way in ("off", "on")]):
        assert status == "engine"
        assert f"{name.lower()}, which " in message.lower() or f"{name} is missing" in message


@pytest.mark.parametrize(("bits", "isolate"), [(64, "off"), (64, "on"), (32, "on")])
def test_a_host_may_free_the_library_and_end_with_a_model_open(ready, tmp_path, bits, isolate):
    run = wine(ready.bin(bits) / "unloading.exe", Path(shutil.copy(DEMO, tmp_path)), f"device=cpu;isolate={isolate}")
    assert (run.returncode, run.stdout) == (0, "opened 0\nasked 0\n"), run.stderr
