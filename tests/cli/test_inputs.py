"""What a run takes, what it calls each input, and how those names reach a spreadsheet."""

import glob
import json
import os

import pytest

import archive
from archive import draw, rows_in, table_in
from command import rows, sconce


def test_wildcards_match_as_pythons_do(tmp_path, bright):
    for name in ["a/1.png", "a/12.png", "a/deep/er/3.png", "b/1.png", "b/图.png", "b/1.bmp", "c[1]/a.b.png", "top.png"]:
        draw(tmp_path / "in" / name, 1)
    patterns = ["in/*/?.png", "in/**/*.png", "in/a/**/1*", "in/*/*.*.png", "i?/b/*p", "in/c[1]/*", "in/*.tif"]
    run = sconce("run", bright, *patterns, cwd=tmp_path)
    expected = [
        name
        for pattern in patterns
        for name in sorted(glob.glob(pattern.replace("[", "[[]"), root_dir=tmp_path, recursive=True))  # noqa: PTH207
    ]
    assert [row["file"] for row in rows(run.stdout)] == expected
    assert "warning: no image matches in/*.tif" in run.stderr


@pytest.mark.parametrize(
    "content",
    ['b/1.png\r\n\r\n"a/零 件.png"\r\na/1.png  '.encode("utf-16"), "b/1.png\0a/零 件.png\0a/1.png\0".encode()],
    ids=["powershell", "print0"],
)
def test_lists_from_a_file_and_stdin_keep_their_order_and_their_tree(tmp_path, bright, content):
    areas = {"c/1.png": 1, "b/1.png": 2, "a/零 件.png": 3, "a/1.png": 4}
    for name, area in areas.items():
        draw(tmp_path / name, area)
    (tmp_path / "list").write_bytes(content)
    sconce("run", bright, "-", "--list", "list", "--out", "out", input="\ufeffc/1.png\n", cwd=tmp_path)
    assert [row["name"] for row in rows_in(tmp_path / "out")] == list(areas)
    archive.check_whole(tmp_path / "out", areas)


@pytest.mark.linux
@pytest.mark.linux
def test_awkward_names_each_get_their_own_outputs_and_stay_text_in_the_table(tmp_path):
    rules = {"fail_if": [{"name": "too long", "label": "=bright", "area": {"above": 2}}]}
    model = archive.save_model(tmp_path / "part.pt", labels=["dark", "=bright"], rules=rules)
    names = ["007", "1-2", "=1+1.png", "@x.png", "A.png", "a.png", 'b,"c"\n.png', "x" * 251 + ".png", "划痕.png"]
    for area, name in enumerate([*names, os.fsdecode(b"\xfe.png"), os.fsdecode(b"\xff.png")], 1):
        draw(tmp_path / "in" / name, area)
    (tmp_path / "in/bad.png").touch()
    run = sconce("run", model, "in", "--out", "out", status=1, cwd=tmp_path)

    good = [row for row in rows_in(tmp_path / "out") if row["status"] == "ok"]
    assert [row["name"] for row in good] == [*names[:5], "a.png~2", *names[6:], "%FE.png", "%FF.png"]
    assert len({row["mask"].lower() for row in good}) == len(list((tmp_path / "out/masks").iterdir())) == 11

    assert (tmp_path / "out/results.csv").read_bytes().startswith(b"\xef\xbb\xbffile,")
    table = table_in(tmp_path / "out")
    bad = table.pop(7)
    assert (bad["verdict"], "is empty" in bad["error"]) == ("error", True)
    assert [line["name"] for line in table[:9]] == [*(f"'{name}" for name in names[:4]), "A.png", "a.png~2", *names[6:]]
    assert [(line["label"], line["largest_area"], line["verdict"]) for line in table] == [
        ("'=bright", str(area), "fail" if area > 2 else "pass") for area in range(1, 12)
    ]
    assert table[2]["reasons"].startswith("too long: ")
    assert "Verdicts: 2 pass, 9 fail, 1 not inspected" in run.stderr


def test_outputs_inside_the_input_are_never_read_back(tmp_path, bright):
    areas = {"1.png": 5, "truth/masks/1.png": 6}
    for name, area in areas.items():
        draw(tmp_path / name, area)
    draw(tmp_path / "earlier/overlays/1.png.png", 7)
    for name in ("run.json", "results.jsonl"):
        (tmp_path / "earlier" / name).touch()
    for _ in range(2):
        sconce("run", bright, tmp_path, "--out", tmp_path, "--resume")
        assert [row["name"] for row in rows_in(tmp_path)] == list(areas)
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["model"]["labels"], record["inputs"]["count"], record["finished"]) == (["dark", "bright"], 2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--list", "absent.txt"], "cannot read the list absent.txt"),
        (["--list", "a.png"], "is not text"),
        (["*.jpg"], "there are no PNG"),
        (["a.png", "--watch"], "a.png is not a folder"),
        *((["a.png", "--shard", text], "0/4") for text in ("4/4", "1", "/2", "0/0", "1/2x", "")),
    ],
)
def test_a_mistake_is_named_before_the_model_is_read(tmp_path, arguments, message):
    draw(tmp_path / "a.png", 1)
    assert message in sconce("run", "absent.pt", *arguments, status=2, cwd=tmp_path).stderr
