"""A GPU's operators have several forms. Each is checked and timed at open, and the choices are kept on disk.

The CPU takes the same operators in FP16, so all but cuDNN's and cuBLASLt's forms run there too.
"""

import hashlib
import json

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import reference

pytestmark = pytest.mark.parametrize("device", ["cpu-copying", "cuda"], indirect=True)

RECIPE = reference.recipe("raw", width=24, height=16, **reference.IMAGENET)


class Everything(nn.Module):
    """Has a place for each rewrite."""

    def __init__(self):
        super().__init__()
        self.stem, self.inner = nn.Conv2d(3, 16, 3, padding=1), nn.Conv2d(16, 16, 3, padding=2, dilation=2)
        self.depthwise = nn.Conv2d(16, 16, 3, padding=1, groups=16, bias=False)
        self.heads = nn.ModuleList(nn.Sequential(nn.Conv2d(32, 8, 1), nn.SiLU(), nn.Conv2d(8, 8, 1)) for _ in range(3))
        self.widen, self.narrow = nn.Linear(24, 48), nn.Linear(48, 24)
        self.norm, self.last_norm = nn.LayerNorm(24), nn.LayerNorm(24)
        nn.init.normal_(self.norm.weight)
        nn.init.normal_(self.norm.bias)

    def forward(self, x):
        x = functional.silu(self.stem(x))
        x = x + functional.leaky_relu(self.inner(x), 0.1)
        x = (self.depthwise(x) + x).relu()
        pooled = functional.max_pool2d(x, (3, 5), 2, (1, 2))
        x = torch.cat([functional.interpolate(pooled, scale_factor=2.0), x], 1)
        x = torch.cat([head(x) for head in self.heads], 1)
        tokens = functional.interpolate(x, scale_factor=2.0).flatten(2).transpose(1, 2)
        tokens = tokens + self.narrow(functional.gelu(self.widen(self.norm(tokens))))
        return self.last_norm(tokens + tokens.flip(1)) * 2 + 1


class Cache:
    def __init__(self, folder):
        self.folder = folder

    @property
    def file(self):
        (only,) = self.folder.iterdir()
        return only

    def read(self):
        return json.loads(self.file.read_text().partition("\n")[2])

    def write(self, choices):
        text = json.dumps(choices)
        self.file.write_text(f"{hashlib.sha256(text.encode()).hexdigest()}\n{text}")

    def choose(self, wanted):
        """Makes each place take the first of its forms that `wanted` accepts, whatever their times."""
        choices = self.read()
        for choice in choices.values():
            forms = [trial["form"] for trial in choice["trials"] if not trial["problem"]]
            choice.update(form=next((form for form in forms if wanted(form)), forms[-1]), plan="")
        self.write(choices)


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "缓存")


@pytest.fixture
def module():
    torch.manual_seed(7)
    return Everything().eval()


@pytest.fixture
def open_timed(open_model, module, cache, tmp_path):
    path = reference.save(torch.jit.trace(module, torch.rand(1, 3, 16, 24)), tmp_path / "everything.pt", RECIPE)
    return lambda options="precision=fp16": open_model(
        path, options=f"autotune=on;engine_cache={cache.folder};{options}"
    )


def assert_right(model, module, rng):
    frames = [reference.scene(rng, 50, 40) for _ in range(2)]
    for frame, result in zip(frames, model.run_batch(frames), strict=True):
        expected = reference.infer(module, frame, RECIPE).numpy()
        assert np.linalg.norm(result["tensors"]["output"] - expected) < 5e-3 * np.linalg.norm(expected)


