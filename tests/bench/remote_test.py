import contextlib
import dataclasses
import multiprocessing
import os

import pytest

from treefold.bench import worker
from treefold.bench.cases import draw_cases
from treefold.bench.devices import Cpu
from treefold.bench.race import held_to_cores
from treefold.bench.remote import ContenderError, Remote

CASE = draw_cases(families=["tiny"])[0]


@pytest.fixture
def remote():
    with contextlib.closing(Remote("numpy", "cpu", 1)) as remote:
        yield remote


def test_slow_first_calls_do_not_decide_a_turn():
    class Lazy(Cpu):
        times = iter([0.3, 0.3, 0.01])

        def seconds(self, run, calls):
            return next(self.times)

    stopwatch = worker._Stopwatch(Lazy(), repeat=None)
    stopwatch.run_for(0)
    assert stopwatch.best == 0.01


def test_a_contender_is_held_to_its_cores_and_paused_between_turns(remote):
    with held_to_cores(1):
        remote.call("prepare", CASE)
    (process,) = multiprocessing.active_children()
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    for thread in os.scandir(f"/proc/{process.pid}/task"):
        assert len(os.sched_getaffinity(int(thread.name))) == 1


def test_an_error_is_reported_and_the_next_case_runs(remote):
    with pytest.raises(ContenderError, match="KeyError: 'median'"):
        remote.call("prepare", dataclasses.replace(CASE, op="median"))
    assert remote.call("prepare", CASE)


def test_a_dead_process_is_reported_and_replaced(remote):
    sample = remote.call("prepare", CASE)
    (process,) = multiprocessing.active_children()
    process.kill()
    with pytest.raises(ContenderError, match="ended with code -9"):
        remote.call("take_turn", 0.001)
    assert remote.call("prepare", CASE) == sample


def test_a_process_that_does_not_answer_is_ended(remote):
    remote.call("prepare", CASE)
    remote.send("take_turn", 1000)
    with pytest.raises(ContenderError, match="no answer"):
        remote.receive(patience=0)
    assert not multiprocessing.active_children()
