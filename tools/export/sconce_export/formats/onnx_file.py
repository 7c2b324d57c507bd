"""ONNX, with the recipe and the golden sample in its metadata."""

import base64
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this on import, or else reports its use

import onnx
import onnxruntime
import torch
from torch import Tensor

from .. import calibration, changes, networks
from ..boxes import SELF_SELECTING
from ..errors import ExportError, explained, gist
from ..networks import Probe
from ..outputs import Output, flatten, relative_difference
from . import Job, Method, detectors, onnx_operators, onnx_precision

OPSET = 18  # the first whose Resize antialiases
INPUTS = ("input", "reference")
MOST_BYTES = 1900 << 20  # of weights in the file itself, which protobuf limits to 2 GB
OTHERWISE = "Write TorchScript, with a name that ends in .pt"

# The self-check's limits on relative_difference.
TOLERANCE, ROUGH_TOLERANCE = 1e-3, 5e-2

Run = Callable[[Tensor], list[Output]]


def _feed(job: Job, batch: Tensor) -> dict[str, Any]:
    return {name: part.numpy() for name, part in zip(INPUTS, job.call.inputs(batch), strict=False)}


def _opened(job: Job, path: Path, optimised: bool = True) -> Run:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, torch.get_num_threads()
    options.add_session_config_entry("session.x64quantprecision", "1")  # or INT8 sums overflow on x86 without VNNI
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with explained("ONNX Runtime cannot load the file", OTHERWISE):
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda batch: flatten(
        dict(zip(names, map(torch.from_numpy, session.run(None, _feed(job, batch))), strict=True))
    )


def _disagreement(job: Job, run: Run, probes: Iterable[Probe], limit: float) -> str | None:
    """Another library's rounding may make a network pick other rows, so those are compared as boxes."""
    recipe = job.golden.recipe
    picks_rows = recipe["output"].get("layout") in SELF_SELECTING
    for probe in probes:
        try:
            found = run(probe.batch)
        except Exception as error:
            return f"on {probe.name} it fails: {gist(error)}"
        if picks_rows:
            problem = changes.missing_rows(probe.expected, found, recipe, rough=limit > TOLERANCE)
        else:
            share = relative_difference(probe.expected, found)
            problem = None if share <= limit else f"its outputs are {share:.2%} off, and {limit:.1%} is allowed"
        if problem:
            return f"on {probe.name} {problem}"
    return None


def _free_axes(job: Job, probes: list[Probe]) -> dict[str, dict[int, str]]:
    """An axis is left free if it differs among the probes, or if the network chooses its length."""
    recipe, usual = job.golden.recipe, probes[0].expected
    given = {0: "batch"} if len(probes[-1].batch) > 1 else {}
    given |= {2: "height", 3: "width"} if len({probe.batch.shape[2:] for probe in probes}) > 1 else {}
    axes = dict.fromkeys(_feed(job, probes[0].batch), given)
    for index, (name, tensor) in enumerate(usual):
        lengths = zip(*(probe.expected[index].tensor.shape for probe in probes), strict=True)
        axes[name] = {axis: f"{name}_{axis}" for axis, seen in enumerate(lengths) if len(set(seen)) > 1}
        if recipe["output"].get("layout") == "torchvision" and tensor.dim():
            axes[name][0] = "boxes"
        elif 0 in given and tensor.shape[:1] == (1,) and probes[-1].expected[index].tensor.shape[0] == 2:
            axes[name][0] = "batch"
    return axes


def _example(job: Job) -> Tensor:
    """A network that picks its own rows may take other branches when it finds none."""
    if job.golden.recipe["output"].get("layout") not in SELF_SELECTING:
        return job.probes[0].batch
    for probe in job.probes:
        if all(output.tensor.numel() for output in probe.expected):
            return probe.batch
    raise ExportError(
        "the detector finds nothing in the golden image, so a trace cannot follow what it does with boxes. "
        "Give an image in which it finds something as --image"
    )


def _trace(job: Job, probes: list[Probe], path: Path) -> list[str]:
    flat = networks.Flat(detectors.sized_as_in_python(job.model, traced=True), job.call, named=False).eval()
    inputs = job.call.inputs(_example(job).clone())
    with (
        explained("torch.onnx.export fails", OTHERWISE),
        networks.tracing(probes) as notes,
        onnx_operators.completed(OPSET),
    ):
        torch.onnx.export(
            torch.jit.trace(flat, inputs, check_trace=False, strict=False) if networks.is_scripted(flat) else flat,
            inputs,
            str(path),
            input_names=list(INPUTS[: len(inputs)]),
            output_names=[output.name for output in probes[0].expected],
            dynamic_axes=_free_axes(job, probes),
            opset_version=OPSET,
            dynamo=False,  # torch.export cannot follow a detector that picks its own boxes
        )
    return notes


