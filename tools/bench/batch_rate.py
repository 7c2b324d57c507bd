"""Times `sconce run` on a folder of 1080p JPEGs, beside decoding alone, inference alone and a DataLoader loop."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from networks import MEAN, NETWORKS, STD, Network

LEAST_OF_THE_SLOWER = 0.85
CORES = len(os.sched_getaffinity(0))
LOADER_BATCH = 8


def small_classifier(_: Tensor) -> nn.Module:
    return nn.Sequential(nn.Conv2d(3, 8, 8, 8), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 10))


# Inference holds back the first and decoding the second, as it does any classifier on a GPU.
CASES = [NETWORKS[0], Network("Small classifier", small_classifier, "classify", 224)]


def write_jpegs(folder: Path) -> list[Path]:
    """Smooth colour with a sensor's noise, at a camera's usual quality."""
    rng = np.random.default_rng(0)
    paths = [folder / f"{number}.jpg" for number in range(8)]
    for path in paths:
        scene = cv2.resize(rng.uniform(0, 255, (68, 120, 3)).astype(np.float32), (1920, 1080))
        noisy = scene + 3 * rng.standard_normal((1080, 1920, 1), np.float32)
        cv2.imwrite(str(path), noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 90])
    return paths


def link_folder(folder: Path, originals: list[Path], count: int) -> list[Path]:
    folder.mkdir()
    paths = [folder / f"{number:06}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        path.hardlink_to(originals[number % len(originals)])
    return paths


def decode(path: Path) -> np.ndarray:
    pixels = cv2.imread(str(path))
    assert pixels is not None
    return pixels


def opencv_alone(paths: list[Path]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        count = sum(pool.map(lambda path: decode(path).size > 0, paths))
    return count / (time.perf_counter() - start)


class Folder(Dataset[Tensor]):
    def __init__(self, paths: list[Path], side: int) -> None:
        self.paths, self.side = paths, side
        self.mean, self.std = torch.tensor(MEAN).view(3, 1, 1), torch.tensor(STD).view(3, 1, 1)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Tensor:
        pixels = cv2.cvtColor(cv2.resize(decode(self.paths[index]), (self.side, self.side)), cv2.COLOR_BGR2RGB)
        return (torch.from_numpy(pixels).permute(2, 0, 1) / 255 - self.mean) / self.std


def loader_loop(network: nn.Module, images: Folder, workers: int, device: str, out: Path) -> tuple[float, list[int]]:
    """The rate, and each image's best class."""
    best: list[int] = []
    start = time.perf_counter()
    with torch.inference_mode(), out.open("w") as rows:
        for batch in DataLoader(images, LOADER_BATCH, num_workers=workers, pin_memory=device != "cpu"):
            scores, ids = network(batch.to(device, non_blocking=True)).softmax(1).topk(5)
            for row in zip(ids.tolist(), scores.tolist(), strict=True):
                rows.write(json.dumps(row) + "\n")
                best.append(row[0][0])
    return len(images) / (time.perf_counter() - start), best


def call(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(part) for part in command], check=True, capture_output=True, text=True)


def judge(checks: dict[str, bool]) -> int:
    """Prints the targets, and gives the exit status."""
    print()
    for text, met in checks.items():
        print(f"- {text}: {'met' if met else 'MISSED'}")
    return 0 if all(checks.values()) else 1


def rate_in(summary: str) -> float:
    return float(re.findall(r"at ([\d.]+) images a second", summary)[0])


def measure(case: Network, originals: list[Path], work: Path, arguments: argparse.Namespace) -> dict[str, float]:
    """The contenders take turns, so that a machine whose speed drifts slows all. Each figure is its median round."""
    sconce, model, out = arguments.build / "bin" / "sconce", work / "model.pt", work / "out"
    flags = ["--device", arguments.device, "--options", arguments.options]
    case.save(model)
    network = torch.jit.freeze(torch.jit.load(model, arguments.device))
    with torch.inference_mode():
        for _ in range(3):
            network(torch.zeros(LOADER_BATCH, 3, case.side, case.side, device=arguments.device))

    def inference_alone(processes: int = 1) -> float:
        """From a lent buffer, so that nothing is copied."""
        threads = "" if processes == 1 else f"threads={CORES // processes}"
        timing = ["--image", originals[0], "--seconds", arguments.seconds / 2, "--json"]
        command = [sconce, "bench", model, "--device", arguments.device, "--options", threads, *timing]
        with ThreadPoolExecutor(processes) as pool:
            reports = pool.map(lambda _: json.loads(call(*command).stdout), range(processes))
        return sum(1000 / float(report["lent"]["p50_ms"]) for report in reports)

    batches = arguments.seconds * min(inference_alone(), opencv_alone(originals * CORES)) / LOADER_BATCH
    paths = link_folder(work / case.name, originals, LOADER_BATCH * max(CORES, round(batches)))
    rounds = []
    for _ in range(arguments.rounds):
        decoder = [sys.executable, Path(__file__).with_name("batch_decoding.py"), arguments.build, work / case.name]
        rates = {
            "Decoding alone": float(call(*decoder).stdout),
            f"Decoding alone, by Python's OpenCV {cv2.__version__}": opencv_alone(paths),
            "Inference alone": max(map(inference_alone, {1, min(CORES, 8)} if arguments.device == "cpu" else {1})),
        }
        summary = call(sconce, "run", model, work / case.name, *flags, "--out", out, "--overwrite").stderr
        rates["sconce run"] = rate_in(summary)
        ours = [json.loads(line)["classes"][0]["id"] for line in (out / "results.jsonl").read_text().splitlines()]
        for workers in sorted({0, CORES // 4, CORES // 2, CORES}):
            rate, theirs = loader_loop(network, Folder(paths, case.side), workers, arguments.device, work / "rows")
            if ours != theirs:
                raise SystemExit(f"{case.name}: the DataLoader loop finds other classes than sconce run")
            rates[f"DataLoader, num_workers={workers}"] = rate
        rounds.append(rates)
    return {name: statistics.median(rates[name] for rates in rounds) for name in rounds[0]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--device", default="cuda:0" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--options", default="", help="for sconce run, such as batch=8")
    parser.add_argument("--seconds", type=float, default=3, help="about how long each contender runs in a round")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)

    with tempfile.TemporaryDirectory() as work:
        originals = write_jpegs(Path(work))
        print(
            f"Images a second on {arguments.device}, {CORES} cores, JPEGs of {originals[0].stat().st_size >> 10} kB\n"
        )
        reports = {case.name: measure(case, originals, Path(work), arguments) for case in CASES}
    print("| |", " | ".join(reports), "|\n|---|" + "--:|" * len(reports))
    for name in reports[CASES[0].name]:
        print(f"| {name} |", " | ".join(f"{rates[name]:.1f}" for rates in reports.values()), "|")
    checks = {}
    for case, rates in reports.items():
        decoding = max(rate for name, rate in rates.items() if name.startswith("Decoding alone"))
        of_slower = rates["sconce run"] / min(decoding, rates["Inference alone"])
        of_loader = rates["sconce run"] / max(rate for name, rate in rates.items() if name.startswith("DataLoader"))
        text = f"{case}: {of_slower:.2f} x the slower of decoding and inference, at least {LEAST_OF_THE_SLOWER}"
        checks[text] = of_slower >= LEAST_OF_THE_SLOWER
        checks[f"{case}: {of_loader:.2f} x the best DataLoader loop, above 1"] = of_loader > 1
    return judge(checks)


if __name__ == "__main__":
    sys.exit(main())
