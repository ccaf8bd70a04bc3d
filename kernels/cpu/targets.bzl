"""The instruction sets that simd/ is compiled for."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def _x86(level, bits):
    return [
        "-march=x86-64-v%d" % level,
        "-mtune=znver3",  # Generic tuning splits and shuns wide vectors.
        "-DHWY_DISABLE_PCLMUL_AES",  # Highway would ask for more than the level has.
        # Or else GCC copies a struct of vectors in pieces, and reading it stalls.
        "-mmove-max=%d" % bits,
        "-mstore-max=%d" % bits,
    ]

# A target's name: (its architecture, or None for any; its compiler flags).
_TARGETS = {
    "avx2": ("x86_64", _x86(3, 256)),
    "avx512": ("x86_64", _x86(4, 512)),
    "neon": ("aarch64", []),
    "portable": (None, ["-DHWY_COMPILE_ONLY_SCALAR"]),
}

_COMMON_FLAGS = [
    # Even in a debug build: a library function that is not inlined becomes a weak symbol, and the
    # linker could hand this target's copy to another.
    "-O2",
    # The same buffers are written as integers and read as floats.
    "-fno-strict-aliasing",
]

# Each library of a target: (its source, its definitions).
_PARTS = {"copy": ("simd/copy.cc", [])} | {
    element.lower(): ("simd/every_reducer.cc", ["TREEFOLD_ELEMENT=" + element])
    for element in ["Float16", "BFloat16", "float", "double"]
}

# The rest are the same text.
_LINTED = [("avx512", "bfloat16"), ("avx512", "copy"), ("neon", "bfloat16")]

def for_this_cpu(label):
    """Selects among the targets by the architecture that is being built for.

    Args:
      label: has %s for a target's name.

    Returns:
      The label of each such target.
    """
    choices = {"//conditions:default": []}
    for target, (architecture, _) in _TARGETS.items():
        if architecture:
            choices.setdefault("@platforms//cpu:" + architecture, []).append(label % target)
    return [label % "portable"] + select(choices)

def simd_targets(name, deps):
    """Declares a library `<name>_<target>` for each target, and `<name>_<target>_archives`.

    Args:
      name: the prefix.
      deps: the headers of simd/.
    """
    for target, (architecture, flags) in _TARGETS.items():
        library = "%s_%s" % (name, target)
        for part, (source, defines) in _PARTS.items():
            cc_library(
                name = "%s_%s" % (library, part),
                srcs = [source],
                copts = flags + _COMMON_FLAGS,
                linkstatic = True,
                local_defines = defines + ["TREEFOLD_TARGET=" + target],
                tags = [] if (target, part) in _LINTED else ["no-clang-tidy"],
                target_compatible_with = ["@platforms//cpu:" + architecture] if architecture else [],
                deps = deps + ([] if part == "copy" else [library + "_copy"]),
            )
        parts = ["%s_%s" % (library, part) for part in _PARTS]
        cc_library(name = library, deps = parts)
        native.filegroup(name = library + "_archives", srcs = parts)
