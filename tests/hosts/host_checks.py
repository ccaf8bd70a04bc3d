"""What the tests of every interface share. It needs NumPy alone."""

import contextlib
import doctest
import subprocess
import sys
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np

import treefold
from treefold._catalog import OPS as CATALOG

CXX = str(Path(sys.base_prefix, "bin/g++"))  # The toolchain's.
DIRECT_OPS = sorted({op for op, _, _ in treefold.kernels()} & set(treefold.__all__))
MAPS = [op for op in DIRECT_OPS if CATALOG[op].is_map]
REDUCTIONS = sorted(set(DIRECT_OPS) - set(MAPS))
# The reductions that take one array.
OPS = sorted(set(REDUCTIONS) - {"vecdot", "cross_entropy", "layer_norm", "rms_norm"})
ONE_AXIS_OPS = ["argmax", "argmin", "max_with_index", "min_with_index", "nanargmax", "nanargmin"]
ELEMENT_OPS = ["log_softmax", "softmax"]
DTYPES = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float32": np.float32,
    "float64": np.float64,
}


def sample(shape, dtype="float32", seed=0):
    """Values whose sum depends on the order of its additions."""
    return np.asarray(3 * np.random.default_rng(seed).standard_normal(shape)).astype(DTYPES[dtype])


def map_inputs(op, shape, dtype="float32"):
    """Different values for each input of a map, inside its domain."""
    arrays = [sample(shape, "float64", seed) for seed in range(CATALOG[op].num_inputs)]
    if np.isnan(getattr(treefold, op)(*[np.float32(-2.5)] * len(arrays))):
        arrays = [abs(x) + 0.25 for x in arrays]
    return [np.asarray(x).astype(DTYPES[dtype]) for x in arrays]


def as_tuple(result):
    return tuple(result) if isinstance(result, tuple) else (result,)


def direct(op, x, **arguments):
    """The results of a direct call, always as a tuple."""
    return as_tuple(getattr(treefold, op)(x, **arguments))


@contextlib.contextmanager
def served(*ops):
    """Proves that treefold served each of `ops` in the block, and declined nothing."""
    treefold.reset_stats()
    yield
    stats = treefold.stats()
    assert stats["declined"] == {}
    assert set(ops) <= set(stats["served"])


def assert_same_bits(actual, expected):
    for ours, theirs in zip(as_tuple(actual), as_tuple(expected), strict=True):
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        bits = f"u{ours.itemsize}"
        np.testing.assert_array_equal(ours.view(bits), theirs.view(bits))


def run_python(program, *arguments, env=None):
    """Runs a program in a fresh interpreter."""
    command = [sys.executable, "-c", textwrap.dedent(program), *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=env, check=False)


def inductor_environment(cache):
    """For torch.compile: that cache, the toolchain's compiler, and scalar C++, which is soonest."""
    return {
        "TORCHINDUCTOR_CACHE_DIR": str(cache),
        "CXX": CXX,
        "TORCHINDUCTOR_VEC_ISA_OK": "0",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "CI": "true",  # Makes Inductor refuse an operator that it has no plan for.
    }


def public_functions(module):
    return list(filter(callable, (getattr(module, name) for name in module.__all__)))


def run_example(documented, names):
    """Checks the example that a docstring must have. Returns `names`, with those that it adds."""
    parser, runner = doctest.DocTestParser(), doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    example = parser.get_doctest(documented.__doc__, names, documented.__name__, None, None)
    assert example.examples, f"{documented.__name__} has no example"
    assert runner.run(example, clear_globs=False).failed == 0
    return example.globs
