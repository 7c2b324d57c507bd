"""Runs clang-tidy on every file of some builds, passing over those whose content has passed before."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Unit:
    source: Path
    build: Path
    command: str
    headers: list[Path]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def included_files(build: Path) -> dict[Path, list[Path]]:
    """What the compiler read for each source file, from Ninja's records, in which the source comes first."""
    resolve = cache(lambda name: (build / name).resolve())
    records = (record.splitlines()[1:] for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"))
    lists = ([resolve(line.strip()) for line in record] for record in records)
    return {files[0]: files for files in lists if files}


def find_units(builds: list[Path]) -> list[Unit]:
    """Each file is checked once, as the first build that has it compiles it."""
    units: dict[Path, Unit] = {}
    for build in builds:
        included = included_files(build)
        for entry in json.loads((build / "compile_commands.json").read_text()):
            source = Path(entry["file"]).resolve()
            if source.suffix in (".c", ".cpp") and source not in units:
                units[source] = Unit(source, build, entry["command"], included[source])
    return list(units.values())


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(unit: Unit, version: str) -> str:
    settings = [folder / ".clang-tidy" for folder in unit.source.parents if folder.is_relative_to(ROOT)]
    flags = unit.command.replace(str(ROOT), "").replace(" -Werror", "")
    contents = sorted(digest(path) for path in [*unit.headers, *filter(Path.exists, settings)])
    return hashlib.sha256((version + flags).encode() + b"".join(contents)).hexdigest()


def cross_arguments(unit: Unit) -> list[str]:
    """Clang does not find Debian's MinGW C++ headers by itself."""
    if "mingw32" not in unit.command:
        return []
    folders = {path.parent for path in unit.headers if path.name in ("type_traits", "c++config.h")}
    found = sorted(folder.parent if folder.name == "bits" else folder for folder in folders)
    return ["--extra-arg=--target=x86_64-w64-mingw32", *(f"--extra-arg=-isystem{folder}" for folder in found)]


def check(unit: Unit, passed: Path) -> bool:
    command = ["clang-tidy", "--quiet", "-p", str(unit.build), *cross_arguments(unit), str(unit.source)]
    run = subprocess.run(command, check=False, capture_output=True, text=True)
    if run.returncode == 0:
        passed.touch()
    else:
        print(run.stdout + run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("builds", type=Path, nargs="+")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    version = output_of("clang-tidy", "--version")
    units = [(unit, arguments.cache / fingerprint(unit, version)) for unit in find_units(arguments.builds)]
    due = sorted((pair for pair in units if not pair[1].exists()), key=lambda pair: -len(pair[0].headers))
    print(f"clang-tidy: checking {len(due)} of {len(units)} files", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(lambda pair: check(*pair), due))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
