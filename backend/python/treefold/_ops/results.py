"""Decorators that tell a type checker what a direct call returns. They change nothing at run time.

A torch tensor gives torch tensors, and a JAX array JAX's. Each is known by a method that returns
one, so that no checker has to load a library that the program does not use.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

from treefold._types import Array, Pair

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_Rest = ParamSpec("_Rest")
_Own = TypeVar("_Own")
_Result_co = TypeVar("_Result_co", covariant=True)
_Definition = Callable[Concatenate[Array, _Rest], Any]


class _TorchTensor(Protocol[_Result_co]):
    def detach(self) -> _Result_co: ...


class _JaxArray(Protocol[_Result_co]):
    def block_until_ready(self) -> _Result_co: ...


class _DLPackTensor(Protocol):
    def __dlpack_device__(self) -> object: ...


class _Function(Protocol[_Rest, _Result_co]):
    __name__: str

    @overload
    def __call__(
        self, x: _TorchTensor[_Own] | _JaxArray[_Own], /, *args: _Rest.args, **kwargs: _Rest.kwargs
    ) -> _Own: ...
    @overload
    def __call__(
        self, x: "ArrayLike", /, *args: _Rest.args, **kwargs: _Rest.kwargs
    ) -> _Result_co: ...
    @overload
    def __call__(self, x: _DLPackTensor, /, *args: _Rest.args, **kwargs: _Rest.kwargs) -> Array: ...


class _PairFunction(Protocol[_Rest]):
    __name__: str

    @overload
    def __call__(
        self, x: _TorchTensor[_Own] | _JaxArray[_Own], /, *args: _Rest.args, **kwargs: _Rest.kwargs
    ) -> tuple[_Own, _Own]: ...
    @overload
    def __call__(
        self, x: "ArrayLike | _DLPackTensor", /, *args: _Rest.args, **kwargs: _Rest.kwargs
    ) -> Pair: ...


def returns_any(function: _Definition[_Rest]) -> _Function[_Rest, Any]:
    """One result, which for NumPy input may be an array or a scalar."""
    return cast("_Function[_Rest, Any]", function)


def returns_elements(function: _Definition[_Rest]) -> "_Function[_Rest, NDArray[Any]]":
    """An array in the shape of the input."""
    return cast("_Function[_Rest, NDArray[Any]]", function)


def returns_pair(function: _Definition[_Rest]) -> _PairFunction[_Rest]:
    """Two results."""
    return cast("_PairFunction[_Rest]", function)
