"""Makes the CUDA kernels of reductions."""

load("//kernels:generate.bzl", "element", "includes")
load("//kernels/cuda:tables.bzl", "cuda_tables", "nvcc_library")
load("//ops/catalog:schema.bzl", "NARROW_FLOATS", "units_of")

def _accumulator(dtype, wraps):
    if dtype in NARROW_FLOATS:
        return "float32"
    if dtype == "float64":
        return dtype

    # Unsigned, so that wrapping is defined.
    return "uint64" if wraps or dtype == "uint64" else "int64"

def accumulators(reducer):
    """The accumulator types for which a reducer has general kernels."""
    return {_accumulator(dtype, reducer.wraps): None for dtype in reducer.cpu + reducer.cuda}.keys()

def _variants(reducer):
    pairs = [(accumulator, "General") for accumulator in accumulators(reducer)]
    pairs += [(_accumulator(dtype, reducer.wraps), element(dtype)) for dtype in reducer.cuda]
    return ["VariantOf<%s<%s>, %s>()" % (reducer.name, element(accumulator), held) for accumulator, held in pairs]

def reduce_cuda_kernels(name, ops, deps = [], compile = nvcc_library):
    """Declares a kernel set. //kernels:kinds.bzl describes the arguments."""
    cuda_tables(
        name = name,
        row_type = "Variant",
        tables = {
            reducer.name: struct(
                prelude = '#include "kernels/reduce/cuda/instantiate.h"\n' + includes([reducer]),
                rows = _variants(reducer),
                statement = 'cuda::AddReduceKernels("%s", {}, list);' % reducer.key,
            )
            for reducers in units_of(ops, "reduce").values()
            for reducer in reducers
        },
        header = "kernels/reduce/cuda/host/add_kernels.h",
        compile = compile,
        device_deps = deps + ["//kernels/reduce/cuda:device_code", "//kernels/reduce/functions"],
        deps = ["//kernels/reduce/cuda:add_kernels"],
    )
