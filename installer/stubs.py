"""LibTorch for CUDA does not load without some large libraries that inference never calls. Stubs take their place."""

import subprocess
import tempfile
from pathlib import Path

# Messages between GPUs, reading files straight into a GPU, and 2:4 sparse matrices.
UNUSED = ("libnccl.so*", "libnvshmem_host.so*", "libcufile.so*", "libcusparseLt.so*")
# Their functions give a status, which LibTorch checks. To cuSPARSELt this one is "not supported".
FAILURE = 10


def exported_functions(library: Path) -> dict[str, list[str]]:
    """By the name of their version, which may be empty."""
    versions: dict[str, list[str]] = {}
    for line in subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True).splitlines():
        _, kind, symbol = line.split()
        name, _, version = symbol.partition("@@")
        if kind in ("T", "W") and name.isidentifier() and name not in ("_init", "_fini"):
            versions.setdefault(version, []).append(name)
    return versions


def replace_with_stub(library: Path) -> None:
    versions = exported_functions(library)
    source = "".join(f"int {name}(void) {{ return {FAILURE}; }}\n" for names in versions.values() for name in names)
    script = "".join(f"{version} {{ global: {';'.join(names)}; }};\n" for version, names in versions.items() if version)
    library.unlink()
    with tempfile.NamedTemporaryFile("w") as file:
        print(script or "{ global: *; };", file=file, flush=True)
        options = ["-shared", "-fPIC", "-s", f"-Wl,-soname,{library.name},--version-script={file.name}"]
        subprocess.run(["cc", *options, "-x", "c", "-", "-o", library], input=source, text=True, check=True)


def replace_unused(folder: Path) -> set[str]:
    """Gives the names of the files that it replaced."""
    libraries = [library for pattern in UNUSED for library in folder.glob(pattern)]
    for library in libraries:
        replace_with_stub(library)
    return {library.name for library in libraries}
