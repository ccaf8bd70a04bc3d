"""The gradients of direct calls on torch tensors."""

import math

import pytest
import torch
from host_checks import ONE_AXIS_OPS, OPS, as_tuple, direct, sample, served
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch_checks import leaf, to_torch

import treefold

NO_GRADIENT = {"argmax", "argmin", "nanargmax", "nanargmin", "any", "all", "count_nonzero"}


def gradients(function, inputs, create_graph=False):
    results = as_tuple(function(*inputs))
    weights = [to_torch(sample(r.shape, seed=7), r.device).to(r.dtype) for r in results]
    return torch.autograd.grad(results, inputs, weights, create_graph=create_graph)


def assert_differentiable_twice(function, *inputs):
    assert gradcheck(function, inputs, fast_mode=True)
    assert gradgradcheck(function, inputs, fast_mode=True)
    # gradgradcheck takes the first derivative under create_graph on trust.
    torch.testing.assert_close(gradients(function, inputs, True), gradients(function, inputs))


def values(op, **options):
    return lambda x: tuple(r for r in direct(op, x, **options) if r.is_floating_point())


@pytest.mark.parametrize("op", sorted(set(OPS) - NO_GRADIENT))
def test_gradcheck_of_direct_calls(op, device):
    for axis in [None, -2] + ([] if op in ONE_AXIS_OPS else [(2, 0), ()]):
        with served(op):
            assert_differentiable_twice(values(op, axis=axis), leaf(device))


@pytest.mark.parametrize(
    ("op", "options"),
    [
        *(("vector_norm", {"ord": order}) for order in (0, 1, math.inf, -math.inf)),
        *((op, {"correction": 1.5}) for op in ("var", "std", "var_mean")),
    ],
    ids=str,
)
def test_gradcheck_with_a_parameter(op, options, device):
    with served(op):
        assert_differentiable_twice(values(op, axis=1, keepdims=True, **options), leaf(device))


@pytest.mark.parametrize(
    ("op", "value"),
    [
        *((op, math.nan) for op in ("nansum", "nanmean", "nanmax", "nanmin")),
        *((op, -math.inf) for op in ("entropy", "softmax", "logsumexp")),
    ],
)
def test_gradcheck_beside_elements_that_are_passed_over(op, value, device):
    mask = torch.tensor([[0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 1, 1]], device=device)
    addend = torch.where(mask.bool(), value, 0.0)
    with served(op):
        assert_differentiable_twice(lambda x: direct(op, x + addend, axis=1), leaf(device, (3, 4)))


def test_gradcheck_of_products_with_zeros(device):
    x = leaf(device, (4, 4)).detach().triu().requires_grad_()
    with served("prod"):
        assert_differentiable_twice(values("prod", axis=1), x)


@pytest.mark.parametrize("op", ["sum", "mean"])
def test_gradcheck_of_complex_numbers(op, device):
    x = torch.view_as_complex(leaf(device).detach()).requires_grad_()
    with served(op):
        assert gradcheck(lambda x: direct(op, x.conj(), axis=1), x)
        assert gradcheck(lambda x: direct(op, x, dtype=torch.complex128), leaf(device))


@pytest.mark.parametrize("shapes", [[(2, 3), (2, 3)], [(3,), (4, 3)], [(2, 1, 3), (4, 3)]])
def test_gradcheck_of_vecdot(shapes, device):
    with served("vecdot"):
        assert_differentiable_twice(treefold.vecdot, *(leaf(device, shape) for shape in shapes))


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("labels", [[[0, 2], [-100, 1]], [2, 0]], ids=str)
def test_gradcheck_of_cross_entropy(reduction, labels, device):
    labels = torch.tensor(labels, device=device)
    with served("cross_entropy", "cross_entropy_backward"):
        assert_differentiable_twice(
            lambda x: treefold.cross_entropy(x, labels, axis=1, reduction=reduction), leaf(device)
        )


