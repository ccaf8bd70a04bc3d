"""Puts the plugin's kernels in torch's dispatcher, and takes them out again."""

import atexit
import contextlib
import functools
import sys
import threading
import warnings
from collections.abc import Callable, Sequence

import torch

from treefold import _torch_plugin
from treefold._torch_plugin import Mode
from treefold.torch import _private
from treefold.torch._eager import above_autograd, checkpoints, gpus, leaves
from treefold.torch._eager.dispatcher import Kernel, current_kernel, find_operator, private_library

# An aten overload, a dispatch key, and a Python kernel or None for the native one.
_Rows = Sequence[tuple[str, str, Kernel | None]]
# What is installed together: the function that lists the kernels, and the device's key.
_Group = tuple[Callable[[str], _Rows], str]

_LISTERS: dict[Mode, list[Callable[[str], _Rows]]] = {
    Mode.OFF: [],
    Mode.DEFAULT: [leaves.kernels, above_autograd.kernels],
    Mode.WHOLE_MODEL: [leaves.kernels, above_autograd.kernels, leaves.elementwise_kernels],
}

_mode = Mode.OFF
# Not the lock of the public switch: CUDA may start, and call _settle, on a thread that the holder
# of that one is waiting for.
_lock = threading.RLock()
_installed: dict[_Group, contextlib.ExitStack] = {}
# Keeps removed kernels alive: a thread that has not been counted yet may be entering one.
_retired: dict[_Group, list[Kernel]] = {}


def switch(mode: Mode, strict: bool) -> None:
    """Decides whether torch's operators run on the plugin, from their next call on."""
    global _mode
    if mode != Mode.OFF:
        gpus.when_cuda_starts(_settle)
    with _lock:
        _mode, above_autograd.is_on, gpus.takes_all = mode, mode != Mode.OFF, strict
        _settle()


def _settle() -> None:
    """Installs the kernels that are wanted now, and removes the others.

    Taking a kernel out of the dispatcher can crash a thread that is calling it. So where there is
    such a thread, the kernels stay, and hand each call to torch's own.
    """
    with _lock:
        keys = [] if _mode == Mode.OFF else gpus.served_keys()
        wanted = [(lister, key) for key in keys for lister in _LISTERS[_mode]]
        for group in wanted:
            if group not in _installed:
                _installed[group] = _install(group)
        _torch_plugin.set_mode(_mode)
        if _torch_plugin.has_other_callers() and len(sys._current_frames()) > 1:
            return
        for group in [group for group in _installed if group not in wanted]:
            if not (group[0] is above_autograd.kernels and checkpoints.are_pending()):
                _uninstall(group)


@functools.cache
def _rows(group: _Group) -> _Rows:
    lister, key = group
    return lister(key)


def _install(group: _Group) -> contextlib.ExitStack:
    """Replaces torch's kernels, until the result is closed."""
    _prepare()
    rows, installed = _rows(group), contextlib.ExitStack()
    installed.callback(_forget_routes, rows)
    native = _torch_plugin.Library("aten", group[1])
    installed.callback(native.close)
    python = torch.library.Library("aten", "IMPL")
    installed.callback(_private.close_library, python)
    takes_keys = group[0] is above_autograd.kernels
    for overload, key, kernel in rows:
        if kernel is None:
            native.implement(overload, overload)
        else:
            python.impl(overload, kernel, key, with_keyset=takes_keys, allow_override=True)
    _forget_routes(rows)
    return installed


def _forget_routes(rows: _Rows) -> None:
    """Tracers use torch's Python dispatcher, which caches the kernel that it finds."""
    for overload, _, _ in rows:
        _private.forget_python_dispatch(find_operator(f"aten::{overload}"))


def _uninstall(group: _Group) -> None:
    _retired[group] = [current_kernel(f"aten::{name}", key) for name, key, _ in _rows(group)]
    _installed.pop(group).close()


@functools.cache
def _prepare() -> None:
    # torch warns once, at the first override in a process. Spend that on a placeholder, from
    # Python, where the warning can be filtered.
    library = private_library()
    library.define("placeholder() -> ()")
    with warnings.catch_warnings(action="ignore"):
        for _ in range(2):
            library.impl(
                "placeholder", torch.library.fallthrough_kernel, "CPU", allow_override=True
            )

    @atexit.register  # Runs before torch removes the private operators.
    def uninstall_all() -> None:
        for group in list(_installed):
            _uninstall(group)
