import numpy as np
import pytest

import treefold
from treefold.bench.cases import FAMILIES, LAYOUTS, SWEEPS, draw_cases
from treefold.bench.devices import Cpu
from treefold.bench.ops import OPS


def test_every_op_of_the_registry_can_be_raced():
    assert set(OPS) == {op for op, _, _ in treefold.kernels()}


def test_a_shape_depends_on_the_seed_and_not_on_the_other_families():
    rows = [case for case in draw_cases(families=FAMILIES, seed=1) if case.family == "rows"]
    assert rows == draw_cases(families=["rows"], seed=1)
    assert rows[0].input.shape != draw_cases(families=["rows"], seed=2)[0].input.shape


def test_gpu_inputs_overflow_its_cache_except_the_tiny():
    for case in draw_cases(families=[*FAMILIES, *SWEEPS], gpu_sizes=True):
        assert (case.input.nbytes >= 256 << 20) == (case.family != "tiny")


def test_layouts_have_their_strides():
    cases = draw_cases(
        families=["channel-statistics"], ops=["sum"], dtypes=["float32"], layouts=LAYOUTS
    )
    x = {case.input.layout: Cpu().input(case.input) for case in cases}
    assert {view.shape for view in x.values()} == {cases[0].input.shape}
    assert x["contiguous"].flags.c_contiguous
    assert x["contiguous"].ctypes.data % 64 == 0
    assert x["transposed"].flags.f_contiguous
    assert x["channels-last"].transpose(0, 2, 3, 1).flags.c_contiguous
    assert x["sliced"].strides[-2:] == (4 * (x["sliced"].shape[-1] + 2), 4)
    assert x["stepped"].strides == tuple(2 * stride for stride in x["contiguous"].strides)


def logits(family, values):
    (case,) = draw_cases(families=[family], ops=["softmax"], dtypes=["float32"], values=[values])
    return Cpu().input(case.input)


def test_masks_hide_about_half_and_never_a_whole_row():
    x = logits("very-short-rows", "masked")
    assert np.isinf(x[:, 1:]).mean() == pytest.approx(0.5, abs=0.01)
    assert np.isfinite(x).any(axis=1).all()


def test_most_underflowing_logits_underflow():
    x = logits("rows", "underflowing")
    assert (np.exp(x - x.max(axis=1, keepdims=True)) == 0).mean() > 0.5
