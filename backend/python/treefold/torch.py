"""Runs the reductions of unchanged PyTorch programs on treefold, on CPU and CUDA.

>>> import treefold.torch
>>> with treefold.torch.enabled():
...     torch.ones(3).sum()
tensor(3.)
"""

import contextlib
import threading
from collections.abc import Iterator

_NEEDS = "treefold.torch needs torch 2.10 or later"

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"{_NEEDS}: pip install 'treefold[torch]'", name=error.name
    ) from error

if tuple(map(int, torch.__version__.split(".")[:2])) < (2, 10):
    raise ImportError(f"{_NEEDS}, and found {torch.__version__}")

# The plugin links to the libraries that torch has just loaded.
from treefold import _torch_compile, _torch_eager, _torch_plugin  # noqa: E402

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
        _torch_plugin.set_strict(bool(strict))
        if _options is None:
            _torch_eager.install()
        _torch_compile.switch(bool(compile))
        _options = {"strict": strict, "compile": compile}


def disable() -> None:
    """Gives torch its own kernels back."""
    global _options
    with _lock:
        _torch_eager.uninstall()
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
