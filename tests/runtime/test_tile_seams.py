"""The overlap and the stride are measured at open, and tiles then give what PyTorch gives on the whole image."""

import re

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import reference
from driver import Frame, SconceError


def layer(inputs=4, outputs=4, size=3, stride=1, dilation=1, **more):
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2 * dilation, dilation, **more)
    nn.init.xavier_normal_(convolution.weight, 1.5)
    return nn.Sequential(convolution, nn.Tanh())


class UNet(nn.Module):
    """Of stride 4. `join` names the way in which it meets a skip whose size is odd."""

    def __init__(self, join):
        super().__init__()
        self.join, self.head = join, layer(8, 3)
        self.first, self.second, self.bottom, self.up = layer(1), layer(), layer(), layer(8)

    def beside(self, coarse, skip):
        if self.join == "nearest" or self.join == "bilinear":
            return torch.cat([functional.interpolate(coarse, skip.shape[2:], mode=self.join), skip], 1)
        fine = functional.interpolate(coarse, scale_factor=2.0, mode="bilinear")
        if self.join == "pad":
            fine = functional.pad(fine, [0, skip.shape[3] - fine.shape[3], 0, skip.shape[2] - fine.shape[2]])
        return torch.cat([fine, skip], 1)

    def forward(self, image):
        first = self.first(image)
        second = self.second(functional.max_pool2d(first, 2))
        bottom = self.bottom(functional.max_pool2d(second, 2))
        return self.head(self.beside(self.up(self.beside(bottom, second)), first))


