"""Nothing that a tile or a web leaves out passes in silence."""

import numpy as np
import pytest
import torch

import marks
from line import PIT, SCRATCH, Drawn, drawn, packed, part, texts

STRICT = {"fail_if": [{"label": "pit"}]}


def tiled(rules):
    return drawn(rules) | {"input": marks.tiled("segment")["input"]}


@pytest.fixture
def web_of(host):
    opened = []

    def open_web(model):
        opened.append(host.get("web_open", model.handle, 1000))
        return lambda strip=None: (
            host.take(host.get("web_flush", opened[-1])) if strip is None else host.push(opened[-1], packed(strip))
        )

    yield open_web
    for web in opened:
        host.call("release", web)


def test_a_streak_fails_each_push_once_it_is_too_long(open_line, save, web_of):
    push = web_of(open_line(save(Drawn(), tiled({"fail_if": [{"length": {"above": 200}}]}))))
    verdicts = [push(part((SCRATCH, 30, 0, 2, 32), size=(64, 32)))["verdict"] for _ in range(12)]
    # The seventh strip completes the tile that keeps the rows up to 200.
    assert verdicts == ["pass"] * 7 + ["fail"] * 5


def test_rows_that_wait_for_their_tile_are_judged_by_the_rules_that_they_were_pushed_under(open_line, save, web_of):
    model = open_line(save(Drawn(), tiled(STRICT)))
    push = web_of(model)
    assert texts(push(part((PIT, 5, 20, 3, 3), size=(64, 30)))) == []
    model.fail_if({"label": "scratch"})
    (why,) = texts(push(part((PIT, 40, 2, 3, 3), size=(64, 30))))
    assert why.startswith("pit at (5, 1020)")
    assert texts(push(part((PIT, 40, 2, 3, 3), size=(64, 30)))) + texts(push()) == []


def test_rows_that_a_swap_takes_from_their_model_do_not_pass(open_line, save, web_of):
    model = open_line(save(Drawn(), tiled(STRICT)))
    push = web_of(model)
    assert texts(push(part(size=(64, 30)))) == []
    model.swap(save(torch.nn.Sequential(Drawn()), tiled(STRICT)))
    (why,) = texts(push(part(size=(64, 30))))
    assert "the 30 rows from 1000 were pushed before a swap" in why
    assert texts(push()) == []


def test_a_web_that_is_released_with_rows_left_says_which(host, open_line, save):
    web = host.get("web_open", open_line(save(Drawn(), tiled(STRICT))).handle, 1000)
    host.push(web, packed(part(size=(64, 60))))
    host.call("release", web)
    assert any("without a flush. The web's rows 1040 to 1059" in line for line in host.warnings())


def boxes(**output):
    rules = {"rules": {"fail_if": [{"label": "crack"}]}}
    return marks.tiled("detect", {"layout": "boxes"} | output, ["crack", "dust"]) | rules


def test_a_defect_that_a_tiles_cap_drops_fails_the_frame_and_the_push(open_line, save, web_of):
    model = open_line(save(marks.MarkFinder(), boxes(max_boxes=2)))
    image = part((1, 120, 4, 3, 3), (3, 126, 4, 3, 3), (4, 132, 4, 3, 3), size=(160, 100))
    assert "max_boxes" in model.why(image)[0]
    assert "max_boxes" in texts(web_of(model)(image))[0]
    assert model.why(np.where(image == 4, 0, image)) == []


class BlindOnTheLeft(marks.MarkFinder):
    def forward(self, image):
        seen = torch.cat([image[..., :16] * 0, image[..., 16:]], 3)
        marked = (seen * 255).round() == self.levels.view(1, -1, 1, 1)
        (left, right), (top, bottom) = self.ends(marked.any(2)), self.ends(marked.any(3))
        return torch.stack([left, top, right, bottom, (right > 0) * 0.9, left * 0], 2)


def test_a_whole_box_that_only_a_margin_shows_does_not_pass(open_line, save):
    (why,) = open_line(save(BlindOnTheLeft(), boxes())).why(part((2, 57, 10, 4, 4), size=(112, 48)))
    assert "one tile found crack at (57, 10)" in why
