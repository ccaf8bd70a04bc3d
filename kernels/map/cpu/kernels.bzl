"""Makes the CPU kernels of maps."""

load("//kernels:generate.bzl", "element", "kernel_set")
load("//kernels/cpu:targets.bzl", "simd_table")
load("//kernels/map:sources.bzl", "structs")
load("//ops/catalog:schema.bzl", "units_of")

def map_cpu_kernels(name, ops, deps = []):
    """Declares a kernel set, for every target.

    Args:
      name: the set's.
      ops: rows of the catalog, of any kind.
      deps: the libraries of any headers outside kernels/.
    """
    units = units_of(ops, "map")
    tables = ["%s_%s" % (name, unit) for unit in units]
    for table, functions in zip(tables, units.values()):
        simd_table(
            name = table,
            prelude = '#include "kernels/map/cpu/loop.h"\n' + structs(functions),
            row_type = "MapRoutine",
            rows = [
                'MapRoutineOf<map::%sOp, %s>("%s", %d)' % (each.name, element(dtype), each.key, each.cost)
                for each in functions
                for dtype in each.cpu
            ],
            deps = deps + ["//kernels/map/cpu:loop", "//kernels/map/functions"],
        )
    kernel_set(
        name,
        '#include "kernels/map/cpu/add_kernels.h"\n' + "".join(["TREEFOLD_DECLARE_TABLES(MapRoutine, %s)\n" % table for table in tables]),
        ["  cpu::AddMapKernels(TREEFOLD_TABLES(%s), list);\n" % table for table in tables],
        deps = tables + ["//kernels/map/cpu:add_kernels"],
    )
