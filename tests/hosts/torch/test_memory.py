"""The plugin converts its input as it reads it."""

from host_checks import run_python

PROGRAM = """
    import sys, torch, torch.nn.functional as F, treefold.torch

    def peak():
        if x.is_cuda:
            return torch.cuda.max_memory_allocated()
        return 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])

    x = torch.ones(4096, 8192, dtype=torch.bfloat16, device=sys.argv[1])
    integers, mask, labels = x.view(torch.int16), x > 0, x[:, 0].long()
    treefold.torch.enable(strict=True, compile=False)
    before = peak()
    x.sum(dtype=torch.float64), x.mean(1, dtype=torch.float32), x.prod(0, dtype=torch.float64)
    x.nansum(dtype=torch.float64), x.nanmean(1), torch.linalg.vecdot(x, x), x.var(1), x.any()
    torch.linalg.vector_norm(x, dtype=torch.float64), x.count_nonzero(), F.nll_loss(x, labels)
    integers.sum(), integers.mean(dtype=torch.float32), mask.sum(), torch.ops.aten.mse_loss(x, mask)
    growth = peak() - before
    x.double()
    print(growth < x.nbytes // 2, peak() - before > x.nbytes, len(treefold.stats()["served"]))
"""


def test_no_call_makes_a_converted_copy(device):
    result = run_python(PROGRAM, device)
    # Eleven reductions, and the two maps that finish nll_loss.
    assert result.stdout == "True True 13\n", result.stderr
