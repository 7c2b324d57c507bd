"""The .tar.gz and the .deb in dist/, each installed where the checkout and the download cache cannot be seen."""

import json
import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import demo_answers
from bare_machine import BareMachine
from cmake_build import Build
from driver import BUILD, ROOT

DIST = Path(os.environ.get("SCONCE_TEST_DIST", ROOT / "dist"))
CPU_BUILD = ROOT / "build" / "cpu"  # tools/dev package makes it where the main build has CUDA
DPKG = "dpkg --log=/dev/null --no-triggers --force-unsafe-io"


class Installed:
    def __init__(self, folder, form):
        build = Build.read(CPU_BUILD if form in ("cpu", "onnx") and CPU_BUILD.exists() else BUILD, "Linux", 64)
        build = replace(build, onnx_only=form == "onnx")
        self.machine, self.is_deb = BareMachine(folder), form == "deb"
        if self.is_deb:
            self.machine.lend(DIST / f"sconce_{build.version}+{build.kind}_amd64.deb", "sconce.deb")
            self.machine.run(f"{DPKG} --install sconce.deb")
            self.root = Path("/opt/sconce")
        else:
            name = f"sconce-{build.version}-linux-x64-{build.kind}"
            self.machine.lend(DIST / f"{name}.tar.gz", "sconce.tar.gz")
            self.root = self.machine.home / "视觉 软件"
            self.machine.run(f"tar -xf sconce.tar.gz; mv {name} '{self.root}'")

    def run(self, script):
        """The .deb must be found with no hint, and the archive with those that docs/install.md gives."""
        hints = "export PATH=$root/bin:$PATH CMAKE_PREFIX_PATH=$root PKG_CONFIG_PATH=$root/lib/pkgconfig"
        places = (
            f"root={shlex.quote(str(self.root))}; demo=$root/share/sconce/demo; examples=$root/share/sconce/examples"
        )
        return self.machine.run("\n".join([places, "" if self.is_deb else hints, script]))

    def finds_the_pits(self, program):
        found = self.run(f'{program} "$demo/demo.pt" "$demo/samples/pitted.png"')
        return demo_answers.in_example(found) == demo_answers.DEFECTS["pitted.png"]


@pytest.fixture(scope="module", params=["tar.gz", "deb", "cpu"])
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    yield Installed(folder, request.param)
    shutil.rmtree(folder, ignore_errors=True)  # gigabytes


@pytest.mark.parametrize("pattern", ["sconce-*-linux-x64-cpu.tar.gz", "sconce_*+cpu_amd64.deb"])
def test_the_package_for_the_cpu_is_under_150_mb(pattern):
    (package,) = DIST.glob(pattern)
    assert package.stat().st_size < 150e6


def test_the_package_without_libtorch_is_under_60_mb_installed_and_runs_onnx_models(tmp_path):
    installed = Installed(tmp_path, "onnx")
    assert int(installed.run('du --summarize --bytes "$root"').split()[0]) < 60e6
    assert "torch" not in installed.run('ls "$root/lib"; ldd "$root/lib/libsconce_engine.so" | cut -d" " -f1')
    assert "Inference works" in installed.run("sconce doctor")
    for flag in ("", "--no-isolate"):
        rows = installed.run(f'sconce run "$demo/demo.onnx" "$demo/samples" {flag}')
        assert demo_answers.in_rows(rows) == demo_answers.DEFECTS
    installed.machine.lend(ROOT / "models" / "demo.pt", "demo.pt")
    assert "LibTorch" in installed.run('! sconce run demo.pt "$demo/samples" 2>&1')


def test_the_checkout_and_the_cache_are_out_of_reach(installed):
    machine = installed.machine
    assert machine.run(shlex.join(["find", *map(str, machine.hidden[-2:]), "-mindepth", "1"])) == ""
    assert machine.run(f"test -e {machine.libtorch}/lib || echo gone") == "gone\n"


@pytest.mark.parametrize("model", ["demo.pt", "demo.onnx"])
@pytest.mark.parametrize("flag", ["", "--no-isolate"])
def test_the_demo_finds_its_defects(installed, model, flag):
    rows = installed.run(f'sconce run "$demo/{model}" "$demo/samples" {flag}')
    assert demo_answers.in_rows(rows) == demo_answers.DEFECTS


def test_the_doctor_passes_and_checks_every_file(installed):
    report = json.loads(installed.run('sconce doctor "$demo/demo.pt" --json'))
    checks = {check["name"]: check for check in report["checks"]}
    assert report["engine_folder"] == str(installed.root / "lib")
    wanted = ["installed_files", "dependencies", "model_hash", "convolution", "threads_agree"]
    assert {name: checks[name]["status"] for name in wanted} == dict.fromkeys(wanted, "pass")
    files = installed.run('find "$root" -type f -not -name "*.sha256"').splitlines()
    assert checks["installed_files"]["found"] == f"all {len(files)} files have their SHA-256"


