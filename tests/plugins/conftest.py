import pytest

import stations


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return stations.write(tmp_path_factory.mktemp("plugins") / "产线 一")


@pytest.fixture
def barrier(folder):
    barrier = stations.Barrier(folder)
    yield barrier
    barrier.open()
