"""sconceinfer in real pipelines."""

import json
import time

import cv2
import numpy as np
import pipelines
import pytest
from pipelines import NULL, PLAYING, READY, quoted

import stations
from cameras import DEMOSAIC
from command import DEMO, SAMPLES

pytestmark = pytest.mark.skipif(not pipelines.PROGRAM.exists(), reason="this build has no GStreamer element")

DARK = np.zeros((4, 4, 3), np.uint8)
ORDERS = {"rggb": "RG", "grbg": "GR", "gbrg": "GB", "bggr": "BG"}
ORANGE, BLUE, YELLOW = (20, 110, 255), (255, 190, 50), (60, 230, 245)  # BGR


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    running = pipelines.Host(tmp_path_factory.mktemp("gstreamer"))
    yield running
    assert running.stop() == (0, [])


@pytest.fixture
def host(process, barrier):
    yield process
    barrier.open()
    process.ask("close")


@pytest.fixture
def part_files(tmp_path):
    for number, name in enumerate(stations.PARTS):
        (tmp_path / f"{number}.png").symlink_to(SAMPLES / name)
    return f"multifilesrc location={quoted(tmp_path / '%d.png')} caps=image/png,framerate=10/1 ! pngdec"


def rectangles(buffer):
    return sorted((roi["type"], *roi["rectangle"], roi["params"][0]["area"]) for roi in buffer["rois"])


def means(result):
    assert result["status"] == "ok", result
    return [found["score"] * 255 for found in sorted(json.loads(result["json"])["classes"], key=lambda one: one["id"])]


def test_image_files_give_pytorchs_regions_on_the_bus_and_the_buffer_and_pass_unchanged(host, part_files):
    host.launch(DEMO, part_files, rules=stations.NO_SCRATCHES)
    host.wait("eos")
    results, buffers = host.seen["element"], host.seen["buffer"]
    expected = [stations.demo_regions(name) for name in stations.PARTS]
    assert [stations.listed(json.loads(result["json"])["regions"]) for result in results] == expected
    assert [rectangles(buffer) for buffer in buffers] == expected
    assert [(result["frame"], result["timestamp"]) for result in results] == [(n, n * 10**8) for n in range(4)]
    assert [result["verdict"] for result in results] == ["pass", "pass", "fail", "fail"]
    assert [result["reasons"].count("scratched: ") for result in results] == [0, 0, 2, 2]
    assert [buffer["result"] | {"name": "sconce-result"} for buffer in buffers] == results
    assert host.pictures() == [stations.part(name).tobytes() for name in stations.PARTS]
    assert host.counts() == {"inspected": 4, "errors": 0, "dropped": 0}


@pytest.mark.parametrize("overlay", [False, True])
def test_every_raw_format_is_read_in_its_own_order(host, folder, rng, overlay):
    host.launch(folder / "means.pt", overlay=overlay)
    rgb = rng.integers(0, [80, 160, 256], (6, 7, 3), np.uint8)
    channels = dict(zip("RGB", np.moveaxis(rgb, 2, 0), strict=True)) | dict.fromkeys("Ax", np.full((6, 7), 255, "u1"))
    names = ["RGB", "BGR", "RGBx", "BGRx", "RGBA", "BGRA", "xRGB", "xBGR", "ARGB", "ABGR", "RGBP", "BGRP", "GBR"]
    for name in names:
        planes = [channels[letter] for letter in name.removesuffix("P")]
        rows = np.vstack(planes) if name in names[-3:] else np.dstack(planes).reshape(6, -1)
        padded = np.pad(rows, [(0, 0), (0, -rows.shape[1] % 4)], constant_values=255)
        host.push(padded.tobytes(), f"video/x-raw,format={name},width=7,height=6")
    for name, result in zip(names, host.finish(), strict=True):
        assert means(result) == pytest.approx(rgb.mean((0, 1)), abs=1e-3), name


