"""The Windows installer, and the folder beside it that holds LibTorch."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import manifests
import notices
import signing
from cmake_build import CHECKOUT, Build, PackagingError

SCRIPT = CHECKOUT / "installer" / "nsis" / "sconce.nsi"


def lay_out(x64: Build, x86: Build, nupkg: Path, stage: Path) -> None:
    """Gives each component a folder in `stage`, laid out as the installation is."""
    if x86.version != x64.version:
        raise PackagingError(f"{x64.folder} is version {x64.version}, but {x86.folder} is {x86.version}. Build both")
    if nupkg.name != f"Sconce.{x64.version}.nupkg":
        raise PackagingError(f"{nupkg} is not the NuGet package of this build, Sconce.{x64.version}.nupkg")
    if x64.compiler != "MSVC":
        raise PackagingError(f"{x64.folder} has no engine, which only MSVC can link. See docs/development.md")

    for component in x64.components:
        for build in (x64, x86):
            build.install(component, stage / component)
    shared = stage / "sdk" / "share" / "sconce"
    (shared / "nuget").mkdir(parents=True)
    shutil.copyfile(nupkg, shared / "nuget" / nupkg.name)
    shutil.copytree(CHECKOUT / "csharp" / "samples", shared / "samples", ignore=shutil.ignore_patterns("bin", "obj"))
    for project in (CHECKOUT / "plugins" / "csharp").glob("*/*.csproj"):
        shutil.copytree(project.parent, shared / "samples" / project.stem, ignore=shutil.ignore_patterns("bin", "obj"))
    shutil.copyfile(CHECKOUT / "installer" / "samples.nuget.config", shared / "samples" / "nuget.config")

    shipped = {file.name for file in manifests.files_under(stage / "libtorch")}
    texts = notices.of_build(x86) | notices.of_build(x64) | notices.from_libtorch(x64.libtorch, shipped)
    notices.write(texts | nsis_licence(), stage / "runtime")


def find_makensis() -> Path:
    if not (program := shutil.which("makensis")):
        raise PackagingError("makensis is not on PATH. Install NSIS 3")
    return Path(program)


def nsis_licence() -> notices.Texts:
    for folder in find_makensis().parents[:2]:  # on Windows it is both in NSIS's folder and in its Bin
        if (folder / "COPYING").is_file():
            return {"nsis": [folder / "COPYING"]}
    return notices.from_debian({"nsis": "nsis-common"})


def pack(stage: Path, version: str, kind: str, redist: Path | None = None, sign: Path | None = None) -> list[Path]:
    """Hashes and compiles what `lay_out` left. Gives the payload's folder, if there is one, and the installer."""
    stem = f"sconce-{version}-windows-{kind}"
    payload, setup = stage / f"{stem}-libtorch", stage / f"{stem}-setup.exe"
    files = {
        component: manifests.files_under(stage / component) for component in ("runtime", "libtorch", "sdk", "demo")
    }
    defines: dict[str, object] = {"VERSION": version, "STAGE": stage, "OUTPUT": setup}
    defines["LONGEST_PATH"] = max(len(str(file.relative_to(stage / name))) for name in files for file in files[name])

    for component in ("runtime", "sdk", "demo"):
        manifests.write(component, files[component], stage / component, stage / component)
        defines[f"{component.upper()}_KB"] = kilobytes(files[component])
    defines |= {"PAYLOAD": payload.name, "PAYLOAD_KB": kilobytes(files["libtorch"])}
    if files["libtorch"]:
        # Its hashes lie inside the installer, so that a payload from another package is refused.
        manifests.write("libtorch", files["libtorch"], stage / "libtorch", stage / "runtime")
        (stage / "libtorch" / "engine").rename(payload)
    defines["DEMO_MODEL"] = "demo.pt" if files["libtorch"] else "demo.onnx"
    defines |= {name: file for name, file in {"REDIST": redist, "SIGN": sign}.items() if file}

    options = ["-V2", "-WX", "-INPUTCHARSET", "UTF8", *(f"-D{name}={value}" for name, value in defines.items())]
    if subprocess.run([find_makensis(), *options, SCRIPT], check=False).returncode != 0:
        raise PackagingError(f"makensis could not compile {SCRIPT}")
    if sign:
        signing.sign(sign, setup)
    return [payload, setup] if files["libtorch"] else [setup]


def pack_together(payload: Path, setup: Path) -> Path:
    """One file to carry, which is a third of their size."""
    archive = setup.with_name(setup.name.removesuffix("-setup.exe") + ".zip")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for file in (setup, *manifests.files_under(payload)):
            packed.write(file, file.relative_to(setup.parent))
    return archive


def pack_symbols(x64: Build, x86: Build, stage: Path) -> Path:
    """The PDBs, for whoever reads a crash dump. They are not installed."""
    for build in (x64, x86):
        build.install("symbols", stage)
    stem = stage / f"sconce-{x64.version}-windows-{x64.kind}-symbols"
    return Path(shutil.make_archive(str(stem), "zip", stage / "symbols"))


def kilobytes(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files) // 1024 + 1