@pytest.mark.parametrize(
    ("op", "axis", "shapes"),
    [
        ("layer_norm", -1, []),
        ("layer_norm", -1, [(4,), (4,)]),
        ("layer_norm", (0, 2), [(3, 1), (3, 1)]),
        ("layer_norm", (1, 2), [(2, 3, 4), ()]),
        ("rms_norm", 0, []),
        ("rms_norm", (1, 2), [(3, 4)]),
    ],
)
def test_gradcheck_of_norm_layers(op, axis, shapes, device):
    inputs = [leaf(device, shape, seed=i) for i, shape in enumerate([(2, 3, 4), *shapes])]
    with served(op, "norm_backward", *(["norm_weight_backward"] if shapes else [])):
        assert_differentiable_twice(
            lambda *inputs: getattr(treefold, op)(*inputs, axis=axis, eps=0.1), *inputs
        )


@pytest.mark.parametrize("shapes", [[(4,), (3, 4)], [(3, 1), (4,)], [(1, 4), (2, 3, 1)]], ids=str)
@pytest.mark.parametrize("op", ["layer_norm", "rms_norm"])
def test_gradcheck_of_an_input_that_its_weight_broadcasts(op, shapes, device):
    inputs = [leaf(device, shape, seed=i) for i, shape in enumerate(shapes)]
    with served(op, "norm_backward"):
        assert_differentiable_twice(lambda *xs: getattr(treefold, op)(*xs, eps=0.1), *inputs)


def test_only_a_coefficient_may_need_a_gradient(device):
    x, coefficient = torch.arange(8, device=device).reshape(2, 4) ** 2, leaf(device, (4,))
    with served("layer_norm", "vecdot"):
        assert_differentiable_twice(lambda weight: treefold.layer_norm(x, weight), coefficient)
        assert_differentiable_twice(lambda bias: treefold.layer_norm(x, bias=bias), coefficient)
        assert_differentiable_twice(lambda other: treefold.vecdot(x, other), coefficient)


@pytest.mark.parametrize("op", ["softmax", "log_softmax", "entropy"])
def test_the_fused_backward_kernel_serves(op, device):
    with served(f"{op}_backward"):
        gradients(values(op, axis=1), [leaf(device)])


@pytest.mark.parametrize("op", sorted(set(OPS) - NO_GRADIENT))
def test_16_bit_gradients_are_near_those_of_float64(op, device):
    x = leaf(device, (3, 5), "float16")
    with served(op):
        (actual,) = gradients(values(op, axis=1), [x])
    (expected,) = gradients(values(op, axis=1), [x.double()])
    torch.testing.assert_close(actual, expected.half(), rtol=2**-7, atol=2**-7)


def test_a_loss_has_the_same_gradients_at_any_thread_count(device):
    inputs = [leaf(device, (300, 700), "bfloat16"), leaf(device, (700,), "float32")]
    labels = torch.arange(300, device=device)

    def loss(x, weight):
        hidden = treefold.rms_norm(treefold.layer_norm(x, weight, weight), weight)
        return treefold.cross_entropy(hidden, labels)

    before, results = treefold.get_num_threads(), []
    try:
        for count in (1, 3):
            treefold.set_num_threads(count)
            with served("norm_backward", "norm_weight_backward", "cross_entropy_backward"):
                results.append(gradients(loss, inputs))
    finally:
        treefold.set_num_threads(before)
    torch.testing.assert_close(*results, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("op", "x", "expected"),
    [
        ("max", [1, 5, 5], [0, 0.5, 0.5]),
        ("nanmax", [math.nan, math.nan], [0, 0]),
        ("vector_norm", [0, 0], [0, 0]),
        ("vector_norm", [3e25, 4e25], [0.6, 0.8]),
        ("std", [2, 2], [0, 0]),
        ("std", [-1e30, 1e30], [-0.5, 0.5]),
        ("prod", [2**-100, 2**-100], [2**-100, 2**-100]),
        ("prod", [0, 0, 1e30, 1e30], [0, 0, 0, 0]),
    ],
)
def test_known_direct_gradient(op, x, expected, device):
    x = torch.tensor(x, dtype=torch.float32, device=device, requires_grad=True)
    with served(op):
        getattr(treefold, op)(x).backward()
    assert x.grad.tolist() == pytest.approx(expected, rel=2**-22, abs=0)


