"""Says why the bits of one call can vary, or None if threads, batch, layout and device cannot.

That leaves aside the sign of a zero, the payload of a NaN, and a cast that is out of range.
"""

import functools
import re

from . import op_lists
from .trace import Node

_INTEGERS = re.compile(r"bool|(signed |unsigned |short |long )*(char|int)")
_SIXTEEN_BITS = {"c10::Half", "c10::BFloat16"}
_FLOATS = {"float", "double", *_SIXTEEN_BITS}
_UNKNOWN = "not known to be exact"


def is_dense(node: Node) -> bool:
    """Whether all its tensors are plain ones, on the devices that treefold knows."""
    return node.devices <= {"cpu", "cuda"} and not any("::q" in name for name in node.dtypes)


def gives_narrow_floats(node: Node) -> bool:
    """Whether its results have a type that whole-model mode serves."""
    return bool(node.result_dtypes) and node.result_dtypes <= {"float", *_SIXTEEN_BITS}


def on_treefold(node: Node, called_stock_overload: bool) -> str | None:
    """For a call that the plugin took. docs/pytorch.md has these limits."""
    # These call stock's kernel only for exact steps: a look-up, a quotient or a product.
    if node.name.startswith("nll_loss") or node.name == "div":
        return None
    if called_stock_overload:
        return "no reduction in this call, so left to torch's own kernel"
    if "norm_backward" in node.name and node.dtypes & _SIXTEEN_BITS:
        return "served, but the statistics saved for it have a dtype for each device"
    return None


def on_stock(node: Node) -> str | None:
    """For a call of torch's own kernel."""
    if node.name in op_lists.MOVE_DATA or "meta" in node.devices or not node.dtypes:
        return None
    if not is_dense(node):
        return "not on plain CPU or CUDA tensors"
    floats = {name for name in node.dtypes if not _INTEGERS.fullmatch(name)}
    if not floats and node.name in op_lists.EXACT_ON_INTEGERS:
        return None
    if floats <= _FLOATS:
        if node.name in op_lists.ARITHMETIC:
            return _of_arithmetic(node)
        if node.name in op_lists.EXACT_ON_REALS or _is_exact_case(node):
            return None
    return _kind(node.name) or _UNKNOWN


def _of_arithmetic(node: Node) -> str | None:
    """One IEEE 754 operation is exact, but torch does not always do just that."""
    if node.name == "div":
        if node.argument_type(2) == "String":  # A rounding mode.
            return _UNKNOWN
        if node.is_scalar(1):
            return "by a scalar: a GPU multiplies by its reciprocal"
    elif node.name != "mul" and not (node.argument(2) == 1 and node.argument_type(2) == "Int"):
        return "with alpha: its multiplication may or may not be fused"
    if node.dtypes & _SIXTEEN_BITS and (node.is_scalar(0) or node.is_scalar(1)):
        return "of 16-bit floats and a scalar, which each device rounds in its own way"
    return None


def _is_exact_case(node: Node) -> bool:
    if node.name == "pow":
        return node.operator.endswith("Scalar") and node.argument(1) in (0, 1, 2)
    if node.name == "sort":
        return ".stable" in node.operator and node.argument(1) is True
    if node.name == "scatter":  # Of one value, so the order of writes cannot matter.
        return node.operator.endswith(".value")
    if node.name in ("index_put", "_index_put_impl"):  # A mask writes each place once.
        return node.argument_type(1) == "GenericList[Tensor(bool)]"
    return False


@functools.cache
def _kind(name: str) -> str | None:
    kinds = (kind for kind, pattern in op_lists.KINDS.items() if re.fullmatch(pattern, name))
    return next(kinds, None)
