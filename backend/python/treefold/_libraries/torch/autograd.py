"""Puts the ops of the catalog into autograd's graph, with the rules of treefold/_derivatives."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from treefold._derivatives import ArrayType, Forward, Host, gradients, needs, outputs_to_compute
from treefold._dtypes import name_of
from treefold._libraries.base import Arrays, Request
from treefold._libraries.torch.arithmetic import by_operator, has_operator
from treefold._libraries.torch.tensors import KERNELS, accumulator, is_batched
from treefold._native import Op
from treefold._types import Array, Attributes, Shape


def is_differentiated(x: object) -> bool:
    if not isinstance(x, Tensor):
        return False
    in_graph = x.requires_grad and torch.is_grad_enabled()
    return in_graph or forward_ad.unpack_dual(x).tangent is not None


class TorchHost(Host):
    """Runs each op as a direct call, which is recorded in turn under `create_graph`."""

    def run(
        self,
        op: Op,
        inputs: Sequence[Array | float | None],
        axes: tuple[int, ...],
        dtype: str | None,
        attributes: Attributes,
        count: int = 1,
        overwrite: bool = False,
    ) -> Arrays:
        request = Request(op, axes, dtype and KERNELS.dtype(dtype), True, attributes)

        def operand(x: Array) -> Array:
            if x is None or isinstance(x, Tensor):
                return x
            return float(x) if op.is_map else self.constant(x, dtype or "float64", inputs[0])

        operands = [operand(x) for x in inputs]
        if any(isinstance(x, Tensor) and is_batched(x) for x in operands):
            if not (has_operator(op.name, attributes) and isinstance(operands[0], Tensor)):
                raise RuntimeError(f"{op.name} takes no batched gradients: use treefold.torch")
            return [by_operator(op.name, attributes, operands[0], operands[1], request.dtype)]
        if not overwrite or torch.is_grad_enabled():
            return self.compute(request, operands, count)
        KERNELS.compute_into(request, operands, operands[:1])
        return operands[:1]

    def compute(self, request: Request, inputs: Arrays, count: int) -> Arrays:
        return recorded(request, inputs, count)

    def cast(self, x: Tensor, dtype: str) -> Array:
        return x.to(KERNELS.dtype(dtype))

    def constant(self, value: float, dtype: str, like: Array) -> Tensor:
        return torch.full((), value, dtype=KERNELS.dtype(dtype), device=like.device)

    def broadcast(self, x: Tensor, shape: Shape) -> Tensor:
        return x.expand(shape)

    def select(self, mask: Tensor, x: Tensor, otherwise: Tensor | float) -> Tensor:
        return torch.where(mask, x, otherwise)

    def positions(self, shape: Shape, like: Tensor) -> Tensor:
        return torch.arange(math.prod(shape), dtype=like.dtype, device=like.device).reshape(shape)

    def is_known_to_be_nonzero(self, x: Tensor) -> bool:
        return x.is_cpu and bool((x.abs() > 0).all())

    def other_factors(self, x: Tensor, axes: tuple[int, ...]) -> Tensor | None:
        if not torch.is_grad_enabled():
            return None

        def products_before(rows: Tensor) -> Tensor:
            return torch.nn.functional.pad(rows, (1, 0), value=1).cumprod(-1)[..., :-1]

        last = tuple(range(-len(axes), 0))
        moved = x.to(accumulator(x.dtype)).movedim(axes, last)
        length = math.prod(x.shape[axis] for axis in axes)
        rows = moved.reshape(*moved.shape[: x.ndim - len(last)], length)
        others = products_before(rows) * products_before(rows.flip(-1)).flip(-1)
        return others.reshape(moved.shape).movedim(last, axes)


_HOST = TorchHost()

# Computes a call's first outputs. Also returns what must run its backward pass, and the length of
# its rows if that is not the one that its inputs have.
Compute = Callable[[int], tuple[Arrays, Host, int | None]]


class TreefoldCall(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, request: Request, compute: Compute, count: int, *inputs: Any) -> Any:
        op, absent = request.op, request.op.num_inputs - len(inputs)
        wanted = (*context.needs_input_grad[3:], *[False] * absent)
        outputs, context.host, length = compute(outputs_to_compute(op, wanted, count))
        integers = [y for y in outputs if not (y.is_floating_point() or y.is_complex())]
        context.mark_non_differentiable(*integers)
        # Zeros for an unused output would turn into NaN where its derivative is infinite.
        context.set_materialize_grads(False)
        tensors = [*(_as_tensor(x, outputs[0]) for x in inputs), *[None] * absent]
        context.device = outputs[0].device
        context.call = _describe(request, tensors, wanted, length)
        context.save_for_backward(*[(*tensors, *outputs)[place] for place in needs(op, wanted)])
        return tuple(outputs)

    @staticmethod
    def backward(context: Any, *grads: Tensor | None) -> Any:
        saved = context.saved_tensors
        if context.call.op.is_map:  # A tensor with no axes may lie on the CPU in a CUDA call.
            saved = [x.to(context.device) for x in saved]
        found = gradients(context.host, context.call, saved, grads)
        return (None, None, None, *found)[: len(context.needs_input_grad)]


def recorded(request: Request, inputs: Arrays, count: int) -> Arrays:
    """The op's first outputs, with a node in the graph if any input needs one."""
    if not any(map(is_differentiated, inputs)):
        return KERNELS.compute(request, inputs, count)

    def compute(number: int) -> tuple[Arrays, Host, None]:
        return KERNELS.compute(request, inputs, number), _HOST, None

    outputs: Arrays = TreefoldCall.apply(request, compute, count, *inputs)
    return outputs[:count]


def _as_tensor(x: Tensor | float | None, like: Tensor) -> Tensor | None:
    return _HOST.constant(x, "float64", like) if isinstance(x, float) else x


def _describe(
    request: Request, inputs: Arrays, wanted: tuple[bool, ...], length: int | None
) -> Forward:
    op, axis, dtype, _, attributes = request
    shape = inputs[0].shape
    if len(inputs) > 1:
        pairs = zip(inputs, op.inputs, strict=True)
        shapes = {x.shape for x, each in pairs if x is not None and not each.is_for_each_row}
        shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else shape
    given = range(len(shape)) if axis is None else axis if isinstance(axis, tuple) else [axis]
    axes = () if op.is_map else tuple(sorted(int(each) % len(shape) for each in given))
    if length is None:
        length = math.prod(shape[each] for each in axes)
    types = tuple(map(ArrayType.of, inputs))
    asked = None if dtype is None else name_of(dtype)
    return Forward(op, types, wanted, shape, axes, length, asked, op.read_attributes(attributes))
