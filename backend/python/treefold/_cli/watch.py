"""Turns the plugin on in one process of a script, and tells at its end what the plugin did."""

import atexit
import contextlib
import functools
import importlib
import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING

import treefold
from treefold._cli import report
from treefold._cli.mailbox import Mailbox
from treefold._cli.tally import HOSTS, Tally
from treefold._imports import when_imported

if TYPE_CHECKING:
    from treefold.torch._audit.observer import Observer

_LAST = -1000  # Among multiprocessing's finalizers.


class Watch:
    """The main process prints the report. Each other one leaves its tally in the mailbox."""

    def __init__(
        self, main_pid: int, mailbox: dict[str, str], audits: bool, torch_options: dict[str, bool]
    ) -> None:
        self._main_pid = main_pid
        self._mailbox = Mailbox(**mailbox)
        self._audits = audits
        self._torch_options = torch_options
        self._tally = Tally()
        self._observer: Observer | None = None
        self._sender = os.urandom(8)  # A process id may be reused.
        self._has_finished = False

    def start(self) -> None:
        for host in HOSTS:
            # In two steps, since the script may itself import the plugin, which imports the host.
            when_imported(host, functools.partial(self._import_plugin, host))
            when_imported(f"treefold.{host}", functools.partial(self._enable, host))
        when_imported("multiprocessing.util", self._finish_with_each_worker)
        os.register_at_fork(after_in_child=self._restart)
        atexit.register(self._finish)  # The first to register runs last.

    def _import_plugin(self, host: str, _: ModuleType) -> None:
        try:
            importlib.import_module(f"treefold.{host}")
        except Exception as error:  # It may be too old, or the script's own module of that name.
            self._tally.problems.add(f"The plugin stayed off in {host}: {error}")

    def _enable(self, host: str, plugin: ModuleType) -> None:
        if host == "onnxruntime":
            from treefold.onnxruntime import _sessions

            _sessions.enable_in_all()
        else:
            plugin.enable(**self._torch_options if host == "torch" else {})
        if host == "torch" and self._audits:
            from treefold.torch._audit.observer import Observer

            self._observer = Observer(plugin)
        self._tally.hosts.add(host)
        self._promise_tally()

    def _finish_with_each_worker(self, util: ModuleType) -> None:
        """A worker that multiprocessing has forked ends without running atexit's functions."""
        util.register_after_fork(self, lambda _: util.Finalize(None, self._finish, (), {}, _LAST))

    def _restart(self) -> None:
        """In a forked process, which must not count its parent's calls again."""
        treefold.reset_stats()
        self._sender = os.urandom(8)
        if self._observer:
            self._observer.restart()
        if self._tally.hosts:
            self._promise_tally()

    def _promise_tally(self) -> None:
        """Posts a placeholder, which the report finds if the process is killed."""
        if os.getpid() != self._main_pid:
            self._mailbox.post(self._sender, Tally(uncounted_processes=1))

    def _finish(self) -> None:
        if self._has_finished:
            return
        self._has_finished = True
        self._tally.add_stats(treefold.stats())
        if self._observer:
            self._tally.add(self._observer.finish())
        if os.getpid() == self._main_pid:
            self._report()
        else:
            self._mailbox.post(self._sender, self._tally)

    def _report(self) -> None:
        for tally in self._mailbox.collect():
            self._tally.add(tally)
        with contextlib.suppress(AttributeError, OSError, ValueError):  # It may be closed.
            sys.stdout.flush()
        print(report.text(self._tally, self._audits), file=sys.__stderr__, flush=True)
