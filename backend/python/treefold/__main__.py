"""The command line: `python -m treefold`."""

import argparse
import sys

from treefold import _info


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m treefold")
    commands = parser.add_subparsers(title="commands", required=True)
    info = commands.add_parser("info", help="show the CPU targets, devices, hosts and kernels")
    info.set_defaults(run=_info.run)
    arguments = parser.parse_args()
    status: int = arguments.run(arguments)
    return status


if __name__ == "__main__":
    sys.exit(main())
