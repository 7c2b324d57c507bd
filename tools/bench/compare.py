"""Times Sconce and the usual recipe on one 1080p frame, each in a process of its own, and prints a Markdown table."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from line import measure_line
from networks import NETWORKS as ALL
from networks import Network

NETWORKS = [network for network in ALL if network.target]

Report = dict[str, Any]

POOL_TARGET = 240e6
SPREAD_TARGET = 1.2


def call(*command: object) -> str:
    return subprocess.run([str(part) for part in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def write_frame(path: Path) -> None:
    coarse = np.random.default_rng(0).integers(0, 256, (135, 240, 3), dtype=np.uint8)
    Image.fromarray(coarse).resize((1920, 1080), Image.Resampling.BICUBIC).save(path)


def agreement(folder: Path, baseline: Report) -> str:
    """Says how Sconce's answer, which is in the folder, compares with the baseline's."""
    row = json.loads((folder / "results.jsonl").read_text())
    if "classes" in row:
        return "same best class" if row["classes"][0]["id"] == baseline["best"] else "another best class"
    same = np.asarray(Image.open(folder / row["mask"])) == np.asarray(Image.open(folder / "baseline.png"))
    return f"{same.mean():.3%} of the mask"


def middle(rounds: list[Report]) -> Report:
    return sorted(rounds, key=lambda times: times["p50_ms"])[len(rounds) // 2]


def measure(network: Network, build: Path, device: str, seconds: float, rounds: int) -> Report:
    """The two take turns, so that a machine whose speed drifts slows both. Each row is its median round."""
    folder = build / "bench"
    model, frame, sconce = folder / f"{network.name}.pt", folder / "frame.png", build / "bin" / "sconce"
    peer = [build / "tools" / "bench" / "baseline", model, network.task, network.side, device, frame, seconds]
    flags = {
        precision: ["--device", device, "--precision", precision, "--options", "regions=off"]
        for precision in (["fp32"] if device == "cpu" else ["fp32", "fp16"])
    }
    timing = ["--image", frame, "--seconds", seconds, "--profile", "--json"]
    commands = {"baseline": [*peer, folder / "baseline.png"]}
    commands |= {precision: [sconce, "bench", model, *own, *timing] for precision, own in flags.items()}
    runs = [{name: json.loads(call(*command)) for name, command in commands.items()} for _ in range(rounds)]

    report = {"baseline": middle([run["baseline"] for run in runs])}
    for precision, own in flags.items():
        call(sconce, "run", model, frame, *own, "--out", folder, "--overwrite")
        medians = {buffer: middle([run[precision][buffer] for run in runs]) for buffer in ("lent", "ordinary")}
        report[precision] = runs[0][precision] | medians | {"agreement": agreement(folder, report["baseline"])}
    return report


def print_rows(name: str, report: Report) -> None:
    def row(what: str, times: Report, pool: str, agrees: str) -> None:
        ratio = report["baseline"]["p50_ms"] / times["p50_ms"]
        figures = f"{times['frames']} | {times['p50_ms']:.2f} | {times['p99_ms']:.2f} | {ratio:.2f} x"
        print(f"| {name} | {what} | {figures} | {pool} | {agrees} |")

    row("Usual recipe", report["baseline"], "", "")
    for precision in sorted(report.keys() - {"baseline"}, reverse=True):
        ours = report[precision]
        for buffer in ("lent", "ordinary"):
            row(
                f"Sconce {precision.upper()}, {buffer}",
                ours[buffer],
                f"{ours['memory']['pool_bytes'] / 1e6:.0f}",
                ours["agreement"],
            )


def check_targets(network: Network, report: Report) -> bool:
    lent = report["fp16"]["lent"]
    speed, spread = report["baseline"]["p50_ms"] / lent["p50_ms"], lent["p99_ms"] / lent["p50_ms"]
    pool = report["fp16"]["memory"]["pool_bytes"]
    checks = {
        f"{speed:.2f} x the baseline, at least {network.target}": speed >= (network.target or 0),
        f"p99 {spread:.2f} x p50, at most {SPREAD_TARGET}": spread <= SPREAD_TARGET,
        f"pool {pool / 1e6:.0f} MB, at most {POOL_TARGET / 1e6:.0f}": pool <= POOL_TARGET,
    }
    for text, met in checks.items():
        print(f"- {network.name}, FP16, lent: {text}: {'met' if met else 'MISSED'}")
    return all(checks.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--device", help="by default the first card, or else the CPU")
    parser.add_argument("--seconds", type=float, default=4, help="for each row in each round")
    parser.add_argument("--rounds", type=int, help="by default 1 on a card and 7 on the CPU")
    parser.add_argument("--line", action="store_true", help="only time isolation, a restart and four cameras")
    arguments = parser.parse_args()
    about = json.loads(call(arguments.build / "bin" / "sconce", "--version"))
    device = arguments.device or ("cuda:0" if about["engine"]["cards"] else "cpu")

    folder = arguments.build / "bench"
    folder.mkdir(exist_ok=True)
    models = [folder / f"{network.name}.pt" for network in NETWORKS]
    for network, model in zip(NETWORKS, models, strict=True):
        network.save(model)
    if arguments.line:
        return 0 if measure_line(arguments.build, models, device, arguments.seconds) else 1

    write_frame(folder / "frame.png")
    rounds = arguments.rounds or (7 if device == "cpu" else 1)
    reports = {
        network.name: measure(network, arguments.build, device, arguments.seconds, rounds) for network in NETWORKS
    }
    (folder / "report.json").write_text(json.dumps({"build": about, "device": device, "networks": reports}, indent=2))

    print(f"\nOn {device}; stages and operators are in {folder / 'report.json'}\n")
    print("| Network | Run | Frames | p50 ms | p99 ms | Speed | Pool MB | Agrees with the usual recipe |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    for name, report in reports.items():
        print_rows(name, report)
    print()
    met = [check_targets(network, reports[network.name]) for network in NETWORKS if device != "cpu"]
    met.append(measure_line(arguments.build, models, device, arguments.seconds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
