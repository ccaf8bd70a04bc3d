#!/usr/bin/env python3
"""Checks and times treefold on this machine's GPU, in under nine minutes.

The most important steps come first, and each runs whatever became of the others. It needs
Python 3.12 or later with torch, JAX, CuPy, pytest, hypothesis, ml_dtypes, rich and matplotlib,
and compute-sanitizer on PATH.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Racecheck is slow, so it gets each merge site with each size of state, tuned and general.
RACECHECKED = ["argmax__float32", "mean__bfloat16", "softmax_*float16", "layer_norm__float32"]
RACECHECKED += ["norm_backward__bfloat16", "prod__float64", "max_with_index__int32"]
# Every reducer, and every type in some of them.
SANITIZED = ["*_float32", "*_bfloat16", "sum_*", "max_with_index_*", "layer_norm_*"]


@dataclass
class Step:
    name: str
    seconds: int
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    shards: int = 1  # Of a GoogleTest program.


def conformance(tests: str) -> list[str]:
    return [str(HERE / "gpu_test"), "--gtest_brief=1", f"--gtest_filter={tests}"]


def sanitized(tool: str, kernels: list[str], *options: str) -> list[str]:
    tests = ":".join(["MapOfFloats.*", *(f"Quick.*/{kernel}" for kernel in kernels)])
    sanitizer = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", *options]
    return [*sanitizer, *conformance(tests)]


def race(
    name: str, seconds: int, contenders: str, output: Path, rehearse: bool, grid: str = ""
) -> Step:
    command = [sys.executable, "-m", "treefold", "bench", f"--output={output / name}"]
    # It stops early enough to report what it has.
    command += [f"--time-limit={seconds - 15}", "--contenders"]
    if rehearse:
        command += [contender for contender in contenders.split() if contender != "cub"]
        command += ["--families=tiny", "--ops=sum", "--threads=1"]
    else:
        command += [*contenders.split(), "--device=cuda"]
        command += [f"--grid={grid}"] if grid else []
    return Step(name, seconds, command)


def every_step(output: Path, rehearse: bool) -> list[Step]:
    host_tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "hosts/gpu"]
    return [
        Step("golden", 20, conformance("*Golden*")),
        Step("check", 30, [sys.executable, "-m", "treefold", "check", "--devices", "cuda"]),
        Step("conformance", 80, conformance("-*Golden*"), shards=4),
        Step("memcheck", 50, sanitized("memcheck", SANITIZED)),
        Step("racecheck", 50, sanitized("racecheck", RACECHECKED)),
        # Its own guess at the number of barriers is too low for clusters.
        Step("synccheck", 20, sanitized("synccheck", RACECHECKED, "--num-cuda-barriers=16")),
        Step("hosts", 60, host_tests, {"TREEFOLD_TEST_DEVICE": "cpu" if rehearse else "cuda"}),
        race("eager", 60, "treefold treefold-torch torch cub", output, rehearse),
        race("maps", 40, "treefold-torch torch", output, rehearse, grid="functions"),
        race("compiled", 120, "treefold-torch torch-compile", output, rehearse),
    ]


def run(step: Step, log: Path) -> str:
    """Returns how the step ended."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(HERE), *sys.path[1:]])}
    environment |= step.environment | {"GTEST_TOTAL_SHARDS": str(step.shards)}
    command = ["timeout", "--kill-after=2", str(step.seconds), *step.command]
    with log.open("w") as output:
        processes = [
            subprocess.Popen(
                command,
                cwd=HERE,
                env=environment | {"GTEST_SHARD_INDEX": str(shard)},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            for shard in range(step.shards)
        ]
        statuses = {process.wait() for process in processes}
    return "passed" if statuses == {0} else "TIMED OUT" if 124 in statuses else "FAILED"


def main() -> int:
    names = [step.name for step in every_step(Path(), rehearse=False)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=names, default=names, help="default: all")
    parser.add_argument("--output", type=Path, default=Path("results"), help="for logs and records")
    parser.add_argument(
        "--rehearse", action="store_true", help="run the host tests and short races on the CPU"
    )
    options = parser.parse_args()
    output = options.output.resolve()
    output.mkdir(parents=True, exist_ok=True)

    rows = []
    for step in every_step(output, options.rehearse):
        if step.name in options.steps:
            log = output / f"{step.name}.log"
            start = time.monotonic()
            outcome = run(step, log)
            rows.append((step.name, outcome, time.monotonic() - start))
            tail = log.read_text(errors="replace").splitlines()[-30:]
            print(f"== {step.name}", *tail, "", sep="\n", flush=True)
    for name, outcome, seconds in rows:
        print(f"{name:<12} {outcome:<10} {seconds:4.0f} s")
    return int(any(outcome != "passed" for _, outcome, _ in rows))


if __name__ == "__main__":
    sys.exit(main())
