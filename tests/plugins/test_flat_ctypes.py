"""The flat library from ctypes. This process has PyTorch's own LibTorch, so its models run in a worker."""

import ctypes
import functools
import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import grey_detector
import stations
from cameras import CODES, Shot
from command import DEMO, SAMPLES
from driver import BUILD, ROOT

pytestmark = pytest.mark.skipif(
    "SCONCE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text(),
    reason="Python cannot load a sanitized library",
)

HEADER = (ROOT / "plugins/flat/sconce_flat.h").read_text()
CONSTANTS = {name: int(value) for name, value in re.findall(r"SCONCE_FLAT_(\w+) = (\d+)", HEADER)}
CLASSES, REGIONS, BOXES, COLUMNS = (CONSTANTS.pop(name) for name in ["CLASSES", "REGIONS", "BOXES", "COLUMNS"])
MONO8 = CODES["Mono8"]


@functools.cache
def library():
    """With the argument types that the header declares."""
    if b"libasan" in (BUILD / "lib" / "libsconce.so").read_bytes():
        pytest.skip("Python cannot load a library that is built with AddressSanitizer")
    loaded = ctypes.CDLL(str(BUILD.resolve() / "lib" / "libsconce_flat.so"))
    for name, listed in re.findall(r"\nSCONCE_FLAT (\w+)\((.*?)\);", HEADER, re.DOTALL):
        types = [argument.split()[-2] for argument in listed.split(",") if argument != "void"]
        getattr(loaded, name).argtypes = [
            ctypes.c_void_p if kind.endswith("*") else getattr(ctypes, f"c_{kind.removesuffix('_t')}") for kind in types
        ]
    return loaded


def status_of(name, *arguments):
    plain = [word.ctypes.data if isinstance(word, np.ndarray) else word for word in arguments]
    return getattr(library(), f"sconce_flat_{name}")(*plain)


def message(handle, capacity=1000):
    text = ctypes.create_string_buffer(capacity)
    assert status_of("message", handle, text, capacity) == 0
    return text.value.decode()


class Handle:
    def __init__(self, call, *arguments):
        number = np.zeros(1, np.int32)
        assert status_of(call, *arguments, number) == 0, message(0)
        self.number = int(number[0])

    def call(self, name, *arguments, status=0):
        assert status_of(name, self.number, *arguments) == status, message(self.number)

    def value(self, name, *arguments, kind=np.int32, **expected):
        output = np.full(1, 77, kind)
        self.call(name, *arguments, output, **expected)
        return output[0]

    def text(self, name, *arguments):
        needed = self.value(name, *arguments, None, 0, status=14)
        text = ctypes.create_string_buffer(int(needed))
        self.call(name, *arguments, text, needed, None)
        return text.value.decode()

    def array(self, name, *arguments, shape, kind=np.uint8):
        output = np.full(shape, 77, kind)
        self.call(name, *arguments, output, output.size)
        return output

    def run(self, grey, call="run", **expected):
        self.call(call, grey.tobytes(), grey.size, *grey.shape[::-1], 0, MONO8, 7, **expected)

    def segment(self, grey):
        return self.array("segment", grey.tobytes(), grey.size, *grey.shape[::-1], 0, MONO8, shape=grey.shape)

    def items(self, kind):
        table = np.empty((self.value("count", kind), COLUMNS))
        assert self.value("items", kind, table, table.size) == len(table)
        return [
            {name.lower(): row[column] for name, column in CONSTANTS.items()} | {"label": self.text("label", kind, i)}
            for i, row in enumerate(table)
        ]


@pytest.fixture
def opened(folder):
    yield lambda name: Handle("open", bytes(folder / name), b"device=cpu;threads=1")
    assert status_of("close_all") == 0


def test_one_call_fills_pytorchs_mask_and_leaves_the_regions(opened):
    handle = opened(DEMO)
    for name in stations.PARTS:
        assert np.array_equal(handle.segment(stations.part(name)), stations.demo_mask(name))
        assert stations.listed(handle.items(REGIONS)) == stations.demo_regions(name)
    assert json.loads(handle.text("describe"))["isolation"]["isolated"]


