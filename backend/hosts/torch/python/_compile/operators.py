"""An opaque twin of each operator that the plugin serves.

A twin calls its operator, as eager code does. The compiler cannot see into it, and so neither
decomposes it, nor matches it in a pattern, nor generates code for it.

Generated code relies on the layouts and dtypes that tracing predicted, and torch's predictions for
these operators are not always what its kernels return. So a twin takes them as leading arguments,
and holds its results to them.
"""

import functools
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from treefold import _torch_plugin
from treefold.torch import _private
from treefold.torch._eager import above_autograd, fused, gpus

Decomposition = Callable[..., Any]

# Inductor turns some of these into a sum that it fuses with the multiplication.
MATRIX_PRODUCTS = {"aten::addmm", "aten::addmv", "aten::bmm", "aten::mm", "aten::mv"}
_NORM_PARAMETERS = {"weight", "bias", "running_mean"}

_library = torch.library.Library("treefold", "FRAGMENT")
_twins: dict[_private.OpOverload, _private.OpOverload] = {}
_operators: dict[object, _private.OpOverload] = {}  # By twin.


def define() -> None:
    """Adds the twins to torch's dispatcher."""
    for operator in _overridden():
        name = "eager_" + operator.__name__.replace(".", "_")
        signature = str(_private.schema_of(operator)).partition("(")[2]
        # AOTInductor cannot store a list of dtypes.
        dtypes = "".join(
            f"ScalarType dtype{i}, " for i in range(len(_private.schema_of(operator).returns))
        )
        _library.define(f"{name}(int[] dim_order, {dtypes}{signature}")
        twin = _twins[operator] = getattr(torch.ops.treefold, name).default
        _operators[twin] = operator
        kernel = functools.partial(_run, operator, len(_private.schema_of(operator).returns))
        _library.impl(twin, kernel, "CompositeExplicitAutograd")
        torch.library.register_fake(twin, kernel, lib=_library)

    # Inductor would drop a call that neither returns nor writes anything.
    _library.define("count_declined(Tensor(a!) token, str overload, str reason) -> ()")
    _library.impl("count_declined", lambda _, *why: _torch_plugin.count_declined(*why), "CPU")
    torch.library.register_fake("treefold::count_declined", lambda *_: None, lib=_library)


def is_twin(target: object) -> bool:
    return target in _operators


def twins_in(graph: torch.fx.Graph) -> list[torch.fx.Node]:
    return [node for node in graph.nodes if is_twin(node.target)]


def operator_of(twin: object) -> _private.OpOverload:
    return _operators[twin]


def row_of(twin: object) -> str:
    """The overload in the plugin's tables that a call of this twin reaches, or one of its name."""
    overload = _operators[twin].name().partition("::")[2]
    name = overload.partition(".")[0].removesuffix("_functional")
    rows = [row for row in _served_overloads() if row.partition(".")[0] == name]
    return overload if overload in rows else min(rows, key=lambda row: "out" in row)


def run_as_stock(twin: object, *args: Any, **kwargs: Any) -> Any:
    """A twin's results, from torch's own operators."""
    operator = _operators[twin]
    private = fused.PRIVATE[row_of(twin)].composed if operator.namespace == "treefold" else None
    return _run(private or operator, len(_private.schema_of(operator).returns), *args, **kwargs)


def fingerprint() -> str:
    """Changes with the set of twins."""
    schemas = " ".join(str(_private.schema_of(twin)) for twin in _twins.values())
    return hashlib.sha256(schemas.encode()).hexdigest()[:16]


