"""The derivative of every op, written once for torch, JAX and the sharded calls.

A rule gives the gradients of an op's inputs from those of its outputs. It computes with ops of the
catalog, so its bits are the same in every host. Those ops have rules too, which gives the higher
orders. A rule is linear in the gradients that it gets, so its transpose is forward mode.

A rule takes a `Context`, and then whichever of these it names. Only they are saved for it:

    grad, grads     The gradient of the first output; or of each output, with None for unused ones.
    result          The first output.
    any other name  The input, output or attribute that has this name in the catalog.

It returns a gradient, or a tuple with one for each of the first inputs. A tuple of rules has one
for each input instead, the last for all that are left, and only the wanted ones run. A gradient may
have the call's shape and the accumulator's dtype: `gradients` sums and rounds it for its input.

An op with no rule here is differentiated by the catalog's `<op>_backward`. The rules of a backward
op leave out its input `gradient`, if it is a map or that has a number for each row: conventions.py
has those.
"""

import functools
from collections.abc import Sequence

from treefold._derivatives.context import ArrayType, Context, Forward, Value
from treefold._derivatives.host import Host
from treefold._derivatives.table import derivative_of
from treefold._native import Op
from treefold._types import Array

__all__ = ["ArrayType", "Forward", "Host", "gradients", "needs", "outputs_to_compute"]


@functools.cache
def needs(op: Op, wanted: tuple[bool, ...]) -> tuple[int, ...]:
    """What to save for the gradients of the `wanted` inputs, as places in (*inputs, *outputs)."""
    return tuple(sorted(derivative_of(op).needs(wanted)))


def outputs_to_compute(op: Op, wanted: tuple[bool, ...], count: int) -> int:
    """`count`, or more if a later output must be saved."""
    return max([count, *(place - op.num_inputs + 1 for place in needs(op, wanted))])


def gradients(
    host: Host, forward: Forward, saved: Sequence[Array], grads: Sequence[Array | None]
) -> list[Array | None]:
    """The gradient of each input that is wanted, in its shape and dtype, and None for the others.

    Args:
        saved: The arrays that `needs` lists.
        grads: Those of the first outputs, with None for any that was not used.
    """
    op = forward.op
    if all(grad is None for grad in grads):
        return [None] * op.num_inputs
    host.begin()
    context, derivative = Context(host, forward), derivative_of(op)
    is_for_each_row = derivative.is_for_each_row
    values = {
        place: context.aligned(array, is_for_each_row[place])
        for place, array in zip(needs(op, forward.wanted), saved, strict=True)
    }
    of_outputs: list[Value | None] = [None] * (len(is_for_each_row) - len(forward.inputs))
    for number, grad in enumerate(grads):
        of_outputs[number] = context.aligned(grad, is_for_each_row[len(forward.inputs) + number])
    found = derivative.apply(context, values, of_outputs)
    return [
        _for_input(gradient, given, is_for_each_row[number]) if gradient and given else None
        for number, (gradient, given) in enumerate(zip(found, forward.inputs, strict=True))
    ]


def _for_input(gradient: Value, given: ArrayType, is_for_each_row: bool) -> Array:
    """Undoes the broadcasting and the conversion with which the op read an input."""
    if gradient.array.shape == given.shape:
        return gradient.converted(given.dtype).array
    shape = gradient.context.aligned_shape(given.shape, is_for_each_row)
    if axes := gradient.axes_beyond(shape):
        gradient = gradient.context.run("sum", gradient, axes=axes)
    return gradient.converted(given.dtype).broadcast(shape).reshaped(given.shape).array
