import json

import pytest
import torch

import reference
import stations
from api_models import Means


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


@pytest.fixture
def barrier(folder):
    barrier = stations.Barrier(folder)
    yield barrier
    barrier.open()
