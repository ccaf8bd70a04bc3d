"""Runs the torch tests on one wheel, under the oldest and the newest supported torch."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tools import toolchain

# pyproject.toml's dependency groups.
GROUPS = ("oldest", "dev")
TESTS = ("tests/hosts/torch", "tests/hosts/compile")


def _passes(wheel: Path, group: str, pytest_options: Sequence[str]) -> bool:
    python = toolchain.virtualenv(group) / "bin/python"
    subprocess.run([python, "-c", "import torch; print('torch', torch.__version__)"], check=True)
    # Beside the environment and not in it, so that nothing of this wheel outlasts the run.
    with tempfile.TemporaryDirectory() as folder:
        install = ["-m", "pip", "install", "-q", "--no-deps", "--target", folder, str(wheel)]
        if subprocess.call([python, *install]) != 0:
            return False
        pytest = ["-m", "pytest", "-q", *TESTS, *pytest_options]
        # One test runs ONNX Runtime, which would try to upload a report of it.
        environment = {**os.environ, "PYTHONPATH": folder, "ORT_DISABLE_TELEMETRY": "1"}
        return subprocess.call([python, *pytest], cwd=toolchain.ROOT, env=environment) == 0


def main(wheel: Path, pytest_options: Sequence[str]) -> int:
    """Tries both environments, even after one fails. Returns 0 if both pass."""
    results = [_passes(wheel, group, pytest_options) for group in GROUPS]
    return int(not all(results))
