"""A GPU that treefold cannot serve is left wholly to torch.

No GPU is needed: each program stands in for torch's start of CUDA and for the driver's answers,
and then looks at the dispatcher's tables and at what is traced for fake CUDA tensors.
"""

import textwrap

import pytest
import torch
from host_checks import run_python

pytestmark = pytest.mark.skipif(not torch.version.cuda, reason="needs a CUDA build of torch")

SETUP = """
    import warnings, torch, treefold.torch
    from treefold import _devices

    warnings.showwarning = lambda message, *_: print("warning:", message)
    asked = []

    def start_cuda(*obstacles):
        _devices.cuda_obstacle = lambda index: asked.append(index) or obstacles[index]
        torch.cuda.device_count = lambda: len(obstacles)
        for call, _ in torch.cuda._queued_calls:
            if call.__module__.startswith("treefold"):
                call()

    def cuda_tables():
        names = "sum.dim_IntList var.correction rms_norm _fused_rms_norm _foreach_norm.Scalar"
        tables = "".join(torch._C._dispatch_dump_table(f"aten::{name}") for name in names.split())
        return [row for row in tables.splitlines() if row.startswith(("CUDA:", "AutogradCUDA:"))]

    def has_twin(device):
        from torch._subclasses import FakeTensorMode
        from torch.fx.experimental.proxy_tensor import make_fx
        from treefold.torch._compile import operators

        with FakeTensorMode():
            trace = make_fx(lambda x: x.sum(0), operators.swap_into({}))
            return "treefold" in trace(torch.empty(3, device=device)).code

    stock = cuda_tables()
    assert stock
"""


def output_of(program):
    result = run_python(textwrap.dedent(SETUP) + textwrap.dedent(program))
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_no_gpu_can_be_served():
    program = """
        treefold.torch.enable()
        torch.ones(3).sum()
        assert not torch.cuda.is_initialized() and _devices.cuda_obstacle.cache_info().misses == 0
        print("CPU only")
        start_cuda("too old; upgrade", "too old as well")
        for _ in range(2):
            treefold.torch.enable()
            assert cuda_tables() == stock and not has_twin("cuda:0") and has_twin("cpu")
            treefold.torch.disable()
        with treefold.torch.enabled(strict=True):  # It must see each call, to refuse it.
            assert cuda_tables() != stock
    """
    first, warning = output_of(program)
    assert first == "CPU only"
    assert warning.startswith("warning: treefold leaves this GPU")
    assert warning.endswith("too old; upgrade")


def test_one_gpu_of_two_can_be_served():
    program = """
        treefold.torch.enable()
        assert cuda_tables() == stock
        start_cuda(None, "too old; upgrade")
        assert cuda_tables() != stock and has_twin("cuda:0")
        print("first only")
        assert not has_twin("cuda:1") and not has_twin("cuda:1")

        # The way back for a declined call. CUDA's own kernel takes one dtype.
        x, weight = torch.randn(3, 8).bfloat16(), torch.randn(8)
        cuda = torch.DispatchKeySet(torch.DispatchKey.CUDA)
        forward = torch.ops.treefold.stock__fused_rms_norm.default.redispatch
        backward = torch.ops.treefold.stock__fused_rms_norm_backward.default.redispatch
        y, inverse = forward(cuda, x, [8], weight, None)
        of_x, _ = backward(cuda, y, x, [8], inverse, weight, [True, False])
        expected = torch.rms_norm(x.requires_grad_(), [8], weight)
        torch.testing.assert_close((y, of_x), (expected, *torch.autograd.grad(expected, x, y)))

        treefold.torch.disable()
        assert cuda_tables() == stock
    """
    first, warning = output_of(program)
    assert first == "first only"
    assert warning.endswith("too old; upgrade")
