"""The instruction sets that simd/ is compiled for."""

load("@rules_cc//cc:defs.bzl", "cc_library")

# A target's name: (its architecture, or None for any; its compiler flags).
# Without -mmove-max and -mstore-max, GCC copies a struct of vectors in pieces.
TARGETS = {
    "avx2": ("x86_64", ["-march=x86-64-v3", "-mtune=znver3", "-mmove-max=256", "-mstore-max=256"]),
    "avx512": ("x86_64", ["-march=x86-64-v4", "-mtune=znver3", "-mmove-max=512", "-mstore-max=512"]),
    "neon": ("aarch64", []),
    "portable": (None, ["-DHWY_COMPILE_ONLY_SCALAR"]),
}

_ELEMENTS = ["Float16", "BFloat16", "float", "double"]

def target_copts(target):
    """The flags for code that includes simd/.

    Args:
      target: a key of TARGETS.

    Returns:
      A list of flags.
    """
    common = [
        "-DTREEFOLD_TARGET=" + target,
        "-DHWY_DISABLE_PCLMUL_AES",
        # Even in a debug build: a library function that is not inlined becomes a
        # weak symbol, and the linker could hand this target's copy to another.
        "-O2",
    ]
    return common + TARGETS[target][1]

def target_constraints(target):
    """What `target_compatible_with` takes."""
    architecture = TARGETS[target][0]
    return ["@platforms//cpu:" + architecture] if architecture else []

def for_this_cpu(label):
    """Selects among the targets by the architecture that is being built for.

    Args:
      label: has %s for a target's name.

    Returns:
      The label of each such target.
    """
    choices = {"//conditions:default": []}
    for target, (architecture, _) in TARGETS.items():
        if architecture:
            choices.setdefault("@platforms//cpu:" + architecture, []).append(label % target)
    return [label % "portable"] + select(choices)

def simd_targets(name, deps):
    """Declares a library `<name>_<target>` for each target.

    Args:
      name: the prefix.
      deps: the headers of simd/.
    """
    for target in TARGETS:
        common = {"copts": target_copts(target), "target_compatible_with": target_constraints(target)}
        copy = "%s_%s_copy" % (name, target)
        cc_library(name = copy, srcs = ["simd/copy.cc"], deps = deps, **common)
        parts = ["%s_%s_%s" % (name, target, element.lower()) for element in _ELEMENTS]
        for part, element in zip(parts, _ELEMENTS):
            cc_library(
                name = part,
                srcs = ["simd/every_reducer.cc"],
                local_defines = ["TREEFOLD_ELEMENT=" + element],
                deps = deps + [copy],
                **common
            )
        cc_library(name = "%s_%s" % (name, target), deps = parts)
