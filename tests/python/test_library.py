"""Importing, settings and the command line."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from host_checks import (
    DIRECT_OPS,
    DTYPES,
    OPS,
    REDUCTIONS,
    assert_same_bits,
    direct,
    run_python,
    sample,
    served,
)

import treefold


def test_import_loads_no_framework_and_starts_no_thread():
    program = """
        import os, sys, treefold
        print({"numpy", "torch", "jax", "cupy"} & set(sys.modules))
        print(len(os.listdir("/proc/self/task")))
    """
    assert run_python(program).stdout == "set()\n1\n"


def test_nothing_is_loaded_from_outside_the_package():
    maps = run_python("import treefold; print(open('/proc/self/maps').read())").stdout
    names = {Path(path).name for path in re.findall(r"/\S*(?:absl|hwy)\S*", maps)}
    assert names
    assert names <= {path.name for path in Path(treefold.__file__).with_name("lib").iterdir()}


def test_every_reduction_has_kernels_for_every_float_dtype():
    kernels = set(treefold.kernels())
    assert {(op, dtype, "cpu") for op in REDUCTIONS for dtype in DTYPES} <= kernels
    assert {
        name for name in treefold.__all__ if "_ops" in getattr(treefold, name).__module__
    } == set(DIRECT_OPS)


def test_stats_count_served_calls_until_reset():
    treefold.reset_stats()
    for op in ("sum", "sum", "max"):
        direct(op, np.ones(3))
    with pytest.raises(ValueError, match="no elements"):
        treefold.max([])
    assert treefold.stats() == {"served": {"sum": 2, "max": 1}, "declined": {}}
    treefold.reset_stats()
    assert treefold.stats() == {"served": {}, "declined": {}}


def sum_on_target(target):
    program = """
        import numpy, treefold
        x = numpy.random.default_rng(0).standard_normal(10_001, "float32")
        print(treefold.cpu_target(), treefold.logsumexp(x).tobytes().hex())
    """
    return run_python(program, env={**os.environ, "TREEFOLD_CPU_TARGET": target})


def test_the_environment_picks_a_cpu_target():
    names, bits = zip(
        *(sum_on_target(t).stdout.split() for t in treefold.cpu_targets()), strict=True
    )
    assert list(names) == treefold.cpu_targets()
    assert len(set(bits)) == 1


def test_a_bad_cpu_target_is_named_beside_the_good_ones():
    message = sum_on_target("abacus").stderr.splitlines()[-1]
    assert message.startswith("ValueError")
    assert all(
        word in message for word in ["TREEFOLD_CPU_TARGET", "abacus", *treefold.cpu_targets()]
    )


@pytest.mark.parametrize("op", OPS)
def test_thread_count_changes_no_bit(op):
    x = sample((3, 100_003))
    before = treefold.get_num_threads()
    expected = direct(op, x, axis=1)
    try:
        for count in (1, 3):
            treefold.set_num_threads(count)
            assert treefold.get_num_threads() == count
            with served(op):
                assert_same_bits(direct(op, x, axis=1), expected)
    finally:
        treefold.set_num_threads(before)


def test_a_bad_thread_count():
    with pytest.raises(ValueError, match="0"):
        treefold.set_num_threads(0)


def test_calls_keep_no_reference():
    x, out = np.ones((2, 3)), np.empty(2)
    before = sys.getrefcount(x), sys.getrefcount(out)
    with served("sum", "max_with_index"):
        treefold.max_with_index(x, axis=1)
        treefold.sum(x, axis=1, out=out)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == before


def test_info_lists_the_targets_and_the_ops():
    report = subprocess.check_output([sys.executable, "-m", "treefold", "info"], text=True)
    assert all(word in report for word in [treefold.__version__, *treefold.cpu_targets(), *OPS])
    assert {"torch", "onnxruntime", "jax", "norm_weight_backward"} <= set(report.split())
