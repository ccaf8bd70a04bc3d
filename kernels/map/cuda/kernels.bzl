"""Makes the CUDA kernels of maps."""

load("//kernels:generate.bzl", "element")
load("//kernels/cuda:tables.bzl", "cuda_tables", "nvcc_library")
load("//kernels/map:sources.bzl", "structs")
load("//ops/catalog:schema.bzl", "units_of")

def map_cuda_kernels(name, ops, deps = [], compile = nvcc_library):
    """Declares a kernel set. //kernels:kinds.bzl describes the arguments."""
    cuda_tables(
        name = name,
        row_type = "MapKernels",
        tables = {
            unit: struct(
                prelude = '#include "kernels/map/cuda/instantiate.h"\n' + structs(functions),
                rows = ['MapKernelsOf<map::%sOp, %s>("%s")' % (each.name, element(dtype), each.key) for each in functions for dtype in each.accumulators],
                statement = "cuda::AddMapKernels({}, list);",
            )
            for unit, functions in units_of(ops, "map").items()
        },
        header = "kernels/map/cuda/add_kernels.h",
        compile = compile,
        device_deps = deps + ["//kernels/map/cuda:device_code", "//kernels/map/functions"],
        deps = ["//kernels/map/cuda:add_kernels"],
    )
