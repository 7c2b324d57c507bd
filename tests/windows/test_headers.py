"""The public headers, in the language modes that a Visual Studio 2019 project has, and on a Chinese PC."""

import json
import shlex
import subprocess

import pytest

from driver import ROOT
from wine import MSVC

C_HEADERS = ["sconce/sconce.h", "sconce_flat.h"]


@pytest.mark.parametrize(
    ("mode", "headers"),
    [("/TC", C_HEADERS), ("/TP /std:c++14", C_HEADERS), ("/TP /std:c++17 /EHsc", ["sconce/sconce.hpp"])],
    ids=["C", "C++14", "C++17"],
)
def test_they_compile_after_windows_h_without_a_warning(tmp_path, mode, headers):
    cl = shlex.split(json.loads((MSVC / "compile_commands.json").read_text())[0]["command"])[0]
    (tmp_path / "host.c").write_text("".join(f"#include <{name}>\n" for name in ["windows.h", *headers]))
    command = [cl, "/nologo", "/c", "/W4", "/WX", "/source-charset:.936", *mode.split(), "host.c"]
    command += [f"-I{ROOT / folder}" for folder in ("include", "plugins/flat")]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout
