"""`python -m treefold info`: what this build can do on this machine."""

import argparse
import collections
import importlib.metadata
import signal
from pathlib import Path

import treefold
from treefold._cli import gpus
from treefold._cli.tally import HOSTS


def _version(package: str) -> str:
    try:
        return f"{package} {importlib.metadata.version(package)}"
    except importlib.metadata.PackageNotFoundError:
        return f"{package} (not installed)"


def _gpus() -> str:
    try:
        return ", ".join(gpus.names()) or f"none ({gpus.why_none()})"
    except RuntimeError as error:
        return f"none ({error})"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Show the version, the CPU targets and GPUs that this build can use here, the hosts that "
        "are installed, and the dtypes that each op has kernels for."
    )
    parser.epilog = "Exits with 0; with 1 if treefold cannot be imported; with 2 for bad options."


def run(_: argparse.Namespace) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # For `info | head`.
    dtypes: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    for op, dtype, device in treefold.kernels():
        dtypes[op, device].append(dtype)
    facts = {
        "treefold": f"{treefold.__version__} in {Path(treefold.__file__).parent}",
        "CPU targets": f"{', '.join(treefold.cpu_targets())} (using {treefold.cpu_target()})",
        "threads": treefold.get_num_threads(),
        "GPUs": _gpus(),
        "built for": ", ".join(sorted({device for _, device in dtypes})),
        "hosts": ", ".join(map(_version, HOSTS)),
    }
    for name, fact in facts.items():
        print(f"{name:<16}{fact}")
    width = max(len(op) for op, _ in dtypes) + 2
    print(f"\n{'op':<{width}}{'device':<8}dtypes")
    for (op, device), names in dtypes.items():
        print(f"{op:<{width}}{device:<8}{', '.join(names)}")
    return 0