def test_rules_change_live_and_an_error_leaves_no_pass_behind(opened):
    handle = opened(DEMO)

    def verdict():
        handle.call("run_file", bytes(SAMPLES / "pitted.png"), 2**63 + 5)
        return handle.value("verdict")

    assert handle.value("set_rules", stations.NO_PITS.encode(), kind=np.uint64) == 1
    assert verdict() == 0
    assert [line.split(": ")[0] for line in handle.text("reasons").splitlines()] == ["pitted"] * 4
    handle.call("set_rules", stations.NO_SCRATCHES.encode(), None)
    handle.call("set_rules", b'{"fail_if": [{"label": "Pit"}]}', None, status=8)
    assert json.loads(handle.text("get_rules")) == json.loads(stations.NO_SCRATCHES)
    assert (verdict(), handle.text("reasons")) == (1, "")
    result = json.loads(handle.text("json"))
    assert (result["tag"], result["audit"]["rules_revision"]) == (2**63 + 5, 2)

    handle.call("run", bytes(10), 10, 512, 384, 0, MONO8, 0, status=4)
    assert [handle.value("verdict", status=13), handle.value("count", REGIONS, status=13)] == [0, 0]
    assert "the buffer holds 10 bytes" in message(handle.number)

    handle.call("set_rules", b"", None)
    handle.run(stations.part("good.png"))
    assert handle.value("verdict", status=13) == 0


@pytest.mark.parametrize(
    ("name", "padding", "upward"), [("Mono12p", None, False), ("BayerGR8", 5, True), ("RGB8_Planar", None, False)]
)
def test_a_cameras_format_and_stride_pass_through(opened, rng, name, padding, upward):
    shot = Shot.random(rng, name, 11, 6)
    shot.padding, shot.upward = padding, upward
    fields, planes = shot.pack()
    pixels, handle = b"".join(planes), opened("echo.pt")
    handle.call("run", pixels, len(pixels), 11, 6, fields["stride"], fields["format"], 0)
    seen = np.empty((3, 6, 11), np.float32)
    assert handle.value("tensor", 0, seen, seen.nbytes) == seen.nbytes
    expected = np.atleast_3d(shot.seen()) / (4095 if "12" in name else 255)
    assert np.abs(seen - np.moveaxis(expected, 2, 0)).max() < 1e-6
    handle.call("run", pixels, len(pixels) - 1, 11, 6, fields["stride"], fields["format"], 0, status=4)


def test_one_call_changes_the_product_and_the_next_model_keeps_its_own(opened, folder, products):
    handle, grey = opened("levels.pt"), np.full((4, 4), 51, np.uint8)
    recipe, rules = (folder / "given; recipe.json").read_bytes(), b'{"fail_if": [{"name": "text", "label": "r"}]}'

    def found():
        handle.run(grey)
        return handle.text("label", CLASSES, 0), handle.text("reasons").split(":")[0]

    handle.call("swap_product", bytes(folder / "means.pt"), recipe, rules, b"")
    assert found() == ("r", "text")
    handle.call("swap_product", bytes(folder / "strict.pt"), b"", rules, b"", status=8)
    assert found() == ("r", "text")
    handle.call("swap_product", bytes(folder / "strict.pt"), b"", None, products.encode())
    assert found() == ("r", "file")
    handle.call("swap", bytes(folder / "strict.pt"), b"")
    assert found() == ("red", "own")


def test_twelve_bits_in_mono16_run_once_the_handle_says_so(opened):
    first, levels = opened("echo.pt"), np.array([[0, 1000, 4095]], "<u2")
    frame = (levels, levels.nbytes, 3, 1, 0, CODES["Mono16"], 0)
    first.call("run", *frame, status=4)
    first.call("set_significant_bits", 12)
    for handle in (first, Handle("share", first.number)):
        handle.call("run", *frame)
        seen = np.empty((3, 3), np.float32)
        handle.value("tensor", 0, seen, seen.nbytes)
        assert seen[0] == pytest.approx(levels[0] / 4095, abs=1e-6)


