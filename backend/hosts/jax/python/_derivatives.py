"""Differentiates the primitives with the rules of treefold/_derivatives.

Those give gradients, and JAX asks for tangents. So the tangent of a call is one more primitive,
which is linear. Its transpose is the rule itself, and so reverse mode has the bits of every other
host. To any other transformation it is the transposed rule, which is forward mode.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from treefold._catalog import OPS
from treefold._derivatives import ArrayType, Derivative, Forward, derivative_of
from treefold.jax._call import Call
from treefold.jax._host import HOST
from treefold.jax._primitives import call_p, spread_p, total

Tangent: TypeAlias = Any  # An array, or ad.Zero.

# Its operands are what the rule needs saved, and then the tangents of the call's moving operands.
tangent_p = Primitive("treefold_tangent")
tangent_p.multiple_results = True


class _Linearized(NamedTuple):
    """A call, with the types of its operands and results, and which operands have a tangent."""

    call: Call
    operands: tuple[ShapedArray, ...]
    moving: tuple[bool, ...]
    results: tuple[ShapedArray, ...] = ()

    def for_each_input(self, items: Sequence[Any]) -> list[Any]:
        present = self.call.with_gaps(items)
        return present + [None] * (OPS[self.call.op].num_inputs - len(present))

    @property
    def wanted(self) -> tuple[bool, ...]:
        return tuple(map(bool, self.for_each_input(self.moving)))

    @property
    def derivative(self) -> Derivative:
        return derivative_of(OPS[self.call.op], self.wanted)

    @property
    def saved_places(self) -> list[int]:
        """What the rule needs of (*inputs, *outputs), apart from inputs that were left out."""
        op = OPS[self.call.op]
        return [i for i in self.derivative.needs if i in self.call.inputs or i >= op.num_inputs]

    @property
    def float_results(self) -> list[ShapedArray]:
        return [y for y in self.results if _is_inexact(y)]

    def pull_back(
        self, saved: Sequence[Array], cotangents: Sequence[Tangent]
    ) -> list[Array | None]:
        """The cotangents of the moving operands, from those of the float results."""
        call, derivative = self.call, self.derivative
        shape = lax.broadcast_shapes(*(x.shape for x in call.for_each_element(self.operands)))
        forward = Forward(
            tuple(map(ArrayType.of, self.for_each_input(self.operands))),
            self.wanted,
            shape,
            call.axes,
            call.row_length(shape),
            call.dtype,
        )
        arrays = dict(zip(self.saved_places, saved, strict=True))
        given = (None if isinstance(each, ad.Zero) else each for each in cotangents)
        grads = [next(given) if _is_inexact(y) else None for y in self.results]
        needed = [arrays.get(place) for place in derivative.needs]
        found = derivative.gradients(HOST, forward, call.attributes, needed, grads)
        return [
            None if found[number] is None else _sharded_as(found[number], x)
            for number, x, moves in zip(call.inputs, self.operands, self.moving, strict=True)
            if moves
        ]


def _is_inexact(x: ShapedArray) -> bool:
    return bool(jnp.issubdtype(x.dtype, jnp.inexact))


def _sharded_as(x: Any, wanted: ShapedArray) -> Any:
    """With explicit sharding, that is part of an array's type."""
    sharding = wanted.sharding
    return jax.sharding.reshard(x, sharding) if sharding.mesh.explicit_axes else x


def _call_jvp(
    operands: Sequence[Array], tangents: Sequence[Tangent], *, call: Call
) -> tuple[list[Array], list[Tangent]]:
    pairs = zip(operands, tangents, strict=True)
    moving = tuple(not isinstance(t, ad.Zero) and _is_inexact(jax.typeof(x)) for x, t in pairs)
    linear = _Linearized(call, tuple(map(jax.typeof, operands)), moving)
    count = max(call.num_outputs, linear.derivative.least_outputs)
    outputs = call_p.bind(*operands, call=dataclasses.replace(call, num_outputs=count))
    results = outputs[: call.num_outputs]
    linear = linear._replace(results=tuple(map(jax.typeof, results)))
    changes = []
    if any(moving) and linear.float_results:
        arrays = [*linear.for_each_input(operands), *outputs]
        saved = [arrays[place] for place in linear.saved_places]
        moved = [t for t, moves in zip(tangents, moving, strict=True) if moves]
        changes = list(tangent_p.bind(*saved, *moved, linear=linear))
    return results, [
        changes.pop(0) if changes and _is_inexact(y) else ad.Zero(y.to_tangent_aval())
        for y in linear.results
    ]


