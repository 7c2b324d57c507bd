"""What reaches the disk, and in which order, as strace sees it."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import torch

import archive
import reference
from command import PROGRAM, sconce

CALL = re.compile(r'(fsync|fdatasync|write)\(\d+<([^>]*)>(?:, "(.*)")?|(rename|link|mkdir)\w*\((.*)')


def traced(folder, *arguments):
    """Gives each call as (name, path, other), in order."""
    log = folder / "calls.log"
    strace = ["strace", "-f", "-z", "-y", "-s", "9999", "-o", log, "-e", "trace=/sync|^write$|^rename|^link|^mkdir"]
    if not shutil.which("strace") or subprocess.run([*strace, "true"], check=False).returncode != 0:
        pytest.skip("strace is not installed, or may not trace")
    subprocess.run([*strace, "--seccomp-bpf", PROGRAM, *map(str, arguments)], check=True, capture_output=True)
    for found in filter(None, map(CALL.search, log.read_text().splitlines())):
        if found[1]:
            yield "write" if found[1] == "write" else "flush", Path(found[2]), found[3]
        else:
            paths = [Path(text) for text in re.findall(r'"([^"]*)"', found[5])]
            yield found[4], paths[-1], paths[0]


def check_order(calls, out):
    """Returns how many rows were written, and how often they were flushed."""
    flushed, unlisted, rows, flushes = set(), set(), 0, 0
    for name, path, other in calls:
        if name == "flush":
            flushed.add(path)
            unlisted = {entry for entry in unlisted if entry.parent != path}
            flushes += path == out / "results.jsonl"
        elif name == "write":
            flushed.discard(path)
        elif path.is_relative_to(out):
            assert name != "rename" or other in flushed, f"{path} got its name before its bytes were flushed"
            assert path.name != "run.json" or out / "results.jsonl" in flushed
            unlisted.add(path)
        if name == "write" and path == out / "results.jsonl":
            rows += 1
            row = json.loads(other.encode().decode("unicode_escape"))
            for file in (out / row["mask"], out / row["heat_map"]):
                assert not unlisted & {file, *file.parents}, f"the row of {file} was written before its name was safe"
    assert not unlisted
    assert {out / "results.jsonl", out / "results.csv"} <= flushed
    return rows, flushes


@pytest.mark.linux
@pytest.mark.linux
def test_a_row_reaches_the_disk_after_its_files_and_rows_share_a_flush(tmp_path):
    recipe = reference.recipe("anomaly", {"threshold": 0.5}, color="gray")
    model = reference.save(torch.nn.Identity(), tmp_path / "bright.pt", recipe)
    archive.fill(tmp_path / "in", 120)
    shard, joined = tmp_path / "shards/0", tmp_path / "all"
    start = time.monotonic()
    rows, flushes = check_order(
        traced(tmp_path, "run", model, tmp_path / "in", "--out", shard, "--shard", "0/1"), shard
    )
    assert rows == 120
    assert flushes <= 3 + 5 * (time.monotonic() - start)
    assert check_order(traced(tmp_path, "merge", shard, "--out", joined), joined)[0] == 120

    calls = [call for call in traced(tmp_path, "report", joined, "--pictures", 0) if call[0] != "write"]
    assert calls[-3:] == [
        ("flush", calls[-2][2], None),
        ("rename", joined / "report.html", calls[-2][2]),
        ("flush", joined, None),
    ]
    sconce("diff", shard, joined)
