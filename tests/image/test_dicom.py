"""DICOM against pydicom, on its own test files and on files that it writes."""

import ctypes
import io
import json
import os
import signal
import struct
import subprocess
import time
import warnings
import zipfile
from pathlib import Path

import data_store
import numpy as np
import pictures
import pydicom
import pytest
import torch
from pictures import BITS_UNKNOWN, WINDOW
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut, pack_bits

import reference
from driver import BUILD, Model, SconceError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FOLDERS = [Path(pydicom.__file__).parent / "data" / "test_files", Path(data_store.__file__).parent / "data"]
FILES = {file.stem: file for folder in FOLDERS for file in folder.glob("*.dcm")}
DAMAGED = {"MR_truncated", "badVR", "JPEG2000-embedded-sequence-delimiter", "emri_small_jpeg_2k_lossless_too_short"}

# pydicom reads the first two with the wrong byte order in their palettes, and none of its codecs here reads the third.
TWINS = {"OBXXXX1A_expb": "OBXXXX1A", "OBXXXX1A_expb_2frame": "OBXXXX1A_2frame", "JPEG-lossy": "JPGExtended"}


def read(source):
    dataset = pydicom.dcmread(source, force=True)
    dataset.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian)
    return dataset


def is_quick(name):
    with warnings.catch_warnings(action="ignore"):
        header = pydicom.dcmread(FILES[name], force=True, stop_before_pixels=True)
    pixels = header.get("Rows", 0) * header.get("Columns", 0)
    return os.environ.get("SCONCE_TEST_LARGE_DICOM") or (pixels < 10**6 and name != "color3d_jpeg_baseline")


def item(**attributes):
    made = pydicom.Dataset()
    made.update(attributes)
    return made


def scan(pixels, photometric="MONOCHROME2", bits=None, **attributes):
    dataset = item(SOPClassUID=uid.SecondaryCaptureImageStorage)
    dataset.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
    dataset.update(attributes)
    return dataset


def saved(dataset, syntax=None):
    if syntax:
        dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


@pytest.mark.parametrize("name", sorted(filter(is_quick, FILES.keys() - DAMAGED)))
def test_pixels_equal_pydicoms(frames_of, name):
    dataset = read(FILES[TWINS.get(name, name)])
    if "Rows" not in dataset or "PixelData" not in dataset:
        with pytest.raises(SconceError, match=r"^(image|unsupported): "):
            frames_of(FILES[name].read_bytes())
        return
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax == uid.JPEGBaseline8Bit:
        dataset.pixel_array_options(decoding_plugin="pillow")
    stored = dataset.pixel_array
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        stored = 2**dataset.BitsStored - 1 - stored
    shared = dataset.get("SharedFunctionalGroupsSequence", [{}])[0]
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        expected = apply_color_lut(stored, dataset)
    else:
        expected = apply_modality_lut(stored, shared.get("PixelValueTransformationSequence", [dataset])[0])
    found = np.stack([frame.pixels for frame in frames_of(FILES[name].read_bytes())]).reshape(expected.shape)
    # JPEG leaves the rounding of its cosine transform open, and pydicom's codec for 12 bits is another one.
    levels_apart = 1 if syntax == uid.JPEGExtended12Bit else 0
    assert np.abs(found.astype(np.float64) - expected.astype(np.float32)).max() <= levels_apart


@pytest.mark.parametrize("name", sorted(DAMAGED))
def test_pydicoms_damaged_files_fail(frames_of, name):
    with pytest.raises(SconceError, match=r"^image: .*(damaged|cut off)"):
        frames_of(FILES[name].read_bytes())


