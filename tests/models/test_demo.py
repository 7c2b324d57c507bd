import subprocess
import zipfile
from collections import Counter

import numpy as np
import pytest
import torch
from PIL import Image

import make_demo
import parts
import reference
from command import DEMO, SAMPLES
from driver import BUILD


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_it_finds_the_defects_that_were_drawn_as_pytorch_does(open_model, precision):
    model, module = open_model(DEMO, options=f"precision={precision}"), torch.jit.load(DEMO)
    for name, drawn in make_demo.SAMPLES.items():
        pixels = np.asarray(Image.open(SAMPLES / f"{name}.png"))
        result = model.run(pixels)
        found = Counter(region["label"] for region in result["regions"])
        assert (found["scratch"], found["pit"]) == drawn
        assert (result["mask"] != reference.infer(module, pixels, make_demo.RECIPE)[0].argmax(0).numpy()).sum() <= 10


def test_it_segments_new_parts_of_an_odd_size(open_model, rng):
    part = parts.draw(rng, 641, 479, scratches=6, pits=12)
    mask = open_model(DEMO).run(part.image)["mask"]
    for kind in (parts.SCRATCH, parts.PIT):
        assert ((mask == kind) & (part.truth == kind)).sum() / ((mask == kind) | (part.truth == kind)).sum() > 0.9


def test_stride_and_receptive_field_are_as_stated():
    module, image = torch.jit.load(DEMO), torch.randn(16, 1, 96, 96, requires_grad=True)
    logits = module(image)
    torch.testing.assert_close(module(image.roll(4, 3))[..., 40:56], logits[..., 36:52], atol=1e-4, rtol=0)
    spans = []
    for x in range(48, 52):
        seen = (
            torch.autograd.grad(logits[:, :, 48, x].sum(), image, retain_graph=True)[0].abs().sum((0, 1, 2)).nonzero()
        )
        spans.append((int(seen.max() - seen.min()) + 1, int((seen - x).abs().max())))
    assert np.max(spans, axis=0).tolist() == [make_demo.RECEPTIVE_FIELD, make_demo.REACH]


def test_the_file_is_small_and_holds_no_debug_records():
    assert DEMO.stat().st_size < 1_000_000
    assert not [name for name in zipfile.ZipFile(DEMO).namelist() if "debug" in name]


def test_the_examples_judge_the_samples():
    def example(name, *samples):
        command = [BUILD / "examples" / name, DEMO, *(SAMPLES / f"{sample}.png" for sample in samples)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()

    assert [line.split(" at ")[0] for line in example("inspect_part", "scratched")] == [
        "2 defects",
        "scratch",
        "scratch",
    ]
    assert example("camera_loop", "good", "pitted") == ["part 1: pass", "part 2: reject, the largest defect is a pit"]
