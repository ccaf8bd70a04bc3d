"""The figures drawn from times, and the targets that they are held to."""

import dataclasses
import functools
import math
import statistics
from collections.abc import Callable, Collection, Sequence

from treefold.bench.cases import Case
from treefold.bench.contenders import CONTENDERS
from treefold.bench.devices import DEVICES
from treefold.bench.families import FAMILIES, TENFOLD
from treefold.bench.grids import GRIDS, WIDE, grid_of
from treefold.bench.ops import ONE_PASS_OPS, SWEEP_OPS
from treefold.bench.record import Record, Result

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


def picoseconds_per_element(name: str, result: Result) -> float:
    return result.seconds[name] / math.prod(result.case.input.shape) * 1e12


def tenfold_pairs(results: Sequence[Result]) -> list[tuple[Result, Result]]:
    """Pairs of results: a case, and the same case at ten times the size."""

    def key(case: Case, family: str) -> tuple[str, ...]:
        return family, case.op, case.input.dtype, case.input.layout, case.input.values

    larger = {key(r.case, TENFOLD[r.case.family]): r for r in results if r.case.family in TENFOLD}
    return [(r, huge) for r in results if (huge := larger.get(key(r.case, r.case.family)))]


@dataclasses.dataclass(frozen=True)
class Measure:
    label: str
    of: Callable[[Result], float | None]
    style: str = "{:.2f}x"
    families: Collection[str] = tuple(FAMILIES)
    ops: Collection[str] | None = None
    mean_target: float = 0
    worst_target: float = 0
    covers: Callable[[Case], bool] = lambda case: True

    def values(self, results: Sequence[Result]) -> list[tuple[float, Result]]:
        """Worst first."""
        pairs = [
            (value, result)
            for result in results
            if result.case.family in self.families
            and (self.ops is None or result.case.op in self.ops)
            and self.covers(result.case)
            and (value := self.of(result))
        ]
        return sorted(pairs, key=lambda pair: pair[0])

    def mean(self, results: Sequence[Result]) -> float | None:
        values = [value for value, _ in self.values(results)]
        return statistics.geometric_mean(values) if values else None

    def over(
        self, name: str, covers: Callable[[Case], bool], mean: float = 0, worst: float = 0
    ) -> "Measure":
        """Over some cases, with these targets."""
        label = f"{name}: {self.label}"
        return dataclasses.replace(
            self, label=label, covers=covers, mean_target=mean, worst_target=worst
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
_RATIOS = (DIRECT, IN_TORCH, IN_ONNXRUNTIME, IN_JAX, _COMPILED)

# For the geometric mean and the worst case, by grid and measure.
_TARGETS = {
    ("headline", DIRECT): (2, 0.8),
    ("headline", IN_TORCH): (5, 0.9),
    ("headline", IN_ONNXRUNTIME): (3, 0.8),
    ("headline", IN_JAX): (2, 0.8),
    ("dtypes", DIRECT): (1.5, 0.7),
    ("programs", IN_TORCH): (3, 1),
    ("functions", IN_TORCH): (2, 0.6),
}
_AVX2_TARGETS = {("headline", IN_TORCH): (3, 0.7)}

_CUDA_SUMMARY = [
    *(_bandwidth("cuda", f"{op} on rows", ["row-sweep"], [op], 0.9) for op in SWEEP_OPS),
    *(_bandwidth("cuda", f"{op} on columns", ["column-sweep"], [op], 0.8) for op in SWEEP_OPS),
    dataclasses.replace(IN_TORCH, mean_target=2),
    dataclasses.replace(_COMPILED, mean_target=1),
    Measure("in torch vs CUB", _in_torch("cub"), families=[*FAMILIES, "row-sweep"]),
    DIRECT,
]


def _is_in(grid: str, case: Case) -> bool:
    return grid_of(case) == grid


def _is_wide(case: Case) -> bool:
    """Leaves out the dtypes grid, which has a target of its own."""
    return grid_of(case) in WIDE and not _is_in("dtypes", case)


def summary(record: Record) -> list[Measure]:
    if record.device == "cuda":
        return _CUDA_SUMMARY
    targets = _TARGETS | (_AVX2_TARGETS if record.cpu_target == "avx2" else {})
    return [
        *(
            measure.over(grid, functools.partial(_is_in, grid), *targets.get((grid, measure), ()))
            for grid in (*GRIDS, "other")
            for measure in _RATIOS
        ),
        IN_TORCH.over("wide but dtypes", _is_wide, mean=3),
        IN_TORCH.over(
            "  in order", lambda case: _is_wide(case) and not case.input.is_out_of_order, worst=0.8
        ),
        IN_TORCH.over(
            "  gathered", lambda case: _is_wide(case) and case.input.is_out_of_order, worst=0.5
        ),
        *(
            _bandwidth("cpu", f"one pass over {family}", [family], ONE_PASS_OPS, 0.9)
            for family in TENFOLD.values()
        ),
    ]


def measured(results: Sequence[Result]) -> list[Measure]:
    """The ratios that these results have the contenders for."""
    return [measure for measure in _RATIOS if any(map(measure.of, results))]
