import ast
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def output():
    command = [sys.executable, "examples/onnx_embeddings.py", "--runs=1", "--threads=2"]
    return subprocess.check_output(command, text=True)


def after(label, output):
    return output.partition(label)[2].splitlines()[0].strip()


def test_the_embeddings_are_stocks(output):
    assert float(after("largest difference from stock:", output)) < 1e-5


def test_treefold_serves_every_reduction_and_each_norm_whole(output):
    assert ast.literal_eval(after("treefold:", output)) == {
        "served": {"layer_norm": 13, "softmax": 6, "sum": 2, "vector_norm": 1},
        "declined": {},
    }


def test_a_paraphrase_is_nearest(output):
    itself, paraphrase, *others = (float(line.split()[0]) for line in output.splitlines()[:4])
    assert itself == 1
    assert paraphrase > max(others) + 0.3