@pytest.mark.parametrize("name", ["693_UNCR", "MR_small", "examples_overlay", "vlut_04"])
def test_the_files_own_window_gives_pydicoms_picture(frames_of, name):
    dataset = read(FILES[name])
    shown = apply_voi_lut(apply_modality_lut(dataset.pixel_array, dataset), dataset)
    black, white = apply_voi_lut(np.array([-(10**6), 10**6]), dataset) if "WindowWidth" in dataset else (0, 65535)
    (frame,) = frames_of(FILES[name].read_bytes(), WINDOW)
    assert frame.pixels.dtype == np.uint8
    assert np.abs(frame.pixels - 255.0 * (shown - black) / (white - black)).max() <= 0.5 + 1e-9


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_each_window_function_and_white_as_zero(frames_of, rng, function, photometric):
    stored = rng.integers(0, 4096, (9, 7), np.uint16)
    dataset = scan(stored, photometric, 12, WindowCenter=[1500, 9], WindowWidth=[2000, 9], VOILUTFunction=function)
    expected = apply_voi_lut(stored, dataset) / 4095 * 255
    (frame,) = frames_of(saved(dataset), WINDOW)
    assert np.abs(frame.pixels - (255 - expected if photometric == "MONOCHROME1" else expected)).max() <= 0.5 + 1e-9


def test_white_as_zero_gives_what_its_twin_with_black_as_zero_gives(frames_of, rng):
    unsigned, signed = rng.integers(0, 1024, (5, 4), np.uint16), rng.integers(-512, 512, (5, 4), np.int16)
    for stored, twin in [(unsigned, 1023 - unsigned), (signed, -1 - signed)]:
        for more in [{}, {"RescaleSlope": 2.5, "RescaleIntercept": -7}]:
            (frame,) = frames_of(saved(scan(stored, "MONOCHROME1", 10, **more)))
            np.testing.assert_array_equal(frame.pixels, apply_modality_lut(twin, scan(twin, **more)))


def test_a_model_gets_the_values_that_its_recipe_names_or_a_refusal(open_model, rng):
    stored = rng.integers(0, 4096, (6, 8), np.uint16)
    ct = saved(scan(stored, bits=12, RescaleSlope=1, RescaleIntercept=-1024, WindowCenter=40.5, WindowWidth=401))

    def seen(content, **given):
        model = open_model(torch.nn.Identity(), reference.recipe("raw", color="gray", **given))
        return model.run_encoded(content)["tensors"]["output"][0, 0]

    expected = np.clip((stored - 1024.0 + 160) / 400, 0, 1)
    np.testing.assert_allclose(seen(ct, window=[-160, 240]), expected, atol=1e-6)
    np.testing.assert_allclose(seen(ct, decode_window=True), expected, atol=0.51 / 255)
    for content in (ct, saved(scan(stored, bits=12)), saved(scan(stored * 16))):
        with pytest.raises(SconceError, match=r"^frame: .*decode_window"):
            seen(content)


def test_bits_above_the_stored_ones_are_dropped_and_odd_frames_of_bits_run_on(frames_of, rng):
    stored = rng.integers(-2048, 2048, (3, 5), np.int16)
    dataset = scan(stored, bits=12, PixelData=(stored.view(np.uint16) & 0xFFF | 0x5000).tobytes())
    np.testing.assert_array_equal(frames_of(saved(dataset))[0].pixels, stored)
    dataset.PixelRepresentation = 0
    (frame,) = frames_of(saved(dataset))
    assert frame.significant_bits == BITS_UNKNOWN
    np.testing.assert_array_equal(frame.pixels, stored.view(np.uint16) & 0xFFF)

    bits = rng.integers(0, 2, (4, 3, 7), np.uint8)
    dataset = scan(bits, BitsAllocated=1, BitsStored=1, HighBit=0, PixelData=pack_bits(bits))
    np.testing.assert_array_equal([frame.pixels for frame in frames_of(saved(dataset))], bits)


