"""Direct calls on CuPy arrays."""

import cupy
import numpy as np
import pytest
import torch
from host_checks import OPS, assert_same_bits, direct, sample, served

import treefold


def to_host(results):
    assert all(isinstance(result, cupy.ndarray) for result in results)
    return tuple(result.get() for result in results)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("op", OPS)
def test_cupy_gets_the_cpu_s_bits(op, dtype):
    array = sample((3, 100_001), dtype)
    x = cupy.asarray(array)
    for part, axis in [(np.s_[:], 1), (np.s_[:, :99], 0), (np.s_[::-1, ::-3], None)]:
        with served(op):
            results = direct(op, x[part], axis=axis)
        assert_same_bits(to_host(results), direct(op, array[part], axis=axis))


@pytest.mark.parametrize("op", ["vecdot", "cross_entropy", "layer_norm", "rms_norm"])
def test_cupy_further_inputs(op):
    array, other = sample((4, 4)), np.array([3, -100, 0, 1], np.int8)
    function = getattr(treefold, op)
    for given in (other, cupy.asarray(other)):
        with served(op):
            result = function(cupy.asarray(array), given)
        assert_same_bits(to_host([result]), function(array, other))


def test_cupy_dtype_out_and_empty_rows():
    array = sample((4, 50), "float16")
    x, out = cupy.asarray(array), cupy.empty(4, np.float32)
    with served("sum"):
        assert treefold.sum(x, axis=1, dtype=np.float32, out=out) is out
        zeros = treefold.sum(x[:, :0], axis=1)
    assert_same_bits(out.get(), treefold.sum(array, axis=1, dtype=np.float32))
    assert zeros.get().tolist() == [0] * 4


def test_cupy_softmax_in_place():
    array = sample((4, 50))
    x = cupy.asarray(array)
    with served("softmax"):
        treefold.softmax(x, axis=1, out=x)
    assert_same_bits(x.get(), treefold.softmax(array, axis=1))


def test_cupy_current_stream_orders_the_call():
    array = sample((2, 300_001))
    source, x = cupy.asarray(array), cupy.asarray(np.zeros_like(array))
    treefold.logsumexp(x, axis=1)  # Loading a kernel may wait for the whole device.
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream, served("logsumexp"):
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(50_000_000)  # A kernel on any other stream would read zeros.
        x.data.copy_from_device_async(source.data, x.nbytes, stream)
        result = treefold.logsumexp(x, axis=1)
        stream.synchronize()
    assert_same_bits(result.get(), treefold.logsumexp(array, axis=1))
