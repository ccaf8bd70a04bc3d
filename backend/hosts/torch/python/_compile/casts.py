"""Lets cross_entropy read 16-bit logits that the program, or autocast, widens for it.

Its kernels compute in float32 anyway, so no bit changes, and a model's two largest buffers go.
"""

from typing import Any

import torch
from torch.fx import Graph, Node

from treefold.torch._compile import operators
from treefold.torch._compile.buffers import name_of

_CAST = torch.ops.prims.convert_element_type.default
# The views that mean the same for any dtype and strides.
_VIEWS = {"aten::view", "aten::permute", "aten::slice"}
# Where a twin's arguments have its result's dtype, and its logits.
_DTYPE = 1
_LOGITS = {"cross_entropy_forward": 2, "cross_entropy_backward": 3}


def fold(graph: Graph) -> None:
    for twin in operators.twins_in(graph):
        row = operators.row_of(twin.target)
        if row not in _LOGITS:
            continue
        source: Any = twin.args[_LOGITS[row]]
        views: list[Node] = []
        while name_of(source) in _VIEWS:
            views.insert(0, source)
            source = source.args[0]
        if source.target is not _CAST or not _is_widened(logits := source.args[0], source):
            continue
        if row == "cross_entropy_backward" and not _narrow_result(twin, _dtype_of(logits)):
            continue
        for view in views:
            logits = _applied_to(view, logits, twin)
        twin.update_arg(_LOGITS[row], logits)
    graph.eliminate_dead_code()


def _dtype_of(node: Node) -> Any:
    return node.meta["val"].dtype


def _is_widened(narrow: Node, wide: Node) -> bool:
    return _dtype_of(narrow) in (torch.float16, torch.bfloat16) and _dtype_of(wide) == torch.float32


def _narrow_result(twin: Node, dtype: torch.dtype) -> bool:
    """Has the twin round its result, if the graph would do nothing else with it first."""
    chain, users = [twin], list(twin.users)
    while len(users) == 1 and name_of(users[0]) == "aten::view":
        chain, users = [*chain, users[0]], list(users[0].users)
    if len(users) != 1 or users[0].target is not _CAST or _dtype_of(users[0]) != dtype:
        return False
    twin.update_arg(_DTYPE, dtype)
    for node in chain:
        node.meta["val"] = node.meta["val"].to(dtype)
    users[0].replace_all_uses_with(chain[-1])
    return True


def _applied_to(view: Node, x: Node, before: Node) -> Node:
    """A copy of `view` that takes `x`."""
    with view.graph.inserting_before(before):
        copy = view.graph.node_copy(view, lambda node: x if node is view.args[0] else node)
    if name_of(view) == "aten::view":  # The cast may have made its input dense.
        copy.target = torch.ops.aten.reshape.default
    args = torch.fx.map_arg(copy.args, lambda node: node.meta["val"])
    copy.meta["val"] = copy.target(*args)  # type: ignore[operator]
    return copy
