"""The benchmark's rows. Each measures Sconce and what it is held against in one go."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from answers import Answer, agreement
from compiled_peer import CompiledPeer, Link
from figures import Figure
from networks import NETWORKS, Network
from onnx_peer import OnnxPeer
from tensorrt_peer import TensorRtPeer
from timed import TimedModel
from workbench import EXPORTER, Workbench, digest, percentile, printed

FRAME = "Frame to result"
LENT = "Lent frame to result"

PEER_BATCHES = (8, 32)
THREADS, THREADS_OPTIONS = 8, "lanes=2;batch=4;batch_delay=200us"
BATCH, BATCH_OPTIONS = 128, "lanes=2;batch=32"
PERIOD, KEEP_WARM = 0.2, "keep_warm=2ms"


def _compared(figure: Figure, bench: Workbench, ours: Answer, theirs: Answer) -> Figure:
    found = agreement(ours, theirs, half=bench.on_gpu)
    return replace(figure, answers=found.text, agrees=found.holds, charted=True)


def _beside_onnx_runtime(
    bench: Workbench, network: Network, how: str, model: Path, options: str, most: float | None
) -> list[Figure]:
    peer = OnnxPeer(bench, network)
    with TimedModel(bench, model, options) as sconce:
        ours, theirs = map(percentile, bench.take_turns(sconce.ordinary, peer.frames))
        figure = Figure(f"{FRAME} on the CPU, {how}", ours, "ms", "ONNX Runtime and OpenCV", theirs, most=most)
        return [_compared(figure, bench, sconce.answer(), peer.answer())]


def onnx(bench: Workbench, network: Network) -> list[Figure]:
    return _beside_onnx_runtime(bench, network, "as ONNX", bench.onnx(network), "", 1)


def script(bench: Workbench, network: Network) -> list[Figure]:
    most = 1.1 if network in NETWORKS else None
    return _beside_onnx_runtime(bench, network, "as TorchScript", bench.torchscript(network), "", most)


def tuned(bench: Workbench, network: Network) -> list[Figure]:
    """The folder has the network in FP32 only, as the peer runs it."""
    bench.torchscript(network)
    flags = "--device", bench.device, "--options", f"threads={bench.threads};regions=off", "--json"
    best = json.loads(printed(bench.program("sconce"), "tune", bench.onnx(network), bench.image(), *flags))["best"]
    model = Path(best["model"])
    (figure,) = _beside_onnx_runtime(bench, network, "tuned", model, best["options"], 0.9)
    return [replace(figure, answers=f"{figure.answers}, from the {model.suffix} file")]


def tensorrt(bench: Workbench, network: Network) -> list[Figure]:
    """On the CPU it only rehearses, with ONNX Runtime on both sides."""
    peer = TensorRtPeer(bench, network) if bench.on_gpu else OnnxPeer(bench, network)
    name, link = "TensorRT" if bench.on_gpu else "ONNX Runtime", Link(bench, network)
    with TimedModel(bench, bench.onnx(network), "engine=tensorrt" if bench.on_gpu else "") as sconce:
        lent, alone = map(percentile, bench.take_turns(sconce.lent, peer.network))
        figure = Figure(f"{LENT}, by {name}", lent, "ms", *link.budget(f"{name}'s network", alone), most=1)
        return [_compared(figure, bench, sconce.answer(), peer.answer())]


def usual(bench: Workbench, network: Network) -> list[Figure]:
    model, mask, best = bench.torchscript(network), bench.folder / "baseline.png", list[int]()

    def peer(seconds: float) -> list[float]:
        arguments = model, network.task, network.side, bench.device, bench.image(), seconds, mask
        threads = os.environ | {"OMP_NUM_THREADS": str(bench.threads), "OPENCV_FOR_THREADS_NUM": str(bench.threads)}
        report = json.loads(printed(bench.program("baseline"), *arguments, env=threads))
        best.append(report.get("best", -1))
        return [report["p50_ms"]]

    with TimedModel(bench, model) as sconce, TimedModel(bench, model, by_default=True) as unset:
        # The peer loads its model at each turn, so it gets few.
        ours, by_default, theirs = bench.take_turns(sconce.lent, unset.ordinary, peer, turns=3)
        answer = Answer(best=best[0]) if network.task == "classify" else Answer(mask=np.asarray(Image.open(mask)))
        most = 1 / network.target if network.target else None
        figure = Figure(LENT, percentile(ours), "ms", "The usual recipe", percentile(theirs), most=most)
        with_no_options = replace(figure, what=f"{FRAME}, with no options", ours=percentile(by_default), most=0.5)
        return [
            _compared(with_no_options, bench, unset.answer(), answer),
            _compared(figure, bench, sconce.answer(), answer),
            Figure("Its p99", percentile(ours, 0.99), "ms", "Its p50", percentile(ours), most=1.2),
        ]


def compiled(bench: Workbench, network: Network) -> list[Figure]:
    peer, link = CompiledPeer(bench, network), Link(bench, network)
    with TimedModel(bench, bench.torchscript(network)) as sconce:
        sides = peer.network, sconce.network, sconce.lent, sconce.ordinary
        theirs, alone, lent, ordinary = map(percentile, bench.take_turns(*sides))
        figure = Figure("Network alone", alone, "ms", "torch.compile", theirs, most=0.8)
        return [
            _compared(figure, bench, sconce.answer(), peer.answer()),
            Figure(LENT, lent, "ms", *link.budget("Network", alone), most=1),
            Figure(LENT, lent, "ms", "torch.compile, network alone", theirs, charted=True),
            Figure("Ordinary frame to result", ordinary, "ms", "Lent + 0.2 ms", lent + 0.2, most=1),
        ]


def sustained(bench: Workbench, network: Network) -> list[Figure]:
    peers, model = [CompiledPeer(bench, network, batch) for batch in PEER_BATCHES], bench.torchscript(network)
    link = Link(bench, network)
    with TimedModel(bench, model, THREADS_OPTIONS) as threaded, TimedModel(bench, model, BATCH_OPTIONS) as batched:
        sides = partial(threaded.from_threads, count=THREADS), partial(batched.from_batches, count=BATCH)
        threads, batches, *rates = map(percentile, bench.take_turns(*sides, *(peer.rate for peer in peers), turns=5))
        limits = {f"torch.compile, batch {PEER_BATCHES[rates.index(max(rates))]}": max(rates)}
        limits["The link"] = link.frames_a_second
        lower = min(limits, key=limits.__getitem__)
        held = partial(Figure, unit="frames/s", against=lower, theirs=limits[lower], least=0.9)
        return [
            _compared(held(f"From {THREADS} threads", threads), bench, threaded.answer(), peers[0].answer()),
            _compared(held(f"From batches of {BATCH}", batches), bench, batched.answer(), peers[-1].answer()),
        ]


def steady(bench: Workbench, network: Network) -> list[Figure]:
    model, firsts = bench.torchscript(network), list[float]()
    for _ in range(2):
        with TimedModel(bench, model) as sconce:
            firsts.append(sconce.first_ms)
    with TimedModel(bench, model) as sconce:
        firsts.append(sconce.first_ms)
        later_open = Figure("A later open", sconce.open_seconds, "s", "The limit", 3, most=1)
        p50, pool = percentile(sconce.lent(bench.seconds)), sconce.pool_bytes() / 1e6
        spaced = percentile(sconce.lent(5 * bench.seconds, PERIOD), 0.99)
    cadence = [Figure("p99 at one frame every 200 ms", spaced, "ms", "Back-to-back p50", p50, most=1.3)]
    if cadence[0].misses or not bench.on_gpu:
        with TimedModel(bench, model, KEEP_WARM) as sconce:
            warm = percentile(sconce.lent(5 * bench.seconds, PERIOD), 0.99)
        cadence = [replace(cadence[0], most=None), replace(cadence[0], what=f"The same with {KEEP_WARM}", ours=warm)]
    return [
        *cadence,
        Figure("First frame after open", percentile(firsts), "ms", "Back-to-back p50", p50, most=1.5),
        Figure("Device pool, one lane", pool, "MB", "The limit", 240, most=1),
        later_open,
    ]


def package(bench: Workbench, network: Network) -> list[Figure]:
    def write(path: Path) -> None:
        sys.path.insert(0, str(EXPORTER))
        from sconce_export import export

        precision = "fp16" if bench.on_gpu else "fp32"
        export(network.module(), path, network.recipe, device=bench.device, precision=precision, quiet=True)

    name = f"{network.name}-{digest([], bench.machine)}.pt2"
    models = bench.made(name, write, *EXPORTER.rglob("*.py")), bench.torchscript(network)
    with TimedModel(bench, models[0]) as packaged, TimedModel(bench, models[1]) as script:
        ours, theirs = map(percentile, bench.take_turns(packaged.lent, script.lent))
        figure = Figure(f"{LENT}, from a .pt2", ours, "ms", "Sconce, from TorchScript", theirs)
        return [_compared(figure, bench, packaged.answer(), script.answer())]


# These run on the CPU whatever the device is.
CPU_KINDS = ("onnx", "tuned", "script")
KINDS: dict[str, Callable[[Workbench, Network], list[Figure]]] = {
    "onnx": onnx,
    "tuned": tuned,
    "script": script,
    "tensorrt": tensorrt,
    "usual": usual,
    "steady": steady,
    "compile": compiled,
    "sustained": sustained,
    "pt2": package,
}