def test_yuv_is_read_as_its_caps_say_and_otherwise_as_a_camera_sends_it(host, folder):
    host.launch(folder / "means.pt")
    size = "width=8,height=2"
    host.push(bytes([235, 128] * 16), f"video/x-raw,format=YUY2,{size}")
    host.push(bytes([128, 235] * 16), f"video/x-raw,format=UYVY,{size}")
    host.push(bytes([235, 128] * 16), f"video/x-raw,format=YUY2,{size},colorimetry=bt601")
    host.push(bytes([81] * 16 + [90] * 4 + [240] * 4), f"video/x-raw,format=I420,{size},colorimetry=bt601")
    host.push(bytes([63] * 16 + [102, 240] * 4), f"video/x-raw,format=NV12,{size},colorimetry=bt709")
    # GStreamer converts in fixed point, and is up to 3 levels from the standards' white and red.
    expected = [[235] * 3, [235] * 3, [255] * 3, [255, 0, 0], [255, 0, 0]]
    assert np.array([means(result) for result in host.finish()]) == pytest.approx(np.array(expected), abs=3.01)


def test_strides_and_offsets_are_honoured_and_a_short_buffer_fails_alone(host, folder, rng):
    host.launch(folder / "levels.pt")
    grey = rng.integers(0, 4, (9, 13), np.uint8) * 85
    padded, caps = np.pad(grey, [(0, 0), (0, 7)], constant_values=255), "video/x-raw,format=GRAY8,width=13,height=9"
    host.push(padded[:, :16].tobytes(), caps)
    host.push(grey.tobytes(), caps, 0, 13)
    host.push(b"\xff" * 5 + padded.tobytes()[:-7], caps, 5, 20)
    host.push(padded[::-1].tobytes(), caps, 160, -20)
    host.push(grey.tobytes(), caps)
    host.push(padded.tobytes(), caps, 0, -20)
    host.push(np.pad(grey.astype("<u2") * 257, [(0, 0), (0, 1)]).tobytes(), caps.replace("GRAY8", "GRAY16_LE"))
    results = host.finish()
    regions = stations.regions_of(stations.level_mask(grey), stations.LEVELS)
    assert [rectangles(buffer) for buffer in host.seen["buffer"]] == [regions] * 4 + [[], [], regions]
    assert [result.get("verdict") for result in results] == [None] * 4 + ["fail", "fail", None]
    assert "117 bytes does not hold 9 rows of 13 bytes at a stride of 16" in results[4]["error"]
    assert host.seen["warning"] == [results[4]["error"], results[5]["error"]]
    assert host.counts() == {"inspected": 5, "errors": 2, "dropped": 0}


@pytest.mark.parametrize("order", ORDERS)
def test_bayer_is_demosaiced_as_opencv_does_padded_or_not(host, folder, rng, order):
    host.launch(folder / "means.pt", significant_bits=12)
    mosaic = rng.integers(0, np.tile([[60, 120], [180, 256]], (3, 5)), dtype=np.uint8)
    deep, size = mosaic.astype("<u2") * 16, "width=10,height=6"
    host.push(mosaic.tobytes(), f"video/x-bayer,format={order},{size}")
    host.push(np.pad(mosaic, [(0, 0), (0, 2)]).tobytes(), f"video/x-bayer,format={order},{size}")
    host.push(np.pad(mosaic, [(0, 0), (0, 9)]).tobytes(), f"video/x-bayer,format={order},{size}", 0, 19)
    host.push(deep.tobytes(), f"video/x-bayer,format={order}12le,{size}")
    host.push(deep.tobytes(), f"video/x-bayer,format={order}16le,{size}")
    shallow, twelve = (cv2.cvtColor(samples, DEMOSAIC[ORDERS[order]]).mean((0, 1)) for samples in (mosaic, deep))
    expected = np.array([shallow] * 3 + [twelve * 255 / 4095] * 2)
    assert np.array([means(result) for result in host.finish()]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["GRAY8", "GRAY16_LE", "RGB", *ORDERS])
