"""Makes the CPU kernels of reductions."""

load("//kernels:generate.bzl", "element", "includes", "kernel_set")
load("//kernels/cpu:targets.bzl", "simd_table")
load("//ops/catalog:schema.bzl", "units_of")

def reduce_cpu_kernels(name, ops, deps = []):
    """Declares a kernel set, for every target.

    Args:
      name: the set's.
      ops: rows of the catalog, of any kind.
      deps: the libraries of any headers outside kernels/.
    """
    units = units_of(ops, "reduce")
    tables = ["%s_%s" % (name, unit) for unit in units]
    prelude = '#include "kernels/reduce/cpu/add_kernels.h"\n'
    statements = []
    for table, reducers in zip(tables, units.values()):
        kernels = [(reducer, element(dtype)) for reducer in reducers for dtype in reducer.cpu]
        simd_table(
            name = table,
            prelude = '#include "kernels/reduce/cpu/simd/routines_of.h"\n' + includes(reducers),
            row_type = "Routines",
            rows = ['RoutinesOf<%s, %s>("%s")' % (reducer.name, each, reducer.key) for reducer, each in kernels],
            deps = deps + ["//kernels/reduce/cpu:simd", "//kernels/reduce/functions"],
        )
        prelude += "TREEFOLD_DECLARE_TABLES(Routines, %s)\n" % table
        statements.append("  cpu::AddReduceKernels(TREEFOLD_TABLES(%s), list);\n" % table)
    kernel_set(name, prelude, statements, deps = tables + ["//kernels/reduce/cpu:add_kernels"])
