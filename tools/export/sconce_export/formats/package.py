"""A package of machine code, compiled by AOTInductor."""

import copy
import json
import platform
import re
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn

from .. import networks
from ..errors import ExportError, explained
from ..networks import Caller, Probe
from . import Job, Method

OTHERWISE = "Write TorchScript, with a name that ends in .pt"


@dataclass(frozen=True)
class Compilation:
    device: torch.device
    half: bool
    max_batch: int

    def placed(self, batch: Tensor) -> Tensor:
        """Channels-last, which Sconce's preprocessing then writes, so that no kernel has to reorder it."""
        dtype = torch.float16 if self.half else torch.float32
        return torch.empty_like(batch, device=self.device, dtype=dtype, memory_format=torch.channels_last).copy_(batch)


def _compilation(job: Job) -> Compilation:
    given, device = job.golden.recipe["input"], torch.device(job.target.device or "cpu")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ExportError(f"PyTorch finds no {device} here. A package is compiled on the kind of GPU that will run it")
    if "width" not in given:
        raise ExportError("a package is compiled for one size. Give input.width and input.height, or use TorchScript")
    if given["fit"] == "none":
        size = f"{given['width']} x {given['height']}"
        if job.probes[0].batch.shape[2:] != (given["height"], given["width"]):
            raise ExportError(f'with "fit": "none" a package takes only {size}. Give a golden image of that size')
        job.notes.append(f'with "fit": "none" the package takes only frames or regions of {size}')
    return Compilation(device, job.target.precision == "fp16", job.target.max_batch or 1)


@contextmanager
def _portable_code() -> Iterator[None]:
    """Inductor compiles for the very processor that it runs on, and has no setting for that. A training server's
    AVX-512 would end the process on a factory PC, so x86 code keeps to AVX2."""
    from torch._inductor import config, cpp_builder

    def flags(*arguments: Any, **more: Any) -> Any:
        compiling, linking = usual(*arguments, **more)
        return ["march=x86-64-v3" if flag == "march=native" else flag for flag in compiling], linking

    usual: Any = getattr(cpp_builder, "_get_optimization_cflags", None)
    with ExitStack() as changes:
        if platform.machine().lower() in ("x86_64", "amd64") and torch.backends.cpu.get_cpu_capability() != "DEFAULT":
            changes.enter_context(config.patch({"cpp.simdlen": 256, "cpp.vec_isa_ok": True}))
            changes.enter_context(mock.patch.object(cpp_builder, "_get_optimization_cflags", flags, create=True))
        yield


@contextmanager
def _as_in_sconce() -> Iterator[None]:
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False), warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        yield


def _settings(target: Compilation) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "freezing": True,
        # Packed weights suit one processor and thread count. On any other they are packed anew, slowly, at every call.
        "cpp.weight_prepack": False,
        "cpp.dynamic_threads": True,  # or the count of this machine's cores is compiled in
        "aot_inductor.precompile_headers": False,  # which only pays over many models
        "aot_inductor.metadata": {"SCONCE_TORCH_VERSION": str(torch.__version__)},
    }
    if target.device.type == "cuda":
        # Sconce then needs no kernel files on disk, and its memory_limit covers the weights.
        settings |= {"aot_inductor.embed_kernel_binary": True, "aot_inductor.weight_use_caching_allocator": True}
    return settings


def _program(model: nn.Module, call: Caller, example: Tensor, target: Compilation) -> torch.export.ExportedProgram:
    if networks.is_scripted(model):
        raise ExportError(f"torch.export cannot take a model that holds TorchScript. {OTHERWISE}")
    flat = networks.Flat(copy.deepcopy(model), call, named=True).to(
        target.device, torch.float16 if target.half else None
    )
    # A size of one would be taken for a constant.
    batches = tuple(map(target.placed, call.inputs(example.repeat(min(target.max_batch, 2), 1, 1, 1))))
    varies = None
    if target.max_batch > 1:
        varies = (({0: torch.export.Dim("batch", min=1, max=target.max_batch)},) * len(batches),)
    with explained("torch.export fails", ("Try a largest batch of 1. Otherwise: " if varies else "") + OTHERWISE):
        return torch.export.export(flat.eval(), batches, dynamic_shapes=varies, strict=False)


