"""A compiled package runs as a TorchScript file does. One tiny package serves all of these tests."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import packages
import reference
from command import eventually, rows, sconce
from driver import BUILD, Driver, Model, SconceError
from packages import MAX_BATCH, RECIPE, edited, noting


@pytest.fixture(params=["cpu", "cpu-copying"])
def device(request):
    return request.param


@pytest.fixture(scope="module")
def compiled():
    return packages.exported()


@pytest.fixture
def package(compiled, tmp_path):
    return shutil.copy(compiled, tmp_path / "零件.pt2")


@pytest.fixture
def refusal(driver):
    def open_badly(path, options="device=cpu"):
        with pytest.raises(SconceError) as error:
            Model(driver, path, options)
        return str(error.value)

    return open_badly


def beside(package, recipe):
    package.with_suffix(".sconce.json").write_text(json.dumps(recipe))
    return package


def assert_classifies(result, frame):
    scores, ids = reference.infer(packages.inspector(), frame, RECIPE).logits[0].softmax(0).topk(5)
    assert [one["label"] for one in result["classes"]] == [RECIPE["labels"][index] for index in ids]
    np.testing.assert_allclose([one["score"] for one in result["classes"]], scores, atol=1e-5)


@pytest.mark.parametrize("options", ["", "isolate=on"])
def test_a_package_checks_itself_and_gives_the_eager_answer(open_model, package, rng, options):
    model, frame = open_model(package, options=options), reference.scene(rng, 131, 77)
    assert (model.description["format"], model.description["warnings"]) == ("aotinductor", [])
    assert model.description["self_check"]["status"] == "passed"
    model.call("self_check")  # it fails unless the open model passes again
    assert_classifies(model.run(frame), frame)


def test_a_recipe_beside_it_may_give_it_another_task(open_model, package, rng):
    recipe = RECIPE | {"task": "segment", "labels": [], "output": {"tensor": "maps.0"}}
    frame = reference.scene(rng, 96, 64)
    logits = reference.upscale(reference.infer(packages.inspector(), frame, RECIPE).maps[0], frame.shape)
    assert (open_model(beside(package, recipe)).run(frame)["mask"] == logits.argmax(0).numpy()).mean() > 0.999


def test_a_wrong_recipe_fails_the_self_check(refusal, package):
    beside(package, RECIPE | {"input": RECIPE["input"] | {"color": "bgr"}})
    assert "self_check: " in refusal(package)


@pytest.mark.parametrize(("count", "dtype"), [(1, "f4"), (MAX_BATCH, "f4"), (3, "f2")])
def test_plain_tensors_are_converted_and_the_outputs_are_named_by_their_path(open_model, package, rng, count, dtype):
    batch = rng.standard_normal((count, 3, 32, 48)).astype(dtype)
    found = open_model(package).run_tensors(batch)
    with torch.no_grad():
        logits, (maps, _, more) = packages.inspector()(torch.from_numpy(batch).float())
    assert list(found) == ["logits", "maps.0", "maps.2.ids"]
    np.testing.assert_allclose(found["logits"], logits, atol=1e-4)
    np.testing.assert_allclose(found["maps.0"], maps, atol=1e-5)
    assert (found["maps.2.ids"] == more["ids"].numpy()).mean() > 0.999


def test_inputs_that_it_was_not_compiled_for_are_errors_and_it_goes_on(open_model, package, rng):
    model, frame = open_model(package), reference.scene(rng, 48, 32)
    shapes = [(1, 3, 4, 4), (1, 3, 48, 32), (1, 1, 32, 48), (0, 3, 32, 48), (9, 3, 32, 48)]
    shapes += [(3, 32, 48), (1, 3, 32, 48, 1)]
    wrong = [np.zeros(shape, "f4") for shape in shapes] + [np.zeros((1, 3, 32, 48), kind) for kind in ("u1", "f8")]
    for tensor in wrong:
        with pytest.raises(
            SconceError, match=r"argument: .*compiled for float32 \[1 to 8, 3, 32, 48\], but its input is"
        ):
            model.run_tensors(tensor)
    with pytest.raises(SconceError, match="takes 1 inputs, but was given 2"):
        model.run_tensors(*[np.zeros((1, 3, 32, 48), "f4")] * 2)
    assert_classifies(model.run(frame), frame)


def test_a_recipe_of_another_size_is_refused_with_the_size_that_it_takes(refusal, package):
    beside(package, reference.recipe("classify", width=64, height=64))
    assert "[1 to 8, 3, 32, 48]" in refusal(package)


@pytest.mark.parametrize(("batch", "in_force"), [(4, 4), (MAX_BATCH + 1, 1)])
def test_frames_are_batched_as_far_as_it_was_compiled_for(open_model, package, rng, batch, in_force):
    model = open_model(package, options=f"batch={batch};lanes=3")
    assert model.description["batch"] == in_force
    frames = [reference.scene(rng, 60 + index, 40) for index in range(13)]
    for result, frame in zip(model.run_batch(frames), frames, strict=True):
        assert_classifies(result, frame)


def test_lanes_that_run_at_once_give_each_frame_its_own_answer(package, rng, tmp_path):
    frames = [reference.scene(rng, 48, 32) for _ in range(60)]
    (tmp_path / "in").mkdir()
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / f"in/{index:02}.png")
    found = rows(sconce("run", package, tmp_path / "in", "--options", "lanes=4;threads=1").stdout)
    for row, frame in zip(found, frames, strict=True):
        assert_classifies(row, frame)


def test_its_device_and_precision_are_fixed(driver, refusal, package, tmp_path):
    model = Model(driver, package, "device=auto")
    assert model.description["device"] == "cpu"
    model.close()
    assert "runs only on the CPU, because it was compiled for the CPU" in refusal(package, "device=cuda:0")
    assert "compiled for float32, which cannot be changed. Open it with precision=fp32" in refusal(
        package, "precision=fp16"
    )
    for_card = edited(package, tmp_path / "card.pt2", noting(AOTI_DEVICE_KEY="cuda"))
    assert "cannot run on the CPU: it was compiled for a GPU" in refusal(for_card)


def renaming(old, new):
    def change(content):
        assert old in content
        return content.replace(old, new)

    return change


UNFIT = {
    "the system win32, and this is linux": {".so": lambda library: b"MZ" + library[2:]},
    "the system darwin": noting(AOTI_PLATFORM="darwin"),
    "s390x processors": noting(AOTI_MACHINE="s390x"),
    "a processor with ZVECTOR, which this one lacks": noting(AOTI_CPU_ISA="ZVECTOR"),
    'the device "xpu"': noting(AOTI_DEVICE_KEY="xpu"),
    "PyTorch 2.7.1, and Sconce has LibTorch": noting(SCONCE_TORCH_VERSION="2.7.1"),
    "another version of PyTorch.* aoti_torch_empty_strideX": {
        ".so": renaming(b"aoti_torch_empty_strided\0", b"aoti_torch_empty_strideX\0")
    },
    "cannot be loaded: .*ELF": {".so": lambda library: b"not a library" * 100},
    "no compiled library": {".so": lambda _: None},
    "does not say what inputs it takes": {"wrapper.cpp": lambda _: None},
    "does not say what inputs": {"wrapper.cpp": renaming(b"_size[2]", b"_size[two]")},
}


@pytest.mark.parametrize("words", UNFIT)
def test_a_package_that_cannot_run_here_is_refused_with_the_reason(driver, package, tmp_path, words):
    with pytest.raises(SconceError, match=f"^model: .*{words}"):
        Model(driver, edited(package, tmp_path / "unfit.pt2", UNFIT[words]), "device=cpu")


def test_a_damaged_or_cut_off_package_is_refused(refusal, package):
    whole = package.read_bytes()
    at = whole.index(b"\x7fELF") + 5000
    package.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    assert "wrapper.so fails its checksum" in refusal(package)
    package.write_bytes(whole[: len(whole) // 2])
    assert "is cut off or damaged" in refusal(package)


def test_a_program_that_was_exported_and_not_compiled_is_named(refusal, tmp_path):
    torch.export.save(torch.export.export(torch.nn.ReLU(), (torch.zeros(2),)), tmp_path / "plain.pt2")
    assert "torch.export.save, which holds no compiled code. Compile it with" in refusal(tmp_path / "plain.pt2")


def test_of_several_models_it_runs_only_the_one_called_model(open_model, refusal, package, tmp_path):
    def twice(*names):
        with zipfile.ZipFile(package) as old, zipfile.ZipFile(tmp_path / "two.pt2", "w") as new:
            for part in old.namelist():
                for copy in {part.replace("aotinductor/model/", f"aotinductor/{name}/") for name in names}:
                    new.writestr(copy, old.read(part))
        return tmp_path / "two.pt2"

    assert "holds the models decoder, encoder" in refusal(twice("encoder", "decoder"))
    assert open_model(twice("decoder", "model")).description["self_check"]["status"] == "passed"


def test_weights_and_work_count_against_the_memory_limit(package):
    weights = sum(weight.nbytes for weight in packages.inspector().parameters())
    report = json.loads(sconce("bench", package, "--frames", 1, "--size", "48x32", "--json", "--profile").stdout)
    assert report["memory"]["pool_bytes"] > weights
    assert "compiled package" in [operator["name"] for operator in report["operators"]]
    assert "memory_limit=" in sconce("bench", package, "--options", f"memory_limit={weights // 2}", status=2).stderr


MEMORY_HOST = """
import ctypes, sys
library, model, text = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), ctypes.create_string_buffer(100000)
library.sconce_last_error.restype = ctypes.c_char_p
content = sys.stdin.buffer.read()
if library.sconce_open_memory(content, ctypes.c_uint64(len(content)), None, sys.argv[2].encode(), ctypes.byref(model)):
    sys.exit(library.sconce_last_error())
