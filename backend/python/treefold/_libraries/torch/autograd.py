"""Puts the ops of the catalog into autograd's graph, with the rules of treefold/_derivatives."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from treefold._derivatives import ArrayType, Forward, Host, derivative_of
from treefold._derivatives.host import MAPS, Operator
from treefold._dtypes import name_of
from treefold._libraries.base import Arrays, Request
from treefold._libraries.torch.arithmetic import by_operator
from treefold._libraries.torch.tensors import DTYPES, KERNELS, accumulator, is_batched
from treefold._native import Op
from treefold._types import Array, Attributes, Shape

Grads = Sequence[Tensor | None]


def _is_in_forward_mode() -> bool:
    return forward_ad._current_level >= 0


def is_differentiated(x: object) -> bool:
    if not isinstance(x, Tensor):
        return False
    in_graph = x.requires_grad and torch.is_grad_enabled()
    return in_graph or (_is_in_forward_mode() and forward_ad.unpack_dual(x).tangent is not None)


def check_not_batched(op: Op, inputs: Arrays) -> None:
    if any(isinstance(x, Tensor) and is_batched(x) for x in inputs):
        raise RuntimeError(f"{op.name} takes no batched gradients: use treefold.torch")


class TorchHost(Host):
    """Runs each op as a direct call, which is recorded in turn under `create_graph`."""

    def for_pass(self, grads: Grads) -> "TorchHost":
        """The host for a backward pass that begins now, from these gradients."""
        if torch.is_grad_enabled() or _is_in_forward_mode():
            return self
        for grad in grads:
            if grad is not None and is_batched(grad):
                return self
        return _PLAIN_HOST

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
        request = Request(op, axes, dtype and DTYPES[dtype], True, attributes)
        operands = [
            x if x is None or isinstance(x, Tensor) else self._number(x, request, inputs[0])
            for x in inputs
        ]
        if overwrite and not torch.is_grad_enabled():
            KERNELS.compute_into(request, operands, operands[:1])
            return operands[:1]
        return self.compute(request, operands, count)

    def _number(self, x: float, request: Request, like: Array) -> Tensor | float:
        if request.op.is_map:
            return float(x)
        return self.constant(x, name_of(request.dtype or torch.float64), like)

    def combine(
        self, operator: Operator, x: Array, y: Array, dtype: str, overwrite: bool = False
    ) -> Array:
        if isinstance(x, Tensor) and (is_batched(x) or (isinstance(y, Tensor) and is_batched(y))):
            return by_operator(operator, x, y, DTYPES[dtype])
        return super().combine(operator, x, y, dtype, overwrite)

    def compute(self, request: Request, inputs: Arrays, count: int) -> Arrays:
        check_not_batched(request.op, inputs)
        return recorded(request, inputs, count)

    def cast(self, x: Tensor, dtype: str) -> Array:
        return x.to(dtype=DTYPES[dtype])

    def constant(self, value: float, dtype: str, like: Array) -> Tensor:
        return torch.full((), value, dtype=DTYPES[dtype], device=like.device)

    def broadcast(self, x: Tensor, shape: Shape) -> Tensor:
        return x.expand(size=shape)

    def select(self, mask: Tensor, x: Tensor, otherwise: Tensor | float) -> Tensor:
        return torch.where(mask, x, otherwise)

    def unequal(self, x: Tensor, y: Tensor | float) -> Tensor:
        return x != y

    def positions(self, shape: Shape, like: Tensor) -> Tensor:
        return torch.arange(math.prod(shape), dtype=like.dtype, device=like.device).reshape(shape)

    def is_known_to_be_nonzero(self, x: Tensor) -> bool:
        return x.is_cpu and x.numel() > 0 and x.abs().min().item() > 0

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


class _PlainHost(TorchHost):
    """For the usual pass, in which nothing is recorded or batched, and so no step need ask."""

    def combine(
        self, operator: Operator, x: Array, y: Array, dtype: str, overwrite: bool = False
    ) -> Array:
        op, attributes = MAPS[operator]
        request = Request(op, (), DTYPES[dtype], True, attributes)
        inputs = x, y if isinstance(y, Tensor) else float(y)
        if not overwrite:
            return KERNELS.compute(request, inputs, 1)[0]
        KERNELS.compute_into(request, inputs, [x])
        return x

    def compute(self, request: Request, inputs: Arrays, count: int) -> Arrays:
        return KERNELS.compute(request, inputs, count)

    def _number(self, x: float, request: Request, like: Array) -> Tensor | float:
        return float(x) if request.op.is_map or like.is_cpu else super()._number(x, request, like)


_HOST, _PLAIN_HOST = TorchHost(), _PlainHost()

# Computes a sharded call's output. Also returns what must run its backward pass, and the length of
# its whole rows.
Sharded = Callable[[], tuple[Arrays, TorchHost, int]]


class TreefoldCall(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, request: Request, count: int, sharded: Sharded | None, *inputs: Any
    ) -> Any:
        op, axis, dtype, _, attributes = request
        absent = op.num_inputs - len(inputs)
        wanted = context.needs_input_grad[3:] + (False,) * absent
        derivative = derivative_of(op, wanted)
        if sharded is None:
            outputs = KERNELS.compute(request, inputs, max(count, derivative.least_outputs))
            host, length = _HOST, None
        else:
            outputs, host, length = sharded()
        context.device = outputs[0].device if op.is_map else None
        if op.is_map:
            inputs = tuple([_as_tensor(x, outputs[0]) for x in inputs])
        if axis is not None and type(axis) is not int:  # An array would be no key for a cache.
            axis = tuple(map(int, axis)) if isinstance(axis, tuple) else int(axis)
        inputs += (None,) * absent
        types = [None if x is None else (x.shape, x.dtype) for x in inputs]
        call = describe(op, wanted, axis, dtype, length, *types)
        context.record = derivative, host, call, op.read_attributes(attributes)
        tensors = (*inputs, *outputs)
        context.save_for_backward(*[tensors[place] for place in derivative.needs])
        # Zeros for an unused output would turn into NaN where its derivative is infinite.
        context.set_materialize_grads(False)
        return tuple(outputs)

    @staticmethod
    def backward(context: Any, *grads: Tensor | None) -> Any:
        derivative, host, call, attributes = context.record
        saved = context.saved_tensors
        if context.device:  # A map's input with no axes may lie on the CPU in a CUDA call.
            saved = [x if x.device == context.device else x.to(context.device) for x in saved]
        found = derivative.gradients(host.for_pass(grads), call, attributes, saved, grads)
        return None, None, None, *found  # autograd ignores the Nones of inputs that were left out.


def recorded(request: Request, inputs: Arrays, count: int) -> Arrays:
    """The op's first outputs, with a node in the graph if any input needs one."""
    if not any(map(is_differentiated, inputs)):
        return KERNELS.compute(request, inputs, count)
    outputs: Arrays = TreefoldCall.apply(request, count, None, *inputs)
    return outputs[:count]


def _as_tensor(x: Tensor | float, like: Tensor) -> Tensor:
    return _HOST.constant(x, "float64", like) if isinstance(x, float) else x


@functools.lru_cache(maxsize=1024)
def describe(
    op: Op,
    wanted: tuple[bool, ...],
    axis: int | tuple[int, ...] | None,
    dtype: torch.dtype | None,
    length: int | None,
    *inputs: tuple[Shape, torch.dtype] | None,
) -> Forward:
    """`length` is that of the rows, if it is not the one that the inputs have."""
    types = tuple([None if x is None else ArrayType(x[0], name_of(x[1])) for x in inputs])
    pairs = zip(types, op.inputs, strict=True)
    shape, *others = [x.shape for x, each in pairs if x is not None and not each.is_for_each_row]
    if any(other != shape for other in others):
        shape = np.broadcast_shapes(shape, *others)
    given = range(len(shape)) if axis is None else axis if isinstance(axis, tuple) else [axis]
    axes = () if op.is_map else tuple(sorted([each % len(shape) for each in given]))
    if length is None:
        length = math.prod([shape[each] for each in axes])
    return Forward(types, wanted, shape, axes, length, None if dtype is None else name_of(dtype))
