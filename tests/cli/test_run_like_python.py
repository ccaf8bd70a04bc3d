"""`run` against plain Python, on scripts that import no host."""

import os
import signal
import subprocess
import sys

import pytest
from commands import TREEFOLD, command, script

NO_HOST = "\ntreefold was on in no host: the script imported none of torch, onnxruntime, jax.\n"

LOOKS_AROUND = """
    import sys
    print(sys.argv, sys.path, sys.flags, __name__, __file__, __package__, sorted(globals()))
    print(sys.modules["__main__"].__dict__ is globals(), sys.stdin.read())
    print({"numpy", "torch", "onnxruntime", "jax"} & set(sys.modules))
"""


def assert_like_python(arguments, python_options=(), **options):
    def outcome(*prefix):
        whole = [sys.executable, *python_options, *prefix, *arguments]
        return subprocess.run(whole, input="typed", capture_output=True, text=True, **options)

    plain, ours = outcome(), outcome("-m", "treefold", "run")
    assert (ours.returncode, ours.stdout) == (plain.returncode, plain.stdout)
    assert ours.stderr == plain.stderr + NO_HOST
    return plain


@pytest.mark.parametrize("start", [["tools/script.py"], ["-m", "tools.script"]])
def test_the_script_sees_what_it_would_see(start, tmp_path):
    (tmp_path / "tools").mkdir()
    script(tmp_path / "tools", LOOKS_AROUND)
    arguments = [*start, "--audit", "-h", "--", "-m", "two words", "--version"]
    assert "'two words'" in assert_like_python(arguments, cwd=tmp_path).stdout


def test_pythons_own_options_reach_the_script(tmp_path):
    plain = assert_like_python([script(tmp_path, LOOKS_AROUND)], ["-O", "-X", "utf8"])
    assert "optimize=1" in plain.stdout


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("raise SystemExit(7)", 7),
        ("raise SystemExit('a message')", 1),
        ("def fail():\n  1 / 0\nfail()", 1),
        ("def broken(:", 1),
        ("import signal; signal.raise_signal(signal.SIGINT)", -signal.SIGINT),
        ("import atexit, sys; atexit.register(print, 'last', file=sys.stderr)", 0),
        ("import sys; sys.stdout.close(); sys.stderr = None", 0),
    ],
)
def test_it_ends_as_it_would(text, status, tmp_path):
    assert assert_like_python([script(tmp_path, text)]).returncode == status


def test_ctrl_c_reaches_the_script_once_and_the_report_follows(tmp_path):
    text = """
        import time
        try:
            print("ready", flush=True)
            time.sleep(600)
        except KeyboardInterrupt:
            print("saved")
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*TREEFOLD, "run", script(tmp_path, text)], **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate() == ("saved\n", NO_HOST)
    assert process.returncode == 0


def test_the_users_own_sitecustomize_still_runs(tmp_path):
    script(tmp_path, "mark = 'customized'", "sitecustomize.py")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
    result = command(
        "run",
        script(tmp_path, "import sys; print(sys.modules['sitecustomize'].mark)"),
        env=environment,
    )
    assert result.stdout == "customized\n"


def test_it_leaves_no_files(tmp_path):
    path = script(tmp_path, "import os; print(len(os.listdir(os.environ['TMPDIR'])))")
    assert command("run", path, env=os.environ | {"TMPDIR": str(tmp_path)}).stdout == "2\n"
    assert list(tmp_path.iterdir()) == [path]


def test_a_host_that_is_too_old_is_named_and_the_script_goes_on(tmp_path):
    script(tmp_path, "__version__ = '1.13.0'", "torch.py")
    result = command("run", script(tmp_path, "import torch; print('done')"))
    assert (result.returncode, result.stdout) == (0, "done\n")
    assert "The plugin stayed off in torch" in result.stderr
    assert "1.13.0" in result.stderr
