"""Every private name of JAX that the plugin uses. A release that lacks one fails the import."""

import pkgutil
from typing import Any

import jax

_MLIR = "jax._src.interpreters.mlir"


def _find(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (AttributeError, ImportError) as error:
        raise ImportError(
            f"treefold.jax cannot work with JAX {jax.__version__}, which has no "
            f"{path.replace(':', '.')}: install a newer treefold, or an older JAX"
        ) from error


_mlir = _find(_MLIR)
_rules = _find(f"{_MLIR}:_lowerings")
_rules_by_platform = _find(f"{_MLIR}:_platform_specific_lowerings")
# No lowering rule sees a whole program, and JAX has no public hook that does.
_find(f"{_MLIR}:lower_jaxpr_to_module")


def lowering_rule(primitive: Any, platform: str) -> Any:
    """The one that is in force."""
    return (_rules_by_platform[platform].get(primitive) or _rules[primitive]).rule


def wrap_program_lowering(wrapper: Any) -> None:
    """Has JAX lower each program with wrapper(its own function, name, jaxpr, **settings)."""
    stock = _mlir.lower_jaxpr_to_module
    _mlir.lower_jaxpr_to_module = lambda *args, **settings: wrapper(stock, *args, **settings)


def without_cached_lowerings(module_context: Any) -> Any:
    return module_context.replace(cached_primitive_lowerings={}, lowering_cache={})
