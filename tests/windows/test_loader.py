"""What the Windows front library and worker load, and from where. false_engine.cpp stands in for the engine."""

import json
import shutil

import pytest

from wine import PARTS, Installation, windows_path, wine

IN_PROCESS = {"SCONCE_ISOLATE": "off"}
each_way = pytest.mark.parametrize(("bits", "environment"), [(64, IN_PROCESS), (64, {}), (32, IN_PROCESS)])


def about(installation, bits, *before, **more):
    status, text = installation.host(bits, *before, ("about",), **more)[-1]
    assert status == "ok", text
    return json.loads(text)


def programs_in(engine):
    return {file.rsplit("\\", 1)[1] for file in engine["loaded"] if file.endswith(".exe")}


@pytest.fixture
def ready(installation):
    return installation.with_false_engine()


@each_way
def test_the_engine_loads_with_the_cuda_parts_beside_it_and_no_window(ready, bits, environment):
    for name in ("torch_cuda.dll", "cudnn_graph64_9.dll", "unrelated.dll"):
        shutil.copy(PARTS / "leaf.dll", ready.engine / name)
    engine = about(ready, bits, environment=environment)["engine"]
    folder = windows_path(ready.engine) + "\\"
    own = [file.removeprefix(folder) for file in engine["loaded"] if file.startswith(folder) and file.endswith(".dll")]
    own = [name for name in own if "140" not in name]  # the worker's C++ runtime
    assert own == ["cudnn_graph64_9.dll", "torch_cuda.dll", "sconce_engine.dll", "middle.dll", "leaf.dll"]
    assert programs_in(engine) == ({"sconce-worker.exe"} if bits == 32 or not environment else {"host.exe"})
    assert not engine["has_window"]


@each_way
def test_a_dependency_of_a_dependency_is_named_and_never_taken_from_path_or_the_current_folder(
    ready, tmp_path, bits, environment
):
    shutil.move(ready.engine / "leaf.dll", tmp_path)
    report = about(ready, bits, environment=environment | {"WINEPATH": windows_path(tmp_path)}, cwd=tmp_path)
    assert f"leaf.dll, which middle.dll needs, is not in {windows_path(ready.engine)}" in report["engine_problem"]


def test_what_a_worker_loads_by_bare_name_does_not_come_from_path(ready, tmp_path):
    shutil.copy(PARTS / "leaf.dll", tmp_path / "decoy.dll")
    path = {"WINEPATH": windows_path(tmp_path)}
    # A host's own search order is its own business.
    assert about(ready, 64, environment=path | IN_PROCESS)["engine"]["finds_by_bare_name"]
    assert not about(ready, 64, environment=path, cwd=tmp_path)["engine"]["finds_by_bare_name"]


@pytest.mark.parametrize("file", ["middle.dll", "sconce_engine.dll", "sconce-worker.exe"])
def test_a_file_that_was_cut_off_is_named(ready, file):
    (ready.engine / file).write_bytes((ready.engine / file).read_bytes()[:1500])
    assert f"{file} is damaged" in about(ready, 32)["engine_problem"]


@pytest.mark.parametrize(
    ("source", "name", "ships_14_44", "moves"),
    [
        ("leaf.dll", "c10.dll", True, True),
        ("leaf.dll", "libiomp5md.dll", True, True),
        ("leaf.dll", "vcomp140.dll", True, False),
        ("runtime_29.dll", "msvcp140.dll", True, True),
        ("runtime_42.dll", "msvcp140.dll", False, False),
        ("runtime_42.dll", "msvcp140.dll", True, True),
        ("runtime_44.dll", "msvcp140.dll", True, False),
    ],
)
def test_the_engine_moves_to_a_worker_when_the_host_has_a_library_that_clashes(
    ready, tmp_path, source, name, ships_14_44, moves
):
    shutil.copy(PARTS / source, tmp_path / name)
    if not ships_14_44:
        (ready.engine / "msvcp140.dll").unlink()
    report = about(ready, 64, ("load", tmp_path / name), environment=IN_PROCESS)
    assert programs_in(report["engine"]) == {"sconce-worker.exe" if moves else "host.exe"}


@pytest.mark.parametrize("bits", [64, 32])
def test_a_library_beside_an_application_finds_the_engine_by_sconce_home_or_the_installers_record(
    ready, tmp_path, bits
):
    elsewhere = Installation(tmp_path / "application")
    home = windows_path(ready.root)
    problem = about(elsewhere, bits)["engine_problem"]
    assert f"not at {windows_path(elsewhere.engine)}\\sconce_engine.dll" in problem
    assert "SCONCE_HOME" in problem
    assert "must be a full path" in about(elsewhere, bits, environment={"SCONCE_HOME": "."})["engine_problem"]
    assert about(elsewhere, bits, environment={"SCONCE_HOME": home})["engine"]["middle"] == 1

    key = ["HKLM\\SOFTWARE\\Sconce", "/f", "/reg:64"]
    wine("reg", "add", *key, "/v", "InstallDir", "/d", home)
    try:
        assert about(elsewhere, bits)["engine"]["middle"] == 1
    finally:
        wine("reg", "delete", *key)
