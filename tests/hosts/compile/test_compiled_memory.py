"""Compiled code needs at most twice stock's memory, plus 64 MiB."""

import re
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from torch._inductor import compile_fx as inductor
from torch.utils.checkpoint import checkpoint
from torch_checks import plugin_serves

import treefold
import treefold.torch

MIB = 1 << 20


def distances(a, b):
    return ((a[:, None] - b) ** 2).sum(-1)


def attention(q, k, v):
    return (q @ k.transpose(-2, -1)).div(8.0).softmax(-1) @ v


def mean_embedding(table, ids):
    return table[ids].mean(1)


def spread_of_embeddings(table, ids, weight):
    return F.layer_norm(table[ids], weight.shape, weight).sum(1).std()


def floats(*shape, dtype=torch.float32, requires_grad=False):
    """Never written, so that a large one costs nothing."""
    return torch.empty(shape, dtype=dtype, requires_grad=requires_grad)


def integers(*shape):
    return torch.zeros(1, dtype=torch.int64).expand(shape)


class Traced(Exception):
    pass


def forward_graph(function, *inputs):
    """As Inductor would lower it. No code is generated or run."""
    graphs = []

    def stop(module, *_, **__):
        graphs.append(module.graph)
        raise Traced

    def backend(module, examples):
        return inductor.compile_fx(module, examples, inner_compile=stop)

    torch.compiler.reset()
    with treefold.torch.enabled(), pytest.raises(Exception, match="Traced"):
        torch.compile(function, backend=backend, fullgraph=True)(*inputs)
    return graphs[0]


def declined_in(function, *inputs):
    """The overloads that the forward graph counts as declined."""
    nodes = forward_graph(function, *inputs).nodes
    return {node.args[1] for node in nodes if "count_declined" in str(node.target)}


@pytest.mark.parametrize("rows", [1, 24, 2000])
def test_an_outer_product_is_declined_in_any_batch(rows):
    assert declined_in(distances, floats(rows, 128), floats(2000, 128)) == {"sum.dim_IntList"}


def test_what_inductor_fuses_with_an_outer_product_is_declined_too():
    def nearest(a, b):
        return F.rms_norm(a[:, None] - b, [8]).amax(1).sum()

    declined = declined_in(nearest, floats(5, 8, requires_grad=True), floats(9, 8))
    assert declined == {"_fused_rms_norm", "_fused_rms_norm_backward", "amax", "sum.dim_IntList"}


# A function, its inputs for a batch size, a size that overruns the budget, and what is declined.
GROWING = {
    "gather": (mean_embedding, lambda n: (floats(99, 256), integers(n, 256)), 2000, "mean.dim"),
    "cast": (
        lambda x: x.double().var(1),
        lambda n: (floats(n, 10_000, dtype=torch.int8),),
        8000,
        "var.correction",
    ),
    "result": (
        lambda x: (x.softmax(1) * x.log_softmax(1)).sum(1),
        lambda n: (floats(n, 10_000),),
        4000,
        "_softmax",
    ),
    "random": (
        lambda x: torch.rand(len(x), 10_000).mean(1),
        lambda n: [floats(n)],
        4000,
        "mean.dim",
    ),
    "gradient of a gather": (
        lambda table, ids: table[ids].logsumexp(1).sum(),
        lambda n: (floats(99, 256, requires_grad=True), integers(n, 256)),
        1000,
        "logsumexp_backward",
    ),
    "attention": (attention, lambda n: [floats(1, 8, n, 32) for _ in "qkv"], 3000, "_softmax"),
}


@pytest.mark.parametrize("name", GROWING)
def test_other_buffers_are_declined_once_they_are_large(name):
    function, inputs, large, overload = GROWING[name]
    assert declined_in(function, *inputs(8)) == set()
    assert overload in declined_in(function, *inputs(large))


def test_a_buffer_that_stock_s_inputs_or_outputs_match_is_served_at_any_size():
    def layer(table, ids, positions, x, y):
        return F.layer_norm(table[ids] + positions, [256]), (x * y).sum(1)

    x, y = floats(9000, 9000), floats(9000, 9000)
    assert declined_in(layer, floats(99, 256), integers(2000, 256), floats(256, 256), x, y) == set()


def test_a_loss_of_widened_logits_is_served_at_any_size():
    def loss(logits, labels):
        return F.cross_entropy(logits.float().view(-1, 50_000), labels)

    logits = floats(4, 1000, 50_000, dtype=torch.bfloat16, requires_grad=True)
    assert declined_in(loss, logits, integers(4000)) == set()


def test_the_rest_of_an_inference_graph_is_still_served():
    inputs = floats(99, 256), integers(2000, 256), floats(256)
    assert declined_in(spread_of_embeddings, *inputs) == {"native_layer_norm", "sum.dim_IntList"}


