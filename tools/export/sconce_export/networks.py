"""The eager model: preparing it, calling it as Sconce does, and holding a converted network against it."""

import copy
import inspect
import os
import re
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from .errors import ExportError, explained, gist
from .outputs import Output, difference, flatten, leaves

FIXED_BATCH = "the trace fixed the batch at one image, so Sconce runs its frames one at a time"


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
    """Calls a network as Sconce does. A batch holds a reference image's channels after the frame's."""

    with_list: bool
    with_reference_input: bool = False

    def inputs(self, batch: Tensor) -> tuple[Tensor, ...]:
        return tuple(part.contiguous() for part in batch.chunk(2, 1)) if self.with_reference_input else (batch,)

    def arguments(self, batch: Tensor) -> tuple[Tensor | list[Tensor], ...]:
        # Some networks normalise their input in place.
        return tuple(list(part) if self.with_list else part for part in self.inputs(batch.clone()))

    def __call__(self, network: Callable[..., Any], batch: Tensor) -> list[Output]:
        with torch.no_grad(), torch.jit.optimized_execution(False), warnings.catch_warnings():  # type: ignore[attr-defined]
            warnings.filterwarnings("ignore", ".* always returns .*tuple")
            return flatten(network(*self.arguments(batch)))


@dataclass(frozen=True)
class Probe:
    name: str
    batch: Tensor
    expected: list[Output]


class Flat(nn.Module):
    """Takes batches and gives flat outputs: a dictionary, or without `named` a tuple."""

    def __init__(self, model: nn.Module, call: Caller, named: bool) -> None:
        super().__init__()
        self.model, self.with_list, self.named = model, call.with_list, named

    def forward(self, *batches: Tensor) -> dict[str, Tensor] | tuple[Tensor, ...]:
        outputs = dict(leaves(self.model(*(list(batch) if self.with_list else batch for batch in batches))))
        return outputs if self.named else tuple(outputs.values())


def is_scripted(model: nn.Module) -> bool:
    return any(isinstance(module, torch.jit.ScriptModule) for module in model.modules())


def pair(model: nn.Module, call: Caller, probe: Probe) -> Probe:
    batch = torch.cat([probe.batch, probe.batch.flip(3)])
    return Probe("a batch", batch, call(model, batch))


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


@contextmanager
def tracing(probes: list[Probe]) -> Iterator[list[str]]:
    """Gives a note with the first place in the model's code where the tracer turns a tensor into a Python value."""
    notes: list[str] = []
    others = tuple(f"{Path(file).parent}{os.sep}" for file in (torch.__file__, __file__))

    def record(message: object, *_: object, **__: object) -> None:
        if str(message).startswith("Converting a tensor") and not notes:
            places = (one for one in traceback.extract_stack()[::-1] if one.filename != warnings.__file__)
            if place := next((one for one in places if not one.filename.startswith(others)), None):
                notes.append(
                    f"the trace fixed a Python value at {place.filename}:{place.lineno}. It matched the eager model "
                    f"on {len(probes)} images, but a branch that they all take is now constant"
                )

    with warnings.catch_warnings(action="always"), torch.no_grad(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
        warnings.showwarning = record
        yield notes
