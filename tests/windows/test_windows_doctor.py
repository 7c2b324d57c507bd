"""The doctor's checks that differ on Windows."""

import json
import shutil

import pytest

from wine import PARTS, wine


def checks_in(text):
    return {check["name"]: check for check in json.loads(text)["checks"]}


def examine(installation, model, *before, bits=64, **more):
    status, text = installation.host(bits, *before, ("doctor", model, "device=cpu"), **more)[-1]
    assert status == "ok", text
    return checks_in(text)


@pytest.mark.parametrize("bits", [64, 32])
def test_every_trial_passes(installation, part, bits):
    checks = examine(installation.with_engine(), part["model"], bits=bits)
    trials = ["dependencies", "convolution", "threads_agree", "bad_input", "memory_returned", "model_access"]
    assert {name: checks[name]["status"] for name in trials} == dict.fromkeys(trials, "pass")
    assert checks["memory_flat"]["status"] != "fail"
    assert "划痕.pt" in checks["threads_agree"]["found"]


@pytest.mark.parametrize(("runtime", "status"), [(29, "fail"), (44, "pass")])
def test_the_workers_own_cpp_runtime_is_judged_by_its_version(installation, part, runtime, status):
    shutil.copy(PARTS / f"runtime_{runtime}.dll", installation.with_false_engine().engine / "msvcp140.dll")
    check = examine(installation, part["model"])["cpp_runtime"]
    assert (check["status"], check["found"][:13]) == (status, f"version 14.{runtime}")


def test_locked_files_are_named(installation, part):
    engine = installation.with_false_engine().engine / "sconce_engine.dll"
    checks = examine(installation, part["model"], ("lock", engine), ("lock", part["model"]))
    for name, file in {"file_access": engine, "model_access": part["model"]}.items():
        assert checks[name]["status"] == "fail"
        assert file.name in checks[name]["found"]
        assert "antivirus" in checks[name]["advice"].lower()


def test_a_libtorch_in_the_host_is_a_warning(installation, part, tmp_path):
    shutil.copy(PARTS / "leaf.dll", tmp_path / "torch_cpu.dll")
    check = examine(installation.with_false_engine(), part["model"], ("load", tmp_path / "torch_cpu.dll"))["conflicts"]
    assert (check["status"], check["found"].endswith("torch_cpu.dll")) == ("warn", True)


def test_the_command_names_a_missing_dependency(installation):
    (installation.with_false_engine().engine / "leaf.dll").unlink()
    run = wine(installation.bin(64) / "sconce.exe", "doctor", "--json")
    checks = checks_in(run.stdout)
    assert (run.returncode, checks["dependencies"]["status"]) == (1, "fail")
    assert checks["dependencies"]["found"].startswith("leaf.dll, which middle.dll needs, is not in")
    assert checks["convolution"]["status"] == "not_applicable"
    assert json.loads(run.stdout)["log_folder"] == "C:\\ProgramData\\Sconce\\logs"
