"""Frames that failed are kept without loss, within a size, and replay to the same result."""

import json
import os
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import reference
from cameras import BAYER, CODES, YUV, Shot, depth_of
from command import DEMO, SAMPLES, eventually, rows, sconce
from driver import FORMATS, Frame, SconceError
from faulty import Looping
from line import PIT, WHITE, Drawn, Graded, Host, Model, drawn, packed, part

PITTED = part((PIT, 1, 1, 3, 3))
ALWAYS = reference.recipe("classify", color="gray", width=8, height=8) | {"rules": {"fail_if": [{}]}}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "不良 parts" / "today"


@pytest.fixture
def no_pits(save):
    return save(Drawn(), drawn({"fail_if": [{"label": "pit"}]}))


def saved(folder):
    """Each frame's record by its tag, oldest first."""
    records = [json.loads(path.read_text()) for path in sorted(folder.glob("sconce-*-tag*.json"))]
    assert [record["file"] for record in records] == [
        path.name for path in sorted(folder.glob("sconce-*-tag*[0-9].tif"))
    ]
    return {record["tag"]: record for record in records}


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def answer(result):
    reasons = [{key: reason[key] for key in ("rule", "text", "item")} for reason in result["reasons"]]
    return {key: result.get(key) for key in ("width", "height", "verdict", "classes", "regions")} | {"why": reasons}


def shots(rng):
    """Each frame as a camera sends it, the same without padding, and what a viewer should show."""
    for name in CODES:
        shot = Shot.random(rng, name, 22 if name in YUV else 21, 13)
        view = shot.samples[..., int(name.endswith("UYVY"))] if name in YUV else shot.samples
        view = (view if name in BAYER or name in YUV else shot.seen()) >> depth_of(name) - 8
        yield shot, shot, view
        for roi in [(0, 0, 0, 0), (5, 3, 9, 7)]:
            yield replace(shot, padding=3, upward=True, roi=roi), replace(shot, padding=0, roi=roi), view
    for name in FORMATS.keys() - CODES.keys():
        pixels = reference.scene(rng, 21, 13)
        yield Frame(pixels, name, 5, True, (1, 2, 3, 4)), Frame(pixels, name, roi=(1, 2, 3, 4)), pixels
    twelve = replace(Shot.random(rng, "Mono12", 21, 13), format="Mono16", significant_bits=12)
    yield twelve, twelve, twelve.samples >> 4


@pytest.mark.parametrize("lent", [False, True])
def test_every_format_comes_back_as_it_was_and_opens_in_a_viewer(host, open_line, save, folder, rng, lent):
    path, cases = save(Graded(), ALWAYS), dict(enumerate(shots(rng), 2**63))
    model = open_line(path, f"save_failed={folder}")
    results = {tag: model.run(sent, tag, lent) for tag, (sent, _, _) in cases.items()}
    model.release()
    records, again = saved(folder), open_line(path)
    assert list(records) == list(cases)
    for tag, (_, plain, view) in cases.items():
        file = folder / records[tag]["file"]
        (fields, planes), (expected, expected_planes) = host.decode(file), packed(plain, tag)
        assert planes == expected_planes
        assert fields == {"significant_bits": 0} | expected | {"stride": expected["stride"] or fields["stride"]}
        assert answer(records[tag]["result"]) == answer(results[tag])
        assert answer(host.run(again.handle, (fields, planes))) == answer(results[tag])
        assert answer(host.run_encoded(again.handle, file.read_bytes(), 0)) == answer(results[tag])
        np.testing.assert_array_equal(np.asarray(Image.open(file)), view)
        by_opencv = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_UNCHANGED)
        np.testing.assert_array_equal(by_opencv[..., ::-1] if view.ndim == 3 else by_opencv, view)


