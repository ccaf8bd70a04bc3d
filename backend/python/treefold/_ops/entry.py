"""The way from an op's public function to its kernels."""

import functools
from collections.abc import Callable

from treefold import _native
from treefold._libraries import adopt, library_of
from treefold._libraries.base import Arrays, Library, Request
from treefold._native import Op
from treefold._types import Array, Axes, DType, Entry

# Settles dtypes that the kernels do not take as they are.
Adapter = Callable[[Library, Request, Arrays], tuple[Request, Arrays]]


def _call(
    adapt: Adapter | None,
    op: Op,
    x: Array,
    axis: Axes,
    dtype: DType,
    keepdims: object,
    parameter: float | None,
    out: Array,
    *others: Array,
) -> Array:
    """Serves every call that the extension does not serve by itself."""
    count = op.num_results
    outs = None if out is None else (out,) if count == 1 else out
    if outs is not None and not (isinstance(outs, tuple) and len(outs) == count):
        raise TypeError(f"out must be a tuple of {count} arrays for {op.name}")
    library = library_of(x)
    arrays = [library.as_array(x)]
    with library.scope(x):
        arrays += [None if other is None else adopt(other, library, x) for other in others]
        dtype = None if dtype is None else library.asked_dtype(dtype, x)
        request = Request(op, axis, dtype, bool(keepdims), parameter)
        adapted = (request, arrays) if adapt is None else adapt(library, request, arrays)
        if outs is not None:
            library.call(*adapted, [library.as_out(array) for array in outs])
            return out
        results = library.call(*adapted, None)
        if count == 1:
            return library.answer(results[0], x)
        return tuple(library.answer(result, x) for result in results)


def entry(op: Op, adapt: Adapter | None = None) -> Entry:
    return _native.entry(op, functools.partial(_call, adapt, op))
