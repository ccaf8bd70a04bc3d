"""Finds an op's rules, and hands them what they name."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from treefold._catalog import OPS
from treefold._derivatives import activations, conventions, logits, maps, norms, statistics
from treefold._derivatives.context import ArrayType, Context, Forward, Value
from treefold._derivatives.host import Host
from treefold._native import Op
from treefold._types import Array, Attributes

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
    """An op's rules for the `wanted` inputs. A place is an index into (*inputs, *outputs).

    Attributes:
        needs: The places to save.
        least_outputs: How many outputs the call must compute for that.
        steps: For each rule, its function, where its arguments are in
            (*saved, *grads, *attributes, grads), and the inputs that it gives gradients for.
    """

    def __init__(self, op: Op, wanted: tuple[bool, ...]) -> None:
        operands, first_output = op.inputs + op.outputs, op.num_inputs
        rules = [rule for rule in _rules_of(op) if any(wanted[number] for number in rule.inputs)]
        # `y` is the result, as the backward ops call it, unless an operand has that name. An input
        # wins over an output.
        places = {"result": first_output, "y": first_output}
        places |= {each.name: place for place, each in reversed(list(enumerate(operands)))}
        named = {name: places[name] for rule in rules for name in rule.names if name in places}
        self.needs = tuple(sorted(set(named.values())))
        self.least_outputs = max(self.needs, default=0) - first_output + 1

        arrays = [*self.needs, *range(first_output, len(operands))]
        self.array_is_for_each_row = [operands[place].is_for_each_row for place in arrays]
        self.input_is_for_each_row = [each.is_for_each_row for each in op.inputs]
        where = {name: self.needs.index(place) for name, place in named.items()}
        where |= {name: len(arrays) + i for i, name in enumerate(op.attribute_names)}
        where |= {"grad": len(self.needs), "grads": -1}
        self.steps = [
            (function, [where[name] for name in names], inputs) for function, names, inputs in rules
        ]

    def gradients(
        self,
        host: Host,
        forward: Forward,
        attributes: Attributes,
        saved: Sequence[Array],
        grads: Sequence[Array | None],
    ) -> list[Array | None]:
        """The gradient of each wanted input, in its shape and dtype, and None for the others.

        Args:
            saved: The arrays that `needs` lists.
            grads: Those of the first outputs, with None for any that was not used.
        """
        gradients: list[Array | None] = [None] * len(forward.inputs)
        if grads[0] is None and all(grad is None for grad in grads):
            return gradients
        context = Context(host, forward)
        values: list[Any] = [None] * len(self.array_is_for_each_row)
        for i, array in enumerate((*saved, *grads)):
            if array is not None:
                values[i] = context.aligned(array, self.array_is_for_each_row[i])
        values += (*attributes, values[len(saved) :])
        for function, arguments, inputs in self.steps:
            found = function(context, *[values[i] for i in arguments])
            for i, gradient in enumerate(found if isinstance(found, (tuple, list)) else (found,)):
                if gradient is not None and i < len(inputs) and forward.wanted[number := inputs[i]]:
                    gradients[number] = _for_input(
                        gradient, forward.inputs[number], self.input_is_for_each_row[number]
                    )
        return gradients


@functools.cache
def derivative_of(op: Op, wanted: tuple[bool, ...]) -> Derivative:
    return Derivative(op, wanted)


def _for_input(gradient: Value, given: ArrayType | None, is_for_each_row: bool) -> Array:
    """Undoes the broadcasting and the conversion with which the op read an input."""
    assert given is not None
    context, (shape, dtype) = gradient.context, given
    if gradient.array.shape == shape:
        return gradient.converted(dtype).array
    if shape == context.shape:
        return context.host.broadcast(gradient.converted(dtype).array, shape)
    aligned = context.aligned_shape(shape, is_for_each_row)
    if axes := gradient.axes_beyond(aligned):
        gradient = context.run("sum", gradient, axes=axes)
    return gradient.converted(dtype).broadcast(aligned).reshaped(shape).array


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
