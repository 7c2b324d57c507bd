"""Learns the magnetic tiles with Sconce and with anomalib's PatchCore, on the same backbone, images and cores.

Run it with the zoo's Python, which has anomalib:

    python tools/bench/learn_against_anomalib.py build/release/bin/sconce DATA/tiles backbone.pt

Neither side's inference includes decoding the file. Sconce's learning is the whole command, from the start of its
process to the report. anomalib's is only the work on the images, without starting Python or building the network.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from anomalib.models import Patchcore
from PIL import Image
from torchvision.transforms.v2 import functional

GOOD_PARTS = 20
SAME_TILE = 200  # the photographs of one tile have numbers that lie this close

Figures = dict[str, float]


def split(folder: Path, seed: int) -> tuple[list[Path], list[Path]]:
    """The good images to learn from, and the others. All photographs of a tile are on one side."""
    tiles: list[list[Path]] = []
    last = -SAME_TILE - 1
    for number, file in sorted((int(re.findall(r"\d+", file.stem)[-1]), file) for file in folder.iterdir()):
        if number - last > SAME_TILE:
            tiles.append([])
        tiles[-1].append(file)
        last = number
    learned: list[Path] = []
    others: list[Path] = []
    for index in np.random.default_rng(seed).permutation(len(tiles)):
        (learned if len(learned) + len(tiles[index]) <= GOOD_PARTS else others).extend(tiles[index])
    return learned, others


def auroc(scores: list[float], good: int) -> float:
    """The first scores are those of good parts."""
    gaps = np.subtract.outer(scores[good:], scores[:good])
    return float(np.mean((gaps > 0) + (gaps == 0) / 2))


def run_anomalib(name: str, learned: list[Path], tested: list[Path], good: int) -> Figures:
    whole = Patchcore(backbone=name)
    network, resize = whole.model, whole.pre_processor.transform

    def read(file: Path) -> torch.Tensor:
        return torch.as_tensor(functional.pil_to_tensor(Image.open(file).convert("RGB")))

    with torch.no_grad():
        start = time.perf_counter()
        network.train().feature_extractor.eval()
        network(torch.stack([resize(read(file) / 255) for file in learned]))
        network.subsample_embedding(whole.coreset_sampling_ratio)
        learning = time.perf_counter() - start

        network.eval()
        scores, times = [], []
        for image in map(read, tested):
            start = time.perf_counter()
            scores.append(float(network(resize(image / 255)[None]).pred_score))
            times.append(time.perf_counter() - start)
    return {"AUROC": auroc(scores, good), "learning, s": learning, "inference, ms": 1000 * statistics.median(times)}


def length_error(row: dict[str, Any], mask_file: Path) -> tuple[float, float] | None:
    """A labelled defect's length, and by how much the longest region over it is longer. None if no region is."""
    mask = np.asarray(Image.open(mask_file).convert("L")) > 127
    length = max(cv2.minAreaRect(np.argwhere(mask).astype(np.int32))[1]) + 1
    over = [
        one["rotated_box"]["length"]
        for one in row["regions"]
        if mask[one["y"] : one["y"] + one["height"], one["x"] : one["x"] + one["width"]].any()
    ]
    return (length, max(over) - length) if over else None


def run_sconce(options: argparse.Namespace, learned: list[Path], tested: list[Path], good: int) -> Figures:
    def sconce(*words: object) -> str:
        flags = ["--device", "cpu", "--options", f"threads={options.threads}"]
        ended = subprocess.run([options.sconce, *map(str, words), *flags], stdout=subprocess.PIPE, text=True)
        if ended.returncode > 1:
            raise SystemExit("sconce failed")
        return str(ended.stdout)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in learned:
            shutil.copy(file, folder)
        model = folder / "tiles.sconce"
        start = time.perf_counter()
        sconce("learn", folder, "--backbone", options.backbone, "--out", model)
        learning = time.perf_counter() - start
        by_file = {row["file"]: row for row in map(json.loads, sconce("run", model, *tested).splitlines())}
        width, height = Image.open(tested[0]).size
        timed = json.loads(sconce("bench", model, "--size", f"{width}x{height}", "--seconds", 1, "--json"))

    rows = [by_file[str(file)] for file in tested]
    masks = [options.tiles / "masks" / file.parent.name / f"{file.stem}.png" for file in tested[good:]]
    errors = [error for error in map(length_error, rows[good:], masks) if error]
    figures = {
        "AUROC": auroc([row["anomaly_score"] for row in rows], good),
        "learning, s": learning,
        "inference, ms": timed["ordinary"]["p50_ms"],
        "good parts failed, %": 100 * statistics.mean(row["verdict"] == "fail" for row in rows[:good]),
        "defective parts failed, %": 100 * statistics.mean(row["verdict"] == "fail" for row in rows[good:]),
    }
    for kind, is_long in (("cracks", True), ("blowholes", False)):
        own = [error for length, error in errors if (length > 40) == is_long]
        figures[f"{kind} outlined"] = len(own)
        if not own:
            continue
        figures[f"{kind}: median error of length, px"] = statistics.median(own)
        figures[f"{kind}: mean size of that error, px"] = statistics.mean(map(abs, own))
        figures[f"{kind}: largest size of that error, px"] = max(map(abs, own))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sconce", type=Path)
    parser.add_argument("tiles", type=Path, help="with images/good, images/crack, images/blowhole and masks/")
    parser.add_argument("backbone", type=Path, help="from: sconce-export backbone NAME")
    parser.add_argument("--name", default="resnet18.a1_in1k", help="timm's name of that backbone")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)

    defective = [file for kind in ("blowhole", "crack") for file in sorted((options.tiles / "images" / kind).iterdir())]
    ours, theirs = [], []
    for seed in range(options.splits):
        torch.manual_seed(seed)
        learned, good = split(options.tiles / "images" / "good", seed)
        ours.append(run_sconce(options, learned, good + defective, len(good)))
        theirs.append(run_anomalib(options.name, learned, good + defective, len(good)))

    def summary(runs: list[Figures], key: str) -> str:
        values = [run[key] for run in runs if key in run]
        return f"{statistics.mean(values):.3g} ({min(values):.3g} to {max(values):.3g})" if values else ""

    print(f"| Mean and range of {options.splits} splits | Sconce | anomalib |\n|---|---|---|")
    for key in ours[0]:
        print(f"| {key} | {summary(ours, key)} | {summary(theirs, key)} |")


if __name__ == "__main__":
    main()
