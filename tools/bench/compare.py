"""Times Sconce beside its peers on a 1080p frame, a row at a time, and prints a Markdown table.

A row that has been measured is kept, and is reused until the build, the settings or the machine change.
"""

import argparse
import json
import math
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from chart import chart
from figures import TableLine, table
from line import line as line_row
from networks import GROUPED, MOBILENET, NETWORKS, TINY, Network
from row_cache import RowCache
from rows import CPU_KINDS, KINDS
from station import chain, tiles
from workbench import PROGRAMS, Workbench, printed

ROWS = """A row is KIND, for all of its networks, or KIND:NETWORK. The kinds are:
  onnx       a frame on the CPU from the ONNX file, beside ONNX Runtime and OpenCV
  tuned      the same by the engine that sconce tune chooses
  script     the same from the TorchScript file
  tensorrt   a lent frame by TensorRT, beside its network alone and the link; needs the tensorrt package
  usual      a frame with no options, and a lent one, beside the usual LibTorch recipe
  steady     a frame every 200 ms, the first frame, the pool, and an open from the cache
  compile    the network alone beside torch.compile; lent and ordinary frames beside the link
  sustained  frames a second from eight threads and from batches, beside torch.compile and the link
  pt2        a compiled package, beside the TorchScript file
  line       isolation, a restart and four cameras
  tiles      a line-scan image in tiles and as a web, beside a loop in PyTorch
  chain      a pipeline of three networks, beside the same in Python
  all        every kind
The networks are ResNet-50, U-Net, YOLO and ViT-B16. The first four kinds add MobileNetV3, and tuned and script add
EfficientNet-B0, ConvNeXt-T, RegNetY and ResNeXt-50. all:Tiny rehearses every row in minutes.
By default a GPU gets all but the first three kinds, and the CPU gets onnx, tuned, usual, line, tiles and chain.

Exit status: 0 if all is well, 1 if a row failed, missed its target or gave another answer, 3 if rows are left."""

LEFT = 3

# The rows that bring networks of their own.
STATIONS = {"line": line_row, "tiles": tiles, "chain": chain}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def every_row() -> dict[str, Network | None]:
    rows: dict[str, Network | None] = {}
    for kind in KINDS:
        # The usual recipe has no detection, and targets only for two networks.
        networks = [network for network in NETWORKS if kind != "usual" or network.target]
        networks += [MOBILENET] if kind in (*CPU_KINDS, "tensorrt") else []
        networks += GROUPED if kind in ("tuned", "script") else []
        rows |= {f"{kind}:{network.name}": network for network in (*networks, TINY)}
    return rows | dict.fromkeys(STATIONS)


def chosen(words: list[str]) -> list[str]:
    """Raises ValueError for a word that names no row."""
    found: list[str] = []
    for word in words:
        kind, _, name = word.lower().partition(":")
        named = [
            row
            for row, network in every_row().items()
            if kind in ("all", row.partition(":")[0])
            and (name == row.lower().partition(":")[2] if name else network is not TINY)
        ]
        if not named:
            raise ValueError(f"{word} names no row. The rows are: {', '.join(every_row())}")
        found += named
    return list(dict.fromkeys(found))


