"""The tests' end of station.py, and networks whose answers a test draws."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

import reference
from driver import BUILD, Frame, SconceError

LABELS = ["clean", "scratch", "pit"]
SCRATCH, PIT, WHITE = 100, 200, 255
REGIONS, BOXES, PIXELS, MILLIMETRES = 2, 5, 1, 2


class Drawn(torch.nn.Module):
    """Grey 100 is a scratch and grey 200 a pit. White gives NaN."""

    def forward(self, image):
        centres = torch.tensor([0.0, 100.0, 200.0]).view(1, 3, 1, 1)
        return -(image * 255 - centres).abs() / 20 + 0 * torch.log(1 - image)


class Graded(torch.nn.Module):
    """The brighter its image, the worse."""

    def forward(self, image):
        return -(image.mean((2, 3)) * 255 - torch.tensor([0.0, 100.0, 200.0])).abs() / 20


class Spots(torch.nn.Module):
    """A box for each drawn cell of 4 x 4 pixels. A scratch scores 0.9 and a pit 0.6."""

    def forward(self, image):
        level = torch.nn.functional.max_pool2d(image, 4, ceil_mode=True)[:, 0] * 255
        left = torch.zeros_like(level) + torch.arange(level.size(2), device=level.device) * 4
        top = torch.zeros_like(level) + torch.arange(level.size(1), device=level.device)[:, None] * 4
        is_pit = (level > 150).float()
        score = (level > 50).float() * (0.9 - 0.3 * is_pit)
        return torch.stack([left, top, left + 4, top + 4, score, is_pit], 3).flatten(1, 2)


def spots(rules=None, output=None, **given):
    recipe = reference.recipe("detect", {"layout": "end-to-end"} | (output or {}), LABELS[1:], color="gray", **given)
    return recipe | ({"rules": rules} if rules else {})


def graded(output=None, **given):
    return reference.recipe("classify", output, ["good", "worn", "bad"], color="gray", **given)


def write_pipeline(folder, stages, rules=None):
    """A stage's model is a module and its recipe."""
    listed = [
        stage | {"name": name, "model": reference.save(module, folder / f"{name}.pt", recipe).name}
        for name, (module, recipe, stage) in stages.items()
    ]
    (folder / "pipeline.json").write_text(json.dumps({"stages": listed} | ({"rules": rules} if rules else {})))
    return folder / "pipeline.json"


def drawn(rules=None, output=None, **given):
    return reference.recipe("segment", output, LABELS, color="gray", **given) | ({"rules": rules} if rules else {})


def part(*patches, size=(96, 64)):
    """Each patch is a level, x, y, width and height."""
    pixels = np.zeros(size[::-1], np.uint8)
    for level, x, y, width, height in patches:
        pixels[y : y + height, x : x + width] = level
    return pixels


def packed(frame, tag=0, **more):
    fields, planes = (Frame(frame) if isinstance(frame, np.ndarray) else frame).pack()
    return fields | {"tag": tag} | more, planes


def texts(result):
    assert result["verdict"] == ("fail" if result["reasons"] else "pass")
    return [reason["text"] for reason in result["reasons"]]


class Host:
    """Has the methods of station.Station."""

    def __init__(self):
        library, environment = BUILD / "lib" / "libsconce.so", dict(os.environ)
        if b"libasan" in library.read_bytes():  # its runtime must come first, and Python's own leaks are not ours
            environment["LD_PRELOAD"] = "libasan.so.8 libstdc++.so.6"
            environment["ASAN_OPTIONS"] = environment.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        command = [sys.executable, Path(__file__).with_name("station.py"), library]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def __getattr__(self, name):
        def remote(*arguments):
            pickle.dump((name, [str(x) if isinstance(x, Path) else x for x in arguments]), self.process.stdin)
            self.process.stdin.flush()
            reply = pickle.load(self.process.stdout)
            if isinstance(reply, RuntimeError):
                raise SconceError(reply)
            return reply

        return remote

    def stop(self):
        self.process.communicate()
        assert self.process.returncode == 0


class Model:
    def __init__(self, host, path, options=""):
        self.host, self.handle = host, host.get("open", path, f"device=cpu;threads=1;{options}")

    def set(self, rules):
        return self.host.get("set_rules", self.handle, json.dumps(rules) if isinstance(rules, dict) else rules)

    def fail_if(self, *rules, **more):
        self.set({"fail_if": rules} | more)
        return self

    def rules(self):
        return self.host.text("get_rules", self.handle)

    def swap(self, path, options=""):
        self.host.call("swap", self.handle, path, options)

    def run(self, frame, tag=0, lent=False, **more):
        return self.host.run(self.handle, packed(frame, tag, **more), lent)

    def why(self, frame, **more):
        return texts(self.run(frame, **more))

    def measure(self, frame, listed=REGIONS, unit=MILLIMETRES, **more):
        return self.host.measure(self.handle, packed(frame, **more), listed, unit)

    def web(self, pixels, strips, first_row=0, **more):
        """The result of each push, and of the flush."""
        web = self.host.get("web_open", self.handle, first_row)
        results = [self.host.push(web, packed(strip, **more)) for strip in np.split(pixels, strips)]
        results.append(self.host.take(self.host.get("web_flush", web)))
        self.host.call("release", web)
        return results

    def release(self):
        if handle := self.handle:
            self.handle = None
            self.host.call("release", handle)
