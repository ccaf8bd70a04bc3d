"""The element-wise direct calls: arguments, promotion and `out`. tests/ has their accuracy."""

import inspect
import itertools
import math

import numpy as np
import pytest
from host_checks import CATALOG, DTYPES, MAPS, assert_same_bits, map_inputs, sample, served

import treefold


def test_the_forward_maps_are_public_and_no_backward_op_is():
    assert {"exp", "gelu", "glu", "add", "normalize"} <= set(MAPS)
    assert [name for name in dir(treefold) if "backward" in name] == []


@pytest.mark.parametrize("op", MAPS)
def test_a_signature_has_the_catalog_s_names_and_defaults(op):
    parameters = inspect.signature(getattr(treefold, op)).parameters
    row = CATALOG[op]
    assert list(parameters) == [*(x.name for x in row.inputs), *row.attribute_names, "dtype", "out"]
    assert tuple(parameters[name].default for name in row.attribute_names) == row.read_attributes(
        ()
    )


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (treefold.exp, np.exp),
        (lambda x: treefold.softplus(x, beta=2), lambda x: np.log1p(np.exp(2 * x)) / 2),
        (lambda x: treefold.hardtanh(x, max=0.5), lambda x: x.clip(-1, 0.5)),
        (lambda x: treefold.add(x, x[0], alpha=-3), lambda x: x - 3 * x[0]),
        (lambda x: treefold.divide(2, x), lambda x: 2 / x),
        (lambda x: treefold.pow(2.0, x), np.exp2),
        (lambda x: treefold.integer_power(x, exponent=3), lambda x: x**3),
        (lambda x: treefold.lerp(True, x, 0.25), lambda x: 0.75 + x / 4),
    ],
)
def test_attributes_and_numbers_reach_the_kernel(call, expected):
    x = sample((3, 5))
    result = call(x)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, expected(x.astype("f8")), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("op", MAPS)
def test_layout_and_out_change_no_bit(op, dtype):
    function, inputs = getattr(treefold, op), map_inputs(op, (7, 9), dtype)
    with served(op):
        expected = function(*inputs)
    assert expected.dtype == DTYPES[dtype]
    assert_same_bits(function(*(x.T[::-1] for x in inputs)), expected.T[::-1])
    assert_same_bits(function(*(x[2, 3] for x in inputs)), expected[2, 3])
    assert_same_bits(function(*(x.astype("f8") for x in inputs), dtype=expected.dtype), expected)
    for place in range(len(inputs)):
        copies = [x.copy() for x in inputs]
        assert function(*copies, out=copies[place]) is copies[place]
        assert_same_bits(copies[place], expected)


def test_out_may_overlap_an_input_in_any_way():
    x = sample(50)
    expected = treefold.add(x[:-1], x[0])
    assert_same_bits(treefold.add(x[:-1], x[:1], out=x[1:]), expected)


def test_inputs_broadcast_together():
    x, y, z = sample((4, 1, 1)), sample((3, 1), seed=1), sample(5, seed=2)
    whole = [each.copy() for each in np.broadcast_arrays(x, y, z)]
    assert_same_bits(treefold.addcmul(x, y, z), treefold.addcmul(*whole))
    assert treefold.add(x[:0], z).shape == (0, 1, 5)


def test_dtypes_are_promoted_as_in_numpy():
    names = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">f4"]
    for first, second in itertools.product(names, ["f2", "f4", "f8"]):
        x, y = np.arange(3).astype(first), np.arange(3).astype(second)
        assert_same_bits(treefold.multiply(x, y), x * y)
        assert_same_bits(treefold.multiply(y, x[1]), y * x[1])
        assert_same_bits(treefold.multiply(2.0, y), 2.0 * y)
    assert_same_bits(treefold.divide(np.int8([1]), 2), np.float64([0.5]))
    assert_same_bits(treefold.add(1, 2), np.float64(3))
    assert treefold.add(sample(2, "float16"), sample(2, "bfloat16")).dtype == np.float32


def test_a_number_is_not_rounded_to_16_bits():
    assert treefold.multiply(np.float16([2**-10]), 2**20) == 2**10


@pytest.mark.parametrize("x", [np.ones(2), np.ones(2, int), [1.0], 1.0], ids=repr)
def test_float64_is_refused_with_the_cure(x):
    with pytest.raises(TypeError, match="exp has no float64 kernel: pass dtype=float32"):
        treefold.exp(x)
    assert treefold.exp(x, dtype=np.float32) == pytest.approx(math.e, rel=2**-22)


X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "cause"),
    [
        ([X, X.T], {}, ValueError, r"y of add has shape \[3, 2\]"),
        ([X[0], X[0]], {}, ValueError, r"must have shape \[3\]"),
        ([X, X.astype("f8")], {}, TypeError, "out has dtype float32, but the result's is float64"),
        ([X, None], {}, TypeError, "not None"),
        ([X, 1j], {"dtype": "f4"}, TypeError, "y of add must be real"),
        ([X, "1"], {}, TypeError, "not supported"),
        ([X, X], {"alpha": "1"}, TypeError, "real number"),
        ([X, 10**400], {}, OverflowError, "too large"),
    ],
)
def test_a_bad_call_writes_nothing(arguments, options, error, cause):
    out = np.full_like(X, 7)
    with pytest.raises(error, match=cause):
        treefold.add(*arguments, **options, out=out)
    assert (out == 7).all()


def test_an_integer_attribute_takes_no_fraction():
    with pytest.raises(TypeError, match="integer"):
        treefold.integer_power(X, exponent=0.5)
