"""A learned model gives PatchCore's answer, and opens like any other."""

import json
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional

import fabric
import reference
from command import rows, sconce
from driver import SconceError

STAIN = (12, 30, 40, 5)


def patches_of(pixels):
    """As anomalib's PatchCore embeds an image."""
    image = (torch.from_numpy(pixels).float().expand(1, 3, -1, -1) / 255 - 0.5) / 0.25
    with torch.no_grad():
        fine, coarse = (functional.avg_pool2d(one, 3, 1, 1) for one in fabric.Backbone()(image))
    return torch.cat([fine, functional.interpolate(coarse, fine.shape[2:], mode="bilinear")], 1)[0].flatten(1).T


def with_peaks_kept(heat):
    own, between = (functional.interpolate(heat, scale_factor=2, mode=mode) for mode in ("nearest", "bilinear"))
    return torch.lerp(between, own, (own / functional.max_pool2d(own, 3, 1, 1)).nan_to_num(1) ** 4)


def parts_of(model):
    with zipfile.ZipFile(model) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def bank_of(model):
    parts = parts_of(model)
    header = json.loads(parts["model/patchcore.json"])
    return header, torch.from_numpy(
        np.frombuffer(parts["model/bank.f32"], "<f4").reshape(-1, header["channels"]).copy()
    )


def rewritten(model, target, changes):
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in (parts_of(model) | changes).items():
            archive.writestr(name, content)
    return target


@pytest.mark.parametrize("options", ["", "batch=2;lanes=2"])
def test_the_heat_is_pytorchs(open_model, learned, options):
    header, bank = bank_of(learned[1])
    model = open_model(learned[1], options=options)
    assert (model.description["format"], model.description["self_check"]["status"]) == ("patchcore", "passed")
    assert model.description["warnings"] == []
    frames = [fabric.weave(100), fabric.weave(101, stain=STAIN)]
    for frame, result in zip(frames, model.run_batch(frames), strict=True):
        distances = torch.cdist(patches_of(frame).double(), bank.double()).amin(1).view(1, 1, 16, 16)
        sharp = distances**3 / functional.max_pool2d(distances, 7, 1, 3) ** 2
        heat = ((sharp - header["floor"]) * header["scale"]).clamp(min=0)
        assert result["anomaly_score"] == pytest.approx(heat.max().item(), abs=2e-3)
        assert result["heat_map"].max() == pytest.approx(result["anomaly_score"])
        expected = functional.interpolate(with_peaks_kept(heat), frame.shape, mode="bilinear")[0, 0]
        np.testing.assert_allclose(result["heat_map"], expected, atol=2e-3)


def test_the_bank_covers_the_good_patches_nearly_as_well_as_the_greedy_method(learned):
    folder, model, _ = learned
    patches = torch.cat([patches_of(np.array(Image.open(file))) for file in sorted(folder.iterdir())]).double()
    bank = bank_of(model)[1].double()
    assert len(bank) == 100
    assert torch.cdist(bank, patches).amin(1).max() < 1e-4
    greedy = (patches - patches[0]).norm(dim=1)
    for _ in range(99):
        greedy = greedy.minimum((patches - patches[greedy.argmax()]).norm(dim=1))
    assert torch.cdist(patches, bank).amin(1).max() <= 1.1 * greedy.max()


def test_good_parts_pass_and_a_stain_fails_with_its_length(learned, tmp_path):
    for seed in range(100, 120):
        fabric.write(tmp_path / f"{seed}.png", fabric.weave(seed))
    fabric.write(tmp_path / "stained.png", fabric.weave(120, stain=STAIN))
    (tmp_path / "long.json").write_text(json.dumps({"fail_if": [{"length_mm": {"above": 19, "below": 28}}]}))
    *good, stained = rows(sconce("run", learned[1], tmp_path).stdout)
    assert sum(row["verdict"] == "pass" for row in good) >= 19
    assert (stained["verdict"], len(stained["regions"])) == ("fail", 1)
    measured = sconce("run", learned[1], tmp_path / "stained.png", "--options", f"rules={tmp_path / 'long.json'}")
    assert rows(measured.stdout)[0]["verdict"] == "fail"  # the stain is 40 pixels of 0.5 mm


def test_it_serves_a_pipeline_and_a_recipe_with_tiles(open_model, learned, tmp_path):
    frame = fabric.weave(100, stain=STAIN)
    alone = open_model(learned[1])
    (tmp_path / "line.json").write_text(
        json.dumps({"format": 1, "stages": [{"name": "cloth", "model": str(learned[1])}]})
    )
    staged = open_model(tmp_path / "line.json").run(frame)["regions"]
    assert [region["area"] for region in staged] == [region["area"] for region in alone.run(frame)["regions"]]

    recipe = alone.description["recipe"]
    recipe["input"] |= {"fit": "tile", "width": 128, "height": 128}
    (tmp_path / "tiled.json").write_text(json.dumps(recipe))
    tiled = open_model(learned[1], options=f"recipe={tmp_path / 'tiled.json'}")
    down, across = np.nonzero(tiled.run(fabric.weave(100, 300, 200, (250, 150, 20, 6)))["heat_map"] > 1.5)
    assert (down.mean(), across.mean()) == pytest.approx((153, 260), abs=5)


def test_the_self_check_notices_another_bank(open_model, learned, tmp_path):
    bank = bank_of(learned[1])[1].numpy()
    with pytest.raises(SconceError, match=r"^self_check: "):
        open_model(rewritten(learned[1], tmp_path / "part.sconce", {"model/bank.f32": bank[:3].tobytes()}))


@pytest.mark.parametrize(
    ("part", "content", "message"),
    [
        ("bank.f32", b"12345", "ends inside a patch"),
        ("bank.f32", np.full(23, np.nan, "<f4").tobytes(), "NaN"),
        ("backbone", b"", "has no backbone"),
        ("patchcore.json", b'{"format": 2}', "newer Sconce"),
        ("patchcore.json", b'{"format": 1}', "lacks a value"),
        ("patchcore.json", b'{"format": 1, "channels": 23, "floor": 0, "scale": 0}', "out of range"),
        ("patchcore.json", b'{"format": 1, "channels": 1, "floor": 0, "scale": 1}', "23 channels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_changed_file_is_refused(open_model, learned, tmp_path, part, content, message):
    with pytest.raises(SconceError, match=message):
        open_model(rewritten(learned[1], tmp_path / "part.sconce", {f"model/{part}": content}))


def test_a_backbone_that_gives_nan_is_an_error_and_no_pass(open_model, learned, tmp_path):
    class FailsInTheDark(fabric.Backbone):
        def forward(self, x):
            fine = self.fine(x)
            return fine, self.coarse(fine) + 0 * (x.mean() + 1.5).sqrt()

    backbone = reference.save(FailsInTheDark(), tmp_path / "b.pt").read_bytes()
    model = open_model(rewritten(learned[1], tmp_path / "part.sconce", {"model/backbone": backbone}))
    with pytest.raises(SconceError, match=r"^inference: .*NaN"):
        model.run(np.zeros((64, 64), np.uint8))
