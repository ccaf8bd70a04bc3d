"""Starts the example and the benchmark as users do."""

import os
import re
import subprocess
import sys


def torchrun(ranks, *program):
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    on_loopback = ["--standalone", "--local-addr=127.0.0.1"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.check_output([*launcher, *on_loopback, *program], text=True, env=environment)


def test_the_fingerprint_is_the_same_for_any_number_of_ranks():
    runs = [
        dict(line.split() for line in torchrun(ranks, "examples/sharded.py").splitlines())
        for ranks in [1, 2, 3, 4]
    ]
    assert [run["ranks"] for run in runs] == ["1", "2", "3", "4"]
    assert len({run["treefold"] for run in runs}) == 1
    assert len({run["stock"] for run in runs}) > 1


def test_the_benchmark_reports_each_op():
    output = torchrun(1, "-m", "treefold.bench.distributed", "--vocabulary=99", "--seconds=0")
    assert len(re.findall(r"^\w+ +\d+ +\d+ +\d+\.\d\d$", output, re.MULTILINE)) == 5
