"""The C calls for image files and overlays, from ctypes. This process has its own LibTorch, so they use a worker."""

import contextlib
import ctypes
import functools
import json
from ctypes import byref, c_char_p, c_double, c_int64, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

from driver import BUILD, SconceError

WINDOW = 4
MONO8 = 0x01080001
BITS_UNKNOWN = 2**32 - 1
LAYOUTS = {
    MONO8: ("u1", 1),
    0x01100007: ("u2", 1),
    0x02180015: ("u1", 3),
    0x0230004B: ("u2", 3),
    0x012000BF: ("f4", 1),
    0x026000C0: ("f4", 3),
}


class Plane(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_uint64), ("stride", c_int64))


class CFrame(ctypes.Structure):
    _fields_ = (
        *[(name, c_uint32) for name in ("struct_size", "pixel_format", "width", "height")],
        ("planes", Plane * 3),
        ("roi", c_uint32 * 4),
        ("tag", c_uint64),
        *[(name, c_uint32) for name in ("significant_bits", "reserved")],
        *[(name, c_double) for name in ("pixel_width_mm", "pixel_height_mm")],
    )


@functools.cache
def library():
    if "SCONCE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("Python cannot load a sanitized library")
    if (BUILD / "bin" / "sconce.dll").exists():
        pytest.skip("these tests load Linux's library into Python")
    loaded = ctypes.CDLL(str(BUILD.resolve() / "lib" / "libsconce.so"))
    loaded.sconce_last_error.restype = loaded.sconce_status_name.restype = c_char_p
    return loaded


def call(name, *arguments):
    if status := getattr(library(), f"sconce_{name}")(*arguments):
        raise SconceError(f"{library().sconce_status_name(status).decode()}: {library().sconce_last_error().decode()}")


@contextlib.contextmanager
def handle(name, *before, after=()):
    made = c_void_p()
    call(name, *before, byref(made), *after)
    try:
        yield made
    finally:
        call("release", made)


def picture(name, *arguments):
    """The frame that the call gives, with a copy of its pixels in `pixels`: grey or RGB."""
    frame = CFrame(ctypes.sizeof(CFrame))
    with handle(name, *arguments, after=[byref(frame)]):
        kind, channels = LAYOUTS[frame.pixel_format]
        content = ctypes.string_at(frame.planes[0].data, frame.planes[0].size)
    pixels = np.frombuffer(content, kind).reshape(frame.height, frame.width, channels)
    frame.pixels = pixels[..., 0] if channels == 1 else pixels if kind == "f4" else pixels[..., ::-1]
    frame.pixel_size = (frame.pixel_width_mm, frame.pixel_height_mm)
    return frame


def frames_in(path, flags=0):
    count = c_uint32()
    with handle("image_open", bytes(path), flags, after=[byref(count)]) as image:
        return [picture("image_decode", image, index) for index in range(count.value)]


def frame_of(grey, **fields):
    """Over the array itself, whose rows may be padded or run upward."""
    stride, (height, width) = grey.strides[0], grey.shape
    plane = Plane(grey[-1 if stride < 0 else 0].ctypes.data, abs(stride) * (height - 1) + width, stride)
    frame = CFrame(ctypes.sizeof(CFrame), MONO8, width, height, (plane,), **fields)
    frame.array = grey
    return frame


def json_of(name, *arguments):
    text = ctypes.create_string_buffer(1 << 16)
    call(name, *arguments, text, c_uint64(len(text)), None)
    return json.loads(text.value)
