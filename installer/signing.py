"""Passes each of Sconce's own Windows binaries to the packager's signing program."""

import subprocess
import zipfile
from pathlib import Path

from cmake_build import PackagingError


def sign(program: Path, file: Path) -> None:
    before = file.read_bytes()
    if status := subprocess.run([program, file], check=False).returncode:
        raise PackagingError(f"{program} ended with status {status} for {file.name}")
    if file.read_bytes() == before:
        raise PackagingError(f"{program} left {file.name} as it was. It must sign the file in place")


def sign_own_files(program: Path, stage: Path) -> list[Path]:
    """Those that `windows_setup.lay_out` left. Gives the NuGet package, whose DLLs are then signed too."""
    for file in sorted((stage / "runtime").rglob("sconce*")):
        if file.suffix in (".dll", ".exe"):
            sign(program, file)
    (nupkg,) = (stage / "sdk").rglob("*.nupkg")
    signed, scratch = stage / nupkg.name, stage / "signing.dll"
    with zipfile.ZipFile(nupkg) as old, zipfile.ZipFile(signed, "w") as new:
        for entry in old.infolist():
            scratch.write_bytes(old.read(entry))
            if entry.filename.endswith(".dll"):
                sign(program, scratch)
            new.writestr(entry, scratch.read_bytes())
    nupkg.write_bytes(signed.read_bytes())
    return [signed]