def _write_fp32(job: Job, path: Path) -> None:
    """For any batch if the trace allows that, and otherwise for one image."""
    networks.check_repeatable(job.model, job.call, job.probes[0])
    attempts = [job.probes]
    if not job.call.with_list and job.golden.recipe["output"].get("layout") != "torchvision":
        try:
            attempts.insert(0, [*job.probes, networks.pair(job.model, job.call, job.probes[0])])
        except Exception:
            job.notes.append("the model takes one image at a time, and so does the file")
    for probes in attempts:
        notes = _trace(job, probes, path)
        if not (problem := _disagreement(job, _opened(job, path), probes, TOLERANCE)):
            job.notes += notes + ([] if probes is attempts[0] else [networks.FIXED_BATCH])
            return
    raise ExportError(
        f"the ONNX file does not match the eager model: {problem}. "
        f"A trace keeps only the branches and sizes of one image. {OTHERWISE}"
    )


def _save(model: onnx.ModelProto, path: Path) -> None:
    """onnx.save's own option for external data looks for an earlier file in the working folder, and then refuses."""
    weights = [weight for weight in model.graph.initializer if len(weight.raw_data) >= 1024]
    if sum(len(weight.raw_data) for weight in weights) > MOST_BYTES:
        (data := path.with_name(f"{path.name}.data")).touch()  # or only its owner could read it
        for weight in weights:
            onnx.external_data_helper.set_external_data(weight, data.name)
    onnx.save(model, path)


def _write_fp16(job: Job, full: Path, path: Path) -> dict[str, bytes]:
    _save(onnx_precision.halved(full), path)
    if problem := _disagreement(job, _opened(job, path), job.probes, ROUGH_TOLERANCE):
        raise ExportError(f"in FP16 the file does not match the eager model: {problem}. Use the precision fp32")
    return job.golden.attachments(job.probes[0].expected, precision="fp16", tolerance=ROUGH_TOLERANCE)


def _write_int8(job: Job, full: Path, path: Path) -> dict[str, bytes]:
    assert job.target.calibrate
    inputs = calibration.Inputs(job.target.calibrate, job.target.calibrate_references, job.golden)
    for_gpu = str(job.target.device).startswith("cuda")
    with explained("ONNX Runtime cannot quantise the model"):
        onnx_precision.quantise(full, path, (_feed(job, batch) for _, batch in inputs), for_gpu)
    before, after, batch = _opened(job, full), _opened(job, path), job.probes[0].batch
    job.changes = changes.report(((name, before(one), after(one)) for name, one in inputs), job.golden.recipe)
    if not for_gpu:
        job.notes.append("it is quantised for the CPU. TensorRT needs --device cuda")
    # The self-check holds other engines to this file's own answer. They round each layer in their own way, and how far
    # that carries is seen by running the file with integer kernels and without.
    outputs = after(batch)
    picks_rows = job.golden.recipe["output"].get("layout") in SELF_SELECTING
    rounding = 0 if picks_rows else relative_difference(outputs, _opened(job, path, optimised=False)(batch))
    return job.golden.attachments(outputs, precision="int8", tolerance=min(1, max(ROUGH_TOLERANCE, 3 * rounding)))


def write(job: Job, path: Path) -> Method:
    # This checks the outputs against the task, which is better done before the slow steps.
    attachments = job.golden.attachments(job.probes[0].expected)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        _write_fp32(job, made := Path(folder, "fp32.onnx"))
        if reduce := {"fp16": _write_fp16, "int8": _write_int8}.get(str(job.target.precision)):
            attachments = reduce(job, made, made := Path(folder, "reduced.onnx"))
        model = onnx.load(made)
    texts = {
        name: (content if name.endswith(".json") else base64.b64encode(content)).decode()
        for name, content in attachments.items()
    }
    onnx.helper.set_model_props(model, texts)
    _save(model, path)
    if path.with_name(f"{path.name}.data").exists():
        job.notes.append(f"its weights are in {path.name}.data. Keep the two files together")
    return "onnx"