# Each with its stride.
NETWORKS = {
    "plain": lambda: (nn.Sequential(layer(1), layer(size=5), layer(4, 3)), 1),
    "dilated": lambda: (nn.Sequential(layer(1), layer(dilation=9), layer(4, 3, dilation=20)), 1),
    "coarse": lambda: (nn.Sequential(layer(1, stride=2), layer(stride=2), layer(4, 3, stride=2)), 8),
    "pooled": lambda: (nn.Sequential(layer(1), nn.MaxPool2d(2), layer(), nn.AvgPool2d(2), layer(4, 3)), 4),
    "by threes": lambda: (nn.Sequential(layer(1, stride=3), layer(), nn.ConvTranspose2d(4, 3, 3, 3)), 3),
    "reflecting": lambda: (nn.Sequential(layer(1, padding_mode="reflect"), layer(4, 3, padding_mode="replicate")), 1),
    "padding u-net": lambda: (UNet("pad"), 4),
    "scaling u-net": lambda: (UNet("nearest"), 4),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(3)


def recipe(task="segment", output=None, **given):
    given = {"color": "gray", "fit": "tile", "width": 128, "height": 96, "mean": [0.5], "std": [0.25]} | given
    return {"format": 1, "task": task, "input": given, "output": output or {}}


def picture(rng, width, height):
    return np.ascontiguousarray(reference.scene(rng, width, height)[..., 0])


def untiled(network, image):
    with torch.no_grad():
        return network.eval()((torch.from_numpy(image)[None, None] / 255 - 0.5) / 0.25)


def assert_is_mask_of(mask, logits):
    """But for pixels whose two best classes tie within rounding."""
    best = logits.topk(2, 0)
    clear = (best.values[0] - best.values[1] > 1e-4).numpy()
    assert clear.mean() > 0.99
    np.testing.assert_array_equal(mask[clear], best.indices[0].numpy()[clear])


@pytest.mark.parametrize("kind", NETWORKS)
def test_by_default_tiles_give_the_untiled_mask_at_any_size(open_model, rng, kind):
    network, stride = NETWORKS[kind]()
    model = open_model(network, recipe(), "batch=3")
    assert model.description["tiles"]["network_stride"] == stride
    for size in [(403, 201), (129, 331), (150, 50), (37, 21), *rng.integers(20, 300, (3, 2))]:
        image = picture(rng, *size)
        assert_is_mask_of(model.run(image)["mask"], reference.upscale(untiled(network, image), image.shape))


@pytest.mark.parametrize("kind", ["plain", "coarse", "scaling u-net"])
def test_the_heat_map_and_the_score_of_a_region_of_interest_are_the_untiled_ones(open_model, rng, kind):
    network = nn.Sequential(NETWORKS[kind]()[0], nn.Conv2d(3, 1, 1))
    model = open_model(network, recipe("anomaly", {"threshold": 0.1}), "batch=2")
    for width, height in [(301, 203), (130, 97), (256, 192)]:
        image = picture(rng, width + 9, height + 5)
        wanted = untiled(network, image[5:, 9:])
        result = model.run(Frame(image, roi=(9, 5, width, height)))
        np.testing.assert_allclose(result["heat_map"][5:, 9:], reference.upscale(wanted, (height, width))[0], atol=1e-4)
        assert result["anomaly_score"] == pytest.approx(float(wanted.max()), abs=1e-5)


def test_the_reach_is_measured_to_the_pixel(open_model):
    tiles = open_model(NETWORKS["plain"]()[0], recipe()).description["tiles"]
    assert (tiles["context"], tiles["reach"], tiles["equal"]) == ("local", 1 + 2 + 1, True)
    assert 8 <= tiles["overlap"] <= 12


@pytest.mark.parametrize("join", ["even sizes only", "bilinear"])
def test_a_network_that_cannot_end_on_an_odd_size_sees_the_image_mirrored_up_to_its_stride(open_model, rng, join):
    network = UNet(join)
    model = open_model(network, recipe())
    for width, height in [(203, 150), (200, 60)]:
        image = picture(rng, width, height)
        logits = untiled(network, np.pad(image, ((0, -height % 4), (0, -width % 4)), "reflect"))
        assert_is_mask_of(model.run(image)["mask"], logits[0, :, :height, :width])


def test_a_trace_with_its_size_built_in_gets_whole_tiles(open_model, rng):
    body = nn.Sequential(layer(1, stride=2), layer(4, 3))
    model = open_model(nn.Sequential(body, nn.Upsample((96, 128), mode="bilinear")), recipe())
    assert not model.description["tiles"]["smaller_at_edges"]
    image = picture(rng, 201, 50)
    logits = reference.upscale(untiled(body, np.pad(image, ((0, 46), (0, 1)), "reflect")), (96, 202))
    assert_is_mask_of(model.run(image)["mask"], logits[:, :50, :201])


def test_unpadded_convolutions_answer_for_all_but_the_images_border(open_model, rng):
    network = nn.Sequential(nn.Conv2d(1, 4, 9), nn.Tanh(), nn.Conv2d(4, 3, 7))
    model = open_model(network, recipe(output={"ignore_border": True}))
    image = picture(rng, 301, 203)
    mask = model.run(image)["mask"]
    assert_is_mask_of(mask[7:-7, 7:-7], untiled(network, image)[0])
    assert mask.sum() == mask[7:-7, 7:-7].sum()


@pytest.mark.parametrize(
    ("kind", "given", "words"),
    [
        ("plain", {"overlap": 6}, "input.overlap is 6, which leaves seams: the network reaches 4 pixels"),
        ("coarse", {"overlap": 0}, "input.overlap is 0, which leaves seams"),
        ("padding u-net", {"stride": 2}, "input.stride is 2, which leaves seams: the network's stride is 4"),
        ("coarse", {"stride": 12}, "input.stride is 12, which leaves seams: the network's stride is 8"),
        ("dilated", {"width": 48, "height": 48}, "tiles of 48 x 48 leave seams: the network reaches 30 pixels"),
    ],
)
def test_settings_that_leave_seams_are_refused_with_a_line_that_leaves_none(open_model, rng, kind, given, words):
    network = NETWORKS[kind]()[0]
    with pytest.raises(SconceError, match=f"recipe: .*{words}") as refusal:
        open_model(network, recipe(**{"stride": 1} if kind == "plain" else {}, **given))
    offered = {key: int(value) for key, value in re.findall(r'"(\w+)": (\d+)', str(refusal.value))}
    assert offered.keys() == given.keys()
    image = picture(rng, 203, 131)
    mask = open_model(network, recipe(**offered)).run(image)["mask"]
    assert_is_mask_of(mask, reference.upscale(untiled(network, image), image.shape))


class Fading(nn.Module):
    """It reaches 150 pixels, but nearly all of its answer comes from the nearest two."""

    def __init__(self):
        super().__init__()
        self.near, self.far = (
            nn.Sequential(layer(1), layer(4, 3)),
            nn.Sequential(*(layer(3, 3, 3, 1, 37) for _ in "abcd")),
        )

    def forward(self, image):
        near = self.near(image)
        return near + 0.002 * self.far(near)


def test_a_long_reach_whose_effect_is_small_opens(open_model, rng):
    network, image = Fading(), picture(rng, 301, 203)
    model = open_model(network, recipe(overlap=16))
    assert (model.description["tiles"]["context"], model.description["tiles"]["equal"]) == ("fading", False)
    assert (model.run(image)["mask"] != untiled(network, image)[0].argmax(0).numpy()).mean() < 0.002


def test_with_group_norm_each_pixel_is_what_pytorch_gives_for_its_tile(open_model, rng):
    network, image = nn.Sequential(layer(1), nn.GroupNorm(4, 4), layer(4, 3)), picture(rng, 224, 96)
    model = open_model(network, recipe(overlap=32))
    assert not model.description["tiles"]["equal"]
    logits = torch.cat(
        [untiled(network, image[:, :128])[0, :, :, :112], untiled(network, image[:, 96:])[0, :, :, 16:]], 2
    )
    assert_is_mask_of(model.run(image)["mask"], logits)


class Ids(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.body = body

    def forward(self, image):
        return self.body(image).argmax(1)


def test_a_network_that_gives_class_ids_is_measured_too(open_model, rng):
    network, image = Ids(UNet("pad")), picture(rng, 301, 203)
    assert (open_model(network, recipe()).run(image)["mask"] != untiled(network, image)[0].numpy()).sum() <= 2
    with pytest.raises(SconceError, match="overlap is 4, which leaves seams"):
        open_model(network, recipe(overlap=4, stride=4))


def test_overlapping_classes_each_have_their_regions(open_model, rng):
    network, image = NETWORKS["plain"]()[0], picture(rng, 301, 203)
    output = {"activation": "sigmoid", "multi_label": True, "background": None}
    whole = open_model(network, recipe(output=output, fit="none")).run(image)["regions"]
    model = open_model(network, recipe(output=output))
    model.call("web", first_row=0)
    in_web = [
        region for result in (*map(model.push, np.split(image, 7)), model.flush()) for region in result["regions"]
    ]
    wanted = (untiled(network, image)[0] > 0).sum((1, 2)).tolist()
    for regions in (model.run(image)["regions"], in_web):
        assert len(regions) == pytest.approx(len(whole), abs=2)
        areas = [
            sum(region["area"] for region in regions if region["id"] == one) for one in sorted({r["id"] for r in whole})
        ]
        assert areas == pytest.approx(wanted, abs=2)


def test_a_network_that_mixes_all_its_patches_opens_with_any_stride(open_model):
    network = nn.Sequential(nn.Conv2d(1, 3, 14, 14), nn.Flatten(2), nn.Linear(81, 81), nn.Unflatten(2, (9, 9)))
    tiles = open_model(network, recipe(width=126, height=126, stride=32)).description["tiles"]
    assert (tiles["context"], tiles["stride"], tiles["smaller_at_edges"]) == ("global", 32, False)
