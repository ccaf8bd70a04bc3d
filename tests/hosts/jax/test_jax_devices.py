"""GPUs that treefold cannot serve, behind a stand-in driver. JAX lowers for them without one."""

import json
import os
from pathlib import Path

import pytest
from host_checks import run_python

import treefold

HAS_CUDA = any(device == "cuda" for _, _, device in treefold.kernels())

PROGRAM = """
    import json, sys, warnings
    import jax, numpy as np, treefold.jax

    def lowered(function):
        return jax.jit(function).trace(x).lower(lowering_platforms=("cuda",)).as_text()

    def program(x):
        return x.sum(1), x.max(), x.min(0)

    x = np.ones((8, 128), "float32")
    stock = lowered(program)
    seen = {}
    with warnings.catch_warnings(record=True) as caught, treefold.jax.enabled(strict=True):
        warnings.simplefilter("always")
        jax.block_until_ready(jax.jit(program)(x))
        seen["on the CPU"] = sorted(treefold.stats()["served"]), len(caught)
        print("lowering for CUDA", file=sys.stderr, flush=True)
        seen["is stock"] = lowered(program) == stock
        lowered(lambda x: x.prod())
    seen["warnings"] = [str(each.message) for each in caught]
    seen["declined"] = treefold.stats()["declined"]
    try:
        lowered(treefold.jax.softmax)
    except NotImplementedError as error:
        seen["error"] = str(error)
    print(json.dumps(seen))
"""

LEAST_ARCH = os.environ.get("CUDA_ARCHS", "80").partition(",")[0]
# A CPU-only build has one obstacle, whatever the machine has.
UNSERVED = [
    ("12080", "90", "supports CUDA 12.8, and this build of treefold needs 13.0; update the driver"),
    ("13000", "75", f"no kernels for sm_75; use a GPU of sm_{LEAST_ARCH} or later"),
]
if not HAS_CUDA:
    UNSERVED = [("13000", "90", "no CUDA kernels; install it again with TREEFOLD_CUDA=1")]


def run_on(version, gpu):
    env = os.environ | {
        "JAX_PLATFORMS": "cpu",
        "LD_LIBRARY_PATH": str(Path(os.environ["STAND_IN_DRIVER"]).absolute().parent),
        "STAND_IN_VERSION": version,
        "STAND_IN_GPU": gpu,
    }
    result = run_python(PROGRAM, env=env)
    assert result.returncode == 0, result.stderr
    seen = json.loads(result.stdout)
    assert seen["on the CPU"] == [["max", "min", "sum"], 0]
    # A child that is forked after cuInit cannot use CUDA.
    before, _, after = result.stderr.partition("lowering for CUDA")
    assert "cuInit" not in before
    assert HAS_CUDA or "cuInit" not in after
    return seen


@pytest.mark.parametrize(("version", "gpu", "obstacle"), UNSERVED)
def test_a_gpu_that_cannot_be_served_is_left_to_xla_with_one_warning(version, gpu, obstacle):
    seen = run_on(version, gpu)
    (warning,) = seen["warnings"]
    assert (seen["is stock"], seen["declined"]) == (True, {})
    assert obstacle in warning
    assert obstacle in seen["error"]


def test_a_recent_gpu_is_taken_over_if_the_build_has_kernels():
    seen = run_on("13000", "90")
    assert [seen["is stock"], bool(seen["warnings"]), "error" in seen] == [not HAS_CUDA] * 3