@pytest.mark.parametrize("isolate", ["off", "on"])
def test_only_frames_that_fail_or_that_the_network_fails_on_are_saved(host, open_line, no_pits, folder, isolate):
    model = open_line(no_pits, f"save_failed={folder};isolate={isolate}")
    model.run(part(), 1)
    host.run_batch(model.handle, [packed(part(), 2), packed(PITTED, 3), packed(part(), 4)])
    with pytest.raises(SconceError, match="NaN"):
        model.run(part((WHITE, 0, 0, 1, 1)), 5)
    with pytest.raises(SconceError, match=r"^frame"):
        model.run(Frame(PITTED, roi=(90, 0, 9, 9)), 6)
    model.fail_if({"label": "scratch", "when": "absent"})
    host.run_encoded(model.handle, cv2.imencode(".png", PITTED)[1].tobytes(), 7)
    model.release()

    records = saved(folder)
    assert [(tag, record["status"]) for tag, record in records.items()] == [(3, "ok"), (5, "inference"), (7, "ok")]
    assert (records[5]["result"], "NaN" in records[5]["error"]) == (None, True)
    assert [records[tag]["rules"]["fail_if"][0]["label"] for tag in (3, 7)] == ["pit", "scratch"]
    assert host.decode(folder / records[7]["file"])[1] == [PITTED.tobytes()]


def test_the_frame_that_hangs_a_worker_is_saved(host, open_line, save, folder):
    model = open_line(save(Looping(), ALWAYS), f"save_failed={folder};isolate=on;worker=hanging;watchdog=200ms")
    white = np.full((8, 8), WHITE, np.uint8)
    with pytest.raises(SconceError, match=r"^worker_hung"):
        model.run(white, 1, lent=True)
    model.release()
    record = saved(folder)[1]
    assert (record["status"], host.decode(folder / record["file"])[1]) == ("worker_hung", [white.tobytes()])


def test_the_command_line_replays_a_frame_under_the_rules_that_failed_it(open_line, folder):
    model = open_line(DEMO, f"save_failed={folder}").fail_if({"label": "pit", "area": {"above": 10}})
    grey = np.asarray(Image.open(SAMPLES / "pitted.png").convert("L"))
    shot = Shot(grey.astype(np.uint16) * 16, "Mono12p", roi=(9, 7, grey.shape[1] - 20, grey.shape[0] - 20))
    result = model.run(shot, 41)
    model.release()
    options = f"threads=1;rules={next(folder.glob('*.json'))}"
    (row,) = rows(sconce("run", DEMO, folder, "--device", "cpu", "--options", options).stdout)
    assert (result["verdict"], answer(row), row["audit"]) == ("fail", answer(result), result["audit"])


def test_the_oldest_go_first_and_no_one_elses_files(open_line, no_pits, folder):
    name = "sconce-20200101T000000.000000Z-1-1-tag1"
    folder.mkdir(parents=True)
    others = [folder / other for other in ("notes.txt", "sconce-1.tif", f"{name} - Copy.tif", f"{name}.tif.keep")]
    abandoned, growing = folder / f"._{name}.tif.partial", folder / f"._{name}.json.partial"
    for path in [*others, abandoned, growing]:
        path.write_bytes(bytes(50_000))
    for path in [*others, abandoned]:
        os.utime(path, (0, 0))

    for tags in [range(1, 20), range(20, 23)]:
        model = open_line(no_pits, f"save_failed={folder};save_failed_limit=60kB")
        for tag in tags:
            model.run(PITTED, tag)
        model.release()
    kept = list(saved(folder))
    assert kept == list(range(23 - len(kept), 23))
    assert [path.exists() for path in [*others, growing, abandoned]] == [True] * 5 + [False]
    used = size_of(folder) - 5 * 50_000
    assert 60_000 - used / len(kept) < used <= 60_000


def test_processes_and_models_share_a_folder_and_its_limit(host, no_pits, folder):
    other = Host()
    options = f"save_failed={folder};save_failed_limit=200kB"
    work = [(each, [Model(each, no_pits, options) for _ in range(2)]) for each in (host, other)]

    def fail_frames(each, models):
        for tag in range(40):
            models[tag % 2].run(PITTED, each.process.pid * 100 + tag)
        for model in models:
            model.release()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fail_frames, *zip(*work, strict=True)))
    assert not [line for line in host.warnings() + other.warnings() if "not saved" in line]
    other.stop()
    assert 150_000 < size_of(folder) <= 200_000
    for record in saved(folder).values():
        assert host.decode(folder / record["file"])[1] == [PITTED.tobytes()]


