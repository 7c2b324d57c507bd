"""Hosts that bring a LibTorch of their own, unload the library, or die."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import reference
from command import DEMO, PROGRAM, eventually
from driver import BUILD

LIBRARY = BUILD / "lib" / "libsconce.so"


@pytest.fixture
def host(tmp_path):
    if b"libasan" in LIBRARY.read_bytes():
        pytest.skip("Python cannot load a library that is built with AddressSanitizer")
    recipe = reference.recipe("classify", {"activation": "none"}, width=8, height=8, color="gray")
    model = reference.save(torch.nn.AdaptiveAvgPool2d(1), tmp_path / "means.pt", recipe)

    def run(options, loads, *modules, python=sys.executable, **environment):
        command = [python, Path(__file__).with_name("foreign_host.py"), LIBRARY, model, options, str(loads), *modules]
        found = json.loads(subprocess.check_output(command, timeout=600, env=os.environ | environment))
        assert found["scores"] == pytest.approx([level / 255 for level in range(1, loads + 1)])
        return found

    return run


@pytest.mark.parametrize("isolate", ["auto", "off"])
def test_the_library_is_loaded_and_unloaded_a_hundred_times(host, isolate):
    assert host(f"isolate={isolate}", 100)["isolation"]["isolated"] == (isolate == "auto")


@pytest.mark.parametrize("setting", ["", "off"])
def test_a_host_with_libtorch_gets_a_worker_and_is_told_why(host, setting):
    found = host("", 3, "torch", SCONCE_ISOLATE=setting)
    assert (found["isolation"]["isolated"], found["torch"]["sum"]) == (True, 27)
    assert "a LibTorch of its own" in found["isolation"]["reason"]


def test_a_libtorch_on_the_hosts_library_path_does_not_reach_the_worker(host, tmp_path):
    for name in ("libtorch_cpu.so", "libc10.so"):
        (tmp_path / name).write_text("not ours")
    host("isolate=on", 1, LD_LIBRARY_PATH=str(tmp_path))


@pytest.mark.skipif("SCONCE_TEST_OTHER_PYTHON" not in os.environ, reason="tools/dev soak installs another PyTorch")
def test_a_host_with_another_version_of_libtorch_gets_right_answers(host):
    found = host("", 20, "torch", python=os.environ["SCONCE_TEST_OTHER_PYTHON"])
    print(found["torch"], found["isolation"])
    assert found["torch"]["version"][:4] != torch.__version__[:4]
    assert (found["isolation"]["isolated"], found["torch"]["sum"]) == (True, 27)


def worker_of(host):
    children = (entry for entry in Path("/proc").glob("[0-9]*") if f"PPid:\t{host}\n" in (entry / "status").read_text())
    # Until a child has begun its own program, it shows the host's memory and descriptors.
    workers = (child for child in children if (child / "exe").readlink().name == "sconce-worker")
    return next((worker for worker in workers if "memfd:sconce" in (worker / "maps").read_text()), None)


@pytest.mark.parametrize("stopped", [False, True])
def test_a_worker_has_one_socket_no_named_memory_and_ends_with_its_host(tmp_path, stopped):
    with (tmp_path / "the host's own").open("w") as own:
        host = subprocess.Popen([PROGRAM, "soak", DEMO, "--isolate", "--device", "cpu"], pass_fds=[own.fileno()])
    try:
        worker = eventually(lambda: worker_of(host.pid))
        files = eventually(lambda: [str(entry.readlink()) for entry in (worker / "fd").iterdir() if entry.name != "2"])
        assert sum(name.startswith("socket:") for name in files) == 1
        assert own.name not in files
        assert "/dev/shm" not in (worker / "maps").read_text()
        if stopped:
            os.kill(int(worker.name), signal.SIGSTOP)
    finally:
        host.kill()
        host.wait()
    eventually(lambda: not worker.exists() or "State:\tZ" in (worker / "status").read_text())
