"""What CMake plans for the MSVC presets, with made-up files in place of Visual Studio, vcpkg and LibTorch."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from driver import ROOT

RUNTIME = ["concrt140.dll", "msvcp140.dll", "msvcp140_atomic_wait.dll", "vcruntime140.dll", "vcruntime140_1.dll"]
TORCH = ["c10", "torch", "torch_cpu"]
LISTS = [
    *ROOT.glob("cmake/*.cmake"),
    *(file for top in ("src", "tools") for file in (ROOT / top).rglob("CMakeLists.txt")),
]
DECLARED = re.findall(r"^ *sconce_dependency\(\w+ HEADERS ([^)]*)\)", "".join(map(Path.read_text, LISTS)), re.MULTILINE)
# Each package of vcpkg with its targets, and the headers of those that are only headers.
PACKAGES = dict(words.split("VCPKG")[1].split(maxsplit=1) for words in DECLARED if "VCPKG" in words)
PACKAGES |= {"Threads": "Threads::Threads", "CUDAToolkit": "CUDA::cudart CUDA::cublasLt CUDA::nvrtc"}
HEADERS = [words.split()[0] for words in DECLARED if "VCPKG" not in words]


def write(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


class Pc:
    def __init__(self, folder):
        self.folder, self.build, self.libtorch = folder, folder / "build", folder / "libtorch"
        for program in ["cl", "rc", "nvcc"]:
            write(folder / "bin" / program, "#!/bin/sh\n").chmod(0o755)
        for name in [*RUNTIME, "vccorlib140.dll"]:
            write(folder / "redist/x64/Microsoft.VC143.CRT" / name)
        for header in [*HEADERS, "stb_image_write.h"]:
            write(folder / "vcpkg/installed/include" / header)
        write(folder / "onnxruntime/include/onnxruntime_cxx_api.h")
        for package, targets in PACKAGES.items():
            found = "".join(f"add_library({target} INTERFACE IMPORTED)\n" for target in targets.split())
            found = f"if(NOT TARGET {targets.split()[0]})\n{found}endif()\nset({package}_VERSION 13.0)\n"
            found += f"set({package}_VERSION_MAJOR 13)\n"
            write(folder / f"vcpkg/modules/Find{package}.cmake", found)
            write(folder / f"vcpkg/installed/share/{package}/{package}Config.cmake", found)
        shutil.copy(
            Path(__file__).with_name("stand_in_msvc.cmake"), write(folder / "vcpkg/scripts/buildsystems/vcpkg.cmake")
        )
        self.install_libtorch()

    def install_libtorch(self, runtime="MSVCP140.dll", cuda=None):
        shutil.rmtree(self.libtorch, ignore_errors=True)
        write(self.libtorch / "include/ATen/ATen.h")
        write(self.libtorch / "include/torch/csrc/api/include/torch/version.h")
        write(self.libtorch.parent / "nvidia/cudnn/include/cudnn_graph.h")
        for name in TORCH + (["c10_cuda", "torch_cuda"] if cuda else []):
            write(self.libtorch / f"lib/{name}.lib")
            write(self.libtorch / f"lib/{name}.dll", f"MZ\0KERNEL32.dll\0{runtime}\0")
        for name in ["libiomp5md", "torch_python"] + ([f"cudart64_{cuda}"] if cuda else []):
            write(self.libtorch / f"lib/{name}.dll")

    def configure(self, *options, preset="msvc", **variables):
        """Returns CMake's complaint on one line, or nothing."""
        environment = os.environ | {
            "CUDA_HOME": str(self.folder),
            "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}",
            "SCONCE_LIBTORCH": str(self.libtorch),
            "SCONCE_ONNXRUNTIME": str(self.folder / "onnxruntime"),
            "VCPKG_ROOT": str(self.folder / "vcpkg"),
            "VCToolsRedistDir": f"{self.folder}/redist/",
        }
        command = ["cmake", "--preset", preset, "-B", self.build, *options]
        run = subprocess.run(command, cwd=ROOT, env=environment | variables, capture_output=True, text=True)
        return " ".join(run.stderr.split()) if run.returncode else ""

    def commands(self, target):
        return subprocess.check_output(["ninja", "-C", self.build, "-t", "commands", target], text=True).splitlines()

    def compilations(self, target):
        return [line.split() for line in self.commands(target) if "/bin/cl " in line]

    def engine_folder(self):
        return sorted(path.name for path in (self.build / "engine").glob("*.dll"))


