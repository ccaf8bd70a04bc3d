"""Hands back to Inductor the twins that would need too much memory, and counts them at each run."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch._ops import OpOverload
from torch._subclasses.functional_tensor import FunctionalTensorMode, dispatch_functionalize
from torch.fx import GraphModule, Node, map_arg
from torch.fx.experimental.proxy_tensor import make_fx

from treefold._torch_compile import budget, casts, operators
from treefold._torch_eager import onlookers


class Declines:
    """Those of one compilation. `table` has Inductor's own decompositions."""

    def __init__(
        self, table: Mapping[OpOverload, Callable[..., Any]], is_strict: bool, may_guard: bool
    ) -> None:
        self._table = table
        self._is_strict = is_strict
        self._may_guard = may_guard
        self._counts: list[tuple[str, str]] = []

    def choose_in(self, module: GraphModule) -> None:
        """For the graph of both passes, before Inductor chooses what to save for the second."""
        graph = module.graph
        if not any(operators.is_twin(node.target) for node in graph.nodes):
            return
        casts.fold(graph)
        reasons = {} if self._is_strict else budget.choose(graph, self._may_guard)
        for twin in [node for node in graph.nodes if node in reasons]:
            self._counts.append((operators.row_of(twin.target), reasons[twin]))
            self._inline(twin)
        graph.eliminate_dead_code()
        module.recompile()

    def counting(self, compile_graph: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps Inductor's last step. The counts are in the code, so a cached copy has them too."""

        @functools.wraps(compile_graph)
        def count_and_compile(module: GraphModule, *args: Any, **kwargs: Any) -> Any:
            if self._counts and not kwargs.get("is_backward"):
                _append_counts(module, self._counts)
            return compile_graph(module, *args, **kwargs)

        return count_and_compile

    def _inline(self, twin: Node) -> None:
        sources = twin.all_input_nodes

        def stock(*values: Any) -> Any:
            given = dict(zip(sources, values, strict=True))
            args, kwargs = map_arg((twin.args, twin.kwargs), given.__getitem__)
            return operators.run_as_stock(twin.target, *args, **kwargs)

        token = onlookers.is_compiling.set(False)
        try:
            functional = dispatch_functionalize(stock, FunctionalTensorMode())
            traced = make_fx(functional, self._table)(*(source.meta["val"] for source in sources))
        finally:
            onlookers.is_compiling.reset(token)

        graph = twin.graph
        copies = dict(zip(traced.graph.find_nodes(op="placeholder"), sources, strict=True))
        with graph.inserting_before(twin):
            results: Any = graph.graph_copy(traced.graph, copies)
        for copy in set(copies.values()) - set(sources):
            # Such as the pass that it is in, and whether a checkpoint recomputes it.
            copy.meta = {key: twin.meta[key] for key in twin.meta.keys() - _OF_VALUES} | copy.meta
        if isinstance(results, Node):
            twin.replace_all_uses_with(results)
        for pick in list(twin.users):
            assert pick.target is operator.getitem
            pick.replace_all_uses_with(results[pick.args[1]])
            graph.erase_node(pick)
        graph.erase_node(twin)


_OF_VALUES = {"val", "tensor_meta", "eager_input_vals", "unbacked_bindings"}


def _append_counts(module: GraphModule, counts: list[tuple[str, str]]) -> None:
    graph = module.graph
    with graph.inserting_before(graph.output_node()):
        token = graph.call_function(torch.ops.aten.empty.memory_format, ([1],), {"device": _CPU})
        for count in counts:
            graph.call_function(torch.ops.treefold.count_declined.default, (token, *count))
    module.recompile()


_CPU = torch.device("cpu")
