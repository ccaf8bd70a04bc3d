"""Pipes torch's execution trace to a process that reads it as it comes.

The trace only watches, on every thread. A dispatch mode would not do: under one, torch takes other
paths, with other bits. The profiler would keep all events in memory, and bar the script's own.
"""

import contextlib
import dataclasses
import functools
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

import treefold
from treefold import _torch_plugin
from treefold._cli.tally import Tally
from treefold.torch import _private
from treefold.torch._audit import reader, untraceable

# torch buffers its trace. A label of this many bytes flushes all that came before it.
_OVER_A_BUFFER = 1 << 16
_READER_PATH = os.pathsep.join(str(Path(file).parents[1]) for file in (treefold.__file__, __file__))
_READER_FAILED = "The audit is incomplete: its reader failed."
_STOPPED_EARLY = (
    "The audit is incomplete: it stopped at the first nested or compressed sparse tensor, "
    "which torch cannot trace."
)


class Observer:
    """There is one in a process."""

    def __init__(self, plugin: ModuleType) -> None:
        self._plugin = plugin
        self._operators = pickle.dumps(dataclasses.astuple(_operators()))
        plugin._switch.set = self._noting_the_switch(plugin._switch.set)
        self._guard = untraceable.before_one_is_made(self._stop_early)
        self._has_stopped_early = False
        self._start()

    def restart(self) -> None:
        """In a forked process, whose copy of the trace must not reach its parent's reader."""
        _discard_writes(self._descriptor)
        with _without_stderr():
            _private.remove_trace()
        self._reader.poll()  # It learns that the reader is no child of this process.
        self._findings.close()
        self._start()

    def finish(self) -> Tally:
        self._stop()
        self._reader.wait()
        with self._findings:
            self._findings.seek(0)
            content = self._findings.read()
        tally: Tally = pickle.loads(content) if content else Tally(problems={_READER_FAILED})
        if self._has_stopped_early:
            tally.problems.add(_STOPPED_EARLY)
        return tally

    def _stop_early(self) -> None:
        if not self._has_stopped_early:
            self._has_stopped_early = True
            self._stop()

    def _stop(self) -> None:
        """Ends the reader's input. It does not remove the trace, which other threads may use."""
        _note(" " * _OVER_A_BUFFER)
        with _without_stderr():
            _private.disable_trace()
        _discard_writes(self._descriptor)

    def _start(self) -> None:
        self._findings = tempfile.TemporaryFile()  # noqa: SIM115
        self._reader = subprocess.Popen(
            [sys.executable, "-S", "-m", "_audit.reader"],
            env=os.environ | {"PYTHONPATH": _READER_PATH},
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=self._findings,
            start_new_session=True,  # Ctrl-C is for the script.
        )
        assert self._reader.stdin
        with self._reader.stdin as pipe, _without_stderr():
            pipe.write(self._operators)
            pipe.flush()
            if not _private.add_trace(f"/proc/self/fd/{pipe.fileno()}"):
                raise RuntimeError("treefold cannot audit: torch did not start its trace")
            self._descriptor = _other_descriptor(pipe.fileno())
            os.set_inheritable(self._descriptor, False)
            if not self._has_stopped_early:
                _private.enable_trace()
        self._note_the_switch()

    def _noting_the_switch(self, switch: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(switch)
        def switch_and_note(options: Any) -> None:
            switch(options)
            self._note_the_switch()

        return switch_and_note

    def _note_the_switch(self) -> None:
        options = self._plugin._switch.options
        if options is None:
            _note(reader.OFF)
        else:
            _note(reader.WHOLE_MODEL if options.whole_model else reader.ON)


def _note(label: str) -> None:
    with torch.profiler.record_function(label):
        pass


def _operators() -> reader.Operators:
    def registered(key: str) -> set[str]:
        return set(_private.registered_at(key))

    overridden, elementwise = (
        {f"aten::{overload}" for overload in _torch_plugin.stock_operators(mode)}
        for mode in (_torch_plugin.Mode.DEFAULT, _torch_plugin.Mode.WHOLE_MODEL)
    )
    composite = registered("CompositeImplicitAutograd")
    with_kernels = (registered("CPU") | registered("CUDA")) - overridden
    # These call their kernels directly.
    quantized = {name for name in composite if name.startswith("aten::fbgemm_")}
    return reader.Operators(overridden, elementwise, composite - with_kernels - quantized)


def _other_descriptor(pipe: int) -> int:
    """The one that torch has opened to this pipe."""
    descriptors = Path("/proc/self/fd")
    name = (descriptors / str(pipe)).readlink().name
    found = {int(link.name) for link in descriptors.iterdir() if link.resolve().name == name}
    (other,) = found - {pipe}
    return other


def _discard_writes(descriptor: int) -> None:
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """torch announces each change to its trace."""
    with os.fdopen(os.dup(2), "wb") as saved:
        _discard_writes(2)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), 2)