def test_the_fake_cameras_frames_give_opencvs_pixels(host, folder, name):
    if not host.has_camera:
        pytest.skip("Aravis is not installed")
    caps = f"video/x-{'bayer' if name in ORDERS else 'raw'},format={name},width=102,height=60,framerate=100/1"
    host.launch(folder / "means.pt", f"aravissrc camera-name=Fake_1 num-buffers=3 ! {caps}", significant_bits=16)
    host.wait("eos")
    assert len(set(host.pictures())) == 3  # its pattern moves
    for picture, result in zip(host.pictures(), host.seen["element"], strict=True):
        rows = np.frombuffer(picture, "<u2" if "16" in name else "u1").reshape(60, -1)
        if name in ORDERS:
            pixels = cv2.cvtColor(np.ascontiguousarray(rows[:, :102]), DEMOSAIC[ORDERS[name]])
        else:
            pixels = rows[:, :306].reshape(60, 102, 3) if name == "RGB" else np.dstack([rows[:, :102]] * 3)
        assert means(result) == pytest.approx(pixels.mean((0, 1)) / (257 if "16" in name else 1), abs=1e-2)


def test_a_pipelines_items_nest_and_a_second_element_adds_its_own(host, folder):
    tiled = f'sconceinfer model={quoted(folder / "tiled.pt")} options="device=cpu;threads=1" !'
    host.launch(folder / "nested.json", after=tiled)
    host.push_pixels(stations.two_trays())
    host.finish()
    rois = host.seen["buffer"][0]["rois"]
    assert [(roi["type"], roi["id"], roi["parent"], roi["rectangle"]) for roi in rois] == [
        ("tray", 0, -1, [2, 4, 28, 40]),
        ("tray", 1, -1, [34, 4, 28, 40]),
        ("white", 2, 1, [40, 10, 6, 4]),
        ("white", 3, -1, [40, 10, 6, 4]),
    ]
    patch, best, other = rois[2]["params"]
    assert patch.items() >= {"name": "sconce-region", "stage": 1, "centroid-x": 43, "length": 6, "breadth": 4}.items()
    assert [(found["name"], found["label"], found["stage"]) for found in (best, other)] == [
        ("sconce-class", "light", 2),
        ("sconce-class", "dark", 2),
    ]


@pytest.mark.parametrize("options", ["", "mask=off"])
def test_the_overlay_tints_and_frames_a_region_and_leaves_the_rest(host, folder, options):
    grey = np.tile(np.arange(40, dtype=np.uint8).repeat(5), (120, 1))
    grey[60:80, 100:140] = 255
    host.launch(
        folder / "levels.pt",
        after="videoconvert ! video/x-raw,format=BGR !",
        overlay=True,
        options=options,
    )
    host.push_pixels(grey)
    host.finish()
    drawn = np.frombuffer(host.pictures()[0], np.uint8).reshape(120, 200, 3)
    assert np.abs(drawn[60:80, 100:140] - (0.45 * 255 + 0.55 * np.array(YELLOW))).max() <= 1
    assert (drawn[82, 97:143] == YELLOW).all()
    assert drawn[42:57, 98:150].min() < 60 < drawn[42:57, 98:150].mean()  # letters on the caption
    changed = np.argwhere((drawn != grey[..., None]).any(2))
    assert (changed.min(0) >= (36, 97)).all()
    assert (changed.max(0) <= (82, 180)).all()
    assert [(roi["type"], roi["rectangle"]) for roi in host.seen["buffer"][0]["rois"]] == [("white", [100, 60, 40, 20])]


