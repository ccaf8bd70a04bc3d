"""A program as XLA sees it: one graph of arrays, across the jaxprs that are nested in it."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import jax
from jax.extend.core import JaxprEqn, Literal

from treefold._types import Shape
from treefold.jax._axes import AxisMap, Splits, axis_map, matching_axes, splits_of
from treefold.jax._fusion import Array, Path, settle_fusion, store

Jaxpr: TypeAlias = Any  # Closed or open.

# XLA fuses across these.
_CALLS = {
    *("jit", "call", "closed_call", "eval_jaxpr", "remat2", "shard_map", "xla_metadata_call"),
    *("custom_jvp_call", "custom_vjp_call", "custom_vmap_call", "custom_dce_call"),
}
_CONTROL_FLOW = {"scan", "while", "cond", "custom_linear_solve"}


class Dataflow:
    """The arrays of a program in its order, with every call and body in line."""

    def __init__(
        self, jaxpr: Jaxpr, shardings: Sequence[object] | None, donated: Sequence[bool]
    ) -> None:
        """`shardings` and `donated` end with an item for each argument; constants come first."""
        self.arrays: list[Array] = []
        variables = _open(jaxpr).invars
        self.arguments = [
            self._add("argument", var, [], splits_of(shardings and shardings[i]), is_stored=True)
            for i, var in enumerate(variables, -len(variables))
        ]
        self.donated = [x for i, x in enumerate(self.arguments, -len(variables)) if donated[i]]
        self.results = self._add_jaxpr(jaxpr, self.arguments, ())
        for result in self.results:
            result.base.is_stored = True
        settle_fusion(self.arrays)

    def _add(
        self,
        op: str,
        var: Any,
        inputs: list[tuple[Array, AxisMap]],
        splits: Splits | None = None,
        **fields: Any,
    ) -> Array:
        """Unless told how the array is sharded, it guesses as XLA would: like its inputs."""
        if splits is None:
            splits = splits_of(getattr(var.aval, "sharding", None)) or _inherited_splits(inputs)
        dtype = getattr(var.aval, "dtype", jax.numpy.dtype(bool))  # A token has none.
        self.arrays.append(
            Array(op, _shape(var), dtype, inputs, splits, len(self.arrays), **fields)
        )
        return self.arrays[-1]

    def _add_jaxpr(self, jaxpr: Jaxpr, arguments: Sequence[Array], path: Path) -> list[Array]:
        jaxpr = _open(jaxpr)
        known = dict(zip(jaxpr.invars, arguments, strict=True))

        def read(var: Any) -> Array:
            if isinstance(var, Literal) or var not in known:
                return self._add("constant", var, [])
            return known[var]

        for index, equation in enumerate(jaxpr.eqns):
            name = equation.primitive.name
            add = self._add_op
            if name in _CALLS | _CONTROL_FLOW:
                add = self._add_call if name in _CALLS else self._add_control_flow
            results = add(equation, list(map(read, equation.invars)), (*path, index))
            known.update(zip(equation.outvars, results, strict=True))
        return list(map(read, jaxpr.outvars))

    def _add_op(self, equation: JaxprEqn, operands: list[Array], path: Path) -> list[Array]:
        name = equation.primitive.name
        splits = splits_of(equation.params["sharding"]) if name == "sharding_constraint" else None
        results = []
        for var in equation.outvars:
            inputs = [
                (x, axis_map(equation, i, x.shape, _shape(var))) for i, x in enumerate(operands)
            ]
            results.append(self._add(name, var, inputs, splits, equation=equation, path=path))
        return results

    def _add_call(self, equation: JaxprEqn, operands: list[Array], path: Path) -> list[Array]:
        (body,) = _bodies(equation)
        if equation.primitive.name != "shard_map":
            return self._add_jaxpr(body, operands, (*path, 0))

        def view(var: Any, x: Array) -> Array:
            sizes = enumerate(zip(_shape(var), x.shape, strict=True))
            splits = {axis: size // block for axis, (size, block) in sizes if size > block}
            return self._add("copy", var, _matched([x], var), splits)

        blocks = self._add_jaxpr(body, list(map(view, _open(body).invars, operands)), (*path, 0))
        return list(map(view, equation.outvars, blocks))

    def _add_control_flow(
        self, equation: JaxprEqn, operands: list[Array], path: Path
    ) -> list[Array]:
        store(operands)
        results: list[Array] = []
        for number, body in enumerate(_bodies(equation)):
            variables = _open(body).invars
            sources = operands[len(operands) - len(variables) :]
            inputs = [
                self._add("input", var, _matched(sources[i : i + 1], var))
                for i, var in enumerate(variables)
            ]
            results = self._add_jaxpr(body, inputs, (*path, number))
        # The first result counts as reading every operand, which keeps them in memory until then.
        name = equation.primitive.name
        unrelated: list[tuple[Array, AxisMap]] = [(x, []) for x in operands]
        return [
            self._add(
                name, var, _matched(results[i : i + 1], var) + unrelated * (i == 0), is_stored=True
            )
            for i, var in enumerate(equation.outvars)
        ]


def rewritten(jaxpr: Jaxpr, changes: Mapping[Path, Callable[[JaxprEqn], JaxprEqn]]) -> Jaxpr:
    """A copy in which the equation at each path has been changed."""
    if not changes:
        return jaxpr
    if _open(jaxpr) is not jaxpr:
        return jaxpr.replace(jaxpr=rewritten(jaxpr.jaxpr, changes))

    def within(index: int) -> JaxprEqn:
        equation = jaxpr.eqns[index]
        numbers = iter(range(len(_bodies(equation))))

        def rewrite(body: Jaxpr) -> Jaxpr:
            start = (index, next(numbers))
            return rewritten(body, {p[2:]: f for p, f in changes.items() if p[:2] == start})

        params = {
            key: jax.tree.map(rewrite, value) if _jaxprs_in(value) else value
            for key, value in equation.params.items()
        }
        changed: JaxprEqn = equation.replace(params=params)
        return changed

    equations = list(jaxpr.eqns)
    for index in {path[0] for path in changes}:
        change = changes.get((index,))
        equations[index] = change(equations[index]) if change else within(index)
    return jaxpr.replace(eqns=equations)


def _open(jaxpr: Jaxpr) -> Jaxpr:
    return getattr(jaxpr, "jaxpr", jaxpr)


def _jaxprs_in(param: object) -> list[Jaxpr]:
    return [
        item for item in (param if isinstance(param, tuple) else [param]) if hasattr(item, "eqns")
    ]


def _bodies(equation: JaxprEqn) -> list[Jaxpr]:
    return [body for value in equation.params.values() for body in _jaxprs_in(value)]


def _shape(var: Any) -> Shape:
    return getattr(var.aval, "shape", ())


def _matched(sources: Sequence[Array], var: Any) -> list[tuple[Array, AxisMap]]:
    return [(x, matching_axes(x.shape, _shape(var))) for x in sources]


def _inherited_splits(inputs: list[tuple[Array, AxisMap]]) -> Splits:
    """Those of the input that is on most devices."""

    def moved(x: Array, places: AxisMap) -> Splits:
        pairs = ((place, x.splits.get(axis)) for axis, place in enumerate(places))
        return {place: ways for place, ways in pairs if place is not None and ways}

    candidates = (moved(x, places) for x, places in inputs if x.splits)
    return max(candidates, key=lambda splits: math.prod(splits.values()), default={})