def test_a_file_is_read_as_the_model_needs_and_a_bad_one_is_named_and_leaves_no_pass(opened, folder):
    grey = grey_detector.write(folder) / 255
    handle = opened("energy.pt")
    handle.call("set_rules", b'{"fail_if": [{"score": {"above": 0.99}}]}', None)
    for path, status in [(folder / "absent.png", 5), (folder, 5), (folder / "nested.json", 6)]:
        handle.call("run_file", bytes(folder / "speckled.jpg"), 0)
        assert handle.items(BOXES)[0]["score"] == pytest.approx(np.sqrt((grey**2).mean()), abs=1e-6)
        assert handle.value("verdict") == 1
        handle.call("run_file", bytes(path), 0, status=status)
        assert handle.value("verdict", status=13) == 0
        assert str(path) in message(handle.number)


def test_a_pipelines_items_have_their_stage_parent_shape_and_mask(opened):
    handle, grey = opened("nested.json"), stations.two_trays()
    handle.run(grey)
    boxes, (patch,), (grade, _) = (handle.items(kind) for kind in (BOXES, REGIONS, CLASSES))
    assert [(box["label"], box["x"], box["parent"]) for box in boxes] == [("tray", 2, -1), ("tray", 34, -1)]
    assert np.isnan(boxes[0]["length"])
    assert patch.items() >= {"stage": 1, "parent_list": BOXES, "parent": 1, "centroid_x": 43, "centroid_y": 12}.items()
    assert patch.items() >= {"center_x": 43, "center_y": 12, "length": 6, "breadth": 4, "angle": 0}.items()
    assert grade.items() >= {"label": "light", "stage": 2, "parent_list": REGIONS, "parent": 0}.items()
    corners = np.empty((4, 2))
    assert handle.value("contour", 0, corners, 7, status=14) == handle.value("contour", 0, corners, 8) == 4
    assert corners.tolist() == [[40, 10], [46, 10], [46, 14], [40, 14]]
    assert np.array_equal(handle.array("mask", 1, shape=grey.shape), stations.level_mask(grey))
    handle.call("mask", 0, np.empty_like(grey), grey.size, status=13)


def test_a_web_gives_each_defect_once_with_a_row_that_a_double_cannot_hold(opened):
    grey = np.zeros((150, 70), np.uint8)
    grey[20:70, 28:36], grey[99:101, 5:9], grey[147:, 60:] = 255, 85, 170
    expected, first = stations.regions_of(stations.level_mask(grey), stations.LEVELS), 2**60 + 1
    handle, found = opened("tiled.pt"), []
    assert np.array_equal(handle.segment(grey), stations.level_mask(grey))
    handle.run(grey, "web_push", status=1)
    handle.call("web_start", first)
    for strip in [*np.split(grey, [1, 50, 100]), None]:
        handle.call("web_flush") if strip is None else handle.run(strip, "web_push")
        rows = np.empty(3, np.uint64)
        rows = rows[: handle.value("rows", REGIONS, rows, 3)]
        found += [item | {"y": int(row) - first} for item, row in zip(handle.items(REGIONS), rows, strict=True)]
    assert stations.listed(found) == expected


