"""A finished CMake build: what it is, and its files by component."""

import configparser
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


class PackagingError(Exception):
    """Its text gives the cause and the way out."""


@dataclass(frozen=True)
class Build:
    folder: Path
    version: str
    system: str
    compiler: str
    cmake: Path
    cuda: str  # the major version, or empty
    nvcc: Path
    libtorch: Path
    onnxruntime: Path
    licences: Path  # with MSVC, where each library has a share/NAME/copyright
    onnx_only: bool = False

    @staticmethod
    def read(folder: Path, system: str, bits: int) -> "Build":
        parser = configparser.ConfigParser(interpolation=None)
        if not parser.read(folder / "package" / "build.ini", encoding="utf-8"):
            raise PackagingError(f"{folder} is no build folder of Sconce, or has SCONCE_INSTALL off")
        facts = parser["build"]
        found = f"{8 * int(facts['pointer_bytes'])}-bit {facts['system']}"
        if found != f"{bits}-bit {system}":
            raise PackagingError(f"{folder} is a build for {found}, and one for {bits}-bit {system} is needed")
        return Build(
            folder=folder,
            version=facts["version"],
            system=system,
            compiler=facts["compiler"],
            cmake=Path(facts["cmake"]),
            cuda=facts["cuda"],
            nvcc=Path(facts["nvcc"]),
            libtorch=Path(facts["libtorch"]),
            onnxruntime=Path(facts["onnxruntime"]),
            licences=Path(facts["licences"]),
        )

    @property
    def kind(self) -> str:
        """The word in a package's name that says what it can run on."""
        return "onnx" if self.onnx_only else f"cuda{self.cuda}" if self.cuda else "cpu"

    @property
    def has_onnx(self) -> bool:
        return any(self.onnxruntime.glob("lib/*sconce_onnxruntime.*"))

    @property
    def components(self) -> list[str]:
        return ["runtime", "sdk", "demo"] if self.onnx_only else ["runtime", "libtorch", "sdk", "demo"]

    def variants(self) -> list["Build"]:
        """A build for the CPU also gives a package without LibTorch."""
        return [self, replace(self, onnx_only=True)] if self.has_onnx and not self.cuda else [self]

    def install(self, component: str, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        command = [str(self.cmake), "--install", str(self.folder), "--component", component, "--prefix", str(root)]
        if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            raise PackagingError(f"the component {component} of {self.folder} cannot be installed. Finish that build")
        if self.onnx_only and component == "runtime":
            self.install("onnx_engine", root)
        if self.onnx_only and component == "demo":
            (root / "share/sconce/demo/demo.pt").unlink()
