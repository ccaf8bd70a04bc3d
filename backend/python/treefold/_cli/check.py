"""`python -m treefold check`: this machine's bits against the golden vectors."""

import argparse
import functools
from collections.abc import Callable

import treefold
from treefold import _golden
from treefold._cli import gpus

_DEVICES = ("cpu", "cuda")
_MOST_SHOWN = 10  # A broken kernel fails hundreds of vectors.
_NAME_WIDTH = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Run every op and dtype on fixed inputs, on every CPU target and every GPU of this "
        "machine, and compare the bits of the results with those that treefold has promised."
    )
    parser.epilog = (
        "Exits with 0 if all bits match; with 1 if any differs, a call or a GPU's driver fails, or "
        "a device that was asked for is missing; with 2 for bad options."
    )
    parser.add_argument(
        "--devices",
        nargs="+",
        choices=_DEVICES,
        help="check these alone, and fail if one is missing (default: all that are present)",
    )


def run(arguments: argparse.Namespace) -> int:
    devices = arguments.devices or _DEVICES
    outcomes = []
    if "cpu" in devices:
        outcomes += [
            _check(f"cpu {target}", functools.partial(_golden.open_cpu, target))
            for target in treefold.cpu_targets()
        ]
    if "cuda" in devices:
        outcomes += _check_gpus(is_required=arguments.devices is not None)
    print("passed" if all(outcomes) else "FAILED")
    return 0 if all(outcomes) else 1


def _check_gpus(is_required: bool) -> list[bool]:
    try:
        names = gpus.names()
    except RuntimeError as error:
        _show("cuda", f"FAILED: {error}")
        return [False]
    if not names:
        _show("cuda", f"{'FAILED' if is_required else 'not checked'}: {gpus.why_none()}")
        return [not is_required]
    return [
        _check(f"cuda:{ordinal} {name}", functools.partial(_golden.open_gpu, ordinal))
        for ordinal, name in enumerate(names)
    ]


def _check(name: str, open_device: Callable[[], _golden.Device]) -> bool:
    vectors = _golden.vectors()
    try:
        device = open_device()
        digests = [(vector, device.digest(vector)) for vector in vectors]
    except RuntimeError as error:
        _show(name, f"FAILED: {error}")
        return False
    wrong = [_describe(vector, digest) for vector, digest in digests if digest != vector.digest]
    if not wrong:
        _show(name, f"all {len(vectors)} vectors match")
        return True
    _show(name, f"FAILED: other bits in {len(wrong)} of {len(vectors)} vectors")
    print(*wrong[:_MOST_SHOWN], sep="\n")
    return False


def _describe(vector: _golden.Vector, digest: int) -> str:
    op = vector.op if vector.parameter is None else f"{vector.op}({vector.parameter:g})"
    inputs = f'"{vector.recipe}" {vector.dtype} inputs'
    return f"  {op} of {inputs} has the digest {digest:#018x}, not {vector.digest:#018x}"


def _show(name: str, outcome: str) -> None:
    print(f"{name:<{_NAME_WIDTH}}  {outcome}", flush=True)
