"""TIFF as scanners and scientific software write it, beside tifffile and Pillow."""

import io
from ctypes import byref, c_uint32

import cv2
import numpy as np
import pictures
import pytest
import tifffile
import torch
from PIL import Image

import reference
from driver import SconceError


def written(*pages, **whole):
    """Each page is its pixels and its settings."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **whole) as writer:
        for pixels, settings in pages:
            planar = settings.get("planarconfig") == "separate"
            writer.write(np.moveaxis(pixels, 2, 0) if planar else pixels, **settings)
    return file.getvalue()


def by_pillow(image, **more):
    file = io.BytesIO()
    image.save(file, "TIFF", **more)
    return file.getvalue()


def numbers(rng, kind, shape):
    if kind[0] == "f":
        return rng.normal(0, 100, shape).astype(kind)
    return rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, dtype=kind)


def as_frame(pixels):
    pixels = pixels if pixels.dtype in ("u1", "u2") else pixels.astype(np.float32)
    return np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3))


@pytest.mark.parametrize("kind", ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"])
def test_every_kind_of_number_in_every_layout_keeps_its_value(decode, rng, kind):
    for whole in [{"byteorder": "<"}, {"byteorder": ">", "bigtiff": True}]:
        for blocks in [{}, {"rowsperstrip": 7, "compression": "zlib"}, {"tile": (16, 32), "compression": "lzma"}]:
            grey, bands = numbers(rng, kind, (70, 41)), numbers(rng, kind, (35, 41, 3))
            np.testing.assert_array_equal(decode(written((grey, blocks), **whole)), as_frame(grey), strict=True)
            for photometric in ["rgb", "minisblack"]:
                for planarconfig in ["contig", "separate"]:
                    page = bands, blocks | {"photometric": photometric, "planarconfig": planarconfig}
                    np.testing.assert_array_equal(decode(written(page, **whole)), as_frame(bands), str(page[1]))


@pytest.mark.parametrize(
    ("mode", "more"),
    [
        *(("1", {"compression": name}) for name in ["group3", "group4", "tiff_ccitt", "packbits"]),
        *((mode, {"compression": "jpeg"}) for mode in ["L", "RGB", "YCbCr"]),
        ("RGB", {"compression": "tiff_lzw", "tiffinfo": {317: 2}}),
        ("P", {"compression": "tiff_adobe_deflate"}),
        ("1", {"tiffinfo": {262: 0}}),
        ("L", {"tiffinfo": {262: 0}}),
    ],
)
def test_what_scanners_write_equals_pillows(decode, rng, mode, more):
    content = by_pillow(Image.fromarray(reference.scene(rng, 61, 35)).convert(mode), **more)
    np.testing.assert_array_equal(decode(content), np.asarray(Image.open(io.BytesIO(content)).convert("RGB")))


def test_floats_with_a_predictor_keep_every_bit(decode, rng):
    pixels = numbers(rng, "f4", (35, 41))
    content = by_pillow(Image.fromarray(pixels), compression="tiff_lzw", tiffinfo={317: 3})
    np.testing.assert_array_equal(decode(content), as_frame(pixels))


def test_plain_ycbcr_becomes_rgb_and_is_turned_once(decode, rng):
    pixels = rng.integers(0, 256, (35, 41, 3), dtype=np.uint8)
    settings = {"photometric": "ycbcr", "subsampling": (1, 1), "extratags": [(274, "H", 1, 3)]}
    expected = cv2.cvtColor(pixels[..., [0, 2, 1]].copy(), cv2.COLOR_YCrCb2RGB)[::-1, ::-1]
    np.testing.assert_allclose(decode(written((pixels, settings))).astype(int), expected, atol=1)


def test_alpha_is_dropped_and_a_band_is_not(decode, rng):
    pixels = numbers(rng, "u2", (9, 11, 12))

    def page(count, photometric, extra):
        return written((pixels[..., :count], {"photometric": photometric, "extrasamples": extra}))

    np.testing.assert_array_equal(decode(page(2, "minisblack", [2])), as_frame(pixels[..., 0]))
    np.testing.assert_array_equal(decode(page(4, "minisblack", [0, 0, 2])), pixels[..., :3])
    np.testing.assert_array_equal(decode(cv2.imencode(".tif", pixels[..., :4])[1].tobytes()), pixels[..., 2::-1])
    for count, photometric in [(2, "minisblack"), (4, "minisblack"), (12, "minisblack"), (4, "rgb"), (5, "rgb")]:
        with pytest.raises(SconceError, match=f"^unsupported: .*has {count} bands.*one or three"):
            decode(page(count, photometric, [0] * (count - (3 if photometric == "rgb" else 1))))


def test_thumbnails_and_pyramids_are_passed_over_and_pages_are_not(decode, rng):
    pixels = numbers(rng, "u1", (32, 48))
    full, small = (pixels, {}), (pixels[::2, ::2], {"subfiletype": 1})
    for pages in [(full, small, small), (small, full), (small, full, small), ((pixels, {"subifds": 1}), small)]:
        np.testing.assert_array_equal(decode(written(*pages)), as_frame(pixels))
    stack = np.stack([pixels] * 5)
    for content in [
        written(full, (pixels[::2, ::2], {})),
        written(full, small, full),
        written((stack, {"truncate": True}), imagej=True),
        written((stack, {"volumetric": True, "tile": (16, 16)})),
    ]:
        with pytest.raises(SconceError, match=r"^unsupported: .*several pages"):
            decode(content)
    with pytest.raises(SconceError, match=r"^unsupported: .*only previews"):
        decode(written((small[0], {"subfiletype": 1, "subifds": 1}), full))


def test_each_page_is_a_frame_and_a_damaged_one_fails_alone(frames_of, rng, tmp_path):
    pages = [numbers(rng, "u1", (32, 48)), numbers(rng, "f4", (5, 7)), numbers(rng, "u1", (9, 4, 3))]
    thumbnail = (pages[0][::2, ::2], {"subfiletype": 1})
    content = written(
        (pages[0], {"compression": "zlib"}), thumbnail, (pages[1], {}), (pages[2], {"photometric": "rgb"})
    )
    for frame, pixels in zip(frames_of(content), pages, strict=True):
        np.testing.assert_array_equal(frame.pixels, pixels)

    with tifffile.TiffFile(file := io.BytesIO(content)) as tiff:
        tiff.pages[0].tags["StripByteCounts"].overwrite((20,))
    (tmp_path / "damaged").write_bytes(file.getvalue())
    with pictures.handle("image_open", bytes(tmp_path / "damaged"), 0, after=[byref(c_uint32())]) as image:
        with pytest.raises(SconceError, match=r"^image: .*damaged, frame 0: .*damaged or cut off"):
            pictures.picture("image_decode", image, 0)
        np.testing.assert_array_equal(pictures.picture("image_decode", image, 1).pixels, pages[1])


@pytest.mark.parametrize(
    ("whole", "settings", "size"),
    [
        ({"imagej": True}, {"resolution": (2, 4), "metadata": {"unit": "um"}}, (0.0005, 0.00025)),
        ({"imagej": True}, {"resolution": (20, 20), "metadata": {"unit": "mm"}}, (0.05, 0.05)),
        ({"ome": True}, {"metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 2, "PhysicalSizeYUnit": "mm"}}, (5e-4, 2)),
        ({"imagej": True}, {"resolution": (300, 300), "metadata": {"unit": "inch"}}, (0, 0)),
        ({"imagej": True}, {"resolution": (72 / 2.54, 72 / 2.54), "metadata": {"unit": "cm"}}, (0, 0)),
        ({"imagej": True}, {"resolution": (2, 2)}, (0, 0)),
        ({}, {"resolution": (100, 100), "resolutionunit": "centimeter"}, (0, 0)),
    ],
)
def test_only_a_measured_resolution_is_a_pixel_size(frames_of, whole, settings, size):
    frames = frames_of(written((np.ones((2, 5, 6), np.uint8), settings), **whole))
    assert [frame.pixel_size for frame in frames] == [pytest.approx(size)] * 2


def test_numbers_that_floats_cannot_hold_are_refused(decode, rng):
    with pytest.raises(SconceError, match=r"^unsupported: .*complex"):
        decode(written((np.ones((4, 4), np.complex64), {})))
    with pytest.raises(SconceError, match=r"^unsupported: .*cannot tell apart.*Subtract an offset"):
        decode(written((1e9 + rng.random((4, 4)), {})))


@pytest.mark.parametrize(("mode", "compression"), [("1", "group4"), ("RGB", "jpeg"), ("RGB", "tiff_adobe_deflate")])
def test_a_strip_that_has_lost_its_end_fails(decode, rng, mode, compression):
    content = by_pillow(Image.fromarray(reference.scene(rng, 61, 35)).convert(mode), compression=compression)
    with tifffile.TiffFile(file := io.BytesIO(content)) as tiff:
        counts = tiff.pages[0].tags["StripByteCounts"]
        counts.overwrite((counts.value[0] // 2,))
    with pytest.raises(SconceError, match=r"^image: .*damaged or cut off"):
        decode(file.getvalue())


def test_a_ct_slice_runs_through_its_window(open_model, rng):
    units = rng.integers(-1024, 3000, (35, 41), dtype=np.int16)
    model = open_model(torch.nn.Identity(), reference.recipe("raw", color="gray", window=[-160, 240]))
    found = model.run_encoded(written((units, {})))["tensors"]["output"][0, 0]
    np.testing.assert_allclose(found, np.clip((units + 160) / 400, 0, 1), atol=1e-7)
