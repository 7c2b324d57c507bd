"""Runs the tutorial's commands as they stand, and compares what they print with what the page shows."""

import os
import re
import subprocess
import sys

import huggingface_hub
import pytest
import runtimes

from driver import BUILD, ROOT

NUMBER = re.compile(r"\d+\.\d+")

# A time, and the false alarms of a good part, which lie so near the threshold that they depend on the processor.
VARYING = re.compile(r" in [\d.]+ s|(?<=good\.png: Pass)(\n  .*)+")


def test_the_commands_print_what_the_page_shows(tmp_path):
    try:
        huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    except OSError as error:
        pytest.skip(f"the backbone cannot be downloaded: {error}")
    page = (ROOT / "docs" / "tutorial.md").read_text()
    assert f"```csharp\n{(ROOT / 'examples/tutorial/Program.cs').read_text()}```" in page
    assert (ROOT / "examples/tutorial/rules.json").read_text() in page
    steps = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", page, re.DOTALL)
    assert len(steps) <= 5

    # The page's commands run in the checkout. Here only what they write goes elsewhere.
    programs = os.pathsep.join(map(str, [BUILD / "bin", runtimes.DOTNET.parent, os.environ["PATH"]]))
    prelude = (
        f"""python() {{ command "{sys.executable}" "$@"; }}; sconce-export() {{ python -m sconce_export "$@"; }}"""
    )
    for command, shown in steps:
        printed = subprocess.run(
            ["bash", "-ec", f"{prelude}\n{command.replace('build/parts', str(tmp_path))}"],
            cwd=ROOT,
            env=runtimes.environment(PATH=programs, PYTHONPATH=ROOT / "tools" / "export"),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout.replace(str(tmp_path), "build/parts")
        if shown:
            shown, printed = (VARYING.sub("", text) for text in (shown, printed))
            assert NUMBER.sub("N", printed) == NUMBER.sub("N", shown)
            found, expected = ([float(one) for one in NUMBER.findall(text)] for text in (printed, shown))
            assert found == pytest.approx(expected, abs=0.8)  # in millimetres, one cell of the backbone
