import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from commands import command

import treefold

GOLDEN = (Path(__file__).parents[2] / "backend/golden/golden.textproto").read_text()
DIGESTS = [int(text, 16) for text in re.findall(r"digest \{ value: (\w+)", GOLDEN)]
NO_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture
def installed(tmp_path):
    """A folder that holds a copy of the package, and NumPy."""
    package = Path(treefold.__file__).parent
    shutil.copytree(package, tmp_path / "treefold", copy_function=shutil.copyfile)
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / folder.name).symlink_to(folder)
    return tmp_path


def check_without_other_packages(folder):
    check = [sys.executable, "-E", "-S", "-B", "-m", "treefold", "check"]
    return subprocess.run(check, cwd=folder, env=NO_GPU, capture_output=True, text=True)


def test_every_vector_matches_on_every_target(installed):
    result = check_without_other_packages(installed)
    assert (result.returncode, result.stderr) == (0, "")
    *targets, gpus, verdict = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert targets == [
        f"cpu {target} all {len(DIGESTS)} vectors match" for target in treefold.cpu_targets()
    ]
    assert gpus.startswith("cuda not checked: ")
    assert verdict == "passed"


def test_a_wrong_digest_fails_and_is_named(installed):
    right, wrong = DIGESTS[1], DIGESTS[1] ^ 1
    (module,) = installed.glob("treefold/_golden*.so")
    as_stored = [digest.to_bytes(8, sys.byteorder) for digest in (right, wrong)]
    module.write_bytes(module.read_bytes().replace(*as_stored, 1))

    result = check_without_other_packages(installed)
    assert result.returncode == 1
    for line in (
        f"FAILED: other bits in 1 of {len(DIGESTS)} vectors",
        f'mean of "cancelling" float16 inputs has the digest {right:#018x}, not {wrong:#018x}',
    ):
        assert result.stdout.count(line) == len(treefold.cpu_targets())
    assert result.stdout.endswith("\nFAILED\n")


def test_a_gpu_that_is_asked_for_must_be_there():
    result = command("check", "--devices", "cuda", env=NO_GPU)
    assert result.returncode == 1
    assert re.fullmatch(r"cuda +FAILED: .*no (CUDA kernels|GPU)\nFAILED\n", result.stdout)
