"""The relocatable .tar.gz and the .deb, which hold one and the same tree."""

import shutil
import subprocess
from pathlib import Path

import manifests
import notices
import stubs
from cmake_build import Build, PackagingError

PREFIX = Path("opt/sconce")
OWN_BINARIES = ("bin/sconce", "lib/libsconce.so", "lib/libsconce_engine.so", "lib/sconce-worker")
ELEMENT = Path("lib/gstreamer-1.0/libgstsconce.so")
SYSTEMS_ELEMENTS = Path("usr/lib/x86_64-linux-gnu/gstreamer-1.0")

CONTROL = """\
Package: sconce
Version: {version}
Architecture: amd64
Maintainer: Sconce maintainers
Installed-Size: {kilobytes}
{relations}
Section: science
Priority: optional
Description: runs PyTorch and ONNX models on camera frames
 An inference runtime for inspection programs, with a C API. This package holds
 the runtime, the SDK and a demo, in /opt/sconce.
"""


def pack(build: Build, stage: Path) -> list[Path]:
    tree = stage / "tree"
    lay_out(build, tree / PREFIX)
    (tree / "DEBIAN").mkdir()  # by which dpkg-shlibdeps knows the top, and so where $ORIGIN leads
    relations = relations_of(tree / PREFIX, stage)
    archive = stage / f"sconce-{build.version}-linux-x64-{build.kind}.tar.gz"
    write_archive(tree / PREFIX, archive, level=4 if build.cuda else 9)  # the best is too slow for gigabytes
    version = f"{build.version}+{build.kind}"
    deb = stage / f"sconce_{version}_amd64.deb"
    write_deb(tree, version, relations, deb)
    return [archive, deb]


def lay_out(build: Build, root: Path) -> None:
    files: dict[str, set[Path]] = {}
    for component in build.components:
        before = set(manifests.files_under(root))
        build.install(component, root)
        files[component] = set(manifests.files_under(root)) - before
    shipped = {file.name for file in files.get("libtorch", [])} - stubs.replace_unused(root / "lib" / "torch")
    notices.write(notices.of_build(build) | notices.from_libtorch(build.libtorch, shipped), root)
    files["runtime"].update(manifests.files_under(root / notices.FOLDER))
    for component in build.components:
        manifests.write(component, sorted(files[component]), root, root)


def relations_of(root: Path, scratch: Path) -> str:
    """The control file's lines. What only the GStreamer element loads is suggested, and not installed with Sconce."""
    depends = distributions_packages([root / name for name in OWN_BINARIES], scratch)
    lines = [f"Depends: {', '.join(depends)}"]
    if (root / ELEMENT).is_file():
        needed = {entry.split()[0] for entry in depends}
        more = [entry for entry in distributions_packages([root / ELEMENT], scratch) if entry.split()[0] not in needed]
        lines.append(f"Suggests: {', '.join(more)}")
    return "\n".join(lines)


def distributions_packages(binaries: list[Path], scratch: Path) -> list[str]:
    """Those that the binaries load, with their versions. LibTorch needs none besides."""
    (scratch / "debian").mkdir(exist_ok=True)
    (scratch / "debian" / "control").write_text("Source: sconce\n")
    # LibTorch's files belong to no package: that is the missing information, and the subject of its warnings.
    command = ["dpkg-shlibdeps", "-O", "--ignore-missing-info", *map(str, binaries)]
    run = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        raise PackagingError(f"the packages that Sconce depends on cannot be found:\n{run.stderr}")
    return run.stdout.strip().removeprefix("shlibs:Depends=").split(", ")


def write_archive(root: Path, archive: Path, level: int) -> None:
    top = archive.name.removesuffix(".tar.gz")
    gzip = "pigz" if shutil.which("pigz") else "gzip"
    command = ["tar", "--create", f"--file={archive}", f"--use-compress-program={gzip} -n -{level}", "--sort=name"]
    owner = ["--owner=0", "--group=0", "--numeric-owner"]
    subprocess.run([*command, *owner, f"--transform=s,^{root.name},{top},S", root.name], cwd=root.parent, check=True)


def write_deb(tree: Path, version: str, relations: str, deb: Path) -> None:
    """Adds what lets the system find /opt/sconce. CMake looks there by itself."""
    root = tree / PREFIX
    kilobytes = sum(file.stat().st_size for file in manifests.files_under(root)) // 1024
    for folder in ("usr/bin", "usr/share/pkgconfig", "usr/share/doc/sconce"):
        (tree / folder).mkdir(parents=True)
    (tree / "usr/bin/sconce").symlink_to(f"/{PREFIX}/bin/sconce")
    relocatable = (root / "lib/pkgconfig/sconce.pc").read_text()
    (tree / "usr/share/pkgconfig/sconce.pc").write_text(relocatable.replace("${pcfiledir}/../..", f"/{PREFIX}"))
    (tree / "usr/share/doc/sconce/copyright").symlink_to(f"/{PREFIX}/{notices.FOLDER}/NOTICES.md")
    if (root / ELEMENT).is_file():
        # A link to the file would change its $ORIGIN, by which it finds libsconce.so. One to its folder does not.
        (tree / SYSTEMS_ELEMENTS).mkdir(parents=True)
        (tree / SYSTEMS_ELEMENTS / "sconce").symlink_to(f"/{PREFIX / ELEMENT.parent}")
    (tree / "DEBIAN/control").write_text(CONTROL.format(version=version, kilobytes=kilobytes, relations=relations))
    # dpkg's default, xz, is too slow for gigabytes.
    command = ["dpkg-deb", "--root-owner-group", "-Zzstd", "-z3", "--build", str(tree), str(deb)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
