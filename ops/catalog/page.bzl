"""Turns rows of the catalog into docs/ops.md."""

load(":schema.bzl", "COMPLEX", "FLOATS", "INTEGERS", "NARROW_FLOATS")

_PAGE = """\
# Ops

These are the ops of the [C ABI](c-api.md), under the names that `treefold.stats()` and
`treefold.kernels()` use. Each runs on CPU and CUDA. [numerics.md](numerics.md) defines their bits.
`./dev generate` writes this page from the [catalog](../ops/catalog).

Narrow floats are float16, bfloat16 and float32. Integers include bool.

## Reductions

An input in brackets may be left out, and one marked *row* has a number for each row. An op whose first
output is `elements` writes the call's shape; its other outputs are optional.

| Op | Gives | Types | Inputs | Attribute | Outputs |
|---|---|---|---|---|---|
{reduce}
## Maps

A map computes each element from the same element of its inputs. The bound is on the error of a float32
result, in units in the last place. A 16-bit result is that one, rounded.

| Op | Gives | Types | Inputs | Attributes | Outputs | Bound, ulp | Holds for |
|---|---|---|---|---|---|---|---|
{map}"""

def _types(op):
    floats = "floats" if FLOATS[-1] in op.dtypes else "narrow floats"
    groups = {floats: NARROW_FLOATS, "integers": INTEGERS, "complex": COMPLEX}  # buildifier: disable=unsorted-dict-items
    return [name for name, group in groups.items() if group[0] in op.dtypes]

def _input(each):
    name = each.name + (" (*row*)" if each.role in ["labels", "row"] else "")
    return name if each.if_absent == None else "[%s]" % name

def _cells(op):
    lists = [
        _types(op),
        [_input(each) for each in op.inputs],
        ["%s = %s" % (each.name, json.encode(each.default).removesuffix(".0")) for each in op.attributes],
        [each.name for each in op.outputs],
    ]
    bound = [str(op.ulp), op.domain] if op.kind == "map" else []
    return ["`%s`" % op.name, op.summary] + [", ".join(each) for each in lists] + bound

def _table(ops, kind):
    escaped = [[cell.replace(" * ", " \\* ").replace("|", "\\|") for cell in _cells(op)] for op in ops if op.kind == kind]
    return "".join(["| %s |\n" % " | ".join(cells) for cells in escaped])

def page(ops):
    """The page's text."""
    return _PAGE.format(reduce = _table(ops, "reduce"), map = _table(ops, "map"))