def swap_into(
    table: Mapping[_private.OpOverload, Decomposition],
) -> dict[_private.OpOverload, Decomposition]:
    """A copy of a table of decompositions, which turns the overridden operators into twins."""
    open_products = 0

    def swap(operator: _private.OpOverload, *args: Any, **kwargs: Any) -> Any:
        if gpus.is_served(args[0].device) and not open_products:
            dim_order, dtypes = _predict(operator, args, kwargs)
            return _twins[operator](dim_order, *dtypes, *args, **kwargs)
        return table[operator](*args, **kwargs) if operator in table else NotImplemented

    def leave(product: _private.OpOverload, *args: Any, **kwargs: Any) -> Any:
        nonlocal open_products
        open_products += 1
        try:
            return table[product](*args, **kwargs)
        finally:
            open_products -= 1

    products = [op for op in table if op.name().partition(".")[0] in MATRIX_PRODUCTS]
    swapped = _Table(table)
    swapped.update({product: functools.partial(leave, product) for product in products})
    swapped.update({operator: functools.partial(swap, operator) for operator in _twins})
    return swapped


def unswapped(
    table: Mapping[_private.OpOverload, Decomposition],
) -> dict[_private.OpOverload, Decomposition]:
    """A copy that makes no twins."""
    return _Table(table)


def is_ours(table: object) -> bool:
    return isinstance(table, _Table)


class _Table(dict[_private.OpOverload, Decomposition]):
    def __reduce__(self) -> tuple[Any, ...]:
        """Inductor's cache key pickles this. It can be empty: the graph shows what it changed."""
        return dict, ()


def _served_overloads() -> list[str]:
    """Element-wise ops are not among them: Inductor generates its own code for those."""
    return list(_torch_plugin.stock_operators(_torch_plugin.Mode.DEFAULT))


def _overridden() -> Iterator[_private.OpOverload]:
    """All that a traced graph can hold of the plugin's operators: `sum` reaches `sum.dim`, too."""
    names = {overload.partition(".")[0] for overload in _served_overloads()}
    names.update(overload.partition(".")[0] for overload in above_autograd.COMPOSITES)
    # Batch norm is traced in this form, which updates copies of the running statistics.
    names.update([f"{name}_functional" for name in names])
    for name in sorted(names):
        if name in fused.PRIVATE:
            yield fused.PRIVATE[name].operator
            continue
        packet = getattr(torch.ops.aten, name, None)
        for variant in packet.overloads() if packet else ():
            operator = getattr(packet, variant)
            # TorchScript has overloads of its own, such as the sum of a list.
            if (
                _private.is_operator(operator.name())
                and not _private.schema_of(operator).is_mutable
            ):
                yield operator


def _predict(
    operator: _private.OpOverload, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[list[int], list[torch.dtype]]:
    """The order of the first result's axes in memory, and each result's dtype."""
    from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing

    with disable_proxy_modes_tracing():
        first, *others = _as_sequence(operator(*args, **kwargs))
        dim_order = [] if first is None or first.is_contiguous() else list(first.dim_order())
    # Where a norm layer's parameters are wider than its input, so are its statistics.
    parameters = [
        value.dtype
        for argument, value in zip(_private.schema_of(operator).arguments, args, strict=False)
        if argument.name in _NORM_PARAMETERS and value is not None
    ]
    dtypes = [args[0].dtype if result is None else result.dtype for result in (first, *others)]
    dtypes[1:] = [functools.reduce(torch.promote_types, parameters, dtype) for dtype in dtypes[1:]]
    return dim_order, dtypes


def _run(
    operator: Callable[..., Any],
    num_results: int,
    dim_order: list[int],
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    dtypes, args = args[:num_results], args[num_results:]
    results = []
    for result, dtype in zip(_as_sequence(operator(*args, **kwargs)), dtypes, strict=True):
        if result is not None:
            in_order = result.permute(dim_order) if dim_order else result
            if result.dtype != dtype or not in_order.is_contiguous():
                result = _empty(result, dim_order, dtype).copy_(result)
        results.append(result)
        dim_order = []
    return results[0] if len(results) == 1 else tuple(results)


def _empty(like: torch.Tensor, dim_order: list[int], dtype: torch.dtype) -> torch.Tensor:
    order = dim_order or list(range(like.ndim))
    return torch.empty_permuted(like.shape, order, dtype=dtype, device=like.device)


def _as_sequence(results: Any) -> Sequence[Any]:
    return (results,) if isinstance(results, torch.Tensor) else results
