import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

import reference
from driver import SconceError

ORIENTATION = 274


def encoded(image, kind, **more):
    file = io.BytesIO()
    image.save(file, kind, **more)
    return file.getvalue()


def as_pillow_reads(file):
    return np.asarray(ImageOps.exif_transpose(Image.open(file)).convert("RGB"))


@pytest.fixture
def picture(rng):
    return Image.fromarray(reference.scene(rng, 61, 35))


MODES = {
    "PNG": ["1", "L", "LA", "P", "RGB", "RGBA"],
    "JPEG": ["L", "RGB"],
    "BMP": ["1", "L", "P", "RGB", "RGBA"],
    "GIF": ["1", "L", "P"],
    "TIFF": ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "RGBX", "CMYK"],
    "WEBP": ["RGB", "RGBA"],
    "PPM": ["1", "L", "RGB"],
}


@pytest.mark.parametrize(("kind", "mode"), [(kind, mode) for kind in MODES for mode in MODES[kind]])
def test_pixels_equal_pillows(decode, picture, kind, mode):
    image = picture.convert(mode)
    if mode.endswith("A"):
        image.putalpha(picture.getchannel(0))
    if mode == "CMYK":
        image = Image.merge(mode, [*image.split()[:3], picture.getchannel(0)])
    content = encoded(image, kind)
    np.testing.assert_array_equal(decode(content), as_pillow_reads(io.BytesIO(content)))


