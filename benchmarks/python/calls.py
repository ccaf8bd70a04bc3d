"""An op's expressions, made ready to time. A library is imported only where it is used."""

import dataclasses
import math
import timeit
from collections.abc import Callable
from typing import Any

from treefold.bench.cases import Case
from treefold.bench.ops import OPS

Named = dict[str, Any]

_LEAVES = ("x", "weight", "bias")


@dataclasses.dataclass(frozen=True)
class Call:
    result: Any
    repeat: Callable[[int], object]

    @classmethod
    def of(cls, expression: str, **names: Any) -> "Call":
        """Runs it once. `timeit` inlines it in its loop, so no wrapper is timed."""
        names["inf"] = math.inf
        return cls(eval(expression, names), timeit.Timer(expression, globals=names).timeit)


def function_of(expression: str, operands: Named, **names: Any) -> tuple[Any, str]:
    """The expression as a function of the operands, and a call of that under the name `f`."""
    arguments = ", ".join(operands)
    scope = {"__name__": __name__, "inf": math.inf, **names}
    return eval(f"lambda {arguments}: {expression}", scope), f"f({arguments})"


def numpy_names() -> Named:
    import numpy as np

    from treefold.bench import recipes

    return {"np": np, "recipes": recipes}


def torch_names() -> Named:
    import torch

    from treefold.bench import programs

    return {"torch": torch, "F": torch.nn.functional, "programs": programs}


def as_tensors(operands: Named) -> Named:
    import torch

    def as_tensor(array: Any) -> Any:
        if torch.is_tensor(array):
            return array
        # As integers, since torch does not know NumPy's bfloat16.
        bits = torch.from_numpy(array.view(f"i{array.itemsize}"))
        return bits.view(getattr(torch, array.dtype.name))

    return {name: as_tensor(array) for name, array in operands.items()}


def timed_part(case: Case, expression: str, names: Named) -> tuple[str, Named]:
    """The expression as it is; or, for a backward op, the pass back through its result."""
    if not OPS[case.op].backward:
        return expression, names
    import torch

    leaves = {name: names[name].detach().requires_grad_() for name in _LEAVES if name in names}
    result = eval(expression, names | leaves)
    gradient = names["y"] if result.shape == names["x"].shape else torch.ones_like(result)
    return "grad(result, leaves, gradient, retain_graph=True)", {
        "grad": torch.autograd.grad,
        "result": result,
        "leaves": list(leaves.values()),
        "gradient": gradient,
    }
