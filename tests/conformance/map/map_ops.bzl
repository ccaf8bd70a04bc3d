"""Turns rows of the catalog into the table behind AllMapOps()."""

load("//ops:source.bzl", "constant")

_SOURCE = """\
#include "tests/conformance/map/map_ops.h"
namespace treefold::test {
const std::vector<MapOp>& AllMapOps() {
  static const std::vector<MapOp> kOps = {
%s  };
  return kOps;
}
}
"""

def _row(op):
    defaults = ", ".join([str(float(each.default)) for each in op.attributes])
    formats = ", ".join([constant(each) for each in op.dtypes])
    return '    {"%s", %d, %d, {%s}, %s, {%s}},\n' % (op.name, len(op.inputs), len(op.outputs), defaults, op.ulp, formats)

def map_ops_source(ops):
    """The source's text."""
    return _SOURCE % "".join([_row(op) for op in ops if op.kind == "map"])
