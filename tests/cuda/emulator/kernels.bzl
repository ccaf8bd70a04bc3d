"""Builds CUDA kernels with the host compiler, for the emulator."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//kernels:generate.bzl", "device_kernels")
load("//kernels:kinds.bzl", "kernel_sets")
load("//ops:source.bzl", "source")

def _emulated_library(name, texts, deps):
    prelude = '#include "tests/cuda/emulator/builtins.h"\n'
    cc_library(
        name = name,
        srcs = [source("%s_sources/%s.cc" % (name, stem), prelude + text) for stem, text in texts.items()],
        # Fibers take most of the time, so more optimisation would only slow the build.
        copts = ["-O1", "-fno-strict-aliasing"],
        deps = deps + ["//tests/cuda/emulator"],
    )

def emulated_kernels(name, ops, deps = []):
    """Declares a library that defines cuda_kernels.h, for these rows of the catalog."""
    sets = kernel_sets(name, "cuda", ops, deps = deps, compile = _emulated_library)
    device_kernels(name = name, device = "cuda", sets = sets, deps = ["//tests/cuda/emulator:launch"])
