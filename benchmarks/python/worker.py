"""What runs in a contender's process."""

import contextlib
import importlib
import math
import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection

from treefold.bench import spot_check
from treefold.bench.cases import Case
from treefold.bench.contenders import CONTENDERS
from treefold.bench.devices import DEVICES, Device
from treefold.bench.limits import LIMITS
from treefold.bench.operands import Operands

# Long enough to hide the cost of reading the clock.
_BATCH_SECONDS = 0.001
# A spelling that takes this many times as long as another is not timed again.
_HOPELESS = 2


class _Stopwatch:
    """Keeps the least time per call, over batches of calls."""

    def __init__(self, device: Device, repeat: Callable[[int], object]) -> None:
        self._device = device
        self._repeat = repeat
        self._calls = 1
        self.best = math.inf

    def run_for(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        batches = 0
        while batches < self._device.least_batches or time.perf_counter() < deadline:
            elapsed = self._device.seconds(self._repeat, self._calls)
            if elapsed < _BATCH_SECONDS / 2:
                self._calls = math.ceil(self._calls * _BATCH_SECONDS / elapsed)
            else:
                self.best = min(self.best, elapsed / self._calls)
                batches += 1


class Worker:
    """Its methods are the requests that the race can make."""

    def __init__(self, name: str, device: str, threads: int) -> None:
        self.device = DEVICES[device]()
        self._operands = Operands(self.device)
        self._contender = (CONTENDERS | LIMITS)[name](threads)
        self._stopwatches: list[_Stopwatch] = []

    def versions(self) -> dict[str, str]:
        modules = self._contender.modules
        return {name: str(importlib.import_module(name).__version__) for name in modules}

    def cpu_target(self) -> str | None:
        return self._contender.cpu_target()

    def describe_device(self) -> str:
        return self.device.describe()

    def compile_ahead(self, cases: Sequence[Case]) -> None:
        """Fills the contender's cache on disk. The race will report whatever fails here."""
        for case in cases:
            with contextlib.suppress(Exception):
                self._contender.prepare(case, self._operands.of(case))

    def prepare(self, case: Case) -> list[spot_check.Sample]:
        """Runs the case once in each way that the contender has, and samples the results.

        A limit has no result of its own, and gives the reference's instead.
        """
        operands = self._operands.of(case)
        calls = self._contender.prepare(case, operands)
        self._stopwatches = [_Stopwatch(self.device, call.repeat) for call in calls]
        if type(self._contender) in LIMITS.values():
            return [spot_check.expected_sample(case, operands)]
        return [spot_check.sample(case, call.result) for call in calls]

    def take_turn(self, seconds: float) -> float:
        """Times the prepared case for about `seconds`. Returns its best time so far."""
        for stopwatch in self._stopwatches:
            stopwatch.run_for(seconds / len(self._stopwatches))
        best = min(stopwatch.best for stopwatch in self._stopwatches)
        self._stopwatches = [kept for kept in self._stopwatches if kept.best < _HOPELESS * best]
        return best


def serve(connection: Connection, name: str, device: str, threads: int) -> None:
    """Answers each (method, arguments) with (error, value), until the race ends."""
    # In a group of its own, Ctrl-C passes it by, and the kernel ends it if it is left paused.
    os.setpgid(0, 0)
    # Under "spawn", a lock that a library makes is reported as a leak when the process is ended.
    multiprocessing.set_start_method("fork", force=True)
    # Before any contender's library is imported. ONNX Runtime would report every session.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    worker = None
    with contextlib.suppress(EOFError):
        while True:
            method, arguments = connection.recv()
            try:
                worker = worker or Worker(name, device, threads)
                value = getattr(worker, method)(*arguments)
                worker.device.wait()  # No work of its own may run into another's turn.
                connection.send((None, value))
            except Exception as error:
                message = f"{type(error).__name__}: {error}".strip().splitlines()[0]
                connection.send((message, None))
                if worker:
                    worker.device.wait()  # After a fault on a GPU, only a new process will do.
