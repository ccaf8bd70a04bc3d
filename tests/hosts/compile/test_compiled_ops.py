"""Compiled and exported code has eager's bits. Many ops share a graph, to save compilations."""

import pytest
import torch
import torch.nn.functional as F
from host_checks import assert_same_bits
from torch_checks import plugin_serves, to_numpy

import treefold
import treefold.torch

CHANNELS = 6
WIDTH = 37
COMPOSITES = ("rms_norm", "nanmean", "vecdot", "cross_entropy")


def labels(x):
    return torch.arange(x.shape[0]) % CHANNELS


def batch_norm(x, weight, *, training):
    mean, variance = torch.zeros_like(weight), torch.ones_like(weight)
    y = F.batch_norm(x, mean, variance, weight, weight.detach(), training)
    return y, mean, variance


def stable_softmax_parts(x):
    """Inductor looks for this pattern, and for a whole maximum beside a partial one."""
    shifted = x - x.amax(-1, keepdim=True)
    return shifted.sum(-1), x.amax(-1), x.max()


# Each takes a 4-D input, a weight for each channel, and one for each column.
OPS = {
    "sum": lambda x, c, w: (x.sum(), x.sum((0, 2)), x.sum(1, dtype=torch.float64)),
    "nansum": lambda x, c, w: x.nansum(-1),
    "broadcast": lambda x, c, w: x + w,
    "arg": lambda x, c, w: (x.argmax(), x.argmin(1), *x.max(-1), *x.min(2)),
    "logic": lambda x, c, w: ((x > 2).any(1), (x > -2).all(), (x > 0).count_nonzero(-1)),
    "softmax": lambda x, c, w: x.softmax(-1),
    "log_softmax": lambda x, c, w: x.log_softmax(1),
    "dot": lambda x, c, w: x[0, 0, 0] @ w.to(x.dtype),
    "layer_norm": lambda x, c, w: F.layer_norm(x, [WIDTH], w),
    "rms_norm": lambda x, c, w: F.rms_norm(x, [WIDTH], w),
    "group_norm": lambda x, c, w: F.group_norm(x, 2, c),
    "batch_norm": lambda x, c, w: batch_norm(x, c, training=True),
    "instance_norm": lambda x, c, w: F.instance_norm(x),
    "cross_entropy": lambda x, c, w: F.cross_entropy(x[:, :, 0, 0], labels(x)),
    "smoothed_labels": lambda x, c, w: F.cross_entropy(
        x[:, :, 0, 0], labels(x), c.detach().abs(), label_smoothing=0.1
    ),
    "probabilities": lambda x, c, w: F.cross_entropy(x, x.detach().abs(), reduction="none"),
    "logsumexp": lambda x, c, w: x.logsumexp((1, 3)),
}
# The gradients of these are element-wise formulas, which Inductor rounds in its own way.
FORWARD_OPS = {
    "mean": lambda x, c, w: (x.mean(), x.mean(-1)),
    "prod": lambda x, c, w: x.prod(-1),
    "extremes": lambda x, c, w: (*stable_softmax_parts(x), x.amin(0), *x.aminmax(dim=1)),
    "nanmean": lambda x, c, w: x.nanmean(-1),
    "vecdot": lambda x, c, w: torch.linalg.vecdot(x, w.to(x.dtype)),
    "var": lambda x, c, w: (x.var(), x.var(-1), x.std(-1), *torch.var_mean(x, 0)),
    "norm": lambda x, c, w: (x.norm(), x.norm(1, -1), *torch._foreach_norm([x, w])),
    "mse_loss": lambda x, c, w: F.mse_loss(x, x.flip(0)),
}


def draw(ops, batch, dtype=torch.float32, memory_format=torch.contiguous_format):
    """Inputs of its own for each op, so that no gradients are added together."""
    generator = torch.Generator().manual_seed(batch)
    x = torch.randn(batch, CHANNELS, 5, WIDTH, generator=generator)
    x = x.to(dtype, memory_format=memory_format)
    c, w = (torch.randn(size, generator=generator) for size in (CHANNELS, WIDTH))
    return {name: [t.clone().requires_grad_(name in OPS) for t in (x, c, w)] for name in ops}


class Apply(torch.nn.Module):
    def __init__(self, ops):
        super().__init__()
        self.ops = ops

    def forward(self, inputs):
        results = {name: op(*inputs[name]) for name, op in self.ops.items()}
        return {name: y if isinstance(y, tuple) else (y,) for name, y in results.items()}


def run(module, inputs):
    """Each op's results and then its gradients, and what treefold served."""
    generator = torch.Generator().manual_seed(0)
    with plugin_serves():
        results = module(inputs)
        roots = [y for ys in results.values() for y in ys if y.requires_grad]
        seeds = [torch.randn(y.shape, generator=generator).to(y.dtype) for y in roots]
        torch.autograd.backward(roots, seeds)
    for name, leaves in inputs.items():
        results[name] += tuple(leaf.grad for leaf in leaves if leaf.grad is not None)
    return results, set(treefold.stats()["served"])


def assert_as_eager(module, ops, *how):
    expected, served_eagerly = run(Apply(ops), draw(ops, *how))
    actual, served = run(module, draw(ops, *how))
    assert served == served_eagerly
    for name in ops:
        try:
            assert_same_bits(to_numpy(actual[name]), to_numpy(expected[name]))
        except AssertionError as error:
            error.add_note(f"in {name}")
            raise


