"""Networks that take their images in other forms than [N, C, H, W] floats, and traces that have a shape built in."""

import json

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import reference
from command import sconce
from driver import SconceError

pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")

SIZE = {"width": 48, "height": 40}
CLASSIFY = reference.recipe("classify", **SIZE)


class Wrapped(nn.Module):
    """A convolution between two functions, to be traced."""

    def __init__(self, before, after=lambda maps, _: maps.amax((2, 3)), channels=3):
        super().__init__()
        self.before, self.after, self.layer = before, after, nn.Conv2d(channels, 4, 3, padding=1)

    def forward(self, image):
        return self.after(self.layer(self.before(image)), image)

    def expected(self, frame, recipe=CLASSIFY):
        return reference.infer(self.layer, frame, recipe).amax((2, 3)).softmax(1)[0].tolist()


def traced(module, *shape, dtype=torch.float32):
    return torch.jit.trace(module.eval(), torch.ones(shape, dtype=dtype), check_trace=False)


def scores(result):
    return [item["score"] for item in sorted(result["classes"], key=lambda item: item["id"])]


FORMS = {
    "nhwc": ((1, 40, 48, 3), lambda x: x.permute(0, 3, 1, 2)),
    "chw": ((3, 40, 48), lambda x: x[None]),
    "hwc": ((40, 48, 3), lambda x: x.permute(2, 0, 1)[None]),
}


