"""Any ordinary input gives the bits of a plain array, and few need a copy."""

import tracemalloc
import types

import numpy as np
import pytest
from host_checks import DTYPES, OPS, assert_same_bits, direct, sample, served

import treefold


def read_only(x):
    return np.broadcast_to(x, x.shape)


def unaligned(x):
    copy = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


def reversed_strides(x):
    return x[::-1, ::-1].copy()[::-1, ::-1]


def stepped(x):
    return np.repeat(x, 3, axis=1)[:, ::3]


def subclass(x):
    return x.view(np.recarray)


def byte_swapped(x):
    return x.astype(x.dtype.newbyteorder())


def packed_field(x):
    records = np.empty(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


def buffer(x):
    return memoryview(x)


IN_PLACE = [read_only, unaligned, reversed_strides, stepped, subclass, np.asfortranarray]


@pytest.mark.parametrize("disguise", [*IN_PLACE, byte_swapped, packed_field])
@pytest.mark.parametrize("op", OPS)
def test_memory_layouts(op, disguise):
    for dtype in sorted(set(DTYPES) - ({"bfloat16"} if disguise is byte_swapped else set())):
        x = sample((6, 37), dtype)
        for axis in (None, 0, 1):
            with served(op):
                results = direct(op, disguise(x), axis=axis)
            assert_same_bits(results, direct(op, x, axis=axis))


class Foreign:
    """A tensor that offers DLPack and the Array API's namespace, and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=Foreign, empty=np.empty)


def peak_bytes(call):
    call()  # Imports what it needs.
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("disguise", [*IN_PLACE, buffer, Foreign])
def test_no_copy(disguise):
    x = sample((512, 512))
    disguised = disguise(x)
    assert peak_bytes(x.copy) >= x.nbytes  # A copy would be seen.
    with served("sum"):
        assert peak_bytes(lambda: treefold.sum(disguised, axis=0)) < x.nbytes // 100


@pytest.mark.parametrize("given", ["float16", "bfloat16", "float64", "int8"])
@pytest.mark.parametrize("op", ["sum", "var", "logsumexp"])
def test_dtype_needs_no_copy(op, given):
    x = sample((512, 512)).astype(given)
    with served(op):
        assert peak_bytes(lambda: direct(op, x, dtype=np.float32)) < x.nbytes // 100


@pytest.mark.parametrize(
    ("op", "others"),
    [("entropy", ()), ("cross_entropy", (np.arange(8),)), ("vecdot", (np.ones(32_768),))],
)
def test_fused_ops_make_no_array_of_the_input_s_size(op, others):
    x = sample((8, 32_768), "bfloat16")
    with served(op):
        assert peak_bytes(lambda: getattr(treefold, op)(x, *others)) < x.nbytes // 100


def test_a_dlpack_tensor_is_answered_in_its_own_library():
    x, out = sample((3, 4)), Foreign(np.zeros(3))
    with served("sum"):
        result = treefold.sum(Foreign(x), axis=1)
        assert treefold.sum(Foreign(x), axis=1, dtype=np.float64, out=out) is out
    assert_same_bits(result.array, treefold.sum(x, axis=1))
    assert_same_bits(out.array, treefold.sum(x, axis=1, dtype=np.float64))


def test_every_input_may_be_a_dlpack_tensor():
    x, labels = sample((3, 4)), np.array([0, -100, 3])
    with served("cross_entropy", "rms_norm"):
        loss = treefold.cross_entropy(Foreign(x), Foreign(labels))
        normalized = treefold.rms_norm(x, Foreign(x[0]))
    assert_same_bits(loss.array, treefold.cross_entropy(x, labels))
    assert_same_bits(normalized, treefold.rms_norm(x, x[0]))


@pytest.mark.parametrize("disguise", [*IN_PLACE, byte_swapped, packed_field])
def test_memory_layouts_of_further_inputs_and_of_out(disguise):
    x, weight, labels = sample((3, 6, 37)), sample((6, 37), seed=1), np.arange(18).reshape(3, 6)
    for op, other in [("vecdot", weight), ("layer_norm", weight), ("cross_entropy", labels)]:
        with served(op):
            result = getattr(treefold, op)(x, disguise(other))
        assert_same_bits(result, getattr(treefold, op)(x, other))
    if disguise is not read_only:
        out = disguise(np.zeros_like(weight))
        assert treefold.var(x, axis=0, out=out) is out
        assert_same_bits(np.asarray(out, np.float32), treefold.var(x, axis=0))


def test_memory_maps(tmp_path):
    x, path = sample((512, 512)), tmp_path / "x"
    path.write_bytes(b"\0" + x.tobytes())
    mapped, writable = (np.memmap(path, x.dtype, mode, 1, x.shape) for mode in ("r", "r+"))
    with served("sum", "softmax"):
        assert_same_bits(treefold.sum(mapped), treefold.sum(x))
        assert peak_bytes(lambda: treefold.sum(mapped)) < x.nbytes // 100
        with pytest.raises(ValueError, match="read-only"):
            treefold.softmax(x, out=mapped)
        treefold.softmax(mapped, out=writable)
    writable.flush()
    assert path.read_bytes()[1:] == treefold.softmax(x).tobytes()


@pytest.mark.parametrize("disguise", [np.asarray, subclass])
def test_a_result_that_is_allocated_between_the_input_s_elements(disguise):
    blocks = sorted((np.full(1, 7.0) for _ in range(200)), key=lambda block: block.ctypes.data)
    first, last = blocks[0], blocks[-1]
    x = np.lib.stride_tricks.as_strided(first, (2,), (last.ctypes.data - first.ctypes.data,))
    del blocks  # NumPy will hand out their memory again.
    with served("sum"):
        total = treefold.sum(disguise(x), keepdims=True)
    assert first.ctypes.data < total.ctypes.data < last.ctypes.data
    assert total == 14


@pytest.mark.parametrize("x", [2.5, np.float32(2.5), np.array(2.5), [[1.0], [1.5]], (0.5, 2)])
def test_scalars_and_sequences(x):
    with served("sum"):
        total = treefold.sum(x)
    assert isinstance(total, np.floating)
    assert total == 2.5


def test_empty_arrays():
    x = np.zeros((3, 0))
    with served("sum", "mean", "logsumexp", "softmax", "max"):
        assert treefold.sum(x, axis=1).tolist() == [0] * 3
        assert np.isnan(treefold.mean(x, axis=1)).tolist() == [True] * 3
        assert treefold.logsumexp(x, axis=1).tolist() == [-np.inf] * 3
        assert treefold.softmax(x, axis=1).shape == (3, 0)
        assert treefold.max(x, axis=0).shape == (0,)


def test_rank_64():
    x = np.arange(6.0).reshape((2,) + (1,) * 62 + (3,))
    with served("sum"):
        assert treefold.sum(x, axis=tuple(range(63))).tolist() == [3, 5, 7]
        assert treefold.sum(x, keepdims=True).shape == (1,) * 64


def test_numpy_integers_and_bools_as_arguments():
    with served("sum"):
        assert treefold.sum(np.ones((2, 3)), axis=np.int8(-1), keepdims=np.True_).shape == (2, 1)
