"""The zoo's own comparison, on small seeded models from timm and torchvision and on drawn images."""

import json
from functools import cache

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn
from torchvision.models.detection import MaskRCNN, faster_rcnn, mask_rcnn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from zoo import seeding
from zoo.case import Rounding
from zoo.classifiers import classifier_case
from zoo.comparison import compare
from zoo.programs import FILES
from zoo.rcnn import detector_case, seed_heads

import reference
from command import PROGRAM
from sconce_export import export
from sconce_export.command import main

DETECT = {"task": "detect", "input": {"color": "rgb", "fit": "none"}, "output": {"layout": "torchvision"}}


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("images"), np.random.default_rng(7)
    for index in range(6):
        Image.fromarray(reference.scene(rng, *rng.integers(90, 200, 2).tolist())).save(folder / f"{index}.png")
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def classifier(images, tmp_path_factory):
    torch.manual_seed(1)
    model, folder = timm.create_model("test_efficientnet", num_classes=20).eval(), tmp_path_factory.mktemp("classifier")
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    batch = torch.stack([transform(Image.open(image)) for image in images])
    seeding.settle_norms(model, lambda: model(batch))
    seeding.spread([model.classifier], lambda: model(batch), 0, 2)
    torch.save(model.state_dict(), folder / "best.pth")

    def write(form):
        flags = ["--checkpoint", str(folder / "best.pth"), "--out", str(folder / FILES[form])]
        assert main(["timm", "test_efficientnet", *flags]) == 0
        return folder / FILES[form]

    return classifier_case("seeded", images, model, cache(write))


@pytest.fixture(scope="module")
def detector(images, tmp_path_factory):
    torch.manual_seed(1)
    backbone = nn.Sequential(nn.Conv2d(3, 16, 5, 4), nn.ReLU(), nn.Conv2d(16, 16, 3, 2, 1))
    backbone.out_channels, folder = 16, tmp_path_factory.mktemp("detector")
    model = MaskRCNN(
        backbone,
        min_size=96,
        max_size=160,
        rpn_anchor_generator=AnchorGenerator(((16, 48),), ((0.5, 2),)),
        rpn_post_nms_top_n_test=30,
        box_head=faster_rcnn.TwoMLPHead(16 * 7 * 7, 32),
        box_predictor=faster_rcnn.FastRCNNPredictor(32, 6),
        box_detections_per_img=12,
        mask_head=mask_rcnn.MaskRCNNHeads(16, [8], 1),
        mask_predictor=mask_rcnn.MaskRCNNPredictor(8, 8, 6),
    ).eval()
    seed_heads(model, [backbone[-1]], list(seeding.batch_of(images, 96)))
    return detector_case("seeded", images, model, cache(lambda form: export(model, folder / FILES[form], DETECT).path))


def failures(case, path, folder, **changed):
    """Each keyword is a section of the recipe, with keys to use in place of the file's."""
    flags = []
    if changed:
        inside = {"sconce.json": ""}
        torch.jit.load(path, _extra_files=inside)
        recipe = json.loads(inside["sconce.json"])
        (folder / "recipe.json").write_text(json.dumps(recipe | {key: recipe[key] | changed[key] for key in changed}))
        flags = ["--recipe", folder / "recipe.json", "--options", "self_check=off"]
    return "; ".join(compare(case, path, PROGRAM, folder / "results", "--device", "cpu", *flags).failures())


@pytest.mark.parametrize("form", FILES)
@pytest.mark.parametrize("model", ["classifier", "detector"])
def test_sconce_gives_the_references_answers(request, tmp_path, model, form):
    case = request.getfixturevalue(model)
    assert failures(case, case.export(form), tmp_path) == ""


def test_another_filter_fails(classifier, tmp_path):
    path = classifier.export("torchscript")
    assert "a score is off" in failures(classifier, path, tmp_path, input={"resize": "pillow-bilinear"})


def test_a_box_that_is_lost_just_above_the_threshold_is_no_tie(detector, tmp_path):
    lowest = min(box.score for image in detector.images for box in detector.predict(image, Rounding()).boxes)
    found = failures(detector, detector.export("torchscript"), tmp_path, output={"threshold": lowest + 1e-4})
    assert "only the library finds" in found


def test_masks_that_are_cut_at_another_level_are_no_tie(detector, tmp_path):
    found = failures(detector, detector.export("torchscript"), tmp_path, output={"mask_threshold": 0.55})
    assert "the mask differs" in found
