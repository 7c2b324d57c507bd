"""Gathers the licence of all that a package holds of other people's work, from where the build took that work."""

import csv
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from cmake_build import Build, PackagingError

FOLDER = Path("share/sconce/licenses")
LICENCE_NAME = re.compile(r"licen[cs]e|notice|copying|eula", re.IGNORECASE)

DEBIAN_DOCS = Path("/usr/share/doc")
HEADER_LIBRARIES = {
    "cli11": "libcli11-dev",
    "fmt": "libfmt-dev",
    "nlohmann-json": "nlohmann-json3-dev",
    "rapidxml": "librapidxml-dev",
    "spdlog": "libspdlog-dev",
    "stb": "libstb-dev",
}
MINGW_RUNTIMES = {"gcc": "gcc-mingw-w64-base", "mingw-w64": "mingw-w64-common"}
NOT_SHIPPED_PORTS = re.compile(r"gtest|vcpkg-.*")

Texts = dict[str, list[Path]]


def from_debian(packages: dict[str, str]) -> Texts:
    texts = {}
    for name, package in packages.items():
        file = DEBIAN_DOCS / package / "copyright"
        if not file.is_file():
            raise PackagingError(f"{file} is missing, so the licence of {name} cannot be packed. Install {package}")
        # Debian refers to the long licences, where others would quote them.
        cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", file.read_text(encoding="utf-8"))
        texts[name] = [file, *(Path(path) for path in sorted(set(cited)) if Path(path).is_file())]
    return texts


def from_prefix(installed: Path) -> Texts:
    files = sorted(installed.glob("share/*/copyright"))
    if not files:
        raise PackagingError(f"{installed} has no share/*/copyright files. Configure the build again")
    return {file.parent.name: [file] for file in files if not NOT_SHIPPED_PORTS.fullmatch(file.parent.name)}


def from_libtorch(libtorch: Path, shipped: Collection[str]) -> Texts:
    """The licences of each wheel that a shipped file came from, or else those in LibTorch's own folder."""
    texts: Texts = {}
    for record in sorted(libtorch.parent.glob("*.dist-info/RECORD")):
        paths = [Path(row[0]) for row in csv.reader(record.read_text(encoding="utf-8").splitlines()) if row]
        if any(path.parts[0] in (libtorch.name, "nvidia") and path.name in shipped for path in paths):
            # Those further down belong to headers and Python code.
            near_top = [path for path in paths if len(path.parts) <= 3 and not path.name.endswith((".py", ".pyc"))]
            wheel = record.parent.name.split("-")[0]
            texts[wheel] = [libtorch.parent / path for path in near_top if LICENCE_NAME.match(path.name)]
            if not texts[wheel]:
                raise PackagingError(f"{record.parent} lists no licence file. Install that wheel again")
    if shipped and "torch" not in texts:
        texts["torch"] = sorted(path for path in libtorch.iterdir() if path.is_file() and LICENCE_NAME.match(path.name))
        if not texts["torch"]:
            raise PackagingError(f"{libtorch} has no licence. Put the LICENSE and NOTICE of its PyTorch in that folder")
    return texts


def of_build(build: Build) -> Texts:
    """For what was compiled into Sconce's own binaries."""
    texts = from_prefix(build.licences) if build.compiler == "MSVC" and build.licences.is_absolute() else {}
    if "spdlog" not in texts:  # only vcpkg brings these itself
        texts |= from_debian(HEADER_LIBRARIES)
    if build.system == "Linux":
        texts |= from_debian({"openssl": "libssl-dev"})
    if build.has_onnx:
        texts["onnxruntime"] = sorted(build.onnxruntime.glob("licenses/*"))
        if not texts["onnxruntime"]:
            raise PackagingError(f"{build.onnxruntime}/licenses is empty. Put ONNX Runtime's LICENSE there")
    if build.system == "Windows" and build.compiler != "MSVC":
        texts |= from_debian(MINGW_RUNTIMES)
    # On Windows, PyTorch's wheel holds NVIDIA's libraries without their licence.
    if build.cuda and (eula := build.nvcc.parent.parent / "EULA.txt").is_file():
        texts["cuda-toolkit"] = [eula]
    if build.cuda and build.system == "Windows":
        texts["nvidia_cudnn"] = sorted(build.libtorch.parent.glob("nvidia_cudnn_*.dist-info/licenses/*"))
        if not texts["nvidia_cudnn"]:
            raise PackagingError(f"cuDNN's licence is missing. Install its wheel into {build.libtorch.parent}")
    return texts


def write(texts: Texts, root: Path) -> None:
    for name, files in texts.items():
        (root / FOLDER / name).mkdir(parents=True)
        for file in files:
            shutil.copyfile(file, root / FOLDER / name / file.name)
    shutil.copyfile(Path(__file__).with_name("NOTICES.md"), root / FOLDER / "NOTICES.md")
