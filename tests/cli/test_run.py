import json
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
import torch
from PIL import Image

import archive
import grey_detector
import reference
from command import DEMO, PROGRAM, SAMPLES, rows, sconce
from faulty import Hoarding


@pytest.fixture
def echo(tmp_path):
    return reference.save(torch.nn.Identity(), tmp_path / "echo.pt", reference.recipe("raw"))


def test_rows_go_to_stdout_and_nothing_is_written(tmp_path):
    run = sconce("run", DEMO, SAMPLES / "pitted.png", SAMPLES / "good.png", cwd=tmp_path)
    pitted, good = rows(run.stdout)
    assert (good["file"].removeprefix("Z:"), good["status"], good["width"], good["height"]) == (
        str(SAMPLES / "good.png"),
        "ok",
        512,
        384,
    )
    assert (good["regions"], "mask" in good) == ([], False)
    assert list(pitted["regions"][0])[:8] == ["id", "label", "score", "x", "y", "width", "height", "area"]
    assert run.stderr.startswith("sconce: 2 ran and 0 failed")
    assert not any(tmp_path.iterdir())


def test_out_gets_rows_masks_of_class_ids_and_overlays(tmp_path):
    source = SAMPLES / "scratched-and-pitted.png"
    assert sconce("run", DEMO, source, "--out", tmp_path, "--overlays").stdout == ""
    (row,) = rows((tmp_path / "results.jsonl").read_text())
    mask, overlay = (np.asarray(Image.open(tmp_path / row[key])) for key in ("mask", "overlay"))
    for class_id in (1, 2):
        assert (mask == class_id).sum() == sum(item["area"] for item in row["regions"] if item["id"] == class_id) > 0
    assert (np.ptp(overlay, axis=2)[mask > 0] > 0).all(), "every defect is in colour"
    assert (overlay == np.asarray(Image.open(source))[..., None]).mean() > 0.9, "the rest shows the part"


def test_raw_tensors_are_npy_files(tmp_path, echo, rng):
    pixels = reference.scene(rng, 9, 5)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    sconce("run", echo, tmp_path / "a.png", "--out", tmp_path / "out")
    (tensor,) = rows((tmp_path / "out/results.jsonl").read_text())[0]["tensors"]
    assert (tensor["name"], tensor["shape"]) == ("output", [1, 3, 5, 9])
    np.testing.assert_array_equal(
        np.load(tmp_path / "out" / tensor["file"]), reference.preprocess(pixels, reference.recipe("raw"))
    )


def test_a_model_that_asks_for_it_gets_the_codecs_own_grey(tmp_path):
    grey = grey_detector.write(tmp_path)
    sconce("run", "energy.pt", "speckled.jpg", "--dump-input", "--out", "out", cwd=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "out/inputs/speckled.jpg.npy")[0, 0] * 255, grey, atol=1)


@pytest.mark.linux
def test_flags_reach_the_library_as_text(tmp_path, echo):
    recipe = tmp_path / 'a;b="c".json'
    recipe.write_text(json.dumps(reference.recipe("classify", labels=["红", 'g"\n', "b"], width=1, height=1)))
    Image.new("RGB", (3, 3), (0, 255, 9)).save(tmp_path / "a.png")
    run = sconce("run", echo, tmp_path / "a.png", "--recipe", recipe, "--device", "cpu", "--precision", "fp16")
    assert [(item["id"], item["label"]) for item in rows(run.stdout)[0]["classes"]] == [
        (1, 'g"\n'),
        (2, "b"),
        (0, "红"),
    ]
    assert "warning: echo.pt: precision=fp16" in run.stderr


def test_a_bad_input_costs_only_its_own_row(tmp_path):
    (tmp_path / "cut.png").write_bytes((SAMPLES / "good.png").read_bytes()[:5000])
    found = rows(
        sconce("run", DEMO, tmp_path / "cut.png", SAMPLES / "good.png", tmp_path / "absent.png", status=1).stdout
    )
    assert [row["status"] for row in found] == ["error", "ok", "error"]
    assert ("cut off" in found[0]["error"], "No such file" in found[2]["error"]) == (True, True)


class Strips(torch.nn.Module):
    """Gives a class for each row, so only one height suits its labels."""

    def forward(self, image):
        return image.mean((1, 3))


def test_an_image_that_does_not_suit_the_network_costs_only_its_own_row(tmp_path):
    recipe = reference.recipe("classify", {"activation": "none"}, ["top", "bottom"], width=4, height=2, fit="none")
    del recipe["input"]["resize"], recipe["input"]["pillow_version"]
    model = reference.save(Strips(), tmp_path / "strips.pt", recipe)
    for name, height in (("a", 2), ("b", 3), ("c", 2)):
        archive.draw(tmp_path / f"in/{name}.png", 1, (4, height))
    command = ["run", model, tmp_path / "in", "--out", tmp_path / "out", "--resume", "--retry"]
    for _ in range(2):
        assert "b.png: " in sconce(*command, status=1).stderr
        found = {row["name"]: row["status"] for row in archive.rows_in(tmp_path / "out")}
        assert found == {"a.png": "ok", "b.png": "error", "c.png": "ok"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([DEMO], "INPUT is required"),
        ([SAMPLES / "good.png", SAMPLES], "not a TorchScript model"),
        ([DEMO, "absent.png"], "No such file"),
        ([DEMO, "."], "there are no PNG"),
        ([DEMO, SAMPLES, "--device", "gpu"], "must be auto, cpu"),
        ([DEMO, SAMPLES, "--out", DEMO], "cannot write"),
    ],
)
def test_exit_2_when_nothing_could_run(tmp_path, arguments, message):
    assert message in sconce("run", *arguments, status=2, cwd=tmp_path).stderr


