import numpy as np
import pytest

import treefold
from treefold._catalog import OPS as CATALOG
from treefold.bench.cases import LAYOUTS, draw_cases
from treefold.bench.devices import Cpu
from treefold.bench.families import FAMILIES, SHAPES, SWEEPS
from treefold.bench.grids import GRIDS, draw_grids, grid_of
from treefold.bench.operands import Operands
from treefold.bench.ops import OPS


def test_every_direct_reduction_can_be_raced():
    functions = {op for op in treefold.__all__ if op in CATALOG and not CATALOG[op].is_map}
    assert functions <= {name for name, op in OPS.items() if op.direct}


def test_the_headline_grid_is_the_default():
    cases = draw_grids(["headline"])
    assert cases == draw_cases()
    assert {case.family for case in cases} == set(SHAPES)
    assert len(cases) == 186


def test_the_grids_cover_every_op_and_family_and_share_no_case():
    cases = draw_grids(["headline", "wide", "programs", "maps"])
    assert {case.op for case in cases} == set(OPS)
    assert {case.family for case in cases} == set(FAMILIES)
    for name in GRIDS:
        assert {grid_of(case) for case in draw_grids([name])} == {name}


def test_a_shape_depends_on_the_seed_and_not_on_the_other_families():
    rows = [case for case in draw_cases(families=FAMILIES, seed=1) if case.family == "rows"]
    assert rows == draw_cases(families=["rows"], seed=1)
    assert rows[0].input.shape != draw_cases(families=["rows"], seed=2)[0].input.shape


def test_gpu_inputs_overflow_its_cache_except_the_tiny():
    for case in draw_cases(families=[*FAMILIES, *SWEEPS], gpu_sizes=True):
        assert (case.input.nbytes >= 256 << 20) == (case.family != "tiny")


def test_a_huge_input_is_ten_large_ones():
    large, huge = draw_cases(
        families=["large-columns", "huge-columns"], ops=["sum"], dtypes=["int32"], seed=3
    )
    assert huge.input.nbytes == 10 * large.input.nbytes
    assert huge.input.row_length == 10 * large.input.row_length


def test_only_several_transposed_axes_are_out_of_order():
    cases = [case for case in draw_grids(["wide"]) if case.input.is_out_of_order]
    assert {(case.family, case.input.layout) for case in cases} == {
        ("channel-statistics", "transposed")
    }


def test_layouts_have_their_strides():
    cases = draw_cases(
        families=["channel-statistics"], ops=["sum"], dtypes=["float32"], layouts=LAYOUTS
    )
    x = {case.input.layout: Operands(Cpu()).input(case.input) for case in cases}
    assert {view.shape for view in x.values()} == {cases[0].input.shape}
    assert x["contiguous"].flags.c_contiguous
    assert x["contiguous"].ctypes.data % 64 == 0
    assert x["transposed"].flags.f_contiguous
    assert x["channels-last"].transpose(0, 2, 3, 1).flags.c_contiguous
    assert x["sliced"].strides[-2:] == (4 * (x["sliced"].shape[-1] + 2), 4)
    assert x["stepped"].strides == tuple(2 * stride for stride in x["contiguous"].strides)


def drawn(family, values="normal", op="softmax", dtype="float32"):
    (case,) = draw_cases(families=[family], ops=[op], dtypes=[dtype], values=[values])
    return Operands(Cpu()).input(case.input)


def test_masks_hide_about_half_and_never_a_whole_row():
    x = drawn("very-short-rows", "masked")
    assert np.isinf(x[:, 1:]).mean() == pytest.approx(0.5, abs=0.01)
    assert np.isfinite(x).any(axis=1).all()


def test_most_underflowing_logits_underflow():
    x = drawn("rows", "underflowing")
    assert (np.exp(x - x.max(axis=1, keepdims=True)) == 0).mean() > 0.5


def test_each_op_gets_values_that_make_it_work():
    products = drawn("vocabulary", op="prod").prod(axis=1)
    assert ((products > 0.1) & (products < 10)).all()
    assert 0.2 < drawn("rows", op="any", dtype="bool").any(axis=1).mean() < 0.8
    assert 0.2 < drawn("rows", op="all").all(axis=1).mean() < 0.8
    assert drawn("rows", op="sum", dtype="bool").mean() == pytest.approx(0.5, abs=0.01)
    assert np.isnan(drawn("rows", op="nansum")).mean() == pytest.approx(0.1, abs=0.01)
