"""Networks that compare a frame with a good image, beside PyTorch."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import reference
from driver import Frame, SconceError
from fixed import Fixed


class Pair(nn.Module):
    """It does not treat the two images alike, so a swap of them shows."""

    def __init__(self):
        super().__init__()
        self.frame, self.good = nn.Conv2d(3, 2, 3, padding=1), nn.Conv2d(3, 2, 3, padding=1)

    def forward(self, image, good):
        return 8 * (self.frame(image) - self.good(good))


class Stacked(nn.Module):
    def __init__(self, pair):
        super().__init__()
        self.pair = pair

    def forward(self, both):
        return self.pair(both[:, :3], both[:, 3:])


@pytest.fixture(params=["input", "channels"])
def form(request):
    return request.param


@pytest.fixture
def pair():
    return Pair()


@pytest.fixture
def network(pair, form):
    return pair if form == "input" else Stacked(pair)


@pytest.fixture
def images(rng, tmp_path):
    part, good = (reference.scene(rng, 150, 100) for _ in range(2))
    Image.fromarray(good).save(tmp_path / "良品.png")
    return part, good


def expected(pair, part, good, recipe):
    with torch.no_grad():
        return pair(reference.preprocess(part, recipe), reference.preprocess(good, recipe)).numpy()


def output(result):
    return next(iter(result["tensors"].values()))


def test_a_fixed_reference_and_a_frames_own_give_pytorchs_answer(open_model, pair, network, form, images, rng):
    part, good = images
    recipe = reference.recipe(
        "raw", width=40, height=24, reference={"as": form, "file": "良品.png"}, **reference.IMAGENET
    )
    model = open_model(network, recipe, "batch=2")
    np.testing.assert_allclose(output(model.run(part)), expected(pair, part, good, recipe), atol=1e-4)

    cut = Frame(part, "BGR8", padding=5, upward=True, roi=(11, 7, 90, 60))
    wanted = expected(pair, cut.seen(), good[7:67, 11:101], recipe)
    np.testing.assert_allclose(output(model.run(cut)), wanted, atol=1e-4)

    other = reference.scene(rng, 150, 100)[..., 0]
    first, second = model.run_batch([part, other, cut, good], paired=True)
    np.testing.assert_allclose(output(first), expected(pair, part, other, recipe), atol=1e-4)
    np.testing.assert_allclose(output(second), wanted, atol=1e-4)


def test_each_tile_meets_its_own_part_of_the_reference(open_model, pair, network, form, images, tmp_path):
    part, good = images
    plain = reference.recipe("segment", {"activation": "softmax"}, reference={"as": form})
    tiled = plain | {"input": plain["input"] | {"fit": "tile", "width": 64, "height": 48}}
    model = open_model(network, tiled, f"reference={tmp_path / '良品.png'}")
    wanted = expected(pair, part, good, plain)[0].argmax(0)
    assert 0 < wanted.mean() < 1
    assert (model.run(part)["mask"] == wanted).mean() > 0.9995
    assert (model.run_batch([part, good], paired=True)[0]["mask"] == wanted).mean() > 0.9995


def test_a_stages_crop_meets_the_same_crop_of_the_reference(open_model, pair, images, tmp_path):
    part, good = images
    recipe = reference.recipe("segment", {"activation": "softmax"}, reference={"as": "input", "file": "良品.png"})
    reference.save(pair, tmp_path / "compare.pt", recipe)
    finder = reference.recipe("detect", {"layout": "end-to-end"})
    reference.save(Fixed([[[20, 10, 84, 58, 0.9, 0]]]), tmp_path / "find.pt", finder)
    stages = [
        {"name": "find", "model": "find.pt"},
        {"name": "compare", "model": "compare.pt", "from": "find", "take": "boxes"},
    ]
    (tmp_path / "board.json").write_text(json.dumps({"stages": stages}))
    model = open_model(tmp_path / "board.json")
    wanted = expected(pair, part[10:58, 20:84], good[10:58, 20:84], recipe)[0].argmax(0)
    for result in (model.run(part), model.run_batch([part, good], paired=True)[0]):
        assert (result["mask"][10:58, 20:84] == wanted).mean() > 0.999


def test_a_reference_that_is_missing_of_another_size_or_unwanted_is_refused(open_model, pair, images, tmp_path):
    part, good = images
    option = f"reference={tmp_path / '良品.png'}"
    recipe = reference.recipe("raw", width=40, height=24, reference={"as": "input"})
    with pytest.raises(SconceError, match=r"frame: .*there is none"):
        open_model(pair, recipe).run(part)
    fixed = open_model(pair, recipe, option)
    with pytest.raises(SconceError, match=r"frame: .*140 x 100.*150 x 100"):
        fixed.run(part[:, :140])
    with pytest.raises(SconceError, match=r"frame: .*140 x 100"):
        fixed.run_batch([part, good[:, :140]], paired=True)
    with pytest.raises(SconceError, match=r'frame: .*has no "reference"'):
        open_model(nn.Identity(), reference.recipe("raw")).run_batch([part, good], paired=True)
    with pytest.raises(SconceError, match=r'option: .*has no "reference"'):
        open_model(nn.Identity(), reference.recipe("raw"), option)


def test_another_reference_is_another_recipe_for_audits(open_model, pair, images, tmp_path):
    Image.fromarray(images[0]).save(tmp_path / "other.png")
    recipe = reference.recipe("raw", reference={"as": "input"})
    models = [
        open_model(pair, recipe, f"reference={tmp_path / name}") for name in ("良品.png", "other.png", "良品.png")
    ]
    first, other, again = (model.examine(images[0])["json"]["audit"]["recipe_sha256"] for model in models)
    assert first == again != other
