"""A model of the buffers that Inductor gives a graph, with any choice of twins left in it.

Inductor keeps an element-wise value in memory only if something that it cannot fuse reads it. So a
twin can need buffers that stock does not: for its operands, and for a result of their size.
"""

import dataclasses
import itertools
import operator
from collections.abc import Callable, Iterator, Set
from typing import Any

import torch
from torch._inductor import config, lowering
from torch._ops import OpOverload
from torch.fx import Graph, Node
from torch.utils._pytree import tree_leaves

from treefold._torch_compile import operators

# Gives a size, which may be symbolic, its value in some scenario.
Evaluate = Callable[[Any], int]

# These have a lowering, but it calls a library or writes a whole buffer.
_LIBRARY_CALLS = {"aten::convolution", "aten::convolution_backward", "aten::index_put"}
_LIBRARY_CALLS |= {"aten::baddbmm", *operators.MATRIX_PRODUCTS}


def tensors_of(node: Node) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(node.meta.get("val")) if isinstance(leaf, torch.Tensor)]


def name_of(node: Node) -> str:
    return node.target.name().partition(".")[0] if isinstance(node.target, OpOverload) else ""


def is_view(node: Node) -> bool:
    return node.target is operator.getitem or getattr(node.target, "is_view", False)


def _is_unfusable(node: Node) -> bool:
    """Whether stock, too, reads its inputs from memory and writes its results there."""
    if is_view(node) or operators.is_twin(node.target):
        return False
    is_lowered = node.target in lowering.lowerings and node.target not in lowering.fallbacks
    return not is_lowered or name_of(node) in _LIBRARY_CALLS or "unbacked_bindings" in node.meta


@dataclasses.dataclass
class Usage:
    """Of memory, by one run of the graph.

    Attributes:
        peak: In bytes.
        at_peak: The bytes of each buffer that is live then.
    """

    buffers: set[Node]
    peak: int
    at_peak: dict[Node, int]


class Buffers:
    """`at_hints` serves to compare sizes, and must add no guard."""

    def __init__(self, graph: Graph, at_hints: Evaluate) -> None:
        self.nodes = [node for node in graph.nodes if node.op == "output" or tensors_of(node)]
        self.twins = [node for node in self.nodes if operators.is_twin(node.target)]
        self.unfusable = set(filter(_is_unfusable, self.nodes))
        self.elements = {
            node: max((at_hints(x.numel()) for x in tensors_of(node)), default=0)
            for node in self.nodes
        }
        self._bytes = {node: _bytes_of(node) for node in self.nodes}
        self.users = {
            node: [user for user in node.users if user in self.elements] for node in self.nodes
        }
        self._attentions = list(self._find_attentions())

    def inputs(self, node: Node) -> list[Node]:
        return [source for source in node.all_input_nodes if source in self.elements]

    def is_long_reduction(self, twin: Node) -> bool:
        """Inductor unrolls a short one, and fuses it like element-wise code."""
        operand = max(self.elements[source] for source in self.inputs(twin))
        return self.elements[twin] * config.unroll_reductions_threshold <= operand

    def usage(self, declined: Set[Node], evaluate: Evaluate) -> Usage:
        """With the `declined` twins left to Inductor."""
        last_reads = self._last_reads(declined)
        fused_away = {
            node
            for attention in self._attentions
            if attention.intersection(self.twins) <= declined
            for node in attention
        }
        changes, spans = [0] * (len(self.nodes) + 1), {}
        for start, node in enumerate(self.nodes):
            if node in last_reads and node not in fused_away:
                size = sum(map(evaluate, self._bytes[node]))
                end = len(self.nodes) if node.op == "placeholder" else last_reads[node]
                spans[node] = start, end, size
                changes[start] += size
                changes[end] -= size
        totals = list(itertools.accumulate(changes))
        moment = totals.index(max(totals))
        live = {node: size for node, (start, end, size) in spans.items() if start <= moment < end}
        return Usage(set(spans), totals[moment], live)

    def twins_needing(self, buffer: Node) -> set[Node]:
        """Those that write or read it."""
        for attention in self._attentions:
            if buffer in attention:
                return attention.intersection(self.twins)
        twins = {buffer, *self.users[buffer]}.intersection(self.twins)
        return twins.union(*map(self.twins_needing, filter(is_view, self.users[buffer])))

    def _last_reads(self, declined: Set[Node]) -> dict[Node, int]:
        """For each node that has a buffer, the step from which its memory is free again."""
        calls = self.unfusable.union(self.twins) - declined
        is_read_whole: dict[Node, bool] = {}  # By a call, or through a view that one reads.
        needs_inputs_until: dict[Node, int] = {}
        last_reads = {}
        for step, node in reversed(list(enumerate(self.nodes))):
            users = self.users[node]
            is_read_whole[node] = any(
                user in calls or (is_view(user) and is_read_whole[user]) for user in users
            )
            last_read = max((needs_inputs_until[user] for user in users), default=step + 1)
            is_reduced = node in declined and self.is_long_reduction(node)
            if node in calls or is_reduced or (is_read_whole[node] and not is_view(node)):
                last_reads[node] = last_read
                # Element-wise code may write over an input that dies with it.
                needs_inputs_until[node] = step + (node in calls or is_reduced)
            else:
                needs_inputs_until[node] = last_read
        return last_reads

    def _find_attentions(self) -> Iterator[set[Node]]:
        """The scores around each softmax between products. Stock's fused kernel stores none."""
        for softmax in self.twins:
            if operators.operator_of(softmax.target) is not torch.ops.aten._softmax.default:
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
            readers = [user for node in scores for user in self.users[node]]
            if all(
                {name_of(node) for node in self.unfusable.intersection(ends)} == {"aten::bmm"}
                for ends in (scores, readers)
            ):
                yield scores


def _bytes_of(node: Node) -> list[Any]:
    if node.op == "placeholder":  # It may be expanded.
        return [x.untyped_storage().nbytes() for x in tensors_of(node)]
    return [x.numel() * x.element_size() for x in tensors_of(node)]
