"""The figures drawn from times, and the targets that they are held to."""

import dataclasses
import functools
import statistics
from collections.abc import Callable, Collection, Sequence

from treefold.bench.contenders import CONTENDERS
from treefold.bench.devices import DEVICES
from treefold.bench.families import FAMILIES
from treefold.bench.grids import WIDE, grid_of
from treefold.bench.ops import SWEEP_OPS
from treefold.bench.record import Result

PEERS = [name for name, contender in CONTENDERS.items() if contender.is_peer]


def fastest(result: Result, names: Collection[str]) -> str | None:
    timed = [name for name in names if name in result.seconds]
    return min(timed, key=result.seconds.__getitem__, default=None)


def speedup(ours: str, rivals: Collection[str], result: Result) -> float | None:
    rival = fastest(result, rivals)
    if rival is None or ours not in result.seconds:
        return None
    return result.seconds[rival] / result.seconds[ours]


def gigabytes_per_second(device: str, name: str, result: Result) -> float | None:
    if name not in result.seconds:
        return None
    op_bytes, limit_bytes = DEVICES[device].counted_bytes(result.case)
    return (limit_bytes if name == DEVICES[device].limit else op_bytes) / result.seconds[name] / 1e9


def share_of_limit(device: str, name: str, result: Result) -> float | None:
    ours = gigabytes_per_second(device, name, result)
    limit = gigabytes_per_second(device, DEVICES[device].limit, result)
    return ours / limit if ours and limit else None


@dataclasses.dataclass(frozen=True)
class Measure:
    label: str
    of: Callable[[Result], float | None]
    style: str = "{:.2f}x"
    families: Collection[str] = tuple(FAMILIES)
    ops: Collection[str] | None = None
    mean_target: float = 0
    worst_target: float = 0
    grid: str | None = None

    def values(self, results: Sequence[Result]) -> list[tuple[float, Result]]:
        """Worst first."""
        pairs = [
            (value, result)
            for result in results
            if result.case.family in self.families
            and (self.ops is None or result.case.op in self.ops)
            and (self.grid is None or grid_of(result.case) == self.grid)
            and (value := self.of(result))
        ]
        return sorted(pairs, key=lambda pair: pair[0])

    def mean(self, results: Sequence[Result]) -> float | None:
        values = [value for value, _ in self.values(results)]
        return statistics.geometric_mean(values) if values else None

    def on(self, grid: str, mean: float = 0, worst: float = 0) -> "Measure":
        """Over one grid, with these targets."""
        label = f"{grid}: {self.label}"
        return dataclasses.replace(
            self, label=label, grid=grid, mean_target=mean, worst_target=worst
        )

    def format(self, value: float | None) -> str:
        return "" if value is None else self.style.format(value)


def _bandwidth(
    device: str, label: str, families: Collection[str], ops: Collection[str], target: float
) -> Measure:
    of = functools.partial(share_of_limit, device, "treefold-torch")
    label = f"{label}, of a {DEVICES[device].limit}"
    return Measure(label, of, "{:.0%}", families, ops, worst_target=target)


def _in_torch(rival: str) -> Callable[[Result], float | None]:
    return functools.partial(speedup, "treefold-torch", [rival])


def _inside(host: str) -> Measure:
    return Measure(f"in {host} vs stock", functools.partial(speedup, f"treefold-{host}", [host]))


DIRECT = Measure("direct vs fastest peer", functools.partial(speedup, "treefold", PEERS))
IN_TORCH, IN_ONNXRUNTIME, IN_JAX = map(_inside, ("torch", "onnxruntime", "jax"))
_COMPILED = Measure("in torch vs torch.compile", _in_torch("torch-compile"))
_RATIOS = (DIRECT, IN_TORCH, IN_ONNXRUNTIME, IN_JAX)

_WIDE = [
    measure.on(
        grid, *((2, 0.8) if measure is IN_TORCH and grid in ("reductions", "layers") else ())
    )
    for grid in (*WIDE, "other")
    for measure in _RATIOS
]

SUMMARIES = {
    "cpu": [
        *_WIDE,
        DIRECT.on("headline"),
        IN_TORCH.on("headline", 3, 0.7),
        IN_ONNXRUNTIME.on("headline", 3, 0.8),
        IN_JAX.on("headline", 2, 0.8),
        _COMPILED,
        _bandwidth(
            "cpu", "large sum and max", ["large-rows", "large-columns"], ["sum", "max"], 0.85
        ),
    ],
    "cuda": [
        *(_bandwidth("cuda", f"{op} on rows", ["row-sweep"], [op], 0.9) for op in SWEEP_OPS),
        *(_bandwidth("cuda", f"{op} on columns", ["column-sweep"], [op], 0.8) for op in SWEEP_OPS),
        dataclasses.replace(IN_TORCH, mean_target=2),
        dataclasses.replace(_COMPILED, mean_target=1),
        Measure("in torch vs CUB", _in_torch("cub"), families=[*FAMILIES, "row-sweep"]),
        DIRECT,
    ],
}


def measured(results: Sequence[Result]) -> list[Measure]:
    """The ratios that these results have the contenders for."""
    return [measure for measure in _RATIOS if any(map(measure.of, results))]
