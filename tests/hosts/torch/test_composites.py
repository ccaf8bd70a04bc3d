"""Whatever watches a program sees the operators that it sees on stock."""

import contextlib

import pytest
import torch
import torch.nn.functional as F
from host_checks import assert_same_bits, run_python, served
from test_switch_among_threads import disabled_beside_another_caller
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint
from torch_checks import (
    leaf,
    outcome_of,
    plugin_serves,
    to_numpy,
    with_gradients,
)

import treefold.torch
from treefold import _torch_plugin
from treefold.torch._eager import above_autograd, fused

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

# Functions of a [3, 8] tensor and one of [8], by the op that serves them.
FUNCTIONS = {
    "rms_norm": lambda x, w: F.rms_norm(x, [8], w),
    "nanmean": lambda x, w: (x * w).nanmean(1),
    "vecdot": lambda x, w: torch.linalg.vecdot(x, w),
    "cross_entropy": lambda x, w: F.cross_entropy(x * w, torch.arange(3, device=x.device)),
    "soft_cross_entropy": lambda x, w: F.cross_entropy(x, w.expand(3, 8), label_smoothing=0.1),
    "logsumexp": lambda x, w: (x * w).logsumexp(1),
    "std": lambda x, w: (x * w).std(1),
    "prod": lambda x, w: (x * w).prod(1),
}
every_function = pytest.mark.parametrize("op", FUNCTIONS)


def leaves(device, dtype="float32"):
    return leaf(device, (3, 8), dtype), leaf(device, (8,), dtype, seed=1)


def constants(device, dtype="float32"):
    return tuple(x.detach() for x in leaves(device, dtype))


class Module(torch.nn.Module):
    def forward(self, x, w):
        return [function(x, w) for function in FUNCTIONS.values()]


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operators = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.operators.append(operator)
        return operator(*args, **kwargs or {})


def with_backward(x, w):
    return torch.autograd.grad(sum(y.sum() for y in Module()(x, w)), (x, w))


def recorded(function, *inputs):
    with Recorder() as recorder:
        function(*inputs)
    return recorder.operators


def operators_in(module):
    return [node.target for node in module.graph.nodes if node.op == "call_function"]


def in_inference_mode(trace):
    return torch.inference_mode()(trace)


def exported(inputs):
    return torch.export.export(Module(), inputs)


def captured_by_aot_autograd(inputs):
    from torch._dynamo.backends.common import aot_autograd

    seen = []
    backend = aot_autograd(fw_compiler=lambda graph, _: seen.append(operators_in(graph)) or graph)
    torch.compiler.reset()
    torch.compile(Module(), backend=backend, fullgraph=True)(*inputs)
    return seen


def kinds_in_jit_trace(inputs):
    graph = torch.jit._trace.trace(lambda x, w: tuple(Module()(x, w)), inputs).graph
    return [node.kind() for node in graph.nodes()]


TRACES = {
    "jit.trace": kinds_in_jit_trace,
    "make_fx": lambda inputs: operators_in(make_fx(with_backward)(*inputs)),
    "make_fx, symbolic": lambda inputs: operators_in(
        make_fx(Module(), tracing_mode="symbolic")(*inputs)
    ),
    "make_fx, inference": in_inference_mode(
        lambda inputs: operators_in(make_fx(Module())(*inputs))
    ),
    "export": lambda inputs: operators_in(exported(inputs)),
    "Core ATen": lambda inputs: operators_in(exported(inputs).run_decompositions()),
    "AOTAutograd, inference": in_inference_mode(captured_by_aot_autograd),
    "mode": lambda inputs: recorded(with_backward, *inputs),
    "mode, inference": in_inference_mode(lambda inputs: recorded(Module(), *inputs)),
}


@pytest.mark.parametrize("trace", TRACES)
def test_a_trace_is_stock_s(trace, device):
    expected = TRACES[trace](leaves(device))
    assert expected
    with treefold.torch.enabled(strict=True):
        assert TRACES[trace](leaves(device)) == expected
    with disabled_beside_another_caller():
        assert TRACES[trace](leaves(device)) == expected