def test_each_place_keeps_the_fastest_of_the_forms_that_match(open_timed, cache, module, rng):
    assert_right(open_timed(), module, rng)
    tried = set()
    for place, choice in cache.read().items():
        fit = {trial["form"]: trial["ms"] for trial in choice["trials"] if not trial["problem"]}
        assert fit[choice["form"]] == min(fit.values()), place
        unfit = [trial for trial in choice["trials"] if trial["problem"]]
        assert all(trial["form"].startswith(("cudnn", "cublaslt")) for trial in unfit), (place, unfit)
        tried |= {(place.split()[0], form) for form in fit}
    kernels = ["max_pool", "upsample_concat", "concat", "upsample", "layer_norm", "pointwise"]
    assert tried >= {
        *(("convolution", form) for form in ["plain", "one_pass", "padded 4", "padded 8"]),
        *((rewrite, "kernel") for rewrite in kernels),
        ("linear", "one_pass"),
        ("branches", "side_by_side"),
        ("network", "tuned"),
    }


@pytest.mark.parametrize("first", ["one_pass", "padded 4", "padded 8", "cudnn fused", "cudnn apart", "cublaslt fused"])
def test_every_form_gives_pytorchs_answer_and_the_cache_decides_which_runs(open_timed, cache, module, rng, first):
    open_timed("precision=fp16;batch=2")
    cache.choose(lambda form: form == "tuned")
    open_timed("precision=fp16;batch=2")  # the batch has been timed only if the tuned network won
    cache.choose(lambda form: form.startswith((first, "kernel", "side_by_side", "tuned")))
    before = cache.file.read_bytes()
    model = open_timed("precision=fp16;batch=2")
    assert_right(model, module, rng)
    kinds = [choice["form"].split()[0] for choice in cache.read().values()]
    assert model.description["forms"] == {kind: kinds.count(kind) for kind in kinds}
    assert (cache.file.read_bytes(), model.description["batch"]) == (before, 2)
    assert model.description["rewrites"]["branches"] == 1


def test_a_network_that_is_faster_plain_stays_plain(open_timed, cache, module, rng):
    open_timed()
    cache.choose(lambda form: form == "plain")
    model = open_timed()
    assert (model.description["forms"], model.description["channels_last"]) == ({"plain": 1}, False)
    assert_right(model, module, rng)


@pytest.mark.parametrize("damage", ["one letter", "cut off", "empty", "no choices", "unknown forms"])
def test_a_damaged_cache_is_ignored_and_written_anew(open_timed, cache, module, rng, damage):
    open_timed()
    places, text = set(cache.read()), cache.file.read_text()
    if damage == "no choices":
        cache.write({"network": 7})
    elif damage == "unknown forms":
        cache.write(
            {place: choice | {"form": "no such"} for place, choice in cache.read().items() if "net" not in place}
        )
    else:
        damaged = {"one letter": text.replace("kernel", "kernal"), "cut off": text[:900], "empty": ""}
        cache.file.write_text(damaged[damage])
    assert_right(open_timed(), module, rng)
    assert set(cache.read()) == places
    assert not any(word in cache.file.read_text() for word in ("kernal", "no such"))


def test_each_precision_has_its_own_choices_and_deterministic_takes_none(open_timed, cache, module, rng):
    assert open_timed("precision=fp16;deterministic=on").description["forms"] == {}
    assert not cache.folder.exists()
    models = [open_timed(f"precision={precision}") for precision in ("fp16", "fp32", "auto")]
    for model in models:
        assert_right(model, module, rng)
    assert len(list(cache.folder.iterdir())) == len({model.description["precision"] for model in models})


def test_a_cache_that_cannot_be_written_costs_only_time(open_timed, cache, module, rng):
    cache.folder.write_text("a file")
    model = open_timed()
    assert "timed again at each open" in model.description["warnings"][-1]
    assert_right(model, module, rng)


def test_nan_passes_through_the_faster_forms(open_timed, cache):
    open_timed()
    cache.choose(lambda form: form != "plain")
    pixels = np.zeros((1, 3, 16, 24), np.float32)
    pixels[0, 1, 8, 8] = np.nan
    assert np.isnan(open_timed().run_tensors(pixels)["output"]).any()
