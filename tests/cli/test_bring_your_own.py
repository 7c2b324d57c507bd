import hashlib
import json

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import reference
from command import DEMO, SAMPLES, rows, sconce
from fixed import Fixed, traced


def run_one(tmp_path, network, recipe, pixels, *flags):
    Image.fromarray(pixels).save(tmp_path / "a.png")
    model = reference.save(network, tmp_path / "part.pt", recipe)
    sconce("run", model, tmp_path / "a.png", "--out", tmp_path / "out", "--overlays", *flags)
    (row,) = rows((tmp_path / "out/results.jsonl").read_text())
    return row, np.asarray(Image.open(tmp_path / "out" / row["overlay"]))


def test_boxes_keep_their_fractions_and_each_has_a_mask_of_the_frames_size(tmp_path):
    network = Fixed([[[10.25, 30, 30, 50.5, 0.75, 1, 1]]], torch.ones(1, 1, 8, 8))
    recipe = reference.recipe("detect", {"layout": "end-to-end"}, ["bolt", "nut"], width=64, height=64)
    row, overlay = run_one(tmp_path, network, recipe, np.zeros((128, 128), np.uint8))
    box = {"id": 1, "label": "nut", "score": 0.75, "x": 20.5, "y": 60, "width": 39.5, "height": 41, "area": 39 * 41}
    assert row["boxes"] == [box | {"mask": "masks/a.png.0.png"}]
    expected = np.zeros((128, 128))
    expected[60:101, 21:60] = 255
    np.testing.assert_array_equal(Image.open(tmp_path / "out/masks/a.png.0.png"), expected)
    assert overlay.any(2)[expected > 0].all()
    assert not overlay[110:].any()


def test_an_anomaly_row_has_its_score_heat_map_mask_and_regions(tmp_path):
    pixels = np.full((90, 160), 1000, np.uint16)
    pixels[50:60, 100:130] = 3000
    recipe = reference.recipe("anomaly", color="gray", window=[1000, 3000])
    row, overlay = run_one(tmp_path, nn.Identity(), recipe, pixels)
    assert (row["anomaly_score"], [region["area"] for region in row["regions"]]) == (1, [300])
    np.testing.assert_array_equal(np.load(tmp_path / "out" / row["heat_map"]), pixels == 3000)
    np.testing.assert_array_equal(Image.open(tmp_path / "out" / row["mask"]), pixels == 3000)
    assert (overlay[55, 110].max(), overlay[85, 5].max()) == (pytest.approx(255, abs=10), 0)


class Spoiler(nn.Module):
    def forward(self, image):
        return image.zero_().mean((2, 3))


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_the_dumped_input_is_pythons_even_if_the_network_overwrites_it(tmp_path, rng, precision):
    pixels, recipe = reference.scene(rng, 50, 30), reference.recipe("classify", width=9, height=7, **reference.IMAGENET)
    row, _ = run_one(tmp_path, Spoiler(), recipe, pixels, "--dump-input", "--precision", precision)
    expected = reference.preprocess(pixels, recipe)
    np.testing.assert_array_equal(
        np.load(tmp_path / "out" / row["input"]), expected.half() if precision == "fp16" else expected
    )


def test_a_folders_images_are_found_by_content_whatever_their_names(tmp_path):
    names = {"IMG 01": "PNG", "图.dat": "JPEG", "b.PNG": "BMP", "c.raw": "TIFF", "d.0001": "PPM", "e.img": "BMP"}
    for name, kind in names.items():
        Image.open(SAMPLES / "good.png").crop((0, 0, 64, 64)).save(tmp_path / name, kind)
    (tmp_path / "IM0001").write_bytes(bytes(128) + b"DICM" + bytes(50))
    for name, text in {"notes": "BMW parts, P5 line", "parts": "P1 is the first station", "empty": ""}.items():
        (tmp_path / name).write_text(text)
    run = sconce("run", DEMO, tmp_path, status=1)
    found = {row["file"].rsplit("/", 1)[1]: row.get("error", "") for row in rows(run.stdout)}
    assert "DICOM" in found.pop("IM0001")
    assert found == dict.fromkeys(names, "")
    assert "passed over as not images: 3" in run.stderr


class Cells(nn.Module):
    """A YOLOv8 table, whatever its weights."""

    def __init__(self):
        super().__init__()
        self.head = nn.Conv2d(3, 6, 16, 16)

    def forward(self, image):
        cells = self.head(image).flatten(2).sigmoid()
        return torch.cat([cells[:, :4] * 224, cells[:, 4:]], 1)


