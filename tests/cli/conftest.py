import pytest

import archive


@pytest.fixture(scope="session")
def bright(tmp_path_factory):
    """A model that marks the bright pixels."""
    return archive.save_model(tmp_path_factory.mktemp("model") / "bright.pt")
