import json

import pytest

import fabric
from command import sconce


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return fabric.save_backbone(tmp_path_factory.mktemp("backbone") / "骨干.pt")


@pytest.fixture(scope="session")
def learned(backbone, tmp_path_factory):
    """The folder of good parts, the model, and what the command printed."""
    folder = fabric.write_good(tmp_path_factory.mktemp("learned") / "良品", 16)
    model = folder.parent / "布.sconce"
    flags = ["--pixel-size", "0.5x0.25mm", "--patches", 100, "--false-rejects", 1, "--device", "cpu", "--json"]
    return folder, model, json.loads(sconce("learn", folder, "--backbone", backbone, "--out", model, *flags).stdout)


@pytest.fixture
def good(tmp_path):
    return fabric.write_good(tmp_path / "good", 12)


@pytest.fixture
def learn(backbone, good, tmp_path):
    """Learns from `good` into part.sconce."""

    def run(*flags, status=0, backbone=backbone, folder=good, out=tmp_path / "part.sconce"):
        flags += () if "--device" in flags else ("--device", "cpu")
        ended = sconce("learn", folder, "--backbone", backbone, "--out", out, "--json", *flags, status=status)
        assert out.is_file() == (status != 2) or out == backbone
        ended.summary = json.loads(ended.stdout or "null")
        return ended

    return run
