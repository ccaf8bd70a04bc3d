"""A model of the buffers that Inductor gives a graph, with any choice of twins left in it.

Inductor keeps an element-wise value in memory only if something that it cannot fuse reads it. So a
twin can need buffers that stock does not: for its operands, and for a result of their size.
"""

import operator
from collections.abc import Callable, Iterator, Set
from typing import Any, NamedTuple

import torch
from torch.fx import Graph, Node

from treefold.torch import _private
from treefold.torch._compile import operators

# Gives a size, which may be symbolic, its value in some scenario.
Evaluate = Callable[[Any], int]

# These have a lowering, but it calls a library.
_LIBRARY_CALLS = {"aten::convolution", "aten::convolution_backward", "aten::baddbmm"}
_LIBRARY_CALLS |= operators.MATRIX_PRODUCTS
# These have no lowering, but a pass of Inductor's turns them into element-wise code.
_RANDOM = {"aten::rand", "aten::randn", "aten::randint"}
_SOFTMAX = torch.ops.aten._softmax.default


def tensors_of(node: Node) -> list[torch.Tensor]:
    return [
        leaf
        for leaf in _private.tree_leaves(node.meta.get("val"))
        if isinstance(leaf, torch.Tensor)
    ]


def name_of(node: Node) -> str:
    return (
        node.target.name().partition(".")[0] if isinstance(node.target, _private.OpOverload) else ""
    )


def is_view(node: Node) -> bool:
    return node.target is operator.getitem or getattr(node.target, "is_view", False)


def backward_pass(graph: Graph) -> list[Node]:
    """The nodes that follow the forward pass, in a graph that holds both."""
    nodes = list(graph.nodes)
    forward = [i for i, x in enumerate(nodes) if x.meta.get("partitioner_tag") == "is_forward"]
    return nodes[forward[-1] + 1 :] if forward else []


def _is_unfusable(node: Node) -> bool:
    """Whether stock, too, reads its inputs from memory and writes its results there."""
    if is_view(node) or operators.is_twin(node.target) or name_of(node) in _RANDOM:
        return False
    is_lowered = node.target in _private.lowerings and node.target not in _private.fallbacks
    return not is_lowered or name_of(node) in _LIBRARY_CALLS or "unbacked_bindings" in node.meta


class Lifetime(NamedTuple):
    """The steps of the graph during which a buffer exists. It is free again at `end`."""

    start: int
    end: int


