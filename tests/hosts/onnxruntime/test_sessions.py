"""Turning the provider on, what it leaves alone, and its errors."""

import concurrent.futures

import numpy as np
import onnxruntime
import pytest
from host_checks import assert_same_bits, run_python, sample, served
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument
from ort_checks import Graph, apply, run, session, session_options

import treefold
import treefold.onnxruntime

X = sample((300, 700))


@pytest.fixture
def graph():
    return Graph()


@pytest.fixture
def model(graph):
    return graph.model(graph.reduce("ReduceSum", graph.input(X), [1], keepdims=0))


@pytest.mark.filterwarnings("error")
def test_the_list_of_providers(graph, model):
    ours = onnxruntime.InferenceSession(model, providers=treefold.onnxruntime.providers())
    assert ours.get_providers() == [treefold.onnxruntime.PROVIDER, "CPUExecutionProvider"]
    with served("sum"):
        (actual,) = ours.run(None, graph.feeds)
    assert_same_bits(actual, treefold.sum(X, axis=1))


def test_options_may_be_enabled_twice_and_shared(graph, model):
    options = session_options()
    treefold.onnxruntime.enable(options)
    treefold.onnxruntime.enable(options)
    treefold.reset_stats()
    for _ in range(2):
        onnxruntime.InferenceSession(model, options, enable_fallback=False).run(None, graph.feeds)
    assert treefold.stats()["served"] == {"sum": 2}


def test_a_mixed_graph_loads_without_a_warning(graph, capfd):
    options = onnxruntime.SessionOptions()
    treefold.onnxruntime.enable(options)
    onnxruntime.InferenceSession(graph.model(graph.Softmax(graph.Abs(graph.input(X)))), options)
    assert capfd.readouterr() == ("", "")


def test_a_bad_option_is_named(model):
    treefold.onnxruntime.providers()
    providers = [(treefold.onnxruntime.PROVIDER, {"fuse": "yes"})]
    with pytest.raises(Exception, match="fuse must be 0 or 1, not yes"):
        onnxruntime.InferenceSession(model, providers=providers, enable_fallback=False)


def test_other_sessions_stay_stock(graph, model):
    session(model)
    treefold.reset_stats()
    run(session(model, stock=True), graph.feeds)
    assert treefold.stats() == {"served": {}, "declined": {}}


def test_threads_share_a_session(graph, model):
    ours = session(model, threads=2)
    treefold.reset_stats()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: ours.run(None, graph.feeds)[0], range(40)))
    assert treefold.stats()["served"] == {"sum": 40}
    assert_same_bits(np.stack(results), np.tile(treefold.sum(X, axis=1), (40, 1)))


def test_the_provider_starts_no_thread_and_survives_flushed_subnormals(model):
    program = """
        import os, sys, numpy as np, onnxruntime, treefold.onnxruntime
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 2
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        treefold.onnxruntime.enable(options)
        session = onnxruntime.InferenceSession(bytes.fromhex(sys.argv[1]), options)
        threads = len(os.listdir("/proc/self/task"))
        (sums,) = session.run(None, {"input0": np.ones((2048, 2048), np.uint32).view(np.float32)})
        print(set(sums.view(np.uint32).tolist()), len(os.listdir("/proc/self/task")) - threads)
    """
    result = run_python(program, model.hex())
    assert (result.returncode, result.stdout) == (0, "{2048} 0\n"), result.stderr


def test_an_old_opset_is_left_to_stock():
    treefold.reset_stats()
    np.testing.assert_allclose(apply("ReduceMax", X, [1], opset=10), X.max(1, keepdims=True))
    assert treefold.stats() == {
        "served": {},
        "declined": {"max": {"version 1 of ReduceMax is not supported": 1}},
    }


BAD_NODES = {
    "ReduceSum": lambda graph, x: graph.reduce("ReduceSum", x, [0, 2]),
    "ArgMax": lambda graph, x: graph.ArgMax(x, axis=2),
    "Softmax": lambda graph, x: graph.Softmax(x, axis=2),
    "LayerNormalization": lambda graph, x: graph.LayerNormalization(x, X[0], axis=2),
}