def test_no_composite_gains_a_kernel_for_a_device():
    names = {
        f"aten::{overload}"
        for overload in _torch_plugin.stock_operators(_torch_plugin.Mode.DEFAULT)
    }
    names.update(f"aten::{overload}" for overload in [*above_autograd.SERVERS, *fused.PRIVATE])
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    implicit = "CompositeImplicitAutograd"
    composites = [n for n in names if torch._C._dispatch_has_kernel(n) and has_kernel(n, implicit)]
    assert {"aten::rms_norm", "aten::_fused_rms_norm", "aten::nanmean"} < set(composites)
    with treefold.torch.enabled():
        assert [name for name in composites if has_kernel(name, "CPU")] == []


def jvp_of(function, x, w):
    return torch.func.jvp(function, (x.detach(), w.detach()), (x.detach(), w.detach()))


def forward_over_reverse(function, x, w):
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, x.detach().cos())
        (gradient,) = torch.autograd.grad(function(dual, w).square().sum(), dual)
        return tuple(forward_ad.unpack_dual(gradient))


def dual_upstream(function, x, w):
    y = function(x, w)
    with forward_ad.dual_level():
        upstream = forward_ad.make_dual(torch.ones_like(y), torch.ones_like(y) * 2)
        return tuple(forward_ad.unpack_dual(torch.autograd.grad(y, x, upstream)[0]))


def batched_upstream(function, x, w):
    return torch.autograd.functional.jacobian(function, (x, w), vectorize=True)


def of_subclass(function, x, w):
    results = with_gradients(function, TwoTensor(x.detach(), -x.detach()).requires_grad_(), w)
    return results[0].a, results[0].b, results[1].a, results[1].b


def backward_in_a_mode(function, x, w):
    y = function(x, w).sum()
    with Recorder() as recorder:
        gradients = torch.autograd.grad(y, (x, w))
    assert {operator.namespace for operator in recorder.operators} == {"aten"}
    return gradients


@every_function
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    "use",
    [
        jvp_of,
        forward_over_reverse,
        dual_upstream,
        batched_upstream,
        of_subclass,
        backward_in_a_mode,
    ],
)
def test_what_works_on_stock_works(use, op, dtype, device):
    stock = use(FUNCTIONS[op], *leaves(device, dtype))
    exact = use(FUNCTIONS[op], *(x.double() for x in leaves(device, dtype)))
    with treefold.torch.enabled(strict=True):
        ours = use(FUNCTIONS[op], *leaves(device, dtype))
    for actual, theirs, truth in zip(ours, stock, exact, strict=True):
        assert (actual.dtype, actual.shape) == (theirs.dtype, theirs.shape)
        rounding = 4 * torch.finfo(actual.dtype).eps * truth.norm()
        assert (actual - truth).norm() <= 2 * (theirs - truth).norm() + rounding


def test_masked_and_nested_tensors(device):
    x, w = constants(device)
    calls = [
        lambda: F.rms_norm(torch.masked.masked_tensor(x, x == x), [8]).get_data(),
        lambda: F.rms_norm(torch.nested.nested_tensor([x, x[1:]], layout=torch.jagged), [8], w)[1],
    ]
    for mode in (contextlib.nullcontext, torch.inference_mode):
        with mode():
            expected = [outcome_of(call) for call in calls]
            with treefold.torch.enabled(strict=True):
                actual = [outcome_of(call) for call in calls]
        for ours, theirs in zip(actual, expected, strict=True):
            if isinstance(theirs, Exception):
                assert (mode, repr(ours)) == (torch.inference_mode, repr(theirs))
            else:
                torch.testing.assert_close(ours, theirs)


