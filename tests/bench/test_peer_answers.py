"""The benchmark compares answers, so its peers' own steps are held against PyTorch's."""

import numpy as np
import pytest
import torch
from torchvision import ops

import frames
import reference
from answers import Answer, agreement, decode
from networks import NETWORKS


@pytest.mark.parametrize("network", NETWORKS, ids=lambda network: network.name)
def test_the_peers_input_is_the_recipes(network):
    expected = reference.preprocess(frames.frame()[..., ::-1], network.recipe)
    torch.testing.assert_close(network.example(), expected, rtol=0, atol=1e-6)


def test_the_peers_mask_is_the_largest_of_the_scaled_logits():
    logits = torch.randn(1, 4, 32, 32)
    expected = reference.upscale(logits, (1080, 1920)).argmax(0).numpy()
    assert (decode(logits.numpy(), "segment", 32).mask == expected).mean() > 0.9999


def test_the_peers_boxes_are_torchvisions():
    boxes = torch.rand(300, 4) * torch.tensor([100, 60, 20, 20]) + torch.tensor([270, 290, 90, 90])
    scores = torch.rand(300, 3) ** 6
    best, ids = scores.max(1)
    corners = ops.box_convert(boxes, "cxcywh", "xyxy")
    kept = [index for index in ops.batched_nms(corners, best, ids, 0.7) if best[index] > 0.25]
    expected = ops.box_convert((corners[kept, :] - torch.tensor([0, 140, 0, 140])) * 3, "xyxy", "xywh")
    found = decode(torch.cat([boxes, scores], 1).T[None].numpy(), "detect", 640).boxes
    assert 5 < len(kept) < (best > 0.25).sum()
    np.testing.assert_allclose(found, np.column_stack([ids[kept,], expected]), atol=1e-3)


BOXES = np.array([[0, 10, 10, 50, 50], [1, 200, 200, 80, 80]], float)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Answer(best=1), Answer(best=2)),
        (Answer(mask=np.eye(8)), Answer(mask=np.zeros((8, 8)))),
        (Answer(boxes=BOXES), Answer(boxes=BOXES[:1])),
        (Answer(boxes=BOXES), Answer(boxes=BOXES[:0])),
        (Answer(boxes=BOXES), Answer(boxes=BOXES + np.array([1, 0, 0, 0, 0]))),
        (Answer(boxes=BOXES), Answer(boxes=BOXES + np.array([0, 9, 0, 0, 0]))),
    ],
)
def test_answers_that_differ_do_not_agree(one, other):
    assert agreement(one, one, half=False).holds
    assert not agreement(one, other, half=True).holds
