"""Folders of tiny images whose answers are known, and what a batch makes of them."""

import contextlib
import csv
import subprocess

import torch
from PIL import Image

import reference
from command import PROGRAM, eventually, rows

RECIPE = reference.recipe("segment", labels=["dark", "bright"], color="gray")


class Bright(torch.nn.Module):
    def forward(self, image):
        return (image - 0.5) * 20


def save_model(path, **more):
    return reference.save(Bright(), path, RECIPE | more)


def draw(path, length, size=(64, 8)):
    """Its one region has an area of `length`, and so ties a row and a mask to their input."""
    image = Image.new("L", size)
    image.paste(255, (0, 0, length, 1))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, None if path.suffix else "PNG")


def fill(folder, count):
    """Returns each name's area, in the order of a search."""
    areas = {f"day {index // 100:02}/{index:05}.png": 1 + index % 61 for index in range(count)}
    for name, area in areas.items():
        draw(folder / name, area)
    return areas


def rows_in(out):
    return rows((out / "results.jsonl").read_text())


def table_in(out):
    with (out / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def files_in(out):
    return {file.relative_to(out).as_posix(): file.read_bytes() for file in out.rglob("*") if file.is_file()}


def check_whole(out, areas):
    """One row, one line of the table and one mask for each input, and no other file."""
    found = rows_in(out)
    assert sorted((row["name"], row["regions"][0]["area"]) for row in found) == sorted(areas.items())
    assert [line["name"] for line in table_in(out)] == [row["name"] for row in found]
    assert files_in(out).keys() == {"run.json", "results.jsonl", "results.csv"} | {row["mask"] for row in found}
    for row in found:
        assert Image.open(out / row["mask"]).histogram()[1] == areas[row["name"]]


def wait_for_rows(out, count):
    eventually(lambda: (out / "results.jsonl").read_bytes().count(b"\n") >= count)


@contextlib.contextmanager
def started(*arguments, **more):
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **more) as process:
        try:
            yield process
        finally:
            process.kill()
