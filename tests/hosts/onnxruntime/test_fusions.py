"""A model keeps its fusions: the graph that runs is compared with the one that stock runs."""

import collections

import numpy as np
import onnx
import onnxruntime
import pytest
from host_checks import DTYPES, assert_same_bits, sample, served
from onnx import TensorProto
from ort_checks import Graph, onnx_type, run, session, session_options, traced

import treefold
import treefold.onnxruntime

WIDTH = 32
SHAPE = (2, 5, WIDTH)
EPSILON = 2.0**-10
WEIGHT, BIAS = sample(WIDTH, seed=1) / 3, sample(WIDTH, seed=2) / 3


def root_mean_square(graph, x, dtype=np.float32, *, square="Pow", axes=(-1,)):
    squares = graph.Pow(x, dtype(2)) if square == "Pow" else graph.Mul(x, x)
    return graph.Sqrt(graph.Add(graph.reduce("ReduceMean", squares, axes), dtype(EPSILON)))


def rms_norm(graph, x, dtype=np.float32, **form):
    return graph.Mul(graph.Div(x, root_mean_square(graph, x, dtype, **form)), WEIGHT.astype(dtype))


def layer_norm(graph, x, dtype=np.float32, axes=(-1,)):
    deviation = graph.Sub(x, graph.reduce("ReduceMean", x, axes))
    return graph.Add(rms_norm(graph, deviation, dtype, axes=axes), BIAS.astype(dtype))


def llama_norm(graph, x):
    inverse = graph.Div(np.float32(1), root_mean_square(graph, x))
    return graph.Mul(WEIGHT, graph.Mul(x, inverse))


def reciprocal_norm(graph, x):
    return graph.Mul(graph.Mul(x, graph.Reciprocal(root_mean_square(graph, x))), WEIGHT)


# Each with the op that it is, and an opset.
NORMS = {
    "layer, opset 11": (layer_norm, "layer_norm", 11),
    "layer, opset 13": (layer_norm, "layer_norm", 13),
    "layer, opset 18": (layer_norm, "layer_norm", 18),
    "rms, opset 13": (rms_norm, "rms_norm", 13),
    "rms, opset 18": (rms_norm, "rms_norm", 18),
    "rms by Mul": (lambda graph, x: rms_norm(graph, x, square="Mul"), "rms_norm", 18),
    "rms of Llama": (llama_norm, "rms_norm", 14),
    "rms by Reciprocal": (reciprocal_norm, "rms_norm", 18),
    "layer node": (
        lambda graph, x: graph.LayerNormalization(x, WEIGHT, BIAS, epsilon=EPSILON),
        "layer_norm",
        17,
    ),
    "rms node": (
        lambda graph, x: graph.RMSNormalization(x, WEIGHT, epsilon=EPSILON),
        "rms_norm",
        23,
    ),
}
SKIPS = {
    "alone": lambda add, x, y: x,
    "skip": lambda add, x, y: add(x, y),
    "bias, then skip": lambda add, x, y: add(add(x, BIAS), y),
    "skip of a biased term": lambda add, x, y: add(y, add(BIAS, x)),
}
ADDED_BY = {
    "skip": {"add": 1},
    "bias, then skip": {"add_three": 1},
    "skip of a biased term": {"add_three": 1},
}


def direct(op, x, dtype=np.float32):
    bias = {"bias": BIAS.astype(dtype)} if op == "layer_norm" else {}
    return getattr(treefold, op)(x, weight=WEIGHT.astype(dtype), eps=EPSILON, **bias)


def compare(graph, *outputs):
    """Checks the results against stock's, and returns the nodes that each ran."""
    model = graph.model(*outputs)
    expected, stock = traced(model, graph.feeds, stock=True)
    treefold.reset_stats()
    actual, ours = traced(model, graph.feeds)
    for one, other in zip(actual, expected, strict=True):
        np.testing.assert_allclose(one, other, 1e-4, 1e-5, strict=True)
    assert ours.total() <= stock.total()
    return ours, stock


