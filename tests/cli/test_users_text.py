"""Names and labels stay text on a terminal and in a log."""

import json
import os
import subprocess
import unicodedata

import pytest

import archive
from command import PROGRAM

TEXT = "a\x1b[2J\r\x07\x7f\x9b\u2028\u202e\nforged"


@pytest.mark.linux
@pytest.mark.linux
def test_no_command_passes_on_a_control_character(tmp_path):
    model = archive.save_model(tmp_path / f"{TEXT}.pt", labels=["dark", TEXT])
    archive.draw(tmp_path / f"in/good/{TEXT}.png", 1)
    archive.draw(tmp_path / f"in/{TEXT}/a.png", 2)
    (tmp_path / f"in/good/{TEXT}{os.fsdecode(bytes([0x9B]))}.jpg").write_text("no image")
    out = tmp_path / TEXT
    for arguments in (
        ["run", model, "in", "-v"],
        ["eval", model, "in", "--out", out],
        ["diff", out, out],
        ["merge", out, "--out", "all"],
        ["inspect", model],
        ["bench", model, "--frames", "1", "--size", "8x8"],
        ["diff", "--iou", TEXT],
    ):
        run = subprocess.run([PROGRAM, *arguments], cwd=tmp_path, capture_output=True, check=False)
        shown = (run.stdout + run.stderr).decode()
        assert "\\nforged" in shown, arguments
        assert "\nforged" not in shown, arguments
        assert {letter for letter in shown if unicodedata.category(letter) in ("Cc", "Cf", "Zl")} == {"\n"}, arguments
        if arguments[0] == "run":
            assert json.loads(run.stdout.splitlines()[0])["regions"][0]["label"] == TEXT
