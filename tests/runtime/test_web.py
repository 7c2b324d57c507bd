"""An image that arrives in strips gives what the whole image gives."""

import json
import os
import signal
import time

import numpy as np
import pytest
import torch
from PIL import Image

import cameras
import marks
import reference
from command import DEMO, rows, sconce
from driver import ROOT, Frame, SconceError
from marks import tiled


def in_strips(rng, image, heights):
    top = 0
    while top < len(image):
        height = int(rng.choice(heights))
        yield image[top : top + height]
        top += height


def run_web(model, strips, kind="regions", first_row=0):
    model.call("web", first_row=first_row)
    return [item for result in [*map(model.push, strips), model.flush()] for item in result[kind]]


def in_order(items):
    return sorted(items, key=lambda item: (item["bounds"], item.get("contour")))


@pytest.mark.parametrize("heights", [[1], [48], [3, 17, 100], [1000]], ids=str)
def test_strips_of_any_height_give_the_whole_images_regions(open_model, rng, heights):
    model = open_model(marks.Levels(), tiled("segment", {"min_area": 2}))
    for height in (20, 48, 49, 80, 211):
        image = marks.blobs(rng, 150, height)
        assert in_order(run_web(model, in_strips(rng, image, heights))) == in_order(model.examine(image)["regions"])


def test_the_demo_model_finds_the_same_defects_in_a_web(open_model, rng, tmp_path):
    (tmp_path / "tiles.json").write_text(json.dumps(marks.TILED_DEMO))
    model = open_model(DEMO, options=f"recipe={tmp_path}/tiles.json")
    image = marks.sheet(rng, 1, 4)
    whole = model.examine(image)["regions"]
    assert len(whole) > 60
    assert in_order(run_web(model, in_strips(rng, image, [256]))) == in_order(whole)


def test_boxes_are_reported_once(open_model, rng):
    model = open_model(marks.MarkFinder(), tiled("detect", {"layout": "boxes"}))
    for _ in range(4):
        image = marks.scatter_marks(rng, 170, 400)
        found = run_web(model, in_strips(rng, image, [5, 40, 90]), "boxes")
        assert sorted(box["bounds"] for box in found) == sorted(marks.true_boxes(image))


def test_a_defect_is_reported_soon_with_a_row_beyond_what_a_double_holds(open_model):
    model = open_model(marks.Levels(), tiled("segment"))
    first = 2**63 + 1
    model.call("web", first_row=first)
    strip, clean = np.zeros((2, 40, 100), np.uint8)
    strip[7:30, 50:70] = 1
    results = [model.push(one) for one in (clean, strip, clean, clean)]
    assert [[region["row"] for region in result["regions"]] for result in results] == [[], [], [first + 47], []]
    assert results[2]["json"]["regions"][0]["contour"][2] == [70, first + 70]
    assert "mask" not in results[2]
    assert model.flush()["regions"] == []
    assert model.push(strip[:, :80])["regions"] == []
    assert [region["row"] for region in model.flush()["regions"]] == [first + 167]


def test_memory_stays_flat_and_a_defect_without_end_comes_in_parts(open_model):
    model = open_model(marks.Levels(), tiled("segment", width=16, height=512, overlap=0))
    strip = np.zeros((2048, 16), np.uint8)
    strip[:, 5] = 1
    model.call("web", first_row=0)
    found = [region for _ in range(3) for region in model.push(strip)["regions"]]
    before = model.call("usage")[0]
    found += [region for _ in range(67) for region in model.push(strip)["regions"]]
    assert model.call("usage")[0] == before
    assert len(found) == 2
    found += model.flush()["regions"]
    ends = np.cumsum([region["area"] for region in found])
    assert [region["row"] for region in found] == [0, *ends[:-1]]
    assert ends[-1] == 70 * 2048


