"""tools/dev.ps1 beside tools/dev, and rehearsed under PowerShell with stand-ins for the programs of a Windows PC."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from driver import ROOT

SCRIPT = (ROOT / "tools/dev.ps1").read_text()
CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("SCONCE_CACHE") or CACHES / "sconce").absolute()
PWSH = shutil.which("pwsh") or shutil.which(CACHE / "workflow/bin/pwsh")


def verbs_in(usage):
    return set(re.findall(r"^  ([a-z][a-z-]*)(?: \[\S+\])*  ", usage, re.MULTILINE))


def test_it_has_the_verbs_of_tools_dev():
    on_linux = verbs_in((ROOT / "tools/dev").read_text())
    working = set(re.findall(r"^        '([a-z-]+)' \{", SCRIPT, re.MULTILINE))
    refused = set(re.findall(r"^    '([a-z-]+)' += ", SCRIPT, re.MULTILINE))
    assert {"build", "test"} <= on_linux <= working | refused
    assert working == verbs_in(SCRIPT)


def test_the_scripts_read_alike_in_every_code_page():
    for script in ROOT.glob("tools/**/*.ps1"):
        assert script.read_bytes().isascii()


class Pc:
    def __init__(self, folder):
        self.folder, self.checkout, self.log = folder, folder / "my checkout", folder / "calls"
        shutil.copytree(ROOT / "tools/setup", self.checkout / "tools/setup")
        for name in ["tools/dev.ps1", "vcpkg.json"]:
            shutil.copy(ROOT / name, self.checkout / name)
        stand_in = folder / "stand-in"
        stand_in.write_text(f"#!{sys.executable} -S\n{Path(__file__).with_name('stand_in.py').read_text()}")
        stand_in.chmod(0o755)
        for name in [
            *(f"bin/{name}" for name in ["cmake", "cmd", "ctest", "dotnet", "git", "ninja", "python"]),
            "Program Files (x86)/Microsoft Visual Studio/Installer/vswhere.exe",
            "Program Files (x86)/NSIS/makensis",
            "Visual Studio/VC/Auxiliary/Build/vcvarsall.bat",
            "Visual Studio/VC/Redist/MSVC/v143/vc_redist.x64.exe",
            "CUDA/bin/nvcc.exe",
        ]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(stand_in)
        (folder / "bin/dirname").symlink_to(shutil.which("dirname"))  # for conda-forge's pwsh, a shell script

    def run(self, *arguments, status=0, **variables):
        environment = {
            "CMAKE_BUILD_PARALLEL_LEVEL": "3",
            "ComSpec": self.folder / "bin/cmd",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            "HOME": self.folder,
            "LOCALAPPDATA": self.folder / "App Data",
            "PATH": self.folder / "bin",
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "ProgramFiles(x86)": self.folder / "Program Files (x86)",
            "STAND_IN_LOG": self.log,
            "STAND_IN_STUDIO": self.folder / "Visual Studio",
            "XDG_CACHE_HOME": self.folder.parent / "powershell",  # shared, for a quicker start
        }
        self.log.write_text("")
        command = [PWSH, "-NoProfile", "-File", self.checkout / "tools/dev.ps1", *arguments]
        run = subprocess.run(command, cwd=self.folder, env=environment | variables, capture_output=True, text=True)
        assert run.returncode == status, run.stdout + run.stderr
        self.calls = [json.loads(line) for line in self.log.read_text().splitlines()]
        return run.stderr

    def called(self, *start):
        return [call for call in self.calls if call["words"][: len(start)] == list(start)]

    def steps(self):
        """The calls that do the work, by their first two words."""
        names = [" ".join(call["words"][:2]) for call in self.calls]
        return [name for name in names if re.match("cmake --build|ctest|dotnet|python installer|sconce", name)]


@pytest.fixture
def pc(tmp_path):
    if not PWSH:
        pytest.skip("there is no PowerShell. tools/dev installs it where there is micromamba")
    return Pc(tmp_path)


def test_one_verb_builds_tests_packages_and_runs_the_doctor(pc):
    pc.run("all")
    packaging = ["cmake --build", "cmake --build", "dotnet pack", "python installer/package.py"]
    assert pc.steps() == [*["cmake --build", "ctest --preset"] * 2, *packaging, "sconce doctor"]
    assert [call["words"][2] for call in pc.called("ctest")] == ["msvc", "msvc-x86"]
    x64, x86, *_ = (call["environment"] for call in pc.called("cmake", "--preset"))
    assert (x64["Platform"], x86["Platform"]) == ("x64", "x64_x86")
    assert x64["SCONCE_LIBTORCH"] == f"{pc.folder}/App Data/sconce/venv-cpu/Lib/site-packages/torch"
    assert Path(x64["VCPKG_ROOT"], "vcpkg.exe").exists()
    (pack,) = pc.called("dotnet", "pack")
    assert "Platform" not in pack["environment"]
    project = (ROOT / "csharp/Sconce/Sconce.csproj").read_text()
    libraries = dict(word.removeprefix("-p:").split("=") for word in pack["words"] if word.startswith("-p:"))
    assert libraries.keys() == set(re.findall(r'Include="\$\((\w+)\)" Pack', project))
    assert [Path(file).is_file() for file in libraries.values()] == [False, True, True], "none is for Linux"
    assert (pc.checkout / "dist/Sconce.1.2.3.nupkg").exists()
    words = pc.called("python", "installer/package.py")[0]["words"]
    assert "--redist" in words
    real = [sys.executable, ROOT / words[1], *words[2:]]
    complaint = subprocess.run(real, cwd=pc.checkout, capture_output=True, text=True).stderr
    assert complaint.startswith(f"package.py: {pc.checkout}/build/msvc "), "only the made-up build is wrong"

    pc.run("test", "-R", "api|two words")
    assert pc.called("ctest")[0]["words"] == ["ctest", "--preset", "msvc", "-R", "api|two words"]
    assert not pc.called("git") + pc.called("python", "-m"), "nothing is installed twice"


def test_a_failed_step_stops_it_and_a_missing_tool_is_named_first(pc):
    assert "ended with status 8" in pc.run("all", status=2, STAND_IN_FAILS="ctest")
    assert pc.steps() == ["cmake --build", "ctest --preset"]
    (pc.folder / "bin/dotnet").unlink()
    assert "winget install Microsoft.DotNet.SDK.8" in pc.run("all", status=2)
    assert pc.calls == []


def test_a_model_is_looked_for_from_the_callers_folder(pc):
    pc.run("doctor", "零件 1.pt", "--json")
    (call,) = pc.called("sconce")
    assert (call["words"], call["folder"]) == (["sconce", "doctor", "零件 1.pt", "--json"], str(pc.folder))


@pytest.mark.parametrize(
    ("toolkit", "index", "wheel"), [("13.0", "cu130", "onnxruntime-gpu"), ("12.6", "cu126", "onnxruntime")]
)
def test_libtorch_and_onnx_runtime_follow_the_toolkit(pc, toolkit, index, wheel):
    pc.run("build", CUDA_PATH=pc.folder / "CUDA", CUDA_HOME="another toolkit", STAND_IN_CUDA=toolkit)
    assert pc.called("cmake", "--preset")[0]["environment"]["CUDA_HOME"] == str(pc.folder / "CUDA")
    assert pc.called("python", "-m", "pip")[0]["words"][-1] == f"https://download.pytorch.org/whl/{index}"
    assert pc.called("python", "-m", "pip")[1]["words"][-1].startswith(f"nvidia-cudnn-{index[:4]}==9.")
    assert f"-DSCONCE_ONNXRUNTIME={pc.folder}/App Data/sconce/{wheel}" in pc.called("cmake", "--preset")[0]["words"]


@pytest.mark.parametrize(("variables", "value"), [({}, False), ({"CI": "true"}, True)])
def test_warnings_are_errors_in_ci(pc, variables, value):
    pc.run("windows", **variables)
    assert [call["words"][-1] for call in pc.called("cmake", "--preset")] == [f"-DSCONCE_WERROR={value}"] * 2


def test_what_cannot_work_says_why(pc):
    assert "no LibTorch 2.11" in pc.run("build", status=2, CUDA_PATH=pc.folder / "CUDA", STAND_IN_CUDA="11.8")
    assert "MSVC has no ThreadSanitizer" in pc.run("threads", status=2)
