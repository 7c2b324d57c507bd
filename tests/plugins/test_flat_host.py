"""The flat library as a file, and in a C program that loads it at run time."""

import re
import subprocess

import flat_program
from command import DEMO
from driver import BUILD, ROOT

LIBRARY = BUILD.resolve() / "lib" / "libsconce_flat.so"
DECLARED = dict(
    re.findall(r"\nSCONCE_FLAT (\w+)\((.*?)\);", (ROOT / "plugins/flat/sconce_flat.h").read_text(), re.DOTALL)
)


def test_it_exports_what_its_header_declares_and_nothing_else():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True).split()
    assert sorted(symbols) == sorted(DECLARED)


def test_every_argument_is_a_number_a_string_or_an_array_of_numbers():
    plain = re.compile(r"void|(u?int(32|64)_t|double) \w+|(const )?(void|char|float|double|u?int\d+_t)\* \w+")
    arguments = [argument.strip() for listed in DECLARED.values() for argument in listed.split(",")]
    assert len(arguments) > 100
    assert [argument for argument in arguments if not plain.fullmatch(argument)] == []


def test_a_c_host_gets_pytorchs_mask_across_an_unload(tmp_path):
    command = [BUILD / "tests/plugins/flat_host", LIBRARY, *flat_program.arguments(tmp_path, bytes(DEMO))]
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    flat_program.check(run.stdout, tmp_path)
