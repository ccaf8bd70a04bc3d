"""Shows that contenders compute the same thing, from a sample of each result.

It catches a wrong op, axis or input. It is no test of accuracy.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from treefold.bench.calls import Call, Named, as_tensors, numpy_names, timed_part, torch_names
from treefold.bench.cases import Case
from treefold.bench.ops import OPS, REDUCTIONS

# Numbers from each output of an op.
Sample = list[list[float]]

_NUMBERS_PER_PART = 32
_TOLERANCE = {"float64": 1e-9, "float32": 1e-3, "float16": 0.05, "bfloat16": 0.05}
_LEAST_FLOAT16 = 2.0**-24


def sample(case: Case, result: Any) -> Sample:
    """`result` is an array of any library, or a sequence or dict of them."""
    if case.op not in REDUCTIONS:
        return [_numbers(output) for output in _outputs(result)]
    kinds, rows = OPS[case.op].outputs, _rows(case)
    positions = [tuple(index for index in row if isinstance(index, int)) for row in rows]
    return [
        [
            number
            for at in (rows if kind == "elements" else positions)
            for number in _numbers(output[at])
        ]
        for kind, output in zip(kinds, _outputs(result), strict=True)
    ]


def expected_sample(case: Case, operands: Named) -> Sample:
    """In float64: a reduction's from the sampled rows alone, any other from the whole input."""
    if case.op not in REDUCTIONS:
        return sample(case, _in_torch(case, case.input.axis, operands))
    compute = _in_torch if hasattr(operands["x"], "is_cuda") else _in_numpy
    rows = [{name: x[row].reshape(-1) for name, x in operands.items()} for row in _rows(case)]
    results = zip(*(_outputs(compute(case, 0, row)) for row in rows), strict=True)
    return [[number for part in parts for number in _numbers(part)] for parts in results]


def disagreement(case: Case, actual: Sample, expected: Sample) -> str | None:
    if list(map(len, actual)) != list(map(len, expected)):
        return "wrong result: its shape differs"
    kinds = itertools.cycle(OPS[case.op].outputs)  # A backward op has a gradient for each leaf.
    for kind, numbers, wanted in zip(kinds, actual, expected, strict=False):
        tolerance = 0 if kind == "index" else _TOLERANCE.get(case.input.dtype, 0)
        finite = [abs(number) for number in wanted if math.isfinite(number)]
        # A sum may cancel, and a softmax's elements matter only beside their mean.
        slack = tolerance * (math.fsum(finite) / max(len(finite), 1) + 1 / case.input.row_length)
        if case.input.dtype == "float16":
            slack += _LEAST_FLOAT16
        for number, right in zip(numbers, wanted, strict=True):
            if not math.isclose(number, right, rel_tol=tolerance, abs_tol=slack):
                return f"wrong result: {number:.9g} for {right:.9g}"
    return None


def _in_numpy(case: Case, axis: object, operands: Named) -> Any:
    expression = str(OPS[case.op].numpy).format(axis=axis)
    wide = {name: x.astype("float64") for name, x in operands.items()}
    return Call.of(expression, **numpy_names(), **wide).result


def _in_torch(case: Case, axis: object, operands: Named) -> Any:
    tensors = as_tensors(operands).items()
    wide = {name: x if name in ("labels", "mask") else x.double() for name, x in tensors}
    expression = str(OPS[case.op].torch).format(axis=axis)
    expression, names = timed_part(case, expression, torch_names() | wide)
    return Call.of(expression, **names).result


def _rows(case: Case) -> list[tuple[int | slice, ...]]:
    """Indexes the first row, the last, and one between."""
    shape, axes = case.input.shape, case.input.axes
    fractions = (0, 0.4, 1) if len(axes) < len(shape) else (0,)
    return [
        tuple(
            slice(None) if axis in axes else round(fraction * (size - 1))
            for axis, size in enumerate(shape)
        )
        for fraction in fractions
    ]


def _outputs(result: Any) -> Sequence[Any]:
    if isinstance(result, dict):
        return list(result.values())
    return result if isinstance(result, tuple | list) else [result]


def _numbers(part: Any) -> list[float]:
    flat = part.reshape(-1)
    return [float(number) for number in flat[:: math.ceil(len(flat) / _NUMBERS_PER_PART)].tolist()]
