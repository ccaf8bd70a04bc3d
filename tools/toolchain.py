"""Installs the conda environments that the build needs, and runs Bazel in them."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "treefold"
CUDA_ARCHS = "80,90,100"

# The target that assembles the Python package, and its place under bazel-bin.
PACKAGE = "//backend/python:package"
PACKAGE_FOLDER = "backend/python/package"
# The same without its binaries.
SOURCES = "//backend/python:sources"


def install_once(name: str, recipe: bytes, install: Callable[[Path], None]) -> Path:
    """Returns a folder in the cache, filled by `install` the first time `recipe` is seen."""
    folder = CACHE / f"{name}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".ready").exists():
            print(f"Installing {name} in {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / ".ready").touch()
    return folder


def _conda() -> str:
    for name in ("micromamba", "mamba", "conda"):
        # Shell integration makes these functions, and leaves the program's path in a variable.
        variable = "CONDA_EXE" if name == "conda" else "MAMBA_EXE"
        if program := shutil.which(name) or os.environ.get(variable):
            return program
    raise SystemExit(
        "treefold takes its compiler and libraries from conda-forge, but found no micromamba, "
        "mamba or conda on PATH. Install one and try again: "
        "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    )


def _conda_environment(name: str, package_list: Path, *options: str) -> Path:
    lines = (line.partition("#")[0].strip() for line in package_list.read_text().splitlines())
    # `conda create` reads no YAML, and `conda env create` cannot leave dependencies out.
    packages = [line.removeprefix("- ") for line in lines if line.startswith("- ")]

    def install(folder: Path) -> None:
        command = [_conda(), "create", "-q", "-y", "-p", str(folder), *options]
        command += ["--override-channels", "-c", "conda-forge", *packages]
        subprocess.run(command, check=True, stdout=sys.stderr)

    return install_once(name, " ".join(packages).encode(), install)


def toolchain() -> Path:
    """The prefix with Bazel, the compiler and the libraries."""
    return _conda_environment("toolchain", ROOT / "environment.yml")


def host_headers() -> Path:
    """The prefix with the hosts' headers."""
    return _conda_environment("host-headers", ROOT / "third_party/host_headers.yml", "--no-deps")


def arm_tools() -> Path:
    """The prefix with the compiler for AArch64, and qemu."""
    return _conda_environment("arm-tools", ROOT / "third_party/toolchains/arm_tools.yml")


def arm_libraries() -> Path:
    """The prefix with what the library links on AArch64."""
    packages = ROOT / "third_party/toolchains/arm_libraries.yml"
    return _conda_environment("arm-libraries", packages, "--no-deps", "--platform=linux-aarch64")


def checks() -> Path:
    """The prefix with the linters, the CUDA compiler and the test-only libraries."""
    return _conda_environment("checks", ROOT / "tools/checks.yml")


def packaging() -> Path:
    """The prefix with the programs that check an installed wheel."""
    return _conda_environment("packaging", ROOT / "tools/packaging.yml")


def licenses() -> Path:
    """A folder of licence files for each package that the build reads."""
    prefixes = [toolchain(), host_headers()]

    def install(folder: Path) -> None:
        # conda keeps them only in its package cache, which the user may clean at any time.
        folder.mkdir()
        for prefix in prefixes:
            for path in prefix.glob("conda-meta/*.json"):
                record = json.loads(path.read_text())
                package = Path(record["link"]["source"])
                if not package.exists():
                    raise SystemExit(
                        f"The licence of {record['name']} is gone from conda's package cache. "
                        f"Delete {prefix}, so that it is installed again."
                    )
                if (files := package / "info/licenses").exists():
                    shutil.copytree(files, folder / record["name"], dirs_exist_ok=True)

    return install_once("licenses", b" ".join(map(bytes, prefixes)), install)


def virtualenv(group: str = "dev") -> Path:
    """A Python environment with one of pyproject.toml's dependency groups, from PyPI."""
    python = str(toolchain() / "bin/python")
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"][group]

    def install(folder: Path) -> None:
        subprocess.run([python, "-m", "venv", folder], check=True)
        command = [str(folder / "bin/python"), "-m", "pip", "install", "-q", *packages]
        subprocess.run(command, check=True, stdout=sys.stderr)

    return install_once("virtualenv", " ".join([python, *packages]).encode(), install)


def bazel_command(arguments: Sequence[str], output_base: Path | None = None) -> list[str]:
    """The command line that runs Bazel on this checkout, in `bazel_environment()`."""
    prefix = toolchain()
    checkout = hashlib.sha256(bytes(ROOT)).hexdigest()[:12]
    return [
        # conda's `bazel` wrapper splits arguments at spaces.
        str(prefix / "bin/bazel-real"),
        # Bazel's helper programs find their libraries relative to this folder.
        f"--output_user_root={prefix}/share/bazel",
        f"--output_base={output_base or CACHE / f'bazel-{checkout}'}",
        *arguments,
    ]


def bazel_environment(extra: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, with what third_party/repositories.bzl reads."""
    prefix = toolchain()
    return {
        **os.environ,
        "CC": str(prefix / "bin/gcc"),
        "JAVA_HOME": str(prefix / "lib/jvm"),
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "TREEFOLD_HOST_HEADERS": str(host_headers()),
        "TREEFOLD_LICENSES": str(licenses()),
        "TREEFOLD_TOOLCHAIN": str(prefix),
        **extra,
    }


def run_bazel(
    arguments: Sequence[str], output_base: Path | None = None, /, **variables: str
) -> int:
    """Runs Bazel on this checkout with further environment variables, and returns its status."""
    command = bazel_command(arguments, output_base)
    return subprocess.call(command, cwd=ROOT, env=bazel_environment(variables))