def test_the_doctor_names_a_changed_file(installed):
    file = '"$root/include/sconce/sconce.h"'
    text = installed.run(f"cp {file} kept; echo >>{file}; sconce doctor || echo exit $?; cat kept >{file}")
    assert f"changed since they were packed: {installed.root}/include/sconce/sconce.h" in text
    assert text.endswith("Failed: installed_files\nexit 1\n")


def test_the_c_example_builds_with_pkg_config(installed):
    installed.run(
        'eval "cc -std=c99 \\"\\$examples/inspect_part.c\\" $(pkg-config --cflags --libs sconce) -o by-flags"'
    )
    assert installed.finds_the_pits("./by-flags")


def test_the_examples_build_with_cmake_from_a_copy(installed):
    installed.run('cp -r "$examples" mine; cmake -G Ninja -S mine -B mine/build; cmake --build mine/build')
    assert installed.finds_the_pits("mine/build/inspect_part")
    assert (installed.machine.home / "mine/build/camera_loop").is_file()


def test_a_copy_of_the_front_library_finds_the_engine(installed):
    flags = '-I"$root/include" -Lhost -lsconce -Wl,-rpath,"$PWD/host"'
    installed.run(f'mkdir host; cp "$root/lib/libsconce.so" host; cc "$examples/inspect_part.c" {flags} -o host/own')
    assert installed.finds_the_pits("host/own" if installed.is_deb else 'SCONCE_HOME="$root" host/own')


def test_every_library_finds_its_needs_in_the_package_or_the_system(installed):
    lines = installed.run('ldd "$root"/lib/*.so "$root"/lib/torch/*').splitlines()
    # The driver is the machine's own, where there is one.
    assert {line.split()[0] for line in lines if "not found" in line} <= {"libcuda.so.1"}
    assert "[$ORIGIN/torch]" in installed.run('readelf -d "$root/lib/libsconce_engine.so" | grep PATH')


def test_an_operator_library_loads(installed):
    installed.machine.lend(BUILD / "tests" / "libacme_operators.so", "acme.so")
    rows = installed.run('sconce run "$demo/demo.pt" "$demo/samples" --options "operators=$PWD/acme.so"')
    assert demo_answers.in_rows(rows) == demo_answers.DEFECTS


def test_gstreamer_finds_the_element(installed):
    # Aravis broadcasts unless a program stops it, so this machine loses its plugin first.
    hint = "" if installed.is_deb else 'GST_PLUGIN_PATH="$root/lib/gstreamer-1.0"'
    messages = installed.run(
        f'rm -f /usr/lib/x86_64-linux-gnu/gstreamer-1.0/libgstaravis*; cd "$demo"; {hint} gst-launch-1.0 -m '
        "filesrc location=samples/pitted.png ! pngdec ! sconceinfer model=demo.pt ! fakesink"
    )
    assert messages.replace("\\", "").count('"label":"pit"') == demo_answers.DEFECTS["pitted.png"]["pit"]


def test_the_flat_library_opens_a_model(installed):
    program = "import ctypes as c, sys; flat, handle = c.CDLL(sys.argv[1]), c.c_int32()\n"
    program += "print(flat.sconce_flat_open(sys.argv[2].encode(), None, c.byref(handle)), handle.value)"
    assert installed.run(f'python3 -c "{program}" "$root/lib/libsconce_flat.so" "$demo/demo.pt"') == "0 1\n"


def test_licences_come_along_and_gpl_libraries_do_not(installed):
    assert "Redistribution and use in source and binary" in installed.run(
        'cat "$root"/share/sconce/licenses/torch/LICENSE'
    )
    folders = set(installed.run('ls "$root/share/sconce/licenses"').split())
    assert folders >= {"NOTICES.md", "cli11", "fmt", "nlohmann-json", "onnxruntime", "openssl", "spdlog"}
    assert installed.run('find "$root" -name "libopencv*" -o -name libgomp.so.1') == ""


def test_anyone_may_read_and_only_the_owner_may_write(installed):
    assert installed.run('find "$root" -not -type l \\( -not -perm -o=r -o -perm /go=w \\)') == ""


@pytest.mark.parametrize("installed", ["deb"], indirect=True)
def test_the_deb_depends_on_the_distributions_libraries_and_leaves_nothing_when_removed(installed):
    depends = installed.run("dpkg-query --show --showformat='${Depends}' sconce")
    assert all(name in depends for name in ("libopencv-imgcodecs", "libgomp1", "libstdc++6", "libzip4"))
    assert "gstreamer" not in depends
    assert "libgstreamer1.0-0" in installed.run("dpkg-query --show --showformat='${Suggests}' sconce")
    installed.run(f"{DPKG} --purge sconce")
    assert installed.run("find /usr/lib/x86_64-linux-gnu/gstreamer-1.0 -name sconce") == ""
    assert installed.run("find /opt /usr/bin /usr/share/doc /usr/share/pkgconfig -maxdepth 1 -name 'sconce*'") == ""
