"""`python -m treefold info`: what this build can do on this machine."""

import argparse
import collections
import importlib.metadata
from pathlib import Path

import treefold

_HOSTS = ["torch", "onnxruntime", "jax"]


def _version(package: str) -> str:
    try:
        return f"{package} {importlib.metadata.version(package)}"
    except importlib.metadata.PackageNotFoundError:
        return f"{package} (not installed)"


def run(_: argparse.Namespace) -> int:
    dtypes: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    for op, dtype, device in treefold.kernels():
        dtypes[op, device].append(dtype)
    facts = {
        "treefold": f"{treefold.__version__} in {Path(treefold.__file__).parent}",
        "CPU targets": f"{', '.join(treefold.cpu_targets())} (using {treefold.cpu_target()})",
        "threads": treefold.get_num_threads(),
        "built for": ", ".join(sorted({device for _, device in dtypes})),
        "hosts": ", ".join(map(_version, _HOSTS)),
    }
    for name, fact in facts.items():
        print(f"{name:<16}{fact}")
    width = max(len(op) for op, _ in dtypes) + 2
    print(f"\n{'op':<{width}}{'device':<8}dtypes")
    for (op, device), names in dtypes.items():
        print(f"{op:<{width}}{device:<8}{', '.join(names)}")
    return 0
