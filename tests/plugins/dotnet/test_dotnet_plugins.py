"""The script tool in a host that loads and unloads it, and the C# camera sample. Both run on Mono."""

import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stations
from cameras import CODES
from command import DEMO, SAMPLES, eventually
from driver import BUILD, ROOT

SCRIPTS = ROOT / "plugins" / "csharp" / "ScriptHost" / "Scripts"


@pytest.fixture
def start():
    started = []

    def start_one(project, *arguments):
        program = ROOT / "build" / "csharp" / "bin" / project / "release_net462" / f"{project}.exe"
        variables = os.environ | {"SCONCE_HOME": str(BUILD.resolve()), "LC_ALL": "C.UTF-8", "CUDA_VISIBLE_DEVICES": ""}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(["mono", program, *arguments], env=variables, encoding="utf-8", **pipes)
        started.append((process, threading.Timer(300, process.kill)))
        started[-1][1].start()
        return process

    yield start_one
    for process, timer in started:
        timer.cancel()
        process.kill()
        process.communicate()


class Host:
    def __init__(self, process):
        self.process = process

    def ask(self, *words):
        print(*(f"'{word}'" for word in words), file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def run(self, *outputs, **values):
        """Through ByName.cs."""
        answer = self.ask("run", *(f"{name}={value}" for name, value in values.items()), *outputs)
        return answer.split(" | ")

    def workers(self):
        children = "".join(file.read_text() for file in Path(f"/proc/{self.process.pid}/task").glob("*/children"))
        return set(children.split())

    def end(self):
        errors = self.process.communicate()[1]
        assert self.process.returncode == 0, errors


@pytest.fixture
def host(start):
    running = Host(start("ScriptHost"))
    assert running.ask("load", SCRIPTS / "ByName.cs") == "loaded"
    return running


def test_the_model_stays_open_across_calls_and_scripts_and_closes_with_the_domain(host, tmp_path):
    """A named worker lives exactly as long as its model, so it shows when that is opened and closed."""
    model, seen = Path(shutil.copy(DEMO, tmp_path / "划痕.pt")), []

    def worker_of_a_run():
        settings = {"ModelPath": model, "Options": "worker=tool", "Rules": stations.NO_SCRATCHES}
        assert host.run("Passed", "Count", ImagePath=SAMPLES / "pitted.png", **settings) == ["True", "4"]
        return host.workers() - shared

    # Files are decoded in the shared worker, which stays.
    assert host.run("Inspected", ModelPath=model, ImagePath=SAMPLES / "good.png") == ["True"]
    shared = host.workers()
    for _ in range(2):
        seen.append(worker_of_a_run())
        assert len(seen[-1]) == 1
        assert host.ask("load", SCRIPTS / "ByName.cs") == "loaded"
        assert worker_of_a_run() == worker_of_a_run() == seen[-1]
        assert host.ask("unload") == "unloaded"
        eventually(lambda: host.workers() == shared)
        assert host.ask("load", SCRIPTS / "ByName.cs") == "loaded"
    assert seen[0] != seen[1]
    host.end()


@pytest.mark.parametrize("isolate", ["on", "off"])
def test_a_domain_unloads_again_and_again_even_under_a_running_frame(host, folder, barrier, isolate):
    settings = {"ModelPath": folder / "gate.pt", "Options": f"isolate={isolate}"}
    for _ in range(4):
        assert host.run("Inspected", ImagePath=SAMPLES / "good.png", **settings) == ["True"]
        barrier.shut()
        assert host.ask("start", f"ImagePath={SAMPLES / 'good.png'}") == "started"
        barrier.wait_for_a_frame()
        threading.Timer(0.2, barrier.open).start()
        assert host.ask("unload") == "unloaded"
        assert host.ask("load", SCRIPTS / "ByName.cs") == "loaded"
    host.end()


def test_inputs_parameters_and_outputs_by_name(host, folder, tmp_path):
    (tmp_path / "pixels").write_bytes(stations.two_trays().tobytes())
    image = {"Pixels": tmp_path / "pixels", "Width": 64, "Height": 48}
    rules = json.dumps({"fail_if": [{"name": "glare", "label": "light"}]})
    names = ["Kinds", "Labels", "Stages", "Parents", "X", "Areas", "Lengths", "CentroidY", "Passed"]
    assert host.run(*names, ModelPath=folder / "nested.json", Rules=rules, **image) == [
        "Box,Box,Region,Class,Class",
        "tray,tray,white,light,dark",
        "find,find,mark,grade,grade",
        "-1,-1,1,2,2",
        "2,34,40,NaN,NaN",
        "NaN,NaN,24,NaN,NaN",
        "NaN,NaN,6,NaN,NaN",
        "NaN,NaN,12,NaN,NaN",
        "False",
    ]
    mask, reasons, result = host.run("Mask", "Reasons", "Json", Tag=2**40, **image)
    assert list(map(int, mask.split(","))) == stations.level_mask(stations.two_trays()).ravel().tolist()
    assert (reasons.startswith("glare: "), json.loads(result)["tag"]) == (True, 2**40)

    lenient = json.dumps({"fail_if": [{"label": "white", "area": {"above": 24}}]})
    assert host.run("Passed", Rules=lenient, **image) == ["True"]
    for values, words in [
        ({}, "Set exactly one of"),
        (image | {"Height": 49}, "the buffer holds 3072 bytes"),
        (image | {"Rules": rules.replace("light", "lite")}, "no such label"),
        (image | {"ModelPath": folder / "absent.pt"}, "absent.pt"),
        (image | {"Options": "fast"}, "is not key=value"),
    ]:
        inspected, passed, count, error = host.run("Inspected", "Passed", "Count", "Error", **values)
        assert (inspected, passed, count, words in error) == ("False", "False", "0", True), error
    found = host.run("Inspected", "Passed", "Labels", ModelPath=folder / "tiled.pt", Options="", Rules="", **image)
    assert found == ["True", "False", "white"]
    assert host.run("X", "Y", TopRow=tmp_path / "pixels", Width=48, Stride=64) == ["40", "10"]
    (tmp_path / "black").write_bytes(bytes(64 * 48))
    planes = {"Planes": f"{tmp_path}/black,{tmp_path}/pixels,{tmp_path}/black", "PixelFormat": CODES["RGB8_Planar"]}
    assert host.run("Labels", ModelPath=folder / "means.pt", **planes) == ["green,red,blue"]
    assert "There is no Past, only Inspected, Passed" in host.run("Past", **image)[0]
    host.end()


def test_the_manuals_script_judges_parts_and_a_new_script_takes_up_a_changed_file(host, folder, tmp_path):
    model = Path(shutil.copy(DEMO, tmp_path))
    assert host.ask("load", SCRIPTS / "InspectFile.cs") == "loaded"
    assert host.ask("run", model, SAMPLES / "scratched.png").startswith("fail: scratched: ")
    shutil.copy(folder / "levels.pt", model)
    assert host.ask("run", model, SAMPLES / "pitted.png") == "pass, with 4 defects"
    assert host.ask("load", SCRIPTS / "InspectFile.cs") == "loaded"
    assert "scratch" in host.ask("run", model, SAMPLES / "pitted.png")  # which is no label of that model
    host.end()


def test_the_last_products_recipe_and_rules_reach_only_a_model_without_its_own(host, folder, products):
    def judged_by(model, **values):
        labels, reasons = host.run(
            "Labels", "Reasons", ModelPath=folder / model, ImagePath=SAMPLES / "good.png", **values
        )
        return labels.split(",")[0], reasons.split(":")[0]

    text = json.dumps({"fail_if": [{"name": "text", "score": {"at_least": 0}}]})
    assert judged_by("bare.pt", Options=products) == ("r", "file")
    assert judged_by("means.pt") == ("red", "file")
    assert judged_by("strict.pt") == ("red", "own")
    assert judged_by("strict.pt", Options=products, Rules=text) == ("r", "text")
    assert judged_by("strict.pt", Rules="") == ("r", "file")
    assert judged_by("means.pt", Options="", Rules=text) == ("red", "text")
    assert judged_by("inverse.pt") == ("red", "text")
    assert judged_by("strict.pt") == ("red", "own")
    host.end()


def test_a_new_script_takes_up_a_changed_rules_file(host, folder, tmp_path):
    settings = {"ModelPath": folder / "means.pt", "Options": f"rules={tmp_path / 'rules'}"}
    for limit, passed in [(0.999, "True"), (0.0, "False")]:
        (tmp_path / "rules").write_text(json.dumps({"fail_if": [{"score": {"above": limit}}]}))
        assert host.ask("load", SCRIPTS / "ByName.cs") == "loaded"
        assert host.run("Inspected", "Passed", ImagePath=SAMPLES / "good.png", **settings) == ["True", passed]
    host.end()


def test_significant_bits_are_an_input_and_a_refused_input_leaves_no_pass(host, folder, tmp_path):
    (tmp_path / "pixels").write_bytes(np.full(16, 819, "<u2").tobytes())
    rules = json.dumps({"fail_if": [{"score": {"above": 0.5}}]})
    image = {"Pixels": tmp_path / "pixels", "Width": 4, "Height": 4, "PixelFormat": CODES["Mono16"]}
    assert host.run("Inspected", ModelPath=folder / "means.pt", Rules=rules, **image) == ["False"]
    passed, scores = host.run("Passed", "Scores", SignificantBits=12, **image)
    assert (passed, float(scores.split(",")[0])) == ("True", pytest.approx(819 / 4095))
    assert host.run("Passed", Width="wide")[0].startswith("the script threw")
    assert host.ask("run", "?Passed") == "False"
    host.end()


def test_the_camera_sample_gives_one_failing_report_for_frames_behind_too_many_unread(start, folder, barrier, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "dark.png")
    rules = json.dumps({"fail_if": [{"score": {"above": 0.99}}]})
    program = start("CameraCallback", folder / "gate.pt", rules, "5", *[tmp_path / "dark.png"] * 900)
    program.stdout.readline()
    barrier.shut()  # the reader then waits for the frame that runs
    assert program.stderr.readline() == "The camera has stopped.\n"
    barrier.open()
    *_, single, shared = program.stdout.read().splitlines()
    assert shared == f"{int(single.split()[0]) + 1}-899 fail; not inspected: too many earlier reports were unread"


def test_the_camera_sample_copies_each_borrowed_frame_and_reports_in_order(start):
    program = start("CameraCallback", DEMO, stations.NO_SCRATCHES, "0", *(SAMPLES / name for name in stations.PARTS))
    lines = [line.split("; ") for line in program.communicate()[0].splitlines()]
    assert [line[0] for line in lines] == ["0 pass", "1 pass", "2 fail", "3 fail"]
    for name, line in zip(stations.PARTS, lines, strict=True):
        expected = sorted(f"{region[0]} of {region[-1]} pixels" for region in stations.demo_regions(name))
        assert sorted(part for part in line[1:] if not part.startswith("breaks")) == expected
    assert program.returncode == 0


def test_the_camera_sample_lets_the_camera_run_on_while_the_network_is_stuck(start, folder, barrier):
    rules = json.dumps({"fail_if": [{"label": "blue", "score": {"above": 0.99}}]})
    program = start("CameraCallback", folder / "gate.pt", rules, "40", *[SAMPLES / "good.png"] * 75)
    first = program.stdout.readline()
    barrier.shut()
    assert program.stderr.readline() == "The camera has stopped.\n"
    barrier.open()
    lines = [first, *program.stdout.readlines()]
    assert [int(line.split()[0]) for line in lines] == list(range(75))
    assert sum(line.split()[1] == "pass" for line in lines) >= 6  # the first, and the five that were in hand
    assert lines[-1].startswith("74 fail; not inspected: tag 74: the queue is full")
