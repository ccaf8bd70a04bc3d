"""A program that finds in a trace the calls whose bits can vary.

Its input is the pickled fields of `Operators` and then the trace. Its output is a pickled `Tally`.
It runs as `_audit.reader`, since under its full name it would import torch. So it, and the modules
that it uses, import one another by relative names.
"""

import dataclasses
import io
import pickle
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable

from treefold._cli.tally import Tally

from . import trace, verdicts

# Labels that tell the state of the plugin from there on.
OFF, ON, WHOLE_MODEL = "treefold is off", "treefold is on", "treefold is on for whole models"

_HANDLERS = ("PythonDispatchMode", "PythonSubclass")
_COMPILED = "Torch-Compiled Region"
# Some overloads of these do nothing but call one that the plugin overrides.
_FORWARDERS = {"_safe_softmax", "count_nonzero", "dot", "mean", "norm", "sum", "vdot"}
_FORWARDERS |= {"add", "celu", "div", "hardswish_backward", "rsub", "sub"}

Findings = Counter[tuple[str, str]]


@dataclasses.dataclass
class Operators:
    overridden: set[str]
    elementwise: set[str]  # Those that whole-model mode overrides too.
    composite: set[str]  # They only call others.


@dataclasses.dataclass
class _Callees:
    """What was found in the calls that one node made."""

    names: set[str] = dataclasses.field(default_factory=set)  # Or labels.
    operators: set[str] = dataclasses.field(default_factory=set)
    findings: Findings = dataclasses.field(default_factory=Counter)
    reached_plugin: bool = False  # At any depth.


def find(nodes: Iterable[trace.Node], operators: Operators) -> Findings:
    # It holds only the calls that have not returned, so a long script needs no more memory.
    below: defaultdict[int, _Callees] = defaultdict(_Callees)
    state = OFF
    for node in nodes:
        if node.label in (OFF, ON, WHOLE_MODEL):
            state = node.label
        callees = below.pop(node.id, _Callees())
        is_ours = _is_ours(node, state, operators)
        siblings = below[node.parent]
        siblings.names.add(node.name or node.label)
        siblings.operators.add(node.operator)
        if node.name.startswith("treefold::"):  # An older torch reaches stock through two of ours.
            siblings.names |= callees.names
        siblings.reached_plugin |= is_ours or callees.reached_plugin
        if node.label.startswith(_COMPILED):
            siblings.findings["torch.compile", "generated code, which the audit cannot see"] += 1
        if _is_left_to_callees(node, callees, operators):
            siblings.findings.update(callees.findings)
        elif reason := _why_it_varies(node, callees, is_ours):
            siblings.findings[node.name, reason] += 1
    return sum((callees.findings for callees in below.values()), Counter())


def _is_ours(node: trace.Node, state: str, operators: Operators) -> bool:
    """Whether the plugin answers for this call, unless it declines it."""
    if node.operator in operators.elementwise:
        is_covered = state == WHOLE_MODEL and verdicts.gives_narrow_floats(node)
    else:
        is_covered = state != OFF and node.operator in operators.overridden
    return is_covered and verdicts.is_dense(node)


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
    if node.name.startswith("_foreach_"):  # On a GPU they have fused kernels, except our norm.
        return node.devices == {"cpu"} or callees.reached_plugin
    is_overridden = node.operator in operators.overridden or node.operator in operators.elementwise
    return node.name in _FORWARDERS and not is_overridden and callees.reached_plugin


def _why_it_varies(node: trace.Node, callees: _Callees, is_ours: bool) -> str | None:
    if not is_ours or any(name.startswith("treefold::stock_") for name in callees.names):
        return verdicts.on_stock(node)
    return verdicts.on_treefold(node, called_stock_overload=node.name in callees.names)


if __name__ == "__main__":
    given = Operators(*pickle.load(sys.stdin.buffer))
    lines = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace")
    pickle.dump(Tally(varying=find(trace.nodes(lines), given)), sys.stdout.buffer)