@pytest.mark.parametrize("skip", SKIPS)
@pytest.mark.parametrize("form", NORMS)
def test_a_norm_is_served_as_one_node(form, skip):
    build, op, opset = NORMS[form]
    graph = Graph(opset)
    x, y = sample(SHAPE), sample(SHAPE, seed=3)
    result = build(graph, SKIPS[skip](graph.Add, *(graph.input(one, "static") for one in (x, y))))
    ours, _ = compare(graph, result)
    assert ours.total() == 1
    assert treefold.stats() == {"served": {op: 1} | ADDED_BY.get(skip, {}), "declined": {}}
    assert_same_bits(graph.run(result), direct(op, SKIPS[skip](np.add, x, y)))


@pytest.mark.parametrize("dtype", DTYPES.values())
def test_a_pattern_of_any_type_with_dynamic_shapes(dtype):
    graph = Graph(opset=15)
    x, y = sample(SHAPE).astype(dtype), sample(SHAPE, seed=3).astype(dtype)
    result = layer_norm(graph, graph.Add(graph.input(x), graph.input(y, shape=None)), dtype)
    with served("layer_norm"):
        actual = graph.run(result)
    wide = np.result_type(dtype, np.float32)
    expected = direct("layer_norm", x.astype(wide) + y.astype(wide), dtype)
    assert_same_bits(actual, expected.astype(dtype))


@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 1, WIDTH), (5, WIDTH)],
        [(2, 5, 1), (1, 1, WIDTH)],
        [(0, 5, WIDTH), (1, 5, WIDTH)],
        [(70, 50, WIDTH), (70, 1, WIDTH)],
    ],
)
def test_a_skip_connection_broadcasts(shapes):
    graph = Graph(opset=13)
    x, y = sample(shapes[0]), sample(shapes[1], seed=3)
    result = layer_norm(graph, graph.Add(graph.input(x), graph.input(y)))
    with served("layer_norm"):
        actual = graph.run(result, threads=2)
    assert_same_bits(actual, direct("layer_norm", x + y))


def test_a_factor_that_might_enlarge_the_result_is_not_taken_for_a_weight():
    graph = Graph(opset=13)
    x, factors = sample((1, 5, WIDTH)), sample((3, 1, 1), seed=3)
    name = graph.input(x)
    with served("rms_norm"):
        actual = graph.run(graph.Mul(graph.Div(name, root_mean_square(graph, name)), factors))
    assert_same_bits(actual, treefold.rms_norm(x, eps=EPSILON) * factors)


@pytest.mark.parametrize("build", [rms_norm, layer_norm])
def test_a_weight_that_enlarges_the_result_when_it_is_run(build):
    graph = Graph(opset=13)
    result = build(graph, graph.input(sample((3, 1))))
    unoptimized = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = graph.run(result, stock=True, graph_optimization_level=unoptimized)
    with served(build.__name__):
        np.testing.assert_allclose(graph.run(result), expected, 1e-6, strict=True)


@pytest.mark.parametrize("dtype", [DTYPES["float16"], DTYPES["bfloat16"]])
@pytest.mark.parametrize("narrows", [True, False])
def test_casts_around_a_16_bit_norm_are_taken(dtype, narrows):
    graph = Graph(opset=14)
    x = sample(SHAPE).astype(dtype)
    wide = graph.Cast(graph.input(x), to=TensorProto.FLOAT)
    result = graph.Div(wide, root_mean_square(graph, wide))
    if narrows:
        result = graph.Cast(result, to=onnx_type(dtype))
    else:
        x = x.astype(np.float32)
    result = graph.Mul(WEIGHT.astype(x.dtype), result)
    with served("rms_norm"):
        (actual,), ours = traced(graph.model(result), graph.feeds)
    assert ours == {"treefold": 1}
    assert_same_bits(actual, direct("rms_norm", x, x.dtype))


@pytest.mark.parametrize("index", range(9))
def test_any_step_of_a_pattern_may_be_an_output_too(index):
    graph = Graph(opset=13)
    result = layer_norm(graph, graph.Add(*(graph.input(sample(SHAPE, seed=i)) for i in (0, 3))))
    compare(graph, result, graph.nodes[index].output[0])
    assert treefold.stats()["served"]


