"""A whole run: the races, with a progress bar, and then the report."""

import contextlib
import datetime
import math
import os
import platform
import signal
import time
from collections.abc import Sequence
from pathlib import Path

from rich import progress
from rich.console import Console

import treefold
from treefold.bench import race
from treefold.bench.cases import Case
from treefold.bench.record import Record
from treefold.bench.report import print_report

# More than any table needs: one squeezed to fit a terminal would lose digits.
_REPORT_WIDTH = 250


def new_record(device: str, budget_seconds: float) -> Record:
    return Record(
        started=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        device=device,
        cpu_target=treefold.cpu_target(),
        platform=platform.platform(),
        budget_seconds=budget_seconds,
        load_average=os.getloadavg()[0],
        versions={"python": platform.python_version(), "treefold": treefold.__version__},
    )


def run_races(
    record: Record,
    cases: Sequence[Case],
    contenders: Sequence[str],
    thread_counts: Sequence[int],
    directory: Path,
    time_limit: float = math.inf,
) -> None:
    """Saves the record after each case. Ctrl-C, SIGTERM and the time limit end it early."""
    deadline = time.monotonic() + time_limit
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}"),
        console=Console(stderr=True),
        auto_refresh=False,  # A thread that drew it would share the contenders' cores.
        transient=True,
    )
    task = bar.add_task("", total=len(cases) * len(thread_counts))

    def show(activity: object) -> None:
        bar.update(task, description=str(activity), completed=len(record.results), refresh=True)

    with bar, contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, previous_handler)
        for threads in thread_counts:
            if "torch-compile" in contenders and record.device == "cuda":
                show("compiling for torch.compile")
                race.compile_ahead(cases, record.device, threads)
            show("starting the contenders")
            heat = race.Race(record, contenders, threads)
            with race.held_to_cores(threads), contextlib.closing(heat):
                heat.start()
                for case in cases:
                    if time.monotonic() > deadline:
                        return
                    show(case)
                    record.results.append(heat.run(case))
                    record.save(directory / "record.json")
        record.complete = True


def publish(record: Record, directory: Path) -> None:
    from treefold.bench.plot import save_plot

    record.save(directory / "record.json")
    console = Console(highlight=False, width=_REPORT_WIDTH)
    with console.capture() as capture:
        print_report(record, console)
    print(*(line.rstrip() for line in capture.get().splitlines()), sep="\n", flush=True)
    if record.results:
        save_plot(record, directory / "speedups.png")
        print(f"Wrote {directory / 'record.json'} and {directory / 'speedups.png'}")