def _call_transpose(
    cotangents: Sequence[Tangent], *operands: Any, call: Call
) -> list[Array | None]:
    """An op is linear in the operands whose rule needs neither them nor the outputs."""
    moving = tuple(map(ad.is_undefined_primal, operands))
    types = tuple(
        x.aval if moves else jax.typeof(x) for x, moves in zip(operands, moving, strict=True)
    )
    linear = _Linearized(call, types, moving, tuple(call_p.abstract_eval(*types, call=call)[0]))
    known = {n: x for n, x, moves in zip(call.inputs, operands, moving, strict=True) if not moves}
    if not known.keys() >= set(linear.saved_places):
        raise NotImplementedError(f"{call.op} is not linear, so it has no transpose")
    found = iter(linear.pull_back([known[place] for place in linear.saved_places], cotangents))
    return [next(found) if moves else None for moves in moving]


def _push_forward(*operands: Array, linear: _Linearized) -> list[Array]:
    count = len(linear.saved_places)

    def pull_back(*cotangents: Array) -> list[Array]:
        found = linear.pull_back(operands[:count], cotangents)
        pairs = zip(found, operands[count:], strict=True)
        return [jnp.zeros_like(tangent) if each is None else each for each, tangent in pairs]

    tangents = jax.linear_transpose(pull_back, *linear.float_results)(list(operands[count:]))
    return list(map(_sharded_as, tangents, linear.float_results))


def _tangent_transpose(
    cotangents: Sequence[Tangent], *operands: Any, linear: _Linearized
) -> list[Array | None]:
    count = len(linear.saved_places)
    found = linear.pull_back(operands[:count], cotangents)
    pairs = zip(found, operands[count:], strict=True)
    return [None] * count + [each if ad.is_undefined_primal(t) else None for each, t in pairs]


def _tangent_jvp(
    operands: Sequence[Array], tangents: Sequence[Tangent], *, linear: _Linearized
) -> tuple[list[Array], list[Array]]:
    """`jax.jvp`, which makes no arrays for the tangents that are zero."""
    moving = {i: t for i, t in enumerate(tangents) if not isinstance(t, ad.Zero)}

    def of_moved(moved: dict[int, Array]) -> list[Array]:
        return _push_forward(*(moved.get(i, x) for i, x in enumerate(operands)), linear=linear)

    results, changes = jax.jvp(of_moved, [{i: operands[i] for i in moving}], [moving])
    return results, changes


def _tangent_batch(
    operands: Sequence[Array], dims: Sequence[int | None], *, linear: _Linearized
) -> tuple[list[Array], list[int]]:
    push_forward: Callable[..., list[Array]] = functools.partial(_push_forward, linear=linear)
    results = jax.vmap(push_forward, tuple(dims))(*operands)
    return results, [0] * len(results)


ad.primitive_jvps[call_p] = _call_jvp
ad.primitive_transposes[call_p] = _call_transpose
ad.deflinear2(spread_p, lambda grad, x, axes, shape: [_sharded_as(total(grad, axes), x.aval)])

tangent_p.def_abstract_eval(lambda *operands, linear: linear.float_results)
tangent_p.def_impl(_push_forward)
mlir.register_lowering(tangent_p, mlir.lower_fun(_push_forward))
batching.primitive_batchers[tangent_p] = _tangent_batch
ad.primitive_jvps[tangent_p] = _tangent_jvp
ad.primitive_transposes[tangent_p] = _tangent_transpose