@pytest.mark.parametrize(
    "content",
    [b"P5 4 1 15\n\0\1\7\17", b"P2 4 1\n# dim\n100\n0 1 50 100\n", b"P6 1 1 63 \1\40\77", b"P3 1 1 7 0 3 7\n"],
)
def test_a_pnm_is_scaled_by_its_largest_value(decode, content):
    np.testing.assert_array_equal(decode(content), as_pillow_reads(io.BytesIO(content)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once_unless_it_is_turned_off(decode, picture, kind, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    content = encoded(picture, kind, exif=exif)
    np.testing.assert_array_equal(decode(content), as_pillow_reads(io.BytesIO(content)))
    np.testing.assert_array_equal(decode(content, flags=1), as_pillow_reads(io.BytesIO(encoded(picture, kind))))


@pytest.mark.parametrize(("kind", "more"), [*((kind, {}) for kind in MODES), ("JPEG", {"progressive": True})])
def test_a_half_written_file_fails(decode, picture, kind, more):
    content = encoded(picture, kind, **more)
    for size in [*range(0, len(content) - 16, 97), len(content) - 16]:
        with pytest.raises(SconceError, match=r"^image: .*图片: .*(cut off|empty)"):
            decode(content[:size])


@pytest.mark.parametrize("kind", MODES)
def test_damage_is_an_error_or_a_picture(decode, picture, rng, kind):
    whole, outcomes = encoded(picture, kind), set()
    for _ in range(150):
        content = bytearray(whole)
        content[rng.integers(200)] ^= 1 << int(rng.integers(8))
        try:
            outcomes.add(str(decode(content).dtype))
        except SconceError as error:
            outcomes.add(str(error).split(":")[0])
    assert outcomes <= {"uint8", "uint16", "float32", "image", "unsupported"}


def test_what_cannot_be_read_rightly_is_refused(decode, picture):
    with pytest.raises(SconceError, match=r"^image: .*(DICOM|cut off)"):
        decode(b"II*\0".ljust(128, b"\0") + b"DICM\2\0\0\0UL")
    with pytest.raises(SconceError, match=r"^unsupported: .*several pages"):
        decode(encoded(picture, "TIFF", save_all=True, append_images=[picture]))
    for kind in ("WEBP", "PNG", "GIF"):
        with pytest.raises(SconceError, match=r"^unsupported: .*an animation"):
            decode(encoded(picture, kind, save_all=True, append_images=[picture.rotate(180)]))
    with pytest.raises(SconceError, match=r"^image: .*not a PNG, JPEG"):
        decode(encoded(picture, "PCX"))


@pytest.mark.parametrize("interlace", [False, True])
def test_a_gif_equals_pillows_and_fails_if_it_is_cut_off(decode, picture, interlace):
    content = encoded(picture.quantize(50), "GIF", interlace=interlace, transparency=3)
    np.testing.assert_array_equal(decode(content), as_pillow_reads(io.BytesIO(content)))
    on_a_larger_screen = content[:6] + struct.pack("<HH", 70, 40) + content[10:]
    np.testing.assert_array_equal(decode(on_a_larger_screen), as_pillow_reads(io.BytesIO(on_a_larger_screen)))
    with pytest.raises(SconceError, match=r"^image: .*damaged or cut off"):
        decode(content[:-50])


@pytest.mark.parametrize("more", [{"progressive": True}, {"subsampling": 0}, {"optimize": True, "quality": 30}])
def test_each_kind_of_jpeg_equals_pillows(decode, picture, more):
    content = encoded(picture, "JPEG", **more)
    np.testing.assert_array_equal(decode(content), as_pillow_reads(io.BytesIO(content)))


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_that_has_lost_part_of_its_data_fails(decode, picture, mode):
    content = encoded(picture.convert(mode), "JPEG", quality=95)
    with pytest.raises(SconceError, match=r"^image: .*damaged.*premature end"):
        decode(content[:-500] + content[-2:])
    np.testing.assert_array_equal(decode(content[:-2] + bytes(40) + content[-2:]), decode(content))


def test_a_lossless_webp_keeps_every_level_under_its_alpha(decode, picture):
    image = Image.merge("RGBA", [*picture.split(), picture.getchannel(0).point(lambda level: level // 128)])
    np.testing.assert_array_equal(decode(encoded(image, "WEBP", lossless=True, exact=True)), np.asarray(picture))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), ("PNG", "P"), ("PNG", "RGBA"), ("BMP", "P"), ("JPEG", "L"), *((kind, "RGB") for kind in MODES)],
)
def test_grey_is_what_opencvs_flag_gives(decode, rng, kind, mode):
    content = encoded(Image.fromarray(rng.integers(0, 256, (64, 96, 3), dtype=np.uint8)).convert(mode), kind)
    expected = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    np.testing.assert_array_equal(decode(content, flags=2), np.dstack([expected] * 3))


@pytest.mark.parametrize("ending", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_deep_grey_is_opencvs_high_byte_unless_that_would_be_black(decode, rng, ending, channels):
    pixels = rng.integers(0, 65536, (64, 96, channels), dtype=np.uint16)
    content = cv2.imencode(ending, pixels)[1]
    found, expected = decode(content.tobytes(), flags=2)[..., 0], cv2.imdecode(content, cv2.IMREAD_GRAYSCALE)
    np.testing.assert_allclose(found.astype(int), expected, atol=int((ending, channels) == (".tif", 3)))
    assert decode(cv2.imencode(ending, pixels >> 4)[1].tobytes(), flags=2).max() > 3000


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "PPM"])
@pytest.mark.parametrize("shape", [(2, 2**20), (2**20, 2)])
def test_the_longest_side_is_read(decode, rng, kind, shape):
    pixels = rng.integers(0, 256, shape, dtype=np.uint8)
    assert np.array_equal(decode(encoded(Image.fromarray(pixels), kind))[..., 0], pixels)


@pytest.mark.parametrize("top_first", [False, True])
def test_a_large_bitmap_keeps_the_order_of_its_rows(decode, rng, top_first):
    pixels = rng.integers(0, 256, (4200, 1), dtype=np.uint8).repeat(4100, axis=1)
    content = bytearray(encoded(Image.fromarray(pixels[::-1] if top_first else pixels), "BMP"))
    content[22:26] = struct.pack("<i", -4200 if top_first else 4200)
    assert np.array_equal(decode(content)[..., 0], pixels)


def test_a_cmyk_jpeg_equals_opencvs_which_rounds_otherwise_than_pillow(decode, picture):
    inks = Image.merge("CMYK", [*picture.split(), picture.convert("L").point(lambda level: level // 2)])
    content = encoded(inks, "JPEG")
    np.testing.assert_array_equal(decode(content), cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB))
    np.testing.assert_allclose(decode(content).astype(int), as_pillow_reads(io.BytesIO(content)), atol=2)


@pytest.mark.parametrize("kind", ["PNG", "BMP", "PPM", "TIFF"])
def test_a_size_above_the_limit_is_refused_from_the_header(decode, picture, kind):
    content = bytearray(encoded(picture, kind))
    if kind == "PNG":
        content[16:24] = struct.pack(">II", 40000, 40000)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    elif kind == "BMP":
        content[18:26] = struct.pack("<II", 40000, 40000)
    elif kind == "TIFF":
        content[18:22] = content[30:34] = struct.pack("<I", 40000)
    else:
        content = content.replace(b"61 35", b"40000 40000")
    with pytest.raises(SconceError, match=r"^image: .*above the limit of 1048576 pixels a side and 1073741824 in all"):
        decode(content)


def test_a_file_above_the_limit_is_refused_unread(driver, tmp_path):
    with (tmp_path / "huge.bmp").open("wb") as file:
        file.truncate(3 * 10**9)
    with pytest.raises(SconceError, match=r"^file: .*huge.bmp: it holds 3 GB, above the limit of 2.1 GB"):
        driver.decode(tmp_path / "huge.bmp")


def test_the_format_suites_and_photographs_equal_pillows(driver, data):
    files = [
        *data.glob("photos/*"),
        *data.glob("tiles/images/**/*.*"),
        *data.glob("formats/bmp/*"),
        *data.glob("formats/png/*0?.png"),
    ]
    assert len(files) > 100
    twins = {"pal4rle.bmp": "pal4.bmp", "rgb32bf.bmp": "rgb24.bmp"}  # the same pictures, in forms that Pillow reads
    for file in files:
        twin = file.with_name(twins.get(file.name, file.name))
        np.testing.assert_array_equal(driver.decode(file), as_pillow_reads(twin), file.name)


def test_encoded_bytes_run_as_their_pixels_do(open_model, picture):
    recipe = reference.recipe("raw", width=16, height=16)
    found = open_model(torch.nn.Identity(), recipe).run_encoded(encoded(picture, "PNG"))["tensors"]["output"]
    np.testing.assert_array_equal(found, reference.preprocess(np.asarray(picture), recipe))
