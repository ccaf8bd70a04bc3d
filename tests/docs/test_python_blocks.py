"""A page's Python blocks are one program. A comment after a `print` is what it prints."""

import ast
import doctest
import os

from host_checks import inductor_environment, run_python
from ort_checks import save_small_model
from pages import code, each_page

# What torchrun would set, for one rank on loopback.
ONE_RANK = {
    "RANK": "0",
    "WORLD_SIZE": "1",
    "MASTER_ADDR": "127.0.0.1",
    "MASTER_PORT": "0",
    "GLOO_SOCKET_IFNAME": "lo",
}


def shown_output(program):
    """In the notation of doctest, where ... matches anything."""
    lines = program.splitlines()
    ends = sorted(
        (node.end_lineno, node.end_col_offset)
        for node in ast.walk(ast.parse(program))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "print"
    )
    comments = [lines[line - 1][column:].partition("# ")[2] for line, column in ends]
    return "".join(f"{comment or '...'}\n" for comment in comments)


def test_shown_output_is_read_from_the_comments():
    assert shown_output("x = 1  # One.\nprint('# 2')  # 3\nif x: print(\n4)\n") == "3\n...\n"


@each_page("python")
def test_the_page_runs_and_prints_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_small_model("model.onnx")
    program = code(page, "python")
    result = run_python(program, env=os.environ | ONE_RANK | inductor_environment(tmp_path))
    assert result.returncode == 0, result.stderr
    assert doctest.OutputChecker().check_output(
        shown_output(program), result.stdout, doctest.ELLIPSIS
    ), result.stdout
