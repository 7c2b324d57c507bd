"""Whatever ends a run, --resume makes it whole."""

import json
import resource
import shutil
import signal
import subprocess

import pytest

import archive
from archive import check_whole, draw, files_in, rows_in, started, wait_for_rows
from command import PROGRAM, sconce


@pytest.fixture(scope="module")
def finished(tmp_path_factory, bright):
    folder = tmp_path_factory.mktemp("finished")
    areas = archive.fill(folder / "in", 6)
    sconce("run", bright, "in", "--out", "out", cwd=folder)
    return folder, areas


@pytest.mark.linux
@pytest.mark.linux
def test_interrupts_and_kills_at_any_moment_lose_nothing(tmp_path, bright):
    areas, out = archive.fill(tmp_path / "in", 1500), tmp_path / "out"
    command = ["run", bright, tmp_path / "in", "--out", out, "--resume", "--options", "threads=1"]
    written = 0
    for stop, flags in [(signal.SIGINT, []), (signal.SIGKILL, ["--jobs", 16]), (signal.SIGTERM, ["--no-isolate"])]:
        with started(*command, *flags) as process:
            wait_for_rows(out, written + 20)
            process.send_signal(signal.SIGSTOP)
            assert "another sconce is writing" in sconce(*command, status=2).stderr
            process.send_signal(stop)
            process.send_signal(signal.SIGCONT)
            assert process.wait(60) == -stop
            assert stop == signal.SIGKILL or "--resume" in process.stderr.read()
        written = (out / "results.jsonl").read_bytes().count(b"\n")
        assert not json.loads((out / "run.json").read_text())["finished"]
    assert f"1500 ran and 0 failed, of which {1500 - written} now" in sconce(*command).stderr
    check_whole(out, areas)
    assert [row["name"] for row in rows_in(out)] == list(areas)


def test_what_a_power_cut_leaves_is_mended_from_any_working_folder(finished, tmp_path, bright):
    folder, areas = finished
    out = shutil.copytree(folder / "out", tmp_path / "out")
    found, lines = rows_in(out), (out / "results.jsonl").read_bytes().splitlines(keepends=True)
    (out / "results.jsonl").write_bytes(b"".join([*lines[:3], bytes(40) + b"\n", lines[4], lines[5][:-1]]))
    (out / found[1]["mask"]).write_bytes(b"")
    (out / "masks/day 00/.sconce-1-1.partial").write_bytes(b"\x89PN")
    (out / "results.csv").write_text("file,na")
    assert "of which 3 now" in sconce("run", bright, ".", "--out", out, "--resume", cwd=folder / "in").stderr
    check_whole(out, areas)
    assert rows_in(out)[:3] == found[::2]
    assert all((folder / row["file"].removeprefix("Z:")).is_file() for row in rows_in(out))


@pytest.mark.linux
@pytest.mark.linux
def test_a_results_file_that_cannot_grow_ends_on_a_whole_row(tmp_path, bright):
    areas, out = archive.fill(tmp_path / "in", 300), tmp_path / "out"
    command = ["run", bright, tmp_path / "in", "--out", out]
    run = sconce(*command, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    assert "File too large" in run.stderr
    assert f"Stopped after {len(rows_in(out))} rows" in run.stderr
    sconce(*command, "--resume")
    check_whole(out, areas)


@pytest.mark.linux
@pytest.mark.linux
def test_a_full_disk_stops_the_run_and_blames_no_input(tmp_path, bright):
    areas = archive.fill(tmp_path / "in", 100)
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=200k tmpfs disk || exit 77; "$@"; status=$?; cp -r disk out; exit $status'
    command = ["unshare", "-rm", "sh", "-c", script, "sh", PROGRAM, "run", bright, "in", "--out", "disk"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    if run.returncode == 77 or run.stderr.startswith("unshare:"):
        pytest.skip("this user cannot mount a small disk")
    assert (run.returncode, "No space left on device" in run.stderr) == (2, True), run.stderr
    # There may be no row at all, if later images fill the disk while the first is still running.
    assert {row["status"] for row in rows_in(tmp_path / "out")} <= {"ok"}
    assert not list(tmp_path.rglob("*.partial"))
    sconce("run", bright, "in", "--out", "out", "--resume", cwd=tmp_path)
    check_whole(tmp_path / "out", areas)


def test_another_model_or_setting_is_refused_and_nothing_changes(finished, tmp_path, bright):
    folder, _ = finished
    before = files_in(folder / "out")
    other = archive.save_model(tmp_path / "bright.pt", labels=["a", "b"])
    (tmp_path / "rules.json").write_text('{"fail_if": [{"label": "b"}]}')
    options = f"self_check=off;deterministic=on;rules={tmp_path}/rules.json"
    changed = ["model's SHA-256", "recipe's SHA-256", "labels", "overlays is true, not false", "determin", "rules"]
    for arguments, words in [
        ([other, "in", "--overlays", "--options", options], changed),
        ([bright, "in", "--shard", "0/2"], ["it was not a shard"]),
        ([bright, "."], ["its inputs were under"]),
    ]:
        said = sconce("run", *arguments, "--out", "out", "--resume", status=2, cwd=folder).stderr
        assert [word for word in words if word not in said] == [], said
    assert files_in(folder / "out") == before


def test_an_error_stays_until_retry_or_a_change_and_new_files_join_in(tmp_path, bright):
    areas = {"a.png": 1, "b.png": 2, "A.png": 3}
    command = ["run", bright, tmp_path / "in", "--out", tmp_path / "out", "--resume"]
    draw(tmp_path / "in/a.png", 1)
    (tmp_path / "in/b.png").touch()
    sconce(*command, status=1)
    draw(tmp_path / "in/A.png", areas["A.png"])
    assert "2 ran and 1 failed, of which 1 now" in sconce(*command, status=1).stderr
    assert "2 ran and 1 failed, of which 1 now" in sconce(*command, "--retry", status=1).stderr
    draw(tmp_path / "in/b.png", areas["b.png"])
    assert "3 ran and 0 failed, of which 1 now" in sconce(*command).stderr
    check_whole(tmp_path / "out", {"a.png": 1, "b.png": 2, "A.png~2": 3})


def test_overwrite_removes_the_earlier_runs_files_and_no_others(finished, tmp_path, bright):
    out = shutil.copytree(finished[0] / "out", tmp_path / "out")
    for name in ("masks/mine.png", "eval/mine.png", "report/1.png"):
        draw(out / name, 1)
    (out / "report.html").write_text("stale")
    draw(tmp_path / "new.png", 9)
    with (out / "results.jsonl").open("a") as file:
        file.write('{"mask": "masks/../../new.png"}\n')
    sconce("run", bright, tmp_path / "new.png", "--out", out, "--overwrite")
    for name in ("masks/mine.png", "eval/mine.png"):
        (out / name).unlink()
    check_whole(out, {"new.png": 9})


def test_another_programs_results_are_not_overwritten(tmp_path, bright):
    (tmp_path / "results.csv").write_text("epoch,loss\n")
    for flags in ([], ["--resume"]):
        assert "already holds results" in sconce("run", bright, ".", "--out", tmp_path, *flags, status=2).stderr
    assert files_in(tmp_path) == {"results.csv": b"epoch,loss\n"}
