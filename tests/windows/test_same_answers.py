"""sconce.exe and Linux's sconce give the same rows and pictures, for each kind of result."""

import shutil

import numpy as np
import pytest
from PIL import Image

from command import DEMO, SAMPLES, rows, sconce
from windows_dotnet import networks
from wine import wine

UNSTEADY = ("file", "file_version", "timings_ms")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = networks.write(tmp_path_factory.mktemp("answers") / "产线 一")
    shutil.copy(DEMO, folder / "演示.pt")
    return folder


def assert_same(ours, theirs):
    """The two LibTorches come from different compilers, so a float may differ in its last digits."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert ours == (pytest.approx(theirs, rel=1e-5, abs=1e-6) if isinstance(theirs, float) else theirs)


def rows_in(folder):
    found = rows((folder / "results.jsonl").read_text())
    return [{key: value for key, value in row.items() if key not in UNSTEADY} for row in found]


def arrays_in(folder):
    masks = {file.relative_to(folder): np.asarray(Image.open(file)) for file in folder.glob("masks/**/*.png")}
    return masks | {file.relative_to(folder): np.load(file) for file in folder.rglob("*.npy")}


@pytest.mark.parametrize("isolate", ["off", "on"])
@pytest.mark.parametrize("name", ["演示", "颜色", "corner", "glow", "pair", "fine", "ruled"])
def test_a_run_gives_linuxs_results(installation, models, tmp_path, name, isolate):
    images = [SAMPLES] if name == "演示" else [models / file for file in ("图案.png", "8-bit.bmp", "turned.jpg")]
    command = ["run", models / f"{name}.pt", *images, "--device", "cpu", "--options", f"isolate={isolate}", "--out"]
    linux, windows = tmp_path / "linux", tmp_path / "结果"
    status = sconce(*command, linux, status=None).returncode
    run = wine(installation.with_engine().bin(64) / "sconce.exe", *command, windows)
    assert run.returncode == status, run.stderr
    assert [row["status"] for row in rows_in(linux)] == ["ok"] * (4 if name == "演示" else 3)
    assert_same(rows_in(windows), rows_in(linux))
    ours, theirs = arrays_in(windows), arrays_in(linux)
    assert ours.keys() == theirs.keys()
    for file, array in theirs.items():
        np.testing.assert_allclose(ours[file], array, rtol=1e-5 if array.dtype.kind == "f" else 0, atol=1e-6)
