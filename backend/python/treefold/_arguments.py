"""The checks of arguments that direct, sharded and JAX calls have in common."""

import math
from typing import Literal, TypeAlias, get_args

Reduction: TypeAlias = Literal["none", "sum", "mean"]

_ORDERS = (2, 1, 0, math.inf, -math.inf)
_REDUCTIONS = get_args(Reduction)


def check_order(ord: object) -> None:
    if ord not in _ORDERS:
        raise ValueError(f"ord must be one of {_ORDERS}, not {ord!r}")


def check_reduction(reduction: str) -> None:
    if reduction not in _REDUCTIONS:
        raise ValueError(f"reduction must be one of {_REDUCTIONS}, not {reduction!r}")
