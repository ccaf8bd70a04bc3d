"""Finds an op's rules, and hands them what they name."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from treefold._catalog import OPS
from treefold._derivatives import activations, conventions, logits, maps, norms, statistics
from treefold._derivatives.context import Context, Value
from treefold._native import Op

_RULES: dict[str, Any] = (
    statistics.RULES | logits.RULES | norms.RULES | maps.RULES | activations.RULES
)


class _Rule(NamedTuple):
    """A function that gives the gradients of `inputs`, from a Context and the values `names`."""

    function: Callable[..., Any]
    names: Sequence[str]
    inputs: Sequence[int]

    @classmethod
    def of(cls, function: Callable[..., Any], inputs: Sequence[int]) -> "_Rule":
        return cls(function, list(inspect.signature(function).parameters)[1:], inputs)


class Derivative:
    """An op's rules. A place is an index into (*inputs, *outputs)."""

    def __init__(self, op: Op) -> None:
        operands = op.inputs + op.outputs
        self.is_for_each_row = [operand.is_for_each_row for operand in operands]
        self._attribute_names = op.attribute_names
        # `y` is the result, as the backward ops call it, unless an operand has that name. An input
        # wins over an output.
        self._places = {"result": op.num_inputs, "y": op.num_inputs}
        self._places |= {each.name: place for place, each in reversed(list(enumerate(operands)))}
        self._rules = _rules_of(op)
        self._rules_for = functools.cache(self._find_rules)

    def needs(self, wanted: tuple[bool, ...]) -> set[int]:
        names = {name for rule in self._rules_for(wanted) for name in rule.names}
        return {self._places[name] for name in names & self._places.keys()}

    def apply(
        self, context: Context, saved: Mapping[int, Value | None], grads: Sequence[Value | None]
    ) -> list[Value | None]:
        wanted, places = context.wanted, self._places
        known: dict[str, Any] = {"grad": grads[0], "grads": grads}
        known.update(zip(self._attribute_names, context.forward.attributes, strict=True))
        gradients: list[Value | None] = [None] * len(wanted)
        for function, names, inputs in self._rules_for(wanted):
            found = function(
                context, *[known[n] if n in known else saved[places[n]] for n in names]
            )
            each = found if isinstance(found, tuple | list) else [found]
            for number, gradient in zip(inputs, each, strict=False):
                gradients[number] = gradient if wanted[number] else None
        return gradients

    def _find_rules(self, wanted: tuple[bool, ...]) -> list[_Rule]:
        return [rule for rule in self._rules if any(wanted[number] for number in rule.inputs)]


@functools.cache
def derivative_of(op: Op) -> Derivative:
    return Derivative(op)


def _rules_of(op: Op) -> list[_Rule]:
    def missing(context: Context) -> NoReturn:
        raise NotImplementedError(f"treefold has no derivative of {op.name}")

    inputs = list(range(op.num_inputs))
    backward = OPS.get(op.name + "_backward")
    if backward is not None and op.name not in _RULES:
        return [_Rule(*conventions.by_backward_op(backward), inputs)]
    rules = []
    for number, each in enumerate(op.inputs):
        if each.name == "gradient" and (op.is_map or each.is_for_each_row):
            rules.append(_Rule(*conventions.of_incoming_gradient(op, number), [number]))
            inputs.remove(number)
    written = _RULES.get(op.name, missing)
    *first, last = written if isinstance(written, tuple) else [written]
    rules += [_Rule.of(each, [number]) for each, number in zip(first, inputs, strict=False)]
    return [*rules, _Rule.of(last, inputs[len(first) :])]
