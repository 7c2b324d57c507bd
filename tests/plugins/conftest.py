import json
import math

import pytest
import torch

import reference
import stations
from api_models import Means
from fixed import Fixed


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return stations.write(tmp_path_factory.mktemp("plugins") / "产线 一")


@pytest.fixture(scope="session")
def products(folder):
    """Options that give a classifier of the mean colour a recipe with other labels, and rules that fail all.

    strict.pt brings a recipe with rules, means.pt a recipe without rules, and bare.pt nothing.
    """
    recipe = reference.recipe("classify", {"activation": "none"}, ["red", "green", "blue"])
    rules = {"fail_if": [{"name": "own", "score": {"at_least": 0}}]}
    reference.save(Means(), folder / "strict.pt", recipe | {"rules": rules})
    torch.jit.script(Means().eval()).save(folder / "bare.pt")
    (folder / "given; recipe.json").write_text(json.dumps(recipe | {"labels": ["r", "g", "b"]}))
    (folder / "given-rules.json").write_text(json.dumps(rules).replace("own", "file"))
    return f'recipe="{folder / "given; recipe.json"}";rules={folder / "given-rules.json"}'


@pytest.fixture(scope="session")
def shapes(folder):
    """Models that find one rotated box, and one box with two key points, in a frame of 64 x 64."""
    rows = {
        "obb": [30.0, 32, 20, 6, 0.75, 0, math.pi / 6],
        "pose": [8.0, 20, 40, 44, 0.75, 0, 10, 22, 0.5, 30, 9, 0.25],
    }
    for task, row in rows.items():
        output = {"layout": "end-to-end"} | ({"keypoints": 2} if task == "pose" else {})
        recipe = reference.recipe(task, output, ["bolt"], color="gray", width=64, height=64)
        reference.save(Fixed([[row]]), folder / f"{task}.pt", recipe)
    return folder / "obb.pt", folder / "pose.pt"


@pytest.fixture
def barrier(folder):
    barrier = stations.Barrier(folder)
    yield barrier
    barrier.open()
