"""Runs the command line as a user does."""

import subprocess
import sys

TREEFOLD = [sys.executable, "-m", "treefold"]


def command(*arguments, **options):
    return subprocess.run([*TREEFOLD, *arguments], capture_output=True, text=True, **options)
