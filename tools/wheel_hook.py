"""Builds the package with Bazel, for hatchling to put in a wheel.

docs/install.md lists the environment variables that it reads.
"""

import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import sys_tags

# hatchling loads this file by its path, so `tools` cannot be imported.
toolchain = runpy.run_path(str(Path(__file__).with_name("toolchain.py")))

HAS_STABLE_ABI = sys.version_info >= (3, 12) and not sysconfig.get_config_var("Py_GIL_DISABLED")

# The first policy that allows GCC 12's libstdc++. environment.yml decides this, not the machine
# that builds, and tests/install has auditwheel confirm it.
PLATFORM = f"manylinux_2_35_{platform.machine()}"

OLDEST_TOOLKIT = (12, 8)  # The first that knows sm_100.


def _wheel_tag() -> str:
    own = next(sys_tags())
    python = "cp312-abi3" if HAS_STABLE_ABI else f"{own.interpreter}-{own.abi}"
    return f"{python}-{PLATFORM}"


def _toolkit_flaw(home: Path) -> str | None:
    try:
        about = subprocess.check_output([home / "bin/nvcc", "--version"], text=True)
    except (OSError, subprocess.CalledProcessError):
        return "has no nvcc that runs"
    release = re.search(r"release (\d+)\.(\d+)", about)
    if not release or tuple(map(int, release.groups())) < OLDEST_TOOLKIT:
        return "is older than {}.{}".format(*OLDEST_TOOLKIT)
    # Debian's is spread over /usr.
    if not any(home.glob("targets/*-linux/lib/libcudart_static.a")):
        return "is not laid out as NVIDIA's installer and conda do"
    return None


def _local_toolkit() -> str | None:
    """One that is merely at hand must never fail an install."""
    nvcc = shutil.which("nvcc")
    home = os.environ.get("CUDA_HOME") or (nvcc and str(Path(nvcc).resolve().parents[1]))
    if home and (flaw := _toolkit_flaw(Path(home))):
        print(
            f"treefold is built without CUDA kernels, since the toolkit in {home} {flaw}."
            " TREEFOLD_CUDA=1 builds them with a compiler from conda-forge.",
            file=sys.stderr,
        )
        return None
    return home


def _cuda_home() -> str | None:
    match os.environ.get("TREEFOLD_CUDA", ""):
        case "0":
            return None
        case "1":
            return str(toolchain["checks"]())
        case "":
            return _local_toolkit()
        case other:
            raise SystemExit(f"TREEFOLD_CUDA is {other!r}, but must be 0 or 1.")


def _build_package(work: Path) -> Path:
    arguments = ["build", f"--symlink_prefix={work}/", toolchain["PACKAGE"]]
    # An abi3 wheel is built with the toolchain's headers: those of the oldest Python it serves.
    variables = {"TREEFOLD_PYTHON": "" if HAS_STABLE_ABI else sys.executable}
    advice = ""
    if cuda_home := _cuda_home():
        arguments.append(f"--//:cuda_archs={toolchain['CUDA_ARCHS']}")
        variables["CUDA_HOME"] = cuda_home
        advice = (
            f" It used the CUDA toolkit in {cuda_home}. TREEFOLD_CUDA=0 leaves out the CUDA"
            " kernels, and TREEFOLD_CUDA=1 builds them with a compiler from conda-forge."
        )
    # --batch leaves no server behind.
    if toolchain["run_bazel"](["--batch", *arguments], work / "bazel", **variables) != 0:
        raise SystemExit(f"Bazel could not build treefold.{advice}")
    return Path(work, "bin", toolchain["PACKAGE_FOLDER"], "treefold")


class BazelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("treefold has no editable install; `./dev python` runs this checkout.")
        self._work = tempfile.TemporaryDirectory()
        package = os.environ.get("TREEFOLD_BUILT_PACKAGE") or _build_package(Path(self._work.name))
        build_data["force_include"][str(package)] = "treefold"
        build_data.update(pure_python=False, tag=_wheel_tag())

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()
