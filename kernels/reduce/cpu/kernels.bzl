"""Makes CPU kernels from lists of reducers."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//kernels:generate.bzl", "kernel_list", "source")
load("//kernels/reducers:reducers.bzl", "FAMILIES", "includes")
load(":targets.bzl", "simd_library")

BUILTIN_CPU_FAMILIES = ["//kernels/cpu:cpu_" + family for family in FAMILIES]

_TABLE = """\
#include "kernels/cpu/simd/routines_of.h"
{includes}
namespace treefold::cpu::TREEFOLD_TARGET {{
constexpr Routines kTable[] = {{
{rows}}};
extern constinit const std::span<const Routines> {name} = kTable;
}}
"""

_FAMILY = """\
#include "kernels/cpu/family.h"
#include "kernels/shard/pass_traits.h"
{includes}TREEFOLD_CPU_FAMILY({name}, {passes})
"""

def cpu_family(name, reducers, deps = []):
    """Declares `cpu_<name>`, the kernels of some reducers for every target.

    Args:
      name: the family's; a C++ identifier.
      reducers: {the catalog's name for one: its `reducer(...)`}.
      deps: the libraries of their headers.
    """
    rows = [
        '  RoutinesOf<%s, %s>("%s"),\n' % (reducer.template, element, key)
        for key, reducer in reducers.items()
        for element in reducer.cpu
    ]
    table = _TABLE.format(name = name, includes = includes(reducers.values()), rows = "".join(rows))
    simd_library(
        name = name + "_simd",
        srcs = [source(name + "_table.cc", table)],
        deps = deps + ["//kernels/cpu:movers"],
    )
    passes = [
        "kPassTraitsOf<%s<AccumulatorOf<%s>>>" % (reducer.template, element)
        for reducer in reducers.values()
        for element in reducer.cpu
    ]
    family = _FAMILY.format(name = name, includes = includes(reducers.values()), passes = ", ".join(passes))
    cc_library(
        name = "cpu_" + name,
        srcs = [source(name + "_cpu.cc", family)],
        deps = deps + [name + "_simd", "//kernels/cpu:family"],
    )

def cpu_kernels(name, families, **kwargs):
    """A library that defines CpuKernels(). `families` are labels from cpu_family."""
    parts = ["AddCpu_" + native.package_relative_label(family).name.removeprefix("cpu_") for family in families]
    cc_library(
        name = name,
        srcs = [source(name + "_list.cc", kernel_list("CpuKernels", "kernels/cpu/cpu_kernels.h", parts))],
        deps = families + ["//kernels/cpu:interface"],
        alwayslink = True,
        **kwargs
    )
