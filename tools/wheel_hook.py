"""Builds the package with Bazel, for hatchling to put in a wheel.

The wheel has CUDA kernels if CUDA_HOME or an nvcc on PATH gives a toolkit, unless TREEFOLD_CUDA=0.
"""

import os
import runpy
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import interpreter_name, interpreter_version, sys_tags

# hatchling loads this file by its path, so `tools` cannot be imported.
toolchain = runpy.run_path(str(Path(__file__).with_name("toolchain.py")))


def _cuda_home() -> str | None:
    if os.environ.get("TREEFOLD_CUDA") == "0":
        return None
    nvcc = shutil.which("nvcc")
    return os.environ.get("CUDA_HOME") or (nvcc and str(Path(nvcc).resolve().parents[1]))


def _wheel_tag() -> str:
    platform = sysconfig.get_platform().replace("-", "_")
    if sys.version_info >= (3, 12) and not sysconfig.get_config_var("Py_GIL_DISABLED"):
        return f"cp312-abi3-{platform}"
    return f"{interpreter_name()}{interpreter_version()}-{next(sys_tags()).abi}-{platform}"


class BazelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("treefold has no editable install; `./dev python` runs this checkout.")
        self._work = tempfile.TemporaryDirectory()
        work = Path(self._work.name)
        arguments = ["build", f"--symlink_prefix={work}/", toolchain["PACKAGE"]]
        variables = {"TREEFOLD_PYTHON": sys.executable}
        if cuda_home := _cuda_home():
            arguments.append(f"--//:cuda_archs={toolchain['CUDA_ARCHS']}")
            variables["CUDA_HOME"] = cuda_home
        # --batch leaves no server behind.
        if toolchain["run_bazel"](["--batch", *arguments], work / "bazel", **variables) != 0:
            advice = " TREEFOLD_CUDA=0 leaves out the CUDA kernels." if cuda_home else ""
            raise SystemExit(f"Bazel could not build treefold.{advice}")
        package = work / "bin" / toolchain["PACKAGE_FOLDER"] / "treefold"
        build_data["force_include"][str(package)] = "treefold"
        build_data.update(pure_python=False, tag=_wheel_tag())

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()
