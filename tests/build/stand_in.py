"""Any Windows program that tools/dev.ps1 starts. It notes the call, and leaves what the script looks for next."""

import json
import os
import sys
from pathlib import Path

program, arguments = Path(sys.argv[0]), sys.argv[1:]
name = program.stem


def appear(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).unlink(missing_ok=True)
    Path(path).symlink_to(program.resolve())


with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
    print(
        json.dumps({"words": [name, *arguments], "folder": str(Path.cwd()), "environment": dict(os.environ)}), file=log
    )

if name == os.environ.get("STAND_IN_FAILS"):
    sys.exit(8)
if name == "vswhere":
    print(os.environ["STAND_IN_STUDIO"])
elif name == "cmd":
    print(f"** A banner\nPlatform={arguments[-1].split()[1]}\nVCPKG_ROOT=bundled")
elif name == "nvcc":
    print(f"nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release {os.environ['STAND_IN_CUDA']}, V0")
elif name == "git" and arguments[0] == "clone":
    appear(f"{arguments[-1]}/bootstrap-vcpkg.bat")
elif name == "bootstrap-vcpkg":
    appear(program.with_name("vcpkg.exe"))
elif name == "python" and arguments[:2] == ["-m", "venv"]:
    for made in ["python.exe", "pip.exe"]:
        appear(f"{arguments[-1]}/Scripts/{made}")
elif name == "cmake" and arguments[0] == "--build":
    for made in ["bin/sconce.exe", "bin/sconce.dll", "tests/api_tests.exe", "tests/recovery_tests.exe"]:
        appear(f"build/{arguments[2]}/{made}")
elif name == "dotnet" and arguments[0] == "pack":
    appear(f"{arguments[arguments.index('--output') + 1]}/Sconce.1.2.3.nupkg")
elif name == "python" and arguments[0] == "tools/setup/unpack_onnxruntime.py":
    Path(arguments[1]).mkdir()
elif name == "python" and arguments[0] == "installer/package.py":
    Path(arguments[arguments.index("--out") + 1]).mkdir(exist_ok=True)
