import json
import os

import pytest
import torch
from PIL import Image

import reference
from command import DEMO, SAMPLES, rows, sconce
from driver import BUILD
from faulty import Crashing, Looping, Noisy

RECIPE = reference.recipe("classify", {"activation": "none"}, width=8, height=8)


def without_timings(text):
    return [row | {"timings_ms": None} for row in rows(text)]


def test_isolated_rows_and_files_equal_those_from_the_process(tmp_path):
    for folder, flags in {"in": ["--no-isolate"], "apart": []}.items():
        sconce("run", DEMO, SAMPLES, "--out", tmp_path / folder, "--overlays", *flags)
    inside, apart = (
        {file.relative_to(root): file.read_bytes() for file in root.rglob("*.png")}
        for root in (tmp_path / "in", tmp_path / "apart")
    )
    assert len(inside) == 8
    assert inside == apart
    assert without_timings((tmp_path / "in/results.jsonl").read_text()) == without_timings(
        (tmp_path / "apart/results.jsonl").read_text()
    )


@pytest.mark.parametrize(
    ("variable", "flags", "isolated"),
    [("", [], True), ("", ["--no-isolate"], False), ("off", [], False), ("off", ["--isolate"], True)],
)
def test_a_worker_is_the_default(variable, flags, isolated):
    command = ["bench", DEMO, "--frames", 1, "--size", "16x16", "--json", *flags]
    report = json.loads(sconce(*command, env=os.environ | {"SCONCE_ISOLATE": variable}).stdout)
    assert (report["isolated"], report["memory"]["worker_bytes"] > 0) == (isolated, isolated)


@pytest.mark.parametrize(
    ("network", "white", "words"), [(Crashing(), {2, 5, 6}, "SIGSEGV"), (Looping(), {0}, "watchdog")]
)
@pytest.mark.linux
def test_a_batch_finishes_and_only_the_inputs_that_end_the_worker_fail(tmp_path, network, white, words):
    (tmp_path / "in").mkdir()
    for index in range(9):
        Image.new("L", (8, 8), 255 if index in white else index).save(tmp_path / f"in/{index}.png")
    model = reference.save(network, tmp_path / "part.pt", RECIPE)
    options = f"lanes=2;watchdog=2s;operators={BUILD}/tests/libacme_operators.so"
    run = sconce("run", model, tmp_path / "in", "--options", options, "--out", tmp_path, "--overlays", status=1)
    found = rows((tmp_path / "results.jsonl").read_text())
    assert [row["file"][-5:] for row in found] == [f"{index}.png" for index in range(9)]
    for index, row in enumerate(found):
        if index in white:
            assert words in row["error"]
        else:
            assert round(row["classes"][0]["score"] * 255) == index
            assert (tmp_path / row["overlay"]).is_file()
    assert f"{9 - len(white)} ran and {len(white)} failed" in run.stderr


@pytest.mark.parametrize("flags", [[], ["--no-isolate"]])
@pytest.mark.linux
def test_a_short_soak_passes(tmp_path, flags):
    other = reference.save(torch.nn.AdaptiveAvgPool2d(1), tmp_path / "other.pt", RECIPE)
    sanitised = b"libasan" in (BUILD / "lib" / "libsconce.so").read_bytes()  # which keeps freed memory back
    command = ["soak", DEMO, "--swap-to", other, "--frames", 3000, "--size", "48x32", "--json", *flags]
    report = json.loads(sconce(*command, status=None if sanitised else 0).stdout)
    assert (report["problems"], report["other_errors"], report["restarts"]) == (0, 0, 0)
    assert set(report["grown"]) <= ({"memory_bytes"} if sanitised else set())
    assert min(report["frames"] / 3000, report["calling_threads"] / 120, report["errors_on_purpose"] / 30) >= 1
    assert (report["swaps"] > 4, report["isolated"]) == (True, not flags)


def test_a_soak_fails_for_answers_that_change(tmp_path):
    model = reference.save(Noisy(), tmp_path / "part.pt", RECIPE)
    run = sconce("soak", model, "--seconds", 0.2, "--size", "16x16", status=1)
    assert "gave another answer" in run.stderr
    assert run.stdout.endswith("Failed\n")