@pytest.fixture
def pc(tmp_path):
    return Pc(tmp_path)


def test_the_engine_has_libtorchs_runtime_and_openmp(pc):
    assert pc.configure() == ""
    compilations = pc.compilations("engine/sconce_engine.dll")
    assert len(compilations) > 50
    for words in compilations:
        assert {"-MD", "/utf-8", "/bigobj", "/permissive-", "/EHsc", "-std:c++20"} <= set(words)
    *before, link = pc.commands("engine/sconce_engine.dll")
    assert "libiomp5md.lib" in link
    assert "/NODEFAULTLIB:vcomp " in link
    assert any("libiomp5md.def" in line for line in before)


@pytest.mark.parametrize("preset", ["msvc", "msvc-x86"])
def test_all_that_goes_into_the_front_library_has_the_static_runtime(pc, preset):
    assert pc.configure(f"-DCMAKE_SIZEOF_VOID_P={8 if preset == 'msvc' else 4}", preset=preset) == ""
    compilations = pc.compilations("bin/sconce.dll")
    assert any(words[-1].endswith("src/base/error.cpp") for words in compilations)
    assert all("-MT" in words and "-MD" not in words for words in compilations)


def test_the_programs_have_the_shared_runtime_beside_them(pc):
    assert pc.configure() == ""
    own = [words for words in pc.compilations("bin/sconce.exe") if re.search("tools/cli/|src/worker/", words[-1])]
    assert own
    assert all("-MD" in words for words in own)
    assert sorted(file.name for file in (pc.build / "bin").glob("*.dll")) == RUNTIME[1:]


@pytest.mark.parametrize(
    ("configuration", "runtime", "complaint"),
    [
        ("Debug", "MSVCP140.dll", "A Debug build would crash with the Release LibTorch"),
        ("Release", "MSVCP140D.dll", "A Release build would crash with the Debug LibTorch"),
        ("RelWithDebInfo", "MSVCP140D.dll", "A RelWithDebInfo build would crash with the Debug LibTorch"),
    ],
)
def test_debug_and_release_are_not_mixed(pc, configuration, runtime, complaint):
    pc.install_libtorch(runtime)
    assert complaint in pc.configure(f"-DCMAKE_BUILD_TYPE={configuration}")


def test_debug_goes_with_a_debug_libtorch(pc):
    pc.install_libtorch("MSVCP140D.dll")
    assert pc.configure("-DCMAKE_BUILD_TYPE=Debug") == ""
    assert all("-MDd" in words for words in pc.compilations("sconce_engine"))


def test_the_wrong_tools_are_named(pc):
    assert "Update to Visual Studio 2022 17.12" in pc.configure("--fresh", "-DSTAND_IN_VERSION=19.38.33130")
    assert "x64 Native Tools" in pc.configure("--fresh", "-DCMAKE_SIZEOF_VOID_P=4")
    assert "no x64 C++ runtime" in pc.configure("--fresh", VCToolsRedistDir="")
    (pc.libtorch / "lib/c10.dll").unlink()
    assert "a LibTorch for Windows" in pc.configure("--fresh")


def test_cuda_is_kept_by_the_linker_and_must_be_nvccs(pc):
    pc.install_libtorch(cuda=12)
    assert "nvcc is CUDA 13.0, but LibTorch uses" in pc.configure()
    pc.install_libtorch(cuda=13)
    assert pc.configure() == ""
    *before, link = pc.commands("sconce_engine")
    assert "/INCLUDE:?warp_size@cuda@at@@YAHXZ" in link
    assert "cudnn64_9.lib" in link
    assert any("cudnn64_9.def" in line for line in before)


def test_the_engine_folder_has_the_runtime_and_only_the_present_libtorch(pc):
    for_cpu = [*RUNTIME, *(f"{name}.dll" for name in TORCH), "libiomp5md.dll"]
    pc.install_libtorch(cuda=13)
    assert pc.configure() == ""
    assert pc.engine_folder() == sorted([*for_cpu, "c10_cuda.dll", "cudart64_13.dll", "torch_cuda.dll"])
    pc.install_libtorch()
    assert pc.configure() == ""
    assert pc.engine_folder() == sorted(for_cpu)
    assert (pc.build / "engine/c10.dll").samefile(pc.libtorch / "lib/c10.dll")