@pytest.mark.parametrize(
    ("network", "task", "field", "color", "side"),
    [
        (nn.Sequential(nn.AvgPool2d(32), nn.Flatten(), nn.Linear(3 * 64, 4)), "classify", "classes", "rgb", 256),
        (nn.Conv2d(1, 2, 3), "segment", "regions", "gray", 224),
        (Cells(), "detect", "boxes", "rgb", 224),
    ],
)
def test_with_no_recipe_inspect_prints_one_that_runs(tmp_path, network, task, field, color, side):
    path = reference.save(network, tmp_path / "part.pt")
    text = sconce("inspect", path).stdout
    printed = text[text.index("\n{") :]
    recipe = json.loads(printed)
    assert (recipe["task"], recipe["input"]["color"], recipe["input"]["width"]) == (task, color, side)
    assert json.loads(sconce("inspect", path, "--json").stdout)["starter_recipe"] == recipe
    assert "It is a guess" in text
    assert str(tmp_path / "part.sconce.json") in text
    (tmp_path / "part.sconce.json").write_text(printed)
    assert field in rows(sconce("run", path, SAMPLES / "good.png").stdout)[0]


def inspected(tmp_path, network):
    return json.loads(sconce("inspect", reference.save(network, tmp_path / "part.pt"), "--json").stdout)


def rows_of(*columns):
    return Fixed(torch.cat(columns, 1)[None])


@pytest.mark.parametrize(
    ("network", "layout"),
    [
        (Fixed(torch.tensor([-9.0, -9, 6]).expand(1, 30, 3), torch.rand(1, 30, 4)), "detr"),
        (rows_of(torch.rand(300, 5), torch.zeros(300, 1)), "rt-detr"),
        (rows_of(torch.randn(28 * 28 + 14 * 14 + 7 * 7, 4), torch.rand(1029, 3)), "yolox"),
        (rows_of(torch.rand(300, 4).sort()[0] * 200, torch.rand(300, 1), torch.ones(300, 1)), "end-to-end"),
        (rows_of(torch.rand(300, 4).sort()[0], torch.rand(300, 1), torch.ones(300, 1)), "end-to-end"),
        (rows_of(torch.rand(300, 4) * 200, torch.rand(300, 2)), "yolov5"),
        (Fixed([[8.0, 8, 40, 30]], [1], [0.9]), "boxes"),
    ],
)
def test_inspect_tells_detectors_apart_by_their_values(tmp_path, network, layout):
    shown = inspected(tmp_path, network)
    assert (shown["starter_recipe"]["output"], shown["warnings"]) == ({"layout": layout}, [])


def test_inspect_takes_size_and_channels_from_a_traces_example(tmp_path):
    network = traced(lambda image: 9 * image.reshape(1, 5, -1).mean(2) - 9, (1, 50, 70, 1))
    recipe = inspected(tmp_path, network)["starter_recipe"]
    assert [recipe["task"], *map(recipe["input"].get, ("width", "height", "color"))] == ["classify", 70, 50, "gray"]


def test_inspect_offers_raw_and_says_why_where_a_task_would_be_refused(tmp_path):
    shown = inspected(tmp_path, traced(lambda image: {"anomaly_map": 40 * image[:, :1]}))
    assert shown["starter_recipe"]["task"] == "raw"
    assert '"threshold": T' in shown["warnings"][0]


class Pair(nn.Module):
    def forward(self, image, template):
        return image - template


@pytest.mark.parametrize(
    ("network", "cause", "shapes"),
    [
        (Pair(), "2 inputs (image, template)", [[1, 1, 224, 224]] * 2),
        (nn.Conv2d(5, 1, 1), "5 channels", [[1, 5, 224, 224]]),
        (nn.Sequential(nn.Flatten(), nn.Linear(1001, 2)), "1001", None),
    ],
)
def test_inspect_names_why_a_network_takes_no_image_and_offers_only_what_ran(tmp_path, network, cause, shapes):
    shown = inspected(tmp_path, network)
    assert cause in shown["warnings"][0]
    assert shown["starter_recipe"] == (shapes and {"format": 1, "task": "raw", "warm_up": shapes})


def test_inspect_shows_what_it_learnt_of_a_model_that_does_not_open(tmp_path):
    path = reference.save(nn.Conv2d(3, 2, 1), tmp_path / "part.pt", reference.recipe("classify", width=8, height=8))
    run = sconce("inspect", path, status=2)
    for fact in (hashlib.sha256(path.read_bytes()).hexdigest(), "[1,2,8,8]", "sconce.json in part.pt", "Problem"):
        assert fact in run.stdout
    assert 'the task "classify" needs' in run.stderr

    path.write_text("version https://git-lfs.github.com/spec/v1")
    described = json.loads(sconce("inspect", path, "--json", status=2).stdout)
    assert (described["sha256"], described["format"]) == (hashlib.sha256(path.read_bytes()).hexdigest(), None)
    assert "git lfs pull" in described["problem"]["message"]
