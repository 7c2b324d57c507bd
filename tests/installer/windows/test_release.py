"""What package.py writes, signed with a test certificate, from its installation to its removal."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import demo_answers
from cmake_build import CHECKOUT
from factory_pc import CMAKE_KEY, KEY, UNINSTALL_KEY, contents
from wine import BUILDS, PARTS, wine

SIGNER = """#!/bin/sh -e
osslsigncode sign -certs "${0%/*}/test.pem" -key "${0%/*}/test.key" -in "$1" -out "$1.signed" >/dev/null
mv "$1.signed" "$1"
"""


@pytest.fixture(scope="module")
def release(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=Test -addext extendedKeyUsage=codeSigning"
    subprocess.run([*request.split(), "-keyout", "test.key", "-out", "test.pem"], cwd=folder, check=True)
    (folder / "sign").write_text(SIGNER)
    (folder / "sign").chmod(0o755)
    command = [sys.executable, CHECKOUT / "installer/package.py", "windows", "--x64", BUILDS[64], "--x86", BUILDS[32]]
    subprocess.run([*command, "--nupkg", packages.feed.package, "--sign", "sign"], cwd=folder, check=True)
    return folder / "dist"


def only(folder, pattern):
    (file,) = folder.glob(pattern)
    return file


def is_signed(file, release):
    command = ["osslsigncode", "verify", "-CAfile", release.parent / "test.pem", "-in", file]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def test_it_upgrades_an_older_version_serves_a_csharp_program_and_leaves_only_its_logs(
    line, packages, release, tmp_path
):
    zipfile.ZipFile(only(release, "*-cpu.zip")).extractall(tmp_path / "U 盘")
    assert line.install(only(tmp_path / "U 盘", "*-setup.exe")) == 0, line.log()
    assert line.values(KEY)["Version"] == packages.x64.version
    assert "Inference works" in line.sconce("doctor").stdout
    demo = line.root / "share/sconce/demo"
    for model in ("demo.pt", "demo.onnx"):
        assert demo_answers.in_rows(line.sconce("run", demo / model, demo / "samples").stdout) == demo_answers.DEFECTS

    host = packages.feed.bundle()
    (host.parent / "sconce_native.dll").write_bytes(packages.feed.native.read_bytes())
    said = wine(host, demo / "demo.pt", demo / "samples/pitted.png", tmp_path).stdout.splitlines()
    assert [words.split()[0] for words in said[2:]] == ["pit", "pit", "WorkerKilled", "pit", "pit"], said

    own = [file for file in line.root.rglob("*sconce*") if file.suffix in (".dll", ".exe")]
    assert len(own) == 9
    assert [file.name for file in own if not is_signed(file, release)] == []
    assert not set(contents(line.root).values()) & set(contents(PARTS).values()) - {False}

    assert line.uninstall() == 0
    assert (line.root.exists(), line.menu.exists()) == (False, False)
    assert [line.values(key) for key in (KEY, UNINSTALL_KEY, CMAKE_KEY)] == [None] * 3
    left = {name for name, is_file in contents(line.data).items() if is_file}
    assert left == {"logs/setup.log", "logs/doctor.txt", "logs/doctor-before-upgrade.txt"}


def test_the_installer_without_libtorch_replaces_a_full_one_and_runs_onnx_models_in_under_60_mb(
    line, release, tmp_path
):
    assert line.install(Path(shutil.copy(only(release, "*-onnx-setup.exe"), tmp_path))) == 0, line.log()
    files = [file for file in line.root.rglob("*") if file.is_file()]
    assert not {"c10.dll", "torch_cpu.dll", "demo.pt"} & {file.name for file in files}
    assert sum(file.stat().st_size for file in files) < 60e6
    demo = line.root / "share/sconce/demo"
    assert demo_answers.in_rows(line.sconce("run", demo / "demo.onnx", demo / "samples").stdout) == demo_answers.DEFECTS
    assert (line.uninstall(), line.root.exists()) == (0, False)


def test_the_installer_and_the_nuget_packages_libraries_are_signed(release, packages, tmp_path):
    zipfile.ZipFile(only(release, "*.nupkg")).extractall(tmp_path)
    files = [*release.glob("*-setup.exe"), *tmp_path.rglob("*.dll")]
    assert [is_signed(file, release) for file in files] == [True] * 7
    assert not is_signed(packages.failing(), release)


def test_the_archive_is_under_150_mb(release):
    assert only(release, "*-cpu.zip").stat().st_size < 150e6


def test_each_binary_from_msvc_has_its_symbols_apart(release):
    names = {"sconce", "sconce_cli", "sconce_engine", "sconce_engine_onnx", "sconce_flat", "sconce-worker"}
    names |= {"x86/sconce", "x86/sconce_flat"} if "msvc" in BUILDS[32].name else set()
    assert set(zipfile.ZipFile(only(release, "*-symbols.zip")).namelist()) - {"x86/"} == {
        f"{name}.pdb" for name in names
    }
