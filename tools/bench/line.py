"""Runs line.cpp, for what isolation, a restart and four cameras cost."""

import json
from pathlib import Path

from figures import Figure
from networks import NETWORKS
from workbench import Workbench, printed

DEMO = Path(__file__).parents[2] / "models" / "demo.pt"


def line(bench: Workbench) -> list[Figure]:
    """Two cores cannot feed the big networks, so the CPU rehearses on the demo."""
    if bench.on_gpu:
        arguments: list[object] = [*map(bench.torchscript, NETWORKS[:2]), bench.options, 1920, 1080]
    else:
        arguments = [DEMO, DEMO, "device=cpu;threads=1;regions=off", 128, 96]
    report = json.loads(printed(bench.program("line"), *arguments, bench.seconds))

    inside, isolated = report["overhead"].values()
    fresh, again = report["restart"].values()
    figures = [
        Figure(
            f"Isolation adds to a p50 of {inside:.3f} ms", 1000 * (isolated - inside), "us", "The limit", 50, most=1
        ),
        Figure("A restart", again, "ms", "A fresh open", fresh, most=1.5),
    ]
    cameras = report["cameras"]
    for number, camera in enumerate(cameras, 1):
        figures.append(
            Figure(f"Camera {number}, p99", camera["p99_ms"], "ms", "Its p50 alone", camera["alone_p50_ms"], most=3)
        )
    return [
        *figures,
        Figure("Lost in four swaps", sum(camera["lost"] for camera in cameras), "frames", "The limit", 0, most=1),
        Figure("The slowest frame in a swap", max(camera["slowest_in_a_swap_ms"] for camera in cameras), "ms"),
    ]
