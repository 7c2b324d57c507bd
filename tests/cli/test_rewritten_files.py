"""Files that were written again while no run was there to see it."""

import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from archive import check_whole, draw, rows_in, started, wait_for_rows
from command import sconce


def redraw_unseen(path, length):
    """Its size and its time stay the same."""
    before = path.stat()
    draw(path, length)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_resume_replaces_the_row_of_a_changed_file_and_no_other(tmp_path, bright):
    areas = {"a.bmp": 1, "b.bmp": 2, "c.bmp": 3}
    for name, area in areas.items():
        draw(tmp_path / "in" / name, area)
    command = ["run", bright, tmp_path / "in", "--out", tmp_path / "out", "--resume"]
    sconce(*command)
    sconce("report", tmp_path / "out")
    shutil.move(shutil.copy(tmp_path / "in/a.bmp", tmp_path / "copy"), tmp_path / "in/a.bmp")
    redraw_unseen(tmp_path / "in/b.bmp", 40)
    shutil.rmtree(tmp_path / "out/report")
    assert "b.bmp was written again after it ran" in sconce("report", tmp_path / "out").stderr
    shutil.rmtree(tmp_path / "out/report")
    (tmp_path / "out/report.html").unlink()
    assert "3 ran and 0 failed, of which 1 now" in sconce(*command).stderr
    check_whole(tmp_path / "out", areas | {"b.bmp": 40})


def test_rows_without_a_version_go_by_the_files_times(tmp_path, bright):
    out = tmp_path / "out"
    for name in ("a.png", "b.png"):
        draw(tmp_path / "in" / name, 1)
    command = ["run", bright, tmp_path / "in", "--out", out, "--resume"]
    sconce(*command)
    rows, record = rows_in(out), json.loads((out / "run.json").read_text())
    for row in rows:
        del row["file_version"]
    del record["watched"]
    (out / "run.json").write_text(json.dumps(record))
    (out / "results.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    draw(tmp_path / "in/b.png", 2)
    os.utime(tmp_path / "in/b.png", (0, (out / "results.jsonl").stat().st_mtime + 1))
    assert "of which 1 now" in sconce(*command).stderr
    check_whole(out, {"a.png": 1, "b.png": 2})


@pytest.mark.linux
@pytest.mark.linux
def test_a_watched_file_keeps_a_row_for_each_part_and_the_last_is_judged(tmp_path, bright):
    slot, out = tmp_path / "images/slot.bmp", tmp_path / "out"
    command = ["run", bright, slot.parent, "--out", out, "--resume", "--shard", "0/1"]
    draw(slot, 1)
    draw(slot.with_name("still.bmp"), 9)
    for rows in (2, 4):
        with started(*command, "--watch", "--settle", 0.1) as process:
            wait_for_rows(out, max(2, rows - 1))
            if rows == 4:
                draw(slot, 3)
                wait_for_rows(out, rows)
            process.terminate()
            assert process.wait(60) == 0
        redraw_unseen(slot, rows)
    sconce(*command)
    areas = {"slot.bmp": 1, "slot.bmp~2": 2, "slot.bmp~3": 3, "slot.bmp~4": 4, "still.bmp": 9}
    check_whole(out, areas)
    sconce("merge", out, "--out", tmp_path / "all")
    assert [row["name"] for row in rows_in(tmp_path / "all")] == list(areas)

    shutil.copytree(slot.parent, tmp_path / "masks")
    found = json.loads(sconce("eval", tmp_path / "all", "--json").stdout)
    assert [(image["name"], image["iou"]) for image in found["images"]] == [("slot.bmp", 1), ("still.bmp", 1)]
    assert "have a later row: 3 rows" in found["notes"][0]
    assert "lacks pictures of 3 images" in sconce("report", out).stderr
    copies = [np.asarray(Image.open(file)) for file in out.glob("report/pictures/*.jpg")]
    assert sorted((copy[0, :, 0] > 127).sum() for copy in copies) == [4, 9]
