"""Files of several frames, DICOM, and what a frame is run with."""

import json
import shutil
import zipfile

import numpy as np
import pydicom
import pytest
import torch
from PIL import Image

import archive
import reference
from archive import rows_in, table_in
from command import rows, sconce
from fixed import Fixed


def strips(lengths):
    return np.uint8([[[255] * length + [0] * (64 - length)] + [[0] * 64] * 7 for length in lengths])


def save_pages(path, lengths):
    path.parent.mkdir(exist_ok=True)
    first, *others = map(Image.fromarray, strips(lengths))
    first.save(path, save_all=True, append_images=others)


def areas(found):
    return {row["name"]: row["regions"][0]["area"] for row in found}


def test_each_page_has_a_row_through_shards_resume_and_the_judging_commands(tmp_path, bright):
    stacks = {"a.tif": range(1, 13), "b.tif": [30], "c.tif": [40, 41]}
    for name, lengths in stacks.items():
        save_pages(tmp_path / "images" / name, lengths)
        save_pages(tmp_path / "masks" / name, lengths)
    expected = {f"a.tif#{i}": i + 1 for i in range(12)} | {"b.tif": 30, "c.tif#0": 40, "c.tif#1": 41}
    out, joined, command = tmp_path / "out", tmp_path / "joined", ["run", bright, tmp_path / "images", "--overlays"]
    for shard in range(2):
        sconce(*command, "--shard", f"{shard}/2", "--out", tmp_path / f"shards/{shard}")
    sconce("merge", tmp_path / "shards", "--out", joined)
    assert list(areas(rows_in(joined)).items()) == list(expected.items())
    assert [line["frame"] for line in table_in(joined)][-4:] == ["11", "", "0", "1"]

    shutil.copytree(joined, out)
    lines = (out / "results.jsonl").read_text().splitlines(keepends=True)
    (out / "results.jsonl").write_text("".join(lines[:-1]))
    assert "lacks the rows of some frames" in sconce("diff", out, joined, status=1).stdout
    assert "of which 2 now" in sconce(*command, "--out", out, "--resume").stderr
    assert list(areas(rows_in(out)).items()) == list(expected.items())
    sconce("diff", out, joined)
    assert [image["dice"] for image in json.loads(sconce("eval", out, "--json").stdout)["images"]] == [1] * 15
    pictures = [np.asarray(Image.open(file).convert("L")) for file in (out / "report/pictures").glob("*.jpg")]
    assert sorted((picture > 128).sum() for picture in pictures) == list(expected.values())


def test_dicom_gives_millimetres_and_none_of_its_header(tmp_path, bright):
    scan = pydicom.Dataset()
    scan.PatientName, scan.PatientID, scan.PixelSpacing = "Quixote^Alonso", "Quixote-7", [0.5, 0.25]
    scan.SOPClassUID, scan.SOPInstanceUID = pydicom.uid.SecondaryCaptureImageStorage, "1.2.3"
    scan.set_pixel_data(strips([8, 20]), "MONOCHROME2", 8)
    (tmp_path / "in").mkdir()
    scan.save_as(tmp_path / "in/IM0001", enforce_file_format=True)
    shutil.copy(tmp_path / "in/IM0001", tmp_path / "in/DICOMDIR")
    out = tmp_path / "out"
    said = (
        sconce("run", bright, tmp_path / "in", "--out", out, "--overlays", "-v").stderr + sconce("report", out).stderr
    )
    assert [(line["name"], line["largest_area_mm2"], line["largest_length_mm"]) for line in table_in(out)] == [
        ("IM0001#0", "1", "2"),
        ("IM0001#1", "2.5", "5"),
    ]
    shutil.copy(tmp_path / "in/IM0001", tmp_path / "in/scan.log")
    sconce("doctor", "--logs", tmp_path / "in", "--bundle", tmp_path / "help.zip", status=None)
    bundle = zipfile.ZipFile(tmp_path / "help.zip")
    for content in [said.encode(), *archive.files_in(out).values(), *map(bundle.read, bundle.namelist())]:
        assert b"Quixote" not in content

    given = rows(sconce("run", bright, tmp_path / "in", "--pixel-size", "100um").stdout)
    assert given[0]["regions"][0]["mm"]["length"] == pytest.approx(0.8)