def test_a_pattern_that_nothing_reads():
    graph = Graph(opset=13)
    array = sample(SHAPE)
    x = graph.input(array)
    layer_norm(graph, x)
    with served("softmax"):
        assert_same_bits(graph.run(graph.Softmax(x)), treefold.softmax(array, axis=-1))


def rms_over(graph, x, *, power=2, epsilon=EPSILON, keepdims=1):
    mean = graph.ReduceMean(graph.Pow(x, np.float32(power)), axes=[-1], keepdims=keepdims)
    return graph.Sqrt(graph.Add(mean, np.float32(epsilon)))


LOOKALIKES = {
    "a fourth power": lambda g, x: g.Div(x, rms_over(g, x, power=4)),
    "dropped axes": lambda g, x: g.Div(x, rms_over(g, x, keepdims=0)),
    "many epsilons": lambda g, x: g.Div(x, rms_over(g, x, epsilon=np.arange(WIDTH))),
    "another numerator": lambda g, x: g.Div(g.Exp(x), rms_over(g, x)),
    "the quotient upside down": lambda g, x: g.Div(rms_over(g, x), x),
    "a mean over other axes": lambda g, x: rms_norm(g, g.Sub(x, g.ReduceMean(x, axes=[0]))),
    "another input's mean": lambda g, x: rms_norm(g, g.Sub(x, g.ReduceMean(g.Abs(x), axes=[-1]))),
    "a weight of higher rank": lambda g, x: g.Mul(g.Div(x, rms_over(g, x)), sample((3, 1, 1))),
    "a computed weight": lambda g, x: g.Mul(g.Div(x, rms_over(g, x)), g.Abs(x)),
    "leading axes": lambda g, x: layer_norm(g, x, axes=[0]),
    "a term twice": lambda g, x: layer_norm(g, g.Add(x, x)),
    "two in a row": lambda g, x: layer_norm(g, g.Add(layer_norm(g, x), x)),
}


@pytest.mark.parametrize("form", LOOKALIKES)
def test_what_only_looks_like_the_usual_norm(form):
    graph = Graph(opset=13)
    result = LOOKALIKES[form](graph, graph.input(sample((WIDTH, WIDTH)), "static"))
    unoptimized = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = graph.run(result, stock=True, graph_optimization_level=unoptimized)
    treefold.reset_stats()
    np.testing.assert_allclose(graph.run(result), expected, 1e-4, 1e-5, strict=True)
    assert treefold.stats()["served"]


@pytest.mark.parametrize("condition", [True, False])
def test_patterns_and_nodes_in_the_branches_of_an_if(condition):
    graph = Graph(opset=13)
    array = sample(SHAPE)
    x = layer_norm(graph, graph.input(array))
    branches = {}
    for name, build in [("then_branch", layer_norm), ("else_branch", rms_norm)]:
        branch = Graph(opset=13, prefix=name)
        result = branch.Softmax(build(branch, x))
        branches[name] = branch.proto(result)
    with served("layer_norm", "softmax"):
        actual = graph.run(graph.If(graph.input(np.array(condition)), **branches))
    expected = direct("layer_norm" if condition else "rms_norm", direct("layer_norm", array))
    assert_same_bits(actual, treefold.softmax(expected, axis=-1))


def test_a_function_that_the_host_inlines():
    graph = Graph(opset=18)
    inner = graph.CenterCropPad(layer_norm(graph, graph.input(sample(SHAPE))), [3], axes=[1])
    result = graph.GlobalLpPool(rms_norm(graph, inner), p=3)
    compare(graph, result)
    assert treefold.stats() == {
        "served": {"layer_norm": 1, "rms_norm": 1},
        "declined": {"vector_norm": {"the order is neither 1 nor 2": 1}},
    }


def bert_layer(graph, x, mask):
    """In the one layout that the host fuses into Attention."""

    def project(x, seed):
        return graph.Add(graph.MatMul(x, sample((WIDTH, WIDTH), seed=seed) / 20), BIAS + seed)

    def heads(seed, order):
        return graph.Transpose(graph.Reshape(project(x, seed), [0, 0, 2, 16]), perm=order)

    scores = graph.Div(graph.MatMul(heads(1, [0, 2, 1, 3]), heads(2, [0, 2, 3, 1])), np.float32(4))
    kept = graph.Cast(graph.Unsqueeze(graph.Unsqueeze(mask, axes=[1]), axes=[2]), to=1)
    masked = graph.Add(scores, graph.Mul(graph.Sub(np.float32(1), kept), np.float32(-10000)))
    mixed = graph.MatMul(graph.Softmax(masked, axis=3), heads(3, [0, 2, 1, 3]))
    merged = graph.Reshape(graph.Transpose(mixed, perm=[0, 2, 1, 3]), [0, 0, WIDTH])
    return layer_norm(graph, graph.Add(project(merged, 4), x))


