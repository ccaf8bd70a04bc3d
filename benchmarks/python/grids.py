"""The named sets of cases."""

import dataclasses
from collections.abc import Iterable

from treefold.bench.cases import HEADLINE_DTYPES, LAYOUTS, VALUES, Case, draw_cases, in_order
from treefold.bench.families import FAMILIES
from treefold.bench.ops import (
    ARITHMETIC,
    FUNCTIONS,
    HEADLINE_OPS,
    LAYERS,
    MAP_GRADIENTS,
    OPS,
    PROGRAMS,
    REDUCTIONS,
)


@dataclasses.dataclass(frozen=True)
class Grid:
    """Each op over those of `families` that it has."""

    ops: tuple[str, ...]
    dtypes: tuple[str, ...] = HEADLINE_DTYPES
    layouts: tuple[str, ...] = LAYOUTS[:1]
    values: tuple[str, ...] = VALUES[:1]
    families: tuple[str, ...] = tuple(FAMILIES)

    def holds(self, case: Case) -> bool:
        return (
            case.op in self.ops
            and (case.family in self.families or case.family not in FAMILIES)
            and case.input.dtype in self.dtypes
            and case.input.layout in self.layouts
            and case.input.kind in self.values
        )


_CACHED = ("rows", "hidden")
# Cheap and costly ones, with one input, with two, and with broadcast ones.
_SOME_MAPS = ("exp", "gelu", "integer_power", "add", "add_row", "normalize", "silu_backward")

_MAP_GRIDS = {
    "functions": Grid(tuple(FUNCTIONS), families=_CACHED),
    "arithmetic": Grid(tuple(ARITHMETIC), families=_CACHED),
    "map-gradients": Grid(tuple(MAP_GRADIENTS), families=_CACHED),
    "map-sizes": Grid(_SOME_MAPS, families=("tiny", "large-rows")),
    "map-layouts": Grid(_SOME_MAPS, layouts=LAYOUTS[1:], families=("channel-statistics",)),
}
GRIDS = {
    "headline": Grid(HEADLINE_OPS),
    "reductions": Grid(tuple(op for op in REDUCTIONS if op not in HEADLINE_OPS)),
    "layers": Grid(tuple(LAYERS), layouts=("contiguous", "channels-last")),
    "dtypes": Grid(("sum", "max", "argmax"), ("float64", "float16", "int32")),
    "bool": Grid(("sum", "any", "all", "count_nonzero"), ("bool",)),
    "layouts": Grid(HEADLINE_OPS, ("float32",), ("transposed", "sliced", "channels-last")),
    "logits": Grid(
        tuple(op for op in REDUCTIONS if OPS[op].takes_logits), ("float32",), values=VALUES[1:]
    ),
    "programs": Grid(tuple(PROGRAMS), ("float32",)),
    **_MAP_GRIDS,
}
WIDE = tuple(name for name in GRIDS if name not in ("headline", "programs", *_MAP_GRIDS))
# Names for several grids at once.
GROUPS = {"wide": WIDE, "maps": tuple(_MAP_GRIDS)}


def grid_of(case: Case) -> str:
    return next((name for name, grid in GRIDS.items() if grid.holds(case)), "other")


def draw_grids(names: Iterable[str], seed: int = 0, gpu_sizes: bool = False) -> list[Case]:
    grids = [GRIDS[part] for name in names for part in GROUPS.get(name, [name])]
    return in_order(
        [
            case
            for grid in grids
            for case in draw_cases(**vars(grid), seed=seed, gpu_sizes=gpu_sizes)
        ]
    )