@pytest.mark.parametrize("create_graph", [False, True])
def test_a_batch_that_is_all_ignored_has_a_gradient_of_zero(create_graph, device):
    x, labels = leaf(device, (2, 3)), torch.full((2,), -100, device=device)
    with served("cross_entropy"):
        (gradient,) = gradients(lambda x: treefold.cross_entropy(x, labels), [x], create_graph)
    assert torch.equal(gradient, torch.zeros_like(x))


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("op", ["layer_norm", "rms_norm"])
def test_a_norm_layer_s_gradient_does_not_overflow(op, create_graph, device):
    x = leaf(device, (2, 5), "float32")
    with served(op):
        actual = gradients(lambda x: direct(op, x * 2.0**80), [x], create_graph)
    torch.testing.assert_close(actual, gradients(values(op, eps=0), [x]))


@pytest.mark.parametrize("op", sorted(NO_GRADIENT))
def test_indices_and_counts_have_no_gradient(op, device):
    with served(op):
        assert not direct(op, leaf(device))[0].requires_grad


def test_direct_gradient_passes_through_keepdims_and_dtype(device):
    x = leaf(device, (2, 4), "bfloat16")
    with served("mean", "softmax"):
        treefold.mean(x, axis=1, keepdims=True, dtype=torch.float32).sum().backward()
        assert treefold.softmax(x, dtype=torch.float64).requires_grad
    assert torch.equal(x.grad, torch.full_like(x, 0.25))


def test_an_unused_variance_does_not_spoil_the_gradient_of_the_mean(device):
    x = torch.tensor([1.0, torch.inf], device=device, requires_grad=True)
    treefold.var_mean(x)[1].backward()
    assert x.grad.tolist() == [0.5, 0.5]


def test_a_direct_gradient_of_zeros_that_have_no_memory(device):
    x = leaf(device)
    with served("softmax", "softmax_backward"):
        treefold.softmax(x).sgn().sum().backward()
    assert torch.equal(x.grad, torch.zeros_like(x))


@pytest.mark.parametrize("op", ["sum", "mean", "max", "std", "prod", "nanmean", "vector_norm"])
def test_batched_gradients_have_the_same_bits(op, device):
    def jacobian(op, vectorize):
        x = leaf(device, (3, 5), "bfloat16")
        return torch.autograd.functional.jacobian(values(op, axis=1), x, vectorize=vectorize)[0]

    with served(op):
        assert torch.equal(jacobian(op, True), jacobian(op, False))
    with pytest.raises(RuntimeError, match="softmax_backward takes no batched gradients"):
        jacobian("softmax", True)


def test_direct_call_never_drops_a_derivative(device):
    x = leaf(device)
    with pytest.raises(RuntimeError, match="require grad"):
        treefold.sum(x, out=x.new_empty(()))
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        treefold.sum(forward_ad.make_dual(x.detach(), x.detach()))


def test_autograd_notices_a_direct_write_to_out(device):
    saved = torch.ones((), device=device, dtype=torch.float64)
    loss = (leaf(device) * saved).sum()
    treefold.sum(leaf(device).detach(), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_calls_of_one_shape_keep_their_own_axis_and_attributes(device):
    x, axis = leaf(device, (3, 3), "float32"), torch.tensor(0)
    for correction in range(2):
        for number in range(2):
            ours = treefold.var(x, axis=axis.fill_(number), correction=correction)
            stock = x.var(number, correction=correction)
            torch.testing.assert_close(*(torch.autograd.grad(y[0], x) for y in (ours, stock)))
