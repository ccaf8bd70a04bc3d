import pytest
from commands import command

import treefold

COMMANDS = ["info", "check", "run", "bench"]


def test_the_help_lists_the_commands():
    result = command("--help")
    assert result.returncode == 0
    assert set(COMMANDS) <= set(result.stdout.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_gives_the_exit_codes(name):
    result = command(name, "--help")
    assert result.returncode == 0
    assert "\nExits " in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "required"),
        (["unknown"], "invalid choice"),
        (["info", "--unknown"], "--unknown"),
        (["check", "--devices", "tpu"], "tpu"),
        (["run"], "name a script"),
        (["run", "-m"], "name a script"),
        (["run", "--unknown", "script.py"], "--unknown"),
        (["run", "absent.py"], "absent.py"),
    ],
)
def test_bad_options_are_named_and_exit_with_2(arguments, cause):
    result = command(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_the_version_and_the_gpus_are_shown():
    assert command("--version").stdout == f"treefold {treefold.__version__}\n"
    assert "\nGPUs " in command("info").stdout
