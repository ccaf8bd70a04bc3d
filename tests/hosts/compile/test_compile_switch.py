"""Compiled code follows enable() and disable(), whatever was compiled or configured before."""

import concurrent.futures

import pytest
import torch
from host_checks import run_python

import treefold
import treefold.torch
from treefold.torch import _private

BOTH_PASSES = {"log_softmax", "sum"}


def model(x, bias):
    return (x + bias).log_softmax(-1)


def is_served(compiled):
    """Whether treefold served one step, forward and backward; or else nothing."""
    treefold.reset_stats()
    x, bias = torch.randn(4, 9), torch.zeros(9, requires_grad=True)
    compiled(x, bias).backward(x)
    served = set(treefold.stats()["served"])
    assert served >= BOTH_PASSES or not served
    return bool(served)


def test_a_compiled_function_follows_the_switch_and_compiles_once_for_each_side():
    compiled = torch.compile(model)
    with treefold.torch.enabled(strict=True):
        assert is_served(compiled)
    assert not is_served(compiled)
    with torch.compiler.set_stance("fail_on_recompile"), treefold.torch.enabled():
        assert is_served(compiled)
        with treefold.torch.enabled(compile=False):
            assert not is_served(compiled)
            assert is_served(model)
        assert is_served(compiled)


def test_neither_side_takes_the_others_entry_from_a_warm_cache():
    from torch._dynamo.utils import counters

    for is_warm in (False, True):
        for on in (False, True):
            torch.compiler.reset()
            counters.clear()
            with treefold.torch.enabled(compile=on):
                assert is_served(torch.compile(model)) == on
            if is_warm:
                assert counters["aot_autograd"]["autograd_cache_hit"] == 1
                assert counters["inductor"]["fxgraph_cache_hit"] == 2


def test_another_thread_compiles():
    with treefold.torch.enabled(), concurrent.futures.ThreadPoolExecutor() as pool:
        assert pool.submit(is_served, torch.compile(model)).result()


def test_a_switch_while_another_thread_compiles():
    switches = []

    def disable_meanwhile(graph):
        switches.append(pool.submit(treefold.torch.disable))
        concurrent.futures.wait(switches, timeout=0.2)

    def total(x):
        return x.sum(1)

    compiled = torch.compile(total, options={"post_grad_custom_post_pass": disable_meanwhile})
    with treefold.torch.enabled(), concurrent.futures.ThreadPoolExecutor() as pool:
        compiled(torch.ones(4, 9))
        switches[0].result()
        treefold.torch.enable()
        treefold.reset_stats()
        with torch.compiler.set_stance("fail_on_recompile"):  # It was compiled for this side.
            assert compiled(torch.ones(4, 9)).tolist() == [9] * 4
    assert treefold.stats()["served"] == {"sum": 1}


def test_the_users_passes_run_and_their_settings_stay():
    from torch._inductor import config

    graphs = {"configured": [], "option": []}
    with (
        config.patch(post_grad_custom_pre_pass=graphs["configured"].append),
        torch.compiler.config.patch(cache_key_tag="mine"),
    ):
        with treefold.torch.enabled():
            options = {"post_grad_custom_post_pass": graphs["option"].append}
            assert is_served(torch.compile(model, options=options))
        assert config.post_grad_custom_pre_pass == graphs["configured"].append
        assert torch.compiler.config.cache_key_tag == "mine"
    assert [len(seen) for seen in graphs.values()] == [2, 2]


@pytest.mark.parametrize(
    "hook",
    [
        "torch._inductor.compile_fx.select_decomp_table",
        "torch._dynamo.symbolic_convert.tls",
        "torch._dynamo.symbolic_convert.InstructionTranslator.current_tx",
        "torch._dynamo.convert_frame.compile_lock",
    ],
)
def test_a_missing_hook_stops_compilation_and_not_eager_mode(hook, monkeypatch):
    with treefold.torch.enabled():
        graph = torch.fx.symbolic_trace(model)
        monkeypatch.delattr(hook)
        for name in _private.NAMES:  # An earlier test may have looked the hook up.
            monkeypatch.delitem(vars(_private), name, raising=False)
        assert is_served(model)
        with pytest.raises(RuntimeError, match=r"lacks a compiler hook.*compile=False"):
            torch._inductor.compile(graph, [torch.ones(4, 9), torch.ones(9)])


FRESH_PROCESS = """
    import sys

    import torch
    import treefold.torch

    def model(x, bias):
        return (x + bias).log_softmax(-1)

    if sys.argv[1] == "enable first":
        treefold.torch.enable()
        assert not {"torch._dynamo", "torch._inductor"} & set(sys.modules)
    compiled = torch.compile(model)
    for _ in range(2):
        treefold.reset_stats()
        compiled(torch.randn(4, 9), torch.zeros(9, requires_grad=True))
        print("log_softmax" in treefold.stats()["served"])
        treefold.torch.enable()
"""


@pytest.mark.parametrize(
    ("order", "served"), [("enable first", "True True"), ("compile first", "False True")]
)
def test_in_a_fresh_process(order, served):
    process = run_python(FRESH_PROCESS, order)
    assert process.stdout.split() == served.split(), process.stderr


def test_in_whole_model_mode_inductor_keeps_its_element_wise_code():
    sigmoid = torch.compiler.disable(lambda x: x.sigmoid())

    def function(x):
        return (sigmoid(x) + 1).exp().sum(1)

    x = torch.randn(4, 9)
    expected, compiled = function(x), torch.compile(function)
    with treefold.torch.enabled(strict=True, whole_model=True):
        compiled(x)
        treefold.reset_stats()
        actual = compiled(x)
        assert treefold.stats()["served"] == {"sigmoid": 1, "sum": 1}
    torch.testing.assert_close(actual, expected)
