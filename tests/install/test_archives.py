"""What the sdist and the wheel hold."""

import importlib.metadata
import os
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

import treefold

# {its folder under treefold/licenses: words of its licence}
LICENSES = {
    "dlpack": "Apache License",
    "jaxlib": "Apache License",
    "libabseil": "Apache License",
    "libhwy": "Apache License",
    "libtorch": "Facebook",
    "nanobind": "Wenzel Jakob",
    "nanobind/ext/robin_map": "Thibaut Goetghebuer-Planchon",
    "numpy": "NumPy Developers",
    "onnxruntime-cpp": "Microsoft",
} | ({"cuda-version": "libcudart_static.a"} if "HAS_CUDA" in os.environ else {})


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def names_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {Path(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def distribution(site_packages):
    (found,) = importlib.metadata.distributions(name="treefold", path=[str(site_packages)])
    return found


def test_the_sdist_has_the_sources_and_nothing_built_or_private(sdist):
    files = files_under(sdist)
    needed = [".bazelrc", "LICENSE", "WORKSPACE", "environment.yml", "ops/catalog/reduce.bzl"]
    assert set(map(Path, needed)) <= files
    assert not {file.suffix for file in files} & {".a", ".o", ".pyc", ".so", ".whl"}
    assert not (sdist / "user.bazelrc").exists()


def test_the_wheel_has_the_package_and_its_metadata_alone(wheel):
    built = Path(treefold.__path__[0])
    names = names_in(wheel)
    package = {name for name in names if name.parts[0] == "treefold"}
    assert package == {"treefold" / file for file in files_under(built)}
    metadata = f"treefold-{treefold.__version__}.dist-info"
    assert {name.parts[0] for name in names - package} == {metadata}


def test_the_wheel_is_under_40_megabytes(wheel):
    assert wheel.stat().st_size < 40e6


def test_every_python_extension_has_a_stub(wheel):
    names = names_in(wheel)
    assert Path("treefold/py.typed") in names
    with zipfile.ZipFile(wheel) as archive:
        extensions = [
            name
            for name in names
            if name.suffix == ".so" and f"PyInit_{name.stem}".encode() in archive.read(str(name))
        ]
    assert Path("treefold/_native.so") in extensions
    assert {name.with_suffix(".pyi") for name in extensions} <= names


def test_the_wheel_has_earned_its_tag(run, tools, wheel, tmp_path):
    (tag,) = parse_wheel_filename(wheel.name)[-1]
    assert (tag.interpreter, tag.abi) == ("cp312", "abi3")
    # It fails on a symbol that is too new, and copies in any library that a system may lack.
    options = ["--plat", tag.platform, "--exclude", "libtorch_cpu.so", "-z", "0", "-w", tmp_path]
    run("auditwheel", "repair", *options, wheel, PATH=tools)
    (repaired,) = tmp_path.iterdir()
    assert {name.parts[0] for name in names_in(repaired)} == {
        name.parts[0] for name in names_in(wheel)
    }


def test_numpy_is_required_and_each_host_is_an_extra(distribution):
    requirements = [Requirement(line) for line in distribution.requires]
    assert [each.name for each in requirements if not each.marker] == ["numpy"]
    for host in ("jax", "onnxruntime", "torch"):
        added = [
            each for each in requirements if each.marker and each.marker.evaluate({"extra": host})
        ]
        assert [each.name for each in added] == [host]


def test_the_wheel_has_its_own_license(distribution):
    assert "Apache License" in distribution.read_text("licenses/LICENSE")


def test_the_wheel_has_the_licenses_of_what_it_bundles(site_packages):
    folder = site_packages / "treefold/licenses"
    texts = {
        str(path.parent.relative_to(folder)): path.read_text() for path in folder.rglob("LICENSE*")
    }
    assert texts.keys() == LICENSES.keys()
    for name, words in LICENSES.items():
        assert words in texts[name], name
