"""Runs the formatters' checks, the linters and the type checker on the whole checkout."""

import subprocess
import sys
from pathlib import Path

from tools import toolchain

FOLDERS = ("backend", "benchmarks", "examples", "kernels", "ops", "tests", "third_party", "tools")
PLACES = ("", *(f"{folder}/**/" for folder in FOLDERS))
CPP = ("*.c", "*.cc", "*.cu", "*.h")
PYTHON = ("*.py", "*.pyi", "dev")
STARLARK = ("*.bazel", "*.BUILD", "*.bzl", "WORKSPACE")
# The fuzzer is not among //..., since the usual compiler cannot build it.
TARGETS = ("//...", "//tests/fuzz:call_fuzzer")
# These ask for loads from rule sets that only a download could supply.
UNMET_WARNINGS = "-native-cc-common,-native-cc-info"


def _files(patterns: tuple[str, ...]) -> list[str]:
    globs = [f"{place}{pattern}" for place in PLACES for pattern in patterns]
    paths = (path for pattern in globs for path in toolchain.ROOT.glob(pattern))
    return sorted(str(path.relative_to(toolchain.ROOT)) for path in paths)


def _run(program: Path, *arguments: str) -> int:
    return subprocess.call([program, *arguments], cwd=toolchain.ROOT)


def _bazel_build(*arguments: str) -> int:
    return _run(Path(sys.executable), "dev", "bazel", "build", *arguments)


def main() -> int:
    """Runs every check, even after one fails. Returns 0 if all pass."""
    native = toolchain.checks() / "bin"
    python = toolchain.virtualenv() / "bin"
    buildifier = ["-mode=check", "-lint=warn", f"-warnings={UNMET_WARNINGS}"]
    clang_tidy = [
        "--aspects=//tools:clang_tidy.bzl%clang_tidy",
        f"--aspects_parameters=clang_tidy={native / 'clang-tidy'}",
        "--output_groups=clang_tidy",
        "--keep_going",
        "--show_result=0",
    ]
    statuses = {
        "clang-format": _run(native / "clang-format", "--dry-run", "--Werror", *_files(CPP)),
        "buildifier": _run(native / "buildifier", *buildifier, *_files(STARLARK)),
        "ruff format": _run(python / "ruff", "format", "--check", "--quiet", *_files(PYTHON)),
        "ruff check": _run(python / "ruff", "check", "--quiet", *_files(PYTHON)),
        "mypy": _bazel_build("--show_result=0", toolchain.SOURCES) or _run(python / "mypy"),
        "clang-tidy": _bazel_build(*clang_tidy, *TARGETS),
    }
    failed = [name for name, status in statuses.items() if status != 0]
    print(f"lint failed: {', '.join(failed)}" if failed else "lint passed", file=sys.stderr)
    return int(bool(failed))
