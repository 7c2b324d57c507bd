"""Programs on Windows' own .NET 8 take the NuGet package: a small host, and the whole C# suite."""

import shutil
from pathlib import Path

import pytest

from windows_dotnet import WindowsFeed, networks, runtimes
from wine import PARTS, windows_path, wine


@pytest.fixture(scope="module")
def feed(tmp_path_factory):
    return WindowsFeed(tmp_path_factory.mktemp("dotnet"))


@pytest.fixture(scope="module")
def built(feed):
    """The program as a single file, and the native library that the package gave it."""
    return feed.bundle(), feed.native


@pytest.fixture(scope="module")
def suite(feed):
    """The program that holds the C# tests, and its models."""
    built = runtimes.folder_of("Sconce.Tests", "net8.0")
    program = feed.bundle(built / "Sconce.Tests.dll")
    shutil.copy(built / "Sconce.dll", program.parent)  # one test reads it as a file
    return program, networks.write(feed.root / "产线 İı")


@pytest.fixture
def host(built, tmp_path):
    (tmp_path / "检测 程序").mkdir()
    return Path(shutil.copy(built[0], tmp_path / "检测 程序"))


def lines_of(host, part, **environment):
    masks = host.parent / "掩膜"
    masks.mkdir()
    run = wine(host, part["model"], part["image"], masks, environment=environment)
    system, *lines = run.stdout.splitlines() or [run.stderr]
    assert (run.returncode, "Windows" in system, ".NET 8." in system) == (0, True, True), run.stdout + run.stderr
    return lines


def assert_linuxs_masks(host, part, library, **environment):
    found = f"{part['region']['label']} {part['region']['area']}"
    assert lines_of(host, part, **environment) == [windows_path(library), found, found, "WorkerKilled", found, found]
    assert [mask.read_bytes() == part["mask"] for mask in (host.parent / "掩膜").iterdir()] == [True] * 4


@pytest.mark.parametrize("isolate", ["off", "on"], ids=["in-process", "isolated"])
def test_the_suite_passes(suite, installation, isolate):
    program, models = suite
    paths = {"SCONCE_HOME": installation.with_engine().root, "SCONCE_TEST_PRELOAD": PARTS / "managed_exceptions.dll"}
    run = wine(
        program, "suite", models, isolate, environment={name: windows_path(path) for name, path in paths.items()}
    )
    assert (run.returncode, run.stdout.endswith(" passed, 0 failed\n")) == (0, True), run.stdout + run.stderr
    print(run.stdout)


def test_the_packages_library_gives_linuxs_mask_before_and_after_the_worker_is_killed(built, host, installation, part):
    library = shutil.copy(built[1], host.parent)
    assert_linuxs_masks(host, part, library, SCONCE_HOME=windows_path(installation.with_engine().root))


def test_without_it_the_library_comes_from_where_the_installer_recorded(host, installation, part):
    key = ["HKLM\\SOFTWARE\\Sconce", "/f", "/reg:64"]
    wine("reg", "add", *key, "/v", "InstallDir", "/d", installation.with_engine().root)
    try:
        assert_linuxs_masks(host, part, installation.bin(64) / "sconce.dll")
    finally:
        wine("reg", "delete", *key)


def test_a_library_of_the_other_width_is_named(host, installation, part):
    library = shutil.copy(installation.bin(32) / "sconce.dll", host.parent / "sconce_native.dll")
    lines = lines_of(host, part, SCONCE_HOME=windows_path(installation.engine))
    assert lines[0].startswith("LibraryLoadException: ")
    assert lines[1] == f"  beside the application: {windows_path(library)}: it is 32-bit, and this process is 64-bit"
    assert f"  under SCONCE_HOME: {windows_path(installation.engine)}\\bin\\sconce.dll: no such folder" in lines
    assert "  in the installation: HKLM\\SOFTWARE\\Sconce\\InstallDir is not set" in lines
