"""The command line: `python -m treefold`."""

import argparse
import sys

from treefold import _info
from treefold.bench import cli as bench_cli


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m treefold")
    commands = parser.add_subparsers(title="commands", required=True)
    info = commands.add_parser("info", help="show the CPU targets, devices, hosts and kernels")
    info.set_defaults(run=_info.run)
    bench = commands.add_parser("bench", help="race treefold against its peers")
    bench_cli.add_arguments(bench)
    bench.set_defaults(run=bench_cli.run)
    arguments = parser.parse_args()
    status: int = arguments.run(arguments)
    return status


if __name__ == "__main__":
    sys.exit(main())
