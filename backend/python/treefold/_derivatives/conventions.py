"""The rules that follow from the catalog alone. Each comes with the names that it takes.

The inputs of `<op>_backward` are `gradient`, any of the op's inputs by name, and its result as `y`.
Its attributes have the op's names, and its outputs are the gradients of the op's first inputs.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from treefold._derivatives.context import Context, Value, sum_of
from treefold._native import Op

_RuleAndNames: TypeAlias = tuple[Callable[..., Any], list[str]]


def _run(c: Context, op: Op, arguments: Sequence[Any], dtype: str) -> list[Value]:
    inputs, attributes = arguments[: op.num_inputs], tuple(arguments[op.num_inputs :])
    return c.call(op, inputs, attributes, dtype, op.num_results)


def by_backward_op(backward: Op) -> _RuleAndNames:
    def rule(c: Context, *arguments: Any) -> list[Value]:
        # A map's gradient stays in the accumulator's dtype if it has yet to be summed or converted.
        is_final = not backward.is_map or all(x == (c.shape, c.dtype) for x in c.forward.inputs)
        return _run(c, backward, arguments, c.dtype if is_final else c.accumulator)

    names = ["grad" if each.name == "gradient" else each.name for each in backward.inputs]
    return rule, [*names, *backward.attribute_names]


def of_incoming_gradient(backward: Op, number: int) -> _RuleAndNames:
    """The rule for its input `gradient`, which it multiplies by slopes: forward mode."""

    def run_with(c: Context, gradient: Value | float, others: Sequence[Any]) -> list[Value]:
        return _run(c, backward, [*others[:number], gradient, *others[number:]], c.accumulator)

    def of_map(c: Context, grads: Sequence[Value | None], *others: Any) -> Value | None:
        return sum_of(*(grad and run_with(c, grad, others)[i] for i, grad in enumerate(grads)))

    def of_reduction(
        c: Context, grads: Sequence[Value | None], x: Value, *rest: Any
    ) -> Value | None:
        pairs = zip(grads, run_with(c, 1, [c.read(x), *rest]), strict=False)
        return sum_of(*(grad and grad * slopes for grad, slopes in pairs))

    names = [each.name for each in backward.inputs if each.name != "gradient"]
    return of_map if backward.is_map else of_reduction, ["grads", *names, *backward.attribute_names]
