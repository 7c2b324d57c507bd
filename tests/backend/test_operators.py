"""torchvision's operators, in a process that has no torchvision."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn
from torchvision import ops
from torchvision.models import detection

import reference
from command import sconce
from driver import BUILD, Driver, Model, SconceError

LIBRARY = BUILD / "tests" / "libacme_operators.so"
torch.library.define("acme::twice", "(Tensor values) -> Tensor")  # only so that it can be scripted here


class Suppress(nn.Module):
    def forward(self, boxes, scores, limit):
        return ops.nms(boxes, scores, float(limit))


class Align(nn.Module):
    def __init__(self, sampling, aligned):
        super().__init__()
        self.sampling, self.aligned = sampling, aligned

    def forward(self, maps, regions):
        return ops.roi_align(maps, regions, (3, 5), 0.25, self.sampling, self.aligned)


class Pool(nn.Module):
    def forward(self, maps, regions):
        kept = ops.nms(regions[:, 1:], regions[:, 1], 0.5)
        return ops.roi_pool(maps, regions[kept], (2, 2)), ops.ps_roi_pool(maps, regions, 2)


class Twice(nn.Module):
    def forward(self, values):
        return torch.ops.acme.twice(values)


def corners(count, reach):
    starts = torch.rand(count, 2) * reach - 10
    return torch.cat([starts, starts + torch.rand(count, 2) * 40], 1)


def test_nms_keeps_what_torchvisions_keeps(open_model):
    model = open_model(Suppress())
    for count, limit in [(0, 0.5), (1, 0.5), (63, 0.1), (64, 0), (65, 0.3), (700, 0.5), (9000, 0.3)]:
        boxes, scores = corners(count, 100).round(), (torch.rand(count) * 50).round()  # with ties and empty boxes
        found = model.run_tensors(boxes.numpy(), scores.numpy(), np.float64([limit]))["output"]
        np.testing.assert_array_equal(found, ops.nms(boxes, scores, limit))
    with pytest.raises(SconceError, match=r"^inference: .*nms takes boxes"):
        model.run_tensors(np.zeros((3, 5), np.float32), np.zeros(3, np.float32), np.float64([0.5]))


@pytest.mark.parametrize("sampling", [-1, 2])
@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize(("precision", "within"), [("fp32", 1e-5), ("fp16", 1e-3)])
def test_roi_align_equals_torchvisions(open_model, sampling, aligned, precision, within):
    network = Align(sampling, aligned)
    model = open_model(network, options=f"precision={precision}")
    for channels, count in [(1, 0), (3, 40), (37, 40)]:
        maps = torch.rand(2, channels, 11, 14).half().float()
        regions = torch.cat([torch.randint(2, (count, 1)), corners(count, 70)], 1).half().float()
        regions[:3, 3:] = regions[:3, 1:3]
        found = model.run_tensors(maps.numpy(), regions.numpy())["output"]
        np.testing.assert_allclose(found, network(maps, regions), atol=within)


def test_a_region_that_is_no_region_reads_nothing_outside_the_maps(open_model):
    regions = np.float32([[5, 0, 0, 9, 9], [-1, 0, 0, 9, 9], [0, np.nan, 0, 9, 9], [0, 1e9, -1e9, np.inf, 9]])
    found = open_model(Align(-1, False)).run_tensors(np.ones((1, 1, 4, 4), np.float32), regions)["output"]
    assert np.isnan(found[:2]).all()
    assert not found[2:].any()


def small_mask_r_cnn():
    backbone = nn.Sequential(nn.Conv2d(3, 16, 5, 4, 2), nn.Tanh(), nn.Conv2d(16, 16, 3, 2, 1))
    backbone.out_channels = 16
    network = detection.MaskRCNN(
        backbone,
        min_size=96,
        max_size=128,
        rpn_anchor_generator=detection.rpn.AnchorGenerator([(16, 32, 64)], [(0.5, 1.0, 2.0)]),
        rpn_post_nms_top_n_test=40,
        box_head=detection.faster_rcnn.TwoMLPHead(16 * 49, 32),
        box_predictor=detection.faster_rcnn.FastRCNNPredictor(32, 4),
        box_detections_per_img=12,
        mask_head=nn.Conv2d(16, 8, 3, padding=1),
        mask_predictor=detection.mask_rcnn.MaskRCNNPredictor(8, 8, 4),
    )
    network.roi_heads.box_predictor.cls_score.weight.data *= 30
    network.rpn.head.cls_logits.weight.data *= 100
    return network.eval()


def test_a_scripted_mask_r_cnn_gives_pythons_boxes_and_masks(open_model, rng):
    network, recipe = small_mask_r_cnn(), reference.recipe("detect")
    model = open_model(network, recipe)
    assert model.description["warnings"] == []
    for size in [(150, 110), (70, 120)]:
        frame = reference.scene(rng, *size)
        boxes, (expected,) = model.run(frame)["boxes"], reference.infer(network, frame, recipe)
        assert [box["id"] for box in boxes] == expected["labels"].tolist()
        assert len(boxes) == 12
        np.testing.assert_allclose([box["score"] for box in boxes], expected["scores"], atol=1e-4)
        bounds = ops.box_convert(expected["boxes"], "xyxy", "xywh")
        np.testing.assert_allclose([box["bounds"] for box in boxes], bounds, atol=0.01)
        np.testing.assert_allclose([box["area"] for box in boxes], (expected["masks"] > 0.5).sum((1, 2, 3)), atol=2)
        assert any(box["area"] for box in boxes)


def test_every_missing_operator_is_listed_and_no_model_or_recipe_can_load_a_library(tmp_path):
    path = reference.save(Pool(), tmp_path / "pool.pt", reference.recipe("raw"))
    run = sconce("inspect", path, "--json", status=2)
    described = json.loads(run.stdout)
    assert described["missing_operators"] == ["torchvision::ps_roi_pool", "torchvision::roi_pool"]
    assert (described["problem"]["status"], described["recipe"]["task"]) == ("model", "raw")
    assert "torchvision::ps_roi_pool, torchvision::roi_pool" in run.stderr
    assert "operators=PATH" in run.stderr

    (tmp_path / "pool.sconce.json").write_text(json.dumps({"task": "raw", "operators": str(LIBRARY)}))
    Image.new("L", (4, 4)).save(tmp_path / "a.png")
    assert 'unknown key "operators"' in sconce("run", path, tmp_path / "a.png", status=2).stderr


@pytest.mark.parametrize("supplied_first", [False, True])
def test_the_option_loads_a_library_even_one_that_has_the_supplied_operators(tmp_path, supplied_first):
    path, own = reference.save(Twice(), tmp_path / "twice.pt"), Driver(checking_memory=False)
    if supplied_first:
        with pytest.raises(SconceError, match=r"^model: twice.pt uses the operator acme::twice"):
            Model(own, path, "device=cpu")
    with pytest.raises(SconceError, match=r"^option: cannot load .*absent\.so"):
        Model(own, path, f"operators={tmp_path}/absent.so")
    model = Model(own, path, f"device=cpu;operators={LIBRARY};operators={LIBRARY}")
    assert model.run_tensors(np.float32([3, 4]))["output"].tolist() == [6, 8]

    # The library's nms keeps both boxes, and serves only if it came first.
    suppress = Model(own, reference.save(Suppress(), tmp_path / "nms.pt"), "device=cpu")
    kept = suppress.run_tensors(np.float32([[0, 0, 9, 9]] * 2), np.float32([1, 2]), np.float64([0.5]))["output"]
    assert kept.tolist() == ([1] if supplied_first else [0, 1])
    own.stop()
