"""Direct calls among threads, across a fork, at exit, and in their caller's state."""

import concurrent.futures
import sys
import threading

import numpy as np
import pytest
from host_checks import OPS, assert_same_bits, direct, run_python, sample, served
from numpy.exceptions import AxisError
from process_checks import assert_memory_is_flat, failing, meanwhile, odd_float_mode

import treefold


@pytest.fixture
def three_threads():
    before = treefold.get_num_threads()
    treefold.set_num_threads(3)
    yield
    treefold.set_num_threads(before)


def test_calls_from_many_threads_while_the_settings_change(three_threads):
    x = sample((3, 70_001))
    expected = {op: direct(op, x, axis=1) for op in OPS}

    def check(op, bad_axis):
        assert_same_bits(direct(op, x, axis=1), expected[op])
        with pytest.raises(AxisError, match=f"axis {bad_axis} is"):
            direct(op, x, axis=bad_axis)

    def change_settings():
        for count in (1, 4, 2):
            treefold.set_num_threads(count)
            direct("sum", x)
            treefold.stats()

    with (
        served(*OPS),
        meanwhile(change_settings),
        concurrent.futures.ThreadPoolExecutor(16) as pool,
    ):
        list(pool.map(check, 8 * OPS, range(2, 1000)))
    assert treefold.stats()["served"]["softmax"] == 8


def test_a_large_call_releases_the_gil():
    x = np.ones(2**22, np.float32)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only a release lets the other thread run.
    try:
        other.start()
        go.set()
        with served("logsumexp"):
            assert any(treefold.logsumexp(x) and ran.is_set() for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_fork_while_another_thread_is_in_a_call():
    program = """
        import itertools, os, signal, threading, numpy, treefold

        treefold.set_num_threads(3)
        x = numpy.random.default_rng(0).standard_normal(2**20)
        expected = treefold.logsumexp(x)
        calls = map(treefold.sum, itertools.repeat(x))
        threading.Thread(target=all, args=[calls], daemon=True).start()
        for _ in range(20):
            if os.fork() == 0:
                signal.alarm(120)
                is_right = treefold.logsumexp(x) == expected and treefold.stats()
                os._exit(len(os.listdir("/proc/self/task")) if is_right else 0)
            print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(program).stdout.split() == ["3"] * 20  # Each child has threads of its own.


def test_python_can_exit_while_a_daemon_thread_is_in_a_call():
    program = """
        import itertools, threading, time, numpy, treefold

        class SlowToExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)  # Meanwhile the call ends, and asks for the GIL.

        slow, calls = SlowToExit(), map(treefold.sum, itertools.repeat(numpy.ones(2**20)))
        threading.Thread(target=all, args=[calls], daemon=True).start()
        while not treefold.stats()["served"]:
            time.sleep(0.01)
    """
    result = run_python(program)
    assert (result.stderr, result.returncode) == ("", 0)


@pytest.mark.parametrize("op", OPS)
def test_the_floating_point_mode_stays_and_changes_no_bit(op, three_threads):
    x = sample((2, 100_003)) * np.float32([[1], [2.0**-140]])
    for rows in (x, x[:, :10]):
        expected = direct(op, rows, axis=1)
        with served(op), odd_float_mode():
            actual = direct(op, rows, axis=1)
        assert_same_bits(actual, expected)


def test_a_failed_call_leaves_the_floating_point_mode():
    with odd_float_mode(), pytest.raises(IndexError):
        treefold.cross_entropy([[0.0, 1.0]], [2])


X, OUT = np.ones((2, 4)), np.empty(2)


def test_a_million_calls_with_flat_memory():
    with served("sum"):
        assert_memory_is_flat(lambda: treefold.sum(X, axis=1), 1_000_000)


OTHER_WAYS = {
    "scalars": lambda: treefold.max_with_index(X),
    "out": lambda: treefold.var(X, axis=(1,), dtype="float64", out=OUT),
    "overlap": lambda: treefold.mean(X, axis=1, out=X[:, 0]),
    "converted": lambda: treefold.layer_norm(X.astype(">f4"), [1, 2, 3, 4]),
    "labels": lambda: treefold.cross_entropy(X, [0, 1]),
    "stats": treefold.stats,
    "bad axis": failing(AxisError, lambda: treefold.sum(X, axis=2)),
    "bad dtype": failing(TypeError, lambda: treefold.mean(X, dtype=int)),
    "bad label": failing(IndexError, lambda: treefold.cross_entropy(X, np.array([0, 9]))),
    "bad shapes": failing(ValueError, lambda: treefold.vecdot(X, OUT)),
    "bad out": failing(ValueError, lambda: treefold.sum(X, axis=0, out=OUT)),
}


@pytest.mark.parametrize("way", OTHER_WAYS)
def test_other_ways_and_errors_with_flat_memory(way):
    references = sys.getrefcount(X), sys.getrefcount(OUT)
    assert_memory_is_flat(OTHER_WAYS[way], 3000)
    assert (sys.getrefcount(X), sys.getrefcount(OUT)) == references


def test_a_leak_would_be_seen():
    kept = []
    with pytest.raises(AssertionError):
        assert_memory_is_flat(lambda: kept.append(treefold.sum(X)), 3000)
