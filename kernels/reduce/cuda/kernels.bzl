"""Makes CUDA kernels from reducers, in any package."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//kernels:generate.bzl", "kernel_list", "source")
load("//kernels/reducers:reducers.bzl", "FAMILIES", "includes")
load("//third_party:cuda.bzl", "cuda_library", "if_cuda")

# Of //kernels/cuda:host_sources, beside a CUDA runtime.
HOST_DEPS = [
    "//kernels:kernel",
    "//kernels/cuda:add_kernels_header",
    "//kernels/cuda:arguments",
    "//kernels/cuda:compatibility",
    "//kernels/cuda:driver_header",
    "//kernels/cuda:interface",
    "//kernels/cuda:launch",
    "//kernels/cuda:launch_choice",
    "//kernels/shard",
    "//ops",
    "@abseil",
]

_DEVICE_SOURCE = """\
{prelude}{includes}#include "kernels/cuda/instantiate.h"
namespace treefold {{
std::span<const cuda::Variant> {function}() {{
  static const cuda::Variant kVariants[] = {{{variants}}};
  return kVariants;
}}
}}
"""

_HOST_SOURCE = """\
#include "kernels/cuda/add_kernels.h"
namespace treefold {{
{declarations}void AddCuda_{family}(KernelList& list) {{
{calls}}}
}}
"""

def _accumulator(element, wraps):
    if element in ["Float16", "BFloat16", "float"]:
        return "float"
    if element == "double":
        return "double"

    # Unsigned, so that wrapping is defined.
    return "uint64_t" if wraps or element == "uint64_t" else "int64_t"

def accumulators(reducer):
    """The types of lanes for which a reducer has general kernels."""
    return {_accumulator(element, reducer.wraps): None for element in reducer.cpu + reducer.packed}.keys()

def _variants(reducer):
    pairs = [(lanes, "cuda::General") for lanes in accumulators(reducer)]
    pairs += [(_accumulator(element, reducer.wraps), element) for element in reducer.packed]
    return ", ".join(["cuda::VariantOf<%s<%s>, %s>()" % (reducer.template, lanes, element) for lanes, element in pairs])

def family_sources(name, family, reducers, extension, prelude = ""):
    """Writes a family's sources, for nvcc or for the emulator.

    Args:
      name: the folder for the files.
      family: its name.
      reducers: {the catalog's name for a reducer: its `reducer(...)`}.
      extension: of the device's sources.
      prelude: what they begin with.

    Returns:
      `device`, a source for each reducer, and `host`, which defines AddCuda_<family>.
    """
    functions = {key: "CudaVariants_%s_%s" % (family, key) for key in reducers}
    return struct(
        device = [
            source("%s/%s%s" % (name, key, extension), _DEVICE_SOURCE.format(
                prelude = prelude,
                includes = includes([reducer]),
                function = functions[key],
                variants = _variants(reducer),
            ))
            for key, reducer in reducers.items()
        ],
        host = source("%s/add_%s.cc" % (name, family), _HOST_SOURCE.format(
            family = family,
            declarations = "".join(["std::span<const cuda::Variant> %s();\n" % each for each in functions.values()]),
            calls = "".join(['  cuda::AddKernels("%s", %s(), list);\n' % each for each in functions.items()]),
        )),
    )

def list_source(name, families):
    """Writes the source that defines CudaKernels(), from the labels of families."""
    parts = ["AddCuda_" + native.package_relative_label(family).name.partition("_")[2] for family in families]
    return source(name, kernel_list("CudaKernels", "kernels/cuda/cuda_kernels.h", parts))

def cuda_family(name, reducers, deps = [], **kwargs):
    """Declares the library `cuda_<name>`, which defines `void treefold::AddCuda_<name>(KernelList&)`.

    Args:
      name: the family's.
      reducers: {the catalog's name for a reducer: its `reducer(...)`}.
      deps: the libraries that have their headers.
      **kwargs: for every target, such as `visibility`.
    """
    library = "cuda_" + name
    sources = family_sources(library + "_sources", name, reducers, ".cu")
    cuda_library(
        name = library + "_device",
        srcs = sources.device,
        deps = deps + ["//kernels/cuda:device_code"],
        **kwargs
    )
    cc_library(
        name = library,
        srcs = if_cuda([sources.host]),
        deps = if_cuda([library + "_device", "//kernels/cuda:host"]),
        **kwargs
    )

def cuda_kernels(name, families, **kwargs):
    """Declares a library that defines CudaKernels(), which is empty in a CPU-only build.

    Args:
      name: the library's.
      families: the labels of the libraries that cuda_family declared.
      **kwargs: for cc_library.
    """
    none = ["//kernels/cuda:no_kernels.cc"]
    cc_library(
        name = name,
        srcs = if_cuda([list_source(name + "_list.cc", families)], none) if families else none,
        deps = ["//kernels/cuda:interface"] + families,
        alwayslink = True,
        **kwargs
    )

BUILTIN_CUDA_FAMILIES = ["//kernels/cuda:cuda_" + family for family in FAMILIES]
