"""Golden samples written here, from the format in the manual, and not by the exporter."""

import io
import json

import pytest
import torch
from PIL import Image
from torch import nn

import reference
from driver import SconceError

INPUT = {"width": 32, "height": 24, **reference.IMAGENET}
OUTPUTS = {"anomaly": {"threshold": 2}}


class Gain(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = gain

    def forward(self, values):
        return values * self.gain


class Rows(nn.Module):
    """yolov8's layout."""

    def forward(self, maps):
        table = maps.flatten(2).sigmoid()
        return torch.cat([table[:, :2] * 12 + 6, table[:, 2:4] * 10, table[:, 4:]], 1)


def network_for(task):
    body = nn.Conv2d(3, {"classify": 6, "segment": 3, "detect": 6, "anomaly": 1}[task], 4, 4)
    head = {"classify": [nn.AdaptiveMaxPool2d(1), nn.Flatten()], "detect": [Rows()]}.get(task, [])
    return nn.Sequential(body, Gain(3.0), *head).eval()


def sample(tensor, step=7):
    return {"shape": list(tensor.shape), "step": step, "values": tensor.flatten()[::step].tolist()}


def answer(task, output, shape):
    if task == "classify":
        scores, ids = output[0].softmax(0).topk(5)
        return {"classes": list(zip(ids.tolist(), scores.tolist(), strict=True))}
    if task == "detect":
        scores, ids = output[0, 4:].max(0)
        x, y, width, height = output[0, :4] * shape[1] / 32
        table = torch.stack([scores, x - width / 2, y - height / 2, width, height], 1)
        return {"boxes": [[ids[row].item(), *table[row].tolist()] for row in scores.topk(10).indices]}
    scaled = reference.upscale(output, shape)
    values = scaled.argmax(0) if task == "segment" else scaled[0]
    points = [[x, y, values[y, x].item()] for y in range(0, shape[0], 3) for x in range(0, shape[1], 5)]
    return {"points": points} | ({"threshold": 0.5} if task == "segment" else {"anomaly_score": output.max().item()})


@pytest.fixture
def export(tmp_path, rng):
    def save(task, network=None, shipped=None, edit=json.dumps):
        """`shipped` takes the place of the network that gave the sample."""
        network, recipe = network or network_for(task), reference.recipe(task, OUTPUTS.get(task), **INPUT)
        pixels, png = reference.scene(rng, 96, 72), io.BytesIO()
        Image.fromarray(pixels).save(png, "PNG")
        output = reference.infer(network, pixels, recipe)
        golden = {"format": 1, "task": task, "input": sample(reference.preprocess(pixels, recipe))}
        golden |= {"outputs": [sample(output, 1)], "answer": answer(task, output, pixels.shape)}
        extra = {
            "sconce.json": json.dumps(recipe),
            "sconce-golden.json": edit(golden),
            "sconce-golden.png": png.getvalue(),
        }
        torch.jit.save(torch.jit.script(shipped or network), tmp_path / "part.pt", _extra_files=extra)
        return tmp_path / "part.pt"

    return save


def override(path, task, output=None, **changes):
    path.with_suffix(".sconce.json").write_text(json.dumps(reference.recipe(task, output, **INPUT | changes)))
    return path


@pytest.mark.parametrize("task", ["classify", "segment", "detect", "anomaly"])
@pytest.mark.parametrize(("precision", "within"), [("fp32", 1e-5), ("fp16", 5e-3)])
def test_a_sound_model_passes_and_says_how_closely(open_model, export, task, precision, within):
    check = open_model(export(task), options=f"precision={precision}").description["self_check"]
    assert (check["status"], check["input_difference"]) == ("passed", pytest.approx(0, abs=0.01))
    assert check["network_difference"] < within


@pytest.mark.parametrize(
    "mistake",
    [
        {"color": "bgr"},
        {"resize": "opencv-linear"},
        {"resize": "pillow-bicubic"},
        {"mean": 0.5},
        {"std": 1},
        {"fit": "crop", "short_side": 28},
    ],
)
def test_a_wrong_recipe_is_refused_at_the_input_tensor(open_model, export, mistake):
    message = r"^self_check: part.pt .* in fp32: the input tensor diverged: it is up to [\d.]+ levels.*part.sconce.json"
    with pytest.raises(SconceError, match=message):
        open_model(override(export("classify"), "classify", **mistake))


def test_a_wrong_size_is_named_and_the_option_opens_the_model_all_the_same(open_model, export):
    path = override(export("classify"), "classify", width=40)
    with pytest.raises(
        SconceError, match=r"shape is \[1, 3, 24, 40\], and Python's is \[1, 3, 24, 32\].*self_check=off"
    ):
        open_model(path)
    assert open_model(path, options="self_check=off").description["self_check"]["status"] == "off"


def test_a_network_that_computes_something_else_is_refused_with_the_amount(open_model, export):
    network = network_for("segment")
    with pytest.raises(SconceError, match=r"input tensor matches Python's, but the network diverged: .* 2% from"):
        open_model(export("segment", network, nn.Sequential(network, Gain(1.02)).eval()))


def test_overflow_refuses_fp16_and_not_fp32(open_model, export):
    path = export("classify", nn.Sequential(Gain(6e4), nn.ReLU(), Gain(1 / 6e4), network_for("classify")).eval())
    assert open_model(path).description["self_check"]["status"] == "passed"
    with pytest.raises(
        SconceError, match=r"^self_check: .* in fp16: .*network diverged.*FP16 overflows.*precision=fp32"
    ):
        open_model(path, options="precision=fp16")


@pytest.mark.parametrize(
    ("task", "output", "message"),
    [
        ("classify", {"activation": "sigmoid"}, r"the score of class \d is [\d.]+, and Python's is [\d.]+"),
        ("classify", {"activation": "none"}, r"the score of class \d is [\d.]+, and Python's is [\d.]+"),
    ],
)
def test_wrong_decoding_is_refused_although_the_network_matches(open_model, export, task, output, message):
    with pytest.raises(SconceError, match=f"the input tensor and the network match Python's, but {message}"):
        open_model(override(export(task), task, output))


def test_boxes_that_are_not_pythons_are_refused(open_model, export):
    def moved(golden):
        golden["answer"]["boxes"] = [[*box[:2], box[2] + 200, *box[3:]] for box in golden["answer"]["boxes"]]
        return json.dumps(golden)

    with pytest.raises(SconceError, match="the network match Python's, but only 0 of Python's 10 best boxes"):
        open_model(export("detect", edit=moved))


@pytest.mark.parametrize(("task", "message"), [("segment", "mask differs"), ("anomaly", "heat map differs")])
def test_a_map_that_is_not_pythons_is_refused(open_model, export, task, message):
    def mirrored(golden):
        golden["answer"]["points"] = [[95 - x, y, value] for x, y, value in golden["answer"]["points"]]
        return json.dumps(golden)

    with pytest.raises(SconceError, match=rf"^self_check: .*{message} from Python's at [\d.]+%"):
        open_model(export(task, edit=mirrored))


@pytest.mark.parametrize(
    ("made_for", "task", "output"),
    [
        ("classify", "classify", {"top": 1}),
        ("classify", "raw", {}),
        ("detect", "detect", {"threshold": 1, "iou": 0, "max_boxes": 1}),
        ("segment", "segment", {"min_area": 500, "background": None}),
        ("anomaly", "anomaly", {"threshold": 99}),
    ],
)
def test_a_user_may_tune_thresholds_or_ask_for_tensors(open_model, export, made_for, task, output):
    assert open_model(override(export(made_for), task, output)).description["self_check"]["status"] == "passed"


@pytest.mark.parametrize(
    "damage",
    [
        {"format": 2},
        {"input": None},
        {"answer": {"classes": [[-1, 0.5]]}},
        {"input": {"shape": [1, 3, 24, 32], "step": 2304, "values": [0, 0]}},
        {"outputs": [{"shape": [1, 6], "step": -1, "values": [0, 0]}]},
    ],
)
def test_a_golden_sample_that_cannot_be_read_is_no_pass(open_model, export, damage):
    with pytest.raises(SconceError, match=r"^self_check: .*golden sample cannot be read"):
        open_model(export("classify", edit=lambda golden: json.dumps(golden | damage)))
