"""Finds the twins that reduce an outer product, such as `a[:, None] - b`.

Its buffer would outgrow its sources without bound. The test looks at axes and not at sizes, so that
a row has the same bits in any batch.
"""

from typing import NamedTuple, cast

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from treefold.torch._compile.buffers import Buffers, is_view, name_of, tensors_of

_SAME_AXES = {"aten::alias", "aten::expand", "prims::convert_element_type"}


class _Spread(NamedTuple):
    """How a value comes from the buffers that it is computed from.

    Attributes:
        added: The axes that none of them has, counted from the end.
        is_outer: Whether no one of them has all the other axes.
    """

    added: frozenset[int] = frozenset()
    is_outer: bool = False


def find(buffers: Buffers) -> set[Node]:
    stored = _stored_anyway(buffers)
    spreads: dict[Node, _Spread] = {}
    found = set()
    for node in buffers.nodes:
        sources = [(source, spreads[source]) for source in buffers.inputs(node)]
        spread = _Spread()
        if node in buffers.twins:
            if any(spread.is_outer for _, spread in sources):
                found.add(node)
                spread = _Spread(is_outer=not buffers.is_long_reduction(node))
        elif sources and node not in buffers.unfusable:
            spread = _follow(node, sources)
        spreads[node] = spread._replace(is_outer=False) if node in stored else spread
    return found


def _stored_anyway(buffers: Buffers) -> set[Node]:
    """The values that end, element for element, in a buffer that stock has too."""
    stored: set[Node] = set()
    for node in reversed(buffers.nodes):
        if any(
            user in buffers.unfusable
            or (user in stored and buffers.elements[user] >= buffers.elements[node])
            for user in buffers.users[node]
        ):
            stored.add(node)
    return stored


def _follow(node: Node, sources: list[tuple[Node, _Spread]]) -> _Spread:
    result, (_, first) = tensors_of(node)[0], sources[0]
    if name_of(node) == "aten::unsqueeze":
        new = cast("int", node.args[1]) % result.ndim - result.ndim
        moved = {axis - (axis <= new) for axis in first.added}
        return _Spread(frozenset({*moved, new}), first.is_outer)
    if name_of(node) in _SAME_AXES or torch.Tag.pointwise in getattr(node.target, "tags", ()):
        lacking = [
            (spread.added | _broadcast_axes(tensors_of(source)[0], result), spread.is_outer)
            for source, spread in sources
        ]
        added = frozenset.intersection(*(axes for axes, _ in lacking))
        return _Spread(added, (added, False) not in lacking)
    return _Spread(is_outer=is_view(node) and first.is_outer)


def _broadcast_axes(x: torch.Tensor, result: torch.Tensor) -> set[int]:
    def is_one(size: int) -> bool:
        return statically_known_true(size == 1)

    return {
        axis
        for axis in range(-result.ndim, 0)
        if axis < -x.ndim or (is_one(x.shape[axis]) and not is_one(result.shape[axis]))
    }
