"""Decides how torch's dispatcher reaches each kernel of the plugin.

Most are registered as they are. Python adds what the stable ABI lacks: a way back to the stock
kernels, arguments of type Scalar, and a look at autograd's state.
"""

import atexit
import contextlib
import dataclasses
import functools
import re
import sys
import warnings

import torch

from treefold import _torch_plugin
from treefold._torch_eager import composites, loops
from treefold._torch_eager.dispatcher import KEYS, Kernel, current_kernel, find_operator

_SCALAR = re.compile(r"\bScalar\b")

_installed: contextlib.ExitStack | None = None
# The kernels that were last removed. A thread's first call may have just reached one.
_retired: list[Kernel] = []


@dataclasses.dataclass
class _Overrides:
    """Each is for an aten overload and a dispatch key."""

    native: list[tuple[str, str]] = dataclasses.field(default_factory=list)
    python: list[tuple[str, str, Kernel]] = dataclasses.field(default_factory=list)


def switch(on: bool) -> None:
    """Decides whether torch's operators run on the plugin, from their next call on.

    Taking a kernel out of the dispatcher can crash a thread that is calling it. So where there is
    such a thread, the kernels stay, and hand each call to torch's own.
    """
    global _installed
    if on and _installed is None:
        _installed = _install()
    _torch_plugin.set_bypassed(not on)
    composites.is_bypassed = not on
    is_shared = _torch_plugin.has_other_callers() and len(sys._current_frames()) > 1
    if not on and not is_shared:
        _uninstall()


def _install() -> contextlib.ExitStack:
    """Replaces torch's kernels, until the result is closed."""
    overrides, installed = _overrides(), contextlib.ExitStack()
    native = {key: _torch_plugin.Library("aten", key) for key in KEYS}
    for library in native.values():
        installed.callback(library.close)
    for overload, key in overrides.native:
        native[key].implement(overload, overload)
    python = torch.library.Library("aten", "IMPL")
    installed.callback(python._destroy)
    for overload, key, kernel in overrides.python:
        takes_keys = overload.partition(".")[0] in composites.NAMES
        python.impl(overload, kernel, key, with_keyset=takes_keys, allow_override=True)
    return installed


def _uninstall() -> None:
    global _installed
    if _installed is not None:
        overrides = _overrides()
        places = [*overrides.native, *((overload, key) for overload, key, _ in overrides.python)]
        _retired[:] = [current_kernel(f"aten::{overload}", key) for overload, key in places]
        _installed.close()
        _installed = None


@functools.cache
def _overrides() -> _Overrides:
    """Defines the private operators, while torch still has its own kernels."""
    _spend_override_warning()
    overrides = _Overrides()
    for overload, stock_name in _torch_plugin.stock_operators().items():
        _add(overrides, overload, stock_name)

    for key in KEYS:
        rms_norm = composites.always_fused_rms_norm(current_kernel("aten::rms_norm", key))
        overrides.python += [("rms_norm", at, rms_norm) for at in (key, f"Autograd{key}")]

    # torch has none for the CPU. This one stays, for graphs that outlive the others.
    backward = "_fused_rms_norm_backward"
    if (backward, "CPU") not in overrides.native:
        _torch_plugin.Library("aten", "CPU").implement(backward, backward)

    overrides.python += loops.kernels()

    atexit.register(_uninstall)  # Before torch removes the private operators.
    return overrides


def _add(overrides: _Overrides, overload: str, stock_name: str) -> None:
    name = f"aten::{overload}"
    signature = str(find_operator(name)._schema).removeprefix(name)
    signature, num_scalars = _SCALAR.subn("float", signature)
    is_composite = overload.partition(".")[0] in composites.NAMES
    library = _private_library()
    library.define(f"{stock_name}{signature.partition(' -> ')[0]} -> Tensor?[]")
    if num_scalars or is_composite:
        ours = _python_kernel(overload, signature)

    for key in KEYS:
        if not torch._C._dispatch_has_computed_kernel_for_dispatch_key(name, key):
            continue
        stock = current_kernel(name, key)
        library.impl(stock_name, _torch_plugin.stock_kernel(stock), key)
        if is_composite:
            kernel = composites.fused_unless_differentiated(find_operator(name), ours, stock)
            overrides.python.append((overload, f"Autograd{key}", kernel))
        if num_scalars:
            overrides.python.append((overload, key, ours))
        else:
            overrides.native.append((overload, key))


def _python_kernel(overload: str, signature: str) -> Kernel:
    """The plugin's kernel as a Python function, which takes a float for each Scalar."""
    name = overload.replace(".", "_")
    kernel = _torch_plugin.python_kernel(overload, torch._C.parse_schema(name + signature))
    if kernel is not None:
        return kernel
    # On an older torch, through an operator of our own: a microsecond more.
    _private_library().define(name + signature)
    _torch_plugin.Library("treefold", "CompositeExplicitAutograd").implement(name, overload)
    operator: Kernel = find_operator(f"treefold::{name}").op
    return operator


@functools.cache
def _private_library() -> torch.library.Library:
    return torch.library.Library("treefold", "FRAGMENT")


def _spend_override_warning() -> None:
    """torch warns of the first override in a process; only from Python can that be filtered."""
    library = _private_library()
    library.define("placeholder() -> ()")
    with warnings.catch_warnings(action="ignore"):
        for _ in range(2):
            library.impl(
                "placeholder", torch.library.fallthrough_kernel, "CPU", allow_override=True
            )