def test_heat_maps_box_masks_and_high_classes_come_out(opened, folder, rng):
    grey = rng.integers(0, 256, (5, 8), np.uint8)
    handle = opened("glow.pt")
    handle.run(grey)
    assert handle.array("heat_map", shape=grey.shape, kind=np.float32) == pytest.approx(grey / 255, abs=1e-6)
    assert handle.value("anomaly_score", kind=np.float64) == pytest.approx(grey.max() / 255, abs=1e-6)
    width = np.zeros(1, np.int32)
    assert (handle.value("size", width), width[0]) == grey.shape

    handle.call("swap", bytes(folder / "corner.pt"), b"")
    handle.run(grey)
    inside = np.pad(grey[1:3, 2:6] > 127, [(1, 2), (2, 2)])
    assert np.array_equal(handle.array("box_mask", 0, shape=grey.shape), inside)

    handle = opened("ids.pt")
    assert np.array_equal(handle.segment(grey // 2), grey // 2 * 2)
    handle.run(grey)
    handle.call("mask", -1, np.empty_like(grey), grey.size, status=21)
    assert np.array_equal(handle.array("mask16", -1, shape=grey.shape, kind=np.uint16), 2 * grey.astype(int))


def test_shared_handles_keep_their_own_results_in_parallel_and_outlive_the_first(opened):
    first = opened("levels.pt")
    handles = [Handle("share", first.number) for _ in range(4)]
    first.call("close")

    def areas(size):
        handle, found = handles[size - 1], set()
        for _ in range(20):
            handle.run(np.full((size, 3), 255, np.uint8))
            found.add(handle.items(REGIONS)[0]["area"])
        return found

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(areas, [1, 2, 3, 4])) == [{3}, {6}, {9}, {12}]
    assert status_of("close_all") == 0
    assert [status_of("close", handle.number) for handle in handles] == [2] * 4


def test_a_message_can_be_read_on_another_thread_and_is_cut_between_letters(folder):
    number = np.full(1, 77, np.int32)
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(status_of, "open", bytes(folder / "没有.pt"), None, number).result() == 5
    whole = message(0)
    assert (number[0], "没有.pt" in whole) == (0, True)
    for capacity in range(1, len(whole.encode()) + 2):
        assert message(0, capacity) == whole.encode()[: capacity - 1].decode(errors="ignore")


def test_nulls_and_wrong_numbers_are_errors_in_every_function(opened):
    handle = opened("levels.pt")
    for name, listed in re.findall(r"SCONCE_FLAT sconce_flat_(\w+)\(int32_t handle,(.*?)\);", HEADER, re.DOTALL):
        for number in (-2, 0, 2**31 - 1):
            arguments = [None if "*" in argument else number for argument in listed.split(",")]
            takes_that = name in ("set_rules", "set_camera") or (
                name in ("set_significant_bits", "set_pixel_size") and number == 0
            )
            handle.run(stations.two_trays())
            assert status_of(name, handle.number, *arguments) != 0 or takes_that, (name, number)
            assert status_of(name, -1, *arguments) == 2 or name == "message"


def test_each_handle_has_its_camera_and_pixel_size_for_frames_and_files(opened, tmp_path):
    grey = np.zeros((120, 160), np.uint8)
    grey[60:70, 100:140] = 255
    Image.fromarray(grey).save(tmp_path / "bar.png")
    left = opened("levels.pt")
    long, wide = ({"fail_if": [{"label": "white", key: {"above": 3}}]} for key in ("length_mm", "breadth_mm"))
    left.call("set_rules", json.dumps({"cameras": {"left": long, "right": wide}}).encode(), None)
    left.call("set_pixel_size", 0.1, -1.0, status=1)
    left.call("set_pixel_size", 0.1, 0.2)
    right = Handle("share", left.number)
    for handle, name, passed in [(left, b"left", 0), (right, b"right", 1)]:
        handle.call("set_camera", name)
        handle.call("run_file", bytes(tmp_path / "bar.png"), 0)
        assert handle.value("verdict") == passed
        handle.run(grey)
        assert handle.value("verdict") == passed
        table = np.empty(11)
        assert handle.value("measures", REGIONS, 2, table, table.size) == 1
        assert [*table[:5], *table[8:10]] == pytest.approx([10, 12, 4, 2, 8, 4, 2])
        frame = (grey.size, 160, 120, 0, MONO8)
        drawn = handle.array("overlay", grey, *frame, shape=(120, 160, 3))
        assert "bgr"[drawn[0, 0].argmax()] == "rg"[passed]
        handle.call("overlay", np.zeros_like(grey), *frame, drawn, drawn.size, status=4)


def test_rotated_boxes_and_key_points(opened, shapes):
    turned, posed = (opened(path) for path in shapes)
    for handle in (turned, posed):
        handle.run(np.zeros((64, 64), np.uint8))
    assert turned.array("rotated_box", 0, shape=5, kind=float) == pytest.approx([30, 32, 20, 6, 30])
    points = np.empty(6)
    assert posed.value("keypoints", 0, points, 5, status=14) == posed.value("keypoints", 0, points, 6) == 2
    assert points == pytest.approx([10, 22, 0.5, 30, 9, 0.25])
    assert turned.value("keypoints", 0, points, 6, status=13) == 0


def test_an_onnx_model_gives_the_same_mask(opened):
    name = stations.PARTS[-1]
    assert (opened(DEMO.with_suffix(".onnx")).segment(stations.part(name)) != stations.demo_mask(name)).sum() <= 2
