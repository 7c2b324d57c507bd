import hashlib
import json

import pytest

from command import DEMO, sconce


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


@pytest.mark.parametrize("size", ["96", "0x4", "4x-4", "99999x99999", "4x4x4"])
def test_bench_refuses_a_bad_size(size):
    assert "must be like 1920x1080" in sconce("bench", DEMO, "--size", size, status=2).stderr
