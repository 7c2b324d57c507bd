"""A network whose answer depends on the frames before."""

import json

import pytest
import torch
from PIL import Image

import faulty  # noqa: F401 (it defines acme::crash)
import reference
from command import rows, sconce
from driver import BUILD

RECIPE = reference.recipe("classify", {"activation": "none"}, width=8, height=8)


class Previous(torch.nn.Module):
    """Gives the mean level of the frame before."""

    def __init__(self):
        super().__init__()
        self.register_buffer("last", torch.zeros(1, 3))

    def forward(self, image):
        answer = self.last.clone()
        self.last.copy_(image.mean((2, 3)))
        return answer


@pytest.fixture
def film(tmp_path, rng):
    """Sizes differ a hundredfold, so that a later image would overtake an earlier one."""
    (tmp_path / "in").mkdir()
    for level in range(40):
        Image.new("L", (int(rng.choice([60, 600])),) * 2, level).save(tmp_path / f"in/{level:02}.png")
    return reference.save(Previous(), tmp_path / "previous.pt", RECIPE), tmp_path / "in"


def test_it_gets_its_frames_in_order_whatever_the_jobs(film):
    found = rows(sconce("run", *film, "--jobs", 16).stdout)
    assert [round(row["classes"][0]["score"] * 255) for row in found] == [0, *range(39)]


def test_a_run_that_would_skip_frames_is_refused(film, tmp_path):
    assert "Leave out --shard" in sconce("run", *film, "--shard", "1/2", status=2).stderr
    command = ["run", *film, "--out", tmp_path / "out", "--resume"]
    sconce(*command)
    Image.new("L", (8, 8)).save(tmp_path / "in/last.png")
    assert "keeps state" in sconce(*command, status=2).stderr
    assert len(rows((tmp_path / "out/results.jsonl").read_text())) == 40


class Fragile(Previous):
    def forward(self, image):
        answer = self.last.clone()
        self.last.copy_(image.mean((2, 3)))
        return torch.ops.acme.crash(answer) if bool(image.min() == 1) else answer


def test_the_run_stops_when_the_state_is_lost_with_the_worker(film, tmp_path):
    Image.new("L", (8, 8), 255).save(tmp_path / "in/02.png")
    model = reference.save(Fragile(), tmp_path / "fragile.pt", RECIPE)
    run = sconce(
        "run", model, film[1], "--options", f"operators={next(BUILD.glob('tests/*acme_operators.[sd]*'))}", status=2
    )
    assert (len(rows(run.stdout)), "the state that the network keeps is lost" in run.stderr) == (2, True)


def test_a_soak_does_not_blame_it_for_other_answers(film):
    report = json.loads(sconce("soak", film[0], "--seconds", 0.2, "--size", "16x16", "--json", status=None).stdout)
    assert (report["problems"], report["answers_compared"]) == (0, False)
