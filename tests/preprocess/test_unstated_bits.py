"""A signal of 10 to 14 bits in a 16-bit frame is refused unless someone states its bits, as it is in a file."""

import json

import numpy as np
import pytest
import torch

import reference
from cameras import Shot
from driver import SconceError

REFUSAL = r"^frame: .*uses at most 14.*input\.significant_bits.*the frame's significant_bits"
TILES = {"width": 32, "height": 32, "fit": "tile", "color": "gray", "overlap": 0, "stride": 1}


class Bright(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return 20 * x - 10


def dim(shape):
    return np.full(shape, 4095, np.uint16)


def with_spot(pixels):
    """In the bottom right corner, so that all before it is dim."""
    pixels = pixels.copy()
    pixels[-3:, -3:] = 60000
    return pixels


def test_each_16_bit_format_is_decided_on_the_whole_frame(open_model):
    model = open_model(torch.nn.Identity(), reference.recipe("raw"))
    for name in ["Mono16", "BayerGB16", "RGB16", "BGR16", "RGB16_Planar"]:
        pixels = dim((70, 9) if name[0] == "M" or name.startswith("Bayer") else (70, 9, 3))
        for lent, roi in [(False, (0, 0, 0, 0)), (True, (0, 0, 0, 0)), (False, (1, 1, 3, 3))]:
            with pytest.raises(SconceError, match=REFUSAL):
                model.run(Shot(pixels, name, padding=3, roi=roi), lent)
            found = model.run(Shot(with_spot(pixels), name, padding=3, upward=True, roi=roi), lent)
            assert found["tensors"]["output"][0, 0, 0, 0] == pytest.approx(4095 / 65535)


def test_the_limit_is_14_bits_and_black_needs_no_depth(open_model):
    model = open_model(torch.nn.Identity(), reference.recipe("raw"))
    with pytest.raises(SconceError, match=REFUSAL):
        model.run(Shot(np.uint16([[0, 16383]]), "Mono16"))
    for level in (0, 16384):
        assert model.run(Shot(np.uint16([[0, level]]), "Mono16"))["tensors"]["output"].max() == np.float32(
            level / 65535
        )
    good, bad = model.run_batch([Shot(with_spot(dim((4, 4))), "Mono16"), Shot(dim((4, 4)), "Mono16")], verb="submit")
    assert "tensors" in good
    assert "uses at most 14" in bad["error"]


@pytest.mark.parametrize(
    ("given", "bits", "expected"),
    [({}, 12, 1), ({}, 16, 4095 / 65535), ({"significant_bits": 12}, 0, 1), ({"window": [0, 8190]}, 0, 0.5)],
)
def test_stated_bits_or_a_window_are_the_way_out(open_model, given, bits, expected):
    model = open_model(torch.nn.Identity(), reference.recipe("raw", **given))
    found = model.run(Shot(dim((4, 4)), "Mono16", significant_bits=bits))["tensors"]["output"]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_a_dark_tile_or_strip_of_a_bright_image_runs(open_model):
    model = open_model(Bright(), reference.recipe("segment", **TILES))
    pixels = dim((96, 96))
    with pytest.raises(SconceError, match=REFUSAL):
        model.run(Shot(pixels, "Mono16"))
    assert [region["area"] for region in model.run(Shot(with_spot(pixels), "Mono16"))["regions"]] == [9]
    model.call("web", first_row=0)
    with pytest.raises(SconceError, match=REFUSAL):
        model.push(Shot(pixels, "Mono16"))
    results = [model.push(Shot(strip, "Mono16")) for strip in (with_spot(pixels), pixels, pixels)] + [model.flush()]
    assert [region["area"] for result in results for region in result["regions"]] == [9]


def test_a_dark_crop_of_a_bright_frame_runs(open_model, tmp_path):
    class Dark(torch.nn.Module):
        def forward(self, x: torch.Tensor) -> torch.Tensor:
            return 10 - 20 * x

    reference.save(Dark(), tmp_path / "holes.pt", reference.recipe("segment", color="gray"))
    reference.save(torch.nn.Identity(), tmp_path / "echo.pt", reference.recipe("raw", color="gray"))
    stages = [
        {"name": "holes", "model": "holes.pt"},
        {"name": "look", "model": "echo.pt", "from": "holes", "take": "regions"},
    ]
    (tmp_path / "pipeline.json").write_text(json.dumps({"stages": stages}))
    model, pixels = open_model(tmp_path / "pipeline.json"), np.full((40, 40), 60000, np.uint16)
    pixels[10:20, 10:20] = 4095
    (crop,) = model.run(Shot(pixels, "Mono16"))["tensors"].values()
    np.testing.assert_allclose(crop, 4095 / 65535, rtol=1e-6)
    with pytest.raises(SconceError, match="uses at most 14"):
        model.run(Shot(pixels >> 4, "Mono16"))
