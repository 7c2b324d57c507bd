"""TorchScript, by scripting or by tracing."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from .. import networks
from ..errors import ExportError, gist
from ..outputs import Output
from . import Job, Method, detectors


def _saved(network: torch.jit.ScriptModule, attachments: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    torch.jit.save(network, stream, attachments)
    return stream.getvalue()


def _loaded(archive: bytes) -> torch.jit.ScriptModule:
    network: torch.jit.ScriptModule = torch.jit.load(io.BytesIO(archive), map_location="cpu")
    return network


def _converted(job: Job, method: Method) -> tuple[Any, list[str]]:
    with networks.tracing(job.probes) as notes:
        if method == "script":
            network = torch.jit.script(detectors.sized_as_in_python(job.model))
        else:
            arguments = job.call.arguments(job.probes[0].batch)
            network = torch.jit.trace(job.model, arguments, check_trace=False, strict=False)
    return _loaded(_saved(network, {})), notes


def _first_that_agrees(job: Job) -> tuple[torch.jit.ScriptModule, Method]:
    methods: list[Method] = [job.target.method] if job.target.method else ["script", "trace"]
    failures: list[str] = []
    for method in methods:
        try:
            network, notes = _converted(job, method)
        except Exception as error:
            failures.append(f"torch.jit.{method} fails: {gist(error)}")
            continue
        if problem := networks.disagreement(network, job.call, job.probes):
            failures.append(f"torch.jit.{method} does not match the eager model: {problem}")
            continue
        if method == "trace":
            job.notes.append("the model was traced" + "".join(f", because {failure}" for failure in failures))
        job.notes += notes
        return network, method

    networks.check_repeatable(job.model, job.call, job.probes[0])
    advice = ". A trace keeps only the branches and sizes of one image: make the model scriptable"
    raise ExportError("; ".join(failures) + (advice if "trace does not match" in failures[-1] else ""))


def write(job: Job, path: Path) -> Method:
    (network, method), call, probe = _first_that_agrees(job), job.call, job.probes[0]
    with suppress(Exception):
        if method == "trace" and networks.disagreement(network, call, [networks.pair(job.model, call, probe)]):
            job.notes.append(networks.FIXED_BATCH)
    if re.search(r"= (quantized::|aten::quantize_per)", str(network.inlined_graph)):
        job.golden.recipe["quantized_engine"] = torch.backends.quantized.engine
    # The values are the eager model's, and the names the file's: a trace forgets those of a named tuple.
    pairs = zip(call(network, probe.batch), probe.expected, strict=True)
    archive = _saved(network, job.golden.attachments([Output(own.name, eager.tensor) for own, eager in pairs]))
    if problem := networks.disagreement(_loaded(archive), call, [probe]):
        raise ExportError(f"the saved file does not match the eager model: {problem}")
    path.write_bytes(archive)
    return method
