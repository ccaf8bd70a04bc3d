"""Each op means what its textbook formula does, with NumPy's shapes and types."""

import doctest

import numpy as np
import pytest
from host_checks import DTYPES, ELEMENT_OPS, ONE_AXIS_OPS, OPS, as_tuple, direct, sample, served

import treefold


def sum_exp(x, axis, keepdims=False):
    peak = x.max(axis, keepdims=True)
    return x.max(axis, keepdims=keepdims), np.exp(x - peak).sum(axis, keepdims=keepdims)


def logsumexp(x, axis, keepdims=False):
    return np.log(np.exp(x).sum(axis, keepdims=keepdims))


def paired(first, second):
    return lambda x, **options: (first(x, **options), second(x, **options))


FORMULAS = {
    **{op: getattr(np, op) for op in ("sum", "mean", "max", "min", "argmax", "argmin")},
    "max_with_index": paired(np.max, np.argmax),
    "min_with_index": paired(np.min, np.argmin),
    "sum_exp": sum_exp,
    "logsumexp": logsumexp,
    "softmax": lambda x, axis: np.exp(x - logsumexp(x, axis, keepdims=True)),
    "log_softmax": lambda x, axis: x - logsumexp(x, axis, keepdims=True),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", OPS)
def test_formula(op, dtype):
    x = sample((3, 4, 5), dtype)
    # Wider than the kernels' bounds, which the conformance suite holds them to.
    tolerance = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-16, "float64": 2**-44}[dtype]
    for axis in [None, 0, -1] + ([] if op in ONE_AXIS_OPS else [(2, 0), ()]):
        for options in [{}] if op in ELEMENT_OPS else [{}, {"keepdims": True}]:
            with served(op):
                results = direct(op, x, axis=axis, **options)
            formula = as_tuple(FORMULAS[op](x.astype(np.float64), axis=axis, **options))
            for actual, expected in zip(results, formula, strict=True):
                assert actual.dtype == (np.int64 if expected.dtype == np.int64 else x.dtype)
                assert actual.shape == expected.shape
                assert isinstance(actual, np.ndarray) == isinstance(expected, np.ndarray)
                np.testing.assert_allclose(actual.astype("f8"), expected, tolerance, tolerance)


@pytest.mark.parametrize("op", OPS)
def test_docstring_example(op):
    (example,) = doctest.DocTestFinder().find(getattr(treefold, op), globs={"treefold": treefold})
    with served(op):
        assert doctest.DocTestRunner().run(example) == (0, 1)
