"""Shell blocks parse, and name commands and files that exist. The quick commands are run."""

import re
import shlex
import subprocess
import sys

from pages import ROOT, code, each_page

from treefold.__main__ import parser

QUICK_COMMANDS = {"info", "check"}
SOURCE_PATH = re.compile(r"(?:examples|tests|tools)/[\w./-]+")
BAZEL_PACKAGE = re.compile(r"//([\w/]+):")


def commands(page):
    """The words of each command, up to a redirection or a pipe."""
    lines = code(page, "sh").replace("\\\n", " ").splitlines()
    commands = (re.split(r" (?:>|\||&&) ", line)[0] for line in lines)
    return [words for line in commands if (words := shlex.split(line, comments=True))]


@each_page("sh")
def test_the_syntax(page):
    subprocess.run(["bash", "-n"], input=code(page, "sh"), text=True, check=True)


@each_page("sh")
def test_the_files_and_packages_exist(page):
    words = [word for command in commands(page) for word in command]
    paths = [word for word in words if SOURCE_PATH.fullmatch(word)]
    paths += [f"{found[1]}/BUILD.bazel" for found in map(BAZEL_PACKAGE.match, words) if found]
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page("sh")
def test_the_project_s_commands(page):
    usage = subprocess.check_output([sys.executable, ROOT / "dev", "--help"], text=True)
    dev_commands = re.search(r"\{(.*?)\}", usage)[1].split(",")
    for words in commands(page):
        assert words[0] != "./dev" or words[1] in dev_commands
        _, is_ours, rest = shlex.join(words).partition("python -m treefold ")
        arguments = shlex.split(rest)
        if not is_ours:
            continue
        if arguments[0] in QUICK_COMMANDS or {"--help", "--version"} & set(arguments):
            subprocess.run([sys.executable, "-m", "treefold", *arguments], check=True)
        else:
            parser().parse_args(arguments)
