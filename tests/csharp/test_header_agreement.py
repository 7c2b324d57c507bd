"""The imports, enums and structs against sconce.h. The C compiler gives the values, sizes and offsets."""

import re
import subprocess

import pytest
import runtimes

from driver import ROOT

HEADER = (ROOT / "include" / "sconce" / "sconce.h").read_text()
SCALARS = {"sconce_status": "int32", "double": "double", "void": "void"}


class Header:
    def __init__(self, text):
        self.text = text
        self.code = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
        self.callbacks = re.findall(r"typedef (\w+)\(SCONCE_CALL\* (\w+)\)\((.*?)\);", self.code, re.DOTALL)
        self.pointers = re.findall(r"_handle\* (\w+);", self.code) + [name for _, name, _ in self.callbacks]

    def spelled(self, c_type):
        """As Commands/InteropFacts.cs spells types."""
        base, stars = c_type.replace("const ", "").strip(" *"), c_type.count("*")
        if base in self.pointers:
            return "pointer" + "*" * stars
        if stars and base in ("void", "char", "uint8_t"):
            return "pointer" + "*" * (stars - 1)
        return SCALARS.get(base, base.removesuffix("_t")) + "*" * stars

    def signatures(self):
        functions = re.findall(r"^SCONCE_API (.+?) SCONCE_CALL (\w+)\(([^)]*)\);", self.code, re.MULTILINE)
        assert len(functions) == len(re.findall(r"^SCONCE_API", self.code, re.MULTILINE))
        for returned, name, listed in functions + self.callbacks:
            parameters = [entry.strip().rsplit(" ", 1) for entry in listed.split(",") if listed != "void"]
            spelled = ", ".join(f"{self.spelled(c_type)} {parameter}" for c_type, parameter in parameters)
            yield name, f"Cdecl {self.spelled(returned)}({spelled})"

    def questions(self):
        """Each is a key, a text with a %llu, and the C expression for that."""
        for name in re.findall(r"(?:#define (?=\w+ [0-9U])|\b(?=\w+ = ))SCONCE_(\w+)", self.code):
            yield name.replace("_", ""), "%llu", f"SCONCE_{name}"
        for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", self.code, re.DOTALL):
            yield struct, "%llu bytes", f"sizeof({struct})"
            for declaration in body.replace("const struct ", "const ").split(";")[:-1]:
                c_type, fields = re.fullmatch(r"\s*((?:const )?\S+) (.*)", declaration, re.DOTALL).groups()
                for field in fields.split(","):
                    yield from self.field_questions(struct, self.spelled(c_type), *re.findall(r"\w+", field))

    def field_questions(self, struct, spelled, field, length=None):
        if length and spelled.startswith("sconce_"):  # C# has no fixed array of structs
            for index in range(int(length)):
                yield f"{struct}.{field}_{index}", f"{spelled} at %llu", f"offsetof({struct}, {field}[{index}])"
            return
        if length:
            spelled += f"[{length if length.isdigit() else re.search(f'#define {length} (.*)', self.code)[1]}]"
        yield f"{struct}.{field}", f"{spelled} at %llu", f"offsetof({struct}, {field})"

    def facts(self, folder):
        prints = [f'printf("{key}\\t{text}\\n", (unsigned long long){value});' for key, text, value in self.questions()]
        source = "\n".join([self.text, "#include <stddef.h>", "#include <stdio.h>", "int main(void) {", *prints, "}"])
        subprocess.run(["gcc", "-x", "c", "-", "-o", folder / "facts"], input=source, text=True, check=True)
        return table(runtimes.run([folder / "facts"])) | dict(self.signatures())


def table(ended):
    return dict(line.split("\t") for line in ended.stdout.splitlines())


def believed(runtime):
    return table(runtimes.run([*runtimes.command("Sconce.Tests", runtime), "interop"]))


def test_the_assembly_agrees_with_the_header(runtime, tmp_path):
    assert believed(runtime) == Header(HEADER).facts(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "drifted"),
    [
        ("SCONCE_STATE_FAILED = 4", "SCONCE_STATE_FAILED = 9", "STATEFAILED"),
        ("SCONCE_TASK_RAW = 3,", "SCONCE_TASK_RAW = 3, SCONCE_TASK_NEW = 99,", "TASKNEW"),
        ("#define SCONCE_MAX_RANK 8", "#define SCONCE_MAX_RANK 9", "sconce_tensor.shape"),
        ("uint32_t threads, descriptors;", "uint32_t descriptors, threads;", "sconce_health.threads"),
        ("uint32_t calls;", "uint32_t calls; uint64_t more;", "sconce_operator_time.total_ms"),
        ("int64_t stride);", "int32_t stride);", "sconce_result_copy_mask"),
        ("int32_t level, const char* message);", "const char* message);", "sconce_log_callback"),
        ("sconce_trim(", "sconce_shrink(", "sconce_shrink"),
    ],
)
def test_a_drift_is_seen(old, new, drifted, tmp_path):
    assert old in HEADER
    changed = Header(HEADER.replace(old, new)).facts(tmp_path)
    assert changed[drifted] != believed("net8.0").get(drifted)
