"""Compiles tables of CUDA kernels, for any kind of op."""

load("//kernels:generate.bzl", "kernel_set")
load("//ops:source.bzl", "source")
load("//third_party:cuda.bzl", "cuda_library")

_TABLE = """\
{prelude}namespace treefold::cuda {{
std::span<const {row_type}> {name}() {{
  static const {row_type} kRows[] = {{{rows}}};
  return kRows;
}}
}}
"""

def nvcc_library(name, texts, deps):
    """Compiles {a source's stem: its text} for the GPU. The emulator has a macro like this one."""
    cuda_library(name = name, srcs = [source("%s_sources/%s.cu" % (name, stem), text) for stem, text in texts.items()], deps = deps)

def cuda_tables(name, row_type, tables, header, compile, device_deps, deps):
    """Declares a kernel set with a source of device code for each table.

    Args:
      name: the set's.
      row_type: of the tables.
      tables: {a stem: a struct with the `prelude` and `rows` of its source, and the `statement`
        that adds its kernels, in which {} stands for the table}.
      header: what those statements need.
      compile: nvcc_library, or its like.
      device_deps: of the sources.
      deps: of the statements.
    """
    functions = {stem: "%s_%s" % (name, stem) for stem in tables}
    compile(
        name = name + "_device",
        texts = {
            stem: _TABLE.format(prelude = table.prelude, row_type = row_type, name = functions[stem], rows = ", ".join(table.rows))
            for stem, table in tables.items()
        },
        deps = device_deps,
    )
    declarations = "".join(["std::span<const %s> %s();\n" % (row_type, each) for each in functions.values()])
    kernel_set(
        name,
        '#include "%s"\nnamespace treefold::cuda {\n%s}\n' % (header, declarations),
        ["  %s\n" % table.statement.format("cuda::%s()" % functions[stem]) for stem, table in tables.items()],
        deps = deps + [name + "_device"],
    )
