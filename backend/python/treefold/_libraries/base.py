"""The steps of a direct call, in terms of the few things that differ between array libraries."""

import abc
from collections.abc import Sequence
from typing import NamedTuple

from treefold._native import Call, Op, Tensor
from treefold._types import Array, Axes, DType, Shape

Arrays = Sequence[Array]


class Request(NamedTuple):
    op: Op
    axis: Axes
    keepdims: bool


class Library(abc.ABC):
    """Dtypes passed to `empty` and `dtype` may be names, such as "int64"."""

    @abc.abstractmethod
    def dtype(self, dtype: DType) -> DType:
        """The library's own object for a dtype."""

    @abc.abstractmethod
    def view(self, x: Array) -> Tensor | None:
        """None if the array's memory does not hold its values as DLPack describes them."""

    @abc.abstractmethod
    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        """A new array that `view` can describe, on the device of `like`."""

    @abc.abstractmethod
    def check_out(self, out: Array) -> None:
        """Raises unless `out` is one of this library's arrays, and may be written."""

    def converted(self, x: Array, dtype: DType) -> Array:
        """A copy that `view` can describe."""
        return x.astype(dtype)

    def stream(self, x: Array) -> int:
        """The CUDA stream that orders work on `x`, and the reuse of memory from `empty`."""
        raise NotImplementedError

    def call(self, request: Request, x: Array, dtype: DType, outs: Arrays | None) -> Arrays:
        for out in outs or ():
            self.check_out(out)
            if dtype is not None and self.dtype(out.dtype) != self.dtype(dtype):
                raise TypeError(f"out has dtype {out.dtype}, not the {self.dtype(dtype)} asked for")
        given = self.dtype(x.dtype)
        dtype = given if dtype is None else self.dtype(dtype)
        if dtype != given and not self._widens_in_kernel(request.op, given, dtype):
            x = self.converted(x, dtype)
        if outs is None:
            return self.compute(request, x, dtype)
        self._compute_into(request, x, outs)
        return outs

    def compute(self, request: Request, x: Array, dtype: DType) -> Arrays:
        """The results in new arrays, with values of `dtype`."""
        call = self._prepare(request, x)
        specs = map(call.infer_output, range(request.op.num_outputs))
        results = [self.empty(shape, "int64" if index else dtype, x) for shape, index in specs]
        self._run(call, x, results)
        return results

    def run_on_cuda(
        self, call: Call, x: Array, outputs: list[Tensor], scratch: Tensor | None
    ) -> bool:
        return call.run_on_stream(outputs, self.stream(x), scratch)

    def _compute_into(self, request: Request, x: Array, outs: Arrays) -> None:
        call = self._prepare(request, x)
        if self._run(call, x, outs):
            return
        results = [self.empty(out.shape, self.dtype(out.dtype), out) for out in outs]
        if not self._run(call, x, results):
            raise TypeError(f"out cannot have dtype {', '.join(str(out.dtype) for out in outs)}")
        for out, result in zip(outs, results, strict=True):
            out[...] = result

    def _widens_in_kernel(self, op: Op, given: DType, dtype: DType) -> bool:
        is_half = given.itemsize == 2 and str(given).endswith("float16")
        return is_half and dtype == self.dtype("float32") and not op.writes_elements

    def _prepare(self, request: Request, x: Array) -> Call:
        view = self.view(x) or self.view(self.converted(x, self.dtype(x.dtype)))
        if view is None:
            raise TypeError(f"dtype {x.dtype} is not supported")
        return Call(request.op.id, view, request.axis, request.keepdims)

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
