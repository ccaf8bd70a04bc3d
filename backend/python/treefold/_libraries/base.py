"""The steps of a direct call, in terms of the few things that differ between array libraries."""

import abc
import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from treefold._native import DTYPES, Call, Op, Tensor
from treefold._types import Array, Axes, DType, Shape

# Optional inputs that are left out are None.
Arrays = Sequence[Array]

_NO_SCOPE = contextlib.nullcontext()


class Request(NamedTuple):
    op: Op
    axis: Axes
    dtype: DType = None
    keepdims: bool = False
    parameter: float | None = None


def _name(dtype: DType) -> str:
    return str(dtype).removeprefix("torch.")


def is_integer(dtype: DType) -> bool:
    return _name(dtype).startswith(("bool", "int", "uint"))


def _kernels_convert(given: DType, asked: DType) -> bool:
    return _name(given) in DTYPES and ("complex" in _name(given)) == ("complex" in _name(asked))


class Library(abc.ABC):
    """Dtypes passed to its methods may be names, such as "int64"."""

    @abc.abstractmethod
    def dtype(self, dtype: DType) -> DType:
        """The library's own object for a dtype."""

    def asked_dtype(self, dtype: DType, x: Array) -> DType:
        """What the user's `dtype` argument means for the input `x`."""
        return self.dtype(dtype)

    @abc.abstractmethod
    def promoted(self, first: DType, second: DType) -> DType:
        """The dtype of arithmetic between the two."""

    def as_array(self, x: Array) -> Array:
        """An input as the other methods take it. Raises if the kernels must not read it."""
        return x

    @abc.abstractmethod
    def as_out(self, out: Array) -> Array:
        """Likewise for an `out` argument. Raises unless it may be written."""

    def answer(self, result: Array, x: Array) -> Array:
        """A result, as the user who passed `x` gets it."""
        return result

    def to_numpy(self, x: Array) -> Array | None:
        """An input in the machine's byte order. None if other libraries must not take it."""
        return None

    @abc.abstractmethod
    def from_numpy(self, array: Array, like: Array) -> Array:
        """Its values on the device of `like`."""

    @abc.abstractmethod
    def view(self, x: Array) -> Tensor | None:
        """None if the array's memory does not hold its values as DLPack describes them."""

    @abc.abstractmethod
    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        """A new array that `view` can describe, on the device of `like`."""

    def converted(self, x: Array, dtype: DType) -> Array:
        """A copy that `view` can describe."""
        return x.astype(dtype)

    def divide(self, total: Array, count: Array) -> Array:
        """In the dtype of `total`. 0 / 0 is NaN, with no warning."""
        return total / self.converted(count, total.dtype)

    def is_known_to_have_negative(self, result: Array) -> bool:
        """False if finding out would mean waiting for a GPU."""
        return False

    def scope(self, x: Array) -> contextlib.AbstractContextManager[object]:
        """What must hold while the other methods work on `x`."""
        return _NO_SCOPE

    def stream(self, x: Array) -> int:
        """The CUDA stream that orders work on `x`, and the reuse of memory from `empty`."""
        raise NotImplementedError

    def call(self, request: Request, inputs: Arrays, outs: Arrays | None) -> Arrays:
        x, dtype = inputs[0], request.dtype
        if dtype is not None:
            for out in outs or ():
                if self.dtype(out.dtype) != dtype:
                    raise TypeError(f"out has dtype {out.dtype}, not the {dtype} asked for")
            if not _kernels_convert(self.dtype(x.dtype), dtype):
                inputs = [self.converted(x, dtype), *inputs[1:]]
        if outs is None:
            return self.results(request, inputs)
        self.compute_into(request, inputs, outs)
        return outs

    def results(self, request: Request, inputs: Arrays) -> Arrays:
        return self.compute(request, inputs, request.op.num_results)

    def compute(self, request: Request, inputs: Arrays, count: int) -> Arrays:
        """The op's first `count` outputs, in new arrays."""
        call, x = self._prepare(request, inputs), inputs[0]
        outputs = [self.empty(*call.infer_output(i), x) for i in range(count)]
        self._fill(call, request, inputs, outputs)
        return outputs

    def compute_into(self, request: Request, inputs: Arrays, outs: Arrays) -> None:
        call, x = self._prepare(request, inputs), inputs[0]
        if self._run(call, x, outs):
            return
        results = [self.empty(out.shape, self.dtype(out.dtype), out) for out in outs]
        self._fill(call, request, inputs, results)
        for out, result in zip(outs, results, strict=True):
            out[...] = result

    def run_on_cuda(
        self, call: Call, x: Array, outputs: list[Tensor], scratch: Tensor | None
    ) -> bool:
        return call.run_on_stream(outputs, self.stream(x), scratch)

    def _readable(self, x: Array) -> Tensor:
        view = self.view(x) or self.view(self.converted(x, self.dtype(x.dtype)))
        if view is None:
            raise TypeError(f"dtype {x.dtype} is not supported")
        return view

    def _prepare(self, request: Request, inputs: Arrays) -> Call:
        op, axis, dtype, keepdims, parameter = request
        views = [None if x is None else self._readable(x) for x in inputs]
        return Call(op, views, axis, None if dtype is None else _name(dtype), keepdims, parameter)

    def _fill(self, call: Call, request: Request, inputs: Arrays, fresh: Arrays) -> None:
        if self._run(call, inputs[0], fresh):
            return
        if not all(map(self.view, fresh)):
            raise TypeError(f"out cannot have dtype {', '.join(str(out.dtype) for out in fresh)}")
        # A new array can lie in a gap between an input's elements, but not in a dense copy.
        dense = [None if x is None else self.converted(x, self.dtype(x.dtype)) for x in inputs]
        self._run(self._prepare(request, dense), dense[0], fresh)

    def _run(self, call: Call, x: Array, arrays: Arrays) -> bool:
        """False, with nothing written, if the kernels cannot write straight to these arrays."""
        outputs = [view for array in arrays if (view := self.view(array))]
        if len(outputs) < len(arrays):
            return False
        if not call.on_cuda:
            return call.run(outputs)
        size = call.scratch_bytes(outputs)
        scratch = self.view(self.empty((size,), "uint8", x)) if size else None
        return self.run_on_cuda(call, x, outputs, scratch)
