"""The CPU's kernels for whole rows give the bits of the kernels for single pixels, which a GPU runs."""

import numpy as np
import pytest
from torch import nn

import reference
from driver import Frame, Model


@pytest.fixture
def both(driver, checking_driver, tmp_path):
    """Runs a frame by rows and by pixels."""
    models = []

    def run(module, recipe, frame, options=""):
        path = reference.save(module, tmp_path / f"{len(models)}.pt", recipe)
        models.extend(Model(one, path, f"device=cpu;rewrites=off;{options}") for one in (driver, checking_driver))
        return [model.run(frame) for model in models[-2:]]

    yield run
    for model in models:
        model.close()


@pytest.mark.parametrize("resize", [*reference.PILLOW, *reference.OPENCV])
@pytest.mark.parametrize(("fit", "color", "precision"), [("letterbox", "bgr", "fp32"), ("crop", "gray", "fp16")])
def test_input_tensors(both, rng, resize, fit, color, precision):
    recipe = reference.recipe("raw", width=150, height=70, fit=fit, color=color, resize=resize)
    for width, height in [(1300, 411), (31, 900), (9, 5)]:
        frame = Frame(rng.integers(0, 2, (height, width, 3), np.uint8) * 255, "BGRa8", upward=True)
        by_rows, by_pixels = both(nn.Identity(), recipe, frame, f"precision={precision}")
        assert by_rows["tensors"]["output"].tobytes() == by_pixels["tensors"]["output"].tobytes()


@pytest.mark.parametrize(("task", "channels"), [("segment", 1), ("segment", 4), ("segment", 300), ("anomaly", 1)])
@pytest.mark.parametrize(("width", "height"), [(1200, 90), (45, 33)])
def test_masks_and_heat_maps(both, rng, task, channels, width, height):
    recipe = reference.recipe(task, width=48, height=48, fit="crop", **reference.IMAGENET)
    if width > 1000:
        recipe = reference.recipe(task, width=96, height=48, fit="letterbox", **reference.IMAGENET)
    recipe["output"] = {"threshold": 0.5} if task == "anomaly" else {}
    frame = Frame(reference.scene(rng, width, height), roi=(3, 2, width - 8, height - 5))
    by_rows, by_pixels = both(nn.Conv2d(3, channels, 1, bias=False), recipe, frame)
    assert by_rows["regions"]
    assert by_rows["regions"] == by_pixels["regions"]
    for plane in {"mask", "heat_map"} & set(by_rows):
        assert by_rows[plane].tobytes() == by_pixels[plane].tobytes()