def test_the_overlay_shows_bayer_in_colour_and_the_verdict_in_its_corner(host, folder):
    host.launch(folder / "means.pt", overlay=True, rules=json.dumps({"fail_if": [{"label": "blue"}]}))
    mosaic = np.tile(np.array([[200, 100], [100, 50]], np.uint8), (60, 60))
    for order in ("rggb", "bggr"):
        host.push(mosaic.tobytes(), f"video/x-bayer,format={order},width=120,height=120")
    host.push(bytes(7), "video/x-bayer,format=rggb,width=120,height=120")
    host.finish()
    passed, failed, broken = (np.frombuffer(one, np.uint8).reshape(120, 120, 4)[..., :3] for one in host.pictures())
    assert (passed[80:] == (50, 100, 200)).all()
    assert (failed[80:] == (200, 100, 50)).all()
    assert not broken[80:].any()
    assert ["bgr"[picture[0, 0].argmax()] for picture in (passed, failed, broken)] == ["g", "r", "r"]


def test_when_behind_it_can_drop_and_then_reports_and_counts_every_frame(host, folder, barrier):
    host.launch(folder / "gate.pt", when_behind="drop", max_frames=2)
    barrier.shut()
    for _ in range(7):
        host.push_pixels(DARK)
    dropped = host.wait("element", 5)
    assert [(one["frame"], one["status"], one["verdict"]) for one in dropped] == [
        (number, "dropped", "fail") for number in range(2, 7)
    ]
    barrier.open()
    host.wait("buffer", 2)
    host.push_pixels(DARK)
    assert [(result["frame"], result["status"]) for result in host.finish()[5:]] == [(0, "ok"), (1, "ok"), (7, "ok")]
    assert [buffer["discont"] for buffer in host.seen["buffer"][1:]] == [0, 1]
    assert host.counts() == {"inspected": 3, "errors": 0, "dropped": 5}


def test_by_default_it_blocks_and_loses_nothing_and_keeps_the_order_of_several_lanes(host, folder, barrier):
    host.launch(folder / "gate.pt", max_frames=2, options="lanes=2")
    barrier.shut()
    for level in range(12):
        host.push_pixels(DARK + level)
    barrier.wait_for_a_frame()
    assert (host.counts()["dropped"], host.seen["element"]) == (0, [])
    barrier.open()
    assert [means(result)[0] for result in host.finish()] == pytest.approx(range(12), abs=1e-3)


def test_a_seek_and_a_stop_do_not_wait_for_a_stuck_network_and_account_for_its_frames(host, folder, barrier):
    source = "videotestsrc num-buffers=50 ! video/x-raw,format=RGB,width=8,height=8"
    host.launch(folder / "gate.pt", source, state=READY, max_frames=3)
    barrier.shut()
    host.ask("state", PLAYING)
    barrier.wait_for_a_frame()
    host.ask("rewind")
    assert (host.seen["element"][0]["frame"], host.seen["element"][0]["status"]) == (0, "cancelled")
    host.ask("state", READY)
    results = host.seen["element"]
    assert [(result["frame"], result["status"]) for result in results] == [
        (n, "cancelled") for n in range(len(results))
    ]
    assert (host.counts()["dropped"], host.seen["buffer"]) == (len(results), [])
    barrier.open()
    host.ask("state", PLAYING)
    host.wait("eos")
    assert host.counts() == {"inspected": 50, "errors": 0, "dropped": 0}


def test_rules_and_the_model_change_while_it_plays_and_wrong_ones_are_refused(host, folder):
    host.launch(folder / "means.pt")
    red = DARK + np.array([200, 0, 100], np.uint8)

    def verdict_after(name, value):
        host.ask("set", name, value)
        count = len(host.seen["element"]) + 1
        host.push_pixels(red)
        return host.wait("element", count)[-1].get("verdict")

    rules = {"fail_if": [{"label": "red"}]}
    assert verdict_after("rules", json.dumps(rules)) == "fail"
    assert verdict_after("rules", '{"fail_if": [{"label": "rod"}]}') == "fail"
    assert verdict_after("model", folder / "absent.pt") == "fail"
    assert (json.loads(host.ask("get", "rules")), host.ask("get", "model")) == (rules, str(folder / "means.pt"))
    assert verdict_after("model", folder / "inverse.pt") == "pass"
    assert verdict_after("overlay", "true") == "pass"
    assert verdict_after("rules", "") is None
    assert [text.split(": ")[0] for text in host.seen["warning"]] == [
        f"{name} stays as it was" for name in ("rules", "model", "overlay")
    ]


