"""Calls in each host leave the floating-point mode and the memory in use as they were."""

import jax
import numpy as np
import pytest
import torch
from host_checks import assert_same_bits, sample, served
from interfaces import each_interface, in_jax, in_onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
from ort_checks import Graph, session
from process_checks import assert_memory_is_flat, failing, odd_float_mode

import treefold.jax
import treefold.torch


@each_interface
@pytest.mark.parametrize("length", [10, 200_000])
def test_the_floating_point_mode_stays_and_changes_no_bit(interface, length):
    x = sample((2, length)) * np.float32([[1], [2.0**-140]])
    expected = treefold.sum(x, axis=1)
    with interface("sum", x) as sums:
        sums(x)  # The host's threads would inherit the mode, and keep it.
        with served("sum"), odd_float_mode():
            actual = sums(x)
    assert_same_bits(actual, expected)


def test_a_million_torch_calls_with_flat_memory():
    with treefold.torch.enabled(strict=True), served("sum"):
        assert_memory_is_flat(torch.ones(8).sum, 1_000_000)


ROWS = torch.ones(2, 4)
WEIGHT = torch.ones(4, requires_grad=True)
TORCH_CALLS = {
    "through Python": lambda: ROWS.var([0, 1], correction=0),
    "composite": lambda: ROWS.nanmean(1),
    "out": lambda: torch.max(ROWS, 1, out=(torch.empty(0), torch.empty(0, dtype=torch.int64))),
    "backward": lambda: torch.layer_norm(ROWS, [4], WEIGHT).softmax(1).sum().backward(),
    "direct backward": lambda: treefold.layer_norm(ROWS, WEIGHT).backward(ROWS),
    "declined": lambda: ROWS.norm(3),
    "invalid": failing(IndexError, lambda: ROWS.sum(2)),
    "invalid, through Python": failing(IndexError, lambda: ROWS.var(2)),
    "invalid direct call": failing(ValueError, lambda: treefold.sum(ROWS, axis=(0, 0))),
}


@pytest.mark.parametrize("way", TORCH_CALLS)
def test_torch_s_other_ways_with_flat_memory(way):
    with treefold.torch.enabled():
        assert_memory_is_flat(TORCH_CALLS[way], 2000)


def test_torch_s_strict_refusals_with_flat_memory():
    out = torch.empty(2)
    refused = failing(RuntimeError, lambda: torch.linalg.vector_norm(ROWS, 3, 1, out=out))
    with treefold.torch.enabled(strict=True):
        assert_memory_is_flat(refused, 2000)


@pytest.mark.parametrize("interface", [in_jax, in_onnxruntime])
def test_other_hosts_with_flat_memory(interface):
    x = sample((2, 4))
    with interface("sum", x) as sums, served("sum"):
        assert_memory_is_flat(lambda: sums(x), 30_000)


def test_direct_calls_on_jax_arrays_with_flat_memory():
    x = jax.numpy.ones((2, 4))
    with served("sum"):
        assert_memory_is_flat(lambda: treefold.sum(x, axis=1), 3000)


def test_onnxruntime_s_errors_with_flat_memory():
    graph = Graph()
    ours = session(graph.model(graph.Softmax(graph.input(sample(4), shape=None), axis=2)))
    invalid = failing(InvalidArgument, lambda: ours.run(None, graph.feeds))
    assert_memory_is_flat(invalid, 2000)
