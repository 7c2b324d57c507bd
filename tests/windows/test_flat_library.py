"""sconce_flat.dll in a Windows program that lies in another folder, and loads it with plain LoadLibrary."""

import json
import shutil

import pytest

import flat_program
import stations
from wine import BUILDS, windows_path, wine

LABELS = ["背景", "划痕", "凹坑"]


@pytest.fixture(params=BUILDS)
def bits(request):
    return request.param


@pytest.fixture
def run(installation, part, tmp_path, bits):
    """The host is given its DLL by a narrow path, so this installation has an ASCII name."""
    installation.root = installation.with_engine().root.rename(tmp_path / "Sconce")
    library = shutil.copy(BUILDS[bits] / "bin" / "sconce_flat.dll", installation.bin(bits))
    model = shutil.copy(part["model"], tmp_path / "划痕.pt")
    model.with_suffix(".sconce.json").write_text(json.dumps(stations.DEMO_RECIPE | {"labels": LABELS}))

    def run_host(code_page=65001, encoding="utf-8"):
        arguments = flat_program.arguments(tmp_path, windows_path(model).encode(encoding), code_page)
        program = BUILDS[bits] / "tests" / "plugins" / "flat_host.exe"
        variables = {"SCONCE_ISOLATE": "on"}
        return wine(program, windows_path(library), *arguments, environment=variables, encoding=encoding).stdout

    return run_host


@pytest.mark.parametrize(("code_page", "encoding"), [(65001, "utf-8"), (936, "gbk")])
def test_it_gives_pytorchs_mask_and_text_in_the_hosts_code_page(run, tmp_path, code_page, encoding):
    flat_program.check(run(code_page, encoding), tmp_path, LABELS)


def test_text_in_another_code_page_is_named_for_what_it_is(run):
    assert "open 1 the text is not in code page 65001" in run(65001, "gbk")


def test_it_loads_without_the_front_library_and_says_what_is_wrong(run, installation, bits):
    front = installation.bin(bits) / "sconce.dll"
    front.unlink()
    assert f"open 20 {windows_path(front)} is missing" in run()
    shutil.copy(BUILDS[96 - bits] / "bin" / "sconce.dll", front)
    assert f"is not a {bits}-bit library" in run()
    shutil.copy(BUILDS[bits] / "bin" / "sconce_flat.dll", front)
    assert "lacks sconce_last_error" in run()
