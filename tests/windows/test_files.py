"""The Windows binaries as files. These tests need no Wine."""

import re
import subprocess
from pathlib import Path

import pytest

from driver import ROOT
from wine import BUILDS, MSVC

PINNED = (Path(__file__).parents[1] / "capi" / "abi.txt").read_text().splitlines()
FUNCTIONS = sorted(line for line in PINNED if re.fullmatch(r"sconce_\w+", line))
VERSION = re.search(r"project\(Sconce VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[1]
FRONT = [(bits, f"bin/{name}.dll") for bits in BUILDS for name in ("sconce", "sconce_flat")]
ENGINE = ["bin/sconce.exe", "engine/sconce-worker.exe", "engine/sconce_engine.dll", "engine/sconce_engine_onnx.dll"]
ENGINE = [(64, file) for file in ENGINE if BUILDS[64] == MSVC]
SYSTEM = {f"{name}.dll" for name in ["advapi32", "bcrypt", "cfgmgr32", "kernel32", "msvcrt", "shell32"]}


def names(option, field, file):
    text = subprocess.run(["llvm-readobj", option, file], check=True, capture_output=True, text=True).stdout
    return sorted(re.findall(rf"^ *{field}: (\S+)", text, re.MULTILINE))


@pytest.mark.parametrize("bits", BUILDS)
def test_the_dll_and_its_import_files_have_the_pinned_functions_undecorated(bits):
    build = BUILDS[bits]
    assert names("--file-headers", "AddressSize", build / "bin/sconce.dll") == [f"{bits}bit"]
    assert names("--coff-exports", "Name", build / "bin/sconce.dll") == FUNCTIONS
    assert (build / "lib/sconce.def").read_text().split() == ["LIBRARY", "sconce.dll", "EXPORTS", *FUNCTIONS]
    # A 32-bit linker knows a __cdecl function by its name after an underscore.
    prefix = {64: "__imp_", 32: "__imp__"}[bits]
    symbols = names("--symbols", "Symbol", build / "lib/sconce.lib")
    assert [symbol for symbol in symbols if symbol.startswith("__imp_")] == [prefix + name for name in FUNCTIONS]


@pytest.mark.parametrize("bits", BUILDS)
def test_the_flat_dll_has_its_headers_functions_undecorated_and_does_not_import_sconce(bits):
    file, header = BUILDS[bits] / "bin/sconce_flat.dll", (ROOT / "plugins/flat/sconce_flat.h").read_text()
    assert names("--coff-exports", "Name", file) == sorted(re.findall(r"\nSCONCE_FLAT (\w+)\(", header))
    assert "sconce.dll" not in names("--coff-imports", "Name", file)


def imports(file):
    return {name.lower() for name in names("--coff-imports", "Name", file) if not name.startswith("api-ms-win-crt-")}


@pytest.mark.parametrize(("bits", "file"), FRONT)
def test_a_front_library_needs_only_what_every_windows_has_and_nothing_for_a_network(bits, file):
    assert {"kernel32.dll"} <= imports(BUILDS[bits] / file) <= SYSTEM


@pytest.mark.parametrize(("bits", "file"), FRONT + ENGINE)
def test_a_binary_states_its_version_and_name(bits, file):
    content = (BUILDS[bits] / file).read_bytes()
    resource = content[content.rindex("VS_VERSION_INFO".encode("utf-16-le")) :][:1024].decode("utf-16-le", "replace")
    assert re.search(f"FileVersion\0+{re.escape(VERSION)}\0", resource)
    assert re.search(f"OriginalFilename\0+{re.escape(Path(file).name)}\0", resource)


if ENGINE:

    def test_the_engines_folder_has_all_that_windows_lacks_and_only_what_is_loaded():
        """The parts of the C++ runtime are shipped together, and libraries of operators import torch.dll."""
        files = {file.name.lower(): file for file in (MSVC / "engine").glob("*.dll")}
        loaded = {name for file in files.values() for name in imports(file)}
        # Wine has more than a new Windows, so running proves nothing here.
        system = "dbghelp imagehlp iphlpapi netapi32 psapi user32 userenv wintrust ws2_32 wsock32"
        assert loaded - files.keys() <= SYSTEM | {f"{name}.dll" for name in system.split()}
        spare = {name for name in files.keys() - loaded if not name.startswith(("msvcp140_", "vcruntime140_"))}
        assert spare == {"sconce_engine.dll", "sconce_engine_onnx.dll", "torch.dll"}

    @pytest.mark.parametrize("file", ["bin/sconce.exe", "engine/sconce-worker.exe"])
    def test_a_program_has_its_cpp_runtime_beside_it(file):
        beside = {part.name for part in (MSVC / file).parent.glob("*.dll")}
        assert {"msvcp140.dll"} <= imports(MSVC / file) - SYSTEM <= beside

    @pytest.mark.parametrize(
        ("bits", "file"), [(bits, file) for bits, file in FRONT + ENGINE if "msvc" in BUILDS[bits].name]
    )
    def test_a_binary_names_its_pdb_without_the_builders_folders(bits, file):
        (name,) = names("--coff-debug-directory", "PDBFileName", BUILDS[bits] / file)
        assert name in [pdb.name for pdb in (BUILDS[bits] / file).parent.glob("*.pdb")]
