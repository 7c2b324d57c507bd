"""What the rows share: the settings, the networks' files, and a way to take turns."""

import hashlib
import math
import platform
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from PIL import Image

import frames
from networks import Network

HERE = Path(__file__).parent
EXPORTER = HERE.parent / "export"
PROGRAMS = ("baseline", "line", "station", "timed")

TURNS = 8
SETTLING_SECONDS = 0.05  # for the last side's threads to stop spinning

T = TypeVar("T")


def digest(files: Iterable[Path], *facts: object) -> str:
    whole = hashlib.sha256(repr(facts).encode())
    for path in sorted(files):
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]


def printed(*command: object, **more: Any) -> str:
    """What a program that must succeed writes to its standard output."""
    return str(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **more).stdout)


def percentile(values: Iterable[float], share: float = 0.5) -> float:
    """By nearest rank."""
    ordered = sorted(values)
    return ordered[math.ceil(share * len(ordered)) - 1]


@dataclass(frozen=True)
class Workbench:
    build: Path
    folder: Path
    device: str
    threads: int
    seconds: float  # for each side of a comparison

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def defaults(self) -> str:
        """No option that changes how the network runs."""
        return f"device={self.device};threads={self.threads};regions=off"

    @property
    def options(self) -> str:
        return f"{self.defaults};precision={'fp16' if self.on_gpu else 'fp32'}"

    @property
    def machine(self) -> str:
        processor = str(torch.cpu.get_capabilities().get("cpu_name") or platform.processor())
        return f"{torch.cuda.get_device_name(self.device)} with {processor}" if self.on_gpu else processor

    def made(self, name: str, write: Callable[[Path], None], *sources: Path) -> Path:
        """The file of that name, which is written only if what decides it has changed."""
        key = digest(
            [*(HERE / source for source in ("frames.py", "networks.py", "yolo.py")), *sources], torch.__version__
        )
        path = self.folder / "files" / f"{key}-{name}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            for stale in path.parent.glob(f"{'?' * len(key)}-{name}"):
                stale.unlink()
            write(draft := path.with_name(f"draft-{name}"))
            draft.replace(path)
        return path

    def program(self, name: str) -> Path:
        return self.build / ("bin" if name == "sconce" else "tools/bench") / name

    def image(self) -> Path:
        return self.made("frame.png", Image.fromarray(frames.frame()[..., ::-1]).save)

    def torchscript(self, network: Network) -> Path:
        return self.made(f"{network.name}.pt", network.save)

    def onnx(self, network: Network) -> Path:
        """On the CPU it has the TorchScript file's stem, by which `sconce tune` finds both."""
        name = f"{network.name}{'.fp16' if self.on_gpu else ''}.onnx"
        return self.made(name, lambda path: network.save_onnx(path, self.device))

    def take_turns(self, *sides: Callable[[float], list[T]], turns: int = TURNS) -> list[list[T]]:
        """Gives each side its seconds in short turns, so that a machine whose speed drifts slows all alike."""
        found: list[list[T]] = [[] for _ in sides]
        for turn in range(turns):
            for index in range(len(sides))[:: -1 if turn % 2 else 1]:
                time.sleep(SETTLING_SECONDS)
                found[index] += sides[index](self.seconds / turns)
        return found


def time_calls(call: Callable[[], object], seconds: float) -> list[float]:
    """In milliseconds, after one call that does not count."""
    call()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or not times:
        call()
        times.append(1000 * (time.perf_counter() - start))
    return times
