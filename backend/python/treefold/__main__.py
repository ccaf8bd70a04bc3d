"""The command line: `python -m treefold`."""

import argparse
import sys

import treefold
from treefold._cli import check, info, run
from treefold.bench import cli as bench

_COMMANDS = {
    "info": (info, "show the CPU targets, GPUs, hosts and kernels"),
    "check": (check, "check this machine's bits against the golden vectors"),
    "run": (run, "run a script with the plugin on, and show what it served"),
    "bench": (bench, "race treefold against its peers"),
}


def parser() -> argparse.ArgumentParser:
    whole = argparse.ArgumentParser(
        prog="python -m treefold",
        description="Fast, accurate reductions with the same bits everywhere.",
        epilog="Each command has its own --help, which gives its exit codes.",
    )
    whole.add_argument("--version", action="version", version=f"treefold {treefold.__version__}")
    commands = whole.add_subparsers(title="commands", required=True)
    for name, (module, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return whole


def main() -> int:
    arguments = parser().parse_args()
    status: int = arguments.run(arguments)
    return status


if __name__ == "__main__":
    sys.exit(main())
