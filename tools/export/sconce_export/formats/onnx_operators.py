"""Operators of common vision networks that PyTorch's tracing exporter cannot write."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

ANTIALIASED = "aten::_upsample_bilinear2d_aa"


def _antialiased(graph: Any, batch: Any, size: Any, *_: Any) -> Any:
    none = graph.op("prim::Constant")
    none.setType(torch.OptionalType.ofTensor())
    sides = graph.op("Cast", size, to_i=7)  # int64
    kept = graph.op("Shape", batch, end_i=2)
    return graph.op(
        "Resize",
        batch,
        none,
        none,
        graph.op("Concat", kept, sides, axis_i=0),
        mode_s="linear",
        antialias_i=1,
        exclude_outside_i=1,
    )


def _means(length: int, cells: int) -> Tensor:
    """[cells, length]: each row averages one of adaptive pooling's windows."""
    at, cell = torch.arange(length), torch.arange(cells)[:, None]
    inside = (((at + 1) * cells > cell * length) & (at * cells < (cell + 1) * length)).float()
    return inside / inside.sum(1, keepdim=True)


class _AdaptivePooling(TorchFunctionMode):
    """ONNX pools only with windows of one size. Any mode also turns off attention's fused form, which ONNX lacks."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is functional.adaptive_avg_pool2d and not kwargs:
            batch, size = args
            rows, columns = size if isinstance(size, tuple | list) else (size, size)
            if rows is not None and columns is not None and (rows, columns) != (1, 1):
                return _means(batch.shape[-2], rows) @ batch @ _means(batch.shape[-1], columns).T
        return func(*args, **(kwargs or {}))


@contextmanager
def completed(opset: int) -> Iterator[None]:
    torch.onnx.register_custom_op_symbolic(ANTIALIASED, _antialiased, opset)  # type: ignore[attr-defined]
    try:
        with _AdaptivePooling():
            yield
    finally:
        torch.onnx.unregister_custom_op_symbolic(ANTIALIASED, opset)  # type: ignore[attr-defined]
