"""Runs the command line as a user does."""

import re
import subprocess
import sys
import textwrap

TREEFOLD = [sys.executable, "-m", "treefold"]


def command(*arguments, **options):
    return subprocess.run([*TREEFOLD, *arguments], capture_output=True, text=True, **options)


def script(folder, text, name="script.py"):
    path = folder / name
    path.write_text(textwrap.dedent(text))
    return path


def section(report, title):
    """The rows under a title of the report that `run` prints, as {op: (calls, reason)}."""
    rows = re.search(rf"^{title}.*:.*((\n .*)*)", report, re.MULTILINE)[1]
    found = re.findall(r"^ +([\d,]+)  (\S+) *(.*)", rows, re.MULTILINE)
    return {op: (int(calls.replace(",", "")), reason) for calls, op, reason in found}


def served(report):
    return {op: calls for op, (calls, _) in section(report, "Served").items()}
