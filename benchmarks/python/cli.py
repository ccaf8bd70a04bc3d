"""The command line of the benchmark. Importing it imports no framework."""

import argparse
import importlib.util
import math
import os
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from treefold.bench import cases
from treefold.bench.contenders import CONTENDERS
from treefold.bench.devices import DEVICES
from treefold.bench.families import FAMILIES, SWEEPS, TENFOLD
from treefold.bench.grids import GRIDS, GROUPS, draw_grids
from treefold.bench.ops import DTYPES, HEADLINE_OPS, OPS, SWEEP_OPS

_NEEDS = ("rich", "matplotlib", "ml_dtypes")
_FAILURE, _USAGE = 1, 2


class _UsageError(Exception):
    pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Race treefold against its peers, each in a process of its own on the same cores. "
        "With no options: the headline grid on one core and on all, about 5 minutes each."
    )
    parser.epilog = (
        "Exits with 0 after a whole run, whatever the speeds; with 1 if treefold failed a case "
        "or the run was cut short; with 2 for bad options or a missing package."
    )

    what = parser.add_argument_group(
        "cases", "With --grid, the other lists narrow it. Without, every combination of them races."
    )
    _add_list(what, "--grid", [*GRIDS, *GROUPS], "none; wide and maps each stand for several")
    _add_list(what, "--ops", OPS, f"{' '.join(HEADLINE_OPS)}; in the sweeps, {' '.join(SWEEP_OPS)}")
    _add_list(what, "--dtypes", DTYPES, " ".join(cases.HEADLINE_DTYPES))
    families = [*FAMILIES, *TENFOLD, *SWEEPS]
    _add_list(what, "--families", families, "each op's own; on cuda, the sweeps too")
    _add_list(what, "--layouts", cases.LAYOUTS, cases.LAYOUTS[0])
    _add_list(what, "--values", cases.VALUES, cases.VALUES[0])
    what.add_argument("--seed", type=_seed, default=0, help="of shapes and values (default: 0)")

    how = parser.add_argument_group("race")
    how.add_argument("--device", choices=DEVICES, default="cpu", help="(default: cpu)")
    _add_list(
        how, "--contenders", CONTENDERS, "all that the device has; torch-compile only on cuda"
    )
    how.add_argument(
        "--threads",
        nargs="+",
        type=_thread_count,
        metavar="N",
        help="a race on the CPU for each count, or `all` (default: 1 all)",
    )
    budgets = ", ".join(f"{device.budget_seconds} on {name}" for name, device in DEVICES.items())
    how.add_argument(
        "--budget",
        type=_seconds,
        metavar="SECONDS",
        help=f"for each contender on each case (default: {budgets})",
    )
    how.add_argument(
        "--time-limit",
        type=_seconds,
        default=math.inf,
        metavar="SECONDS",
        help="start no case after this long, and report those that are done",
    )
    how.add_argument(
        "--output",
        type=Path,
        default=Path("build/bench"),
        metavar="DIRECTORY",
        help="for record.json and speedups.png (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    try:
        return _run(args)
    except _UsageError as error:
        print(f"treefold bench: {error}", file=sys.stderr)
        return _USAGE


def _run(args: argparse.Namespace) -> int:
    if missing := _missing(_NEEDS):
        raise _UsageError(f"{missing}; `pip install 'treefold[bench]'` brings what it needs")
    from treefold.bench.remote import ContenderError
    from treefold.bench.run import new_record, publish, run_races

    chosen_cases, thread_counts = _cases(args), _thread_counts(args)
    record = new_record(args.device, args.budget or DEVICES[args.device].budget_seconds)
    contenders = _contenders(args, record.left_out)
    try:
        args.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _UsageError(f"cannot write to {args.output}: {error.strerror}") from None
    try:
        run_races(record, chosen_cases, contenders, thread_counts, args.output, args.time_limit)
    except ContenderError as error:
        print(f"treefold bench: cannot race on {args.device}: {error}", file=sys.stderr)
        return _FAILURE
    publish(record, args.output)

    failed = {name for result in record.results for name in result.failures} | set(record.left_out)
    ours = {name for name in contenders if not CONTENDERS[name].is_peer}
    return 0 if record.complete and not failed & ours else _FAILURE


def _cases(args: argparse.Namespace) -> list[cases.Case]:
    on_gpu = args.device == "cuda"
    if args.grid:
        drawn = draw_grids(args.grid, args.seed, on_gpu)
        chosen = [case for case in drawn if _is_listed(case, args)]
    else:
        chosen = cases.draw_cases(
            families=args.families,
            ops=args.ops,
            dtypes=args.dtypes,
            layouts=args.layouts,
            values=args.values,
            seed=args.seed,
            gpu_sizes=on_gpu,
        )
    if on_gpu:  # There the reference is torch's.
        chosen = [case for case in chosen if OPS[case.op].torch]
    if not chosen:
        raise _UsageError(
            "no case fits these options. Each op has its own families and dtypes; index ops and "
            "softmax need a family with one axis; transposed needs a matrix; channels-last needs "
            "four axes; masked and underflowing need an op on logits"
        )
    return chosen


def _is_listed(case: cases.Case, args: argparse.Namespace) -> bool:
    lists = (args.ops, args.families, args.dtypes, args.layouts, args.values)
    names = (case.op, case.family, case.input.dtype, case.input.layout, case.input.kind)
    return all(listed is None or name in listed for name, listed in zip(names, lists, strict=True))


def _contenders(args: argparse.Namespace, left_out: dict[str, str]) -> list[str]:
    """Those that are installed. The rest go into `left_out`."""
    names = dict.fromkeys(args.contenders or DEVICES[args.device].contenders)
    for name in names:
        if args.device not in CONTENDERS[name].devices:
            raise _UsageError(f"{name} does not race on {args.device}")
        if missing := _missing(CONTENDERS[name].modules):
            left_out[name] = missing
    installed = [name for name in names if name not in left_out]
    if not installed:
        raise _UsageError(f"nobody is left to race: {'; '.join(left_out.values())}")
    return installed


def _thread_counts(args: argparse.Namespace) -> list[int]:
    if args.device == "cpu":
        return list(dict.fromkeys(args.threads or [1, _thread_count("all")]))
    if args.threads:
        raise _UsageError("--threads is for --device cpu")
    return [_thread_count("all")]


def _missing(modules: Sequence[str]) -> str | None:
    names = [name for name in modules if importlib.util.find_spec(name) is None]
    return f"{' and '.join(names)} not installed" if names else None


def _add_list(
    group: argparse._ArgumentGroup, flag: str, choices: Collection[str], default: str
) -> None:
    description = f"of {' '.join(choices)} (default: {default})"
    group.add_argument(flag, nargs="+", choices=choices, metavar="NAME", help=description)


def _thread_count(text: str) -> int:
    cores = len(os.sched_getaffinity(0))
    if text == "all":
        return cores
    if not text.isdecimal() or not 1 <= int(text) <= cores:
        raise argparse.ArgumentTypeError(f"{text} is neither `all` nor a count from 1 to {cores}")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number below 2^32")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
