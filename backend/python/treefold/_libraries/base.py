"""A direct call, in terms of the few things that differ between array libraries."""

import abc
import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from treefold._dtypes import name_of
from treefold._native import Call, Op, Tensor
from treefold._types import Array, Attributes, Axes, DType, Shape

# Optional inputs that are left out are None. A map's may be floats, as long as one is an array.
Arrays = Sequence[Array]

_NO_SCOPE = contextlib.nullcontext()


class Request(NamedTuple):
    """A call, apart from its arrays."""

    op: Op
    axis: Axes
    dtype: DType = None
    keepdims: bool = False
    attributes: Attributes = ()


def sets_device(x: Array) -> bool:
    """False for a tensor with no axes on the CPU, which a map on a GPU takes as a number."""
    return getattr(x, "ndim", 1) > 0 or getattr(x, "is_cuda", False)


def _is_array(x: Array) -> bool:
    return x is not None and type(x) is not float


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

    def promoted_dtype(self, name: str) -> DType:
        """The dtype of a map's result, if NumPy's rules give this one."""
        return self.dtype(name)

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
        """A new row-major array that `view` can describe, on the device of `like`."""

    def allocate(self, shape: Shape, dtype: str, like: Array) -> tuple[Array, Tensor | None]:
        """An output or the scratch of a `Call`, and its view."""
        array = self.empty(shape, dtype, like)
        return array, self.view(array)

    def converted(self, x: Array, dtype: DType) -> Array:
        """A copy that `view` can describe."""
        return x.astype(dtype)

    def is_known_to_have_negative(self, result: Array) -> bool:
        """False if finding out would mean waiting for a GPU."""
        return False

    def scope(self, x: Array) -> contextlib.AbstractContextManager[object]:
        """The device or settings under which the other methods must work on `x`."""
        return _NO_SCOPE

    def stream(self, x: Array) -> int:
        """The CUDA stream that orders work on `x`, and the reuse of memory from `empty`."""
        raise NotImplementedError

    def after_launch(self, x: Array) -> None:
        """Runs once a call's kernels are on that stream."""
        return

    def call(self, request: Request, inputs: Arrays, outs: Arrays | None) -> Arrays:
        if outs is None:
            return self.compute(request, inputs, request.op.num_results)
        for out in outs:
            if request.dtype is not None and self.dtype(out.dtype) != request.dtype:
                raise TypeError(f"out has dtype {out.dtype}, but the result's is {request.dtype}")
        self.compute_into(request, inputs, outs)
        return outs

    def compute(self, request: Request, inputs: Arrays, count: int) -> Arrays:
        """The op's first `count` outputs, in new arrays."""
        outputs = self.prepare(request, inputs).compute(count)
        # A new array can lie in a gap between an input's elements, but not in a dense copy.
        outputs = outputs or self.prepare(request, self._copies(inputs)).compute(count)
        assert outputs is not None
        return outputs

    def compute_into(self, request: Request, inputs: Arrays, outs: Arrays) -> None:
        call = self.prepare(request, inputs)
        if self._write(call, outs):
            return
        results = [self.empty(out.shape, self.dtype(out.dtype), out) for out in outs]
        if not self._write(call, results) and not self._write(
            self.prepare(request, self._copies(inputs)), results
        ):
            raise TypeError(f"out cannot have dtype {', '.join(str(out.dtype) for out in outs)}")
        for out, result in zip(outs, results, strict=True):
            out[...] = result

    def prepare(self, request: Request, inputs: Arrays) -> Call:
        op, axis, dtype, keepdims, attributes = request
        like = inputs[0]
        if op.is_map and (type(like) is float or not sets_device(like)):
            like = max(filter(_is_array, inputs), key=sets_device)
        name = None if dtype is None else name_of(dtype)
        views = [self._readable(x) for x in inputs]
        return Call(op, views, axis, name, keepdims, attributes, self, like)

    def _readable(self, x: Array) -> Tensor | None:
        if x is None or type(x) is float:
            return None if x is None else Tensor.from_number(x)
        view = self.view(x) or self.view(self.converted(x, self.dtype(x.dtype)))
        if view is None:
            raise TypeError(f"dtype {x.dtype} is not supported")
        return view

    def _copies(self, inputs: Arrays) -> Arrays:
        return [self.converted(x, self.dtype(x.dtype)) if _is_array(x) else x for x in inputs]

    def _write(self, call: Call, arrays: Arrays) -> bool:
        """False, with nothing written, if the kernels cannot write straight to these arrays."""
        outputs = [view for array in arrays if (view := self.view(array))]
        return len(outputs) == len(arrays) and call.write(outputs)
