"""Turns rows of the catalog into the constant table behind Catalog()."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//ops:source.bzl", "constant", "source")

_SOURCE = """\
#include <algorithm>
#include <cmath>
#include "ops/catalog.h"
namespace treefold {{
{arrays}constexpr Op kOps[] = {{
{ops}}};
{checks}std::span<const Op> Catalog() {{ return kOps; }}
}}
"""

def _literal(value):
    if value == None:
        return "{}"
    if type(value) == "bool" or type(value) == "string":
        return json.encode(value)
    return str(float(value)).replace("inf", "HUGE_VAL")

def _braced(*fields):
    return "{%s}" % ", ".join(fields)

def _lists(op, first_method):
    """Op's spans in order, as {the type of an item: the items}."""
    return {
        "Op::Method": [
            _braced(_literal(each.function.key), _literal(each.reads_as_bool), _literal(each.rejects_empty_rows), _literal(each.when), str(first_method + i))
            for i, each in enumerate(op.methods)
        ],
        "DType": ["DType::" + constant(each) for each in op.dtypes],
        "Op::Input": [_braced(_literal(each.name), "Role::" + constant(each.role), _literal(each.if_absent)) for each in op.inputs],
        "Op::Attribute": [_braced(_literal(each.name), "Op::Attribute::" + constant(each.type), _literal(float(each.default))) for each in op.attributes],
        "Op::Output": [_braced(_literal(each.name), "Result::" + constant(each.result)) for each in op.outputs],
    }

def op_table(name, ops, **kwargs):
    """Declares a library that defines Catalog().

    Args:
      name: the library's.
      ops: rows of the catalog.
      **kwargs: for cc_library.
    """
    arrays, rows, checks = [], {}, []
    num_methods = 0
    for op in ops:
        if op.name in rows:
            fail("%s is in the catalog twice" % op.name)
        spans = []
        for item_type, items in _lists(op, num_methods).items():
            spans.append("kList%d" % len(arrays) if items else "{}")
            if items:
                arrays.append("constexpr %s %s[] = %s;\n" % (item_type, spans[-1], _braced(*items)))
        num_methods += len(op.methods)
        checks.append('static_assert(kOps[%d].is_within_limits(), "%s exceeds ops/limits.h");\n' % (len(rows), op.name))
        first = [_literal(op.name), _literal(op.summary), "Kind::" + constant(op.kind)]
        last = ["Op::Returns::" + constant(op.returns), _literal(op.one_axis_or_all)]
        rows[op.name] = _braced(*(first + spans + last)) + ",\n"
    text = _SOURCE.format(arrays = "".join(arrays), ops = "".join(rows.values()), checks = "".join(checks))
    cc_library(name = name, srcs = [source(name + "_table.cc", text)], deps = ["//ops:types"], alwayslink = True, **kwargs)
