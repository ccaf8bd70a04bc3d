"""Hands back to Inductor the twins that would need too much memory, and counts them at each run."""

import copy
import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node, map_arg
from torch.fx.experimental.proxy_tensor import make_fx

from treefold.torch import _private
from treefold.torch._compile import budget, casts, operators
from treefold.torch._compile.buffers import backward_pass
from treefold.torch._eager import onlookers

_WHOLE_GRAPH = "its compiled graph is left to Inductor, since it could need over twice the memory"


class Declines:
    """The declined twins of one compilation. `table` has Inductor's own decompositions."""

    def __init__(
        self,
        table: Mapping[_private.OpOverload, Callable[..., Any]],
        is_strict: bool,
        may_guard: bool,
    ) -> None:
        self._table = table
        self._is_strict = is_strict
        self._may_guard = may_guard
        self._has_backward = False
        self._rows: dict[Node, str] = {}  # Of every twin, those in nested graphs too.
        self._reasons: dict[Node, str] = {}

    def choose_in(self, module: GraphModule) -> None:
        """For the graph of both passes, before Inductor chooses what to save for the second."""
        graph = module.graph
        # The graphs nested in it come later, and may each hold one pass alone.
        self._has_backward |= bool(backward_pass(graph))
        for part in _graph_modules(module):
            self._rows |= {x: operators.row_of(x.target) for x in operators.twins_in(part.graph)}
        if not operators.twins_in(graph):
            return
        casts.fold(graph)
        if not self._is_strict:
            self._reasons |= budget.choose(graph, self._may_guard, self._has_backward)
        for twin in filter(self._reasons.__contains__, operators.twins_in(graph)):
            self._inline(twin)
        graph.eliminate_dead_code()
        module.recompile()

    def compile(
        self, module: GraphModule, with_twins: Callable[[], Any], as_stock: Callable[[], Any]
    ) -> Any:
        """Compiles `module` the first way, or if that could overrun the budget, the second."""
        restore = _snapshot(module)
        try:
            return with_twins()
        except budget.Overrun as overrun:
            self._reasons = dict.fromkeys(self._rows, _WHOLE_GRAPH) | self._reasons
            self._reasons |= overrun.reasons
        restore()
        return as_stock()

    def counting(self, compile_graph: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps Inductor's last step. The counts are in the code, so a cached copy has them too."""

        @functools.wraps(compile_graph)
        def count_and_compile(module: GraphModule, *args: Any, **kwargs: Any) -> Any:
            if self._reasons and not kwargs.get("is_backward"):
                counts = ((self._rows[twin], reason) for twin, reason in self._reasons.items())
                _append_counts(module, sorted(counts))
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
            functional = _private.functionalize(stock, _private.FunctionalTensorMode())
            traced = make_fx(functional, self._table)(*(source.meta["val"] for source in sources))
        finally:
            onlookers.is_compiling.reset(token)

        graph = twin.graph
        copies = dict(zip(traced.graph.find_nodes(op="placeholder"), sources, strict=True))
        with graph.inserting_before(twin):
            results: Any = graph.graph_copy(traced.graph, copies)
        for node in set(copies.values()) - set(sources):
            # Such as the pass that it is in, and whether a checkpoint recomputes it.
            node.meta = {key: twin.meta[key] for key in twin.meta.keys() - _OF_VALUES} | node.meta
        if isinstance(results, Node):
            twin.replace_all_uses_with(results)
        for pick in list(twin.users):
            assert pick.target is operator.getitem
            pick.replace_all_uses_with(results[pick.args[1]])
            graph.erase_node(pick)
        graph.erase_node(twin)


_OF_VALUES = {"val", "tensor_meta", "eager_input_vals", "unbacked_bindings"}


def _graph_modules(module: GraphModule) -> list[GraphModule]:
    """Itself and those nested in it, such as the branches of a `torch.cond`."""
    return [part for part in module.modules() if isinstance(part, GraphModule)]


def _snapshot(module: GraphModule) -> Callable[[], None]:
    """Returns a function that undoes what an attempt to compile `module` has changed."""
    # Inductor's passes, and the user's, edit graphs in place.
    graphs = {part: _copy_of(part.graph) for part in _graph_modules(module)}
    # A `nested_compile_region` is traced once, and kept in these tables.
    tables = getattr(_private.subgraph_cache(), "__dict__", {})
    contents = {name: copy.copy(table) for name, table in tables.items()}

    def restore() -> None:
        tables.update(contents)
        for part, graph in graphs.items():
            part.graph = graph

    return restore


def _copy_of(graph: Graph) -> Graph:
    copied = copy.deepcopy(graph)
    for old, new in zip(graph.nodes, copied.nodes, strict=True):
        vars(new).update(vars(old) | vars(new))  # Dynamo adds attributes to its inputs.
    return copied


def _append_counts(module: GraphModule, counts: list[tuple[str, str]]) -> None:
    graph = module.graph
    with graph.inserting_before(graph.output_node()):
        token = graph.call_function(torch.ops.aten.empty.memory_format, ([1],), {"device": _CPU})
        for count in counts:
            graph.call_function(torch.ops.treefold.count_declined.default, (token, *count))
    module.recompile()


_CPU = torch.device("cpu")
