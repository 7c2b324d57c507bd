"""The benchmark's bookkeeping. No test here judges a time."""

import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from chart import chart
from compare import chosen
from driver import BUILD, ROOT
from figures import Figure, TableLine, table
from row_cache import RowCache
from workbench import PROGRAMS, Workbench

FIGURE = Figure("Network alone", 1.5, "ms", "A <peer>", 1.25, most=1.1, charted=True)


def compare(folder, *words):
    command = [sys.executable, ROOT / "tools/bench/compare.py", BUILD, "--device", "cpu", "--folder", folder, *words]
    return subprocess.run([*command, "--seconds", "0.1"], capture_output=True, text=True)


def test_rows_are_named_by_kind_and_network():
    assert chosen(["usual", "ONNX:yolo", "usual:u-net"]) == ["usual:ResNet-50", "usual:U-Net", "onnx:YOLO"]
    assert not any("Tiny" in row for row in chosen(["all"]))
    with pytest.raises(ValueError, match="onnx:vit names no row"):
        chosen(["onnx:vit"])


def test_a_row_is_reused_only_by_the_same_build_and_settings(tmp_path):
    for name in (
        "lib/libsconce_engine.so",
        "lib/sconce-worker",
        "bin/sconce",
        *(f"tools/bench/{n}" for n in PROGRAMS),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("first")
    bench = Workbench(tmp_path, tmp_path, "cpu", threads=2, seconds=1)
    RowCache(bench).record("onnx:YOLO", lambda: [FIGURE])
    assert RowCache(bench).read("onnx:YOLO") == [FIGURE]
    assert RowCache(bench).read("onnx:U-Net") is None
    assert RowCache(replace(bench, threads=1)).read("onnx:YOLO") is None
    (tmp_path / "lib/libsconce_engine.so").write_text("second")
    assert RowCache(bench).read("onnx:YOLO") is None


def test_a_miss_counts_only_where_it_is_judged_and_another_answer_always():
    assert table([TableLine("YOLO", FIGURE, True)]).endswith(
        "| 1.50 ms | A <peer> | 1.25 ms | 1.20 x | at most 1.1 x: MISSED |  |"
    )
    assert [TableLine("", FIGURE, judged).fails for judged in (True, False)] == [True, False]
    assert TableLine("", replace(FIGURE, agrees=False), judged=False).fails
    assert [replace(FIGURE, most=None, least=least).misses for least in (1.1, 1.3)] == [False, True]


def test_the_charts_bars_are_in_the_ratio_of_the_figures():
    picture = ElementTree.fromstring(chart([TableLine("YOLO", FIGURE, True)], "A & B"))
    ours, theirs = (float(bar.get("width")) for bar in picture.findall("{*}rect")[-2:])
    assert ours / theirs == pytest.approx(1.2, abs=1e-3)
    assert {"A <peer>", "A & B", "1.50 ms"} <= {text.text for text in picture.findall("{*}text")}


@pytest.mark.compiling
def test_a_run_that_ran_out_of_time_goes_on_and_every_row_rehearses(tmp_path):
    first = compare(tmp_path, "usual:Tiny")
    assert first.returncode == 0, first.stderr
    stopped = compare(tmp_path, "usual:Tiny", "compile:Tiny", "--budget", "2")
    assert (stopped.returncode, stopped.stdout) == (3, first.stdout)
    assert "goes on with: compile:Tiny" in stopped.stderr
    whole = compare(tmp_path, "all:Tiny")
    assert "usual:Tiny: kept" in whole.stderr
    assert whole.returncode == 0, whole.stdout + whole.stderr
    assert all(peer in whole.stdout for peer in ("ONNX Runtime", "torch.compile", "from a .pt2", "tuned", "frames/s"))
