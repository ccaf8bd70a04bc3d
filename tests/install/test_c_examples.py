"""docs/c-api.md and examples/c, against the installed header and library."""

import re
import shutil
import statistics
import textwrap
from pathlib import Path

import pytest

import treefold

PAGE = Path("docs/c-api.md").read_text()
EXAMPLES = Path("examples/c").absolute()
WARNINGS = ["-pedantic-errors", "-Wall", "-Werror"]


def blocks(*languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def test_the_page_shows_the_examples_code():
    sources = [path.read_text() for path in EXAMPLES.iterdir()]
    shown = blocks("c", "cmake")
    assert len(shown) + len(blocks("sh")) == PAGE.count("```") // 2
    for block in shown:
        in_function = textwrap.indent(block, "  ")
        assert any(block in source or in_function in source for source in sources), block


def test_the_pages_commands_build_and_run_the_example(run, tools, python, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    (commands,) = blocks("sh")
    variables = {"PATH": f"{python.parent}:{tools}", "CMAKE_GENERATOR": "Ninja"}
    output = run("sh", "-ec", commands, cwd=tmp_path, **variables)
    assert output.splitlines().count("6 15") == 3


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -std=c++20 -x c++"])
def test_shards_give_the_same_bits_from_a_moved_prefix(
    compiler, run, tools, site_packages, tmp_path
):
    for folder in ("include", "lib"):
        shutil.copytree(site_packages / "treefold" / folder, tmp_path / folder)
    search_path = tmp_path / "lib/pkgconfig"
    query = ["pkg-config", "--cflags", "--libs", f"treefold = {treefold.__version__}"]
    flags = run(*query, PATH=tools, PKG_CONFIG_PATH=search_path).split()
    program = tmp_path / "shards"
    run(*compiler.split(), *WARNINGS, EXAMPLES / "shards.c", *flags, "-o", program, PATH=tools)
    whole, in_shards = map(float.fromhex, run(program).split())
    assert whole == in_shards == pytest.approx(statistics.pvariance(1 / n for n in range(1, 1001)))
