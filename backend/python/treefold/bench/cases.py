"""What is raced: families of shapes, and the cases drawn from them."""

import dataclasses
import itertools
import math
import random
from collections.abc import Sequence

from treefold.bench.ops import HEADLINE_OPS, OPS, SWEEP_OPS

ITEM_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "float64": 8}
HEADLINE_DTYPES = ("float32", "bfloat16")
LAYOUTS = ("contiguous", "transposed", "sliced", "stepped", "channels-last")
VALUES = ("normal", "masked", "underflowing")

# 256 MiB in a 16-bit type: five times an H100's L2 cache.
GPU_ELEMENTS = 1 << 27


@dataclasses.dataclass(frozen=True)
class Family:
    sizes: tuple[tuple[int, int], ...]  # The least and greatest of each axis.
    axes: tuple[int, ...]
    grows_on_gpu: bool = True


FAMILIES = {
    "tiny": Family(((2, 8), (8, 40)), (1,), grows_on_gpu=False),
    "vector": Family(((90_000, 200_000),), (0,)),
    "rows": Family(((150, 400), (500, 1100)), (1,)),
    "columns": Family(((150, 400), (500, 1100)), (0,)),
    "vocabulary": Family(((4, 24), (30_000, 160_000)), (1,)),
    "short-rows": Family(((3000, 6000), (17, 100)), (1,)),
    "very-short-rows": Family(((40_000, 80_000), (2, 12)), (1,)),
    "narrow-columns": Family(((40_000, 80_000), (2, 12)), (0,)),
    "middle-axis": Family(((8, 24), (60, 140), (100, 400)), (1,)),
    "channel-statistics": Family(((8, 24), (24, 70), (13, 30), (13, 30)), (0, 2, 3)),
    "large-rows": Family(((5000, 7000), (3000, 4500)), (1,)),
    "large-columns": Family(((5000, 7000), (3000, 4500)), (0,)),
}


@dataclasses.dataclass(frozen=True)
class Sweep:
    """Matrices of `GPU_ELEMENTS`, for bandwidth. An odd width misaligns the rows."""

    widths: tuple[int, ...]
    axes: tuple[int, ...]


SWEEPS = {
    "row-sweep": Sweep((1024, 1531, 2048, 4096, 5003, 8192, 16_384, 20_011, 32_767, 32_768), (1,)),
    "column-sweep": Sweep((1024, 5003, 32_768), (0,)),
}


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
    def row_length(self) -> int:
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def axis(self) -> int | tuple[int, ...]:
        """The axes as a user passes them."""
        return self.axes[0] if len(self.axes) == 1 else self.axes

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
    families: Sequence[str],
    ops: Sequence[str] | None = None,
    dtypes: Sequence[str] = HEADLINE_DTYPES,
    layouts: Sequence[str] = LAYOUTS[:1],
    values: Sequence[str] = VALUES[:1],
    seed: int = 0,
    gpu_sizes: bool = False,
) -> list[Case]:
    """Every combination that exists. Cases that share an input are neighbours."""
    cases = []
    for family in families:
        axes = (SWEEPS[family] if family in SWEEPS else FAMILIES[family]).axes
        family_ops = ops or (SWEEP_OPS if family in SWEEPS else HEADLINE_OPS)
        for shape, layout, kind, dtype, op in itertools.product(
            _shapes(family, seed, gpu_sizes), layouts, values, dtypes, family_ops
        ):
            case = Case(op, family, Input(shape, axes, dtype, layout, kind, seed))
            if _exists(case):
                cases.append(case)
    return list(dict.fromkeys(cases))


def _shapes(name: str, seed: int, gpu_sizes: bool) -> list[tuple[int, ...]]:
    if name in SWEEPS:
        return [(math.ceil(GPU_ELEMENTS / width), width) for width in SWEEPS[name].widths]
    family = FAMILIES[name]
    # Seeded by name, so that a family has the same shape whichever others are chosen.
    generator = random.Random(f"{name} {seed}")
    first, *rest = (generator.randint(*sizes) for sizes in family.sizes)
    if gpu_sizes and family.grows_on_gpu:
        first *= math.ceil(GPU_ELEMENTS / (first * math.prod(rest)))
    return [(first, *rest)]


def _exists(case: Case) -> bool:
    op, rank = OPS[case.op], len(case.input.shape)
    return not (
        (op.one_axis and len(case.input.axes) > 1)
        or (case.input.values != "normal" and not op.takes_logits)
        or (case.input.layout == "transposed" and rank == 1)
        or (case.input.layout == "channels-last" and rank != 4)
    )
