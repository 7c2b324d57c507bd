import itertools
import os
from pathlib import Path

import numpy as np
import pytest
import torch

import reference
from driver import Driver, Model

# ONNX Runtime reads this when it is imported, and otherwise reports its use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def pytest_collectstart():
    """Networks that are made in a module's parameters get the same weights on every run."""
    torch.manual_seed(7)


def running(checking_memory):
    driver = Driver(checking_memory)
    yield driver
    driver.stop()


@pytest.fixture(scope="session")
def driver():
    yield from running(checking_memory=False)


@pytest.fixture(scope="session")
def checking_driver():
    yield from running(checking_memory=True)


@pytest.fixture(params=["cpu", "cpu-copying", "cuda"])
def device(request, driver):
    """With cpu-copying the CPU works on copies, in poisoned memory, as a GPU does."""
    if request.param == "cuda" and not (engine := driver.call("about")[0]["engine"])["cards"]:
        assert not os.environ.get("SCONCE_REQUIRE_GPU"), engine["cards_problem"]
        pytest.skip(f"GPU: {engine['cards_problem']}")
    return request.param


@pytest.fixture
def open_model(device, driver, checking_driver, tmp_path):
    """Opens a file, or a module that it first saves with the recipe inside."""
    opened, numbers = [], itertools.count()

    def open_one(source, recipe=None, options=""):
        if isinstance(source, torch.nn.Module):
            source = reference.save(source, tmp_path / f"model-{next(numbers)}.pt", recipe)
        if device == "cuda":
            # Most tests hold the answer to FP32's, and open too many models to time the forms of each.
            options += ";precision=fp32" if "precision=" not in options and Path(source).suffix != ".onnx" else ""
            options += ";autotune=off" if "autotune=" not in options else ""
        options = f"device={device.split('-')[0]};{options};{os.environ.get('SCONCE_TEST_OPTIONS', '')}"
        opened.append(Model(driver if device == "cpu" else checking_driver, source, options))
        return opened[-1]

    yield open_one
    for model in opened:
        model.close()


@pytest.fixture
def decode(driver, tmp_path):
    def decode_bytes(content, flags=0):
        (tmp_path / "图片").write_bytes(content)
        return driver.decode(tmp_path / "图片", flags)

    return decode_bytes


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(autouse=True)
def _seeded_weights():
    torch.manual_seed(7)


@pytest.fixture
def data():
    if not os.environ.get("SCONCE_TEST_DATA"):
        pytest.skip("SCONCE_TEST_DATA names no folder of real images")
    return Path(os.environ["SCONCE_TEST_DATA"])
