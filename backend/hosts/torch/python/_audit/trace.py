"""Parses torch's execution trace as it is written, a line for each part of a node.

The whole is not always JSON: torch does not escape labels or strings.
"""

import dataclasses
import functools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

_ID = re.compile(r'\s*"id": (\d+), "name": "([^"]*)')
_PARENT = re.compile(r'"ctrl_deps": (\d+),$')
_OPERATOR = re.compile(r'"op_schema", "type": "string", "value": "([^"(]*)')
_TENSOR = re.compile(r'\[\d+,\d+,\d+,\d+,\d+,"(\w*)[^"]*"\]')
_UNDEFINED = "Tensor(nullptr"  # An absent result, such as a gradient that nothing needs.
_DTYPE = re.compile(r"Tensor\(([^()]+)\)")


@dataclasses.dataclass
class Node:
    """A call of an operator, or a labelled range such as a step of the backward pass."""

    id: int
    label: str
    parent: int = 0
    operator: str = ""  # Such as "aten::sum.dim_IntList".
    inputs: str = ""
    outputs: str = ""

    @functools.cached_property
    def name(self) -> str:
        """Alike for an aten operator's overloads and its in-place form; others keep a namespace."""
        return re.sub(r"^aten::|(?<!_)_$", "", self.operator.partition(".")[0])

    @functools.cached_property
    def devices(self) -> set[str]:
        """Of its tensors. One with no memory of its own, such as a sparse one, gives ""."""
        text = self.inputs + self.outputs
        devices = Counter(_TENSOR.findall(text))
        return set(devices - Counter({"": text.count(_UNDEFINED)}))

    @functools.cached_property
    def dtypes(self) -> set[str]:
        """Of its tensors, by their names in C++."""
        return set(_DTYPE.findall(self.inputs + self.outputs))

    @functools.cached_property
    def result_dtypes(self) -> set[str]:
        return set(_DTYPE.findall(self.outputs))

    def argument(self, position: int) -> Any:
        """Its value, or None if it has none. A tensor gives a list."""
        return self._column("values", position)

    def argument_type(self, position: int) -> str:
        return str(self._column("types", position))

    def is_scalar(self, position: int) -> bool:
        """Whether the argument is a number, or a tensor with no axes."""
        return not self._column("shapes", position)

    def _column(self, key: str, position: int) -> Any:
        try:
            return json.loads(self.inputs)[key][position]
        except (IndexError, ValueError):
            return None


def nodes(lines: Iterable[str]) -> Iterator[Node]:
    """Each comes after those that it called."""
    node = Node(0, "")
    for line in lines:
        key, _, text = line.strip().partition(": ")
        if key == '"inputs"':
            node.inputs = text.rstrip(",")
        elif key == '"outputs"':
            node.outputs = text
        elif key == '"attrs"':
            node.operator = found[1] if (found := _OPERATOR.search(text)) else ""
            yield node
        else:
            if found := _ID.match(line):
                node = Node(int(found[1]), found[2])
            if found := _PARENT.search(line):
                node.parent = int(found[1])