def test_a_frame_that_waits_for_room_keeps_the_rules_of_its_arrival(host, folder, barrier):
    host.launch(folder / "gate.pt", max_frames=1, rules=json.dumps({"fail_if": [{"score": {"below": 0.5}}]}))
    barrier.shut()
    for _ in range(2):
        host.push_pixels(DARK)
    barrier.wait_for_a_frame()
    time.sleep(0.5)  # for the second frame to reach the element
    host.ask("set", "rules", json.dumps({"fail_if": [{"score": {"above": 0.5}}]}))
    host.push_pixels(DARK)
    barrier.open()
    assert [result["verdict"] for result in host.finish()] == ["fail", "fail", "pass"]


def judged_by(host):
    """The best label of the next frame, and its first reason's rule."""
    count = len(host.seen["element"]) + 1
    host.push_pixels(DARK + np.array([200, 0, 0], np.uint8))
    result = host.wait("element", count)[-1]
    return json.loads(result["json"])["classes"][0]["label"], result["reasons"].split(":")[0]


def test_one_signal_changes_the_product_and_says_whether_it_did(host, folder, products):
    host.launch(folder / "strict.pt")
    recipe, rules = folder / "given; recipe.json", json.dumps({"fail_if": [{"name": "text", "label": "r"}]})
    assert host.ask("change", folder / "means.pt", "", rules) is False
    assert judged_by(host) == ("red", "own")
    assert host.ask("change", folder / "means.pt", recipe, rules) is True
    assert judged_by(host) == ("r", "text")
    for expected in [("r", "text"), ("red", "own")]:
        host.ask("state", NULL)
        host.ask("state", PLAYING)
        assert judged_by(host) == expected
        host.ask("set", "model", folder / "strict.pt")
        assert judged_by(host) == ("red", "own")


def test_a_stopped_element_gives_the_last_products_files_only_to_a_model_without_its_own(host, folder, products):
    host.launch(folder / "strict.pt", options=products)
    assert judged_by(host) == ("r", "file")
    for model, expected in [("means", ("red", "file")), ("strict", ("red", "own")), ("bare", ("r", "file"))]:
        host.ask("state", NULL)
        host.ask("set", "model", folder / f"{model}.pt")
        host.ask("state", PLAYING)
        assert judged_by(host) == expected
    assert host.ask("get", "options") == f"device=cpu;threads=1;{products}"


def test_a_later_elements_fail_stands_in_front_of_an_earlier_pass(host, folder, products):
    strict = f'sconceinfer model={quoted(folder / "strict.pt")} options="device=cpu;threads=1" !'
    host.launch(folder / "means.pt", after=strict, rules=json.dumps({"fail_if": [{"score": {"above": 0.5}}]}))
    host.push_pixels(DARK)
    assert [result["verdict"] for result in host.finish()] == ["pass", "fail"]
    assert host.seen["buffer"][0]["result"]["verdict"] == "fail"


def test_a_buffer_that_its_source_calls_corrupted_fails(host, folder):
    host.launch(folder / "means.pt", rules=json.dumps({"fail_if": [{"score": {"above": 0.5}}]}))
    host.ask("corrupt-next")
    for _ in range(2):
        host.push_pixels(DARK)
    assert [(result["status"], result["verdict"]) for result in host.finish()] == [("frame", "fail"), ("ok", "pass")]


