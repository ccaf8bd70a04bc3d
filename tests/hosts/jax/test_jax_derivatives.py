"""The derivatives of the fused ops, against JAX's own of the textbook formulas."""

import functools
import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import assert_same_bits, sample
from jax_checks import fused, has_stock_reduction

import treefold
import treefold.jax

LABELS = np.array([[4, -100, 0], [1, 1, 3]])


def textbook_rms_norm(x, weight=1, *, axis=-1):
    return x / jnp.sqrt((x * x).mean(axis, keepdims=True) + 1e-5) * weight


def textbook_layer_norm(x, weight=None, bias=0, *, axis=-1):
    centered = x - x.mean(axis, keepdims=True)
    return textbook_rms_norm(centered, 1 if weight is None else weight, axis=axis) + bias


def textbook_cross_entropy(x, labels):
    return -(jax.nn.log_softmax(x) * jax.nn.one_hot(labels, 5)).sum() / (labels >= 0).sum()


TEXTBOOK = types.SimpleNamespace(
    mean=jnp.mean,
    var=jnp.var,
    std=jnp.std,
    vector_norm=jnp.linalg.vector_norm,
    logsumexp=jax.nn.logsumexp,
    softmax=jax.nn.softmax,
    log_softmax=jax.nn.log_softmax,
    layer_norm=textbook_layer_norm,
    rms_norm=textbook_rms_norm,
    cross_entropy=textbook_cross_entropy,
)

# Functions of a library, an array of shape (2, 3, 5) and one of shape (5,).
CASES = {
    "mean": lambda f, x, w: f.mean(x, axis=(0, 2), keepdims=True),
    "var": lambda f, x, w: f.var(x, axis=1, correction=1),
    "std": lambda f, x, w: f.std(x, correction=1),
    "norm": lambda f, x, w: f.vector_norm(x, axis=0),
    "other norms": lambda f, x, w: sum(
        f.vector_norm(x, axis=2, ord=ord) for ord in (0, 1, np.inf, -np.inf)
    ),
    "logsumexp": lambda f, x, w: f.logsumexp(x, axis=1),
    "softmax": lambda f, x, w: f.softmax(x, axis=(0, 2)),
    "log_softmax": lambda f, x, w: f.log_softmax(x, axis=-1),
    "layer_norm": lambda f, x, w: f.layer_norm(x, w, w * w),
    "bias alone": lambda f, x, w: f.layer_norm(x, bias=w, axis=(0, 1)),
    "rms_norm": lambda f, x, w: f.rms_norm(x, w),
    "cross_entropy": lambda f, x, w: f.cross_entropy(x, LABELS),
    "vmap": lambda f, x, w: jax.vmap(lambda row: f.rms_norm(row, w), 1)(x),
    "vmap of weights": lambda f, x, w: jax.vmap(lambda row: f.layer_norm(w, row))(x.reshape(6, 5)),
}


def derivatives(function, x, w):
    """In forward and reverse mode, and each of those of the other and of itself."""

    def forward(function):
        return lambda *point: jax.jvp(function, point, tuple(map(jnp.cos, point)))[1]

    def reverse(function):
        def gradient(*point):
            y, pull_back = jax.vjp(function, *point)
            return pull_back(jax.tree.map(jnp.sin, y))

        return gradient

    first = [forward(function), reverse(function)]
    return [f(x, w) for f in (*first, *map(forward, first), *map(reverse, first))]


@pytest.mark.parametrize("case", CASES)
def test_derivatives_to_second_order_are_right_and_on_the_tree(case, device):
    point = sample((2, 3, 5), "float64"), sample(5, "float64", seed=1)
    ours, theirs = (
        functools.partial(derivatives, functools.partial(CASES[case], library))
        for library in (treefold.jax, TEXTBOOK)
    )
    quick = {"xla_backend_optimization_level": 0}
    with jax.enable_x64(True), fused(device):
        assert not has_stock_reduction(ours, *point)
        results, expected = (jax.jit(f, compiler_options=quick)(*point) for f in (ours, theirs))
    assert treefold.stats()["served"]
    for a, b in zip(jax.tree.leaves(results), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-10, atol=1e-12)


def test_a_hessian_batches_the_derivatives(device):
    def loss(library, x):
        return library.logsumexp(library.layer_norm(library.softmax(x, axis=-1), x))

    x = sample(5, "float64")
    with jax.enable_x64(True), fused(device, "softmax_backward", "norm_backward"):
        ours, theirs = (
            jax.jit(jax.hessian(functools.partial(loss, f)))(x) for f in (treefold.jax, TEXTBOOK)
        )
    np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-12)


def test_only_the_mean_has_a_transpose():
    x = np.ones(2**17, "float16")
    (weights,) = jax.linear_transpose(treefold.jax.mean, x)(np.float16(4))
    assert_same_bits(weights, x * 2**-15)
    with pytest.raises(NotImplementedError, match="var is not linear"):
        jax.linear_transpose(treefold.jax.var, x)(np.float16(4))


