"""The kinds of op, and the macros that make their kernels from rows of the catalog."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//kernels/map/cpu:kernels.bzl", "map_cpu_kernels")
load("//kernels/map/cuda:kernels.bzl", "map_cuda_kernels")
load("//kernels/reduce/cpu:kernels.bzl", "reduce_cpu_kernels")
load("//kernels/reduce/cuda:kernels.bzl", "reduce_cuda_kernels")
load("//third_party:cuda.bzl", "if_cuda")
load(":generate.bzl", "device_kernels")

# Each macro takes a name, rows and the libraries of any headers outside kernels/, and declares a
# kernel set. A CUDA one also takes the macro that compiles device code.
KINDS = {
    "map": struct(cpu = map_cpu_kernels, cuda = map_cuda_kernels),
    "reduce": struct(cpu = reduce_cpu_kernels, cuda = reduce_cuda_kernels),
}

def builtin_sets(device):
    """The labels of the catalog's kernel sets for "cpu" or "cuda"."""
    return ["//kernels/{0}/{1}:{0}_{1}".format(kind, device) for kind in KINDS]

def kernel_sets(name, device, ops, **kwargs):
    """Declares a kernel set for each kind among some ops.

    Args:
      name: how the sets' names begin.
      device: "cpu" or "cuda".
      ops: rows of the catalog.
      **kwargs: for the kinds' macros.

    Returns:
      The sets' labels.
    """
    kinds = {op.kind: "%s_%s" % (name, op.kind) for op in ops}
    for kind, library in kinds.items():
        getattr(KINDS[kind], device)(name = library, ops = ops, **kwargs)
    return [":" + library for library in kinds.values()]

def cuda_kernels(name, sets, **kwargs):
    """Declares a library that defines cuda_kernels.h, with no kernels in a CPU-only build."""
    device_kernels(name = name + "_built", device = "cuda", sets = sets, deps = ["//kernels/cuda/launch:on_gpu"])
    cc_library(name = name, deps = if_cuda([name + "_built"], ["//kernels/cuda:no_kernels"]), **kwargs)
