"""A CMake project that fetches Sconce with git, and brings a LibTorch of its own. It compiles the whole engine."""

import os
import subprocess

import demo_answers
from bare_machine import BareMachine
from driver import ROOT

PROJECT = """\
cmake_minimum_required(VERSION 3.25)
project(Line LANGUAGES C)

include(FetchContent)
FetchContent_Declare(Sconce GIT_REPOSITORY file://{url} GIT_TAG {commit})
FetchContent_MakeAvailable(Sconce)

add_executable(inspect_part ${{sconce_SOURCE_DIR}}/examples/inspect_part.c)
target_link_libraries(inspect_part PRIVATE Sconce::sconce)
install(TARGETS inspect_part)
"""


def test_a_project_in_c_fetches_and_builds_sconce_and_runs_the_demo(tmp_path):
    machine = BareMachine(tmp_path)
    url = machine.home / "sconce.git"
    subprocess.run(["git", "clone", "--quiet", "--bare", ROOT, url], check=True)
    commit = subprocess.check_output(["git", "-C", url, "rev-parse", "HEAD"], text=True).strip()
    (machine.home / "CMakeLists.txt").write_text(PROJECT.format(url=url, commit=commit))
    libtorch = machine.lend(machine.libtorch, "third-party/torch")
    if (nvidia := machine.libtorch.parent / "nvidia").is_dir():
        machine.lend(nvidia, "third-party/nvidia")

    machine.run(f"cmake -G Ninja -B build -DCMAKE_BUILD_TYPE=Release -DSCONCE_LIBTORCH={libtorch} -DSCONCE_CUDA=OFF")
    build = f"cmake --build build --parallel {os.environ.get('CMAKE_BUILD_PARALLEL_LEVEL', 2)} --target"
    models, sconce = "build/_deps/sconce-src/models", "build/_deps/sconce-build/bin/sconce"
    machine.run(f"{build} inspect_part")
    found = machine.run(f"build/inspect_part {models}/demo.pt {models}/samples/scratched-and-pitted.png")
    assert demo_answers.in_example(found) == demo_answers.DEFECTS["scratched-and-pitted.png"]

    machine.run(f"{build} all")
    rows = machine.run(f"{sconce} run {models}/demo.pt {models}/samples")
    assert demo_answers.in_rows(rows) == demo_answers.DEFECTS
    assert "Inference works" in machine.run(f"{sconce} doctor {models}/demo.pt")
    installed = machine.run("cmake --install build --prefix own >/dev/null; find own -type f")
    assert installed == "own/bin/inspect_part\n"
