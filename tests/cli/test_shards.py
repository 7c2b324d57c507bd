"""--shard, merge, and the scripts that a scheduler runs."""

import json
import os
import shutil
import subprocess
from collections import Counter

import pytest
import yaml

import archive
from archive import check_whole, rows_in
from command import PROGRAM, sconce
from driver import ROOT

CLUSTER = ROOT / "examples" / "cluster"


def shard_of(name, count):
    """As docs/command-line.md gives it."""
    value = 0xCBF29CE484222325
    for byte in name.encode().lower():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
        value = (value ^ value >> 33) * factor % 2**64
    return (value ^ value >> 33) % count


@pytest.fixture(scope="module")
def sharded(tmp_path_factory, bright):
    """Three machines: a Slurm task, one with the images mounted elsewhere, and one with a list in another order."""
    folder = tmp_path_factory.mktemp("sharded")
    areas = archive.fill(folder / "in", 150)
    variables = {"SLURM_ARRAY_TASK_ID": "0", "SLURM_ARRAY_TASK_MAX": "2", "SCONCE": str(PROGRAM)}
    subprocess.run(
        ["bash", CLUSTER / "slurm-run.sh", bright, "in", "shards"], cwd=folder, env=os.environ | variables, check=True
    )
    shutil.copytree(folder / "in", folder / "mount/images")
    sconce("run", bright, "images", "--shard", "1/3", "--out", folder / "shards/1", cwd=folder / "mount")
    listing = "\n".join(f"in/{name}" for name in reversed(areas))
    sconce("run", bright, "-", "--shard", "2/3", "--out", "shards/2", input=listing, cwd=folder)
    return folder, areas


@pytest.fixture
def shards(sharded, tmp_path):
    return shutil.copytree(sharded[0] / "shards", tmp_path / "shards")


def edit_record(folder, change):
    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(change(record)))


def test_every_machine_splits_by_the_documented_rule(sharded):
    folder, areas = sharded
    for index in range(3):
        names = sorted(row["name"] for row in rows_in(folder / f"shards/{index}"))
        assert names == [name for name in areas if shard_of(name, 3) == index]
    sizes = Counter(shard_of(f"{number:06}.png", 8) for number in range(80_000))
    assert [abs(sizes[index] - 10_000) < 400 for index in range(8)] == [True] * 8, "four standard deviations"


def test_merged_shards_are_as_one_run_would_be(sharded, shards, tmp_path):
    folder, areas = sharded
    out = tmp_path / "all"
    assert "3 of 3 shards, in which 150 ran and 0 failed" in sconce("merge", shards, "--out", out).stderr
    assert "--overwrite" in sconce("merge", shards, "--out", out, status=2).stderr
    sconce("merge", *shards.iterdir(), "--out", out, "--overwrite")
    shutil.rmtree(shards)
    check_whole(out, areas)
    assert [row["name"] for row in rows_in(out)] == list(areas)
    record = json.loads((out / "run.json").read_text())
    assert (record["working_directory"].removeprefix("Z:"), record["shard"], record["finished"]) == (
        str(folder),
        None,
        True,
    )
    assert all((folder / row["file"].removeprefix("Z:")).is_file() for row in rows_in(out))


def test_missing_shards_are_named_and_one_machine_can_make_up_for_them(sharded, shards, tmp_path, bright):
    folder, areas = sharded
    out = tmp_path / "all"
    assert "missing: shards 0, 2 of 3" in sconce("merge", shards / "1", "--out", out, status=2).stderr
    assert "missing: shards 1-2 of 3" in sconce("merge", shards / "0", "--out", out, status=2).stderr
    assert not out.exists()
    shutil.rmtree(shards / "1")
    assert "missing: shard 1 of 3" in sconce("merge", shards, "--out", out, "--partial", status=1).stderr
    sconce("run", bright, "in", "--out", out, "--resume", cwd=folder)
    check_whole(out, areas)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record | {"finished": False}, "has not finished"),
        (lambda record: record | {"inputs": {"count": 151, "digest": ""}}, "found other inputs"),
        (lambda record: record | {"model": record["model"] | {"precision": "fp16"}}, "precision is"),
        (lambda record: record | {"shard": {"index": 1, "count": 4}}, "shards, not of"),
        (lambda record: record | {"shard": {"index": 0, "count": 3}}, "both are shard 0"),
        (lambda record: record | {"format": 2}, "has format 2"),
        (lambda record: [record], "is damaged"),
    ],
)
def test_shards_that_do_not_belong_together_are_refused(shards, tmp_path, change, message):
    edit_record(shards / "1", change)
    assert message in sconce("merge", shards, "--out", tmp_path / "all", status=2).stderr


def test_a_shard_that_was_copied_only_in_part_is_refused(shards, tmp_path):
    rows_file = shards / "2/results.jsonl"
    rows_file.write_bytes(rows_file.read_bytes()[:-10])
    assert "149 rows for 150 inputs" in sconce("merge", shards, "--out", tmp_path / "all", status=2).stderr
    (shards / "2" / json.loads(rows_file.read_text().splitlines()[0])["mask"]).unlink()
    assert "lack a file: 1" in sconce("merge", shards, "--out", tmp_path / "all", status=2).stderr


def test_a_shard_with_no_inputs_succeeds(tmp_path, bright):
    archive.draw(tmp_path / "a.png", 1)
    sconce("run", bright, "a.png", "--shard", f"{1 - shard_of('a.png', 2)}/2", "--out", "out", cwd=tmp_path)
    assert rows_in(tmp_path / "out") == []
    assert json.loads((tmp_path / "out/run.json").read_text())["finished"]


@pytest.mark.parametrize(("model", "status"), [("model.pt", 0), ("misplaced.pt", 2)])
def test_a_kubernetes_pod_succeeds_despite_a_bad_file_but_not_without_its_model(tmp_path, bright, model, status):
    shutil.copy(bright, tmp_path / model)
    names = [*archive.fill(tmp_path / "images", 20), "bad.png"]
    (tmp_path / "images/bad.png").touch()
    job = yaml.safe_load((CLUSTER / "kubernetes-run.yaml").read_text())["spec"]
    (container,) = job["template"]["spec"]["containers"]
    index = shard_of("bad.png", job["completions"])
    variables = {entry["name"]: entry["value"] for entry in container["env"]}
    variables |= {"JOB_COMPLETION_INDEX": str(index), "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    command = [*container["command"], container["args"][0].replace("/data/", "./")]
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | variables, check=False).returncode == status
    if status == 0:
        ours = sorted(name for name in names if shard_of(name, job["completions"]) == index)
        assert [row["name"] for row in rows_in(tmp_path / f"shards/{index}")] == ours
        assert len(ours) > 1
