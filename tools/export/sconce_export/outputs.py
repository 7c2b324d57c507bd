"""A network's outputs as Sconce sees them: a flat list of named tensors."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .errors import ExportError


class Output(NamedTuple):
    name: str
    tensor: Tensor

    def __str__(self) -> str:
        return f'"{self.name}" {str(self.tensor.dtype).removeprefix("torch.")} {list(self.tensor.shape)}'


def leaves(value: Any, path: str = "") -> list[Output]:
    if isinstance(value, bool | int | float):
        value = torch.tensor(value)
    if isinstance(value, Tensor):
        return [Output(path or "output", value)]
    members: Iterable[tuple[Any, Any]]
    if value is None or isinstance(value, str):
        members = []
    elif isinstance(value, Mapping):
        members = value.items()
    elif isinstance(value, tuple | list):
        members = zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    else:
        raise ExportError(
            f"the model returns a {type(value).__name__}. Return tensors, or tuples, lists or dicts of them"
        )
    return [output for key, member in members for output in leaves(member, f"{path}.{key}" if path else str(key))]


def flatten(value: Any) -> list[Output]:
    """Dense copies on the CPU, with floating point as float32."""

    def plain(tensor: Tensor) -> Tensor:
        tensor = (tensor.dequantize() if tensor.is_quantized else tensor.detach().to_dense()).cpu()
        return (tensor.float() if tensor.is_floating_point() else tensor).clone()

    return [Output(name, plain(tensor)) for name, tensor in leaves(value)]


def named(outputs: list[Output], name: str) -> Output | None:
    """By the last part of its path."""
    return next((output for output in outputs if output.name.rpartition(".")[2] == name), None)


def first(outputs: list[Output], suits: Callable[[Tensor], bool]) -> Output | None:
    return next((output for output in outputs if output.tensor.is_floating_point() and suits(output.tensor)), None)


def chosen(outputs: list[Output], settings: Mapping[str, Any], key: str) -> Output | None:
    """The output that the recipe's key names, if it has that key."""
    if key not in settings:
        return None
    by_word = {str(index): output for index, output in enumerate(outputs)} | {one.name: one for one in outputs}
    if str(settings[key]) not in by_word:
        raise ExportError(f"output.{key} is {settings[key]!r}, but the network gives {listed(outputs)}")
    return by_word[str(settings[key])]


def main_output(outputs: list[Output], settings: Mapping[str, Any]) -> Output:
    usual = (output for output in outputs if output.name in ("out", "logits"))
    return chosen(outputs, settings, "tensor") or next(usual, outputs[0])


def listed(outputs: list[Output]) -> str:
    return ", ".join(map(str, outputs)) or "no tensor"


def unsuitable(outputs: list[Output], what: str, wanted: str) -> ExportError:
    return ExportError(f"{what} needs {wanted}, but the network gives {listed(outputs)}")


def difference(expected: list[Output], found: list[Output], share: float = 1e-4) -> str | None:
    """What sets them apart by more than that share of an output's largest value, if anything."""
    if [one.tensor.shape for one in expected] != [one.tensor.shape for one in found]:
        return f"{listed(found)} in place of {listed(expected)}"
    for (name, wanted), (_, given) in zip(expected, found, strict=True):
        if wanted.numel() == 0:
            continue
        largest = float(wanted.double().nan_to_num(0, 0, 0).abs().max())
        allowed = share * largest + 1e-6 if wanted.is_floating_point() else 0
        if not torch.allclose(given.double(), wanted.double(), 0, allowed, equal_nan=True):
            off = float((given.double() - wanted.double()).nan_to_num(0).abs().max())
            return f'"{name}" off by {off:.3g}, where values reach {largest:.3g}'
    return None


def relative_difference(expected: list[Output], found: list[Output]) -> float:
    """The self-check's measure, for the worst output: the norm of the error over that of the expected values."""
    if [one.tensor.shape for one in expected] != [one.tensor.shape for one in found]:
        return math.inf
    shares = [0.0]
    for (_, wanted), (_, given) in zip(expected, found, strict=True):
        finite = wanted.isfinite()
        if not torch.equal(finite, given.isfinite()):
            return math.inf
        error = (given.double() - wanted.double())[finite].norm()
        # A near tie may turn a whole number into any other, so those are counted.
        share = (
            error / wanted.double()[finite].norm() if wanted.is_floating_point() else (given != wanted).double().mean()
        )
        shares.append(float(share) if error else 0)
    return max(shares)
