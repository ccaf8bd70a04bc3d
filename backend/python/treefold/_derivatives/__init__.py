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
have the call's shape and the accumulator's dtype: table.py sums and rounds it for its input.

An op with no rule here is differentiated by the catalog's `<op>_backward`. The rules of a backward
op leave out its input `gradient`, if it is a map or that has a number for each row: conventions.py
has those.
"""

from treefold._derivatives.context import ArrayType, Forward
from treefold._derivatives.host import Host
from treefold._derivatives.table import Derivative, derivative_of

__all__ = ["ArrayType", "Derivative", "Forward", "Host", "derivative_of"]
