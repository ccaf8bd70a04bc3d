import ast
import os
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
    skip_connections = {"add": 1, "add_three": 12}
    assert ast.literal_eval(after("treefold:", output)) == {
        "served": {"layer_norm": 13, "softmax": 6, "sum": 2, "vector_norm": 1} | skip_connections,
        "declined": {},
    }


def test_telemetry_is_off_before_the_host_is_imported(tmp_path):
    """A stand-in takes the host's place, so that nothing is sent if this fails."""
    (tmp_path / "onnxruntime.py").write_text(
        "import os; print(os.environ.get('ORT_DISABLE_TELEMETRY')); raise SystemExit"
    )
    path = f"{tmp_path}:{os.environ['PYTHONPATH']}"
    environment = os.environ | {"PYTHONPATH": path, "ORT_DISABLE_TELEMETRY": "0"}
    command = [sys.executable, "examples/onnx_embeddings.py"]
    assert subprocess.check_output(command, text=True, env=environment) == "1\n"


def test_a_paraphrase_is_nearest(output):
    itself, paraphrase, *others = (float(line.split()[0]) for line in output.splitlines()[:4])
    assert itself == 1
    assert paraphrase > max(others) + 0.3
