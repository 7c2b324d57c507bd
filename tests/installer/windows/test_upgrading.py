"""An upgrade either works, or leaves the old version as it was."""

import shutil

import pytest

from factory_pc import KEY, UNINSTALL_KEY, contents, wait_until
from wine import start


def assert_untouched(line, before):
    assert contents(line.root) == before
    assert line.values(KEY)["Version"] == line.values(UNINSTALL_KEY)["DisplayVersion"] == "0.0.1"
    assert "Inference works" in line.sconce("doctor").stdout


def test_it_replaces_the_old_files_and_keeps_the_users(line, packages):
    own = [line.root / "engine" / "acme_operators.dll", line.data / "models" / "划痕.pt"]
    for file in own:
        file.write_text("the user's")
    assert line.install(packages.working("0.0.2")) == 0
    assert (line.root / "share/sconce/README.md").read_text() == "0.0.2"
    assert [path.name for path in line.root.glob("only-*")] == ["only-0.0.2"]
    assert not (line.root / ".sconce-setup").exists()
    assert line.values(KEY)["Version"] == line.values(UNINSTALL_KEY)["DisplayVersion"] == "0.0.2"
    assert [file.read_text() for file in own] == ["the user's"] * 2


def test_it_keeps_the_folder_and_the_components_and_refuses_another_folder(pc, packages):
    setup = packages.failing()
    assert pc.install(setup, "/COMPONENTS=demo", r"/D=C:\视觉 软件") == 10
    before = contents(pc.elsewhere)
    assert pc.install(setup, r"/D=C:\Program Files\Sconce") == 22
    assert pc.install(setup) == 10
    assert (contents(pc.elsewhere), pc.root.exists()) == (before, False)


def test_a_version_that_fails_the_doctor_is_taken_back(line, packages):
    before = contents(line.root)
    assert line.install(packages.failing()) == 11
    assert "c10.dll is damaged" in line.log()
    assert_untouched(line, before)


def test_a_damaged_payload_leaves_the_old_version(line, packages, stick):
    before = contents(line.root)
    setup, payload = stick(packages.working("0.0.2"))
    (payload / "torch_cpu.dll").write_bytes(b"cut off")
    assert line.install(setup) == 23
    assert_untouched(line, before)


@pytest.mark.parametrize(("step", "file"), [("load", "bin/sconce.dll"), ("lock", "engine/torch_cpu.dll")])
def test_a_file_in_use_is_named_and_leaves_the_old_version(line, packages, tmp_path, step, file):
    before = contents(line.root)
    with line.host(tmp_path, step, line.root / file):
        assert line.install(packages.working("0.0.2")) == 24
    assert file.replace("/", "\\") + " is in use" in line.log()
    assert_untouched(line, before)


def test_the_next_run_undoes_an_upgrade_that_lost_its_power(line, packages, stick):
    before = contents(line.root)
    setup, payload = stick(packages.working("0.0.2"))
    with start(setup, "/S"):
        wait_until((line.root / ".sconce-setup" / "placing").exists)
        line.switch_off()
    line.switch_on()
    assert (line.root / ".sconce-setup" / "old" / "only-0.0.1").exists()
    shutil.rmtree(payload)  # so that this run does nothing else
    assert line.install(setup) == 23
    assert_untouched(line, before)


def test_installing_again_repairs_what_was_lost_or_changed(line, packages):
    before = contents(line.root)
    (line.root / "engine" / "c10.dll").unlink()
    (line.root / "bin" / "sconce.dll").write_text("changed")
    (line.root / "share/sconce/manifests/libtorch.sha256").unlink()
    assert line.install(packages.working("0.0.1")) == 0
    assert contents(line.root) == before


def test_a_second_installer_does_not_disturb_the_first(pc, packages):
    first, second = packages.working("0.0.1"), packages.working("0.0.2")
    with start(first, "/S") as running:
        wait_until(lambda: "Unpacking" in pc.log())
        assert pc.install(second) == 26
    assert (running.returncode, pc.values(KEY)["Version"]) == (0, "0.0.1")
