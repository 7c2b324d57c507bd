"""The Python end of timed.cpp: Sconce with one model open, in a process of its own."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from answers import Answer
from workbench import Workbench


class TimedModel:
    def __init__(self, bench: Workbench, model: Path, options: str = "", by_default: bool = False) -> None:
        self._mask = bench.folder / "mask.png"
        options = f"{bench.defaults if by_default else bench.options};{options}"
        words = [str(bench.program("timed")), str(model), options, str(bench.image())]
        start = time.perf_counter()
        self._process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.first_ms: float = self._call("first")
        self.open_seconds = time.perf_counter() - start - self.first_ms / 1000  # with the start of its process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def _call(self, verb: str, **arguments: object) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps({"verb": verb, **arguments}), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise RuntimeError(f"Sconce's process ended with status {self._process.wait()}")
        return json.loads(line)

    def _times(self, part: str, seconds: float, lent: bool = True, period: float = 0) -> list[float]:
        return list(self._call("latencies", lent=lent, seconds=seconds, period=period)[part])

    def lent(self, seconds: float, period: float = 0) -> list[float]:
        """Milliseconds from the call to the result, for frames `period` seconds apart."""
        return self._times("whole", seconds, period=period)

    def ordinary(self, seconds: float) -> list[float]:
        return self._times("whole", seconds, lent=False)

    def network(self, seconds: float) -> list[float]:
        """The network's stage, which includes the task's first pass over its output."""
        return self._times("network", seconds)

    def from_threads(self, seconds: float, count: int) -> list[float]:
        """One figure, in frames a second."""
        return [self._call("threads", count=count, seconds=seconds)]

    def from_batches(self, seconds: float, count: int) -> list[float]:
        return [self._call("batch", count=count, seconds=seconds)]

    def pool_bytes(self) -> int:
        return int(self._call("pool"))

    def answer(self) -> Answer:
        found = self._call("result", mask=str(self._mask))
        if "boxes" in found:
            return Answer(boxes=np.array(found["boxes"], float).reshape(-1, 5))
        return Answer(best=found["best"]) if found else Answer(mask=np.asarray(Image.open(self._mask)))
