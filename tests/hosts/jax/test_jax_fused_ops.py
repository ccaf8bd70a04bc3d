"""The values, batching and errors of treefold.jax's fused ops."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import DTYPES, assert_same_bits, sample
from jax_checks import fused

import treefold
import treefold.jax

OF_ONE_ARRAY = ["mean", "var", "std", "vector_norm", "logsumexp", "softmax", "log_softmax"]
FUSED_OPS = [*OF_ONE_ARRAY, "layer_norm", "rms_norm", "cross_entropy"]


def assert_direct_bits(device, ops, calls, *arrays):
    """`calls(library, *arrays)` gives the same bits with either library."""
    with fused(device, *ops):
        results = jax.jit(functools.partial(calls, treefold.jax))(*arrays)
    assert_same_bits(tuple(results), tuple(calls(treefold, *arrays)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_fused_ops_have_the_bits_of_direct_calls(dtype, device):
    def calls(library, x):
        ops = [getattr(library, op) for op in FUSED_OPS[:-1]]
        return [op(x, axis=axis) for op in ops for axis in (None, -1, (2, 0), ())]

    with jax.enable_x64(True):
        assert_direct_bits(device, FUSED_OPS[:-1], calls, sample((5, 11, 301), dtype))


@pytest.mark.parametrize("dtype", ["bool", "int8"])
def test_integers_are_read_as_floats(dtype, device):
    def calls(library, x):
        return [*(getattr(library, op)(x) for op in FUSED_OPS[:-1]), library.cross_entropy(x, 1)]

    x = (np.arange(35).reshape(5, 7) % 4).astype(dtype)
    with jax.enable_x64(True):
        assert_direct_bits(device, FUSED_OPS, calls, x)
    assert treefold.jax.mean(x).dtype == treefold.jax.rms_norm(x).dtype == np.float32


def test_options_of_fused_ops(device):
    def calls(library, x, weight, bias):
        return [
            library.var(x, axis=0, correction=1, keepdims=True),
            library.std(x, correction=0.5),
            *(library.vector_norm(x, axis=1, ord=ord) for ord in (0, 1, np.inf, -np.inf)),
            *(getattr(library, op)(bias, dtype="float32") for op in OF_ONE_ARRAY),
            library.mean(x, axis=1, dtype="float16"),
            library.mean(x > 0, dtype="float32"),
            library.layer_norm(x, weight, bias, eps=0.5),
            library.layer_norm(x, bias=x[:, :1], axis=0),
            library.layer_norm(x, 2, 0.5),
            library.rms_norm(x, weight, eps=0),
        ]

    arrays = sample((9, 301)), sample(301, seed=1), sample(301, "bfloat16", seed=2)
    assert_direct_bits(device, FUSED_OPS[:-1], calls, *arrays)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_cross_entropy_has_the_bits_of_a_direct_call(dtype, device):
    def calls(library, logits, labels, small):
        loss = functools.partial(library.cross_entropy, logits)
        return [
            *(loss(labels, axis=1, reduction=kind) for kind in ("none", "sum", "mean")),
            loss(small, axis=1, ignore_index=3),
            loss(small[0], axis=1),
            loss(labels * 0 - 100, axis=1),
            library.cross_entropy(logits[0, :, 0], 5),
        ]

    small = np.random.default_rng(0).integers(0, 7, (5, 41), "uint8")
    labels = np.where(small == 0, -100, small.astype("int32") * 40)
    assert_direct_bits(device, ["cross_entropy"], calls, sample((5, 301, 41), dtype), labels, small)


def test_a_label_out_of_range_gives_nan(device):
    logits, labels = np.zeros((4, 2), "float32"), np.array([0, 2, -1, -100])
    with fused(device, "cross_entropy"):
        losses = treefold.jax.cross_entropy(logits, labels, reduction="none")
        loss, gradient = jax.value_and_grad(treefold.jax.cross_entropy)(logits, labels)
    np.testing.assert_array_equal(losses, np.float32([np.log(2), np.nan, np.nan, 0]))
    assert np.isnan(loss)
    assert np.isnan(gradient[1:3]).all()


def test_fused_ops_run_eagerly_on_anything_like_an_array(device):
    with fused(device, "mean", "softmax"):
        assert treefold.jax.mean([[1.0, 2.0]], axis=np.int8(1)).tolist() == [1.5]
        assert treefold.jax.softmax(jnp.zeros((0, 3)), axis=1).shape == (0, 3)
        with jax.disable_jit():
            assert treefold.jax.softmax(3.0) == 1


@pytest.mark.parametrize("in_axes", [(0, None, None), (1, 0, None), (None, None, 0), (2, 0, 0)])
def test_a_batch_is_one_call(in_axes, device):
    def calls(library, x, weight, labels):
        y = library.layer_norm(x, weight, weight)
        return library.cross_entropy(y, labels, reduction="none"), library.var(y, axis=0)

    batches = sample((4, 3, 70)), sample((4, 70), seed=1), np.arange(12).reshape(4, 3)
    pairs = list(zip(batches, in_axes, strict=True))
    arguments = [a[0] if axis is None else np.moveaxis(a, 0, axis) for a, axis in pairs]
    ops = "layer_norm", "cross_entropy", "multiply", "var"  # The product marks bad labels.
    with fused(device):
        results = jax.vmap(functools.partial(calls, treefold.jax), in_axes)(*arguments)
    assert treefold.stats()["served"] == dict.fromkeys(ops, 1)
    for i in range(4):
        expected = calls(treefold, *(a[0 if axis is None else i] for a, axis in pairs))
        assert_same_bits(tuple(result[i] for result in results), expected)


@pytest.mark.parametrize(
    ("op", "arguments", "options", "error", "message"),
    [
        ("mean", [], {"axis": 2}, ValueError, "axis 2 is out of bounds"),
        ("softmax", [], {"axis": (1, -1)}, ValueError, "repeated axis"),
        ("var", [], {"axis": 0.5}, TypeError, "float"),
        ("std", [], {"dtype": "int32"}, TypeError, "std does not support int32"),
        ("vector_norm", [], {"ord": 3}, ValueError, "ord must be one of"),
        ("layer_norm", [np.ones(4)], {}, ValueError, "weight of layer_norm has shape"),
        ("rms_norm", [np.ones((1, 4, 3))], {}, ValueError, "does not broadcast"),
        ("rms_norm", [], {"eps": np.nan}, ValueError, "eps of rms_norm is NaN"),
        ("cross_entropy", [np.ones(2)], {}, TypeError, "must be integers"),
        ("cross_entropy", [[0, 0, 0]], {}, ValueError, "labels of cross_entropy has shape"),
        ("cross_entropy", [[0, 0]], {"reduction": "max"}, ValueError, "reduction must be"),
    ],
)
def test_a_bad_call_fails_while_it_is_traced(op, arguments, options, error, message):
    x = jax.ShapeDtypeStruct((2, 3), "float32")
    with pytest.raises(error, match=message):
        jax.eval_shape(lambda x: getattr(treefold.jax, op)(x, *arguments, **options), x)
