"""Chooses the twins to decline, so that a graph needs at most twice stock's memory, plus 64 MiB."""

import functools
from collections.abc import Iterator, Set
from typing import Any

import torch
from torch.fx import Graph, Node

from treefold._torch_compile import outer_products
from treefold._torch_compile.buffers import Buffers, Evaluate, tensors_of

_ALLOWANCE = 64 << 20
# A dynamic size with no bound of its own is taken to grow at most this many times.
_HUGE = 1 << 20

_OUTER = "compiled code fuses it with an outer product, which would need a buffer"
_LARGE = "compiled code would need over twice the memory without fusing it"


def choose(graph: Graph, may_guard: bool) -> dict[Node, str]:
    """The reason for each. With `may_guard`, a guard has Dynamo ask again once sizes have grown."""
    sizes = _Sizes(graph, may_guard)
    buffers = Buffers(graph, sizes.at_hints)
    reasons = dict.fromkeys(outer_products.find(buffers), _OUTER)

    def overruns(growth: int) -> set[Node]:
        found = (_overrun(buffers, reasons.keys(), scenario) for scenario in sizes.grown(growth))
        return next(filter(None, found), set())

    growth = 2  # So that a size which creeps up is seldom compiled again.
    while twins := overruns(growth):
        reasons.update(dict.fromkeys(twins, _LARGE))
    if sizes.guardable and overruns(_HUGE):
        while not overruns(2 * growth):
            growth *= 2
        sizes.guard(growth)
    return reasons


def _overrun(buffers: Buffers, declined: Set[Node], evaluate: Evaluate) -> set[Node]:
    """If the budget is overrun, the twins behind the largest buffer that stock does not have."""
    ours, stock = (buffers.usage(twins, evaluate) for twins in (declined, set(buffers.twins)))
    if ours.peak <= 2 * stock.peak + _ALLOWANCE:
        return set()
    extra = {node: size for node, size in ours.at_peak.items() if node not in stock.buffers}
    largest = max(extra.values(), default=0)
    needing = (buffers.twins_needing(node) for node, size in extra.items() if size == largest)
    return set().union(*needing) - declined


class _Sizes:
    """The values that a graph's dynamic sizes may take."""

    def __init__(self, graph: Graph, may_guard: bool) -> None:
        tensors = [x for node in graph.nodes for x in tensors_of(node)]
        sizes: list[object] = [size for x in tensors for size in x.shape]
        dynamic = [size for size in sizes if isinstance(size, torch.SymInt)]
        self._shapes = dynamic[0].node.shape_env if dynamic else None
        self._hints: dict[Any, int] = {}
        self._limits: dict[Any, int] = {}
        self.guardable = []
        for symbol in sorted({s for each in dynamic for s in each.node.expr.free_symbols}, key=str):
            assert self._shapes
            size: Any = self._shapes.create_symintnode(symbol, hint=None)
            hint = size.node.hint  # None if it depends on the data.
            upper = self._shapes.bound_sympy(symbol).upper
            self._limits[symbol] = int(min(upper, _HUGE * (hint or 1)))
            self._hints[symbol] = int(hint or self._limits[symbol])
            if may_guard and hint:
                self.guardable.append(symbol)
        self.at_hints = self._evaluator({})

    def grown(self, growth: int) -> Iterator[Evaluate]:
        """With all sizes that many times greater, and then each alone. Unguarded ones at most."""
        values = {
            symbol: min(limit, self._hints[symbol] * growth) if symbol in self.guardable else limit
            for symbol, limit in self._limits.items()
        }
        yield self._evaluator(values)
        if len(values) > 1:
            yield from (self._evaluator({symbol: value}) for symbol, value in values.items())

    def guard(self, growth: int) -> None:
        assert self._shapes
        for symbol in self.guardable:
            self._shapes.evaluate_expr(symbol <= self._hints[symbol] * growth)

    def _evaluator(self, values: dict[Any, int]) -> Evaluate:
        values = self._hints | values

        @functools.cache
        def value_of(expression: Any) -> int:
            # Only the strides of an input can bring another symbol.
            others = dict.fromkeys(expression.free_symbols, 1)
            return int(expression.xreplace(others | values))

        return lambda size: size if isinstance(size, int) else value_of(size.node.expr)
