"""Shows what `sconce run` takes for each file, in time and memory, when there are ten times as many files."""

import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from batch_rate import judge, link_folder, rate_in, small_classifier
from networks import Network

MOST_SLOWDOWN = 1.1


@dataclass
class Cost:
    files: int
    list_bytes: int  # of their paths, one to a line
    run_us: float  # for each file, from the first to the last
    whole_seconds: float  # with the search and the model's load
    peak_bytes: int


def peak_memory(process: subprocess.Popen[str]) -> int:
    """Waits for it. The libraries' own pages are left out: how many of them are resident is the system's choice."""
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, 1024 * sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", status))))
        time.sleep(0.02)
    return peak


def measure(sconce: Path, work: Path, originals: list[Path], count: int) -> Cost:
    """All the files lie in one folder, which is the hardest to list."""
    folder = f"images-{count}"
    paths = link_folder(work / folder, originals, count)
    command = [str(sconce), "run", "model.pt", folder, "--out", f"out-{count}"]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=work, stderr=subprocess.PIPE, text=True) as process:
        peak = peak_memory(process)
        summary = process.communicate()[1]
    if f"{count} ran and 0 failed" not in summary:
        raise SystemExit(summary)
    list_bytes = sum(len(f"{folder}/{path.name}\n") for path in paths)
    return Cost(count, list_bytes, 1e6 / rate_in(summary), time.perf_counter() - start, peak)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--files", type=int, default=100_000, help="in the larger run")
    arguments = parser.parse_args()

    # The images and the network are tiny, so that they hide nothing of the batch's own cost.
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        Network("", small_classifier, "classify", 16).save(work / "model.pt")
        originals = [work / f"{number}.jpg" for number in range(1 + arguments.files // 500)]  # links to one are limited
        for number, path in enumerate(originals):
            Image.new("RGB", (32, 32), (number % 256, 0, 0)).save(path)
        sconce = arguments.build.resolve() / "bin" / "sconce"
        few, many = (measure(sconce, work, originals, count) for count in (arguments.files // 10, arguments.files))

    print("| Files | Each, us | Whole command, s | Peak memory, MB | Their paths, MB |\n|--:|--:|--:|--:|--:|")
    for cost in (few, many):
        figures = f"{cost.run_us:.0f} | {cost.whole_seconds:.1f} | {cost.peak_bytes / 1e6:.1f}"
        print(f"| {cost.files:,} | {figures} | {cost.list_bytes / 1e6:.1f} |")
    slowdown = many.run_us / few.run_us
    grown, allowed = many.peak_bytes - few.peak_bytes, many.list_bytes - few.list_bytes
    checks = {
        f"each file takes {slowdown:.2f} x as long, at most {MOST_SLOWDOWN}": slowdown <= MOST_SLOWDOWN,
        f"memory grows by {grown / 1e6:.1f} MB, at most the list's {allowed / 1e6:.1f}": grown <= allowed,
    }
    return judge(checks)


if __name__ == "__main__":
    sys.exit(main())