FOR_ATTENTION = "left for the host to fuse with attention"


def test_attention_is_left_to_be_fused():
    graph = Graph(opset=11)
    x = graph.input(sample(SHAPE), ["batch", "tokens", WIDTH])
    mask = graph.input(np.ones(SHAPE[:2], np.int32), ["batch", "tokens"])
    ours, stock = compare(graph, graph.Softmax(bert_layer(graph, layer_norm(graph, x), mask)))
    assert "Attention" in stock
    assert ours == stock
    assert treefold.stats() == {
        "served": {"softmax": 1},
        "declined": {"layer_norm": {FOR_ATTENTION: 2}, "softmax": {FOR_ATTENTION: 1}},
    }


def test_embeddings_before_attention_are_left_to_be_fused():
    graph = Graph(opset=11)
    tokens, kinds, mask = (graph.input(np.ones(SHAPE[:2], np.int32), "static") for _ in range(3))
    words = graph.Gather(sample((9, WIDTH)), tokens)
    positions = graph.Gather(sample((5, WIDTH), seed=1), np.tile(np.arange(5), (2, 1)))
    embedded = graph.Add(graph.Add(words, positions), graph.Gather(sample((2, WIDTH)), kinds))
    weights = sample((WIDTH, 3 * WIDTH)) / 20, sample(3 * WIDTH)
    result = graph.Attention(
        layer_norm(graph, embedded), *weights, mask, num_heads=2, domain="com.microsoft"
    )
    ours, stock = compare(graph, result)
    assert "EmbedLayerNormalization" in stock
    assert ours == stock
    assert treefold.stats()["declined"] == {"layer_norm": {FOR_ATTENTION: 1}}


def test_the_attention_of_mobileclip_is_left_to_be_fused():
    graph = Graph(opset=13)
    image = graph.input(sample((1, WIDTH, 2, 3)), "static")
    x = graph.Transpose(graph.Reshape(image, [1, WIDTH, 6]), perm=[0, 2, 1])
    packed = graph.Reshape(graph.MatMul(x, sample((WIDTH, 3 * WIDTH)) / 20), [1, 6, 3, 2, 16])
    q, k, v = graph.Split(packed, [1, 1, 1], axis=2, outputs=(1, 1, 1))
    q, v = (graph.Squeeze(graph.Transpose(one, perm=[2, 0, 3, 1, 4]), [0]) for one in (q, v))
    k = graph.Transpose(graph.Squeeze(k, [2]), perm=[0, 2, 3, 1])
    weights = graph.Softmax(graph.MatMul(graph.Mul(q, np.float32(0.25)), k), axis=-1)
    mixed = graph.Reshape(graph.Transpose(graph.MatMul(weights, v), perm=[0, 2, 1, 3]), [1, 6, 32])
    ours, stock = compare(graph, graph.Add(graph.MatMul(mixed, sample((WIDTH, WIDTH))), BIAS))
    assert "MultiHeadAttention" in stock
    assert ours == stock


def test_a_bias_joins_the_hosts_own_fused_norm():
    graph = Graph()
    x, skip = (graph.input(sample(SHAPE, seed=seed), ["batch", 5, WIDTH]) for seed in (0, 3))
    biased = graph.Add(graph.MatMul(x, sample((WIDTH, WIDTH))), BIAS)
    result = graph.SkipLayerNormalization(biased, skip, WEIGHT, BIAS, domain="com.microsoft")
    ours, stock = compare(graph, result)
    assert stock == {"MatMul": 1, "SkipLayerNormalization": 1}
    assert ours == {"MatMul": 1, "treefold": 1}