def test_a_camera_chooses_its_rules_and_probabilities_are_written(tmp_path):
    rules = {"fail_if": [{"area": {"above": 50}}], "cameras": {"top": {"fail_if": [{"area": {"above": 5}}]}}}
    model = archive.save_model(tmp_path / "bright.pt", rules=rules)
    archive.draw(tmp_path / "a.png", 9)
    command = ["run", model, tmp_path / "a.png", "--out", tmp_path / "out", "--probabilities", "--resume"]
    sconce(*command, "--camera", "top")
    (row,) = rows_in(tmp_path / "out")
    assert row["verdict"] == "fail"
    expected = torch.sigmoid((torch.tensor(strips([9])) / 255 - 0.5) * 20)
    np.testing.assert_allclose(np.load(tmp_path / "out" / row["probabilities"]), expected, atol=1e-6)
    assert 'camera is null, not "top"' in sconce(*command, status=2).stderr


@pytest.mark.parametrize(
    ("task", "output", "tail", "label", "column", "text"),
    [
        ("obb", {}, [np.pi / 2], "0 .625 .25 .625 .75 .375 .75 .375 .25", "angle", "90"),
        ("pose", {"keypoints": 1}, [20, 30, 0.5], "0 .5 .5 .5 .25 .3125 .46875 2", "keypoints", "(20 30 0.5)"),
    ],
)
def test_rotated_boxes_and_key_points_reach_the_table_and_eval(tmp_path, task, output, tail, label, column, text):
    table = np.float32([[[32, 32, 32, 16, 0.75, 0, *tail], [0] * (6 + len(tail))]])
    recipe = reference.recipe(task, output | {"layout": "end-to-end"}, ["bolt", "nut"], width=64, height=64)
    model = reference.save(Fixed(table), tmp_path / "fixed.pt", recipe)
    archive.draw(tmp_path / "images/a.png", 1, (64, 64))
    (tmp_path / "images/a.txt").write_text(label)
    found = json.loads(sconce("eval", model, tmp_path / "images", "--out", tmp_path / "out", "--json").stdout)
    assert found["rotated_boxes" if task == "obb" else "keypoints"]["recall"] == 1
    assert table_in(tmp_path / "out")[0][column] == text


class Brighter(torch.nn.Module):
    def forward(self, image, good):
        return (image - good - 0.5) * 20


@pytest.fixture(scope="module")
def comparing(tmp_path_factory):
    recipe = reference.recipe("segment", labels=["extra"], color="gray", reference={"as": "input"})
    return reference.save(Brighter(), tmp_path_factory.mktemp("model") / "pair.pt", recipe)


def test_a_fixed_reference_is_no_input_and_may_not_change(tmp_path, comparing):
    for name, length in {"a.png": 30, "good.png": 10}.items():
        archive.draw(tmp_path / "in" / name, length)
    command = ["run", comparing, "in", "--reference", tmp_path / "in/good.png", "--out", "out", "--resume"]
    sconce(*command, cwd=tmp_path)
    assert areas(rows_in(tmp_path / "out")) == {"a.png": 20}
    archive.draw(tmp_path / "in/good.png", 11)
    assert "because reference is" in sconce(*command, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(("folder", "good"), [("in", "in/0{}_temp.png"), ("in/good", "in/good/0{}_test.bmp")])
def test_each_image_meets_its_own_reference(tmp_path, comparing, folder, good):
    for i in (1, 2, 3):
        archive.draw(tmp_path / f"in/0{i}_test.png", 30)
    for i in (1, 2):
        archive.draw(tmp_path / good.format(i), i)
    command = ["run", comparing, "in", "--reference", folder, "--out", "out", "--resume"]
    assert "03_test.png: it has no reference" in sconce(*command, status=1, cwd=tmp_path).stderr
    assert areas(rows_in(tmp_path / "out")[:2]) == {"01_test.png": 29, "02_test.png": 28}

    for i in (2, 3):
        archive.draw(tmp_path / good.format(i), 10 * i - 5)
    assert "of which 2 now" in sconce(*command, "--retry", cwd=tmp_path).stderr
    assert areas(rows_in(tmp_path / "out")) == {"01_test.png": 29, "02_test.png": 15, "03_test.png": 5}
