"""What is raced: each case is an op on an input."""

import dataclasses
import itertools
import math
from collections.abc import Sequence

from treefold.bench.families import FAMILIES, SHAPES, SWEEPS, TENFOLD, draw_shapes
from treefold.bench.ops import HEADLINE_OPS, OPS, SWEEP_OPS

ITEM_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "float64": 8, "int32": 4, "bool": 1}
HEADLINE_DTYPES = ("float32", "bfloat16")
LAYOUTS = ("contiguous", "transposed", "sliced", "stepped", "channels-last")
# The first stands for what each op is usually given.
VALUES = ("normal", "masked", "underflowing")


@dataclasses.dataclass(frozen=True)
class Input:
    """A tensor that every contender's process can make for itself."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    dtype: str
    layout: str
    values: str
    seed: int

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * ITEM_BYTES[self.dtype]

    @property
    def kind(self) -> str:
        """Which of `VALUES` it was drawn for."""
        return self.values if self.values in VALUES else VALUES[0]

    @property
    def row_length(self) -> int:
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def axis(self) -> int | tuple[int, ...]:
        """The axes as a user passes them."""
        return self.axes[0] if len(self.axes) == 1 else self.axes

    @property
    def is_out_of_order(self) -> bool:
        """Whether the reduced axes lie in memory in another order than the tree takes them."""
        strides = self.storage()[2]
        return any(strides[a] < strides[b] for a, b in itertools.pairwise(self.axes))

    def storage(self) -> tuple[int, int, list[int]]:
        """The length of the buffer, and the offset and strides in it, all in elements."""
        rank = len(self.shape)
        fastest_first = {"transposed": range(rank), "channels-last": (1, 3, 2, 0)}.get(
            self.layout, range(rank - 1, -1, -1)
        )
        margin = 1 if self.layout == "sliced" else 0
        length = 2 if self.layout == "stepped" else 1
        strides = [0] * rank
        for axis in fastest_first:
            strides[axis] = length
            length *= self.shape[axis] + (2 * margin if axis == rank - 1 else 0)
        return length, margin, strides


@dataclasses.dataclass(frozen=True)
class Case:
    op: str
    family: str
    input: Input

    @property
    def output_bytes(self) -> int:
        rows = math.prod(self.input.shape) // self.input.row_length
        sizes = {
            "value": rows * ITEM_BYTES[self.input.dtype],
            "index": rows * 8,
            "elements": self.input.nbytes,
        }
        return sum(sizes[output] for output in OPS[self.op].outputs)

    def spelled(self, expression: str) -> str:
        return expression.format(op=self.op, axis=self.input.axis)

    @property
    def subject(self) -> str:
        """Names the input but for its dtype, as in "rows 310x777 transposed"."""
        words = [self.family, "x".join(map(str, self.input.shape))]
        words += [self.input.layout, self.input.values]
        return " ".join(word for word in words if word not in (LAYOUTS[0], VALUES[0]))

    def __str__(self) -> str:
        return f"{self.op} {self.input.dtype} {self.subject}"


def draw_cases(
    *,
    families: Sequence[str] | None = None,
    ops: Sequence[str] | None = None,
    dtypes: Sequence[str] | None = None,
    layouts: Sequence[str] | None = None,
    values: Sequence[str] | None = None,
    seed: int = 0,
    gpu_sizes: bool = False,
) -> list[Case]:
    """Every combination that exists. What is left out is the headline grid's, or each op's own."""
    cases = []
    for family in families or [*(SWEEPS if gpu_sizes else ()), *FAMILIES]:
        like = TENFOLD.get(family, family)
        axes = (SWEEPS[like] if like in SWEEPS else FAMILIES[like]).axes
        for shape, layout, kind, dtype, op in itertools.product(
            draw_shapes(family, seed, gpu_sizes),
            layouts or LAYOUTS[:1],
            values or VALUES[:1],
            dtypes or HEADLINE_DTYPES,
            ops or (SWEEP_OPS if family in SWEEPS else HEADLINE_OPS),
        ):
            if _fits(op, like, dtype, layout, kind):
                spec = Input(shape, axes, dtype, layout, _values(op, dtype, kind), seed)
                cases.append(Case(op, family, spec))
    return in_order(cases)


def in_order(cases: Sequence[Case]) -> list[Case]:
    """Each case once, grouped by shape and then by input, so that operands are reused."""
    shapes: dict[tuple[int, ...], dict[Input, list[Case]]] = {}
    for case in dict.fromkeys(cases):
        shapes.setdefault(case.input.shape, {}).setdefault(case.input, []).append(case)
    return [case for inputs in shapes.values() for group in inputs.values() for case in group]


def _fits(name: str, family: str, dtype: str, layout: str, values: str) -> bool:
    op = OPS[name]
    if family in SWEEPS:
        rank, axes, has_family = 2, SWEEPS[family].axes, op.families == tuple(SHAPES)
    else:
        rank, axes = len(FAMILIES[family].sizes), FAMILIES[family].axes
        has_family = family in op.families
    return (
        has_family
        and dtype in op.dtypes
        and (len(axes) == 1 or not op.one_axis)
        and (values == VALUES[0] or op.takes_logits)
        and (layout != "transposed" or rank > 1)
        and (layout != "channels-last" or rank == 4)
    )


def _values(op: str, dtype: str, kind: str) -> str:
    usual = OPS[op].values
    if kind != VALUES[0]:
        return kind
    return "half-zeros" if (dtype, usual) == ("bool", VALUES[0]) else usual