def test_long_regions_are_exact_while_others_come_and_go(open_model, rng):
    model = open_model(marks.Levels(), tiled("segment"))
    image = marks.blobs(rng, 64, 9000)
    image[:, :40] = 0
    for x in range(1, 36, 2):
        for top in range(int(rng.integers(300)), 8000, 1500):
            image[top : top + int(rng.integers(900, 1400)), x] = 1 + x // 2 % 2
    image[100:8900, 38] = image[4000, 30:39] = 1
    assert in_order(run_web(model, in_strips(rng, image, [30, 200]))) == in_order(model.examine(image)["regions"])


def test_a_push_takes_no_longer_for_long_open_streaks(open_model):
    model = open_model(marks.Levels(), tiled("segment", overlap=0))
    model.call("web", first_row=0)
    strip = np.zeros((48, 64), np.uint8)
    strip[:, ::2] = 1

    def quickest():
        ends = [time.perf_counter() for _ in range(20) if model.push(strip)]
        return np.diff(ends).min()

    early = quickest()
    model.push(np.tile(strip, (500, 1)))
    assert quickest() < 3 * early + 0.002


def test_a_region_of_very_many_runs_comes_in_parts_that_add_up(open_model):
    model = open_model(marks.Levels(), tiled("segment", height=512))
    chequered = (np.indices((10_000, 64)).sum(0) % 2).astype(np.uint8)
    model.call("web", first_row=0)
    results = [*map(model.push, np.split(chequered, 10)), model.flush()]
    first, second = (region for result in results for region in result["json"]["regions"])
    assert (first["y"], second["y"]) == (0, first["height"])
    assert (first.get("goes_on"), second.get("goes_on")) == (True, None)
    assert first["area"] > 2**18
    assert first["area"] + second["area"] == chequered.sum()


def test_each_row_is_in_exactly_one_result(open_model, rng):
    model = open_model(marks.Levels(), tiled("segment"))
    model.call("web", first_row=500)
    results = [*map(model.push, in_strips(rng, marks.blobs(rng, 70, 333), [5, 40, 90])), model.flush()]
    spans = [result["json"]["judged_rows"] for result in results]
    assert [span["first"] + row for span in spans for row in range(span["count"])] == list(range(500, 833))


def test_a_box_without_end_comes_in_parts_that_add_up(open_model):
    model = open_model(marks.MarkCutter(), tiled("detect", {"layout": "torchvision"}, width=24, height=1024, overlap=8))
    strip = np.zeros((7000, 24), np.uint8)
    strip[:, 5:8] = 1
    first, second = run_web(model, [strip] * 10, "boxes")
    assert (first["row"], second["row"]) == (0, first["bounds"][3])
    assert (first["bounds"][3] + second["bounds"][3], first["area"] + second["area"]) == (70_000, 210_000)


def test_a_web_goes_on_through_a_swap_to_a_network_that_needs_another_overlap(open_model, rng, tmp_path):
    recipe = reference.recipe("anomaly", {"threshold": 0.001}, color="gray") | {
        "input": {"color": "gray", "fit": "tile", "width": 64, "height": 64}
    }
    wider = torch.nn.Sequential(torch.nn.MaxPool2d(9, 1, 4), torch.nn.ReLU())
    model = open_model(torch.nn.ReLU(), recipe)
    model.call("web", first_row=0)
    image = np.zeros((400, 100), np.uint8)
    image[20:30, 10:20] = image[200:330, 50:70] = 255
    found = model.push(image[:150])["regions"]
    model.call("swap", path=str(reference.save(wider, tmp_path / "wider.pt", recipe)), options="")
    found += model.push(image[150:])["regions"] + model.flush()["regions"]
    assert [region["bounds"] for region in found] == [[10, 20, 10, 10], [46, 196, 28, 138]]


class Redder(torch.nn.Module):
    def forward(self, image):
        return (image[:, :1] - image[:, 2:]) * 50


