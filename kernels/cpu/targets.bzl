"""The instruction sets that simd/ is compiled for."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//third_party/toolchains:built_for.bzl", "built_for")

def _x86(level, bits):
    return [
        "-march=x86-64-v%d" % level,
        "-mtune=znver3",  # Generic tuning splits and shuns wide vectors.
        "-DHWY_DISABLE_PCLMUL_AES",  # Highway would ask for more than the level has.
        "-mprefer-vector-width=%d" % bits,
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
    # Kernels run with traps masked. Or else a loop that compares floats is not vectorised.
    "-fno-trapping-math",
    # Structs of vectors belong in registers, however large.
    "--param=sra-max-scalarization-size-Ospeed=2048",
]

def _for_this_cpu(label):
    choices = {"//conditions:default": []}
    for target, (architecture, _) in _TARGETS.items():
        if architecture:
            choices.setdefault("@platforms//cpu:" + architecture, []).append(label % target)
    return [label % "portable"] + select(choices)

def _sources(library, target, srcs):
    # Instrumenting takes minutes, so builds that gain little by it link the usual archive.
    # ThreadSanitizer does not see accesses as wide as AVX's.
    usual = [library + "_usual"]
    built_for(name = usual[0], target = library, variant = "usual")
    return select({
        "//third_party/toolchains:fuzzer": usual,
        "//third_party/toolchains:thread": srcs if target == "portable" else usual,
        "//conditions:default": srcs,
    })

def simd_library(name, srcs, deps):
    """Compiles `srcs` for each target, as `<name>_<target>`, and declares `name` as all of those.

    Args:
      name: the library's. `<name>_archives` is its files.
      srcs: sources in the namespace that TREEFOLD_TARGET names.
      deps: theirs.
    """
    for target, (architecture, flags) in _TARGETS.items():
        library = "%s_%s" % (name, target)
        cc_library(
            name = library,
            srcs = _sources(library, target, srcs),
            copts = flags + _COMMON_FLAGS,
            linkstatic = True,
            local_defines = ["TREEFOLD_TARGET=" + target],
            # The rest are the same text.
            tags = [] if target in ["avx512", "neon"] else ["no-clang-tidy"],
            target_compatible_with = ["@platforms//cpu:" + architecture] if architecture else [],
            deps = deps + ["//kernels/cpu:simd_headers"],
        )
    cc_library(name = name, deps = _for_this_cpu(name + "_%s"))
    native.filegroup(name = name + "_archives", srcs = _for_this_cpu(name + "_%s"))
