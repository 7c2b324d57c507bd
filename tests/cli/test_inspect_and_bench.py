import hashlib
import json

import pytest
from torch import nn

import reference
from command import DEMO, sconce
from sconce_export import export


def test_inspect_shows_identity_shapes_and_why_there_is_no_graph():
    text = sconce("inspect", DEMO, "--device", "cpu").stdout
    for fact in (hashlib.sha256(DEMO.read_bytes()).hexdigest(), "[1,3,384,512]", "no: it runs on the CPU", "scratch"):
        assert fact in text
    described = json.loads(sconce("inspect", DEMO, "--json").stdout)
    assert (described["task"], described["recipe_origin"]) == ("segment", "sconce.json in demo.pt")


def test_bench_reports_both_kinds_of_buffer_and_the_operators():
    flags = ["--size", "96x64", "--frames", "7", "--profile", "--options", "rewrites=off"]
    report = json.loads(sconce("bench", DEMO, *flags, "--json").stdout)
    for kind in ("lent", "ordinary"):
        assert report[kind]["frames"] == 7
        assert 0 < report[kind]["stages_p50_ms"]["network"] < report[kind]["p50_ms"] <= report[kind]["p99_ms"]
    assert {entry["name"]: entry["calls"] for entry in report["operators"]}["aten::conv2d"] == 7
    assert "7  aten::conv2d" in sconce("bench", DEMO, *flags).stdout


def test_bench_says_what_fp16_would_gain_and_whether_it_passes_the_self_check(tmp_path):
    flags = ["--size", "32x32", "--frames", "2", "--device", "cpu"]
    recipe = reference.recipe("classify", {"activation": "none"}, width=16, height=16)
    layers = [nn.Conv2d(3, 4, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    sound = export(nn.Sequential(*layers).eval(), tmp_path / "sound.pt", recipe, quiet=True).path
    report = json.loads(sconce("bench", sound, *flags, "--fp16", "--json").stdout)
    assert report["fp16"]["speedup"] == pytest.approx(report["ordinary"]["p50_ms"] / report["fp16"]["p50_ms"])
    assert (report["precision"], report["fp16"]["self_check"]) == ("fp32", "network only")
    assert "fp16" not in json.loads(sconce("bench", sound, *flags, "--json").stdout)

    nn.init.constant_(layers[0].weight, 1e4)
    overflowing = export(nn.Sequential(*layers).eval(), tmp_path / "overflowing.pt", recipe, quiet=True).path
    assert "FP16 cannot be used: overflowing.pt" in sconce("bench", overflowing, *flags, "--fp16").stdout


@pytest.mark.linux
def test_prepare_says_whether_it_has_cached_anything(tmp_path):
    for autotune in ("off", "on"):
        options = f"device=cpu;autotune={autotune};engine_cache={tmp_path}"
        cached = json.loads(sconce("prepare", DEMO, "--options", options, "--json").stdout)["cached"]
        assert cached == any(tmp_path.iterdir()) == (autotune == "on")


@pytest.mark.parametrize("size", ["96", "0x4", "4x-4", "99999x99999", "4x4x4"])
def test_bench_refuses_a_bad_size(size):
    assert "must be like 1920x1080" in sconce("bench", DEMO, "--size", size, status=2).stderr