def test_distributed_tensors():
    program = """
        import torch, torch.distributed as dist, torch.nn.functional as F, treefold.torch
        from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh

        dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
        mesh = init_device_mesh("cpu", (1,))

        def step():
            torch.manual_seed(0)
            x = distribute_tensor(torch.randn(4, 8), mesh, [Shard(0)]).requires_grad_()
            y = F.rms_norm(x, [8])
            loss = F.cross_entropy(y, distribute_tensor(torch.arange(4), mesh, [Shard(0)]))
            (loss + torch.linalg.vecdot(x, y).mean()).backward()
            return x.grad.full_tensor()

        expected = step()
        with treefold.torch.enabled(strict=True):
            torch.testing.assert_close(step(), expected)
        print("log_softmax" in treefold.stats()["served"])
        dist.destroy_process_group()
    """
    result = run_python(program)
    assert result.stdout.endswith("True\n"), result.stderr


def checkpointed(op, inputs):
    return checkpoint(FUNCTIONS[op], *inputs, use_reentrant=False)


@every_function
def test_checkpoints_and_the_need_for_a_gradient_change_no_bit(op, device):
    inputs = leaves(device, "bfloat16")
    with plugin_serves(op):
        expected = to_numpy(with_gradients(FUNCTIONS[op], *inputs))
        actual = to_numpy(with_gradients(lambda *inputs: checkpointed(op, inputs), *inputs))
        assert_same_bits(actual, expected)
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                assert_same_bits(to_numpy(FUNCTIONS[op](*inputs)), expected[:1])


@every_function
@pytest.mark.parametrize("run", [checkpointed, lambda op, inputs: FUNCTIONS[op](*inputs)])
def test_a_switch_between_the_passes(run, op, device):
    inputs = leaves(device)

    def backward(y):
        return torch.autograd.grad(y.sum(), inputs)

    expected, y = backward(run(op, inputs)), run(op, inputs)
    with plugin_serves():
        torch.testing.assert_close(backward(y), expected)
    with plugin_serves(op):
        y = run(op, inputs)
    torch.testing.assert_close(backward(y), expected)
    with served():
        FUNCTIONS[op](*inputs)
    assert treefold.stats()["served"] == {}


@every_function
def test_a_dispatch_mode_around_one_pass_of_a_checkpoint(op, device):
    inputs = leaves(device)

    def gradients(first, second):
        with first():
            y = checkpointed(op, inputs)
        with second():
            return torch.autograd.grad(y.sum(), inputs)

    expected = gradients(Recorder, Recorder)
    with plugin_serves(op):
        torch.testing.assert_close(gradients(Recorder, contextlib.nullcontext), expected)
        torch.testing.assert_close(gradients(contextlib.nullcontext, Recorder), expected)


def test_the_kernels_leave_once_no_checkpoint_needs_them():
    def is_installed():
        return torch._C._dispatch_has_kernel_for_dispatch_key("aten::rms_norm", "AutogradCPU")

    with plugin_serves("rms_norm"):
        y = checkpointed("rms_norm", leaves("cpu"))
    assert is_installed()
    del y
    treefold.torch.disable()
    assert not is_installed()


@pytest.mark.parametrize("op", ["rms_norm", "vecdot", "soft_cross_entropy"])
def test_an_input_that_stock_does_not_save_may_change_before_the_backward_pass(op):
    def gradient(change):
        x, w = leaves("cpu", "bfloat16")
        hidden = x * 2
        y = FUNCTIONS[op](hidden, w.detach())
        hidden += change
        return torch.autograd.grad(y.sum(), x)[0]

    assert torch.equal(gradient(5), gradient(0))
    with plugin_serves(op):
        assert torch.equal(gradient(5), gradient(0))


def test_dynamo_compiles_none_of_the_plugin_s_own_code():
    graphs = []
    uncompiled = torch.compiler.disable(with_backward, recursive=False)
    torch.compiler.reset()
    step = torch.compile(
        lambda *inputs: uncompiled(*inputs), backend=lambda graph, _: graphs.append(graph) or graph
    )
    with plugin_serves("norm_backward"):
        step(*leaves("cpu"))
    traces = [node.stack_trace or "" for graph in graphs for node in graph.graph.nodes]
    assert not [trace for trace in traces if "_eager" in trace]
