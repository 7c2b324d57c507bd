"""What the demo must find, from the table in models/README.md."""

import json
from collections import Counter
from pathlib import PureWindowsPath

DEFECTS = {
    "good.png": {},
    "pitted.png": {"pit": 4},
    "scratched.png": {"scratch": 2},
    "scratched-and-pitted.png": {"scratch": 2, "pit": 3},
}


def in_rows(output):
    """Counts what `sconce run` printed."""
    rows = map(json.loads, output.splitlines())
    return {PureWindowsPath(row["file"]).name: Counter(region["label"] for region in row["regions"]) for row in rows}


def in_example(output):
    """Counts what examples/inspect_part.c printed."""
    return Counter(line.split()[0] for line in output.splitlines()[1:])
