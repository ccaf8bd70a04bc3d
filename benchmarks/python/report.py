"""A record as tables, with the shortest and most important last."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from treefold.bench import measures
from treefold.bench.contenders import CONTENDERS
from treefold.bench.devices import DEVICES
from treefold.bench.measures import Measure
from treefold.bench.ops import OPS
from treefold.bench.record import Record, Result


def print_report(record: Record, console: Console) -> None:
    groups = record.by_threads()
    for threads, results in groups.items():
        console.print(_case_table(record, results, heading(record, threads)))
    for threads, results in groups.items():
        for measure in measures.measured(results):
            console.print(_op_table(measure, results, heading(record, threads)))
        if pairs := measures.tenfold_pairs(results):
            console.print(_growth_table(record, pairs, heading(record, threads)))
    for note in _notes(record):
        console.print(note, markup=False, soft_wrap=True)
    for threads, results in groups.items():
        if (table := _summary_table(record, results, heading(record, threads))).rows:
            console.print(table)


def heading(record: Record, threads: int) -> str:
    if record.device != "cpu":
        return record.hardware
    return f"{record.hardware}, {record.cpu_target}, {threads} core{'s' * (threads > 1)}"


def _table(title: str, text_columns: Iterable[str], number_columns: Iterable[str]) -> Table:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)
    for column in text_columns:
        table.add_column(column)
    for column in number_columns:
        table.add_column(column, justify="right")
    return table


def _case_table(record: Record, results: Sequence[Result], title: str) -> Table:
    names = [
        name
        for name in CONTENDERS
        if any(name in result.seconds or name in result.failures for result in results)
    ]
    limit = DEVICES[record.device].limit
    ours = next((name for name in names if not CONTENDERS[name].is_peer), "treefold")
    ratios = measures.measured(results)
    columns = [name.replace("-", "\n").replace("onnx", "onnx\n") for name in names]
    columns += [measure.label.replace(" vs", "\nvs").replace("fastest ", "") for measure in ratios]
    columns += ["GB/s", f"{limit}\nGB/s", f"of\n{limit}"]
    table = _table(f"{title}: microseconds a call", [""], columns)
    subject = None
    for result in results:
        case = result.case
        share = measures.share_of_limit(record.device, ours, result)
        if case.subject != subject:
            subject = case.subject
            table.add_row(f"[bold]{subject}")
        table.add_row(
            f"  {case.input.dtype:8} {case.op}",
            *(_time_cell(result, name) for name in names),
            *(_ratio_cell(measure, measure.of(result)) for measure in ratios),
            _figure(measures.gigabytes_per_second(record.device, ours, result)),
            _figure(measures.gigabytes_per_second(record.device, limit, result)),
            f"{share:.0%}" if share else "",
        )
    return table


def _op_table(measure: Measure, results: Sequence[Result], title: str) -> Table:
    dtypes = dict.fromkeys(result.case.input.dtype for result in results)
    columns = ["cases", *dtypes, "geometric\nmean", "worst"]
    table = _table(f"{title}: {measure.label}", ["op"], columns)
    table.add_column("worst case")
    for op in OPS:
        chosen = [result for result in results if result.case.op == op]
        if values := measure.values(chosen):
            groups = [[r for r in chosen if r.case.input.dtype == dtype] for dtype in dtypes]
            worst, worst_result = values[0]
            table.add_row(
                op,
                str(len(values)),
                *(_ratio_cell(measure, measure.mean(group)) for group in [*groups, chosen]),
                _ratio_cell(measure, worst),
                f"{worst_result.case.input.dtype} {worst_result.case.subject}",
            )
    return table


def _growth_table(record: Record, pairs: Sequence[tuple[Result, Result]], title: str) -> Table:
    limit = DEVICES[record.device].limit
    columns = ["large", "huge", "growth", f"{limit}'s\ngrowth"]
    table = _table(f"{title}: picoseconds an element", ["case", "contender"], columns)
    for large, huge in pairs:
        times = {
            name: [measures.picoseconds_per_element(name, result) for result in (large, huge)]
            for name in huge.seconds.keys() & large.seconds.keys()
        }
        growth = {name: f"{after / before:.2f}x" for name, (before, after) in times.items()}
        for name in sorted(times.keys() - {limit}):
            figures = map(_figure, times[name])
            table.add_row(str(huge.case), name, *figures, growth[name], growth.get(limit))
    return table


def _summary_table(record: Record, results: Sequence[Result], title: str) -> Table:
    table = _table(title, ["measure"], ["cases", "geometric\nmean", "worst"])
    table.add_column("worst case")
    table.add_column("target")
    for measure in measures.summary(record):
        if mean := measure.mean(results):
            values = measure.values(results)
            worst, worst_result = values[0]
            table.add_row(
                measure.label,
                str(len(values)),
                measure.format(mean),
                measure.format(worst),
                str(worst_result.case),
                _target_cell(measure, mean, worst),
            )
    return table


def _notes(record: Record) -> list[str]:
    notes = [", ".join(" ".join(version) for version in record.versions.items())]
    if record.cpu_targets:
        notes.append(", ".join(" ran ".join(pair) for pair in record.cpu_targets.items()))
    notes.append(f"The machine's load average was {record.load_average:.1f} before the run.")
    notes += [f"Left out {name}: {reason}" for name, reason in record.left_out.items()]
    failures: dict[str, list[str]] = {}
    for result in record.results:
        for name, reason in result.failures.items():
            failures.setdefault(name, []).append(f"{result.case}: {reason}")
    for name, reasons in failures.items():
        notes.append(f"{name} failed {len(reasons)} of {len(record.results)} cases:")
        notes += [f"  {reason}" for reason in reasons[:3]]
    if not record.complete:
        notes.append(f"The run was cut short after {len(record.results)} cases.")
    return [*notes, ""]


def _figure(value: float | None) -> str:
    """To three significant digits or more."""
    if value is None:
        return ""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def _time_cell(result: Result, name: str) -> str:
    if name in result.failures:
        return "[red]failed"
    if name not in result.seconds:
        return "-"
    style = "[bold]" if name == measures.fastest(result, CONTENDERS) else ""
    return style + _figure(result.seconds[name] * 1e6)


def _ratio_cell(measure: Measure, ratio: float | None) -> str:
    return ("[red]" if ratio and ratio < 1 else "") + measure.format(ratio)


def _target_cell(measure: Measure, mean: float, worst: float) -> str:
    goals = [("mean", mean, measure.mean_target), ("worst", worst, measure.worst_target)]
    return ", ".join(
        f"{name} {measure.format(target)} "
        + ("[green]met[/]" if value >= target else "[red]missed[/]")
        for name, value, target in goals
        if target
    )
