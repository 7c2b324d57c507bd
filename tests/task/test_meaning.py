"""What scores and maps mean where the recipe does not say: the right answer, or a refusal with the line to add."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import reference
from driver import SconceError
from fixed import Fixed, traced

WEIGHTS = torch.tensor([[9.0, -4, 1], [-6, 7, 2]])


def recipe(task, labels=None, **output):
    return reference.recipe(task, output, labels) | {
        "input": {"color": "rgb", "fit": "none", "width": 64, "height": 48}
    }


def logits(image):
    return functional.linear(image.mean((2, 3)), WEIGHTS)


def logit_map(image):
    return functional.conv2d(image - 0.4, WEIGHTS[:1, :, None, None])


def by_hand(values):
    return values.exp() / values.exp().sum(1, keepdim=True)


def scores_of(result):
    return [item["score"] for item in sorted(result["classes"], key=lambda item: item["id"])]


@pytest.mark.parametrize(
    ("network", "wanted"),
    [
        (lambda image: logits(image).softmax(1), None),
        (lambda image: logits(image).sigmoid(), None),
        (lambda image: by_hand(logits(image)), None),
        (lambda image: (logits(image).softmax(1) + (2 * logits(image)).softmax(1)) / 2, None),
        (lambda image: 1 / (1 + (-logits(image)[:, :1]).exp()), None),
        (lambda image: logits(image).log_softmax(1), torch.exp),
        (lambda image: functional.linear(image.mean((2, 3)), WEIGHTS.abs() / 40), lambda given: given.softmax(1)),
        (lambda image: image.mean((2, 3)), lambda given: given.softmax(1)),
        (lambda image: logits(image)[:, None, None], lambda given: given.flatten(1).softmax(1)),
    ],
)
def test_a_classifier_gets_its_activation_exactly_once(open_model, rng, network, wanted):
    frame = reference.scene(rng, 64, 48)
    model = open_model(traced(network), recipe("classify"))
    given = network(reference.preprocess(frame, recipe("classify")))
    assert scores_of(model.run(frame)) == pytest.approx((wanted(given) if wanted else given)[0].tolist(), abs=1e-5)
    assert model.description["warnings"] == []


@pytest.mark.parametrize("activation", [torch.sigmoid, lambda values: (values.tanh() + 1) / 2])
def test_a_segmenter_that_ends_in_a_sigmoid_gets_no_second_one(open_model, rng, activation):
    frame = reference.scene(rng, 64, 48)
    result = open_model(traced(lambda image: activation(logit_map(image))), recipe("segment")).run(frame)
    probability = activation(logit_map(reference.preprocess(frame, recipe("segment"))))[0, 0].numpy()
    np.testing.assert_array_equal(result["mask"], probability > 0.5)
    total = sum(region["score"] * region["area"] for region in result["regions"])
    assert total == pytest.approx(probability[probability > 0.5].sum(), rel=1e-4)


@pytest.mark.parametrize(
    ("task", "network", "output", "message"),
    [
        ("classify", lambda image: logits(image).softmax(1), {"activation": "softmax"}, '"activation": "none"'),
        ("classify", lambda image: by_hand(logits(image)), {"activation": "sigmoid"}, '"activation": "none"'),
        ("classify", lambda image: 0.4 + logits(image).tanh() / 9, {}, '"none".*"activation": "softmax"'),
        ("classify", lambda image: 100 * logits(image).softmax(1), {}, "adds up to 100"),
        ("classify", lambda image: logits(image).argmax(1).float(), {}, "class ids"),
        ("classify", lambda image: (logits(image), -logits(image)), {}, '"tensor": "0"'),
        ("segment", lambda image: (logit_map(image).tanh() + 1) / 2, {"activation": "sigmoid"}, '"activation": "none"'),
        ("segment", logit_map, {"activation": "none"}, "holds logits"),
        ("segment", lambda image: (image * 9).sigmoid(), {}, '"multi_label": true'),
        ("segment", lambda image: (image > 0.5)[:, :1] * 255.0, {}, '"class_ids": true'),
        ("anomaly", lambda image: 40 * (image[:, :1] - 0.5).abs(), {}, '"threshold": T'),
        ("anomaly", lambda image: (image[:, :1] - 0.5) ** 2 / 50, {}, '"threshold": T'),
        ("classify", lambda image: logits(image).tanh(), {}, '"activation": "none"'),
        ("classify", lambda image: functional.normalize(logits(image) + 0.1, dim=1), {}, '"activation": "none"'),
        ("segment", lambda image: 255 * (20 * image[:, :1] - 10).sigmoid(), {}, "to 255 in every trial"),
        ("segment", lambda image: 20 * image - 10, {"threshold": 0.2}, "the largest class wins"),
        ("anomaly", lambda image: (image[:, :1], image[:, 1:2]), {"threshold": 1}, '"tensor": "0"'),
    ],
)
def test_what_is_wrong_or_not_certain_is_refused_with_the_line_to_add(open_model, task, network, output, message):
    with pytest.raises(SconceError, match=f"^recipe: .*{message}"):
        open_model(traced(network), recipe(task, **output))


@pytest.mark.parametrize(("channels", "limit"), [(1, 0.75), (2, 0.9)])
def test_a_rule_about_a_score_that_narrow_logits_cannot_reach_is_refused(open_model, channels, limit):
    network = traced(lambda image: (20 * image[:, :channels] - 10).tanh())
    open_model(network, recipe("segment") | {"rules": {"fail_if": [{"score": {"at_least": limit - 0.05}}]}})
    with pytest.raises(SconceError, match=r"^recipe: .*fail_if\[0\]"):
        open_model(network, recipe("segment") | {"rules": {"fail_if": [{"score": {"at_least": limit}}]}})


def test_the_labels_pick_the_one_output_that_has_as_many_classes(open_model):
    network = Fixed([[5.0, 1, 1, 1]], [[0.0, np.log(3).item()]])
    result = open_model(network, recipe("classify", ["a", "b"])).run(np.zeros((48, 64), np.uint8))
    assert scores_of(result) == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("hidden", [True, False])
def test_class_ids_may_be_floats(open_model, rng, keep, hidden):
    def ids(image):
        found = image.argmax(1, keepdim=keep).float()
        return found.relu() + 0 * found if hidden else found

    frame = reference.scene(rng, 64, 48)
    result = open_model(traced(ids), recipe("segment", ["red", "green", "blue"])).run(frame)
    np.testing.assert_array_equal(result["mask"], frame.argmax(2))


def test_a_frame_that_contradicts_the_trials_is_an_error(open_model):
    def strange_on_white(image):
        return logit_map(image).tanh() ** 2 + 7 * (image == 1).all()

    model = open_model(traced(strange_on_white), recipe("segment"))
    assert model.run(np.zeros((48, 64), np.uint8))["mask"].all()
    with pytest.raises(SconceError, match=r'^inference: .*"activation": "sigmoid"'):
        model.run(np.full((48, 64), 255, np.uint8))


class OneSize(nn.Module):
    """No trial at open finds the size that it takes."""

    def __init__(self, gain: float):
        super().__init__()
        self.gain = gain

    def forward(self, image):
        return image.reshape(1, 3, 35).amax(2) * self.gain


def test_where_no_trial_ran_each_frame_must_show_logits(open_model):
    frame = np.full((5, 7, 3), [255, 0, 0], np.uint8)
    assert scores_of(open_model(OneSize(3.0), reference.recipe("classify")).run(frame)) == pytest.approx(
        torch.tensor([3.0, 0, 0]).softmax(0).tolist()
    )
    with pytest.raises(SconceError, match=r'^inference: .*"activation": "none"'):
        open_model(OneSize(1.0), reference.recipe("classify")).run(frame)


@pytest.mark.parametrize("bound", [torch.sigmoid, lambda heat: heat.clamp(0, 1)])
def test_a_normalised_anomaly_map_keeps_the_default_threshold(open_model, rng, bound):
    frame = reference.scene(rng, 64, 48)
    result = open_model(traced(lambda image: bound(logit_map(image))), recipe("anomaly")).run(frame)
    wanted = bound(logit_map(reference.preprocess(frame, recipe("anomaly"))))[0, 0] > 0.5
    np.testing.assert_array_equal(result["mask"], wanted)