@pytest.mark.parametrize(("kind", "keyword"), [("f4", "FloatPixelData"), ("f8", "DoubleFloatPixelData")])
def test_floats(frames_of, rng, kind, keyword):
    values = rng.normal(size=(3, 4)).astype(kind)
    dataset = scan(np.zeros((3, 4), np.uint8), BitsAllocated=8 * values.itemsize, **{keyword: values.tobytes()})
    del dataset.PixelData, dataset.BitsStored, dataset.HighBit, dataset.PixelRepresentation
    np.testing.assert_array_equal(frames_of(saved(dataset))[0].pixels, values.astype(np.float32))


def enhanced(stored):
    frames = [
        item(PixelValueTransformationSequence=[item(RescaleSlope=i + 1, RescaleIntercept=-i)])
        for i in range(len(stored))
    ]
    frames[1].PixelMeasuresSequence = [item(PixelSpacing=[3, 4])]
    shared = item(
        PixelMeasuresSequence=[item(PixelSpacing=[1, 2])],
        FrameVOILUTSequence=[item(WindowCenter=128, WindowWidth=256)],
    )
    return scan(stored, SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=frames)


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]
)
def test_each_frame_has_its_own_rescale_and_spacing(frames_of, rng, syntax):
    stored = rng.integers(0, 200, (3, 4, 5), np.uint16)
    content = saved(enhanced(stored), syntax)
    expected = [stored[i] * (i + 1.0) - i for i in range(3)]
    frames = frames_of(content)
    np.testing.assert_array_equal([frame.pixels for frame in frames], expected)
    assert [frame.pixel_size for frame in frames] == [(2, 1), (4, 3), (2, 1)]
    np.testing.assert_array_equal([frame.pixels for frame in frames_of(content, WINDOW)], np.clip(expected, 0, 255))


def region(unit, x, y):
    return item(PhysicalUnitsXDirection=unit, PhysicalUnitsYDirection=unit, PhysicalDeltaX=x, PhysicalDeltaY=y)


@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ({"PixelSpacing": [0.5, 0.25], "ImagerPixelSpacing": [9, 9]}, (0.25, 0.5)),
        ({"ImagerPixelSpacing": [0.3, 0.15], "EstimatedRadiographicMagnificationFactor": 1.5}, (0.1, 0.2)),
        ({"SequenceOfUltrasoundRegions": [region(4, 1.0, 1.0), region(3, 0.02, 0.03)]}, (0.2, 0.3)),
        ({"SequenceOfUltrasoundRegions": [region(3, 0.02, 0.02), region(3, 0.04, 0.04)]}, (0, 0)),
        ({"PixelSpacing": [0, 0], "PixelAspectRatio": [1, 1]}, (0, 0)),
        ({"PixelSpacing": [0.5]}, (0, 0)),
    ],
)
def test_the_pixel_size_is_a_width_and_a_height_or_else_unknown(frames_of, attributes, size):
    (frame,) = frames_of(saved(scan(np.ones((2, 2), np.uint8), **attributes)))
    assert frame.pixel_size == pytest.approx(size)


def test_a_file_needs_no_preamble_and_no_meta_header(frames_of, rng):
    dataset = scan(rng.integers(0, 256, (4, 6), np.uint8))
    contents = [saved(dataset)[128:], saved(dataset)[132:]]
    for implicit in (False, True):
        pydicom.dcmwrite(
            bare := io.BytesIO(), item(**{one.keyword: one.value for one in dataset}), implicit_vr=implicit
        )
        contents.append(bare.getvalue())
    for content in contents:
        np.testing.assert_array_equal(frames_of(content)[0].pixels, dataset.pixel_array)


@pytest.mark.parametrize("has_offsets", [False, True])
def test_frames_may_come_in_several_fragments(frames_of, has_offsets):
    dataset = read(FILES["emri_small_jpeg_ls_lossless"])
    expected = dataset.pixel_array
    dataset.PixelData = encapsulate(list(generate_frames(dataset.PixelData, number_of_frames=10)), 3, has_offsets)
    np.testing.assert_array_equal([frame.pixels for frame in frames_of(saved(dataset))], expected)
    dataset.NumberOfFrames = 9
    with pytest.raises(SconceError, match="says 9 frames, but it has 10"):
        frames_of(saved(dataset))


