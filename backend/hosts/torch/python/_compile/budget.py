"""Chooses the twins to decline, so that a graph needs at most twice stock's memory, plus 64 MiB."""

import functools
import itertools
from collections.abc import Iterator, Set
from typing import Any

import torch
from torch.fx import Graph, Node

from treefold.torch._compile import outer_products
from treefold.torch._compile.buffers import Buffers, Evaluate, Lifetime, tensors_of

_ALLOWANCE = 64 << 20
# A dynamic size with no bound of its own is taken to grow at most this many times.
_HUGE = 1 << 20

_OUTER = "compiled code fuses it with an outer product, which would need a buffer"
_LARGE = "compiled code would need over twice the memory without fusing it"


class Overrun(Exception):
    """No choice of twins is sure to keep the budget. Only stock's own graph is."""

    def __init__(self, reasons: dict[Node, str]) -> None:
        self.reasons = reasons  # For the twins that were declined before it was raised.


def choose(graph: Graph, may_guard: bool, has_backward: bool) -> dict[Node, str]:
    """The twins to decline, with reasons. With `may_guard`, Dynamo recompiles if sizes grow."""
    sizes = _Sizes(graph, may_guard)
    buffers = Buffers(graph, sizes.at_hints)
    budget = _Budget(buffers, has_backward)
    reasons = dict.fromkeys(outer_products.find(buffers), _OUTER)

    def overrun(growth: int) -> set[Node] | None:
        found = (budget.overrun(scenario) for scenario in sizes.grown(growth))
        return next((twins for twins in found if twins is not None), None)

    growth = 2  # So that a size which creeps up is seldom compiled again.
    budget.decline(reasons.keys())
    while (twins := overrun(growth)) is not None:
        if not twins:
            raise Overrun(reasons)
        reasons.update(dict.fromkeys(twins, _LARGE))
        budget.decline(twins)
    if sizes.guardable and overrun(_HUGE) is not None:
        while overrun(2 * growth) is None:
            growth *= 2
        sizes.guard(growth)
    return reasons


class _Budget:
    """Compares a graph's buffers with stock's, while more and more twins are declined."""

    def __init__(self, buffers: Buffers, has_backward: bool) -> None:
        self._buffers = buffers
        self._stock = buffers.lifetimes(buffers.twins)
        self._has_backward = has_backward
        self._declined: set[Node] = set()
        self._ours: dict[Node, Lifetime] = {}

    def decline(self, twins: Set[Node]) -> None:
        self._declined |= twins
        self._ours = self._buffers.lifetimes(self._declined)

    def overrun(self, evaluate: Evaluate) -> set[Node] | None:
        """None if the budget holds. Otherwise the twins, if any, behind the largest excess."""
        sizes = {node: evaluate(size) for node, size in self._buffers.bytes.items()}
        limit = 2 * max(self._totals(self._stock, sizes)) + _ALLOWANCE - self._reserve(sizes)
        is_over = (total > limit for total in self._totals(self._ours, sizes))
        overruns_before = [0, *itertools.accumulate(is_over)]
        if not overruns_before[-1]:
            return None
        blamed = {
            node: twins
            for node, (start, end) in self._ours.items()
            if node not in self._stock and overruns_before[start] < overruns_before[end]
            if (twins := self._buffers.twins_needing(node) - self._declined)
        }
        largest = max(map(sizes.__getitem__, blamed), default=0)
        return set().union(*(twins for node, twins in blamed.items() if sizes[node] == largest))

    def _reserve(self, sizes: dict[Node, int]) -> int:
        """Room for a value that Inductor stores after all, where on stock it does not.

        It chooses what to save for a backward pass from the whole graph, and what else to store
        from the formulas of the gradients, some of which are ours. So any twin can tip its choice.
        """
        fused = self._buffers.fused(self._ours.keys()) if self._has_backward else ()
        return max(map(sizes.__getitem__, fused), default=0)

    def _totals(self, lifetimes: dict[Node, Lifetime], sizes: dict[Node, int]) -> Iterator[int]:
        """The bytes in use at each step."""
        changes = [0] * (len(self._buffers.nodes) + 1)
        for node, (start, end) in lifetimes.items():
            changes[start] += sizes[node]
            changes[end] -= sizes[node]
        return itertools.accumulate(changes)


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
        """All sizes times `growth`, and then each alone. One with no guard takes its limit."""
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
