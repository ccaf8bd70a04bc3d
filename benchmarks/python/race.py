"""Runs contenders in turns, so that a slow spell of the machine falls on all alike."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence

from treefold.bench import spot_check
from treefold.bench.cases import Case
from treefold.bench.devices import DEVICES
from treefold.bench.families import TENFOLD
from treefold.bench.measures import PEERS
from treefold.bench.record import Record, Result
from treefold.bench.remote import ContenderError, Remote

_ROUNDS = 4
# A contender whose single calls overrun its budget this many times sits out the later rounds.
_OVERRUN = 4
# The limit and the first contender. Each holds up to 4 GB.
_MAX_TENFOLD_PROCESSES = 2
# Each holds a CUDA context and a case's tensors.
_MAX_COMPILERS = 14
_COMPILE_AHEAD_SECONDS = 80


class Race:
    """The processes for one thread count. Whoever cannot start is noted in the record."""

    def __init__(self, record: Record, contenders: Sequence[str], threads: int) -> None:
        self._record = record
        self._threads = threads
        self._limit = DEVICES[record.device].limit
        names = (self._limit, *contenders)
        self._remotes = {name: Remote(name, record.device, threads) for name in names}

    def start(self) -> None:
        for remote in self._remotes.values():
            remote.send("versions")
        for name, remote in list(self._remotes.items()):
            try:
                self._record.versions |= remote.receive()
                if self._record.device == "cpu" and (target := remote.call("cpu_target")):
                    self._record.cpu_targets[name] = target
            except ContenderError as error:
                if name == self._limit:
                    raise
                self._record.left_out[name] = str(error)
                self._remotes.pop(name).close()
        self._record.hardware = self._remotes[self._limit].call("describe_device")

    def close(self) -> None:
        for remote in self._remotes.values():
            remote.close()

    def run(self, case: Case) -> Result:
        result = Result(case, self._threads)
        spent = dict.fromkeys(self._prepare(result), 0.0)
        budget = self._record.budget_seconds
        for round_number in range(_ROUNDS):
            for name in list(spent)[:: -1 if round_number % 2 else 1]:
                if name in result.failures or spent[name] > _OVERRUN * budget:
                    continue
                start = time.perf_counter()
                with _noting_failure(result, name):
                    result.seconds[name] = self._remotes[name].call("take_turn", budget / _ROUNDS)
                spent[name] += time.perf_counter() - start
        return result

    def _prepare(self, result: Result) -> list[str]:
        """Returns who can run the case and gets it right."""
        samples = {}
        count = _MAX_TENFOLD_PROCESSES if result.case.family in TENFOLD else None
        for name, remote in list(self._remotes.items())[:count]:
            with _noting_failure(result, name):
                samples[name] = remote.call("prepare", result.case)
                if self._limit not in samples:
                    raise ContenderError("no reference to check it against")
                # Some peers keep a 16-bit total, which can be off by any amount.
                if name in PEERS and result.case.input.dtype.endswith("float16"):
                    continue
                for sample in samples[name]:
                    if problem := spot_check.disagreement(
                        result.case, sample, *samples[self._limit]
                    ):
                        raise ContenderError(problem)
        ready = [name for name in samples if samples[name] and name not in result.failures]
        return [] if ready == [self._limit] else ready


@contextlib.contextmanager
def _noting_failure(result: Result, name: str) -> Iterator[None]:
    try:
        yield
    except ContenderError as error:
        result.failures[name] = str(error)
        result.seconds.pop(name, None)


@contextlib.contextmanager
def held_to_cores(count: int) -> Iterator[None]:
    """Processes started meanwhile inherit the cores, for every thread that they will have."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])  # The first core serves most interrupts.
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def compile_ahead(cases: Sequence[Case], device: str, threads: int) -> None:
    """Fills torch.compile's cache from many processes, so that the race only has to load."""
    count = min(len(os.sched_getaffinity(0)), _MAX_COMPILERS, len(cases))
    deadline = time.monotonic() + _COMPILE_AHEAD_SECONDS
    with contextlib.ExitStack() as stack:
        remotes = [Remote("torch-compile", device, threads) for _ in range(count)]
        for index, remote in enumerate(remotes):
            stack.callback(remote.close)
            remote.send("compile_ahead", cases[index::count])
        for remote in remotes:
            with contextlib.suppress(ContenderError):  # The race compiles what is left.
                remote.receive(max(deadline - time.monotonic(), 0))