@pytest.mark.parametrize("name", ["BayerRG8", "BayerGB12p", "RGB8_Planar", "YUV422_8"])
def test_camera_formats_keep_their_colours_across_strips(open_model, rng, name):
    model = open_model(Redder(), tiled("segment", color="rgb", overlap=0))
    shot = cameras.Shot.random(rng, name, 100, 200)
    whole = model.examine(shot)["regions"]
    strips = (cameras.Shot(part, name, padding=3, upward=True) for part in in_strips(rng, shot.samples, [4, 8, 44]))
    assert len(whole) > 5
    assert in_order(run_web(model, strips)) == in_order(whole)


class SpoiltByWhite(torch.nn.Module):
    def forward(self, image):
        return (image * 255 - 0.5) * (1 - image) / (1 - image)


def test_a_strip_that_is_refused_or_fails_leaves_the_web_as_it_was(open_model, rng):
    model = open_model(SpoiltByWhite(), tiled("segment"))
    image = marks.blobs(rng, 100, 200, 2)
    model.call("web", first_row=0)
    with pytest.raises(SconceError, match="not_computed: the web has no strip"):
        model.flush()
    found = model.push(image[:90])["regions"]
    for strip, message in [
        (np.full((90, 100), 255, np.uint8), r"inference: .*NaN.* rows \d+ to 89 are not fully inspected"),
        (image[:, :99], "frame: the strip is Mono8 and 99 wide, but the web is Mono8 and 100 wide"),
        (Frame(image, roi=(0, 0, 50, 50)), "frame: a strip takes no region of interest"),
    ]:
        with pytest.raises(SconceError, match=message):
            model.push(strip)
    found += model.push(image[90:])["regions"] + model.flush()["regions"]
    assert in_order(found) == in_order(model.examine(image)["regions"])


def test_a_web_outlives_its_worker_and_a_swap_that_keeps_the_tiles(open_model, rng, tmp_path):
    path = reference.save(marks.Levels(), tmp_path / "same.pt", tiled("segment"))
    other = reference.save(marks.Levels(), tmp_path / "other.pt", tiled("segment", height=64))
    model = open_model(path, options="isolate=on;worker=web")
    image = marks.blobs(rng, 100, 240)
    model.call("web", first_row=0)
    found = model.push(image[:80])["regions"]
    os.kill(model.call("usage")[0]["worker"], signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
    try:
        found += model.push(image[80:160])["regions"]
    except SconceError:
        found += model.push(image[80:160])["regions"]
    model.call("swap", path=str(other), options="")
    with pytest.raises(SconceError, match=r"recipe: .*other tiles"):
        model.push(image[160:])
    model.call("swap", path=str(path), options="")
    found += model.push(image[160:])["regions"] + model.flush()["regions"]
    assert in_order(found) == in_order(model.examine(image)["regions"])


def test_a_model_without_tiles_takes_no_web(open_model):
    with pytest.raises(SconceError, match=r'recipe: .*"fit": "tile"'):
        open_model(DEMO).call("web", first_row=0)


def test_the_command_line_takes_files_as_strips_and_ends_the_web_at_one_that_is_bad(rng, tmp_path):
    image, flags = marks.sheet(rng, 1, 3), ["--recipe", ROOT / "models" / "tiles.json"]
    Image.fromarray(image).save(tmp_path / "whole.png")
    (strips := tmp_path / "strips").mkdir()
    for number, strip in enumerate(np.split(image, 8)):
        Image.fromarray(strip).save(strips / f"{number}.png")
    (strips / "8.png").write_text("cut off")
    Image.fromarray(image).save(strips / "9.png")
    [whole] = rows(sconce("run", DEMO, tmp_path / "whole.png", *flags).stdout)
    found = rows(sconce("web", DEMO, strips, *flags, "--first-row", 2**60, status=1).stdout)
    assert [(row["status"], row["file"]) for row in found[8:]] == [("error", str(strips / "8.png")), ("ok", None)]
    regions = [(one["y"] - 2**60, one["x"], one["area"]) for row in found for one in row.get("regions", [])]
    assert sorted(regions) == sorted((one["y"], one["x"], one["area"]) for one in whole["regions"])
