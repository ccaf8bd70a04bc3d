"""Runs the reductions of unchanged PyTorch programs on treefold, on CPU and CUDA.

>>> import torch
>>> import treefold.torch
>>> with treefold.torch.enabled():
...     torch.ones(3).sum()
tensor(3.)
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from treefold._hosts import Switch, require_host

require_host("torch", oldest=(2, 10))

# The plugin links to the libraries that torch has just loaded.
from treefold import _torch_plugin  # noqa: E402
from treefold._torch_plugin import Mode  # noqa: E402
from treefold.torch import _compile, _eager  # noqa: E402

__all__ = ["disable", "enable", "enabled", "is_enabled"]


class _Options(NamedTuple):
    strict: bool
    compile: bool
    whole_model: bool


def _apply(options: _Options | None) -> None:
    mode = Mode.OFF
    if options is not None:
        _torch_plugin.set_strict(options.strict)
        mode = Mode.WHOLE_MODEL if options.whole_model else Mode.DEFAULT
    strict = options is not None and options.strict
    _eager.switch(mode, strict)
    _compile.switch(options is not None and options.compile, strict)


_switch = Switch(_apply)


def enable(*, strict: bool = False, compile: bool = True, whole_model: bool = False) -> None:
    """Takes over torch's reductions, in every thread of the process.

    What treefold does not serve runs on torch's own kernel and is counted in `treefold.stats()`;
    with `strict`, it raises RuntimeError instead. Without `compile`, Inductor generates its own
    code for these ops. With `whole_model`, it also takes over the element-wise functions, such as
    `exp`, `gelu` and `addcmul`, in float32, bfloat16 and float16.

    >>> treefold.torch.enable()
    >>> torch.tensor([3e30, 4e30]).norm()
    tensor(5.0000e+30)
    """
    _switch.set(_Options(bool(strict), bool(compile), bool(whole_model)))


def disable() -> None:
    """Gives torch its own kernels back.

    >>> treefold.torch.disable()
    >>> torch.tensor([3e30, 4e30]).norm()
    tensor(inf)
    """
    _switch.set(None)


def is_enabled() -> bool:
    """Whether treefold has taken over torch's reductions.

    >>> treefold.torch.enable()
    >>> treefold.torch.is_enabled()
    True
    """
    return _switch.options is not None


@contextlib.contextmanager
def enabled(
    *, strict: bool = False, compile: bool = True, whole_model: bool = False
) -> Iterator[None]:
    """`enable` for the length of a `with` block, which then restores the earlier state.

    >>> with treefold.torch.enabled(strict=True):
    ...     torch.ones(3).norm(3)
    Traceback (most recent call last):
    RuntimeError: treefold is strict, and would leave aten::linalg_vector_norm...
    """
    with _switch.held_at(_Options(bool(strict), bool(compile), bool(whole_model))):
        yield