@pytest.mark.parametrize("op", BAD_NODES)
def test_a_bad_axis_found_in_a_run(op, graph):
    ours = session(graph.model(BAD_NODES[op](graph, graph.input(X, shape=None))))
    with pytest.raises(InvalidArgument, match=rf"{op}.*axis 2 is outside \[-2, 2\)"):
        ours.run(None, graph.feeds)
    with served():
        ours.run(None, {"input0": X[None]})
    assert treefold.stats()["served"]


@pytest.mark.parametrize("op", ["ReduceSum", "ArgMax", "Softmax"])
def test_a_bad_axis_found_on_loading(op, graph):
    with pytest.raises(Fail, match=r"ShapeInferenceError.*axis"):
        session(graph.model(BAD_NODES[op](graph, graph.input(X))))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda g, x: g.ArgMax(g.input(X[:0])), "argmax of no elements is undefined"),
        (lambda g, x: g.ReduceSum(x, g.input(np.array([[0]]), None)), "axes must have rank 1"),
        (lambda g, x: g.GlobalMaxPool(x), "a pool needs rank 3 or more, not 2"),
        (lambda g, x: g.RMSNormalization(x, X[0, :5]), r"\[5\], which does not broadcast"),
        (
            lambda g, x: g.LayerNormalization(g.input(X[:1], None), X[:3]),
            "weight or the bias of a normalization is larger than its input",
        ),
        (
            lambda g, x: g.LayerNormalization(g.Add(x, g.input(X[:5])), X[0]),
            r"\[5, 700\], which does not broadcast with \[300, 700\]",
        ),
        (lambda g, x: g.LpNormalization(x, axis=2), r"axis 2 is outside \[-2, 2\)"),
        (lambda g, x: g.MeanVarianceNormalization(x, axes=[2]), r"axis 2 is outside \[-2, 2\)"),
        (lambda g, x: g.InstanceNormalization(x, X[0], X[0]), "needs rank 3 or more, not 2"),
        (
            lambda g, x: g.GroupNormalization(x, X[0], X[0], num_groups=3),
            "700 channels do not divide into 3 groups",
        ),
        (
            lambda g, x: g.GroupNormalization(x, X[0], X[0, :7], num_groups=7),
            "input 2 has 7 elements, not 700",
        ),
        (lambda g, x: g.SoftmaxCrossEntropyLoss(x, [700]), r"label 700 is outside \[-700, 700\)"),
        (lambda g, x: g.NegativeLogLikelihoodLoss(x, [-701]), "label -701 is outside"),
        (lambda g, x: g.NegativeLogLikelihoodLoss(x, [[0]]), "the labels have rank 2, not 1"),
        (lambda g, x: g.NegativeLogLikelihoodLoss(x, [0] * 301), "301 labels, but scores for only"),
        (lambda g, x: g.SoftmaxCrossEntropyLoss(x, [5], X[0, :5]), "weight of label 5 is outside"),
    ],
)
def test_a_bad_input_is_named(build, cause, graph):
    with pytest.raises(InvalidArgument, match=cause):
        graph.run(build(graph, graph.input(X, shape=None)))


def test_options_of_another_type():
    with pytest.raises(TypeError, match=r"must be onnxruntime\.SessionOptions, not NoneType"):
        treefold.onnxruntime.enable(None)


@pytest.mark.parametrize(
    ("host", "ending"),
    [
        ("None", ": pip install 'treefold[onnxruntime]'"),
        ("types.SimpleNamespace(__version__='1.24.4')", ", and found 1.24.4"),
    ],
)
def test_a_host_that_is_missing_or_old(host, ending):
    program = f"import sys, types; sys.modules['onnxruntime'] = {host}; import treefold.onnxruntime"
    assert run_python(program).stderr.endswith(f"needs onnxruntime 1.25 or later{ending}\n")
