"""What a declined call must not do to its process."""

import os
import subprocess

import pytest
import torch
from host_checks import CXX, run_python
from process_checks import assert_memory_is_flat

import treefold.torch

COUNTER = """
#include <dlfcn.h>

int num_throws;

void __cxa_throw(void* object, void* type, void* destructor) {
  void (*real)(void*, void*, void*) = dlsym(dlopen("libstdc++.so.6", RTLD_LAZY), "__cxa_throw");
  ++num_throws;
  real(object, type, destructor);
}
"""

VALID_CALLS = [
    "x.norm(3)",
    "torch.linalg.vector_norm(x, 3, 1, out=x.new_empty(0))",
    "torch.linalg.vector_norm(z, dtype=torch.complex128)",
    "torch.linalg.vector_norm(z, 2, 1, out=x.new_empty(3))",
    "torch._foreach_norm([x, x], 3)",
    "torch.embedding_renorm_(x.clone(), torch.arange(3), 1, 3)",
    "z.prod()",
    "z.var()",
    "z.logsumexp(1)",
    "z.any()",
    "z[0] @ z[1]",
    "x.sum(dtype=torch.complex64)",
    "x.to(torch.float8_e5m2).sum(dtype=torch.float32)",
    "torch.logsumexp(x, 1, out=x.new_empty(3).double())",
    "x.view([1] * 63 + [3, 4]).softmax(-1)",
    "F.group_norm(x.view([3, 4] + [1] * 62), 2)",
    "F.batch_norm(x, None, None, x[:1], training=True)",
    "torch.native_batch_norm(x, None, None, None, None, True, 0.1, 0)",
]


@pytest.fixture(scope="module")
def throw_counter(tmp_path_factory):
    """A library to preload, which counts the C++ exceptions of its process."""
    library = tmp_path_factory.mktemp("counter") / "counter.so"
    command = [CXX, "-x", "c", "-shared", "-fPIC", "-w", "-", "-ldl", "-o", library]
    subprocess.run(command, input=COUNTER, text=True, check=True)
    return library


def test_declining_a_valid_call_throws_no_exception(throw_counter):
    program = """
        import ctypes, os, sys, torch, torch.nn.functional as F, treefold.torch

        throws = ctypes.c_int.in_dll(ctypes.CDLL(os.environ["LD_PRELOAD"]), "num_throws")
        x, z = torch.ones(3, 4), torch.ones(3, 4) * 1j
        treefold.torch.enable(compile=False)
        for call in sys.argv[1:]:
            treefold.reset_stats()
            throws.value = 0
            eval(call)
            if throws.value or not treefold.stats()["declined"]:
                print(call, throws.value, treefold.stats())
        try:
            x.sum(2)
        except IndexError:
            print("an invalid call throws:", throws.value > 0)
    """
    result = run_python(program, *VALID_CALLS, env=os.environ | {"LD_PRELOAD": throw_counter})
    assert result.stdout == "an invalid call throws: True\n", result.stderr


def test_children_that_are_forked_beside_a_declining_thread_end():
    program = """
        import os, signal, threading, torch, treefold.torch

        treefold.torch.enable(compile=False)
        x, z, stop = torch.ones(8), torch.ones(8) * 1j, threading.Event()

        def decline():
            x.norm(3), z.prod()

        def repeat():
            while not stop.is_set():
                decline()

        def fork():
            if (child := os.fork()) == 0:
                signal.alarm(60)
                decline()
                os._exit(0)
            return os.waitpid(child, 0)[1]

        decline()
        threading.Thread(target=repeat).start()
        print(any(fork() for _ in range(100)), sorted(treefold.stats()["declined"]))
        stop.set()
    """
    result = run_python(program)
    assert result.stdout == "False ['prod', 'vector_norm']\n", result.stderr


def test_an_order_that_changes_at_each_step_keeps_memory_flat():
    x, steps = torch.ones(3), iter(range(11_000))
    with treefold.torch.enabled():
        treefold.reset_stats()
        assert_memory_is_flat(lambda: x.norm(3 + next(steps) * 1e-4), 10_000)
        x.cfloat().norm()
    reasons = treefold.stats()["declined"]["vector_norm"]
    assert sum(reasons.values()) == 11_001
    for words in ("ord 3.0001;", "ord #;", "complex64"):
        assert any(words in reason for reason in reasons)
