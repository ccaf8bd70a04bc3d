"""`python -m treefold run`: an unchanged script, with the plugin on.

This process becomes a plain `python script.py`, so the script's arguments, paths, tracebacks,
signals and exit status are Python's own. startup/sitecustomize.py is the way in, there and in every
Python process that the script starts.
"""

import argparse
import json
import os
import re
import shlex
import sys
from pathlib import Path

from treefold._cli.mailbox import Mailbox

_STARTUP = Path(__file__).with_name("startup")
_USAGE = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [option ...] (script.py | -m module) [argument ...]"
    parser.description = (
        "Run a script as `python` does, with the plugin on in whichever of PyTorch, ONNX Runtime "
        "and JAX it imports. Then show on stderr what treefold served, what it declined, "
        "and why."
    )
    parser.epilog = "Exits as the script does; with 2 for bad options."
    parser.add_argument(
        "--whole-model",
        action="store_true",
        help="also serve PyTorch's element-wise functions",
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="make a PyTorch call that treefold declines raise an error",
    )
    parser.add_argument(
        "--audit",
        action="store_true",
        help="also list the PyTorch ops that ran whose bits can still vary; slows each op down",
    )
    parser.add_argument("-m", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument(
        "script", nargs=argparse.REMAINDER, help="the script or module, and then its own arguments"
    )


def run(arguments: argparse.Namespace) -> int:
    if not arguments.script:
        return _refuse("name a script, or a module after -m")
    if sys.flags.ignore_environment or sys.flags.no_site:
        return _refuse("Python's -E, -I and -S would keep the plugin out of the script")
    watch = {
        "main_pid": os.getpid(),
        "mailbox": vars(Mailbox.create()),
        "audits": arguments.audit,
        "torch_options": {"whole_model": arguments.whole_model, "strict": arguments.strict},
    }
    search_path = os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {
        "PYTHONPATH": search_path,
        "TREEFOLD_RUN_PREFIX": sys.prefix,
        "TREEFOLD_RUN_WATCH": json.dumps(watch),
    }
    script = ["-m", *arguments.script] if arguments.m else arguments.script
    return os.execve(sys.executable, [sys.executable, *_python_options(), *script], environment)


def _python_options() -> list[str]:
    """Those before `-m treefold`, such as -u."""
    up_to_module = shlex.join(sys.orig_argv[1 : 1 - len(sys.argv)])
    return shlex.split(re.sub(r"-?m ?treefold\S*$", "", up_to_module))


def _refuse(reason: str) -> int:
    print(f"treefold run: {reason}", file=sys.stderr)
    return _USAGE
