"""Which local CUDA toolkits an install uses, on stand-ins for them."""

import runpy
from pathlib import Path

import pytest

HOOK = runpy.run_path(str(Path("tools/wheel_hook.py").resolve()))


def toolkit(home, release, runtime="targets/x86_64-linux/lib"):
    for file in (home / "bin/nvcc", home / runtime / "libcudart_static.a"):
        file.parent.mkdir(parents=True)
        file.write_text(f"#!/bin/sh\necho Cuda compilation tools, release {release}, V{release}.1")
        file.chmod(0o755)


@pytest.fixture(params=["CUDA_HOME", "PATH"])
def home(request, tmp_path, monkeypatch):
    for variable in ("CUDA_HOME", "TREEFOLD_CUDA"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv(request.param, str(tmp_path / ("bin" if request.param == "PATH" else "")))
    return tmp_path.resolve()


@pytest.mark.parametrize("release", ["12.8", "12.10", "13.0"])
def test_a_recent_toolkit_is_used(release, home):
    toolkit(home, release)
    assert HOOK["_cuda_home"]() == str(home)


@pytest.mark.parametrize(
    ("details", "flaw"),
    [
        (["11.8"], "older than 12.8"),
        (["12.6"], "older than 12.8"),
        (["12.9", "lib/x86_64-linux-gnu"], "not laid out"),
    ],
)
def test_any_other_is_left_out_with_a_word(details, flaw, home, capsys):
    toolkit(home, *details)
    assert HOOK["_cuda_home"]() is None
    assert flaw in capsys.readouterr().err


def test_a_toolkit_whose_compiler_does_not_run_is_left_out(home, capsys):
    toolkit(home, "13.0; exit 1 #")
    assert HOOK["_cuda_home"]() is None
    assert "no nvcc that runs" in capsys.readouterr().err
