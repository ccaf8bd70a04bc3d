"""The way from an op's public function to a `Call` of the extension."""

import functools

from treefold import _native
from treefold._arguments import check_call, check_map_dtype, is_number, paired_vectors
from treefold._catalog import OPS
from treefold._dtypes import is_complex, is_integer, name_of, promoted_float
from treefold._libraries import adopt, answering_input, library_of
from treefold._libraries.base import Arrays, Library, Request
from treefold._native import DTYPES, Op
from treefold._types import Array, Axes, DType, Entry


def entry(name: str) -> Entry:
    return _native.entry(OPS[name], functools.partial(_settle_and_call, OPS[name]))


def _settle_and_call(
    op: Op, axis: Axes, dtype: DType, keepdims: object, out: Array, *arguments: Array
) -> Array:
    """Settles the library, the dtypes and `out`, for a call that is not of plain NumPy arrays."""
    count, inputs = op.num_results, arguments[: op.num_inputs]
    outs = None if out is None else (out,) if count == 1 else out
    if outs is not None and not (isinstance(outs, tuple) and len(outs) == count):
        raise TypeError(f"out must be a tuple of {count} arrays for {op.name}")
    check_call(op, inputs, axis)
    attributes = op.read_attributes(arguments[op.num_inputs :])
    x = answering_input(inputs) if op.is_map else inputs[0]
    library = library_of(x)
    with library.scope(x):
        dtype = None if dtype is None else library.asked_dtype(dtype, x)
        if op.is_map:
            arrays, dtype = _settle_map(op, library, x, inputs, dtype)
        else:
            arrays, dtype = _settle_reduction(op, library, inputs, axis, dtype)
        request = Request(op, axis, dtype, bool(keepdims), attributes)
        if outs is not None:
            library.call(request, arrays, [library.as_out(array) for array in outs])
            return out
        results = library.call(request, arrays, None)
        if count == 1:
            return library.answer(results[0], x)
        return tuple(library.answer(result, x) for result in results)


def _settle_map(
    op: Op, library: Library, like: Array, inputs: Arrays, dtype: DType
) -> tuple[Arrays, DType]:
    """Python's numbers stay numbers, unless there is nothing else."""
    if is_number(like):
        inputs = [library.as_array(float(inputs[0])), *inputs[1:]]
    arrays: Arrays = [float(x) if is_number(x) else adopt(x, library, like) for x in inputs]
    names = [None if type(x) is float else name_of(library.dtype(x.dtype)) for x in arrays]
    if dtype is None:
        dtype = library.promoted_dtype(promoted_float(filter(None, names)))
    else:
        pairs = zip(arrays, names, strict=True)
        arrays = [x if n is None or n in DTYPES else library.converted(x, dtype) for x, n in pairs]
    check_map_dtype(op, name_of(dtype))
    return arrays, dtype


def _settle_reduction(
    op: Op, library: Library, inputs: Arrays, axis: Axes, dtype: DType
) -> tuple[Arrays, DType]:
    x = library.as_array(inputs[0])
    others = [None if other is None else adopt(other, library, inputs[0]) for other in inputs[1:]]
    if op.pairs_vectors:
        x, *others = paired_vectors(x, others[0], axis)
        first, second = library.dtype(x.dtype), library.dtype(others[0].dtype)
        if dtype is None and first != second:
            dtype = library.promoted(first, second)
    # The optional inputs are coefficients, which the kernels read only as floats.
    for i, other in enumerate(others):
        has_integers = other is not None and is_integer(name_of(library.dtype(other.dtype)))
        if has_integers and op.inputs[i + 1].is_optional:
            others[i] = library.converted(other, "float64")
    if dtype is not None and not _kernels_convert(name_of(library.dtype(x.dtype)), name_of(dtype)):
        x = library.converted(x, dtype)
    return [x, *others], dtype


def _kernels_convert(given: str, asked: str) -> bool:
    return given in DTYPES and is_complex(given) == is_complex(asked)
