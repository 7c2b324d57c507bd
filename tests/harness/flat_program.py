"""What tests/plugins/flat_host.c is given, and what it must print, on any system."""

import numpy as np

import stations

PART = "scratched-and-pitted.png"


def arguments(folder, model_name, code_page=65001):
    """Those after the library, with the rows padded and running upward. The last is the file for the mask."""
    grey = stations.part(PART)
    (folder / "name").write_bytes(model_name)
    (folder / "pixels").write_bytes(np.pad(grey[::-1], [(0, 0), (0, 3)], constant_values=255).tobytes())
    height, width = grey.shape
    return [code_page, folder / "name", folder / "pixels", width, height, -(width + 3), folder / "mask"]


def check(output, folder, labels=stations.DEMO_RECIPE["labels"]):
    mask = stations.demo_mask(PART)
    lines = [line.strip() for line in output.splitlines()]
    assert lines[:7] == [
        "code_page 0",
        "open 0",
        "rules 0",
        f"segment 14 the mask has a capacity of {mask.size - 1}, but needs {mask.size}",
        "passed 0",
        "segment 0",
        "passed 1",
    ]
    assert sorted(lines[7:-2]) == [f"region {region[0]}" for region in stations.regions_of(mask, labels)]
    assert lines[-2:] == ["close 0", "close 2 1 is not an open handle. Get one from sconce_flat_open"]
    assert (folder / "mask").read_bytes() == mask.tobytes()