@pytest.mark.parametrize("op", ["Softmax", "GlobalAveragePool", "ReduceMax", "ArgMax"])
def test_quantized_nodes_are_left_to_be_fused(op):
    graph = Graph(opset=13)
    x = graph.input(np.arange(120, dtype=np.uint8).reshape(2, 3, 4, 5), "static")
    quantization = np.float32(1 / 256), np.uint8(0)
    result = graph.node(op, graph.DequantizeLinear(x, *quantization))
    if op != "ArgMax":
        result = graph.QuantizeLinear(result, *quantization)
    ours, stock = compare(graph, result)
    assert "DequantizeLinear" not in stock
    assert ours == stock
    (reasons,) = treefold.stats()["declined"].values()
    assert reasons == {"left for the host to run on quantized data": 1}


def test_a_quantized_product_keeps_its_bias():
    graph = Graph(opset=13)
    x = graph.input(sample(SHAPE), "static")
    numbers, scale, zero = graph.DynamicQuantizeLinear(x, outputs=(1, 1, 1))
    product = graph.MatMulInteger(numbers, np.eye(WIDTH, dtype=np.uint8), zero, np.uint8(0))
    scaled = graph.Mul(graph.Cast(product, to=1), graph.Mul(scale, np.float32(0.5)))
    ours, _ = compare(graph, layer_norm(graph, graph.Add(graph.Add(scaled, BIAS), x)))
    assert ours == {"DynamicQuantizeMatMul": 1, "treefold": 1}


@pytest.mark.parametrize("form", NORMS)
def test_a_saved_model_has_stocks_fusions_and_is_served(form, tmp_path):
    build, op, opset = NORMS[form]
    graph = Graph(opset)
    terms = [graph.input(sample(SHAPE, seed=seed), "static") for seed in (0, 3)]
    model = graph.model(graph.Softmax(build(graph, graph.Add(*terms))))

    def saved_nodes(path):
        return collections.Counter(node.op_type for node in onnx.load(path).graph.node)

    stock, enabled, listed = (str(tmp_path / f"{name}.onnx") for name in "abc")
    expected = run(session(model, stock=True, optimized_model_filepath=stock), graph.feeds)
    session(model, optimized_model_filepath=enabled)
    options = session_options(optimized_model_filepath=listed)
    onnxruntime.InferenceSession(model, options, treefold.onnxruntime.providers(fuse=False))
    assert saved_nodes(enabled) == saved_nodes(listed) == saved_nodes(stock)
    with served(op, "softmax"):
        actual = run(session(enabled), graph.feeds)
    np.testing.assert_allclose(actual, expected, 1e-4)


REWRITTEN = {
    "a group norm": lambda g, x: g.GroupNormalization(x, WEIGHT[:5], BIAS[:5], num_groups=1),
    "a loss": lambda g, x: g.SoftmaxCrossEntropyLoss(x, np.zeros((2, WIDTH), np.int64)),
    "float16": lambda g, x: g.ReduceSum(g.input(sample(SHAPE, "float16"))),
}


@pytest.mark.parametrize("form", REWRITTEN)
def test_a_model_saved_in_the_ort_format_runs_on_stock(form, tmp_path):
    graph = Graph()
    result = REWRITTEN[form](graph, graph.input(sample(SHAPE)))
    path = str(tmp_path / "model.ort")
    session(graph.model(result), optimized_model_filepath=path)
    (actual,) = run(session(path, stock=True), graph.feeds)
    np.testing.assert_allclose(actual, graph.run(result, stock=True), 1e-6, strict=True)


def test_a_session_that_saves_its_providers_contexts(tmp_path):
    graph = Graph(opset=13)
    result = graph.Softmax(rms_norm(graph, graph.input(sample(SHAPE))))
    options = session_options()
    treefold.onnxruntime.enable(options)
    options.add_session_config_entry("ep.context_enable", "1")
    options.add_session_config_entry("ep.context_file_path", str(tmp_path / "context.onnx"))
    treefold.reset_stats()
    ours = onnxruntime.InferenceSession(graph.model(result), options, enable_fallback=False)
    np.testing.assert_allclose(run(ours, graph.feeds), [graph.run(result, stock=True)], 1e-4)
    assert treefold.stats()["served"] == {"softmax": 1}
