import numpy as np
import pytest
import torch
from torch import nn

import reference
from driver import SconceError

GREY = np.full((8, 8), 128, np.uint8)


class Fixed(nn.Module):
    def __init__(self, *scores):
        super().__init__()
        self.scores = torch.tensor([scores])

    def forward(self, image):
        return self.scores + 0 * image.mean()


def classifier(classes):
    return nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(392, classes))


def recipe(**more):
    return reference.recipe("classify", width=16, height=16, **reference.IMAGENET, **more)


def ids_and_scores(result):
    return [item["id"] for item in result["classes"]], [item["score"] for item in result["classes"]]


@pytest.mark.parametrize("classes", [2, 5, 257, 21843])
def test_the_default_is_the_top_five_of_a_softmax(open_model, rng, classes):
    module = classifier(classes)
    model = open_model(module, recipe(), "batch=3")
    frames = [reference.scene(rng, 50, 40) for _ in range(4)]
    for frame, result in zip(frames, model.run_batch(frames), strict=True):
        best = reference.infer(module, frame, recipe()).softmax(1)[0].topk(min(5, classes))
        assert ids_and_scores(result) == (best.indices.tolist(), pytest.approx(best.values.tolist(), rel=1e-4))


@pytest.mark.parametrize(("name", "apply"), [("sigmoid", torch.sigmoid), ("none", torch.clone)])
def test_the_recipe_sets_activation_and_count(open_model, name, apply):
    model = open_model(Fixed(-1.0, 3.0, 0.5), recipe(output={"activation": name, "top": 2}, labels=["a", "划痕", "c"]))
    result = model.run(GREY)
    assert ids_and_scores(result) == ([1, 2], pytest.approx(apply(torch.tensor([3.0, 0.5])).tolist()))
    assert [item["label"] for item in result["classes"]] == ["划痕", "c"]


def test_one_output_gets_a_sigmoid(open_model):
    assert ids_and_scores(open_model(Fixed(-2.0), recipe()).run(GREY)) == ([0], pytest.approx([1 / (1 + np.e**2)]))


def test_huge_logits_do_not_overflow_and_ties_go_to_the_lower_id(open_model):
    result = open_model(Fixed(-float("inf"), 1e4, 1e4, -1e4), recipe()).run(GREY)
    assert ids_and_scores(result) == ([1, 2, 3, 0], [0.5, 0.5, 0, 0])


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_scores_that_are_no_numbers_are_an_error(open_model, value):
    with pytest.raises(SconceError, match=r"^inference: .*NaN or infinity"):
        open_model(Fixed(1.0, value, 2.0), recipe()).run(GREY)


@pytest.mark.parametrize(
    ("module", "more", "message"),
    [
        (Fixed(1.0, 2.0, 3.0), {"labels": ["a", "b"]}, "2 labels, but the network gives 3 classes"),
        (Fixed(1.0, 2.0), {"output": {"tensor": "logits"}}, "the network's outputs are: output"),
        (nn.Identity(), {}, r"needs .*\[images, classes\].* is float32 \[1, 3, 16, 16\]"),
        (nn.Conv2d(1, 2, 16), {}, r"asks for an input of shape \[1, 3, 16, 16\].*1 channels"),
    ],
)
def test_a_recipe_at_odds_with_the_network_is_refused_at_open(open_model, module, more, message):
    with pytest.raises(SconceError, match=f"^recipe: .*{message}"):
        open_model(module, recipe(**more))
