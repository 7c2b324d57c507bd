import io
import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from driver import SconceError


def tiff(pixels, order="<", tile=0, bits=16, more=None):
    """An uncompressed TIFF, as one strip or as tiles, with its directory at the end."""
    pixels = np.atleast_3d(pixels)
    height, width, samples = pixels.shape
    parts = [pixels]
    if tile:
        padded = np.pad(pixels, ((0, -height % tile), (0, -width % tile), (0, 0)))
        parts = [padded[y : y + tile, x : x + tile] for y in range(0, height, tile) for x in range(0, width, tile)]
    if bits % 8:
        rows = (pixels.reshape(height, -1, 1) >> np.arange(bits)[::-1]) & 1
        parts = [np.packbits(rows.reshape(height, -1), axis=1)]
    data = [part.astype(part.dtype.newbyteorder(order)).tobytes() for part in parts]
    starts, sizes = [8 + index * len(data[0]) for index in range(len(data))], [len(part) for part in data]
    tags = {256: [width], 257: [height], 258: [bits] * samples, 262: [2 if samples > 2 else 1], 277: [samples]}
    tags |= {322: [tile], 323: [tile], 324: starts, 325: sizes} if tile else {273: starts, 278: [height], 279: sizes}
    tags |= {338: [2]} if samples in (2, 4) else {}
    body, entries = b"".join(data), b""
    for tag, values in sorted((tags | (more or {})).items()):
        field = struct.pack(f"{order}{len(values)}H", *values)
        if len(field) > 4:
            field, body = struct.pack(f"{order}I", 8 + len(body)), body + field
        entries += struct.pack(f"{order}HHI4s", tag, 3, len(values), field)
    header = struct.pack(f"{order}2sHI", b"II" if order == "<" else b"MM", 42, 8 + len(body))
    return header + body + struct.pack(f"{order}H", len(entries) // 12) + entries + bytes(4)


def rgb_of(pixels):
    pixels = np.atleast_3d(pixels)
    return pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("tile", [0, 16])
@pytest.mark.parametrize("samples", [1, 3, 4])
@pytest.mark.parametrize("bits", [8, 16])
def test_a_tiff_in_strips_or_tiles_keeps_every_bit_and_drops_alpha(decode, rng, order, tile, samples, bits):
    pixels = rng.integers(0, 2**bits, (35, 41, samples), dtype=f"u{bits // 8}")
    np.testing.assert_array_equal(decode(tiff(pixels, order, tile, bits)), rgb_of(pixels))


@pytest.mark.parametrize("bits", [8, 16])
def test_a_damaged_tiled_tiff_is_an_error_or_a_picture(decode, rng, bits):
    whole, outcomes = tiff(rng.integers(0, 256, (35, 41, 3), dtype=f"u{bits // 8}"), tile=16, bits=bits), set()
    for _ in range(300):
        content = bytearray(whole)
        content[-int(rng.integers(1, 160))] ^= 1 << int(rng.integers(8))
        try:
            outcomes.add(decode(content).dtype.kind)
        except SconceError as error:
            outcomes.add(str(error).split(":")[0])
    assert {"u", "image"} <= outcomes <= {"u", "f", "image", "unsupported"}


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_a_tiff_of_packed_samples_keeps_their_values(decode, rng, bits):
    pixels = rng.integers(0, 2**bits, (6, 7), dtype=np.uint16)
    np.testing.assert_array_equal(decode(tiff(pixels, bits=bits)), rgb_of(pixels))


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate", "packbits"])
def test_a_compressed_deep_tiff_is_whole_or_fails(decode, rng, compression):
    pixels, file = rng.integers(0, 65536, (35, 41), dtype=np.uint16), io.BytesIO()
    Image.fromarray(pixels).save(file, "TIFF", compression=compression)
    np.testing.assert_array_equal(decode(file.getvalue()), rgb_of(pixels))
    with pytest.raises(SconceError, match=r"^image: .*图片: .*cut off"):
        decode(file.getvalue()[:2000])


@pytest.mark.parametrize("ending", [".png", ".pnm", ".tif"])
@pytest.mark.parametrize("samples", [1, 3])
def test_deep_files_keep_every_bit_and_fail_if_they_are_cut_off(decode, rng, ending, samples):
    pixels = rng.integers(0, 65536, (35, 41, samples), dtype=np.uint16)
    content = cv2.imencode(ending, pixels[..., ::-1])[1].tobytes()
    np.testing.assert_array_equal(decode(content), rgb_of(pixels))
    with pytest.raises(SconceError, match=r"^image: .*图片: .*cut off"):
        decode(content[:-300])


def test_a_deep_pgm_with_an_odd_largest_value_is_scaled_as_pillow_scales_it(decode):
    for content in (b"P5 3 1 1000\n\0\0\1\0\3\xe8", b"P2 3 1 1000\n0 256 1000\n"):
        np.testing.assert_array_equal(decode(content), rgb_of(Image.open(io.BytesIO(content))))


def test_the_deep_files_of_the_format_suites_keep_every_bit(driver, data):
    files = [*data.glob("formats/png/*16.png"), *data.glob("formats/tiff/*")]
    assert len(files) >= 12
    for file in files:
        # Pillow cuts deep colour to its high bytes, so that is all that it can vouch for.
        found, pillows = driver.decode(file), np.asarray(Image.open(file))
        assert found.dtype == np.uint16, file.name
        np.testing.assert_array_equal(found >> 8 if pillows.itemsize == 1 else found, rgb_of(pillows), file.name)
        bgr = rgb_of(cv2.imread(str(file), cv2.IMREAD_UNCHANGED))
        np.testing.assert_array_equal(found, bgr[..., ::-1], file.name)
