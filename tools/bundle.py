"""Copies libtreefold, its Python extensions and the toolchain's libraries that they need.

Hosts carry their own Abseil. A private file name does not keep its symbols from
binding to ours, or ours to theirs; private symbol names do. Runs on the toolchain's Python.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TOOLCHAIN = Path(sys.prefix)
BUNDLED_LIBRARIES = ("libabsl_",)
BUNDLED_NAMESPACES = ("4absl", "Absl")


def run(program: str, *arguments: str | Path) -> list[str]:
    return subprocess.check_output([TOOLCHAIN / "bin" / program, *arguments], text=True).split()


def private_name(library: str) -> str:
    return library.replace("lib", "libtreefold_", 1)


def bundled_needs(binary: Path) -> list[str]:
    needed = run("patchelf", "--print-needed", binary)
    return [name for name in needed if name.startswith(BUNDLED_LIBRARIES)]


def dependencies(binaries: list[Path]) -> set[Path]:
    found: set[Path] = set()
    while binaries:
        needed = {TOOLCHAIN / "lib" / name for binary in binaries for name in bundled_needs(binary)}
        binaries = list(needed - found)
        found |= needed
    return found


def install(binary: Path, copy: Path, symbol_table: str, search_path: str) -> None:
    shutil.copyfile(binary, copy)
    run("strip", "--strip-unneeded", copy)  # It would damage a file that patchelf has changed.
    run("patchelf", "--rename-dynamic-symbols", symbol_table, copy)
    for name in bundled_needs(binary):
        run("patchelf", "--replace-needed", name, private_name(name), copy)
    run("patchelf", "--set-soname", copy.name, copy)
    run("patchelf", "--force-rpath", "--set-rpath", search_path, copy)


def bundle(package: Path, library: Path, extensions: list[Path]) -> None:
    bundled = dependencies([library, *extensions])
    defined = run("nm", "-Dj", "--defined-only", "--without-symbol-versions", *bundled)
    symbols = {name for name in defined if any(part in name for part in BUNDLED_NAMESPACES)}
    (package / "lib").mkdir(parents=True)
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{name} {name}.treefold\n" for name in sorted(symbols))
        table.flush()
        install(library, package / "lib" / library.name, table.name, "$ORIGIN")
        for binary in bundled:
            install(binary, package / "lib" / private_name(binary.name), table.name, "$ORIGIN")
        for binary in extensions:
            install(binary, package / binary.name, table.name, "$ORIGIN/lib")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("extensions", type=Path, nargs="*")
    bundle(**vars(parser.parse_args()))
