"""Links libtreefold.so."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//kernels/cpu:kernels.bzl", "BUILTIN_CPU_FAMILIES", "cpu_family", "cpu_kernels")
load("//kernels/cuda:kernels.bzl", "BUILTIN_CUDA_FAMILIES", "cuda_family", "cuda_kernels")
load("//ops:catalog.bzl", "op_catalog")

def shared_treefold(name, deps):
    """Declares `libtreefold.so`, and `name` as the header linked to it.

    Args:
      name: the library's.
      deps: what defines Catalog(), CpuKernels() and CudaKernels().
    """
    cc_binary(
        name = "libtreefold.so",
        linkopts = [
            "-Wl,--version-script=$(location //backend/api:exports.lds)",
            "-Wl,-soname,libtreefold.so",
            "-Wl,-z,defs",
            "-Wl,-z,nodelete",  # Its threads and fork handlers outlive a dlclose.
        ],
        linkshared = True,
        deps = ["//backend/api:exports.lds", "//backend/api:implementation"] + deps,
    )
    cc_library(
        name = name,
        srcs = [":libtreefold.so"],
        # The linker cannot follow its search path, which has been checked with -z defs.
        linkopts = ["-Wl,--allow-shlib-undefined"],
        deps = ["//backend/api:header"],
    )

def extended_treefold(name, ops, reducers, deps):
    """As shared_treefold, with further ops beside the built-in ones.

    Args:
      name: the library's; a C++ identifier.
      ops: text protos of their rows of the catalog.
      reducers: {the catalog's name for a new reducer: its `reducer(...)`}.
      deps: the libraries that have those reducers' headers.
    """
    op_catalog(name = name + "_catalog", srcs = ["//ops:catalog.textproto"] + ops)
    cpu_family(name = name, reducers = reducers, deps = deps)
    cpu_kernels(name = name + "_cpu", families = BUILTIN_CPU_FAMILIES + [":cpu_" + name])
    cuda_family(name = name, reducers = reducers, deps = deps)
    cuda_kernels(name = name + "_cuda", families = BUILTIN_CUDA_FAMILIES + [":cuda_" + name])
    shared_treefold(name = name, deps = [name + "_catalog", name + "_cpu", name + "_cuda"])