def test_folders_are_searched_in_order_and_outputs_never_collide(tmp_path, echo):
    names = ["a/1.jpg", "a/1.png", "b/1.png", "零件/=1.PNG"]
    for width, name in enumerate(names, 1):
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True, parents=True)
        Image.new("L", (width, 1)).save(tmp_path / "in" / name)
    (tmp_path / "in/Thumbs.db").touch()
    (tmp_path / "in/a/up").symlink_to("..")
    run = sconce("run", echo, "in", "in/a", "--out", "in/out", cwd=tmp_path)
    found = rows((tmp_path / "in/out/results.jsonl").read_text())
    assert [row["file"] for row in found[:4]] == [f"in/{name}" for name in names]
    assert [np.load(tmp_path / "in/out" / row["tensors"][0]["file"]).shape[3] for row in found] == [
        row["width"] for row in found
    ]
    assert "passed over" in run.stderr


def test_a_name_that_is_not_utf8_still_runs(tmp_path):
    shutil.copy(SAMPLES / "good.png", tmp_path / os.fsdecode(b"\xbb\xae.png"))
    sconce("run", DEMO, tmp_path, "--out", tmp_path / "out")
    (row,) = rows((tmp_path / "out/results.jsonl").read_text())
    assert (tmp_path / "out" / row["mask"]).is_file()


def test_earlier_results_are_kept_unless_told_otherwise(tmp_path):
    (tmp_path / "results.jsonl").write_text("earlier\n")
    assert "--overwrite" in sconce("run", DEMO, SAMPLES, "--out", tmp_path, status=2).stderr
    sconce("run", SAMPLES / "good.png", SAMPLES, "--out", tmp_path, "--overwrite", status=2)
    assert (tmp_path / "results.jsonl").read_text() == "earlier\n"
    sconce("run", DEMO, SAMPLES, "--out", tmp_path, "--overwrite")
    assert len(rows((tmp_path / "results.jsonl").read_text())) == 4


@pytest.mark.linux
@pytest.mark.linux
def test_only_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    run = subprocess.run(
        [PROGRAM, "run", DEMO, SAMPLES], stdout=subprocess.PIPE, stderr=terminal, text=True, check=True
    )
    shown = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert "............] 0/4" in shown
    assert len(rows(run.stdout)) == 4
    assert "#" not in sconce("run", DEMO, SAMPLES).stderr


def test_however_many_are_under_way_the_rows_are_those_of_one_at_a_time(tmp_path, rng):
    """Sizes differ a hundredfold, so later images overtake earlier ones."""
    recipe = reference.recipe("classify", {"activation": "none"}, width=8, height=8)
    model = reference.save(torch.nn.AdaptiveAvgPool2d(1), tmp_path / "mean.pt", recipe)
    for level in range(200):
        Image.new("RGB", (int(rng.choice([60, 600])),) * 2, (level, 0, 0)).save(tmp_path / f"{level:03}.bmp")
    for flags in (["--jobs", 1], ["--options", "lanes=2;batch=4"], []):
        found = rows(sconce("run", model, tmp_path, *flags).stdout)
        assert [round(row["classes"][0]["score"] * 255) for row in found] == list(range(200))


def test_a_frame_that_was_saved_for_failing_runs_as_it_ran(tmp_path):
    (tmp_path / "rules.json").write_text('{"fail_if": [{"label": "pit"}]}')
    command = ["run", DEMO, "--options"]
    (first,) = rows(
        sconce(*command, "rules=rules.json;save_failed=failed", SAMPLES / "pitted.png", cwd=tmp_path).stdout
    )
    (again,) = rows(sconce(*command, "rules=rules.json", "failed", cwd=tmp_path).stdout)
    assert first["verdict"] == "fail"
    assert [again[key] for key in ("regions", "reasons")] == [first[key] for key in ("regions", "reasons")]


def test_a_model_that_takes_no_images_leaves_earlier_results(tmp_path):
    model = reference.save(torch.nn.Identity(), tmp_path / "bare.pt")
    (tmp_path / "results.jsonl").write_text("earlier\n")
    assert "takes only tensors" in sconce("run", model, SAMPLES, "--out", tmp_path, "--overwrite", status=2).stderr
    assert (tmp_path / "results.jsonl").read_text() == "earlier\n"


def test_each_stage_of_a_pipeline_that_has_a_mask_gets_it_written(tmp_path, bright):
    stages = [{"name": "first", "model": str(bright)}]
    stages.append({"name": "second", "model": str(bright), "from": "first", "take": "regions", "margin": 2})
    (tmp_path / "both.json").write_text(json.dumps({"format": 1, "stages": stages}))
    archive.draw(tmp_path / "a.png", 7)
    for flags in ([], ["--resume"]):
        sconce("run", "both.json", "a.png", "--out", "out", *flags, cwd=tmp_path)
    (row,) = archive.rows_in(tmp_path / "out")
    assert [(region["stage"], region["area"]) for region in row["regions"]] == [("first", 7), ("second", 7)]
    (earlier,) = row["stage_masks"]
    assert earlier["stage"] == "first"
    for mask in (np.load(tmp_path / "out" / earlier["file"]), Image.open(tmp_path / "out" / row["mask"])):
        np.testing.assert_array_equal(mask, np.asarray(Image.open(tmp_path / "a.png")) // 255)


def test_a_network_that_keeps_state_still_runs_a_large_batch(tmp_path):
    recipe = reference.recipe("classify", {"activation": "none"}, width=8, height=8)
    names = archive.fill(tmp_path, 100)
    found = rows(sconce("run", reference.save(Hoarding(), tmp_path / "part.pt", recipe), tmp_path).stdout)
    assert [row["name"] for row in found] == list(names)
