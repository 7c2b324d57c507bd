"""The Python end of driver.cpp."""

import itertools
import json
import math
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("SCONCE_TEST_BUILD", ROOT / "build" / "release"))

# SCONCE_TYPE_ values, from 1.
TYPES = [np.dtype(name) for name in ["f4", "f2", "f8", "u1", "i1", "i2", "i4", "i8", "?"]]

# Each PFNC code, and which of red, green, blue and alpha its bytes hold.
FORMATS = {
    "Mono8": (0x01080001, [0]),
    "RGB8": (0x02180014, [0, 1, 2]),
    "BGR8": (0x02180015, [2, 1, 0]),
    "RGBa8": (0x02200016, [0, 1, 2, 3]),
    "BGRa8": (0x02200017, [2, 1, 0, 3]),
}


class SconceError(Exception):
    """Reads "status: message"."""


@dataclass
class Frame:
    pixels: np.ndarray  # grey or RGB, top row first
    format: str = ""
    padding: int = 0
    upward: bool = False
    roi: tuple = (0, 0, 0, 0)

    def seen(self):
        x, y, width, height = self.roi
        return self.pixels[y : y + height, x : x + width] if width else self.pixels

    def pack(self):
        height, width = self.pixels.shape[:2]
        code, order = FORMATS[self.format or ("Mono8" if self.pixels.ndim == 2 else "RGB8")]
        rows = np.dstack([self.pixels, np.full((height, width), 77, np.uint8)])[..., order].reshape(height, -1)
        rows = np.pad(rows[::-1] if self.upward else rows, ((0, 0), (0, self.padding)), constant_values=201)
        data = rows.tobytes()[: rows.size - self.padding]  # the last row needs no padding
        stride = -rows.shape[1] if self.upward else rows.shape[1]
        return {"format": code, "width": width, "height": height, "stride": stride, "roi": self.roi}, [data]


def unpack(place, payload):
    shape = place["shape"]
    return np.frombuffer(payload, TYPES[place["type"] - 1], math.prod(shape), place["offset"]).reshape(shape)


def unpack_result(parts, payload):
    for key in {"mask", "heat_map", "probabilities"} & set(parts):
        parts[key] = unpack(parts[key], payload)
    if "stage_masks" in parts:
        parts["stage_masks"] = [place and unpack(place, payload) for place in parts["stage_masks"]]
    for box in parts.get("boxes", []):
        if "keypoints" in box:
            box["keypoints"] = np.reshape(box["keypoints"], (-1, 3))
        if "mask" in box:
            box["origin"], box["mask"] = box["mask"]["origin"], unpack(box["mask"], payload)
    if "tensors" in parts:
        parts["tensors"] = {place["name"]: unpack(place, payload) for place in parts["tensors"]}
    return parts


class Driver:
    def __init__(self, checking_memory):
        command = [*shlex.split(os.environ.get("SCONCE_TEST_LAUNCHER", "")), BUILD / "tests" / "driver"]
        environment = os.environ | {"SCONCE_CHECK_MEMORY": str(int(checking_memory))}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self.ids = itertools.count()

    def call(self, verb, payload=b"", **arguments):
        self.process.stdin.write(json.dumps({"verb": verb, "payload": len(payload), **arguments}).encode() + b"\n")
        self.process.stdin.write(payload)
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        assert line, f"the driver ended with status {self.process.wait()}"
        reply = json.loads(line)
        if "error" in reply:
            raise SconceError(f"{reply['status']}: {reply['error']}")
        return reply["value"], self.process.stdout.read(reply["payload"])

    def decode(self, path, flags=0):
        """As RGB."""
        bgr = unpack(*self.call("decode", path=str(path), flags=flags))
        if bgr.dtype.kind == "f":  # RGB32f is red first
            return np.broadcast_to(bgr, (*bgr.shape[:2], 3))
        bgr = bgr.view(f"u{bgr.itemsize}")
        return np.broadcast_to(bgr, (*bgr.shape[:2], 3))[..., ::-1]

    def stop(self):
        self.process.communicate()
        assert self.process.returncode == 0


class Model:
    def __init__(self, driver, path, options):
        self.driver, self.id = driver, next(driver.ids)
        self.description = self.call("open", path=str(path), options=options)[0]

    def call(self, verb, payload=b"", **arguments):
        return self.driver.call(verb, payload, model=self.id, **arguments)

    def run_batch(self, frames, lent=False, verb="run", detailed=False, paired=False):
        packed = [(Frame(frame) if isinstance(frame, np.ndarray) else frame).pack() for frame in frames]
        described = [
            {"size": len(planes[0]), "planes": len(planes), "significant_bits": 0} | fields for fields, planes in packed
        ]
        content = b"".join(plane for _, planes in packed for plane in planes)
        results, payload = self.call(verb, content, frames=described, lent=lent, detailed=detailed, paired=paired)
        return [unpack_result(result, payload) for result in results]

    def run(self, frame, lent=False):
        return self.run_batch([frame], lent)[0]

    def examine(self, frame):
        """With each item's stage, parent and shape, the stages' masks, and the result's own JSON."""
        return self.run_batch([frame], detailed=True)[0]

    def push(self, strip):
        return self.run_batch([strip], verb="push", detailed=True)[0]

    def flush(self):
        return unpack_result(*self.call("flush", detailed=True))

    def run_encoded(self, data):
        return unpack_result(*self.call("encoded", data))

    def run_tensors(self, *arrays):
        described = [{"type": TYPES.index(one.dtype) + 1, "shape": one.shape, "size": one.nbytes} for one in arrays]
        reply = self.call("tensors", b"".join(one.tobytes() for one in arrays), tensors=described)
        return unpack_result(*reply)["tensors"]

    def close(self):
        self.call("close")
