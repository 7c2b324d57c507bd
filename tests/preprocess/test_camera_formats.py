import cv2
import numpy as np
import pytest
import torch

import reference
from cameras import BAYER, CODES, EVERY_CODE, YCBCR, YUV, Shot, depth_of
from driver import SconceError


@pytest.fixture
def echo(open_model):
    def open_echo(**given):
        model = open_model(torch.nn.Identity(), reference.recipe("raw", **given))
        return lambda frame, lent=False: model.run(frame, lent)["tensors"]["output"][0]

    return open_echo


def random_shot(rng, name):
    width, height = (int(side) for side in rng.integers(3, 40, 2))
    shot = Shot.random(rng, name, width + -width % (4 if name in YCBCR else 2 if name in YUV else 1), height)
    shot.significant_bits = depth_of(name)
    shot.padding, shot.upward = [None, None, 0, 1, 7][rng.integers(5)], bool(rng.integers(2))
    if rng.integers(3):
        x, y = int(rng.integers(width)), int(rng.integers(height))
        shot.roi = (x, y, int(rng.integers(1, width - x + 1)), int(rng.integers(1, height - y + 1)))
    return shot


def test_every_level_of_every_format_reaches_the_tensor(echo, rng):
    run = echo()
    for name in [*CODES, *YCBCR]:
        for _ in range(12):
            shot = random_shot(rng, name)
            levels = run(shot, lent=bool(rng.integers(2))).transpose(1, 2, 0) * (2 ** depth_of(name) - 1)
            expected = np.broadcast_to(np.atleast_3d(shot.seen()), levels.shape)
            # OpenCV's colour coefficients are rounded to three places.
            most = 1.01 if name in YUV else 0.51 if name in YCBCR else 0.01
            np.testing.assert_allclose(levels, expected, rtol=0, atol=most, err_msg=str(shot))


class Literal:
    def __init__(self, name, width, content):
        self.fields = {"format": EVERY_CODE[name], "width": width, "height": 1, "stride": 0, "roi": (0, 0, 0, 0)}
        self.content = bytes.fromhex(content)

    def pack(self):
        return self.fields, [self.content]


@pytest.mark.parametrize(
    ("name", "content", "levels"),
    [
        ("Mono12", "BC0A 2301", [0xABC, 0x123]),
        ("Mono12p", "BC 3A 12", [0xABC, 0x123]),
        ("Mono12Packed", "AB 3C 12", [0xABC, 0x123]),
        ("Mono10p", "FF 07 00 20 40", [0x3FF, 0x001, 0x200, 0x100]),
        ("Mono14p", "FF 7F 00 00 00 02 40", [0x3FFF, 0x0001, 0x2000, 0x1000]),
        ("YCbCr411_8", "01 02 80 03 04 80", [1, 2, 3, 4]),
        ("YCbCr709_411_8_CbYYCrYY", "80 10 EB 80 7E 00", [0, 255, 128, 0]),
        ("Mono10Packed", "80 21 01", [0x201, 0x006]),
    ],
)
def test_bytes_worked_out_by_hand(echo, name, content, levels):
    found = echo(color="gray")(Literal(name, len(levels), content))
    assert (found.ravel() * (2 ** depth_of(name) - 1)).round().tolist() == levels


@pytest.mark.parametrize("order", ["RGGB", "GRBG", "GBRG", "BGGR"])
def test_a_bayer_order_is_named_by_the_frames_first_two_pixels(echo, order):
    square = np.uint8([{"R": 255, "G": 102, "B": 51}[colour] for colour in order]).reshape(2, 2)
    found = echo()(Shot(np.tile(square, (4, 4)), f"Bayer{order[:2]}8", roi=(1, 1, 5, 4)))
    np.testing.assert_allclose(found.reshape(3, -1).T, [[1, 0.4, 0.2]] * 20, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "code"), [("YUV422_8", cv2.COLOR_YUV2RGB_YUYV), ("YUV422_8_UYVY", cv2.COLOR_YUV2RGB_UYVY)]
)
def test_video_range_yuv_is_opencvs(echo, rng, name, code):
    shot = Shot.random(rng, name, 40, 30)
    found = echo(yuv_range="video")(shot).transpose(1, 2, 0) * 255
    np.testing.assert_allclose(found, cv2.cvtColor(shot.samples, code), atol=1.01)


def test_the_colour_bars_of_bt_709_and_bt_601_are_pure(echo):
    run = echo(yuv_range="full")
    for name, bars in [("YCbCr709_8_CbYCr", "663FF0 2AAD1A F02076"), ("YCbCr601_8_CbYCr", "5A51F0 369122 F0296E")]:
        np.testing.assert_allclose(run(Literal(name, 3, bars))[:, 0], np.eye(3), atol=1.01 / 255)


@pytest.mark.parametrize("resize", [*reference.PILLOW, *reference.OPENCV])
@pytest.mark.parametrize("color", ["bgr", "gray"])
def test_a_camera_frame_of_bytes_is_resized_as_its_rgb_picture_is(echo, rng, resize, color):
    run = echo(width=13, height=9, fit="letterbox", resize=resize, color=color)
    for name in ["RGB8_Planar", *(name for name in BAYER if name.endswith("8"))] * 3:
        shot = random_shot(rng, name)
        np.testing.assert_array_equal(run(shot), run(shot.seen()))


@pytest.mark.parametrize(
    ("shot", "message"),
    [
        (Shot(np.zeros((2, 8)), "BayerRG8"), "at least 3 x 3"),
        (Shot(np.zeros((2, 3, 2)), "YUV422_8"), "pairs of pixels, but the width is 3"),
        (Shot(np.zeros((2, 6, 3)), "YCbCr411_8"), "groups of four pixels, but the width is 6"),
        (Shot(np.zeros((2, 2)), "Mono12", significant_bits=10), "must be 0 or 12 for Mono12"),
        (Shot(np.zeros((2, 2)), "Mono16", significant_bits=17), "must be from 0 to 16"),
        (Shot(np.zeros((2, 2)), "RGB16"), "the buffer holds 8 bytes"),
    ],
)
def test_a_frame_that_its_format_cannot_have_is_refused(echo, shot, message):
    with pytest.raises(SconceError, match=f"^frame: .*{message}"):
        echo()(shot)
