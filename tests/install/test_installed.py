"""The installed wheel does its job, away from the checkout and the toolchain."""

import sys
from pathlib import Path

import treefold

DIRECT_CALLS = """
import numpy, treefold

x = numpy.arange(6, dtype="float32").reshape(2, 3)
print(treefold.__path__[0], treefold.sum(x, axis=-1), treefold.stats()["served"])
"""

TORCH_PLUGIN = """
import torch, treefold.torch

treefold.torch.enable(strict=True)
print(treefold.__path__[0], torch.arange(6.0).sum().item(), treefold.stats()["served"])
"""

LOADED_FILES = """
import treefold

for line in open("/proc/self/maps"):
    if "libtreefold" in line or "absl" in line:
        print(line.split()[-1])
"""


def test_direct_calls_need_only_numpy(run, python, site_packages):
    output = run(python, "-c", DIRECT_CALLS)
    assert output == f"{site_packages}/treefold [ 3. 12.] {{'sum': 1}}\n"


def test_the_torch_plugin_serves_a_call(run, site_packages):
    output = run(sys.executable, "-c", TORCH_PLUGIN, PYTHONPATH=site_packages)
    assert output == f"{site_packages}/treefold 15.0 {{'sum': 1}}\n"


def test_it_loads_its_own_libraries(run, python, site_packages):
    folders = {Path(file).parent for file in run(python, "-c", LOADED_FILES).split()}
    assert folders == {site_packages / "treefold/lib"}


def test_the_command_line_needs_only_numpy(run, python, site_packages):
    assert f"{site_packages}/treefold" in run(python, "-m", "treefold", "info")


def test_it_reproduces_the_golden_vectors(run, python):
    output = run(python, "-m", "treefold", "check")
    assert all(target in output for target in treefold.cpu_targets())
