"""Windows programs of both widths call sconce.dll, which runs the real engine."""

import contextlib
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from command import eventually, rows
from wine import start, wine

both_widths = pytest.mark.parametrize("bits", [64, 32])


@both_widths
def test_a_host_gets_linuxs_mask_before_and_after_its_worker_is_killed(installation, part, tmp_path, bits):
    masks = [tmp_path / f"掩膜 {index}" for index in range(4)]
    opened, *lines = installation.with_engine().host(
        bits,
        ("open", part["model"], "device=cpu"),
        ("run", part["image"], masks[0]),
        ("lend", part["image"], masks[1]),
        ("kill",),
        ("run", part["image"], masks[2]),
        ("lend", part["image"], masks[3]),
        environment={"SCONCE_ISOLATE": "off" if bits == 32 else ""},
    )
    assert opened[0] == "ok", opened[1]
    reason = {64: "that is the default", 32: "the host is a 32-bit program"}[bits]
    assert json.loads(opened[1])["isolation"].items() >= {"isolated": True, "reason": reason}.items()
    found = ("ok", f"{part['region']['label']} {part['region']['area']}")
    assert lines == [found, found, ("ok", "worker_killed"), found, found]
    assert [mask.read_bytes() == part["mask"] for mask in masks] == [True] * 4


def test_a_32_bit_host_is_told_why_it_cannot_keep_the_engine_to_itself(installation, part):
    ((status, message),) = installation.with_engine().host(32, ("open", part["model"], "isolate=off"))
    assert status == "engine"
    assert "32-bit program. Use isolate=on" in message


def test_the_command_line_writes_linuxs_mask_and_an_overlay(installation, part, tmp_path):
    program = installation.with_engine().bin(64) / "sconce.exe"
    run = wine(program, "run", part["model"], part["image"], "--out", tmp_path / "结果", "--overlays")
    assert run.returncode == 0, run.stderr
    (row,) = rows((tmp_path / "结果" / "results.jsonl").read_text())
    assert row["file"].endswith("零件.png")
    assert np.asarray(Image.open(tmp_path / "结果" / row["mask"])).tobytes() == part["mask"]
    assert Image.open(tmp_path / "结果" / row["overlay"]).size == (row["width"], row["height"])


@pytest.mark.parametrize(("bits", "isolate"), [(64, "off"), (64, "on"), (32, "on")])
def test_a_plugin_may_close_its_model_as_the_host_ends(installation, part, bits, isolate):
    lines = installation.with_engine().host(
        bits,
        ("open", part["model"], f"device=cpu;isolate={isolate}"),
        ("plugin", installation.bin(bits) / "plugin.dll"),
    )
    assert [line[0] for line in lines[:2]] == ["ok", "ok"]
    assert lines[2:] == [("the", "plugin has ended")]


@both_widths
def test_the_worker_does_not_outlive_a_host_that_is_killed(installation, part, bits):
    def in_engine_folder():
        return [link for link in Path("/proc").glob("[0-9]*/cwd") if target_of(link) == installation.engine]

    steps = ["open", part["model"], "device=cpu;isolate=on", "wait", "-", "-"]
    with start(installation.with_engine().bin(bits) / "host.exe", *steps, stdin=subprocess.PIPE) as host:
        assert host.stdout.readline().startswith("ok ")
        assert in_engine_folder()
        host.kill()
    assert eventually(lambda: not in_engine_folder())


def target_of(link):
    with contextlib.suppress(OSError):
        return link.readlink()