def test_a_full_disk_or_a_lost_folder_fails_no_frame(no_pits, folder):
    host = Host()
    model = Model(host, no_pits, f"save_failed={folder}")
    model.run(part())
    host.limit_files(4000)
    assert [model.run(PITTED, tag)["verdict"] for tag in (1, 2, 3)] == ["fail"] * 3
    small = part((PIT, 1, 1, 3, 3), size=(16, 16))
    model.run(small, 4)
    eventually(lambda: list(folder.glob("*tag4.tif")))
    assert ([record["skipped"] for record in saved(folder).values()], len(list(folder.iterdir()))) == ([3], 2)

    shutil.rmtree(folder)
    model.run(small, 5)
    model.release()
    assert list(saved(folder)) == [5]
    first, *_, last = host.warnings()
    assert "tag 1: the failed frame is not saved (1 so far): cannot write" in first
    assert last == "failed frames that were not saved, in all: 3"
    host.stop()


def test_a_burst_beyond_the_backlog_is_counted_and_not_waited_for(host, open_line, save, folder):
    model = open_line(save(Graded(), ALWAYS), f"save_failed={folder}")
    results = host.run_batch(model.handle, [packed(part(size=(8, 8)), tag) for tag in range(300)])
    model.release()
    assert (len(results), list(saved(folder))) == (300, list(range(256)))
    assert host.warnings()[-1].endswith("in all: 44")


def test_a_frame_above_the_limit_pushes_out_no_others(host, open_line, no_pits, folder):
    model = open_line(no_pits, f"save_failed={folder};save_failed_limit=20kB")
    model.run(PITTED, 1)
    model.run(part((PIT, 1, 1, 3, 3), size=(200, 200)), 2)
    model.release()
    assert list(saved(folder)) == [1]
    assert "above save_failed_limit=20 kB" in host.warnings()[0]


def test_a_folder_that_cannot_be_made_is_an_error_at_open(open_line, no_pits):
    with pytest.raises(SconceError, match=r"^file: cannot make the folder .* for save_failed"):
        open_line(no_pits, f"save_failed={no_pits}/failed")


def test_a_damaged_or_newer_file_is_refused_and_an_edited_one_is_a_plain_image(host, open_line, no_pits, folder):
    model = open_line(no_pits, f"save_failed={folder}")
    model.run(PITTED, 9)
    model.release()
    file = next(folder.glob("*.tif"))
    whole = file.read_bytes()
    for content, words in [
        (whole[:-1], "cut off"),
        (whole[:40], "cut off"),
        (whole[:20] + struct.pack("<I", 2) + whole[24:], "has format 2.*Install a newer Sconce"),
        (whole[:28] + struct.pack("<I", 97) + whole[32:], "damaged"),
    ]:
        file.write_bytes(content)
        with pytest.raises(SconceError, match=f"^image: .*{words}"):
            host.decode(file)
    file.write_bytes(whole)
    Image.open(file).rotate(180).save(folder / "edited.tif")
    fields, planes = host.decode(folder / "edited.tif")
    assert (fields["tag"], planes) == (0, [PITTED[::-1, ::-1].tobytes()])


class Compared(torch.nn.Module):
    def forward(self, image, good):
        return (image - good).abs()


def test_a_frame_is_saved_with_its_reference(host, open_line, save, folder, rng):
    recipe = reference.recipe("anomaly", color="gray", reference={"as": "input"})
    path = save(Compared(), recipe | {"rules": {"fail_if": [{"anomaly_score": {"above": 0.6}}]}})
    good = Frame(reference.scene(rng, 96, 64) // 8, "BGR8")
    model, frame = open_line(path, f"save_failed={folder}"), Frame(PITTED, roi=(0, 0, 50, 40))
    result = model.run(frame, reference=packed(good))
    with pytest.raises(SconceError, match=r"^frame: tag 4: the reference is 9 x 9, but the frame is 96 x 64"):
        model.run(frame, 4, reference=packed(part(size=(9, 9))))
    model.release()

    (file,), again = folder.glob("*.tif"), open_line(path)
    assert host.decode(file)[0]["reference"][1] == packed(good)[1]
    assert answer(host.run(again.handle, host.decode(file))) == answer(result)
    assert answer(host.run_encoded(again.handle, file.read_bytes(), 0)) == answer(result)
    with pytest.raises(SconceError, match=r"^image: .*cut off"):
        host.run_encoded(again.handle, file.read_bytes()[:-1], 0)