@pytest.mark.parametrize("layer", ["residual", "checkpoint"])
def test_what_stock_frees_between_layers_is_no_part_of_the_budget(layer):
    def block(x, w):
        for _ in range(6):
            x = x + x.relu() @ w
        return x

    def model(table, ids, x, w):
        x = x + mean_embedding(table, ids)[0]
        for _ in range(6):
            x = checkpoint(block, x, w, use_reentrant=False) if w.requires_grad else block(x, w)
        return x

    # The gather is 25 times as large as x, and there are 36 products.
    x, w = floats(256 * 256, 256), floats(256, 256, requires_grad=layer == "checkpoint")
    assert declined_in(model, floats(99, 256), integers(25 * 256, 256), x, w) >= {"mean.dim"}


@pytest.mark.parametrize("nesting", ["none", "cond", "region"])
def test_a_graph_whose_gradients_could_overrun_is_left_whole_to_inductor(nesting):
    function = {
        "none": spread_of_embeddings,
        "cond": lambda *x: torch.cond(x[2][0] > 0, spread_of_embeddings, lambda *x: x[0].sum(), x),
        "region": torch.compiler.nested_compile_region(spread_of_embeddings),
    }[nesting]
    inputs = floats(99, 256, requires_grad=True), integers(2000, 256), floats(256)
    graph = forward_graph(lambda *x: function(*x), *inputs)
    parts = [part for part in graph.owning_module.modules() if hasattr(part, "graph")]
    ours = [node for part in parts for node in part.graph.nodes if "treefold" in str(node.target)]
    assert {node.target for node in ours} == {torch.ops.treefold.count_declined.default}
    assert "std.correction" in {node.args[1] for node in ours}


def growth_of_memory(call):
    def status(field):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    call()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status("VmRSS")
    treefold.reset_stats()
    return call(), status("VmHWM") - before


def test_pairwise_distances_need_no_buffer_in_either_pass_and_are_counted_at_each_run():
    a, b = (torch.randn(700, 128, requires_grad=True) for _ in "ab")
    compiled = torch.compile(lambda a, b: distances(a, b).mean(), fullgraph=True)
    with treefold.torch.enabled():
        gradients, growth = growth_of_memory(lambda: torch.autograd.grad(compiled(a, b), (a, b)))
    assert growth < 64 * MIB  # The differences are 239 MiB.
    ((reason, calls),) = treefold.stats()["declined"]["sum"].items()
    assert ("outer product" in reason, calls) == (True, 3)
    torch.testing.assert_close(gradients, ((a - b.mean(0)) / 350, (b - a.mean(0)) / 350))


def test_a_graph_that_is_left_whole_is_stock_s_with_a_custom_pass_applied_once():
    def double(graph):
        output = graph.output_node()
        with graph.inserting_before(output):
            output.args = ((graph.call_function(torch.mul, (output.args[0][0], 2)),),)

    table, weight = torch.randn(99, 64, requires_grad=True), torch.randn(64, requires_grad=True)
    ids = torch.randint(99, (1500, 256))
    compiled = torch.compile(spread_of_embeddings, options={"pre_grad_custom_pass": double})

    def step():
        return torch.autograd.grad(compiled(table, ids, weight), (table, weight))

    expected, on_stock = growth_of_memory(step)
    with treefold.torch.enabled():
        gradients, growth = growth_of_memory(step)
    assert growth < on_stock + 64 * MIB  # The embeddings are 94 MiB.
    assert treefold.stats()["served"] == {}
    assert "left to Inductor" in str(treefold.stats()["declined"]["std"])
    torch.testing.assert_close(gradients, expected)


def test_a_dynamic_graph_is_compiled_again_when_it_outgrows_the_budget():
    table, compiled = torch.randn(99, 256), torch.compile(mean_embedding, dynamic=True)
    few, many = torch.randint(99, (3, 200)), torch.randint(99, (1500, 200))
    with treefold.torch.enabled():
        treefold.reset_stats()
        expected = compiled(table, few)
        assert treefold.stats() == {"served": {"mean": 1}, "declined": {}}
        many[:3] = few
        actual, growth = growth_of_memory(lambda: compiled(table, many))
    assert (growth < 64 * MIB, list(treefold.stats()["declined"])) == (True, ["mean"])
    torch.testing.assert_close(actual[:3], expected)


def test_a_promised_range_is_judged_at_its_end_and_not_narrowed():
    for limit, declined in [(16, set()), (100_000, {"mean.dim"})]:
        ids = torch.zeros(8, 256, dtype=torch.int64)
        torch._dynamo.mark_dynamic(ids, 0, min=2, max=limit)
        assert declined_in(mean_embedding, floats(99, 256), ids) == declined


def test_strict_mode_spends_the_memory():
    a, b = torch.randn(5, 16), torch.randn(7, 16)
    compiled = torch.compile(distances)
    with treefold.torch.enabled():
        compiled(a, b)
    with plugin_serves("sum"):
        assert torch.equal(compiled(a, b), distances(a, b))
