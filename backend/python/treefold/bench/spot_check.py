"""Shows that contenders compute the same thing, from a sample of each result.

It catches a wrong op, axis or input. It is no test of accuracy: a peer that
rounds carelessly still races.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

from treefold.bench.cases import Case
from treefold.bench.ops import OPS

# Numbers from each output of an op.
Sample = list[list[float]]

_ELEMENTS_PER_ROW = 32
_TOLERANCE = {"float64": 1e-9, "float32": 1e-3, "float16": 0.05, "bfloat16": 0.05}
_LEAST_FLOAT16 = 2.0**-24


def sample(case: Case, result: Any) -> Sample:
    """`result` is an array of any library, or a sequence of them."""
    picked: Sample = [[] for _ in OPS[case.op].outputs]
    for row in _rows(case):
        position = tuple(index for index in row if isinstance(index, int))
        for numbers, (kind, output) in zip(picked, _outputs(case, result), strict=True):
            numbers += _numbers(kind, output[row if kind == "elements" else position])
    return picked


def expected_sample(case: Case, x: Any, reference: Callable[[str, Any], Any]) -> Sample:
    picked: Sample = [[] for _ in OPS[case.op].outputs]
    for row in _rows(case):
        outputs = _outputs(case, reference(case.op, x[row]))
        for numbers, (kind, output) in zip(picked, outputs, strict=True):
            numbers += _numbers(kind, output)
    return picked


def disagreement(case: Case, actual: Sample, expected: Sample) -> str | None:
    for kind, numbers, wanted in zip(OPS[case.op].outputs, actual, expected, strict=True):
        if len(numbers) != len(wanted):
            return "wrong result: its shape differs"
        tolerance = 0 if kind == "index" else _TOLERANCE[case.input.dtype]
        finite = [abs(number) for number in wanted if math.isfinite(number)]
        # A sum may cancel, and a softmax's elements matter only beside their mean.
        slack = tolerance * (math.fsum(finite) / max(len(finite), 1) + 1 / case.input.row_length)
        if case.input.dtype == "float16":
            slack += _LEAST_FLOAT16
        for number, right in zip(numbers, wanted, strict=True):
            if not math.isclose(number, right, rel_tol=tolerance, abs_tol=slack):
                return f"wrong result: {number:.9g} for {right:.9g}"
    return None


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


def _outputs(case: Case, result: Any) -> Iterator[tuple[str, Any]]:
    outputs = result if isinstance(result, tuple | list) else [result]
    return zip(OPS[case.op].outputs, outputs, strict=True)


def _numbers(kind: str, part: Any) -> list[float]:
    if kind != "elements":
        return [float(part)]
    return [float(number) for number in part[:: math.ceil(len(part) / _ELEMENTS_PER_ROW)].tolist()]
