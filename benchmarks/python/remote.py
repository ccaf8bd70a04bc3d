"""The race's handle on a contender's process."""

import contextlib
import multiprocessing
import os
import signal
from typing import Any

from treefold.bench import worker

# Far longer than any case takes, and short enough that a hang leaves time for the rest.
_PATIENCE_SECONDS = 120
_MAX_STARTS = 4


class ContenderError(Exception):
    pass


class Remote:
    """Starts the process at the first request, and again after a crash or a hang."""

    def __init__(self, name: str, device: str, threads: int) -> None:
        self._arguments = (name, device, threads)
        # Thread pools spin for a while after their work. On the CPU that would rob the next turn.
        self._pauses = device == "cpu"
        self._process: Any = None
        self._starts = 0

    def call(self, method: str, *arguments: Any) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def send(self, method: str, *arguments: Any) -> None:
        if self._process is None:
            self._start()
        os.kill(self._process.pid, signal.SIGCONT)
        with contextlib.suppress(ConnectionError):  # `receive` reports a dead process.
            self._connection.send((method, arguments))

    def receive(self, patience: float = _PATIENCE_SECONDS) -> Any:
        if not self._connection.poll(patience):
            self.close()
            raise ContenderError(f"no answer in {patience:.0f} s")
        try:
            error, value = self._connection.recv()
        except (EOFError, ConnectionError):
            raise ContenderError(f"its process ended with code {self.close()}") from None
        if self._pauses:
            os.kill(self._process.pid, signal.SIGSTOP)
        if error:
            raise ContenderError(error)
        return value

    def close(self) -> int | None:
        """Returns the exit code of the process, if there was one."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        process.join()
        self._connection.close()
        return int(process.exitcode)

    def _start(self) -> None:
        if self._starts == _MAX_STARTS:
            raise ContenderError(f"left out after its process ended {_MAX_STARTS} times")
        self._starts += 1
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        process = context.Process(target=worker.serve, args=(theirs, *self._arguments))
        process.start()
        theirs.close()
        self._process = process
