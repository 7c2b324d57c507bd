"""Lays out ONNX Runtime for a build, from the wheel that pip fetches: include/, lib/ and licenses/."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

LIBRARY = re.compile(r"libonnxruntime\.so[.\d]*|onnxruntime\.dll")
PROVIDER = re.compile(r"(lib)?onnxruntime_providers_\w+\.(so|dll)")
LICENCES = ("LICENSE", "ThirdPartyNotices.txt")


def pinned_version() -> str:
    """That of the tests' reference."""
    lines = Path(__file__).with_name("test.txt").read_text().splitlines()
    return next(line for line in lines if line.startswith("onnxruntime==")).split("==")[1]


def download(wheel: str, for_windows: bool, folder: str) -> Path:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
    command += ["--only-binary", ":all:", "--dest", folder, f"{wheel}=={pinned_version()}"]
    subprocess.run(command + (["--platform", "win_amd64"] if for_windows else []), check=True)
    return next(Path(folder).glob("*.whl"))


def unpack(wheel: zipfile.ZipFile, folder: Path, with_providers: bool) -> None:
    for entry in wheel.namelist():
        name = PurePosixPath(entry).name
        if LIBRARY.fullmatch(name):
            # Under another name, so that a host that later asks for its own copy by name never gets this one.
            own = "sconce_onnxruntime.dll" if name.endswith(".dll") else "libsconce_onnxruntime.so"
            content = wheel.read(entry).replace(b"libonnxruntime.so.1\0", b"libsconce_onnx.so.1\0")
            (folder / "lib" / own).write_bytes(content)
        elif with_providers and PROVIDER.fullmatch(name):
            (folder / "lib" / name).write_bytes(wheel.read(entry))
    for name in LICENCES:
        (folder / "licenses" / name).write_bytes(wheel.read(f"onnxruntime/{name}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("wheel", choices=["onnxruntime", "onnxruntime-gpu"])
    parser.add_argument("--headers", type=Path, required=True, help="the folder that holds onnxruntime_c_api.h")
    parser.add_argument("--windows", action="store_true", help="for Windows, on another system")
    arguments = parser.parse_args()
    for part in ("include", "lib", "licenses"):
        shutil.rmtree(arguments.folder / part, ignore_errors=True)
        (arguments.folder / part).mkdir(parents=True)
    for header in arguments.headers.glob("*.h"):
        shutil.copy(header, arguments.folder / "include")
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(download(arguments.wheel, arguments.windows, scratch)) as wheel,
    ):
        unpack(wheel, arguments.folder, with_providers=arguments.wheel != "onnxruntime")


if __name__ == "__main__":
    main()
