import pictures
import pytest
import torch

import reference


@pytest.fixture(scope="session")
def worker(tmp_path_factory):
    """An open model, whose worker serves every call from this process."""
    path = tmp_path_factory.mktemp("worker") / "echo.pt"
    reference.save(torch.nn.Identity(), path, reference.recipe("raw", color="gray"))
    with pictures.handle("open", bytes(path), b"device=cpu;threads=1;isolate=on") as model:
        yield model


@pytest.fixture
def frames_of(worker, tmp_path):
    def decode_all(content, flags=0):
        (tmp_path / "1.2.3").write_bytes(content)
        return pictures.frames_in(tmp_path / "1.2.3", flags)

    return decode_all
