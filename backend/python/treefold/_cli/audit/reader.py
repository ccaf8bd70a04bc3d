"""A program that finds in a trace the calls whose bits can vary.

Its input is the pickled `Operators` and then the trace. Its output is a pickled `Tally`.
"""

import dataclasses
import io
import pickle
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable

from treefold._cli.audit import trace, verdicts
from treefold._cli.tally import Tally

# Labels that tell the state of the plugin from there on.
ON, OFF = "treefold is on", "treefold is off"

_HANDLERS = ("PythonDispatchMode", "PythonSubclass")
_COMPILED = "Torch-Compiled Region"
# Some overloads of these do nothing but call one that the plugin overrides.
_FORWARDERS = {"_safe_softmax", "count_nonzero", "dot", "mean", "norm", "sum", "vdot"}

Findings = Counter[tuple[str, str]]


@dataclasses.dataclass
class Operators:
    overridden: set[str]
    composite: set[str]  # They only call others.


@dataclasses.dataclass
class _Callees:
    """What the nodes directly below one came to."""

    names: set[str] = dataclasses.field(default_factory=set)  # Or labels.
    operators: set[str] = dataclasses.field(default_factory=set)
    findings: Findings = dataclasses.field(default_factory=Counter)
    reached_plugin: bool = False  # At any depth.


def find(nodes: Iterable[trace.Node], operators: Operators) -> Findings:
    # It holds only the calls that have not returned, so a long script needs no more memory.
    below: defaultdict[int, _Callees] = defaultdict(_Callees)
    is_on = False
    for node in nodes:
        if node.label in (ON, OFF):
            is_on = node.label == ON
        callees = below.pop(node.id, _Callees())
        is_ours = is_on and node.operator in operators.overridden and verdicts.is_dense(node)
        siblings = below[node.parent]
        siblings.names.add(node.name or node.label)
        siblings.operators.add(node.operator)
        if node.name.startswith("treefold::"):  # An older torch needs one on the way to stock.
            siblings.names |= callees.names
        siblings.reached_plugin |= is_ours or callees.reached_plugin
        if node.label.startswith(_COMPILED):
            siblings.findings["torch.compile", "generated code, which the audit cannot see"] += 1
        if _is_left_to_callees(node, callees, operators):
            siblings.findings.update(callees.findings)
        elif reason := _why_it_varies(node, callees, is_ours):
            siblings.findings[node.name, reason] += 1
    return sum((callees.findings for callees in below.values()), Counter())


def _is_left_to_callees(node: trace.Node, callees: _Callees, operators: Operators) -> bool:
    if not node.operator or node.name.startswith("treefold::"):
        return True
    if node.operator in operators.composite or not callees.names.isdisjoint(_HANDLERS):
        return True
    # Each of torch.func's transforms calls again, with what its tensors wrap.
    if not verdicts.is_dense(node):
        return node.name in callees.names
    if node.operator in callees.operators:
        return True
    if node.name.startswith("_foreach_"):  # On a GPU they have fused kernels, but for our norm.
        return node.devices == {"cpu"} or callees.reached_plugin
    is_forwarder = node.name in _FORWARDERS and node.operator not in operators.overridden
    return is_forwarder and callees.reached_plugin


def _why_it_varies(node: trace.Node, callees: _Callees, is_ours: bool) -> str | None:
    if not is_ours or any(name.startswith("treefold::stock_") for name in callees.names):
        return verdicts.on_stock(node)
    return verdicts.on_treefold(node, called_stock_overload=node.name in callees.names)


if __name__ == "__main__":
    given = pickle.load(sys.stdin.buffer)
    lines = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace")
    pickle.dump(Tally(varying=find(trace.nodes(lines), given)), sys.stdout.buffer)
