"""Lays out the Windows binaries as the installer does, and runs programs beside them under Wine."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from driver import ROOT

# tools/dev msvc names its builds. Without Microsoft's compiler there are only MinGW's front libraries, and no engine.
MSVC = ROOT / "build" / "msvc-wine"
BUILDS = {
    64: Path(os.environ.get("SCONCE_TEST_X64", ROOT / "build" / "mingw")),
    32: Path(os.environ.get("SCONCE_TEST_X86", ROOT / "build" / "mingw-x86")),
}
PARTS = BUILDS[64] / "tests" / "windows"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def start(program, *arguments, environment=None, **more):
    """Paths among the arguments become Windows paths."""
    words = [windows_path(word) if isinstance(word, Path) else str(word) for word in arguments]
    variables = os.environ | (environment or {})
    return subprocess.Popen(["wine", program, *words], stdout=subprocess.PIPE, text=True, env=variables, **more)


def wine(*command, **more):
    """Runs what `start` starts to its end."""
    with start(*command, stderr=subprocess.PIPE, **more) as process:
        try:
            output = process.communicate(timeout=600)
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def link_or_copy(file, place):
    try:
        place.hardlink_to(file)
    except OSError:
        shutil.copy(file, place)


@dataclass
class Installation:
    root: Path

    def __post_init__(self):
        for bits, build in BUILDS.items():
            self.bin(bits).mkdir(parents=True)
            for file in ("host.exe", "plugin.dll", "unloading.exe", "../../bin/sconce.dll"):
                shutil.copy(build / "tests" / "windows" / file, self.bin(bits))
        for file in (MSVC / "bin" / "sconce.exe", *(MSVC / "bin").glob("*140*.dll")):
            shutil.copy(file, self.bin(64))
        self.engine.mkdir()

    @property
    def engine(self):
        return self.root / "engine"

    def bin(self, bits):
        return self.root / {64: "bin", 32: "bin/x86"}[bits]

    def with_engine(self):
        for file in (MSVC / "engine").rglob("*"):
            if file.suffix in (".dll", ".exe"):
                place = self.engine / file.relative_to(MSVC / "engine")
                place.parent.mkdir(exist_ok=True)
                link_or_copy(file, place)
        return self

    def with_false_engine(self):
        """The real worker, and an engine that only describes its process."""
        for file in (MSVC / "engine" / "sconce-worker.exe", *(MSVC / "engine").glob("*140*.dll")):
            shutil.copy(file, self.engine)
        shutil.copy(PARTS / "false_engine.dll", self.engine / "sconce_engine.dll")
        for name in ("middle.dll", "leaf.dll"):
            shutil.copy(PARTS / name, self.engine)
        return self

    def host(self, bits, *steps, **more):
        """Runs the steps of tests/windows/host.c, and gives each one's status and text."""
        words = [word for step in steps for word in (*step, "-", "-")[:3]]
        run = wine(self.bin(bits) / "host.exe", *words, **more)
        lines = [tuple(line.split(" ", 1)) for line in run.stdout.splitlines()]
        # Wine exits with 0 for a program that it cannot run.
        assert (run.returncode, len(lines) >= len(steps)) == (0, True), run.stdout + run.stderr
        return lines