@pytest.mark.parametrize("op", ["var", "std", "vector_norm"])
def test_a_gradient_of_spread_needs_no_temporary_of_the_input_s_size(op):
    x = sample((64, 1024))
    gradient = jax.grad(lambda x: getattr(treefold.jax, op)(x, axis=1).sum())
    compiled = jax.jit(gradient).lower(x).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < x.nbytes // 10


def test_gradients_of_weights_are_sums_on_the_tree(device):
    x, cotangent, ones = sample((1001, 8)), sample((1001, 8), seed=1), np.ones(8, "float32")
    with fused(device, "norm_weight_backward", "norm_backward"):
        _, weight, bias = jax.vjp(treefold.jax.layer_norm, x, ones, ones)[1](cotangent)
    assert_same_bits(weight, treefold.sum(cotangent * treefold.layer_norm(x), axis=0))
    assert_same_bits(bias, treefold.sum(cotangent, axis=0))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_gradients_are_rounded_once(dtype, device):
    x = sample((3, 301), dtype)
    gradient = jax.jit(jax.grad(treefold.jax.cross_entropy))
    with fused(device, "cross_entropy_backward"):
        narrow, wide = gradient(x, LABELS[0]), gradient(x.astype("float32"), LABELS[0])
        converted = jax.grad(lambda x: treefold.jax.std(x, dtype="float32"))(x)
        assert_same_bits(converted, jax.grad(treefold.jax.std)(x.astype("float32")).astype(dtype))
    assert_same_bits(narrow, np.asarray(wide).astype(x.dtype))


def test_gradients_are_finite_at_masks_and_corners(device):
    logits = np.float32([[0, -np.inf], [np.nan, -np.inf]])
    with fused(device, "cross_entropy_backward", "std", "vector_norm"):
        masked = jax.grad(treefold.jax.cross_entropy)(logits, np.array([0, -100]))
        constant = jax.grad(treefold.jax.std)(np.ones(2, "float32"))
        zero = jax.grad(treefold.jax.vector_norm)(np.zeros(2, "float32"))
    assert np.vstack([masked, constant, zero]).tolist() == [[0, 0]] * 4


def test_a_large_mean_costs_a_gradient_no_accuracy(device):
    x = np.float32([-3, -1, 1, 2, 5]) / 4
    gradient = jax.jit(jax.grad(lambda x: treefold.jax.layer_norm(x)[0] + treefold.jax.var(x)))
    with fused(device, "layer_norm", "mean"):
        np.testing.assert_allclose(gradient(x + 2**20), gradient(x), atol=1e-6)


@pytest.mark.parametrize(
    "loss",
    [lambda x: treefold.jax.cross_entropy(x, 0), lambda x: -treefold.jax.log_softmax(x)[0]],
    ids=["cross_entropy", "log_softmax"],
)
@pytest.mark.parametrize("differentiate", [jax.grad, jax.jacfwd])
def test_a_confident_label_keeps_its_small_gradient(loss, differentiate, device):
    others = np.exp([-20.0, -21.0])
    with fused(device):
        gradient = jax.jit(differentiate(loss))(np.float32([21, 1, 0]))
    assert treefold.stats()["served"]
    np.testing.assert_allclose(gradient, [-others.sum(), *others], rtol=1e-5)


def test_the_gradient_of_logsumexp_does_not_come_from_its_rounded_result(device):
    with fused(device, "logsumexp_backward"):
        gradient = jax.grad(treefold.jax.logsumexp)(jnp.full(4, 600, "bfloat16"))
    assert gradient.tolist() == [0.25] * 4


@pytest.mark.parametrize("mask", [-np.inf, -1e4])
def test_left_padding_changes_no_bit_of_a_gradient(mask, device):
    @functools.partial(jax.jit, static_argnums=0)
    def gradients(padding, x, weights):
        def pad(x):
            return jnp.pad(x, [(0, 0), (padding, 0)], constant_values=mask)

        losses = [
            lambda x: treefold.jax.softmax(pad(x), axis=1)[:, padding:] * weights,
            lambda x: treefold.jax.log_softmax(pad(x), axis=1)[:, padding:] * weights,
            lambda x: treefold.jax.logsumexp(pad(x), axis=1),
            lambda x: treefold.jax.cross_entropy(pad(x), jnp.arange(len(x)) + padding),
        ]
        return tuple(jax.grad(lambda x, loss=loss: loss(x).sum())(x) for loss in losses)

    x, weights = sample((20, 37)), sample((20, 37), seed=1)
    with fused(device, "softmax_backward", "log_softmax_backward", "cross_entropy_backward"):
        assert_same_bits(gradients(3, x, weights), gradients(0, x, weights))
