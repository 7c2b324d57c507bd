import itertools

import pytest

import reference
from line import Host, Model


@pytest.fixture(scope="session")
def host():
    running = Host()
    yield running
    running.stop()


@pytest.fixture
def save(tmp_path):
    numbers = itertools.count()
    return lambda module, recipe: reference.save(module, tmp_path / f"model-{next(numbers)}.pt", recipe)


@pytest.fixture
def open_line(host):
    opened = []
    host.warnings()

    def open_one(path, options=""):
        opened.append(Model(host, path, options))
        return opened[-1]

    yield open_one
    for model in opened:
        model.release()
