"""Rewrites the generated files that are checked in."""

import shutil
import subprocess
import sys

from tools import toolchain

TARGETS = ["//ops/catalog:ops.md", "//tests/conformance/golden:regenerate"]

_BUILT = toolchain.ROOT / "bazel-bin"
_GOLDEN = toolchain.ROOT / "backend/golden/golden.textproto"


def rewrite() -> int:
    """Needs the built TARGETS. Returns 0 unless a golden digest would change."""
    shutil.copyfile(_BUILT / "ops/catalog/ops.md", toolchain.ROOT / "docs/ops.md")
    golden = subprocess.check_output([_BUILT / "tests/conformance/golden/regenerate"], text=True)
    if lost := set(_GOLDEN.read_text().splitlines()) - set(golden.splitlines()):
        print(
            f"{len(lost)} golden lines would change, such as\n{min(lost)}\n"
            f"If their op was never released, delete them from {_GOLDEN.name} and try again.",
            file=sys.stderr,
        )
        return 1
    _GOLDEN.write_text(golden)
    return 0