library.sconce_describe(model, text, ctypes.c_uint64(len(text)), None)
print(text.value.decode())
"""


@pytest.mark.parametrize("options", ["isolate=off", "isolate=on"])
def test_it_opens_from_memory(package, options):
    if b"libasan" in (library := BUILD / "lib" / "libsconce.so").read_bytes():
        pytest.skip("Python cannot load a library that is built with AddressSanitizer")
    command = [sys.executable, "-c", MEMORY_HOST, library, options]
    run = subprocess.run(command, input=package.read_bytes(), stdout=subprocess.PIPE, check=True)
    assert json.loads(run.stdout)["self_check"]["status"] == "passed"


def test_it_leaves_no_file_even_after_a_killed_worker(package, rng, tmp_path, monkeypatch):
    temporary, frame = tmp_path / "temporary", reference.scene(rng, 48, 32)
    for name in ("sconce-private-killed", "sconce-private-in-use", "others"):
        (temporary / name).mkdir(parents=True)
        (temporary / name / "part.so").touch()
    in_use = os.open(temporary / "sconce-private-in-use", os.O_RDONLY)
    fcntl.flock(in_use, fcntl.LOCK_EX)
    monkeypatch.setenv("TMPDIR", str(temporary))
    driver = Driver(checking_memory=False)
    model = Model(driver, package, "isolate=on")
    assert sorted(path.name for path in temporary.iterdir()) == ["others", "sconce-private-in-use"]

    tasks = Path(f"/proc/{driver.process.pid}/task")
    (worker,) = [int(word) for children in tasks.glob("*/children") for word in children.read_text().split()]
    os.kill(worker, signal.SIGKILL)
    eventually(lambda: not Path(f"/proc/{worker}").exists())
    assert_classifies(model.run(frame), frame)
    model.close()
    driver.stop()
    os.close(in_use)
    assert sorted(path.name for path in temporary.iterdir()) == ["others", "sconce-private-in-use"]


def test_a_temporary_folder_that_cannot_be_used_is_named(package, tmp_path):
    run = sconce("inspect", package, env=os.environ | {"TMPDIR": str(tmp_path / "absent")}, status=None)
    assert f"cannot make a temporary folder in {tmp_path}/absent" in run.stdout + run.stderr
