"""The Windows installer, and the folder beside it that holds LibTorch."""

import shutil
import subprocess
from pathlib import Path

import manifests
import notices
from cmake_build import CHECKOUT, COMPONENTS, Build, PackagingError

SCRIPT = CHECKOUT / "installer" / "nsis" / "sconce.nsi"
ENGINE = Path("engine/sconce_engine.dll")


def lay_out(x64: Build, x86: Build, nupkg: Path, libtorch: Path | None, stage: Path) -> None:
    """Gives each component a folder in `stage`, laid out as the installation is."""
    if x86.version != x64.version:
        raise PackagingError(f"{x64.folder} is version {x64.version}, but {x86.folder} is {x86.version}. Build both")
    if nupkg.name != f"Sconce.{x64.version}.nupkg":
        raise PackagingError(f"{nupkg} is not the NuGet package of this build, Sconce.{x64.version}.nupkg")
    if x64.has_engine and libtorch and libtorch != x64.libtorch.resolve():
        raise PackagingError(f"the engine was built against {x64.libtorch}, and would crash with {libtorch}")

    for component in COMPONENTS:
        for build in (x64, x86):
            build.install(component, stage / component)
    shared = stage / "sdk" / "share" / "sconce"
    (shared / "nuget").mkdir(parents=True)
    shutil.copyfile(nupkg, shared / "nuget" / nupkg.name)
    shutil.copytree(CHECKOUT / "csharp" / "samples", shared / "samples", ignore=shutil.ignore_patterns("bin", "obj"))
    for project in (CHECKOUT / "plugins" / "csharp").glob("*/*.csproj"):
        shutil.copytree(project.parent, shared / "samples" / project.stem, ignore=shutil.ignore_patterns("bin", "obj"))
    shutil.copyfile(CHECKOUT / "installer" / "samples.nuget.config", shared / "samples" / "nuget.config")

    if libtorch and not x64.has_engine:
        copy_libraries(libtorch, stage / "libtorch" / "engine")
    texts = notices.of_build(x64) | nsis_licence()
    if shipped := {file.name for file in manifests.files_under(stage / "libtorch")}:
        texts |= notices.from_libtorch(libtorch or x64.libtorch, shipped)
    notices.write(texts, stage / "runtime")


def copy_libraries(libtorch: Path, folder: Path) -> None:
    if not (libtorch / "lib" / "c10.dll").is_file():
        raise PackagingError(f"{libtorch} has no lib/c10.dll, so it is no LibTorch for Windows")
    folder.mkdir()
    for library in (libtorch / "lib").glob("*.dll"):
        shutil.copyfile(library, folder / library.name)


def find_makensis() -> Path:
    if not (program := shutil.which("makensis")):
        raise PackagingError("makensis is not on PATH. Install NSIS 3")
    return Path(program)


def nsis_licence() -> notices.Texts:
    for folder in find_makensis().parents[:2]:  # on Windows it is both in NSIS's folder and in its Bin
        if (folder / "COPYING").is_file():
            return {"nsis": [folder / "COPYING"]}
    return notices.from_debian({"nsis": "nsis-common"})


def pack(stage: Path, version: str, kind: str, redist: Path | None) -> list[Path]:
    """Hashes and compiles what `lay_out` left. Gives the payload's folder, if there is one, and the installer."""
    has_engine = (stage / "runtime" / ENGINE).is_file()
    if has_engine == (kind == "no-engine"):
        raise PackagingError(f"the package would be named {kind}, but {ENGINE} is {'' if has_engine else 'not '}in it")
    stem = f"sconce-{version}-windows-{kind}"
    products = [stage / f"{stem}-setup.exe"]
    files = {component: manifests.files_under(stage / component) for component in COMPONENTS}
    defines: dict[str, object] = {"VERSION": version, "STAGE": stage, "OUTPUT": products[0]}
    defines["LONGEST_PATH"] = max(len(str(file.relative_to(stage / name))) for name in files for file in files[name])

    for component in ("runtime", "sdk", "demo"):
        manifests.write(component, files[component], stage / component, stage / component)
        defines[f"{component.upper()}_KB"] = kilobytes(files[component])
    if files["libtorch"]:
        # Its hashes lie inside the installer, so that a payload from another package is refused.
        manifests.write("libtorch", files["libtorch"], stage / "libtorch", stage / "runtime")
        defines |= {"PAYLOAD": f"{stem}-libtorch", "PAYLOAD_KB": kilobytes(files["libtorch"])}
        products.insert(0, (stage / "libtorch" / "engine").rename(stage / f"{stem}-libtorch"))
    if redist:
        defines["REDIST"] = redist
    if not has_engine:
        defines["NO_ENGINE"] = 1

    options = ["-V2", "-WX", "-INPUTCHARSET", "UTF8", *(f"-D{name}={value}" for name, value in defines.items())]
    if subprocess.run([find_makensis(), *options, SCRIPT], check=False).returncode != 0:
        raise PackagingError(f"makensis could not compile {SCRIPT}")
    return products


def kilobytes(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files) // 1024 + 1