class Buffers:
    """`at_hints` serves to compare sizes, and must add no guard."""

    def __init__(self, graph: Graph, at_hints: Evaluate) -> None:
        self.nodes = [node for node in graph.nodes if node.op == "output" or tensors_of(node)]
        self.twins = set(operators.twins_in(graph))
        self.unfusable = set(filter(_is_unfusable, self.nodes))
        self.elements = {
            node: max((at_hints(x.numel()) for x in tensors_of(node)), default=0)
            for node in self.nodes
        }
        self.users = {
            node: [user for user in node.users if user in self.elements] for node in self.nodes
        }
        self.bytes = {node: _bytes_of(node) for node in self.nodes}
        self._steps = {node: step for step, node in enumerate(self.nodes)}
        self._replays = self._find_replays(backward_pass(graph))
        self._aliases = {node for node in self.nodes if is_view(_maker(node))}
        # For each node that holds an attention's scores, the twins among all that do.
        self._attentions: dict[Node, set[Node]] = {}
        for scores in self._find_attentions():
            self._attentions |= dict.fromkeys(scores, scores & self.twins)

    def inputs(self, node: Node) -> list[Node]:
        return [source for source in node.all_input_nodes if source in self.elements]

    def is_long_reduction(self, result: Node) -> bool:
        """For a twin's result. Inductor unrolls a short reduction into element-wise code."""
        operand = max(self.elements[source] for source in self.inputs(_maker(result)))
        threshold: int = _private.inductor_config.unroll_reductions_threshold
        return self.elements[result] * threshold <= operand

    def lifetimes(self, declined: Set[Node]) -> dict[Node, Lifetime]:
        """Of each node that has a buffer, with the `declined` twins left to Inductor."""
        calls = (self.unfusable | self.twins) - declined
        whole = {
            node
            for node in self.nodes
            if _maker(node) in calls or (_maker(node) in declined and self.is_long_reduction(node))
        }
        stored = self._with_running_totals(whole | self._read_by(calls))
        needs_inputs_until: dict[Node, int] = {}
        lifetimes = {}
        for node in reversed(self.nodes):
            step, users = self._steps[node], self.users[node]
            last_read = max((needs_inputs_until[user] for user in users), default=step + 1)
            # Element-wise code may write over an input that dies with it.
            needs_inputs_until[node] = step + (node in whole) if node in stored else last_read
            is_fused_attention = node in self._attentions and self._attentions[node] <= declined
            if node in stored and not is_fused_attention:
                end = len(self.nodes) if node.op == "placeholder" else last_read
                start, replay = self._steps[_maker(node)], self._replays.get(node, end)
                lifetimes[node] = Lifetime(replay if start < replay < end else start, end)
        return lifetimes

    def fused(self, stored: Set[Node]) -> set[Node]:
        """The other values, which Inductor is free to store too."""
        return self.elements.keys() - stored - self._aliases - self._attentions.keys()

    def twins_needing(self, buffer: Node) -> set[Node]:
        """The twins that write or read the buffer."""
        if buffer in self._attentions:
            return self._attentions[buffer]
        twins = self.twins.intersection([_maker(buffer), *self.users[buffer]])
        return twins.union(*map(self.twins_needing, self._aliases.intersection(self.users[buffer])))

    def _read_by(self, calls: Set[Node]) -> set[Node]:
        """The values that these read from memory, directly or through views."""
        read: set[Node] = set()
        for node in reversed(self.nodes):
            if node in calls or (node in read and node in self._aliases):
                read.update(self.inputs(node))
        return read - self._aliases

    def _with_running_totals(self, stored: Set[Node]) -> set[Node]:
        """Adds each shared value that is made from several temporaries at least as large.

        Inductor stores those before long, so a residual stream does not keep all its terms alive.
        """
        stored = set(stored)
        sources: dict[Node, set[Node]] = {}  # For each node, up to two of those temporaries.
        for node in self.nodes:
            found = {x for source in self.inputs(node) for x in sources[source]}
            found = {x for x in found if self.elements[x] >= self.elements[node]}
            is_shared = len(self.users[node]) > 1 and isinstance(node.meta["val"], torch.Tensor)
            if len(found) > 1 and is_shared and node not in self._aliases:
                stored.add(node)
            if node in stored:
                found = set() if node.op == "placeholder" else {node}
            sources[node] = set(sorted(found)[-2:])
        return stored

    def _find_replays(self, backward: list[Node]) -> dict[Node, int]:
        """For each value under a checkpoint, the step at which the backward pass makes it again."""
        checkpoints = {
            x: x.meta.get("ac_graph_id") for x in filter(_private.must_recompute, self.nodes)
        }
        replays = {
            checkpoints[source]: self._steps[node]
            for node in reversed(backward)
            if node in self._steps
            for source in self.inputs(node)
            if source in checkpoints
        }
        return {node: replays[key] for node, key in checkpoints.items() if key in replays}

    def _find_attentions(self) -> Iterator[set[Node]]:
        """The scores around each softmax between products. Stock's fused kernel stores none."""
        seen: set[Node] = set()
        for softmax in sorted(self.twins):
            if softmax in seen or operators.operator_of(softmax.target) is not _SOFTMAX:
                continue
            scores, unvisited = {softmax}, [softmax]
            while unvisited:
                node = unvisited.pop()
                readers = [user for user in self.users[node] if user not in self.unfusable]
                sources = [] if node in self.unfusable else self.inputs(node)
                for other in {*sources, *readers} - scores:
                    if other.op != "placeholder" and self.elements[other] == self.elements[softmax]:
                        scores.add(other)
                        unvisited.append(other)
            seen |= scores
            readers = [user for node in scores for user in self.users[node]]
            if all(
                {name_of(node) for node in self.unfusable.intersection(ends)} == {"aten::bmm"}
                for ends in (scores, readers)
            ):
                yield scores


def _maker(node: Node) -> Any:
    """The node itself, or the call that it picks one result of."""
    return node.args[0] if node.target is operator.getitem else node


def _bytes_of(node: Node) -> Any:
    """0 for a call with several results, each of which has its own node."""
    x = node.meta.get("val")
    if not isinstance(x, torch.Tensor):
        return 0
    if node.op == "placeholder" and x.layout == torch.strided:  # It may be expanded.
        return x.untyped_storage().nbytes()
    return x.numel() * x.element_size()
