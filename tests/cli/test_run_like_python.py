"""`run` against plain Python, on scripts that import no host."""

import os
import signal
import subprocess
import sys
import zipfile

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


@pytest.mark.parametrize("end", ["pass", "os._exit(3)", "os.kill(os.getpid(), 9)"])
def test_it_leaves_no_files(end, tmp_path):
    path = script(tmp_path, f"import os; os.fork() and os.wait(); print('ran', flush=True); {end}")
    assert command("run", path, env=os.environ | {"TMPDIR": str(tmp_path)}).stdout == "ran\nran\n"
    assert list(tmp_path.iterdir()) == [path]


def test_it_writes_to_no_file_of_a_script_that_closes_all_others(tmp_path):
    text = """
        import os, subprocess, sys
        os.closerange(3, 100)
        files = [open(f"file{number}", "w+") for number in range(9)]
        subprocess.run([sys.executable, "-c", "pass"])
        print([file.read() for file in files])
    """
    assert assert_like_python([script(tmp_path, text)], cwd=tmp_path).stdout == f"{[''] * 9}\n"


@pytest.mark.parametrize("name", ["jax", "torch", "onnxruntime", "json", "pathlib"])
@pytest.mark.parametrize("text", ["", "__version__ = '99.0'"])
def test_the_script_gets_its_own_module_of_a_name_that_treefold_uses(name, text, tmp_path):
    script(tmp_path, f"mark = 'mine'\n{text}", f"{name}.py")
    result = command("run", script(tmp_path, f"import {name}; print({name}.mark)"))
    assert (result.returncode, result.stdout) == (0, "mine\n")
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    "change",
    [
        "sys.meta_path.insert(-1, types.SimpleNamespace(find_module=lambda *_: None))",
        "sys.path.insert(0, 'modules.zip')",  # One loader serves all of its modules.
    ],
)
def test_the_script_may_change_how_modules_are_found(change, tmp_path):
    with zipfile.ZipFile(tmp_path / "modules.zip", "w") as archive:
        for name in ("jax", "other"):
            archive.write(script(tmp_path, "", f"{name}.py"), f"{name}.py")
    text = f"""
        import sys, types
        {change}
        import jax, other
        print(type(jax.__loader__), type(jax.__spec__.loader), sorted(vars(other.__loader__)))
    """
    path = script(tmp_path, text)
    plain = subprocess.run([sys.executable, path], capture_output=True, text=True, cwd=tmp_path)
    ours = command("run", path, cwd=tmp_path)
    assert (ours.returncode, ours.stdout) == (0, plain.stdout)


def test_a_host_that_is_too_old_is_named_and_the_script_goes_on(tmp_path):
    script(tmp_path, "__version__ = '1.13.0'", "torch.py")
    result = command("run", script(tmp_path, "import torch; print('done')"))
    assert (result.returncode, result.stdout) == (0, "done\n")
    assert "The plugin stayed off in torch" in result.stderr
    assert "1.13.0" in result.stderr
