"""The uninstaller removes what Sconce installed, and nothing else."""

import pytest

from factory_pc import CMAKE_KEY, KEY, UNINSTALL_KEY, contents, exit_code, wait_until


@pytest.fixture
def installed(pc, packages):
    assert pc.install(packages.failing()) == 10
    return pc


def test_the_registered_command_removes_sconce_and_keeps_models_and_logs(installed):
    own = [installed.data / "models" / "划痕.pt", installed.data / "logs" / "line.log"]
    for file in own:
        file.write_text("the user's")
    command = installed.values(UNINSTALL_KEY)["QuietUninstallString"]
    assert command == r'"C:\Program Files\Sconce\uninstall-sconce.exe" /S'
    exit_code(installed.root / "uninstall-sconce.exe", "/S")
    wait_until(lambda: installed.log().endswith("exit code 0\n"))
    assert (installed.root.exists(), installed.menu.exists()) == (False, False)
    assert [installed.values(key) for key in (KEY, UNINSTALL_KEY, CMAKE_KEY)] == [None] * 3
    assert [file.read_text() for file in own] == ["the user's"] * 2


def test_a_users_file_inside_the_installation_stays(installed):
    (installed.root / "share/sconce/demo/mine.pt").write_text("the user's")
    assert installed.uninstall() == 0
    assert [name for name, is_file in contents(installed.root).items() if is_file] == ["share/sconce/demo/mine.pt"]


def test_nothing_is_removed_while_a_file_is_in_use(installed, tmp_path):
    before = contents(installed.root)
    with installed.host(tmp_path, "load", installed.root / "bin" / "sconce.dll"):
        assert installed.uninstall() == 24
    assert contents(installed.root) == before
    assert installed.values(UNINSTALL_KEY)


def test_a_damaged_manifest_reaches_nothing_outside(installed):
    outside = installed.drive / "outside.txt"
    outside.write_text("the user's")
    with (installed.root / "share/sconce/manifests/demo.sha256").open("a") as manifest:
        manifest.write("".join(f"{'0' * 64}  {name}\n" for name in ("../../outside.txt", "C:/outside.txt", "bin", "")))
    assert installed.uninstall() == 0
    assert (outside.read_text(), contents(installed.root)) == ("the user's", {})
