"""What runs in a contender's process."""

import contextlib
import importlib
import math
import os
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection

from treefold.bench import spot_check
from treefold.bench.cases import Case
from treefold.bench.contenders import CONTENDERS, UnsupportedError
from treefold.bench.devices import DEVICES
from treefold.bench.limits import LIMITS


class Worker:
    """Its methods are the requests that the race can make."""

    def __init__(self, name: str, device: str, threads: int) -> None:
        self.device = DEVICES[device]()
        self._contender = (CONTENDERS | LIMITS)[name](threads)
        self._repeat: Callable[[int], object] = lambda calls: None
        self._calls = 1

    def versions(self) -> dict[str, str]:
        modules = self._contender.modules
        return {name: str(importlib.import_module(name).__version__) for name in modules}

    def describe_device(self) -> str:
        return self.device.describe()

    def compile_ahead(self, cases: Sequence[Case]) -> None:
        """Fills the contender's cache on disk. The race will report whatever fails here."""
        for case in cases:
            with contextlib.suppress(Exception):
                self._contender.prepare(case, self.device.input(case.input))

    def prepare(self, case: Case) -> spot_check.Sample | None:
        """Runs the case once, and samples its result. None if the contender lacks the case."""
        x = self.device.input(case.input)
        try:
            call = self._contender.prepare(case, x)
        except UnsupportedError:
            return None
        self._repeat, self._calls = call.repeat, 1
        if type(self._contender) in LIMITS.values():
            picked = spot_check.expected_sample(case, x, self.device.reference)
        else:
            picked = spot_check.sample(case, call.result)
        self.device.wait()
        return picked

    def take_turn(self, seconds: float) -> float:
        """Times batches of calls for about `seconds`. Returns the best batch's time per call."""
        deadline = time.perf_counter() + seconds
        best = math.inf
        while best == math.inf or time.perf_counter() < deadline:
            elapsed = self.device.seconds(self._repeat, self._calls)
            if elapsed >= self.device.batch_seconds / 2:
                best = min(best, elapsed / self._calls)
            else:
                self._calls = math.ceil(self._calls * self.device.batch_seconds / elapsed)
        return best


def serve(connection: Connection, name: str, device: str, threads: int) -> None:
    """Answers each (method, arguments) with (error, value), until the race ends."""
    # In a group of its own, Ctrl-C passes it by, and the kernel ends it if it is left paused.
    os.setpgid(0, 0)
    worker = None
    with contextlib.suppress(EOFError):
        while True:
            method, arguments = connection.recv()
            try:
                worker = worker or Worker(name, device, threads)
                connection.send((None, getattr(worker, method)(*arguments)))
            except Exception as error:
                message = f"{type(error).__name__}: {error}".strip().splitlines()[0]
                connection.send((message, None))
                if worker:
                    worker.device.wait()  # After a fault on a GPU, only a new process will do.
