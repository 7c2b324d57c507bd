"""A defect that fails alone still fails, whatever else is varied. The seed is that of the `rng` fixture."""

import itertools

import numpy as np
import pytest
import torch

import reference
from cameras import Shot
from driver import Frame
from line import PIT, SCRATCH, Drawn, Graded, Spots, drawn, graded, packed, part, spots, write_pipeline

TILES = {"fit": "tile", "width": 48, "height": 32, "overlap": 16, "stride": 4}
STRICT = {
    "segment": {"label": "pit", "area": {"at_least": 16}},
    "detect": {"label": "pit"},
    "anomaly": {"anomaly_score": {"above": 0.7}},
    "pipeline": {"label": "bad"},
}
# None of these can fire here.
LENIENT = {kind: {"area": {"above": 1e6}} | ({"stage": "find"} if kind == "pipeline" else {}) for kind in STRICT}

# Whether it is tiled, and options. Any two settings meet in all four ways.
SETUPS = [
    (False, "batch=1;isolate=off"),
    (False, "batch=4;isolate=on"),
    (True, "batch=1;isolate=on"),
    (True, "batch=4;isolate=off"),
]


def write_model(folder, kind, is_tiled, rule):
    folder.mkdir()
    module, recipe = {
        "detect": (Spots(), spots(output={"max_boxes": 8})),
        "anomaly": (
            torch.nn.Identity(),
            reference.recipe("anomaly", {"threshold": 0.5, "grow_threshold": 0.5}, color="gray"),
        ),
    }.get(kind, (Drawn(), drawn()))
    recipe["input"] |= TILES if is_tiled else {"width": 48, "height": 32}
    if kind != "pipeline":
        return reference.save(module, folder / "model.pt", recipe | {"rules": {"fail_if": [rule]}})
    grade = Graded(), graded(width=8, height=8), {"from": "find", "take": "regions", "top": 6}
    return write_pipeline(folder, {"find": (module, recipe, {}), "grade": grade}, {"fail_if": [rule]})


def scene(rng, others, with_defect):
    """Harmless marks, which outscore and outgrow the defect. Each thing has a cell of 8 x 8 pixels to itself."""
    columns, rows = rng.integers(8, 15), rng.integers(6, 10)
    cells = [(8 * (cell % columns), 8 * (cell // columns)) for cell in rng.permutation(columns * rows)[: others + 1]]
    defect = [(PIT, cells[0][0] + rng.integers(4), cells[0][1] + rng.integers(4), 4, 4)] if with_defect else []
    return part(*defect, *[(SCRATCH, x, y, 5, 4) for x, y in cells[1:]], size=(8 * columns, 8 * rows))


def as_a_camera_sends(rng, pixels):
    """In any format, with any stride, and maybe as the region of interest of a larger frame."""
    roi = 0, 0, 0, 0
    if rng.integers(2):
        top, bottom, left, right = rng.integers(0, 9, 4).tolist()
        roi = left, top, *pixels.shape[::-1]
        pixels = np.pad(pixels, ((top, bottom), (left, right)), constant_values=PIT)
    name = str(rng.choice(["Mono8", "RGB8", "BGR8", "Mono12", "Mono12p"]))
    layout = {"padding": 2 * int(rng.integers(5)), "upward": bool(rng.integers(2)), "roi": roi}
    if "12" in name:
        return packed(Shot(np.rint(pixels * (4095 / 255)), name, **layout))
    return packed(Frame(pixels if name == "Mono8" else np.dstack([pixels] * 3), name, **layout))


@pytest.mark.parametrize(("is_tiled", "options"), SETUPS)
@pytest.mark.parametrize("kind", STRICT)
def test_a_planted_defect_fails_whatever_else_varies(host, open_line, tmp_path, rng, kind, is_tiled, options):
    strict = write_model(tmp_path / "strict", kind, is_tiled, STRICT[kind])
    lenient = write_model(tmp_path / "lenient", kind, is_tiled, LENIENT[kind])
    model = open_line(strict, f"{options};queue=2")

    def bad_frames(count):
        return [as_a_camera_sends(rng, scene(rng, rng.choice([0, 2, 12, 40]), True)) for _ in range(count)]

    def verdicts(results):
        return {result["verdict"] for result in results}

    good = [as_a_camera_sends(rng, scene(rng, 2, False)) for _ in range(8)]
    assert verdicts(host.run(model.handle, frame) for frame in good) == {"pass"}
    assert verdicts(host.run(model.handle, frame, bool(rng.integers(2))) for frame in bad_frames(24)) == {"fail"}

    mixed = host.run_batch(model.handle, list(itertools.chain(*zip(good[:3], bad_frames(3), strict=True))))
    assert [result["verdict"] for result in mixed] == ["pass", "fail"] * 3

    # More frames than the queue holds, and the next product comes before they have ended.
    for change_over in (lambda: model.fail_if(LENIENT[kind]), lambda: model.swap(lenient)):
        model.set(None)
        requests = [host.submit(model.handle, frame) for frame in bad_frames(6)]
        change_over()
        assert verdicts(map(host.wait, requests)) == {"fail"}
        assert model.why(scene(rng, 2, True)) == []
