"""Gathers what a GPU machine needs to check treefold, without Bazel or a network."""

import re
import shutil
import subprocess
from pathlib import Path

from tools import toolchain

TARGETS = [toolchain.PACKAGE, "//tests/cuda:gpu_test"]
FOLDER = toolchain.ROOT / "build/gpu-bundle"


def _copy_tree(source: Path, destination: Path) -> None:
    # Not the modes: Bazel's outputs are read-only.
    for file in source.rglob("*"):
        if file.is_file() and "__pycache__" not in file.parts:
            copy = destination / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _copy_program(program: Path) -> None:
    """With the toolchain's libraries that it needs. It runs on the package's libtreefold."""
    prefix = toolchain.toolchain()
    (FOLDER / "lib").mkdir()
    listing = subprocess.check_output(["ldd", program], text=True)
    for name, path in re.findall(r"(lib(?:absl|gcc_s|gmock|gtest|stdc)\S*) => (\S+)", listing):
        subprocess.run([prefix / "bin/strip", path, "-o", FOLDER / "lib" / name], check=True)
    copy = FOLDER / program.name
    subprocess.run([prefix / "bin/strip", program, "-o", copy], check=True)
    copy.chmod(0o755)
    search_path = "$ORIGIN/lib:$ORIGIN/treefold/lib"
    subprocess.run(
        [prefix / "bin/patchelf", "--force-rpath", "--set-rpath", search_path, copy], check=True
    )


def assemble() -> int:
    """Fills FOLDER from the built TARGETS, and returns its size in bytes."""
    built = toolchain.ROOT / "bazel-bin"
    shutil.rmtree(FOLDER, ignore_errors=True)
    _copy_tree(built / toolchain.PACKAGE_FOLDER, FOLDER)
    _copy_tree(toolchain.ROOT / "tests/hosts", FOLDER / "hosts")
    _copy_program(built / "tests/cuda/gpu_test")
    shutil.copy(toolchain.ROOT / "tests/cuda/bundle/check.py", FOLDER)
    return sum(file.stat().st_size for file in FOLDER.rglob("*"))