def measure_apart(bench: Workbench, row: str, seconds: float) -> bool | None:
    """In a process of its own, which starts with an empty GPU and can be ended. None if time ran out."""
    settings = {
        "--folder": bench.folder,
        "--device": bench.device,
        "--threads": bench.threads,
        "--seconds": bench.seconds,
    }
    command = [sys.executable, __file__, bench.build, row, "--here", *(w for pair in settings.items() for w in pair)]
    # What torch.compile has tuned so far then serves the next attempt.
    caches = {
        "TORCHINDUCTOR_CACHE_DIR": str(bench.folder / "inductor"),
        "TRITON_CACHE_DIR": str(bench.folder / "triton"),
    }
    process = subprocess.Popen(
        list(map(str, command)), stdout=sys.stderr, env=caches | os.environ, start_new_session=True
    )
    try:
        return process.wait(None if math.isinf(seconds) else seconds) == 0
    except subprocess.TimeoutExpired:
        return None
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def report(bench: Workbench, cache: RowCache, rows: list[str], chart_path: Path) -> bool:
    """Returns whether all that has been measured is well."""
    lines = []
    for row, network in every_row().items():
        judged = network is not TINY and (bench.on_gpu or row.startswith(CPU_KINDS))
        if row in rows:
            lines += [TableLine(network.name if network else "", figure, judged) for figure in cache.read(row) or []]
    caption = f"{bench.machine}; threads: {bench.threads}; PyTorch {torch.__version__}."
    if lines:
        print(f"{caption}\n\n{table(lines)}")
    if any(line.figure.charted for line in lines):
        chart_path.write_text(chart(lines, f"{caption} Medians, each pair scaled to its peer."), "utf-8")
        say(f"\nThe chart is {chart_path}")
    return not any(line.fails for line in lines)


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        description=__doc__, epilog=ROWS, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = made.add_argument
    add("build", type=Path, help="the build folder")
    add("rows", nargs="*", metavar="ROW", help="see below")
    add("--budget", type=float, default=math.inf, metavar="SECONDS", help="stop by then; the same command goes on")
    add("--again", action="store_true", help="forget these rows first")
    add("--device", help="by default the first GPU, or else the CPU")
    add("--threads", type=int, default=torch.get_num_threads(), help="for both sides; by default one for each core")
    add("--seconds", type=float, default=5.0, help="of timing, for each side of a comparison")
    add("--folder", type=Path, help="for the rows, models and compiler's caches; by default BUILD/bench")
    add("--chart", type=Path, metavar="FILE", help="by default chart.svg in that folder")
    add("--here", action="store_true", help=argparse.SUPPRESS)
    return made


def main() -> int:
    began, arguments = time.monotonic(), parser().parse_intermixed_args()
    build, folder = arguments.build.resolve(), (arguments.folder or arguments.build / "bench").resolve()
    if not all((build / "tools" / "bench" / name).exists() for name in PROGRAMS):
        parser().error(f"{build} has no benchmark programs. tools/dev bench builds them")
    if not (arguments.seconds > 0 and arguments.threads > 0 and arguments.budget >= 0):
        parser().error("--seconds and --threads must be above 0, and --budget not below it")
    about = json.loads(printed(build / "bin" / "sconce", "--version"))
    device = arguments.device or ("cuda:0" if about["engine"]["cards"] else "cpu")
    if device != "cpu" and not (device.startswith("cuda") and torch.cuda.is_available()):
        parser().error(f"PyTorch finds no {device} here")
    bench = Workbench(build, folder, device, arguments.threads, arguments.seconds)
    usual = ["onnx", "tuned", "usual"] if device == "cpu" else [kind for kind in KINDS if kind not in CPU_KINDS]
    try:
        rows = chosen(arguments.rows or [*usual, *STATIONS])
    except ValueError as error:
        parser().error(str(error))
    folder.mkdir(parents=True, exist_ok=True)
    cache = RowCache(bench)

    if arguments.here:
        for row in rows:
            network = every_row()[row]
            kind = row.partition(":")[0]
            place = replace(bench, device="cpu") if kind in CPU_KINDS else bench
            cache.record(row, partial(KINDS[kind], place, network) if network else partial(STATIONS[row], place))
        return 0

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(LEFT))
    for row in rows if arguments.again else []:
        cache.forget(row)
    failed, left = list[str](), list[str]()
    for row in rows:
        start, outcome = time.monotonic(), None
        if cache.read(row) is not None:
            say(f"{row}: kept from an earlier run")
            continue
        if (remaining := arguments.budget - (start - began)) > 0:
            say(f"{row}: measuring")
            outcome = measure_apart(bench, row, remaining)
        if outcome and cache.read(row) is not None:
            say(f"{row}: took {time.monotonic() - start:.0f} s")
        else:
            (left if outcome is None else failed).append(row)

    well = report(bench, cache, rows, arguments.chart or folder / "chart.svg")
    if failed:
        say(f"These failed, or the build changed under them: {', '.join(failed)}")
    if left:
        say(f"Time ran out. The same command, without --again, goes on with: {', '.join(left)}")
    return LEFT if left else 0 if well and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
