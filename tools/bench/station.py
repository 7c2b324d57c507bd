"""The rows for a line-scan image and for a pipeline, each beside the same work written in Python."""

import json
import math
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18

import frames
from figures import Figure
from networks import NETWORKS, Network, settled
from workbench import Workbench, percentile, printed, time_calls

MODELS = Path(__file__).parents[2] / "models"
PICTURE = MODELS / "samples" / "scratched-and-pitted.png"
WIDTH, SHORT, TALL = 16384, 4096, 32768
POOL_MB, CHAIN_MS, MARGIN = 240, 80, 16


def _station(bench: Workbench, *arguments: object) -> dict[str, list[float]]:
    found = defaultdict(list)
    for name, value in map(str.split, printed(bench.program("station"), *arguments).splitlines()):
        found[name].append(float(value))
    return found


def _loaded(bench: Workbench, path: Path, half: bool) -> torch.jit.ScriptModule:
    module = torch.jit.load(path, bench.device).eval()
    frozen: torch.jit.ScriptModule = torch.jit.freeze(module.half() if half else module)
    return frozen


def _tiles_in_python(bench: Workbench) -> tuple[float, int]:
    """Seconds and regions for the short image, with the same tiles."""
    given = json.loads((MODELS / "tiles.json").read_text())["input"]
    side, margin = given["width"], given["overlap"] // 2
    picture = np.asarray(Image.open(PICTURE))
    image = np.tile(picture, (math.ceil(SHORT / len(picture)), WIDTH // picture.shape[1]))[:SHORT]
    network, mask = _loaded(bench, MODELS / "demo.pt", half=False), np.zeros_like(image)

    def segment(top: int, left: int) -> None:
        tile = torch.from_numpy(image[top : top + side, left : left + side]).to(bench.device)
        logits = network((tile[None, None] / 255 - given["mean"][0]) / given["std"][0])
        down, across = margin * (top > 0), margin * (left > 0)
        mask[top + down : top + side, left + across : left + side] = logits[0, :, down:, across:].max(0)[1].byte().cpu()

    with torch.inference_mode():
        for _ in range(3):
            segment(0, 0)
        start = time.perf_counter()
        for top in [*range(0, SHORT - side, side - 2 * margin), SHORT - side]:
            for left in [*range(0, WIDTH - side, side - 2 * margin), WIDTH - side]:
                segment(top, left)
    regions = sum(cv2.connectedComponentsWithStats((mask == level).view(np.uint8))[0] - 1 for level in (1, 2))
    return time.perf_counter() - start, regions


def tiles(bench: Workbench) -> list[Figure]:
    """In FP32, so that both sides list the same regions."""
    torch.set_num_threads(bench.threads)
    torch.backends.cudnn.allow_tf32 = False
    options = f'device={bench.device};threads={bench.threads};recipe="{MODELS / "tiles.json"}";memory_limit={POOL_MB}MB'
    options += f";mask=off;batch={4 if bench.on_gpu else 1}"
    short, tall, web = (
        {
            name: values[0]
            for name, values in _station(bench, mode, MODELS / "demo.pt", options, PICTURE, height).items()
        }
        for mode, height in [("image", SHORT), ("image", TALL), ("web", TALL)]
    )
    seconds, regions = _tiles_in_python(bench)
    short_rate, tall_rate = SHORT / short["seconds"], TALL / tall["seconds"]

    def listed(ours: float, theirs: float) -> str:
        return f"{ours:,.0f} and {theirs:,.0f} regions"

    return [
        Figure(
            f"Tiles, {WIDTH:,} x {SHORT:,}",
            short_rate,
            "lines/s",
            "A loop in PyTorch",
            SHORT / seconds,
            answers=listed(short["regions"], regions),
            agrees=short["regions"] == regions,
        ),
        Figure(f"Tiles, {WIDTH:,} x {TALL:,}", tall_rate, "lines/s", "An eighth of it", short_rate),
        Figure("Its pool", tall["pool_bytes"] / 1e6, "MB", "Its limit", POOL_MB, most=1),
        Figure(
            "The same as a web",
            TALL / web["seconds"],
            "lines/s",
            "The whole image",
            tall_rate,
            answers=listed(web["regions"], tall["regions"]),
            agrees=web["regions"] == tall["regions"],
        ),
        Figure(
            "The process at its end",
            web["process_bytes"] / 1e6,
            "MB",
            "After a quarter",
            web["early_process_bytes"] / 1e6,
        ),
    ]


class OneBox(nn.Module):
    """Corners as shares of the input, around the middle 60% of it."""

    def __init__(self) -> None:
        super().__init__()
        self.body = settled(resnet18(num_classes=4))
        self.usual = nn.Buffer(torch.tensor([0.2, 0.2, 0.8, 0.8]))

    def forward(self, image: Tensor) -> Tensor:
        corners: Tensor = self.usual + 0.05 * self.body(image).tanh()
        return corners


FINDER = Network("One-box", lambda _: OneBox(), "raw", 224)
SEGMENTER = NETWORKS[1]
GRADER = Network("Grader", lambda _: settled(resnet18(num_classes=3)), "classify", 224)


def _chain_in_python(bench: Workbench, networks: list[torch.jit.ScriptModule], frame: frames.Pixels) -> Tensor:
    def infer(stage: int, pixels: frames.Pixels) -> Tensor:
        given = frames.network_input(pixels, (FINDER, SEGMENTER, GRADER)[stage].recipe["input"])
        output: Tensor = networks[stage](torch.from_numpy(given).to(bench.device, torch.half if bench.on_gpu else None))
        return output

    with torch.inference_mode():
        left, top, right, bottom = np.multiply(infer(0, frame)[0].tolist(), [frames.WIDTH, frames.HEIGHT] * 2)
        crop = frame[int(top - MARGIN) : math.ceil(bottom + MARGIN), int(left - MARGIN) : math.ceil(right + MARGIN)]
        logits = functional.interpolate(infer(1, crop), crop.shape[:2], mode="bilinear")
        mask = ((logits[0].max(0)[1] > 0).byte() * 255).cpu().numpy()
        return infer(2, cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR))[0].float().softmax(0).cpu()


def chain(bench: Workbench) -> list[Figure]:
    torch.set_num_threads(bench.threads)
    finder, grader = (bench.made(f"{network.name}.pt", network.save, Path(__file__)) for network in (FINDER, GRADER))
    segmenter = bench.torchscript(SEGMENTER)
    one_box = FINDER.recipe | {"task": "detect", "output": {"layout": "boxes", "normalized": True}}
    stages = [
        {"name": "find", "model": str(finder), "recipe": one_box},
        {"name": "segment", "model": str(segmenter), "from": "find", "take": "boxes", "margin": MARGIN},
        {"name": "grade", "model": str(grader), "from": "segment", "take": "mask"},
    ]
    (pipeline := bench.folder / "chain.json").write_text(json.dumps({"stages": stages}))
    networks = [_loaded(bench, path, bench.on_gpu) for path in (finder, segmenter, grader)]
    peer = partial(_chain_in_python, bench, networks, frames.frame())
    scores = [peer() for _ in range(3)][-1]
    last: dict[str, float] = {}

    def sconce(seconds: float) -> list[float]:
        found = _station(bench, "frames", pipeline, bench.options, bench.image(), seconds)
        last.update({name: values[0] for name, values in found.items()})
        return found["ms"]

    # Sconce opens the pipeline at each turn, so it gets few.
    ours, theirs = map(percentile, bench.take_turns(sconce, partial(time_calls, peer), turns=2))
    gap = abs(last["score"] - float(scores.max()))
    agrees = last["best"] == int(scores.argmax()) and gap < (2e-2 if bench.on_gpu else 1e-3)
    return [
        Figure(
            "Three stages",
            ours,
            "ms",
            "The same in Python",
            theirs,
            answers=f"Grades' scores {gap:.0e} apart",
            agrees=agrees,
        ),
        Figure("Three stages", ours, "ms", "Its budget", CHAIN_MS, most=1),
        Figure("Their pool", last["pool_bytes"] / 1e6, "MB", "Its budget", POOL_MB, most=1),
        *([Figure("The whole GPU", last["gpu_bytes"] / 1e6, "MB")] if bench.on_gpu else []),
        Figure("The whole process", last["process_bytes"] / 1e6, "MB"),
    ]
