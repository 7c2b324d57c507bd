"""Each family of formats gives the same mask whole, in tiles, as a web and from a saved frame."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

import reference
from cameras import Shot

NAMES = ["BayerGB10", "BayerRG10p", "BayerGR14p", "BayerBG12Packed", "BGR12", "YCbCr709_422_8", "YCbCr411_8", "YCbCr8"]


class Reddish(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return 20 * (x[:, :1] - x[:, 2:]) - 9


def areas(*results):
    return sorted(region["area"] for result in results for region in result["regions"])


@pytest.mark.parametrize(("names", "given"), [(NAMES, {}), (["RGB32f"], {"window": [0, 1]})])
def test_tiles_webs_and_saved_frames_give_the_whole_frames_answer(open_model, rng, tmp_path, names, given):
    (tmp_path / "rules.json").write_text(json.dumps({"fail_if": [{"label": "red"}]}))
    labels, folder = {"labels": ["red"]}, tmp_path / "failed"
    whole = open_model(
        Reddish(), reference.recipe("segment", **given) | labels, f"rules={tmp_path}/rules.json;save_failed={folder}"
    )
    tiled = open_model(
        Reddish(), reference.recipe("segment", width=32, height=32, fit="tile", stride=1, **given) | labels
    )
    for name in names:
        shot = Shot(rng.random((44, 76, 3)), name) if given else Shot.random(rng, name, 76, 44)
        expected = whole.run(shot)
        assert 0 < expected["mask"].mean() < 0.5, name
        np.testing.assert_array_equal(tiled.run(shot)["mask"], expected["mask"], name)
        tiled.call("web", first_row=0)
        strips = [tiled.push(replace(shot, samples=rows)) for rows in np.split(shot.samples, [6, 38])]
        assert areas(*strips, tiled.flush()) == areas(expected), name

        deadline = time.monotonic() + 30
        while not (saved := list(folder.glob("*.tif"))):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        view = np.asarray(Image.open(saved[0]))
        if name.startswith("YCbCr"):
            np.testing.assert_array_equal(view, shot.samples[..., 0], name)
        elif given:
            np.testing.assert_allclose(view, shot.samples * 255, atol=1)
        saved[0].rename(tmp_path / "saved")
        np.testing.assert_array_equal(tiled.run_encoded((tmp_path / "saved").read_bytes())["mask"], expected["mask"])
