"""plugins/camera, driven by Aravis's fake camera."""

import json
import os
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

import stations
from cameras import DEMOSAIC
from command import DEMO, SAMPLES
from driver import BUILD

PROGRAM = BUILD / "plugins" / "fake_camera"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="Aravis is not installed")


def start(*arguments):
    # Aravis keeps memory for good.
    variables = {"CUDA_VISIBLE_DEVICES": "", "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0"}
    return subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.PIPE, encoding="utf-8", env=os.environ | variables)


def reports(*arguments):
    """Each frame's number, verdict, and regions as label and area."""
    with start(*arguments) as program:
        lines = [line.split("; ") for line in program.communicate(timeout=300)[0].splitlines()]
    assert program.returncode == 0
    return [
        (int(first.split()[0]), first.split()[1], sorted(part for part in rest if not part.startswith("breaks")))
        for first, *rest in lines
    ]


def as_printed(regions):
    return sorted(f"{region[0]} of {region[-1]} pixels" for region in regions)


def test_each_frame_number_gets_its_own_parts_answer_though_the_camera_reuses_its_one_buffer():
    files = [SAMPLES / name for name in stations.PARTS]
    found = reports(DEMO, *files, "--frames=4", "--rate=100", "--rules", stations.NO_SCRATCHES)
    assert sorted(number % 4 for number, *_ in found) == [0, 1, 2, 3]
    for number, verdict, regions in found:
        name = stations.PARTS[number % 4]
        assert (verdict, regions) == (
            "fail" if "scratched" in name else "pass",
            as_printed(stations.demo_regions(name)),
        )


def test_the_cameras_pfnc_code_passes_through_and_nothing_passes_without_rules(folder, tmp_path):
    mosaic = np.zeros((32, 48), np.uint8)
    mosaic[8:20:2, 11:31:2] = 255
    Image.fromarray(mosaic).save(tmp_path / "mosaic.png")
    grey = np.asarray(Image.fromarray(cv2.cvtColor(mosaic, DEMOSAIC["GR"])).convert("L"))
    ((_, verdict, regions),) = reports(folder / "levels.pt", tmp_path / "mosaic.png", "--frames=1", "--format=BayerGR8")
    assert (verdict, regions) == ("fail", as_printed(stations.regions_of(stations.level_mask(grey), stations.LEVELS)))


def test_a_stuck_network_does_not_hold_up_the_camera_and_no_frame_goes_unreported(folder, barrier):
    rules = json.dumps({"fail_if": [{"label": "blue", "score": {"above": 0.99}}]})
    with start(folder / "gate.pt", SAMPLES / "good.png", "--frames=75", "--rate=25", "--rules", rules) as program:
        try:
            lines = [program.stdout.readline()]
            barrier.shut()
            while "not inspected" not in lines[-1]:
                lines.append(program.stdout.readline())
                assert lines[-1]
            # One frame runs and four wait. All the others are reported before the network has moved.
            lines += [program.stdout.readline() for _ in range(70 - len(lines))]
        finally:
            barrier.open()
        late = program.stdout.readlines()
    assert program.returncode == 0
    assert "fail; not inspected: " in lines[-1]
    assert "the queue is full" in lines[-1]
    assert [line.split()[1] for line in late] == ["pass"] * 5
    assert len({line.split()[0] for line in lines + late}) == 75
