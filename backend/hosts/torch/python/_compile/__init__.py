"""Keeps the plugin's ops on treefold in the code that Inductor generates.

Inductor would write its own loops for them. So its entry point is wrapped, to trace with a table
of decompositions that swaps each for an opaque operator. A custom pass in Inductor's config would
not do: the config is per thread, and a user's own pass would replace ours.
"""

import contextlib
import contextvars
import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch

import treefold
from treefold._imports import when_imported
from treefold.torch import _private
from treefold.torch._compile import operators
from treefold.torch._eager import above_autograd, gpus, onlookers

# Compiled functions check these before each call, unless they were compiled without the guards.
_is_on = False
_is_strict = False
_has_unguarded_code = False

# Dynamo's lock, once it has compiled anything. A switch must wait for it: Dynamo reads the value
# of a guard after it has compiled, and would cache the code under the wrong state.
_compile_lock: contextlib.AbstractContextManager[object] = contextlib.nullcontext()

# What this compilation does to each traced graph before Inductor's own passes, if anything.
_first_pass: contextvars.ContextVar[Callable[[torch.fx.GraphModule], None] | None]
_first_pass = contextvars.ContextVar("first_pass", default=None)


def switch(on: bool, strict: bool) -> None:
    """Decides whether compiled code calls the plugin, from its next call on."""
    global _is_on, _is_strict, _has_unguarded_code
    with _compile_lock:
        if on:
            _install()
            if _has_unguarded_code:
                torch.compiler.reset()
                _has_unguarded_code = False
        _is_on, _is_strict = on, strict


@functools.cache
def _install() -> None:
    global _has_unguarded_code
    operators.define()
    _has_unguarded_code = when_imported(_private.INDUCTOR_ENTRY_MODULE, _wrap_entry_point)


def _wrap_entry_point(inductor: ModuleType) -> None:
    # If torch has renamed the entry point, wrap `torch.compile`, so that the user gets our error.
    owner, name = (
        (inductor, "compile_fx") if hasattr(inductor, "compile_fx") else (torch, "compile")
    )
    stock = getattr(owner, name)

    @functools.wraps(stock)
    def compile_fx(*args: Any, **kwargs: Any) -> Any:
        global _has_unguarded_code
        call: Callable[[], Any] = functools.partial(stock, *args, **kwargs)
        try:
            frame = _guard_on_the_switch()
            if _is_on:
                call = _with_opaque_operators(frame, stock, *args, **kwargs)
        except (AttributeError, ImportError, KeyError, NameError) as error:
            if _is_on:
                raise RuntimeError(
                    f"treefold cannot keep its ops in compiled code: torch {torch.__version__} "
                    f"lacks a compiler hook ({error!r}). "
                    "treefold.torch.enable(compile=False) leaves compiled code to Inductor."
                ) from error
            _has_unguarded_code = True
        return call()

    setattr(owner, name, compile_fx)


def _guard_on_the_switch() -> Any:
    """Makes Dynamo keep one version of the function for each state. Returns its frame, or None."""
    global _compile_lock
    _compile_lock = _private.compile_lock
    current_frame, frame = _private.current_frame, None
    # It raises AttributeError for a graph that comes from torch.export, which has no frame.
    with contextlib.suppress(AttributeError):
        frame = current_frame()
    if frame:
        # Strict code declines nothing, and so suits either mode.
        for name in ["_is_on", "_is_strict"] if _is_on and not _is_strict else ["_is_on"]:
            state = _private.AttrSource(frame.import_source(__name__), name)
            _private.install_guard(state.make_guard(_private.CONSTANT_MATCH))
    return frame


def _with_opaque_operators(
    frame: Any, compile_fx: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Callable[[], Any]:
    """This call of `compile_fx`, with our decompositions."""
    from treefold.torch._compile.declining import Declines

    call = inspect.signature(compile_fx).bind(*args, **kwargs)
    call.apply_defaults()
    table = call.arguments["decompositions"]
    if operators.is_ours(table):  # compile_fx calls itself again, after applying its options.
        return functools.partial(compile_fx, *args, **kwargs)
    if table is None:
        options = call.arguments["config_patches"] or {}
        with _private.inductor_config.patch(
            {
                name: value
                for name, value in options.items()
                if hasattr(_private.inductor_config, name)
            }
        ):
            table = _private.decomposition_table()
    declines = Declines(
        table, _is_strict, may_guard=bool(frame) and not _has_promised_ranges(frame)
    )
    call.arguments["inner_compile"] = declines.counting(call.arguments["inner_compile"])
    _wrap_passes()
    above_autograd.serve_traced_inference()

    # The key of AOTAutograd's cache covers neither the decompositions nor the passes.
    ours = treefold.__version__, operators.fingerprint(), _is_strict, gpus.served_indices()
    tag = f"{torch.compiler.config.cache_key_tag}treefold{ours}"
    tagged = torch.compiler.config.patch(cache_key_tag=tag)  # type: ignore[attr-defined]

    def with_twins() -> Any:
        call.arguments["decompositions"] = operators.swap_into(table)
        is_compiling = onlookers.is_compiling.set(True)
        first_pass = _first_pass.set(declines.choose_in)
        try:
            return compile_fx(*call.args, **call.kwargs)
        finally:
            _first_pass.reset(first_pass)
            onlookers.is_compiling.reset(is_compiling)

    def as_stock() -> Any:
        call.arguments["decompositions"] = operators.unswapped(table)
        return compile_fx(*call.args, **call.kwargs)

    def run() -> Any:
        with tagged:
            return declines.compile(call.args[0], with_twins, as_stock)

    return run


def _has_promised_ranges(frame: Any) -> bool:
    """Whether `mark_dynamic` was given a range, which it is an error for a guard to narrow."""
    from torch.fx.experimental.symbolic_shapes import StatelessSymbolicContext as Context
    from torch.fx.experimental.symbolic_shapes import StrictMinMaxConstraint as Range

    contexts = [fake.symbolic_context for fake in frame.output.tracked_fakes]
    of_tensors = [context.constraint_sizes for context in contexts if isinstance(context, Context)]
    return any(isinstance(constraint, Range) for sizes in of_tensors for constraint in sizes)


@functools.cache
def _wrap_passes() -> None:
    stock = _private.joint_graph_passes

    @functools.wraps(stock)
    def run_passes(module: torch.fx.GraphModule, *args: Any, **kwargs: Any) -> Any:
        if first_pass := _first_pass.get():
            first_pass(module)
        return stock(module, *args, **kwargs)

    _private.replace("joint_graph_passes", run_passes)
