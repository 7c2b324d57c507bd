"""The front library beside a worker that is missing, or that says what no sound one would."""

import shutil
import time

import numpy as np
import pytest

import false_worker
from command import DEMO, sconce
from driver import BUILD, Driver, Model, SconceError


@pytest.fixture
def lone(tmp_path, monkeypatch):
    """A driver whose front library lies alone in the test's folder."""
    shutil.copy(BUILD / "lib" / "libsconce.so", tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("SCONCE_HOME", str(tmp_path / "nowhere"))
    driver = Driver(checking_memory=False)
    yield driver
    driver.stop()


def test_a_missing_worker_or_engine_is_named_and_can_be_put_right(lone, tmp_path):
    with pytest.raises(SconceError, match=f"^engine: the engine is not at {tmp_path}/libsconce_engine.so, nor at"):
        Model(lone, DEMO, "isolate=on")
    (tmp_path / "libsconce_engine.so").touch()
    with pytest.raises(SconceError, match=f"^engine: cannot start {tmp_path}/sconce-worker: No such file"):
        Model(lone, DEMO, "isolate=on")
    (tmp_path / "libsconce_engine.so").unlink()
    shutil.copy(BUILD / "lib" / "sconce-worker", tmp_path)
    with pytest.raises(SconceError, match=f"^engine: cannot load {tmp_path}/libsconce_engine.so"):
        Model(lone, DEMO, "isolate=on")
    shutil.copy(BUILD / "lib" / "libsconce_engine.so", tmp_path)
    assert Model(lone, DEMO, "isolate=on").description["isolation"]["isolated"]


def test_a_worker_that_cannot_start_is_started_once_for_each_open(lone, tmp_path):
    (tmp_path / "libsconce_engine.so").touch()
    (tmp_path / "sconce-worker").write_text(f"#!/bin/sh\necho >> '{tmp_path}/starts'\n")
    (tmp_path / "sconce-worker").chmod(0o755)
    for _ in range(50):
        with pytest.raises(SconceError, match=r"^worker_crashed"):
            Model(lone, DEMO, "isolate=on")
        time.sleep(0.01)  # room for a start that no one asked for
    assert (tmp_path / "starts").read_text() == "\n" * 50


def test_each_false_answer_ends_the_worker_and_the_next_one_serves(lone, tmp_path):
    false_worker.put_in(tmp_path)
    model = Model(lone, DEMO, "isolate=on")
    for width, message in {
        false_worker.WRONG_SIZE: "worker_crashed: .*not for the frames",
        false_worker.NO_RESULT: "worker_crashed: .*not for the frames",
        false_worker.MASK_OUTSIDE: "worker_crashed: .*memory that is not part of request",
        false_worker.OTHER_OPERATION: "worker_crashed: .*which it does not have",
        false_worker.HUGE_LENGTH: "worker_crashed: .*damaged header",
        false_worker.NO_STATUS: "worker_crashed: .*999 is no status",
        false_worker.DEVICE_LOST: "device_lost: it is lost",
        false_worker.EXIT: "worker_crashed: .*exit status 7",
    }.items():
        assert model.run(np.zeros((1, false_worker.SOUND), np.uint8)) == {"classes": []}
        with pytest.raises(SconceError, match=f"^{message}"):
            model.run(np.zeros((1, width), np.uint8))


def test_a_load_that_says_it_goes_on_may_take_longer_than_open_timeout(tmp_path, monkeypatch, request):
    monkeypatch.setenv("SCONCE_TEST_BUILD_STEPS", "15")
    false_worker.put_in(tmp_path)
    model = Model(request.getfixturevalue("lone"), DEMO, "isolate=on;open_timeout=1s")
    assert model.description["isolation"]["isolated"]


@pytest.mark.parametrize("isolate", ["off", "on"])
def test_a_library_that_lies_alone_finds_the_engine_by_sconce_home(tmp_path, monkeypatch, isolate):
    shutil.copy(BUILD / "lib" / "libsconce.so", tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("SCONCE_HOME", "release")
    assert "must be a full path" in sconce("inspect", DEMO, "--options", f"isolate={isolate}", status=2).stderr
    monkeypatch.setenv("SCONCE_HOME", str(BUILD.resolve()))
    assert "segment" in sconce("inspect", DEMO, "--options", f"isolate={isolate}").stdout
