import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory

import treefold
from treefold.bench.contenders import TreefoldInJax
from treefold.bench.ops import OPS, PROGRAMS

QUICK = "--families tiny --threads 1 --budget 0.001"


def command(options, directory):
    return [sys.executable, "-m", "treefold", "bench", f"--output={directory}", *options.split()]


def bench(options, directory, **environment):
    return subprocess.run(
        command(options, directory), capture_output=True, text=True, env=os.environ | environment
    )


def read_record(directory):
    """Parsing fails on any field that the schema lacks."""
    schema = Path("tests/bench/record_schema.pb").read_bytes()
    files = descriptor_pb2.FileDescriptorSet.FromString(schema).file
    record = message_factory.GetMessages(files)["treefold.bench.Record"]()
    return json_format.Parse((directory / "record.json").read_text(), record)


def who_can_run(name):
    op = OPS[name]
    ways = {"treefold": op.direct, "numpy": op.numpy, "jax": op.jax}
    ways |= dict.fromkeys(["torch", "treefold-torch"], op.torch)
    ways |= dict.fromkeys(["onnxruntime", "treefold-onnxruntime"], op.onnx)
    ways["treefold-jax"] = name in TreefoldInJax.PRIMITIVES
    return {"read", *(contender for contender, way in ways.items() if way)}


@pytest.mark.parametrize("contender", ["onnxruntime", "treefold-onnxruntime"])
def test_telemetry_is_off_wherever_onnxruntime_is_imported(contender, tmp_path):
    """A stand-in takes the host's place, so that nothing is sent if this fails."""
    log = tmp_path / "log"
    (tmp_path / "onnxruntime.py").write_text(
        "import os\n"
        f"with open({str(log)!r}, 'a') as log:\n"
        "    print(os.environ.get('ORT_DISABLE_TELEMETRY'), file=log)\n"
        "__version__ = '1.25.0'\n"
    )
    path = f"{tmp_path}:{os.environ['PYTHONPATH']}"
    options = f"{QUICK} --ops sum --dtypes float32 --contenders {contender}"
    bench(options, tmp_path, PYTHONPATH=path, ORT_DISABLE_TELEMETRY="0")
    assert set(log.read_text().split()) == {"1"}


def test_every_contender_agrees_on_every_op(tmp_path):
    options = f"--families tiny decoding late-maps --ops {' '.join(OPS)}"
    run = bench(f"{QUICK} {options} --dtypes float32", tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    record = read_record(tmp_path)
    assert record.complete
    assert {result.case.op for result in record.results} == set(OPS) - set(PROGRAMS)
    for result in record.results:
        assert set(result.seconds) == who_can_run(result.case.op), result
    assert {"treefold", "torch", "numpy", "onnxruntime", "jax"} <= set(record.versions)
    assert record.hardware in run.stdout
    assert "direct vs fastest peer" in run.stdout
    assert (tmp_path / "speedups.png").read_bytes().startswith(b"\x89PNG")


def test_every_program_is_served_and_agrees_with_float64(tmp_path):
    run = bench("--grid programs --threads 1 --budget 0.001 --contenders treefold-torch", tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    results = read_record(tmp_path).results
    timed = {result.case.op for result in results if "treefold-torch" in result.seconds}
    assert timed == set(PROGRAMS)


def test_each_process_reports_the_instruction_set_that_it_was_held_to(tmp_path):
    least = treefold.cpu_targets()[-1]
    options = f"{QUICK} --ops sum --contenders treefold torch"
    run = bench(options, tmp_path, TREEFOLD_CPU_TARGET=least, ATEN_CPU_CAPABILITY="default")
    assert f"treefold ran {least}, torch ran default" in run.stdout
    assert read_record(tmp_path).cpu_targets == {"treefold": least, "torch": "default"}


def test_both_spellings_of_a_vectors_maximum_are_served(tmp_path):
    options = "--families vector --ops max argmin --contenders treefold-torch --dtypes float32"
    run = bench(f"{QUICK} {options}", tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    assert all("treefold-torch" in result.seconds for result in read_record(tmp_path).results)


def test_other_options_narrow_a_grid(tmp_path):
    run = bench(f"{QUICK} --grid wide --ops sum --contenders treefold numpy", tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    inputs = [result.case.input for result in read_record(tmp_path).results]
    assert [(spec.dtype, spec.layout) for spec in inputs] == [
        *((dtype, "contiguous") for dtype in ("float64", "float16", "int32", "bool")),
        *(("float32", layout) for layout in ("transposed", "sliced")),
    ]


def test_strided_inputs_race_on_all_cores(tmp_path):
    run = bench(
        "--families tiny --ops log_softmax --dtypes float16 float64 --budget 0.001 --threads all "
        "--layouts transposed sliced stepped --values masked underflowing "
        "--contenders treefold treefold-torch numpy",
        tmp_path,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    results = read_record(tmp_path).results
    assert [result.threads for result in results] == [len(os.sched_getaffinity(0))] * 12


def test_a_broken_peer_is_named_and_left_out(tmp_path):
    (tmp_path / "jax.py").write_text("raise ImportError('a broken install')")
    search_path = f"{tmp_path}:{os.environ['PYTHONPATH']}"
    run = bench(f"{QUICK} --ops sum --contenders treefold jax", tmp_path, PYTHONPATH=search_path)
    assert run.returncode == 0, run.stderr
    assert "Left out jax: ImportError: a broken install" in run.stdout
    assert "treefold" in read_record(tmp_path).results[0].seconds


def test_a_run_that_is_terminated_reports_what_it_has(tmp_path):
    options = "--threads 1 --budget 0.3 --contenders treefold numpy"
    with subprocess.Popen(command(options, tmp_path), stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "record.json").exists():
            time.sleep(0.05)
        process.terminate()
        assert "cut short" in process.communicate()[0]
    assert process.returncode == 1
    record = json.loads((tmp_path / "record.json").read_text())
    assert record["results"]
    assert not record["complete"]


def test_a_missing_gpu_is_a_clear_error(tmp_path):
    run = bench("--device cuda --contenders treefold", tmp_path, CUDA_VISIBLE_DEVICES="")
    assert run.returncode == 1
    assert "finds no CUDA device" in run.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--ops median", "invalid choice: 'median'"),
        ("--threads 0", "0 is neither `all` nor a count"),
        ("--budget nan", "nan is not a positive number"),
        ("--seed -1", "-1 is not a whole number"),
        ("--contenders cub", "cub does not race on cpu"),
        ("--device cuda --threads 1", "--threads is for --device cpu"),
        ("--families channel-statistics --ops softmax", "no case fits"),
        ("--output /dev/null/folder", "cannot write to /dev/null/folder"),
    ],
)
def test_bad_options_are_named(options, message, tmp_path):
    run = bench(options, tmp_path)
    assert run.returncode == 2
    assert message in run.stderr