def _attach(path: Path, files: dict[str, bytes]) -> None:
    with zipfile.ZipFile(path, "a") as archive:
        root = archive.namelist()[0].partition("/")[0]
        for name, content in files.items():
            # PyTorch's own loader fails on an extra file that is not text.
            folder = "extra" if name.endswith(".json") else "attachments"
            archive.writestr(zipfile.ZipInfo(f"{root}/{folder}/{name}"), content)


def _parts(path: Path, end: str) -> list[bytes]:
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist() if name.endswith(end)]


def _largest_batch(path: Path, asked: int) -> int:
    """The compiler narrows the range, in silence, where LibTorch would choose another kernel for a larger batch."""
    bound = re.search(rb"_size\[0\] > (\d+)\)", b"".join(_parts(path, "wrapper.cpp")))
    return min(asked, int(bound[1])) if bound else asked


def _notes(path: Path, target: Compilation) -> list[str]:
    about = json.loads(_parts(path, "_metadata.json")[0])
    called = {node["node"]["target"] for part in _parts(path, "wrapper.json") for node in json.loads(part)["nodes"]}
    native = any(b"-march=native" in part for part in _parts(path, ".cpp"))
    processor = "this machine's processor" if native else f"a processor with {about.get('AOTI_CPU_ISA')}"
    gpu = f", a GPU of sm_{about.get('AOTI_COMPUTE_CAPABILITY')}" if target.device.type == "cuda" else ""
    release = ".".join(torch.__version__.split(".")[:2])
    notes = [f"the package runs only on {sys.platform}, with {processor}{gpu} and LibTorch {release}"]
    if target.half:
        notes.append("open it with precision=fp16")
    if foreign := sorted(name.partition(".")[0] for name in called if not name.startswith(("aten::", "mkl"))):
        notes.append(f"it calls {', '.join(foreign)}. Name a library that has that with Sconce's option operators=PATH")
    return notes


def write(job: Job, path: Path) -> Method:
    from torch import _inductor

    model, call, target = job.model, job.call, _compilation(job)
    # This checks the outputs against the task, which is better done before minutes of compiling.
    attachments = job.golden.attachments(job.probes[0].expected)
    networks.check_repeatable(model, call, job.probes[0])
    # The compiled code does not check its input, and would read past one of another size.
    probes = [probe for probe in job.probes if probe.batch.shape == job.probes[0].batch.shape]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, _as_in_sconce(), _portable_code():
        made, program = Path(folder) / "model.pt2", _program(model, call, probes[0].batch, target)
        with explained("AOTInductor fails", f"It needs a C++ compiler, and for a GPU the CUDA toolkit. {OTHERWISE}"):
            _inductor.aoti_compile_and_package(program, package_path=str(made), inductor_configs=_settings(target))
        _attach(made, attachments)
        with explained("the package cannot be loaded again"):
            index = -1 if target.device.index is None else target.device.index
            package = _inductor.aoti_load_package(str(made), device_index=index)
        if (largest := _largest_batch(made, target.max_batch)) < target.max_batch:
            job.notes.append(f"it takes batches of at most {largest}: PyTorch would need other kernels for more")
        if largest > 1:
            full = torch.cat([probes[index % len(probes)].batch for index in range(largest)])
            with explained(f"the model fails on a batch of {largest}"):
                probes.append(Probe("a full batch", full, call(model, full)))

        def run(*batches: Tensor) -> Any:
            return package(*map(target.placed, batches))

        share = 5e-2 if target.half else 1e-4
        if problem := networks.disagreement(run, replace(call, with_list=False), probes, share):
            advice = "Use the precision fp32" if target.half else OTHERWISE
            raise ExportError(f"the package does not match the eager model: {problem}. {advice}")
        job.notes += _notes(made, target)
        path.write_bytes(made.read_bytes())
    return "compile"
