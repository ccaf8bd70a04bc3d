"""Packs the built package as pip would, by way of an sdist, and installs it in a new virtualenv."""

import importlib.metadata
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import treefold

# The checkout itself: Bazel's copy of it lacks the sources, and an sdist needs them.
CHECKOUT = Path("pyproject.toml").resolve().parent


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Returns a command's output. It runs outside the checkout, and inherits no variables."""
    elsewhere = tmp_path_factory.mktemp("elsewhere")

    def run(*command, cwd=elsewhere, **variables):
        environment = {"PATH": os.defpath, "HOME": elsewhere, **variables}
        result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def tools(run):
    """A PATH with the compilers, CMake, pkg-config and auditwheel."""
    python = Path(os.environ["PACKAGING_PYTHON"]).absolute()
    prefix = run(python, "-c", "import sys; print(sys.prefix)").strip()
    return f"{prefix}/bin:{sys.base_prefix}/bin:{os.defpath}"


@pytest.fixture(scope="session")
def build(run, tmp_path_factory):
    def build(target, source, **variables):
        folder = tmp_path_factory.mktemp(target)
        command = [sys.executable, "-B", "-m", "hatchling", "build", "-t", target, "-d", folder]
        run(*command, cwd=source, **variables)
        (archive,) = folder.iterdir()
        return archive

    return build


@pytest.fixture(scope="session")
def sdist(build, tmp_path_factory):
    """The unpacked folder."""
    folder = tmp_path_factory.mktemp("unpacked")
    with tarfile.open(build("sdist", CHECKOUT)) as archive:
        archive.extractall(folder, filter="data")
    return folder / f"treefold-{treefold.__version__}"


@pytest.fixture(scope="session")
def wheel(build, sdist):
    return build("wheel", sdist, TREEFOLD_BUILT_PACKAGE=treefold.__path__[0])


@pytest.fixture(scope="session")
def site_packages(run, wheel, tmp_path_factory):
    """Of a virtualenv that has the wheel, NumPy and nothing else."""
    folder = tmp_path_factory.mktemp("virtualenv")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (site_packages,) = folder.glob("lib/*/site-packages")
    numpy = importlib.metadata.distribution("numpy")
    for name in {file.parts[0] for file in numpy.files} - {".."}:
        (site_packages / name).symlink_to(numpy.locate_file(name))
    # Without an index, any other requirement would fail.
    run(sys.executable, "-m", "pip", "--python", folder, "install", "--no-index", wheel)
    return site_packages


@pytest.fixture(scope="session")
def python(site_packages):
    return site_packages.parents[2] / "bin/python"
