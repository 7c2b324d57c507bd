"""What package.py writes, signed with a test certificate, from its installation to its removal."""

import subprocess
import sys
import zipfile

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
    assert demo_answers.in_rows(line.sconce("run", demo / "demo.pt", demo / "samples").stdout) == demo_answers.DEFECTS

    host = packages.feed.bundle()
    (host.parent / "sconce_native.dll").write_bytes(packages.feed.native.read_bytes())
    said = wine(host, demo / "demo.pt", demo / "samples/pitted.png", tmp_path).stdout.splitlines()
    assert [words.split()[0] for words in said[2:]] == ["pit", "pit", "WorkerKilled", "pit", "pit"], said

    own = [file for file in line.root.rglob("*sconce*") if file.suffix in (".dll", ".exe")]
    assert len(own) == 8
    assert [file.name for file in own if not is_signed(file, release)] == []
    assert not set(contents(line.root).values()) & set(contents(PARTS).values()) - {False}

    assert line.uninstall() == 0
    assert (line.root.exists(), line.menu.exists()) == (False, False)
    assert [line.values(key) for key in (KEY, UNINSTALL_KEY, CMAKE_KEY)] == [None] * 3
    left = {name for name, is_file in contents(line.data).items() if is_file}
    assert left == {"logs/setup.log", "logs/doctor.txt", "logs/doctor-before-upgrade.txt"}


def test_the_installer_and_the_nuget_packages_libraries_are_signed(release, packages, tmp_path):
    zipfile.ZipFile(only(release, "*.nupkg")).extractall(tmp_path)
    files = [only(release, "*-setup.exe"), *tmp_path.rglob("*.dll")]
    assert [is_signed(file, release) for file in files] == [True] * 6
    assert not is_signed(packages.failing(), release)


def test_the_archive_is_under_150_mb(release):
    assert only(release, "*-cpu.zip").stat().st_size < 150e6


def test_each_binary_from_msvc_has_its_symbols_apart(release):
    names = {"sconce", "sconce_cli", "sconce_engine", "sconce_flat", "sconce-worker"}
    assert set(zipfile.ZipFile(only(release, "*-symbols.zip")).namelist()) == {f"{name}.pdb" for name in names}
