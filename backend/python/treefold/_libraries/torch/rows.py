"""What a gradient needs to know of its call, and the steps that gradients share."""

import copy
import math
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

import treefold
from treefold._libraries.base import Request
from treefold._libraries.torch.tensors import KERNELS
from treefold._native import Op
from treefold._types import Shape

_STD = Op("std")


def accumulator(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)


def broadcast_axes(shape: Shape, whole: Shape) -> tuple[int, ...]:
    """The axes of `whole` along which an array of `shape` is repeated."""
    padded = (1,) * (len(whole) - len(shape)) + tuple(shape)
    return tuple(axis for axis, size in enumerate(padded) if size == 1)


def sum_to(x: Tensor, shape: Shape) -> Tensor:
    """The gradient of broadcasting from `shape`."""
    if x.shape == shape:
        return x
    axes = broadcast_axes(shape, x.shape)
    return treefold.sum(x, axis=axes, dtype=accumulator(x.dtype)).reshape(shape)


class Rows:
    """The elements of a call's input that were reduced together.

    Attributes:
        wanted: For each input, whether it needs a gradient.
    """

    def __init__(self, request: Request, inputs: Sequence[Tensor], wanted: Sequence[bool]) -> None:
        op, axis, dtype, _, parameter = request
        x = inputs[0]
        shape = torch.broadcast_shapes(x.shape, inputs[1].shape) if op.pairs_vectors else x.shape
        given = range(len(shape)) if axis is None else axis if isinstance(axis, tuple) else [axis]
        self.shape: Shape = shape
        self.axes = tuple(int(axis) % len(shape) for axis in given)
        self.length = math.prod(shape[axis] for axis in self.axes)
        self.dtype: torch.dtype = dtype or (x.dtype if x.is_floating_point() else torch.float64)
        self.parameter = float(parameter or 0)
        self.wanted = wanted

    def read(self, x: Tensor) -> Tensor:
        """The input as the kernel computed with it."""
        return x.to(self.dtype).to(accumulator(self.dtype))

    @property
    def is_narrow(self) -> bool:
        """Whether the call's results were rounded to 16 bits, and so must not enter a gradient."""
        return self.dtype != accumulator(self.dtype)

    def widened(self) -> Self:
        """The same rows, for which `fused` computes and answers in the accumulator's dtype."""
        rows = copy.copy(self)
        rows.dtype = accumulator(self.dtype)
        return rows

    def spread(self, per_row: Tensor) -> Tensor:
        """Makes one value for each row broadcast against the input."""
        return per_row.reshape([1 if i in self.axes else n for i, n in enumerate(self.shape)])

    def is_at(self, index: Tensor) -> Tensor:
        """For each element, whether it is at its row's `index`."""
        sizes = [n if i in self.axes else 1 for i, n in enumerate(self.shape)]
        return torch.arange(self.length, device=index.device).reshape(sizes) == self.spread(index)

    def sum(self, x: Tensor) -> Tensor:
        return treefold.sum(x, axis=self.axes, keepdims=True)

    def mean(self, x: Tensor) -> Tensor:
        return treefold.mean(x, axis=self.axes, keepdims=True)

    def prod(self, x: Tensor) -> Tensor:
        """In float64, whose range holds what a narrower product loses."""
        return treefold.prod(x, axis=self.axes, dtype=torch.float64, keepdims=True)

    def std(self, x: Tensor) -> Tensor:
        """In the accumulator's dtype, with the correction that the call's parameter gives."""
        if torch.is_grad_enabled():
            return treefold.std(self.read(x), axis=self.axes, correction=self.parameter)
        return self.widened().fused(_STD, x.to(self.dtype), parameter=self.parameter)

    def norm(self, x: Tensor) -> Tensor:
        """Of the order that the call's parameter gives."""
        return treefold.vector_norm(x, axis=self.axes, keepdims=True, ord=self.parameter)

    def fused(self, op: Op, *inputs: Tensor | None, parameter: float | None = None) -> Tensor:
        """Runs one of the catalog's gradient ops. Inputs for each row keep the reduced axes."""
        request = Request(op, self.axes, self.dtype, True, parameter)
        gradient: Tensor = KERNELS.compute(request, inputs, 1)[0]
        return gradient