def test_messages_that_nobody_reads_are_bounded_and_the_buffers_keep_their_results(host, folder):
    host.launch(folder / "means.pt", max_messages=3)
    host.ask("leave-messages", 1)
    for _ in range(8):
        host.push_pixels(DARK)
    host.wait("buffer", 8)
    host.ask("leave-messages", 0)
    host.push_pixels(DARK)
    assert [result["frame"] for result in host.finish()] == [0, 1, 2, 8]
    assert [buffer["result"]["frame"] for buffer in host.seen["buffer"]] == list(range(9))
    assert (host.ask("get", "unposted"), len(host.seen["warning"])) == (5, 1)


def test_a_frame_that_the_network_refuses_fails_and_the_next_runs(host, folder):
    host.launch(folder / "fussy.pt", options="isolate=on")
    for level in (255, 0):
        host.push_pixels(DARK + level)
    refused, after = host.finish()
    assert (refused["status"], refused["verdict"], after["status"]) == ("inference", "fail", "ok")
    assert "overexposed" in refused["error"]
    assert len(host.pictures()) == 2


@pytest.mark.parametrize(
    ("model", "more", "words"),
    [
        ("", {}, "Set the property model"),
        (SAMPLES / "absent.pt", {}, "absent.pt"),
        (DEMO, {"options": "devise=cpu"}, 'Did you mean "device"'),
        (DEMO, {"rules": '{"fail_if": []}'}, "fail_if"),
    ],
)
def test_a_pipeline_does_not_start_with_a_wrong_model_option_or_rule(host, model, more, words):
    assert host.launch(model, **more) is False
    assert words in host.seen["error"][0]
    assert host.ask("state", NULL)


def test_a_downstream_error_ends_the_pipeline_even_after_the_last_frame(host, folder):
    host.launch(folder / "means.pt", "videotestsrc num-buffers=1", after="identity error-after=1 !")
    assert host.wait("error", 2)[1] == "Internal data stream error."


@pytest.mark.parametrize(("camera", "verdict"), [("left", "fail"), ("right", "pass")])
def test_the_camera_chooses_the_rules_and_a_region_has_its_millimetres(host, folder, camera, verdict):
    grey = np.zeros((32, 64), np.uint8)
    grey[10:20, 10:50] = 255
    long, wide = ({"fail_if": [{"label": "white", key: {"above": 3}}]} for key in ("length_mm", "breadth_mm"))
    rules = json.dumps({"cameras": {"left": long, "right": wide}})
    host.launch(folder / "levels.pt", camera=camera, rules=rules, options="pixel_size=0.1x0.2mm")
    host.push_pixels(grey)
    assert [result["verdict"] for result in host.finish()] == [verdict]
    ((fields,),) = (roi["params"] for roi in host.seen["buffer"][0]["rois"])
    assert [fields[name] for name in ("length-mm", "breadth-mm", "area-mm2")] == pytest.approx([4, 2, 8])


def test_the_overlay_gives_each_stage_of_a_pipeline_its_own_colour(host, folder):
    host.launch(folder / "nested.json", overlay=True)
    host.push_pixels(np.pad(stations.two_trays(), [(0, 200), (0, 200)]))
    host.finish()
    colours = {tuple(pixel) for pixel in np.frombuffer(host.pictures()[0], np.uint8).reshape(-1, 4)[:, :3].tolist()}
    # The tray's box, the class 3 of the second stage, and the class 1 of the third.
    assert {ORANGE, (230, 255, 150), (255, 130, 140)} <= colours


def test_rotated_boxes_and_key_points_are_parameters_of_their_boxes(host, shapes):
    posed = f'sconceinfer model={quoted(shapes[1])} options="device=cpu;threads=1" !'
    host.launch(shapes[0], after=posed, overlay=True)
    host.push_pixels(np.zeros((64, 64), np.uint8))
    host.finish()
    (turned,), (_, *points) = (roi["params"] for roi in host.seen["buffer"][0]["rois"])
    names = ["center-x", "center-y", "width", "height", "angle"]
    assert [turned[name] for name in names] == pytest.approx([30, 32, 20, 6, 30])
    assert [(point["x"], point["y"], point["score"]) for point in points] == [(10, 22, 0.5), (30, 9, 0.25)]
