import hashlib
import json
import os
import shutil
import subprocess
import zipfile

import pytest
import torch
from torchvision.transforms import Compose, Resize, ToTensor

import false_worker
import reference
from command import DEMO, PROGRAM, SAMPLES, sconce
from driver import BUILD
from faulty import Hoarding, Noisy
from sconce_export import export

pytestmark = pytest.mark.linux  # tests/windows has the doctor on Windows

TRIALS = ["convolution", "self_check", "memory_flat", "threads_agree", "bad_input", "memory_returned"]
RECIPE = reference.recipe("classify", {"activation": "none"}, width=64, height=64)
FRONT = ["bin/sconce", "lib/libsconce.so"]
ENGINE = ["lib/libsconce_engine.so", "lib/sconce-worker"]


class Report(dict):
    def __init__(self, run):
        whole = json.loads(run.stdout)
        super().__init__({check["name"]: check for check in whole["checks"]})
        assert run.returncode == (whole["verdict"] == "fail") == bool(self.having("fail"))
        assert all(check["found"] for check in self.values())
        assert all(self[name]["advice"] for name in self.having("fail") + self.having("warn"))

    def having(self, status):
        return [name for name, check in self.items() if check["status"] == status]


def examine(*arguments, program=PROGRAM, **environment):
    command = [program, "doctor", "--json", *map(str, arguments)]
    return Report(subprocess.run(command, capture_output=True, text=True, timeout=600, env=os.environ | environment))


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Copies files of the build and the demo model to a folder, lists their hashes, and gives that folder."""
    monkeypatch.setenv("SCONCE_HOME", str(tmp_path / "nowhere"))
    root = tmp_path / "软件 包"

    def copy(files, listed=True):
        for folder in ("bin", "lib"):
            (root / folder).mkdir(parents=True)
        for file in files:
            shutil.copy(BUILD / file, root / file)
        shutil.copy(DEMO, root)
        for name, members in {"runtime": files, "demo": ["demo.pt"]}.items() if listed else []:
            (root / "share/sconce/manifests").mkdir(parents=True, exist_ok=True)
            lines = subprocess.check_output(["sha256sum", *members], cwd=root)
            (root / f"share/sconce/manifests/{name}.sha256").write_bytes(lines)
        return root

    return copy


def test_a_sound_installation_passes(install, tmp_path):
    root = install(FRONT + ENGINE)
    report = examine(root / "demo.pt", "--logs", tmp_path, "--device", "cpu", program=root / "bin/sconce")
    assert report.having("not_applicable") == [
        "driver",
        "card",
        "nvrtc",
        "onnx_runtime",
        "self_check",
    ]  # the demo has no golden sample
    assert (len(report), report.having("fail")) == (18, [])
    assert set(report.having("warn")) <= {"memory_flat"}  # a sanitizer keeps freed memory back
    assert report["model_hash"]["found"] == f"its SHA-256 is {sha256(DEMO)}, as in the package"
    assert report["installed_files"]["found"] == "all 5 files have their SHA-256"
    assert sorted(tmp_path.iterdir()) == [root]


def test_without_a_model_it_tries_its_own_and_prints_a_line_for_each_check():
    lines = sconce("doctor").stdout.splitlines()
    assert lines[-1].startswith("Inference works")
    assert {line.split()[1]: line.split()[0] for line in lines if line[:4] in ("pass", "n/a ")}.items() >= {
        "convolution": "pass",
        "self_check": "n/a",
        "threads_agree": "pass",
        "installed_files": "n/a",
    }.items()


@pytest.mark.skipif(not (BUILD / "lib/onnxruntime").exists(), reason="this build has no ONNX Runtime")
def test_an_installation_without_libtorch_passes_unless_onnx_runtime_is_damaged(install):
    root = install([*FRONT, ENGINE[1]], listed=False)
    shutil.copy(BUILD / "lib/libsconce_engine_onnx.so", root / ENGINE[0])
    (root / "lib/onnxruntime").mkdir()
    runtime = root / "lib/onnxruntime/libsconce_onnxruntime.so"
    runtime.symlink_to(BUILD / runtime.relative_to(root))
    report = examine(DEMO.with_suffix(".onnx"), "--device", "cpu", program=root / "bin/sconce")
    assert report.having("fail") == []
    assert {"convolution", "onnx_runtime", "bad_input"} <= set(report.having("pass"))
    assert "with no LibTorch" in report["dependencies"]["found"]
    runtime.unlink()
    runtime.write_text("quarantined")
    report = examine("--device", "cpu", program=root / "bin/sconce")
    assert report.having("fail") == ["convolution", "onnx_runtime"]
    assert str(runtime) in report["onnx_runtime"]["found"]


def test_changed_and_missing_files_are_named(install):
    root = install(FRONT + ENGINE)
    with (root / "demo.pt").open("ab") as model:
        model.write(b"\0")
    (root / ENGINE[0]).unlink()
    report = examine(root / "demo.pt", "--device", "cpu", program=root / "bin/sconce")
    assert report.having("fail") == ["file_access", "installed_files", "dependencies", "model_hash"]
    assert str(root / ENGINE[0]) in report["file_access"]["found"]
    assert str(root / ENGINE[0]) in report["dependencies"]["found"]
    assert report["installed_files"]["found"].endswith(str(root / "demo.pt"))
    assert set(TRIALS) <= set(report.having("not_applicable"))


def test_a_library_that_the_engine_needs_is_named(install):
    root = install(FRONT + ENGINE, listed=False)
    engine = root / ENGINE[0]
    engine.write_bytes(engine.read_bytes().replace(b"libopencv_core.so", b"libopencv_gone.so"))
    report = examine("--device", "cpu", program=root / "bin/sconce")
    assert report.having("fail") == ["dependencies"]
    assert "libopencv_gone.so" in report["dependencies"]["found"]


@pytest.mark.parametrize(("listed", "words"), [(False, "the engine is not at"), (True, "sconce-worker")])
def test_it_works_where_there_is_no_engine_at_all(install, listed, words):
    report = examine("--device", "cpu", program=install(FRONT, listed) / "bin/sconce")
    assert report.having("fail") == ["dependencies"]
    assert words in report["dependencies"]["found"]


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (f"{sha256(DEMO)}  demo.pt\n".encode(), "pass"),
        (f"{sha256(DEMO).upper()}\r\n".encode("utf-16"), "pass"),
        (b"0" * 64, "fail"),
        (b"not a hash", "fail"),
        (b"", "fail"),
    ],
)
def test_a_model_is_compared_with_the_hash_beside_it(install, content, status):
    root = install(FRONT, listed=False)
    (root / "demo.pt.sha256").write_bytes(content)
    assert examine(root / "demo.pt", program=root / "bin/sconce")["model_hash"]["status"] == status


def test_a_model_and_a_log_folder_that_cannot_be_used_are_named(install, tmp_path):
    program = install(FRONT, listed=False) / "bin/sconce"
    for logs in (tmp_path / "none", "/proc"):
        report = examine(tmp_path / "none.pt", "--logs", logs, program=program)
        assert {"model_access", "log_folder"} <= set(report.having("fail"))
        assert str(logs) in report["log_folder"]["found"]
        assert "none.pt" in report["model_access"]["found"]


@pytest.mark.parametrize(("network", "check"), [(Noisy, "threads_agree"), (Hoarding, "memory_flat")])
def test_an_unsound_model_fails_its_trial(tmp_path, network, check):
    report = examine(reference.save(network(), tmp_path / "part.pt", RECIPE), "--device", "cpu")
    assert check in report.having("fail")
    assert report["convolution"]["status"] == "pass"


def test_a_wrong_recipe_fails_the_self_check_and_a_wrong_pin_the_hash(tmp_path):
    recipe = json.loads(sconce("inspect", DEMO, "--json").stdout)["recipe"]
    (tmp_path / "pinned.json").write_text(json.dumps(recipe | {"sha256": "0" * 64}))
    report = examine(DEMO, "--recipe", tmp_path / "pinned.json", "--device", "cpu")
    assert report.having("fail") == ["model_hash", "self_check"]

    recipe = reference.recipe("classify", width=8, height=8)
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 8), torch.nn.Flatten())
    export(network, tmp_path / "part.pt", recipe, transform=Compose([Resize((8, 8)), ToTensor()]))
    assert examine(tmp_path / "part.pt", "--device", "cpu")["self_check"]["status"] == "pass"
    recipe["input"]["color"] = "bgr"
    (tmp_path / "part.sconce.json").write_text(json.dumps(recipe))
    report = examine(tmp_path / "part.pt", "--device", "cpu")
    assert report.having("fail") == ["self_check"]
    assert "input tensor" in report["self_check"]["found"]


@pytest.mark.parametrize(
    ("driver", "capability", "driver_status", "card_status"),
    [
        (13010, 89, "pass", "pass"),
        (13000, 120, "pass", "warn"),
        (13000, 61, "pass", "fail"),
        (12040, None, "fail", "fail"),
    ],
)
def test_the_driver_and_card_are_held_against_the_build(install, driver, capability, driver_status, card_status):
    """A stand-in worker describes the GPU, and a stand-in driver gives its version."""
    root = install(FRONT, listed=False)
    false_worker.put_in(root / "lib")
    source = f"int cuDriverGetVersion(int* version) {{ *version = {driver}; return 0; }}"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", root / "libcuda.so.1"], input=source, text=True, check=True)
    cards = [{"name": "A GPU", "capability": capability, "memory": 8 << 30}] if capability else []
    about = {"cuda": "13.0", "architectures": "75-real,86-real,90", "cards": cards, "cards_problem": "it is too old"}
    report = examine(
        "--device",
        "cuda:0",
        program=root / "bin/sconce",
        LD_LIBRARY_PATH=str(root),
        SCONCE_TEST_ABOUT=json.dumps(about),
    )
    assert (report["driver"]["status"], report["card"]["status"]) == (driver_status, card_status)
    assert f"CUDA {driver // 1000}.{driver % 1000 // 10}" in report["driver"]["found"]
    assert (f"sm_{capability}" if capability else "it is too old") in report["card"]["found"]


def test_a_build_with_cuda_compiles_one_line_even_without_a_gpu():
    report = examine()
    has_cuda = json.loads(sconce("--version").stdout)["engine"]["cuda"]
    assert report["nvrtc"]["status"] == ("pass" if has_cuda else "not_applicable")


def test_a_bundle_has_the_report_and_the_logs_and_no_image_or_model(install, tmp_path):
    program, logs = install(FRONT, listed=False) / "bin/sconce", tmp_path / "logs"
    logs.mkdir()
    (logs / "产线.log").write_text("a line\n")
    (logs / "line.1.log").write_text("older\n" * 500_000)
    shutil.copy(DEMO, logs)
    shutil.copy(SAMPLES / "good.png", logs)
    shutil.copy(SAMPLES / "good.png", logs / "picture.log")
    (logs / "link.log").symlink_to(logs / "产线.log")
    report = examine(DEMO, "--logs", logs, "--bundle", tmp_path / "支持.zip", program=program)
    with zipfile.ZipFile(tmp_path / "支持.zip") as bundle:
        assert sorted(bundle.namelist()) == ["doctor.json", "doctor.txt", "logs/line.1.log", "logs/产线.log"]
        assert bundle.read("logs/产线.log") == b"a line\n"
        assert bundle.read("logs/line.1.log") == (logs / "line.1.log").read_bytes()[-2_000_000:]
        assert json.loads(bundle.read("doctor.json"))["checks"] == list(report.values())

    before = (tmp_path / "支持.zip").read_bytes()
    assert "already there" in sconce("doctor", "--bundle", tmp_path / "支持.zip", status=2).stderr
    assert (tmp_path / "支持.zip").read_bytes() == before
    assert "there is no folder" in sconce("doctor", "--bundle", tmp_path / "none/a.zip", status=2).stderr


def test_an_unknown_option_is_an_error_and_no_report():
    run = sconce("doctor", "--options", "devise=cpu", status=2)
    assert (run.stdout, "device" in run.stderr) == ("", True)


def test_nothing_of_sconce_can_reach_a_network():
    for file in FRONT + ENGINE:
        symbols = subprocess.check_output(["nm", "-D", "--undefined-only", "-j", BUILD / file], text=True).split()
        names = {symbol.split("@")[0] for symbol in symbols}
        assert "__cxa_finalize" in names
        assert not names & {"socket", "connect", "bind", "listen", "getaddrinfo", "gethostbyname"}
