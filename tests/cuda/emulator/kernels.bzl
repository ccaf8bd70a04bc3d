"""As //kernels/cuda:kernels.bzl, but the host compiler builds the kernels, for the emulator."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//kernels/cuda:kernels.bzl", "family_sources", "list_source")
load("//kernels/reducers:reducers.bzl", "FAMILIES")

PRELUDE = '#include "tests/cuda/emulator/builtins.h"\n'

BUILTIN_EMULATED_FAMILIES = ["//tests/cuda/emulator:emulated_" + family for family in FAMILIES]

def emulated_family(name, reducers, deps = [], **kwargs):
    """Declares the library `emulated_<name>`, which defines what cuda_family's does.

    Args:
      name: the family's.
      reducers: {the catalog's name for a reducer: its `reducer(...)`}.
      deps: the libraries that have their headers.
      **kwargs: for cc_library.
    """
    library = "emulated_" + name
    sources = family_sources(library + "_sources", name, reducers, ".cc", PRELUDE)
    cc_library(
        name = library,
        testonly = True,
        srcs = sources.device + [sources.host],
        # Fibers take most of the time, so more optimisation would only slow the build.
        copts = ["-O1", "-fno-strict-aliasing"],
        deps = deps + ["//kernels/cuda:device_code", "//tests/cuda/emulator:host"],
        **kwargs
    )

def emulated_kernels(name, families, **kwargs):
    """Declares a library that defines CudaKernels(), from the labels of emulated families."""
    cc_library(
        name = name,
        testonly = True,
        srcs = [list_source(name + "_list.cc", families)],
        deps = ["//kernels/cuda:interface"] + families,
        alwayslink = True,
        **kwargs
    )