def test_every_op_forward_and_backward():
    ops = OPS | FORWARD_OPS
    assert_as_eager(torch.compile(Apply(ops), fullgraph=True), ops, 3)


def test_one_graph_serves_every_batch_size():
    ops = {
        name: OPS[name] for name in ("sum", "rms_norm", "layer_norm", "batch_norm", "cross_entropy")
    }
    compiled = torch.compile(Apply(ops), fullgraph=True, dynamic=True)
    assert_as_eager(compiled, ops, 3, torch.float32, torch.channels_last)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_as_eager(compiled, ops, 11, torch.float32, torch.channels_last)


def test_layouts_and_dtypes_that_torch_mispredicts():
    """Autocast leaves 16-bit inputs beside 32-bit weights, and then the statistics have 32 bits."""
    ops = {name: OPS[name] for name in ("log_softmax", "layer_norm", "rms_norm", "group_norm")}
    ops["batch_norm"] = lambda x, c, w: batch_norm(x.mT, c, training=True)
    compiled = torch.compile(Apply(ops), fullgraph=True)
    assert_as_eager(compiled, ops, 3, torch.bfloat16, torch.channels_last)


def test_the_gradient_of_a_float16_mean_loss_over_many_targets():
    x = torch.zeros(70_000, 2, dtype=torch.float16, requires_grad=True)
    with plugin_serves("sum"):
        torch.compile(F.nll_loss, fullgraph=True)(x, torch.zeros(len(x), dtype=int)).backward()
    assert torch.equal(x.grad, x.new_tensor([-1 / len(x), 0]).expand_as(x))


def test_composite_ops_in_inference_mode():
    """Autograd, which otherwise takes them apart, is not there."""
    ops = {name: (OPS | FORWARD_OPS)[name] for name in COMPOSITES}
    with torch.inference_mode():
        compiled = torch.compile(Apply(ops), fullgraph=True)
        assert_as_eager(compiled, ops, 3, torch.bfloat16, torch.channels_last)


def test_accurate_gradients_after_a_compilation_without_the_plugin():
    """torch remembers which kernel that one reached."""

    def loss(x, y, z):
        return x.logsumexp(0) + y.std() + F.cross_entropy(z.float()[None], labels(z)[:1])

    def gradients(function):
        values = [600] * 4, [200, 200, 201], [21, 1, 0]
        leaves = [torch.tensor(v, dtype=torch.bfloat16, requires_grad=True) for v in values]
        return torch.autograd.grad(function(*leaves), leaves)

    compiled = torch.compile(loss, fullgraph=True)
    gradients(torch.compile(loss, backend="aot_eager"))
    with plugin_serves("logsumexp_backward", "cross_entropy_backward"):
        actual = gradients(compiled)
    with plugin_serves():
        assert_same_bits(to_numpy(actual), to_numpy(gradients(loss)))
    assert actual[0].tolist() == [0.25] * 4


def test_a_size_that_depends_on_the_data():
    def positive_part(x):
        rows = x[x[:, 0] > 0]
        return rows.softmax(-1), rows.sum(0)

    x = torch.randn(50, WIDTH)
    with plugin_serves():
        expected = positive_part(x)
    with plugin_serves("softmax", "sum"):
        actual = torch.compile(positive_part, fullgraph=True)(x)
    assert_same_bits(actual, expected)


def test_frozen_batch_norm_reduces_only_in_its_backward_pass():
    ops = {"batch_norm": lambda x, c, w: batch_norm(x, c, training=False)}
    expected, _ = run(Apply(ops), draw(ops, 3))
    actual, served = run(torch.compile(Apply(ops), fullgraph=True), draw(ops, 3))
    assert served == {"norm_weight_backward", "add", "multiply", "norm_scale"}  # Three are maps.
    y, _, _, *gradients = actual["batch_norm"]
    torch.testing.assert_close(y, expected["batch_norm"][0])
    assert_same_bits(tuple(gradients), expected["batch_norm"][3:])


def test_matrix_products_stay_with_inductor():
    """It writes this one as a sum, which as an opaque op would need a temporary matrix."""
    matrix, vector = torch.randn(5, WIDTH), torch.randn(WIDTH)
    with plugin_serves():
        actual = torch.compile(torch.mv)(matrix, vector)
    assert treefold.stats()["served"] == {}
    torch.testing.assert_close(actual, matrix @ vector)


@pytest.mark.parametrize("enabled", [False, True], ids=["exported before", "exported after"])
def test_an_exported_program_holds_only_torchs_own_operators(enabled):
    ops = OPS | FORWARD_OPS
    with treefold.torch.enabled():
        if not enabled:
            treefold.torch.disable()
        program = torch.export.export(Apply(ops), (draw(ops, 3),))
    assert not any("treefold" in str(node.target) for node in program.graph.nodes)
    assert_as_eager(program.module(), ops, 3)


def test_an_exported_program_given_to_inductor():
    x = torch.randn(3, WIDTH)
    module = torch.export.export(torch.nn.LogSoftmax(-1), (x,)).module()
    with plugin_serves("log_softmax"):
        actual = torch._inductor.compile(module, [x])(x)
    assert_same_bits(actual, treefold.log_softmax(x, axis=-1))
