"""The codecs that tests/image reaches only by loading Linux's library into Python."""

import numpy as np
import pytest
from PIL import Image
from pydicom.data import get_testdata_file

import driver as drivers
from wine import MSVC, windows_path

DICOM = ["CT_small", "image_dfl", "MR_small_RLE", "MR_small_jp2klossless", "MR_small_jpeg_ls_lossless"]
DICOM += ["SC_rgb_jpeg_dcmtk", "SC_rgb_jpeg_gdcm", "JPGExtended"]


@pytest.fixture(scope="module")
def on_windows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drivers, "BUILD", MSVC)
        patch.setenv("WINEPATH", windows_path(MSVC / "bin"))
        started = drivers.Driver(checking_memory=False)
    yield started
    started.stop()


@pytest.mark.parametrize("name", DICOM)
def test_a_dicom_file_has_linuxs_pixels(driver, on_windows, name):
    file = get_testdata_file(f"{name}.dcm", download=False)
    np.testing.assert_array_equal(on_windows.decode(windows_path(file)), driver.decode(file))


def test_a_gif_has_pillows_pixels(on_windows, tmp_path, rng):
    Image.fromarray(rng.integers(0, 256, (20, 30, 3), np.uint8)).save(file := tmp_path / "图片.gif")
    np.testing.assert_array_equal(on_windows.decode(windows_path(file)), Image.open(file).convert("RGB"))
