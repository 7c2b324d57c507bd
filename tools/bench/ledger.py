"""Rows' figures on disk. One is reused only by the same build, benchmark, settings, libraries and kind of machine."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from importlib import metadata
from pathlib import Path

from figures import Figure
from workbench import EXPORTER, HERE, PROGRAMS, Workbench, digest

# Those that only present figures may change without making any stale.
MEASURING = (
    "answers",
    "compiled_peer",
    "frames",
    "line",
    "networks",
    "onnx_peer",
    "rows",
    "station",
    "subject",
    "workbench",
    "yolo",
)
PEERS = ("onnxruntime", "opencv-python-headless", "opencv-python", "timm", "torch", "torchvision", "triton")


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


class Ledger:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench

    @cached_property
    def _key(self) -> str:
        bench = self._bench
        built = [*bench.build.glob("lib/libsconce*.so"), bench.build / "lib" / "sconce-worker"]
        built += [bench.build / "tools" / "bench" / name for name in PROGRAMS]
        sources = [*(HERE / f"{name}.py" for name in MEASURING), *EXPORTER.glob("sconce_export/*.py")]
        return digest([*built, *sources], bench.machine, bench.threads, bench.seconds, [*map(_version, PEERS)])

    def _path(self, row: str) -> Path:
        return self._bench.folder / "rows" / f"{self._bench.device}-{row}.json".replace(":", "-")

    def read(self, row: str) -> list[Figure] | None:
        """None if the row is absent, stale or damaged."""
        try:
            entry = json.loads(self._path(row).read_text())
            return [Figure(**fields) for fields in entry["figures"]] if entry["key"] == self._key else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def forget(self, row: str) -> None:
        self._path(row).unlink(missing_ok=True)

    def record(self, row: str, measure: Callable[[], list[Figure]]) -> None:
        """The key is taken first: a build that changes meanwhile leaves the row stale."""
        entry = {"key": self._key, "figures": [asdict(figure) for figure in measure()]}
        path = self._path(row)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(entry, indent=1))
        path.with_suffix(".part").replace(path)
