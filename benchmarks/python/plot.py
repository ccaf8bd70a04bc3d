"""A record as a picture: every case's speed-up, by family."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from treefold.bench.measures import DIRECT, Measure, measured
from treefold.bench.record import Record, Result
from treefold.bench.report import heading

_MARKERS = {
    "float32": "o",
    "bfloat16": "x",
    "float16": "+",
    "float64": "s",
    "int32": "^",
    "bool": "v",
}
_NUM_COLORS = 10  # That Matplotlib cycles through.
_MAX_PANELS = 2


def save_plot(record: Record, path: Path) -> None:
    groups = record.by_threads()
    figure = Figure(figsize=(12, 5.5 * len(groups)), layout="constrained")
    rows = figure.subfigures(len(groups), squeeze=False)[:, 0]
    for row, (threads, results) in zip(rows, groups.items(), strict=True):
        row.suptitle(heading(record, threads))
        ratios = measured(results)[:_MAX_PANELS] or [DIRECT]
        panels = row.subplots(1, len(ratios), sharey=True, squeeze=False)[0]
        for axes, measure in zip(panels, ratios, strict=True):
            _draw(axes, measure, results)
        dtypes = dict.fromkeys(result.case.input.dtype for result in results)
        legend = [Patch(color=color, label=op) for op, color in _colors(results).items()]
        markers = [
            Line2D([], [], color="black", marker=_MARKERS[d], ls="", label=d) for d in dtypes
        ]
        panels[-1].legend(handles=[*legend, *markers], loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path, dpi=110)


def _colors(results: Sequence[Result]) -> dict[str, str]:
    """For each op, if there are enough to tell them apart."""
    ops = dict.fromkeys(result.case.op for result in results)
    return {op: f"C{number}" for number, op in enumerate(ops)} if len(ops) <= _NUM_COLORS else {}


def _draw(axes: Axes, measure: Measure, results: Sequence[Result]) -> None:
    families = list(dict.fromkeys(result.case.family for result in results))
    colors = _colors(results)
    ops = list(dict.fromkeys(result.case.op for result in results))
    for result in results:
        if ratio := measure.of(result):
            case, op = result.case, ops.index(result.case.op)
            axes.plot(
                ratio,
                families.index(case.family) + 0.7 * ((op + 0.5) / len(ops) - 0.5),
                _MARKERS[case.input.dtype],
                color=colors.get(case.op, "C0"),
                markersize=5,
            )
    for band in range(0, len(families), 2):
        axes.axhspan(band - 0.5, band + 0.5, color="0.95", zorder=0)
    axes.axvline(1, color="black", linewidth=1)
    mean = measure.mean(results)
    axes.set_title(measure.label + (f": geometric mean {measure.format(mean)}" if mean else ""))
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=20))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}x"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("speed-up")
    axes.set_yticks(range(len(families)), families)
    axes.set_ylim(len(families) - 0.5, -0.5)
