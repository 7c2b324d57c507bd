"""Rows' figures on disk. One is reused only by the same build, benchmark, settings, libraries and kind of machine."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from importlib import metadata
from pathlib import Path

from figures import Figure
from workbench import EXPORTER, HERE, PROGRAMS, Workbench, digest

# These only present figures, so a change to them makes no row stale.
PRESENTING = ("chart", "compare", "figures")
PEERS = ("onnxruntime", "opencv", "tensorrt", "timm", "torch", "triton")


class RowCache:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench

    @cached_property
    def _key(self) -> str:
        bench = self._bench
        built = [*bench.build.glob("lib/libsconce*.so"), bench.build / "lib" / "sconce-worker", bench.program("sconce")]
        built += map(bench.program, PROGRAMS)
        sources = [path for path in (*HERE.glob("*.py"), *EXPORTER.rglob("*.py")) if path.stem not in PRESENTING]
        peers = sorted(f"{one.name} {one.version}" for one in metadata.distributions() if one.name.startswith(PEERS))
        return digest([*built, *sources], bench.machine, bench.threads, bench.seconds, peers)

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
