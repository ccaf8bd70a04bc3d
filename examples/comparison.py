"""Runs one PyTorch program stock and on treefold, and measures both alike."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Callable, Iterator

import torch

import treefold.torch
from treefold.bench.programs import Outputs

# The first axis of the input, and of every output, is a batch of separate problems.
Program = Callable[[torch.Tensor], Outputs]

_LEAST_RUNS = 2
_LEAST_SECONDS = 1


@dataclasses.dataclass
class Findings:
    seconds: float
    errors: dict[str, float]  # The greatest absolute error of each output.
    changed: dict[str, dict[str, float]]  # By cause and output, the share of values that changed.


def compare(program: Program, x: torch.Tensor) -> tuple[Findings, Findings]:
    """Stock, then treefold."""

    def on_treefold(x: torch.Tensor) -> Outputs:
        with treefold.torch.enabled(strict=True):  # Raises if a reduction fell back to stock.
            return program(x)

    exact = program(x.double())
    stock_seconds, treefold_seconds = _best_times(program, x)
    return (
        _examine(program, x, exact, stock_seconds),
        _examine(on_treefold, x, exact, treefold_seconds),
    )


def _best_times(program: Program, x: torch.Tensor) -> tuple[float, float]:
    """The two take turns, so that a slow spell of the machine falls on both."""

    def seconds() -> float:
        start = time.perf_counter()
        program(x)
        return time.perf_counter() - start

    stock: list[float] = []
    ours: list[float] = []
    while len(stock) < _LEAST_RUNS or math.fsum(stock + ours) < _LEAST_SECONDS:
        stock.append(seconds())
        with treefold.torch.enabled(strict=True):
            ours.append(seconds())
    return min(stock), min(ours)


def _examine(program: Program, x: torch.Tensor, exact: Outputs, seconds: float) -> Findings:
    together = program(x)
    with _threads(max(2, torch.get_num_threads())):
        alone = _one_by_one(program, x)
    with _threads(1):
        alone_on_one_thread = _one_by_one(program, x)
    return Findings(
        seconds,
        errors={name: (together[name] - exact[name]).abs().max().item() for name in exact},
        changed={
            "thread count": _changed(alone, alone_on_one_thread),
            "batch size": _changed(together, alone),
            "layout": _changed(together, program(x.mT.contiguous().mT)),
        },
    )


def _one_by_one(program: Program, x: torch.Tensor) -> Outputs:
    parts = [program(problem) for problem in x.chunk(len(x))]
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


def _changed(a: Outputs, b: Outputs) -> dict[str, float]:
    return {
        name: int((a[name].view(torch.int32) != b[name].view(torch.int32)).count_nonzero())
        / a[name].numel()
        for name in a
    }


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
