"""From an eager model to TorchScript that is seen to compute the same."""

import copy
import inspect
import io
import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from .errors import ExportError, explained, gist
from .outputs import Output, difference, flatten

Method = Literal["script", "trace"]


def _wrapped(module: nn.Module) -> nn.Module | None:
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        inner: nn.Module = module.module
        return inner
    return dict(module.named_children()).get("_orig_mod")  # torch.compile


def for_inference(model: nn.Module) -> nn.Module:
    """A copy in eval mode, in FP32 on the CPU, without wrappers at any depth. The caller may go on training."""
    copies: dict[int, Any] = {}
    with explained("the model cannot be copied"):
        for module in model.modules():
            # weight_norm and pruning keep computed tensors, which deepcopy refuses.
            computed = (value for value in vars(module).values() if isinstance(value, Tensor) and not value.is_leaf)
            copies |= {id(value): value.detach().clone() for value in computed}
        for module in reversed(list(model.modules())):
            if (inner := _wrapped(module)) is not None:
                copies[id(module)] = copy.deepcopy(inner, copies)
        own = copy.deepcopy(model, copies)
        own.eval()
        for weight in own.parameters():
            weight.detach_()  # a ScriptModule's copy is still tied to the original's gradients
        return own.cpu().float()


def takes_list(model: nn.Module, otherwise: bool) -> bool:
    """Whether forward takes a list of images in place of a batch."""
    if isinstance(model, torch.jit.ScriptModule):
        declared = [argument.type for argument in model.forward.schema.arguments[1:]]  # type: ignore[attr-defined]
    else:
        declared = [parameter.annotation for parameter in inspect.signature(model.forward).parameters.values()]
    if not declared or declared[0] is inspect.Parameter.empty:
        return otherwise
    return re.match(r"(typing\.)?[lL]ist\b", str(declared[0])) is not None


@dataclass(frozen=True)
class Caller:
    """Calls a network as Sconce does."""

    with_list: bool

    def argument(self, batch: Tensor) -> Tensor | list[Tensor]:
        # Some networks normalise their input in place.
        return list(batch.clone()) if self.with_list else batch.clone()

    def __call__(self, network: Callable[..., Any], batch: Tensor) -> list[Output]:
        with torch.no_grad(), torch.jit.optimized_execution(False), warnings.catch_warnings():  # type: ignore[attr-defined]
            warnings.filterwarnings("ignore", ".* always returns .*tuple")
            return flatten(network(self.argument(batch)))


@dataclass(frozen=True)
class Probe:
    name: str
    batch: Tensor
    expected: list[Output]


def saved(network: torch.jit.ScriptModule, extra_files: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    torch.jit.save(network, stream, extra_files)
    return stream.getvalue()


def loaded(archive: bytes) -> torch.jit.ScriptModule:
    network: torch.jit.ScriptModule = torch.jit.load(io.BytesIO(archive), map_location="cpu")
    return network


def disagreement(network: Callable[..., Any], call: Caller, probes: list[Probe], share: float = 1e-4) -> str | None:
    for probe in probes:
        try:
            found = difference(probe.expected, call(network, probe.batch), share)
        except Exception as error:
            return f"on {probe.name} it fails: {gist(error)}"
        if found:
            return f"on {probe.name} it gives {found}"
    return None


def check_repeatable(model: nn.Module, call: Caller, probe: Probe) -> None:
    if disagreement(model, call, [probe]):
        raise ExportError(
            "the model gives different answers for the same image, even in eval mode. "
            "Look for dropout with training=True, random numbers, or state that forward changes"
        )


def is_quantised(network: torch.jit.ScriptModule) -> bool:
    return re.search(r"= (quantized::|aten::quantize_per)", str(network.inlined_graph)) is not None


def _for_scripting(model: nn.Module) -> nn.Module:
    if "torchvision" not in sys.modules:
        return model
    from . import detectors

    return detectors.for_scripting(model)


def _compiled(model: nn.Module, method: Method, call: Caller, example: Tensor) -> tuple[Any, str | None]:
    """With the first place where the tracer turned a tensor into a Python value."""
    with warnings.catch_warnings(record=True) as caught, torch.no_grad():
        warnings.simplefilter("always")
        if method == "script":
            network = torch.jit.script(_for_scripting(model))
        else:
            network = torch.jit.trace(model, (call.argument(example),), check_trace=False, strict=False)
    fixed = [f"{one.filename}:{one.lineno}" for one in caught if str(one.message).startswith("Converting a tensor")]
    return network, next(iter(fixed), None)


def convert(
    model: nn.Module, methods: list[Method], call: Caller, probes: list[Probe], notes: list[str]
) -> tuple[torch.jit.ScriptModule, Method]:
    """The first method whose result, saved and loaded again, agrees with the eager model on every probe."""
    failures: list[str] = []
    for method in methods:
        try:
            network, fixed = _compiled(model, method, call, probes[0].batch)
            network = loaded(saved(network, {}))
        except Exception as error:
            failures.append(f"torch.jit.{method} fails: {gist(error)}")
            continue
        if problem := disagreement(network, call, probes):
            failures.append(f"torch.jit.{method} does not match the eager model: {problem}")
            continue
        if method == "trace":
            notes.append("the model was traced" + "".join(f", because {failure}" for failure in failures))
        if fixed:
            notes.append(
                f"the trace fixed a Python value at {fixed}. "
                f"It matched the eager model on {len(probes)} images, but a branch that they all take is now constant"
            )
        return network, method

    check_repeatable(model, call, probes[0])
    advice = ". A trace keeps only the branches and sizes of one image: make the model scriptable"
    raise ExportError("; ".join(failures) + (advice if "trace does not match" in failures[-1] else ""))
