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


def entropy(x: Any, axis: Axis) -> Any:
    logs = log_softmax(x, axis)
    terms = np.exp(logs)
    return -np.multiply(terms, logs, out=terms, where=terms > 0).sum(axis)


def cross_entropy(x: Any, labels: Any) -> Any:
    return (logsumexp(x, 1) - np.take_along_axis(x, labels[:, None], 1)[:, 0]).mean()


def rms_norm(x: Any, weight: Any, out: Any = None) -> Any:
    mean_square = np.vecdot(x, x)[..., None] / x.shape[-1]
    out = np.multiply(x, 1 / np.sqrt(mean_square + 1e-5), out=out)
    out *= weight
    return out


def layer_norm(x: Any, weight: Any, bias: Any) -> Any:
    centered = x - x.mean(-1, keepdims=True)
    rms_norm(centered, weight, out=centered)
    centered += bias
    return centered
