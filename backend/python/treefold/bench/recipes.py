"""The ops that NumPy lacks, as a careful user writes them: with no needless temporary."""

from typing import Any

import numpy as np

Axis = int | tuple[int, ...]


def sum_exp(x: Any, axis: Axis) -> tuple[Any, Any]:
    maximum = x.max(axis, keepdims=True)
    terms = x - maximum
    return maximum.squeeze(axis), np.exp(terms, out=terms).sum(axis)


def logsumexp(x: Any, axis: Axis) -> Any:
    maximum, total = sum_exp(x, axis)
    return maximum + np.log(total)


def softmax(x: Any, axis: Axis) -> Any:
    terms = x - x.max(axis, keepdims=True)
    np.exp(terms, out=terms)
    terms /= terms.sum(axis, keepdims=True)
    return terms


def log_softmax(x: Any, axis: Axis) -> Any:
    shifted = x - x.max(axis, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis, keepdims=True))
    return shifted
