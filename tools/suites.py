"""The arguments of `bazel test` for each of ./dev's ways to test."""

from tools import toolchain

# The one with the most code of its own: clusters and prefetches.
ONE_CUDA_ARCH = "90"
SANITIZERS = ["//tests/sanitizers:address", "//tests/sanitizers:thread"]

_ON_OLDEST_HOSTS = [
    "//tests/hosts:compile_test",
    "//tests/hosts:jax_test",
    "//tests/hosts:onnxruntime_test",
    "//tests/hosts:together_test",
    "//tests/hosts:torch_test",
    "//tests/python:python_test",
]
_NO_TIME_LIMIT = "--test_timeout=86400"


def one_op(op: str, cpu_target: str) -> list[str]:
    """Its conformance tests, on the CPU and in the emulator. nvcc compiles it too."""
    return [
        f"--//:cpu_target={cpu_target}",
        f"--//:cuda_archs={ONE_CUDA_ARCH}",
        f"--test_filter=*/{op}__*",
        "//tests/conformance:cpu_test",
        "//tests/cuda:emulated_h100_test",
    ]


def full() -> list[list[str]]:
    """Several runs, which together leave nothing out."""
    oldest = toolchain.virtualenv("oldest") / "bin/python"
    return [
        ["--test_env=TREEFOLD_TEST_EVERYTHING=1", _NO_TIME_LIMIT, "//..."],
        SANITIZERS,
        [f"--test_env=TREEFOLD_TEST_PYTHON={oldest}", *_ON_OLDEST_HOSTS],
    ]
