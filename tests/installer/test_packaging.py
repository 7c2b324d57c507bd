"""The install rules and the packaging program, as far as they can be tried in seconds, without Wine."""

import importlib
import subprocess
import sys

import pytest

import linux_packages
import manifests
import notices
import signing
import stubs
import windows_setup
from cmake_build import CHECKOUT, Build, PackagingError
from driver import BUILD


def write(path, text="text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def described(folder, **changes):
    """A folder that holds nothing but a build's description."""
    facts = {"version": "1.2.3", "system": "Windows", "pointer_bytes": 8, "onnxruntime": folder / "onnx", "cuda": "13"}
    facts |= {"compiler": "MSVC", "cmake": "cmake", "nvcc": "", "libtorch": folder / "torch", "licences": ""} | changes
    write(folder / "package/build.ini", "[build]\n" + "".join(f"{key} = {value}\n" for key, value in facts.items()))
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The real build without LibTorch's gigabytes, moved after it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    for component in ("runtime", "sdk", "demo"):
        Build.read(BUILD, "Linux", 64).install(component, folder / "first")
    return (folder / "first").rename(folder / "视觉 软件")


def test_installed_binaries_look_only_inside_the_installation(installed):
    def run_paths(name):
        lines = subprocess.check_output(["objdump", "-p", installed / name], text=True).splitlines()
        return [line.split() for line in lines if "PATH " in line]

    assert run_paths("lib/libsconce_engine.so") == [["RPATH", "$ORIGIN/torch"]]
    assert [path for _, path in run_paths("bin/sconce")] == ["$ORIGIN/../lib"]
    assert run_paths("lib/libsconce.so") == run_paths("lib/sconce-worker") == []
    assert [path for _, path in run_paths("lib/libsconce_flat.so")] == ["$ORIGIN"]
    if (BUILD / linux_packages.ELEMENT).exists():
        assert [path for _, path in run_paths(linux_packages.ELEMENT)] == ["$ORIGIN/../"]


@pytest.mark.parametrize(("newer", "is_found"), [(0, True), (1, False)])
def test_cmake_finds_a_moved_installation_of_the_right_version(installed, tmp_path, newer, is_found):
    major, minor, _ = Build.read(BUILD, "Linux", 64).version.split(".")
    script = f"find_package(Sconce {major}.{int(minor) + newer} PATHS [[{installed}]] NO_DEFAULT_PATH)\n"
    script += "if(Sconce_FOUND)\nget_target_property(file Sconce::sconce IMPORTED_LOCATION)\nmessage(${file})\nendif()"
    write(tmp_path / "CMakeLists.txt", f"cmake_minimum_required(VERSION 3.16)\nproject(Host NONE)\n{script}\n")
    run = subprocess.run(["cmake", "-G", "Ninja", "-B", "b"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (f"{installed}/lib/libsconce.so\n" in run.stderr) == is_found


def test_sha256sum_accepts_a_manifest_and_sees_a_change(tmp_path):
    files = [write(tmp_path / "bin" / "sconce"), write(tmp_path / "lib" / "libstdc++.so.6", "other")]
    manifests.write("runtime", files, tmp_path, tmp_path)
    check = ["sha256sum", "--strict", "--check", "share/sconce/manifests/runtime.sha256"]
    assert subprocess.check_output(check, cwd=tmp_path, text=True) == "bin/sconce: OK\nlib/libstdc++.so.6: OK\n"
    files[1].write_text("changed")
    assert subprocess.run(check, cwd=tmp_path, capture_output=True, check=False).returncode == 1


@pytest.mark.parametrize("name", ["划痕.pt", "two..dots", "line\nbreak"])
def test_a_name_that_the_installer_would_misread_is_refused(tmp_path, name):
    with pytest.raises(PackagingError, match="cannot be packed"):
        manifests.write("demo", [write(tmp_path / name)], tmp_path, tmp_path)


@pytest.mark.parametrize(("facts", "kind"), [({}, "cuda13"), ({"cuda": ""}, "cpu")])
def test_the_name_says_what_a_package_can_run_on(tmp_path, facts, kind):
    assert Build.read(described(tmp_path, **facts), "Windows", 64).kind == kind


@pytest.mark.parametrize(("cuda", "kinds"), [("13", ["cuda13"]), ("", ["cpu", "onnx"])])
def test_a_build_for_the_cpu_with_onnx_runtime_also_gives_a_package_without_libtorch(tmp_path, cuda, kinds):
    build = Build.read(described(tmp_path, cuda=cuda), "Windows", 64)
    assert build.variants() == [build]
    write(tmp_path / "onnx/lib/sconce_onnxruntime.dll")
    assert [variant.kind for variant in build.variants()] == kinds


@pytest.mark.parametrize("script", ["{ global: *; };", "V1 { global: *; };"])
def test_a_program_that_needs_an_unused_library_loads_with_its_stub_and_is_told_of_a_failure(tmp_path, script):
    write(tmp_path / "real.c", "char bulk[1 << 20] = {1}; __attribute__((weak)) int ncclSend(void) { return 0; }")
    write(tmp_path / "host.c", "int ncclSend(void); int main(void) { return ncclSend(); }")
    write(tmp_path / "versions", script)
    build = "cc -shared -fPIC real.c -Wl,--version-script=versions -o libnccl.so.2"
    subprocess.run(f"{build} && cc host.c ./libnccl.so.2 -o host && ./host", shell=True, cwd=tmp_path, check=True)
    assert stubs.replace_unused(tmp_path) == {"libnccl.so.2"}
    assert (tmp_path / "libnccl.so.2").stat().st_size < 100_000
    run = subprocess.run(["./host"], cwd=tmp_path, capture_output=True, check=False)
    assert (run.returncode, run.stderr) == (stubs.FAILURE, b"")


def test_no_installer_is_made_without_an_engine(tmp_path):
    build = Build.read(described(tmp_path, compiler="GNU"), "Windows", 64)
    with pytest.raises(PackagingError, match="has no engine"):
        windows_setup.lay_out(build, build, tmp_path / "Sconce.1.2.3.nupkg", tmp_path)


@pytest.mark.parametrize(
    ("program", "words"), [("false", "ended with status 1"), ("true", "left sconce.dll as it was")]
)
def test_a_signing_program_that_signs_nothing_stops_the_packaging(tmp_path, program, words):
    write(tmp_path / "runtime/bin/sconce.dll")
    with pytest.raises(PackagingError, match=words):
        signing.sign_own_files(program, tmp_path)


@pytest.mark.parametrize(
    ("x86", "nupkg", "more", "words"),
    [
        ({"pointer_bytes": 8}, "1.2.3", [], "a build for 64-bit Windows, and one for 32-bit Windows is needed"),
        ({"version": "1.2.2"}, "1.2.3", [], "is 1.2.2"),
        ({}, "1.2.2", [], "is not the NuGet package of this build"),
        ({}, "1.2.3", ["--redist", "absent.exe"], "there is no absent.exe"),
        ({}, "1.2.3", [], "Finish that build"),
    ],
)
def test_parts_that_do_not_belong_together_are_refused_and_nothing_is_written(tmp_path, x86, nupkg, more, words):
    command = [sys.executable, CHECKOUT / "installer/package.py", "windows", "--x64", described(tmp_path / "x64")]
    command += ["--x86", described(tmp_path / "x86", **{"pointer_bytes": 4} | x86)]
    command += ["--nupkg", write(tmp_path / f"Sconce.{nupkg}.nupkg"), *more]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (run.returncode, words in run.stderr) == (2, True), run.stderr
    assert list(tmp_path.glob("dist/*")) == []


def test_licences_are_those_of_the_wheels_that_shipped_files_came_from(tmp_path):
    wheels = {
        "torch-2": ["torch/lib/c10.dll", "torch/include/other/LICENSE", "torch-2.dist-info/licenses/LICENSE"],
        "nvidia_a-1": ["nvidia/a/lib/a.so", "nvidia/a/LICENSE.txt"],
        "nvidia_unused-1": ["nvidia/b/lib/b.so", "nvidia/b/LICENSE.txt"],
        "other-1": ["other/c10.dll", "other/LICENSE"],
    }
    for wheel, paths in wheels.items():
        write(tmp_path / f"{wheel}.dist-info/RECORD", "".join(f"{path},,\n" for path in paths))
    assert notices.from_libtorch(tmp_path / "torch", {"c10.dll", "a.so"}) == {
        "torch": [tmp_path / "torch-2.dist-info/licenses/LICENSE"],
        "nvidia_a": [tmp_path / "nvidia/a/LICENSE.txt"],
    }


def test_a_libtorch_without_its_licence_is_not_packed(tmp_path):
    write(tmp_path / "libtorch/lib/c10.dll")
    with pytest.raises(PackagingError, match="has no licence"):
        notices.from_libtorch(tmp_path / "libtorch", {"c10.dll"})


def test_an_msvc_build_takes_the_licences_of_vcpkgs_ports_and_of_cuda(tmp_path):
    for port in ("opencv4", "spdlog", "zlib", "gtest", "vcpkg-cmake"):
        write(tmp_path / "installed/share" / port / "copyright")
    write(tmp_path / "cuda/EULA.txt")
    folder = described(tmp_path, licences=tmp_path / "installed", nvcc=tmp_path / "cuda/bin/nvcc.exe")
    build = Build.read(folder, "Windows", 64)
    with pytest.raises(PackagingError, match="cuDNN's licence is missing"):
        notices.of_build(build)
    write(tmp_path / "nvidia_cudnn_cu13-9.19.dist-info/licenses/License.txt")
    assert set(notices.of_build(build)) == {"opencv4", "spdlog", "zlib", "cuda-toolkit", "nvidia_cudnn"}


def test_an_msvc_build_keeps_the_cpp_runtime_in_the_installer_and_libtorch_beside_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "tests" / "build")
    pc = importlib.import_module("test_msvc_presets").Pc(tmp_path)
    assert pc.configure() == ""
    own = ["bin/sconce.dll", "bin/sconce.exe", "engine/sconce-worker.exe", "engine/sconce_engine.dll"]
    own += ["bin/sconce_flat.dll"]
    for name in own:
        write(pc.build / name)
    build, names = Build.read(pc.build, "Windows", 64), {}
    for component in ("runtime", "libtorch"):
        build.install(component, root := tmp_path / "stage" / component)
        names[component] = {file.relative_to(root).as_posix() for file in manifests.files_under(root)}
    assert build.kind == "cpu"
    assert names["runtime"] >= {*own, "engine/msvcp140.dll", "engine/vcruntime140.dll", "bin/msvcp140.dll"}
    assert names["libtorch"] >= {"engine/c10.dll", "engine/torch_cpu.dll", "engine/libiomp5md.dll"}
    assert not names["libtorch"] & (names["runtime"] | {"engine/torch_python.dll"})
