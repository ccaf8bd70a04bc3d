"""The instruction sets that simd/ is compiled for."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//ops:source.bzl", "source")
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

def _target(architecture, flags, runs = "true"):
    return struct(architecture = architecture, flags = flags, runs = runs)

# Best first. `runs` is the C++ that says whether this CPU can run it.
# buildifier: disable=unsorted-dict-items
TARGETS = {
    "avx512": _target("x86_64", _x86(4, 512), runs = '__builtin_cpu_supports("x86-64-v4")'),
    "avx2": _target("x86_64", _x86(3, 256), runs = '__builtin_cpu_supports("x86-64-v3")'),
    "neon": _target("aarch64", []),
    "portable": _target(None, ["-DHWY_COMPILE_ONLY_SCALAR"]),
}

ARCHITECTURES = ["aarch64", "x86_64"]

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

def _of_built_targets(value_of):
    """Selects value_of(the names of the targets that this build has)."""
    choices = {"//kernels/cpu:only_" + name: [name] for name in TARGETS}
    for architecture in ARCHITECTURES:
        names = [name for name, target in TARGETS.items() if target.architecture in [architecture, None]]
        choices["//kernels/cpu:all_of_" + architecture] = names
    return select({condition: value_of(names) for condition, names in choices.items()})

def built_targets_header(name):
    """Writes the header that lists them for C++."""
    text = """\
// Calls visit(target, whether this CPU can run it, ...) for each, best first.
#define TREEFOLD_FOR_EACH_TARGET(visit, ...) %s
"""
    visits = lambda names: " ".join(["visit(%s, %s, __VA_ARGS__)" % (each, TARGETS[each].runs) for each in names])
    return source(name, _of_built_targets(lambda names: text % visits(names)))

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
    for target, each in TARGETS.items():
        library = "%s_%s" % (name, target)
        cc_library(
            name = library,
            srcs = _sources(library, target, srcs),
            copts = each.flags + _COMMON_FLAGS,
            linkstatic = True,
            local_defines = ["TREEFOLD_TARGET=" + target],
            # The rest are the same text.
            tags = [] if target in ["avx512", "neon"] else ["no-clang-tidy"],
            target_compatible_with = ["@platforms//cpu:" + each.architecture] if each.architecture else [],
            deps = deps + ["//kernels/cpu:simd"],
        )
    libraries = _of_built_targets(lambda targets: ["%s_%s" % (name, each) for each in targets])
    cc_library(name = name, deps = libraries)
    native.filegroup(name = name + "_archives", srcs = libraries)

_TABLE = """\
{prelude}namespace treefold::cpu::TREEFOLD_TARGET {{
constexpr {row_type} kRows[] = {{
{rows}}};
extern constinit const std::span<const {row_type}> {name} = kRows;
}}
"""

def simd_table(name, prelude, row_type, rows, deps):
    """A simd_library in which each target defines a span of `rows`, under this name."""
    text = _TABLE.format(name = name, prelude = "#include <span>\n" + prelude, row_type = row_type, rows = "".join(["  %s,\n" % row for row in rows]))
    simd_library(name = name, srcs = [source(name + "_table.cc", text)], deps = deps + ["//kernels/cpu:copy_table"])
