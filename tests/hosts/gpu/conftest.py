"""Runs the host tests on CUDA: `pytest tests/hosts/gpu`, with the rest of tests/hosts beside it.

With TREEFOLD_TEST_DEVICE=cpu, those that can run without a GPU do so, as a rehearsal.
"""

import os

import pytest

# JAX would otherwise take most of the GPU's memory from torch and CuPy.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

DEVICE = os.environ.get("TREEFOLD_TEST_DEVICE", "cuda")
collect_ignore = [] if DEVICE == "cuda" else ["test_cupy_arrays.py", "test_streams.py"]


@pytest.fixture(scope="session")
def device():
    return DEVICE
