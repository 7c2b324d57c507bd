"""Packs finished builds: the Windows installer, or the Linux .tar.gz and .deb. It needs only the standard library."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import linux_packages
import signing
import windows_setup
from cmake_build import Build, PackagingError


def full_path(text: str) -> Path:
    path = Path(text).resolve()
    if not path.exists():
        raise argparse.ArgumentTypeError(f"there is no {text}")
    return path


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    systems = parser.add_subparsers(dest="system", required=True)
    windows = systems.add_parser("windows", help="the installer, with LibTorch in a folder beside it")
    windows.add_argument("--x64", type=full_path, required=True, metavar="BUILD")
    windows.add_argument("--x86", type=full_path, required=True, metavar="BUILD")
    windows.add_argument("--nupkg", type=full_path, required=True, metavar="FILE")
    windows.add_argument("--redist", type=full_path, metavar="EXE", help="Microsoft's vc_redist.x64.exe")
    windows.add_argument(
        "--sign",
        type=full_path,
        default=os.environ.get("SCONCE_SIGN") or None,
        metavar="PROGRAM",
        help="signs in place the file that is its one argument; by default $SCONCE_SIGN",
    )
    linux = systems.add_parser("linux", help="the .tar.gz and the .deb")
    linux.add_argument("--build", type=full_path, required=True)
    for system in (windows, linux):
        system.add_argument("--out", type=Path, default=Path("dist"), metavar="DIR")
    return parser.parse_args()


def pack_windows(x64: Build, arguments: argparse.Namespace, stage: Path) -> list[Path]:
    x86 = Build.read(arguments.x86, "Windows", 32)
    windows_setup.lay_out(x64, x86, arguments.nupkg, stage)
    signed = signing.sign_own_files(arguments.sign, stage) if arguments.sign else []
    # Microsoft's installer would be half of the smallest package, whose programs have their runtime beside them.
    redist = None if x64.onnx_only else arguments.redist
    products = windows_setup.pack(stage, x64.version, x64.kind, redist, arguments.sign)
    if x64.onnx_only:
        return products
    if x64.kind == "cpu":
        products.append(windows_setup.pack_together(*products))
    return [*signed, *products, windows_setup.pack_symbols(x64, x86, stage)]


def pack(arguments: argparse.Namespace, stage: Path) -> list[Path]:
    products = []
    is_linux = arguments.system == "linux"
    build = Build.read(arguments.build, "Linux", 64) if is_linux else Build.read(arguments.x64, "Windows", 64)
    for variant in build.variants():
        (own := stage / variant.kind).mkdir()
        products += linux_packages.pack(variant, own) if is_linux else pack_windows(variant, arguments, own)
    return products


def publish(product: Path, out: Path) -> None:
    """Whatever it replaces goes into the stage, and is deleted with it."""
    place = out / product.name
    if place.exists():
        place.rename(product.with_name(product.name + ".old"))
    product.rename(place)
    size = sum(file.stat().st_size for file in (place, *place.rglob("*")) if file.is_file())
    print(f"wrote {place} ({size / 1e6:,.1f} MB)")


def main() -> int:
    arguments = parse_arguments()
    os.umask(0o022)
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
        # Not mkdtemp: on Windows its owner-only rights would stay on the files that are moved out of it.
        stage = arguments.out.resolve() / f".stage-{os.getpid()}"
        stage.mkdir()
        try:
            for product in pack(arguments, stage):
                publish(product, arguments.out)
        finally:
            shutil.rmtree(stage)
    except (PackagingError, OSError, subprocess.CalledProcessError) as error:
        print(f"package.py: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