def test_a_header_that_does_not_fit_the_pixels_fails(frames_of, decode):
    for count in (1, 3, 2**31 - 1):
        with pytest.raises(SconceError, match=rf"^image: .*says {count} frames of 24 bytes, but it has 48"):
            frames_of(saved(scan(np.ones((2, 4, 6), np.uint8), NumberOfFrames=count)))
    with pytest.raises(SconceError, match=r"^unsupported: .*several pages or frames \(2\)"):
        decode(saved(scan(np.ones((2, 4, 6), np.uint8))))


@pytest.mark.parametrize(
    "name", ["JPEG-LL", "SC_rgb_jpeg_dcmtk", "MR_small_RLE", "MR_small_jp2klossless", "MR_small_jpeg_ls_lossless"]
)
def test_a_frame_that_has_lost_its_end_fails_at_once(frames_of, name):
    dataset = read(FILES[name])
    (frame,) = generate_frames(dataset.PixelData, number_of_frames=1)
    dataset.PixelData = encapsulate([frame[: len(frame) * 3 // 4]])
    with pytest.raises(SconceError, match=r"^image: .*damaged or cut off"):
        frames_of(saved(dataset))


def test_the_time_for_a_frame_does_not_grow_with_their_number(worker, tmp_path):
    def seconds_for_a_frame(count):
        (tmp_path / "many").write_bytes(saved(enhanced(np.ones((count, 2, 2), np.uint8))))
        with pictures.handle(
            "image_open", bytes(tmp_path / "many"), 0, after=[ctypes.byref(ctypes.c_uint32())]
        ) as image:
            times = []
            for _ in range(30):
                start = time.perf_counter()
                pictures.picture("image_decode", image, count - 1)
                times.append(time.perf_counter() - start)
        return min(times)

    assert seconds_for_a_frame(2000) < 5 * seconds_for_a_frame(2)


def test_an_open_file_outlives_its_worker_and_checks_its_index(worker):
    expected, count = read(FILES["emri_small"]).pixel_array, ctypes.c_uint32()
    with pictures.handle("image_open", bytes(FILES["emri_small"]), 0, after=[ctypes.byref(count)]) as image:
        health = (ctypes.c_uint32 * 4)(16)

        def worker_id():
            pictures.call("get_health", worker, health)
            return health[2]

        os.kill(killed := worker_id(), signal.SIGKILL)
        while worker_id() in (killed, 0):
            time.sleep(0.05)
        np.testing.assert_array_equal(pictures.picture("image_decode", image, 7).pixels, expected[7])
        with pytest.raises(SconceError, match=r"^argument: index 10 is beyond the 10 frames"):
            pictures.picture("image_decode", image, count)


FUZZED = [
    "CT_small",
    "JPEGLSNearLossless_16",
    "JPGExtended",
    "MR_small_RLE",
    "MR_small_bigendian",
    "MR_small_implicit",
    "MR_small_jp2klossless",
    "SC_rgb_jls_lossy_line",
    "SC_rgb_jpeg_dcmtk",
    "SC_rgb_jpeg_gdcm",
    "image_dfl",
    "liver_1frame",
]


def mutated(rng, content):
    changed = bytearray(content)
    pixels = max(content.rfind(b"\xe0\x7f\x10\0"), 0)
    begin, end = [(132, pixels + 400), (pixels, pixels + 400), (132, len(content))][rng.integers(3)]
    for at in rng.integers(begin, min(end, len(content)), rng.integers(1, 5)):
        changed[at] = rng.choice([0, 1, 255, rng.integers(256)])
    return bytes(changed[: rng.integers(len(changed))] if rng.random() < 0.1 else changed)


def test_damaged_files_never_end_a_host_that_has_the_engine_in_its_process(driver, tmp_path, rng):
    recipe = reference.recipe("raw", color="gray", scale="min-max", decode_window=True)
    path = reference.save(torch.nn.AdaptiveAvgPool2d(1), tmp_path / "mean.pt", recipe)
    model = Model(driver, path, "device=cpu;isolate=off")
    header = FILES["MR_small"].read_bytes()[:334]
    nested = header + (b"\x08\0\x40\x11SQ\0\0" + b"\xff" * 4 + struct.pack("<HHI", 0xFFFE, 0xE000, 2**32 - 1)) * 10**5
    with pytest.raises(SconceError, match="nested too deeply"):
        model.run_encoded(nested)
    outcomes = set()
    for name in FUZZED:
        for _ in range(int(os.environ.get("SCONCE_TEST_MUTATIONS", "25"))):
            (tmp_path / "last").write_bytes(content := mutated(rng, FILES[name].read_bytes()))
            try:
                model.run_encoded(content)
                outcomes.add("ok")
            except SconceError as error:
                outcomes.add(str(error).split(":")[0])
    model.close()
    assert {"ok", "image"} <= outcomes <= {"ok", "image", "unsupported", "frame"}


def test_no_text_from_a_header_reaches_any_output(tmp_path, rng):
    secret, out = "PLANTED", tmp_path / "out"
    (scans := tmp_path / "scans").mkdir()
    out.mkdir()
    names = dict.fromkeys(["PatientName", "PatientID", "InstitutionName", "StudyDescription"], f"{secret}^NAME")
    whole = saved(
        scan(rng.integers(0, 4096, (16, 16), np.uint16), bits=12, **names, RescaleSlope=1.2345678, RescaleIntercept=0)
    )
    for name, content in {
        "whole": whole,
        "cut": whole[: whole.rfind(secret.encode()) + 9],
        "slope": whole.replace(b"1.2345678", f"{secret}^N".encode()),
        "colours": whole.replace(b"MONOCHROME2", f"{secret}^NAM".encode()),
        "syntax": whole.replace(b"1.2.840.10008.1.2.1", f"{secret}^NAME^SYNTAX".encode()),
        "type": whole.replace(b"\x10\0\x10\0PN", b"\x10\0\x10\0PL"),
    }.items():
        (scans / f"{name}.dcm").write_bytes(content)
    recipe = reference.recipe("segment", color="gray", scale="min-max") | {"labels": ["lesion"]}
    recipe |= {"output": {"activation": "none"}, "rules": {"fail_if": [{"label": "lesion"}]}}
    model = reference.save(torch.nn.Identity(), tmp_path / "find.pt", recipe)

    def run(*words):
        # Without its dictionary, DCMTK has most to complain of.
        environment = os.environ | {"DCMDICTPATH": str(tmp_path / "absent")}
        done = subprocess.run([BUILD / "bin" / "sconce", *words], capture_output=True, check=False, env=environment)
        assert secret.encode() not in done.stdout + done.stderr
        return done

    options = f"device=cpu;isolate=off;save_failed={out / 'failed'}"
    done = run("run", model, scans, "--out", out, "--overlays", "--options", options)
    assert b"dictionary" not in done.stderr
    rows = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    assert [Path(row["file"]).stem for row in rows if row.get("verdict") == "fail" and "mask" in row] == ["whole"]
    assert len(rows) == 6
    assert run("report", out).returncode == 0
    (scans / "sconce.log").write_bytes(done.stderr)
    (scans / "scan.log").write_bytes(whole)
    run("doctor", "--logs", scans, "--bundle", tmp_path / "bundle.zip")
    zipfile.ZipFile(tmp_path / "bundle.zip").extractall(out / "bundle")
    written = [file for file in out.rglob("*") if file.is_file()]
    assert {".html", ".tif", ".png", ".log"} <= {file.suffix for file in written}
    assert not [file for file in written if secret.encode() in file.read_bytes()]