@pytest.mark.parametrize("keeps_example", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_the_order_of_the_axes_comes_from_the_example_or_by_trial(open_model, rng, form, keeps_example):
    shape, before = FORMS[form]
    module, frames = Wrapped(before), [reference.scene(rng, 70, 50) for _ in range(2)]
    network = traced(module, *shape)
    model = open_model(network if keeps_example else torch.jit.freeze(network), CLASSIFY, "batch=2")
    assert model.description["inputs"][0]["shape"] == list(shape)
    assert model.description["batch"] == (2 if form == "nhwc" else 1)
    for frame, result in zip(frames, model.run_batch(frames), strict=True):
        assert scores(result) == pytest.approx(module.expected(frame), abs=1e-5)
    tensor = torch.rand(shape)
    np.testing.assert_allclose(model.run_tensors(tensor.numpy())["output"], module(tensor).detach(), atol=1e-5)


def test_inspect_shows_the_input_as_the_model_takes_it(tmp_path):
    traced(Wrapped(lambda x: x.permute(0, 3, 1, 2) / 255), 1, 40, 48, 3, dtype=torch.uint8).save(tmp_path / "part.pt")
    (shown,) = json.loads(sconce("inspect", tmp_path / "part.pt", "--json", "--device", "cpu").stdout)["inputs"]
    assert (shown["type"], shown["shape"]) == ("uint8", [1, 40, 48, 3])


def test_a_grey_image_may_have_no_axis_for_its_channel(open_model, rng):
    module, frame = Wrapped(lambda x: x[None, None], channels=1), reference.scene(rng, 48, 40)
    recipe = reference.recipe("classify", color="gray")
    result = open_model(traced(module, 40, 48), recipe).run(frame)
    assert scores(result) == pytest.approx(module.expected(frame, recipe), abs=1e-5)


def test_the_maps_of_an_unbatched_segmenter_need_no_axis_for_the_image(open_model, rng):
    module, frame, recipe = nn.Conv2d(3, 4, 1), reference.scene(rng, 48, 40), reference.recipe("segment")
    mask = open_model(traced(module, 3, 40, 48), recipe).run(frame)["mask"]
    np.testing.assert_array_equal(mask, reference.infer(module, frame, recipe)[0].argmax(0))


def test_axes_that_trials_leave_open_must_be_named(open_model, rng):
    class Planes(nn.Module):
        def forward(self, image):
            return image.permute(2, 0, 1) * 2

    with pytest.raises(SconceError, match=r'^recipe: .*"layout": "hwc"'):
        open_model(Planes(), reference.recipe("raw", **SIZE))
    recipe, frame = reference.recipe("raw", layout="hwc", **SIZE), reference.scene(rng, 48, 40)
    found = open_model(Planes(), recipe).run(frame)["tensors"]["output"]
    np.testing.assert_allclose(found, reference.preprocess(frame, recipe)[0] * 2, atol=1e-6)


@pytest.mark.parametrize("keys", [{}, {"std": 1 / 255}, {"range": 255}], ids=str)
def test_a_network_of_bytes_gets_levels(open_model, rng, keys):
    module, frame = Wrapped(lambda x: (x & 255) / 255), reference.scene(rng, 70, 50)
    model = open_model(traced(module, 1, 3, 40, 48, dtype=torch.uint8), reference.recipe("classify", **SIZE, **keys))
    assert scores(model.run(frame)) == pytest.approx(module.expected(frame), abs=1e-5)


def test_a_network_of_bytes_refuses_normalised_pixels(open_model):
    network = traced(Wrapped(lambda x: x / 255), 1, 3, 40, 48, dtype=torch.uint8)
    with pytest.raises(SconceError, match=r'^recipe: .*takes uint8.*"range": 255'):
        open_model(network, reference.recipe("classify", **SIZE, **reference.IMAGENET))


def test_a_network_of_doubles_gets_doubles(open_model, rng):
    module, frame = Wrapped(lambda x: x), reference.scene(rng, 70, 50)
    expected = module.expected(frame)
    model = open_model(traced(module.double(), 1, 3, 40, 48, dtype=torch.float64), CLASSIFY)
    assert scores(model.run(frame)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "after",
    [
        lambda maps, _: torch.stack([maps[i].amax((1, 2)) for i in range(3)]),
        lambda maps, _: maps.reshape(3, 4, -1).amax(2),  # it runs on one image too, and cuts that in three
    ],
)
@pytest.mark.parametrize(("asked", "batch"), [(1, 1), (8, 3)])
def test_a_fixed_batch_is_filled_up(open_model, rng, after, asked, batch):
    module, frames = Wrapped(lambda x: x, after), [reference.scene(rng, 70, 50) for _ in range(4)]
    model = open_model(traced(module, 3, 3, 40, 48), CLASSIFY, f"batch={asked}")
    assert model.description["batch"] == batch
    for frame, result in zip(frames, model.run_batch(frames), strict=True):
        assert scores(result) == pytest.approx(module.expected(frame), abs=1e-5)


def test_a_trace_that_takes_any_batch_is_not_filled_up(open_model):
    described = open_model(traced(Wrapped(lambda x: x), 2, 3, 40, 48), CLASSIFY, "batch=4").description
    assert (described["inputs"][0]["shape"], described["batch"]) == ([1, 3, 40, 48], 4)


def test_a_fixed_batch_whose_images_mix_is_refused(open_model):
    module = Wrapped(lambda x: x - x.mean(0), lambda maps, _: maps.reshape(2, 4, -1).amax(2))
    with pytest.raises(SconceError, match=r"^model: .*only batches of 2.*depends on the others"):
        open_model(traced(module, 2, 3, 40, 48), CLASSIFY)


def rigid():
    return traced(nn.Sequential(nn.Conv2d(3, 2, 8, 8), nn.Flatten(), nn.Linear(60, 3)), 1, 3, 40, 48)


@pytest.mark.parametrize(("width", "height", "cause"), [(64, 64, "the network failed"), (40, 48, "48 x 40 built in")])
def test_a_recipe_that_contradicts_a_built_in_size_is_refused(open_model, width, height, cause):
    with pytest.raises(SconceError, match=f'^recipe: .*{cause}.*"width": 48, "height": 40'):
        open_model(rigid(), reference.recipe("classify", width=width, height=height))


def test_a_recipe_without_a_size_is_checked_at_the_examples(open_model, rng):
    with pytest.raises(SconceError, match="2 labels, but the network gives 3"):
        open_model(rigid(), reference.recipe("classify", labels=["a", "b"]))
    model = open_model(rigid(), reference.recipe("classify"))
    assert len(model.run(reference.scene(rng, 48, 40))["classes"]) == 3
    with pytest.raises(SconceError, match=r"^frame: .*40 x 48, but .* 48 x 40 built in"):
        model.run(reference.scene(rng, 40, 48))


def test_a_trace_that_is_free_along_one_axis_takes_other_widths(open_model, rng):
    module = Wrapped(lambda x: x * torch.ones(40, 1))
    recipe, frame = reference.recipe("classify"), reference.scene(rng, 90, 40)
    result = open_model(traced(module, 1, 3, 40, 48), recipe).run(frame)
    assert scores(result) == pytest.approx(module.expected(frame, recipe), abs=1e-5)


def to_size(fixed):
    def after(maps, image):
        return functional.interpolate(maps[..., ::2, ::2], [int(n) if fixed else n for n in image.shape[2:]])

    return after


def in_pixels(fixed):
    def after(maps, image):
        height, width = image.shape[2:]
        shares = maps.mean((2, 3)).sigmoid()[:, None] / 2 + torch.tensor([0, 0, 0.5, 0.5])
        return shares * (torch.tensor([width, height] * 2) if fixed else torch.stack([width, height] * 2))

    return after


@pytest.mark.parametrize(
    ("task", "output", "after"), [("segment", {}, to_size), ("detect", {"layout": "boxes"}, in_pixels)]
)
def test_a_size_that_the_trace_holds_as_a_constant_is_refused_though_it_runs(open_model, task, output, after):
    recipe = reference.recipe(task, output, width=96, height=80)
    with pytest.raises(SconceError, match=r"^recipe: .*96 x 80, but .* 48 x 40 built in"):
        open_model(traced(Wrapped(lambda x: x, after(True)), 1, 3, 40, 48), recipe)
    free = open_model(traced(Wrapped(lambda x: x, after(False)), 1, 3, 40, 48), recipe)
    assert free.description["inputs"][0]["shape"] == [1, 3, 80, 96]
