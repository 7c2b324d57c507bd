"""Every number and pixel equals the command line's, whatever the culture."""

import base64
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import runtimes
from PIL import Image

from command import DEMO, SAMPLES, rows, sconce

CULTURES = ["tr-TR", "de-DE", "en-US"]


def in_full(value, folder, key=""):
    """A row with the contents of its files, and without what differs from run to run."""
    if isinstance(value, list):
        return [in_full(item, folder) for item in value]
    if isinstance(value, dict):
        return {name: in_full(item, folder, name) for name, item in value.items()}
    if key in ("mask", "heat_map", "file"):
        pixels = np.asarray(Image.open(folder / value), np.uint16) if key == "mask" else np.load(folder / value)
        return base64.b64encode(pixels.tobytes()).decode()
    return value


@pytest.fixture(scope="module")
def jobs(models):
    """A file of the jobs, one for each kind of result, and the rows that the command line gives for them."""
    shutil.copy(DEMO, models / "演示.pt")
    parts = [shutil.copy(part, models / f"零件-{part.name}") for part in sorted(SAMPLES.glob("*.png"))]
    small = [models / "图案.png", models / "8-bit.bmp", models / "turned.jpg"]
    work = {"演示": parts} | dict.fromkeys(["颜色", "corner", "glow", "pair", "fine", "ruled"], small)

    def answers(name):
        out = models / f"rows-{name}"
        sconce("run", models / f"{name}.pt", *work[name], "--out", out, "--device", "cpu", "--options", "threads=1")
        unsteady = ("file", "file_version", "name", "status", "error", "timings_ms")
        found = rows((out / "results.jsonl").read_text())
        return [in_full({key: value for key, value in row.items() if key not in unsteady}, out) for row in found]

    with ThreadPoolExecutor(2) as pool:
        expected = [row for some in pool.map(answers, work) for row in some]
    for key in ("regions", "classes", "boxes", "heat_map", "tensors", "reasons"):
        assert any(row.get(key) for row in expected)
    lines = ["\t".join(map(str, [models / f"{name}.pt", *images])) for name, images in work.items()]
    (models / "jobs").write_text("\n".join(lines))
    return models / "jobs", expected


def test_results_equal_the_command_lines(runtime, isolate, models, jobs):
    listing, expected = jobs
    program = runtimes.command("Sconce.Tests", runtime)
    found = rows(runtimes.run([*program, "rows", models, isolate, listing, ",".join(CULTURES)]).stdout)
    for ours, theirs in zip(found, expected * len(CULTURES), strict=True):
        assert ours.keys() == theirs.keys()
        for key in ours:
            same = ours[key] == theirs[key]  # apart from the assertion, which would spell out two whole masks
            assert same, f"{key}: {str(ours[key])[:500]} is not {str(theirs[key])[:500]}"
