"""Runs the reductions of unchanged PyTorch programs on treefold, on CPU and CUDA.

>>> import treefold.torch
>>> with treefold.torch.enabled():
...     torch.ones(3).sum()
tensor(3.)
"""

import atexit
import contextlib
import functools
import threading
import warnings
from collections.abc import Iterator

import torch

if tuple(map(int, torch.__version__.split(".")[:2])) < (2, 10):
    raise ImportError(f"treefold.torch needs torch 2.10 or later, and found {torch.__version__}")

# The plugin links to the libraries that torch has just loaded.
from treefold import _torch_compile, _torch_plugin

__all__ = ["disable", "enable", "enabled", "is_enabled"]

_lock = threading.RLock()
_options: dict[str, bool] | None = None  # None while disabled.


def enable(*, strict: bool = False, compile: bool = True) -> None:
    """Takes over torch's reductions, in every thread of the process.

    What treefold does not serve runs on torch's own kernel and is counted in `treefold.stats()`;
    with `strict`, it raises RuntimeError instead. Without `compile`, Inductor generates its own
    code for these ops.
    """
    global _options
    with _lock:
        _define_stock_operators()
        _torch_plugin.enable(bool(strict))
        _torch_compile.switch(bool(compile))
        _options = {"strict": strict, "compile": compile}


def disable() -> None:
    """Gives torch its own kernels back."""
    global _options
    with _lock:
        _torch_plugin.disable()
        _torch_compile.switch(False)
        _options = None


def is_enabled() -> bool:
    """Whether treefold has taken over torch's reductions."""
    return _options is not None


@contextlib.contextmanager
def enabled(*, strict: bool = False, compile: bool = True) -> Iterator[None]:
    """`enable` for the length of a `with` block, which then restores the earlier state."""
    earlier = _options
    enable(strict=strict, compile=compile)
    try:
        yield
    finally:
        if earlier is None:
            disable()
        else:
            enable(**earlier)


@functools.cache
def _define_stock_operators() -> torch.library.Library:
    """Keeps each stock kernel as a private operator, which the overrides fall back on."""
    library = torch.library.Library("treefold", "FRAGMENT")
    for overload, private_name in _torch_plugin.stock_operators().items():
        name, _, variant = overload.partition(".")
        operator = getattr(getattr(torch.ops.aten, name), variant or "default")
        signature = str(operator._schema).removeprefix(f"aten::{overload}").partition(" -> ")[0]
        library.define(f"{private_name}{signature} -> Tensor[]")
        for key in _torch_plugin.dispatch_keys():
            keys = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, key))
            stock = functools.partial(torch.library.get_kernel(operator, key).call_boxed, keys)
            library.impl(private_name, _torch_plugin.stock_kernel(stock), key)
    _spend_override_warning(library)
    atexit.register(disable)  # Before torch removes the private operators.
    return library


def _spend_override_warning(library: torch.library.Library) -> None:
    """torch warns of the first override in a process; only from Python can that be filtered."""
    library.define("placeholder() -> ()")
    with warnings.catch_warnings(action="ignore"):
        for _ in range(2):
            library.impl(
                "placeholder", torch.library.fallthrough_kernel, "CPU", allow_override=True
            )
