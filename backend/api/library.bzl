"""Links libtreefold.so."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//kernels:generate.bzl", "device_kernels")
load("//kernels:kinds.bzl", "builtin_sets", "cuda_kernels", "kernel_sets")
load("//ops/catalog:ops.bzl", "OPS")
load("//ops/catalog:table.bzl", "op_table")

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

def extended_treefold(name, ops, deps):
    """As shared_treefold, with further ops beside the built-in ones.

    Args:
      name: the library's; a C++ identifier.
      ops: their rows of the catalog. Each has a function of its own.
      deps: the libraries that have those functions' headers.
    """
    sets = lambda device: builtin_sets(device) + kernel_sets("%s_%s" % (name, device), device, ops, deps = deps)
    op_table(name = name + "_catalog", ops = OPS + ops)
    device_kernels(name = name + "_cpu", device = "cpu", sets = sets("cpu"))
    cuda_kernels(name = name + "_cuda", sets = sets("cuda"))
    shared_treefold(name = name, deps = [name + "_catalog", name + "_cpu", name + "_cuda"])
