"""Switching the plugin while other threads are in torch's dispatcher."""

import concurrent.futures
import contextlib
import threading
import time
from pathlib import Path

import pytest
import torch
from host_checks import served
from process_checks import meanwhile
from torch_checks import TORCH_OPS, leaf, outcome_of, with_gradients

import treefold.torch


def has_stock_kernels():
    return "backend/hosts/torch" not in torch._C._dispatch_dump("aten::sum.dim_IntList")


def test_switching_while_other_threads_compute():
    x = torch.ones(64, 512)
    bias = torch.zeros(4, requires_grad=True)
    # Its backward pass is a long run of sums without the GIL.
    loss = sum((bias for _ in range(300)), torch.ones(3, 4)).sum()

    def native():
        assert x.softmax(1).sum() == 64

    def through_python():
        assert (x.var(), x[0].norm(3), x.nanmean()) == (0, pytest.approx(8), 1)
        assert torch.rms_norm(x, [512], eps=0).min() == 1

    def backward():
        assert torch.autograd.grad(loss, bias, retain_graph=True)[0].tolist() == [900] * 4

    treefold.reset_stats()
    with meanwhile(native, through_python, backward):
        for _ in range(100):
            with treefold.torch.enabled():
                x.argmax()
                time.sleep(0.002)  # Lets the others in.
            x.argmin()
            time.sleep(0.002)
    treefold.torch.disable()  # Now that the threads have ended, this takes the kernels out.
    counts = treefold.stats()["served"]
    assert (counts["argmax"], counts.get("argmin")) == (100, None)
    assert {"softmax", "sum", "var", "nanmean", "rms_norm"} <= set(counts)


@contextlib.contextmanager
def disabled_beside_another_caller():
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        with treefold.torch.enabled(strict=True):
            pool.submit(torch.ones(3).sum).result()
        caller = pool.submit(threading.get_native_id).result()
        assert not has_stock_kernels()
        yield
    # Before Python 3.13, joining a thread does not wait until the system has ended it.
    while Path(f"/proc/self/task/{caller}").exists():
        time.sleep(0.001)
    treefold.torch.disable()
    assert has_stock_kernels()


def test_kernels_that_stay_in_place_give_stock_s_results_and_errors():
    x = leaf("cpu", (3, 1000), "float32")
    calls = [
        *(lambda op=op: op(x.detach(), 1) for op in TORCH_OPS.values()),
        lambda: with_gradients(lambda x: torch.layer_norm(x, [1000]).softmax(1).norm(dim=1), x),
        lambda: with_gradients(torch.rms_norm, x, [1000]),
        lambda: with_gradients(torch.nn.functional.cross_entropy, x, torch.arange(3)),
        lambda: torch.sum(x.detach(), 1, out=torch.empty(0)),
    ]
    expected, error = [call() for call in calls], outcome_of(lambda: x.sum(2))
    with disabled_beside_another_caller(), served():
        torch.testing.assert_close([call() for call in calls], expected, rtol=0, atol=0)
        assert repr(outcome_of(lambda: x.sum(2))) == repr(error)
    assert treefold.stats()["served"] == {}


def test_an_idle_thread_does_not_keep_the_kernels_in_place():
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(int).result()
        with treefold.torch.enabled():
            assert not has_stock_kernels()
        assert has_stock_kernels()
