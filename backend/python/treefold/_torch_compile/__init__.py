"""Keeps the plugin's ops on treefold in the code that Inductor generates.

Inductor would write its own loops for them. So its entry point is wrapped, to trace with a table
of decompositions that swaps each for an opaque operator. Its settings, custom passes among them,
would not do: they are per thread, and the user's own would replace ours.
"""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch

import treefold
from treefold._imports import when_imported
from treefold._torch_compile import operators
from treefold._torch_eager import composites

_is_on = False  # Compiled functions check this before each call,
_has_unguarded_code = False  # unless they were compiled without that guard.


def switch(on: bool) -> None:
    """Decides whether compiled code calls the plugin, from its next call on."""
    global _is_on, _has_unguarded_code
    with _between_compilations():
        if on:
            _install()
            if _has_unguarded_code:
                torch.compiler.reset()
                _has_unguarded_code = False
        _is_on = on


def _between_compilations() -> contextlib.AbstractContextManager[object]:
    """Dynamo reads a guard's value last, and would file code under the wrong side of a switch."""
    dynamo = sys.modules.get("torch._dynamo.convert_frame")
    return getattr(dynamo, "compile_lock", contextlib.nullcontext())


@functools.cache
def _install() -> None:
    global _has_unguarded_code
    operators.define()
    _has_unguarded_code = when_imported("torch._inductor.compile_fx", _wrap_entry_point)


def _wrap_entry_point(inductor: ModuleType) -> None:
    # Without Inductor's entry point, only torch's own is left to raise the error.
    owner, name = (
        (inductor, "compile_fx") if hasattr(inductor, "compile_fx") else (torch, "compile")
    )
    stock = getattr(owner, name)

    @functools.wraps(stock)
    def compile_fx(*args: Any, **kwargs: Any) -> Any:
        global _has_unguarded_code
        call: Callable[[], Any] = functools.partial(stock, *args, **kwargs)
        try:
            _guard_on_the_switch()
            if _is_on:
                call = _with_opaque_operators(inductor, stock, *args, **kwargs)
        except (AttributeError, ImportError, KeyError) as error:
            if _is_on:
                raise RuntimeError(
                    f"treefold cannot keep its ops in compiled code: torch {torch.__version__} "
                    f"lacks a compiler hook ({error!r}). "
                    "treefold.torch.enable(compile=False) leaves compiled code to Inductor."
                ) from error
            _has_unguarded_code = True
        return call()

    setattr(owner, name, compile_fx)


def _guard_on_the_switch() -> None:
    """Makes Dynamo keep one version of the function for each state of the switch."""
    from torch._dynamo import guards, source, symbolic_convert

    # There is no frame for a graph that comes from torch.export.
    if frame := getattr(symbolic_convert.tls, "current_tx", None):
        is_on = source.AttrSource(frame.import_source(__name__), "_is_on")
        guards.install_guard(is_on.make_guard(guards.GuardBuilder.CONSTANT_MATCH))


def _with_opaque_operators(
    inductor: ModuleType, compile_fx: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Callable[[], Any]:
    """This call of `compile_fx`, with our decompositions."""
    call = inspect.signature(compile_fx).bind(*args, **kwargs)
    call.apply_defaults()
    table = call.arguments["decompositions"]
    if table is None:
        options = call.arguments["config_patches"] or {}
        with inductor.config.patch(
            {name: value for name, value in options.items() if hasattr(inductor.config, name)}
        ):
            table = inductor.select_decomp_table()
    call.arguments["decompositions"] = operators.swap_into(table)

    # The key of AOTAutograd's cache does not cover the decompositions.
    ours = f"treefold-{treefold.__version__}-{operators.fingerprint()}"
    tag = torch.compiler.config.cache_key_tag + ours
    tagged = torch.compiler.config.patch(cache_key_tag=tag)  # type: ignore[attr-defined]

    def run() -> Any:
        token = composites.is_compiling.set(True)
        try:
            with tagged:
                return compile_fx(*call.args, **call.kwargs)
        finally:
            composites.is_compiling.reset(token)

    return run
