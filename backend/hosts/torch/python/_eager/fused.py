"""The plugin's native kernels, for Python code to call."""

import functools
import re
from typing import Any

import torch

from treefold import _torch_plugin
from treefold.torch import _private
from treefold.torch._eager import onlookers
from treefold.torch._eager.dispatcher import (
    Kernel,
    composite_kernel,
    find_operator,
    private_library,
)

_SCALAR = re.compile(r"\bScalar\b")

# The rows that have a private operator, since torch lacks a kernel on some device. By overload.
PRIVATE: dict[str, "Fused"] = {}


class Fused:
    """One row of the native tables. It runs no hook of torch's, and autograd does not see it.

    Attributes:
        composed: The same results from torch's operators, if the row has a private operator. It
            serves declined calls, and gives a tracer the shapes.
        operator: What a graph holds in its place.
    """

    def __init__(
        self, overload: str, composed: Kernel | None = None, signature: str | None = None
    ) -> None:
        """`signature` is for an overload that aten does not have."""
        self.overload = overload
        self.composed = composed
        self.signature = signature or signature_of(overload)
        self.kernel: Kernel = _python_kernel(overload, self.signature)
        if composed is None:
            self.operator = find_operator(f"aten::{overload}")
            return
        PRIVATE[overload] = self
        self.operator = _private_operator(overload, self.signature)
        if not _private.schema_of(self.operator).is_mutable:
            torch.library.register_fake(self.operator, composed, lib=private_library())

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not onlookers.is_traced(args[0]):
            return self.kernel(*args, **kwargs)
        with _private.below_autograd():
            return self.operator(*args, **kwargs)

    def serve_into(self, is_recorded: bool, *args: Any, **kwargs: Any) -> Any:
        """For an overload that writes `out`, from above autograd."""
        if is_recorded or onlookers.is_traced(args[0]):
            return NotImplemented
        out = self.kernel(*args, **kwargs)
        torch.autograd.graph.increment_version(out)
        return out


def composite(overload: str) -> Fused:
    """The row for an overload that torch writes in terms of others."""
    return Fused(overload, composite_kernel(f"aten::{overload}"))


def signature_of(overload: str) -> str:
    """That of the aten overload, with a float for each Scalar, which the stable ABI lacks."""
    name = f"aten::{overload}"
    return _SCALAR.sub("float", str(_private.schema_of(find_operator(name))).removeprefix(name))


def kernel_if_scalars(overload: str) -> Kernel | None:
    """The Python kernel that an aten overload needs if it takes a Scalar."""
    takes_scalars = _SCALAR.search(str(_private.schema_of(find_operator(f"aten::{overload}"))))
    return _python_kernel(overload, signature_of(overload)) if takes_scalars else None


@functools.cache
def _private_operator(overload: str, signature: str) -> Any:
    name = overload.replace(".", "_")
    private_library().define(name + signature)
    _torch_plugin.Library("treefold", "CompositeExplicitAutograd").implement(name, overload)
    return find_operator(f"treefold::{name}")


@functools.cache
def _python_kernel(overload: str, signature: str) -> Kernel:
    """A row as a Python function. On an older torch it is an operator: a microsecond more."""
    schema, direct = _private.parse_schema("kernel" + signature), None
    if "bool[" not in signature:  # Only the dispatcher can box such a list.
        direct = _torch_plugin.python_kernel(overload, schema)
    return direct or _private_operator(overload, signature).op
