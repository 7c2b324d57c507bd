"""A segmenter's probability map, beside PyTorch's."""

import numpy as np
import pytest
import torch
from torch import nn

import reference
from driver import Frame, SconceError
from fixed import Fixed
from marks import tiled


@pytest.mark.parametrize(("channels", "output"), [(1, {}), (4, {}), (3, {"multi_label": True})])
def test_logits_are_scaled_to_the_frame_and_then_activated(open_model, rng, channels, output):
    network, image = nn.Conv2d(3, channels, 4, 4), reference.scene(rng, 90, 70)
    recipe = reference.recipe("segment", output | {"probabilities": True}, width=48, height=32, std=0.05)
    frame = Frame(image, roi=(5, 8, 80, 60))
    logits = reference.upscale(reference.infer(network, frame.seen(), recipe), (60, 80))
    wanted = np.zeros((channels, 70, 90))
    wanted[:, 8:68, 5:85] = logits.softmax(0) if channels == 4 else logits.sigmoid()
    np.testing.assert_allclose(open_model(network, recipe).run(frame)["probabilities"], wanted, atol=1e-4)


@pytest.mark.parametrize("mask", ["on", "off"])
def test_tiles_give_the_untiled_probabilities(open_model, rng, mask):
    network, image = nn.Conv2d(1, 3, 5, padding=2), reference.scene(rng, 150, 110)[..., 0]
    result = open_model(network, tiled("segment", std=0.1), f"probabilities=on;mask={mask}").run(image)
    wanted = reference.infer(network, image, reference.recipe("segment", color="gray", std=[0.1]))[0].softmax(0)
    np.testing.assert_allclose(result["probabilities"], wanted, atol=1e-4)
    assert ("mask" in result) == (mask == "on")


def test_they_come_only_when_asked_for_and_never_from_class_ids(open_model):
    recipe = reference.recipe("segment", width=8, height=8)
    assert "probabilities" not in open_model(nn.Conv2d(3, 2, 1), recipe).run(np.zeros((8, 8), np.uint8))
    with pytest.raises(SconceError, match=r"^recipe: .*holds class ids. Export it without its argmax"):
        open_model(Fixed(torch.ones(1, 8, 8).long()), recipe, "probabilities=on")
