"""torch's streams and graphs."""

import pytest
import torch
from host_checks import assert_same_bits, direct, sample, served
from torch_checks import TORCH_OPS, plugin_serves, to_numpy, to_torch

import treefold

# Rows that are split over the grid, which takes scratch; short rows; and columns.
CASES = [((2, 300_001), 1), ((500, 33), 1), ((3000, 70), 0)]

# About 25 ms, which is far longer than the calls behind it take to enqueue.
DELAY_CYCLES = 50_000_000

INTERFACES = {
    "plugin": lambda op, x, axis: TORCH_OPS[op](x, axis),
    "direct": lambda op, x, axis: direct(op, x, axis=axis),
}
either_interface = pytest.mark.parametrize("call", INTERFACES.values(), ids=list(INTERFACES))


def call_every_op(call, x, axis):
    return {op: call(op, x, axis) for op in TORCH_OPS}


def assert_cpu_bits(results, array, axis):
    for op, result in results.items():
        assert_same_bits(to_numpy(result), direct(op, array, axis=axis))


@either_interface
@pytest.mark.parametrize(("shape", "axis"), CASES)
def test_graph_capture_and_replay(call, shape, axis):
    x = to_torch(sample(shape), "cuda")
    graph = torch.cuda.CUDAGraph()
    with plugin_serves(*TORCH_OPS):
        call_every_op(call, x, axis)  # Loads the kernels, as any capture needs.
        with torch.cuda.graph(graph):
            results = call_every_op(call, x, axis)
    for seed in (1, 2):
        array = sample(shape, seed=seed)
        x.copy_(torch.from_numpy(array))
        graph.replay()
        assert_cpu_bits(results, array, axis)


@either_interface
@pytest.mark.parametrize(("shape", "axis"), CASES)
def test_two_streams_at_once(call, shape, axis):
    arrays = [sample(shape, seed=seed) for seed in (1, 2)]
    sources = [to_torch(array, "cuda") for array in arrays]
    inputs = [torch.zeros_like(source) for source in sources]
    results = []
    with plugin_serves(*TORCH_OPS):
        call_every_op(call, inputs[0], axis)  # Loading a kernel may wait for the whole device.
        torch.cuda.synchronize()
        for x, source in zip(inputs, sources, strict=True):
            with torch.cuda.stream(torch.cuda.Stream()):
                # A kernel on any other stream would run early, and read zeros.
                torch.cuda._sleep(DELAY_CYCLES)
                x.copy_(source)
                results.append(call_every_op(call, x, axis))
    torch.cuda.synchronize()
    for result, array in zip(results, arrays, strict=True):
        assert_cpu_bits(result, array, axis)


@either_interface
def test_a_call_does_not_wait_for_the_gpu(call):
    x = torch.ones(2, 300_001, device="cuda")
    with plugin_serves(*TORCH_OPS):
        call_every_op(call, x, 1)  # Loads the kernels, and fills the allocator's cache.
        torch.cuda._sleep(10 * DELAY_CYCLES)
        call_every_op(call, x, 1)
        assert not torch.cuda.current_stream().query()
    torch.cuda.synchronize()


def test_a_training_step_can_be_captured():
    layers = [torch.nn.BatchNorm1d(8), torch.nn.GroupNorm(2, 8), torch.nn.LayerNorm(5)]
    model = torch.nn.Sequential(*layers, torch.nn.RMSNorm(5)).cuda()
    x, weight = to_torch(sample((6, 8, 5)), "cuda"), torch.ones(8, device="cuda")
    labels = torch.arange(30, device="cuda").reshape(6, 5) % 8

    def step():
        loss = torch.nn.functional.cross_entropy(model(x), labels, weight)
        return torch.autograd.grad(loss, list(model.parameters()))

    graph = torch.cuda.CUDAGraph()
    with plugin_serves("batch_norm", "rms_norm", "norm_backward", "cross_entropy"):
        step()
        with torch.cuda.graph(graph):
            results = step()
        x.copy_(torch.from_numpy(sample(x.shape, seed=1)))
        graph.replay()
        assert_same_bits(to_numpy(results), to_numpy(step()))


def test_out_on_another_device_is_refused():
    x, out = torch.ones(2, 3, device="cuda"), torch.zeros(2)
    with served(), pytest.raises(ValueError, match="must be on cuda"):
        treefold.sum(x, axis=1, out=out)
    with plugin_serves(), pytest.raises(RuntimeError, match="device"):
        torch.sum(x, 1, out=out)
    assert out.tolist() == [0, 0]
