import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    return tmp_path_factory.mktemp("demo") / "new folder" / "picture.png"


@pytest.fixture(scope="module")
def output(picture):
    options = ["--colours=67", "--tokens=3", f"--picture={picture}"]
    return subprocess.check_output([sys.executable, "examples/demo.py", *options], text=True)


def test_treefold_serves_every_reduction(output):
    served = output.partition("treefold served:")[2]
    assert set(re.findall(r"\d\s+([a-z_]+)", served)) == {
        "sum",
        "mean",
        "logsumexp",
        "softmax",
        "log_softmax",
    }


def test_nothing_changes_treefolds_bits(output):
    verdicts = [line.split()[-1] for line in output.splitlines() if "bits," in line]
    assert verdicts == ["same"] * 12


def test_treefold_is_close_to_float64(output):
    errors = [float(line.split()[-1]) for line in output.splitlines() if "float64" in line]
    assert len(errors) == 4
    assert max(errors) < 1e-4


@pytest.mark.usefixtures("output")
def test_each_photograph_takes_the_others_colours(picture):
    panels = np.asarray(Image.open(picture)).reshape(2, 427, 3, 640, 3)
    before, *results = panels.mean(axis=(1, 3)).transpose(1, 0, 2)
    for after in results:
        to_the_other = np.linalg.norm(after - before[::-1], axis=1)
        assert (to_the_other < np.linalg.norm(after - before, axis=1) / 2).all()
