"""Packages as users compile them, without the exporter. Each has to be compiled, so they are not run by default."""

import json
import shutil

import numpy as np
import pytest
import torch
from torch import nn
from torch.export import Dim

import packages
import reference
from driver import BUILD, Model, SconceError

pytestmark = pytest.mark.compiling

ACME = f"operators={BUILD}/tests/libacme_operators.so"


@pytest.fixture(params=["cpu", "cpu-copying"])
def device(request):
    return request.param


def compile_module(path, module, *example, varying=None, **settings):
    program = torch.export.export(module, example, dynamic_shapes=varying)
    settings = {"cpp.vec_isa_ok": True} | settings
    torch._inductor.aoti_compile_and_package(program, package_path=str(path), inductor_configs=settings)


class Lookup(nn.Module):
    def forward(self, values, places):
        picked = values.gather(1, places[:, None])
        return picked, None, {"sum": values.sum() + places.sum(), "wide": [values.repeat(1, 4096), 3]}


@pytest.fixture(scope="module")
def lookup():
    def write(path):
        rows = Dim("rows", max=1000)
        example = torch.zeros(4, 5), torch.zeros(4, dtype=torch.long)
        compile_module(path, Lookup(), *example, varying=({0: rows}, {0: rows}), **{"cpp.threads": 1})

    return packages.cached(write, Lookup, compile_module)


def test_several_inputs_and_nested_outputs(open_model, lookup, rng):
    values, places = rng.random((7, 5), np.float32), rng.integers(0, 5, 7)
    found = open_model(lookup).run_tensors(values, places)
    assert list(found) == ["0", "2.sum", "2.wide.0", "2.wide.1"]
    np.testing.assert_array_equal(found["0"][:, 0], values[range(7), places])
    np.testing.assert_allclose(found["2.sum"], values.sum() + places.sum(), rtol=1e-6)
    assert found["2.wide.1"] == 3


def test_inputs_that_share_a_size_must_agree(open_model, lookup):
    with pytest.raises(SconceError, match="axis 0 of input 1 to equal axis 0 of input 0, but they are 2 and 900"):
        open_model(lookup).run_tensors(np.zeros((900, 5), "f4"), np.zeros(2, "i8"))


def test_a_failure_inside_and_a_full_pool_are_told_apart_and_survived(open_model, lookup):
    model = open_model(lookup, options="memory_limit=40MB")
    with pytest.raises(SconceError, match=r"^inference: .*its compiled code failed"):
        model.run_tensors(np.zeros((2, 5), "f4"), np.array([0, 99]))
    with pytest.raises(SconceError, match=r"^out_of_memory: .*memory_limit=40 MB"):
        model.run_tensors(np.zeros((1000, 5), "f4"), np.zeros(1000, "i8"))
    assert model.run_tensors(np.ones((2, 5), "f4"), np.array([0, 4]))["2.sum"] == 14


def test_a_fixed_batch_in_fp16_is_filled_up(driver, open_model, rng, tmp_path):
    def write(path):
        compile_module(path, packages.inspector().features.half(), torch.zeros(4, 3, 32, 48, dtype=torch.half))

    recipe = reference.recipe("raw", width=48, height=32)
    path = shutil.copy(packages.cached(write, packages.Inspector, compile_module), tmp_path / "four.pt2")
    path.with_suffix(".sconce.json").write_text(json.dumps(recipe))
    with pytest.raises(SconceError, match="Open it with precision=fp16"):
        Model(driver, path, "")
    model, frames = open_model(path, options="precision=fp16;batch=4"), [reference.scene(rng, 48, 32) for _ in range(6)]
    assert model.description["batch"] == 4
    for result, frame in zip(model.run_batch(frames), frames, strict=True):
        expected = reference.infer(packages.inspector().features, frame, recipe)
        np.testing.assert_allclose(result["tensors"]["output"], expected, atol=5e-3)


def test_sizes_that_vary_take_frames_as_they_are(open_model, rng, tmp_path):
    def write(path):
        example = torch.zeros(1, 3, 32, 48).contiguous(memory_format=torch.channels_last)
        compile_module(path, packages.inspector().features, example, varying=({2: Dim.DYNAMIC, 3: Dim.DYNAMIC},))

    recipe = reference.recipe("raw")
    path = shutil.copy(packages.cached(write, packages.Inspector, compile_module), tmp_path / "any.pt2")
    path.with_suffix(".sconce.json").write_text(json.dumps(recipe))
    model = open_model(path)
    for frame in (reference.scene(rng, 51, 17), reference.scene(rng, 9, 70)):
        expected = reference.infer(packages.inspector().features, frame, recipe)
        np.testing.assert_allclose(model.run(frame)["tensors"]["output"], expected, atol=1e-5)
        found = model.run_tensors(reference.preprocess(frame, recipe).contiguous().numpy())
        np.testing.assert_allclose(found["output"], expected, atol=1e-5)


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(20))

    def forward(self, values):
        self.total.add_(values)
        return torch.ops.acme.twice(self.total)


def test_one_with_state_gets_one_lane_and_its_operators_come_from_a_library(driver):
    def write(path):
        with torch.library._scoped_library("acme", "FRAGMENT") as library:
            library.define("twice(Tensor values) -> Tensor")
            library.impl("twice", lambda values: values * 2, "CompositeExplicitAutograd")
            compile_module(path, Counting(), torch.zeros(20))

    path = packages.cached(write, Counting, compile_module)
    with pytest.raises(SconceError, match=r"uses the operator acme::twice, .* operators=PATH"):
        Model(driver, path, "worker=plain")
    model = Model(driver, path, f"worker=acme;lanes=4;{ACME}")
    assert model.description["lanes"] == 1
    assert [model.run_tensors(np.ones(20, "f4"))["output"][0] for _ in range(3)] == [2, 4, 6]
    model.close()


def in_training(path):
    compile_module(path, nn.Dropout().train(), torch.zeros(20))


def with_formula(path):
    compile_module(path, nn.PixelUnshuffle(4), torch.zeros(1, 16, 8), varying=({1: 4 * Dim("cells", min=2, max=64)},))


def without_weights(path):
    compile_module(path, nn.Linear(20, 20), torch.zeros(20), **{"aot_inductor.package_constants_in_so": False})


@pytest.mark.parametrize(
    ("write", "words"),
    [(in_training, "training mode"), (with_formula, "is a formula"), (without_weights, "keeps its weights apart")],
)
def test_one_that_would_crash_or_answer_at_random_is_refused(driver, write, words):
    with pytest.raises(SconceError, match=words):
        Model(driver, packages.cached(write, compile_module), "")
