from collections.abc import Callable, Sequence

from treefold._libraries.base import Library
from treefold._types import Array, Attributes, Axes, Entry, Shape

DTYPES: set[str]

class Operand:
    """An input or an output of an op."""

    @property
    def name(self) -> str: ...
    @property
    def is_optional(self) -> bool: ...
    @property
    def is_for_each_row(self) -> bool: ...

class Op:
    def __init__(
        self,
        name: str,
        *,
        choices: tuple[float, ...] = (),
        for_integers: str | None = None,
        pairs_vectors: bool = False,
        takes_one_axis: bool = False,
    ) -> None:
        """An op of the catalog. `choices` are the only values of its first attribute, if any.

        ops/catalog/schema.bzl explains the others.
        """

    @property
    def name(self) -> str: ...
    @property
    def is_map(self) -> bool: ...
    @property
    def num_inputs(self) -> int: ...
    @property
    def inputs(self) -> tuple[Operand, ...]: ...
    @property
    def outputs(self) -> tuple[Operand, ...]: ...
    @property
    def num_results(self) -> int:
        """The outputs that users get. The rest are for gradients."""

    @property
    def writes_elements(self) -> bool: ...
    @property
    def attribute_names(self) -> tuple[str, ...]: ...
    @property
    def dtypes(self) -> list[str]: ...
    @property
    def reads_integers_as_floats(self) -> bool: ...
    @property
    def for_integers(self) -> str | None: ...
    @property
    def pairs_vectors(self) -> bool: ...
    @property
    def takes_one_axis(self) -> bool: ...
    def read_attributes(self, given: tuple[object, ...], /) -> Attributes:
        """Checks the first attributes, and returns all. None stands for a default."""

def entry(op: Op, settle: Callable[..., Array], /) -> Entry:
    """It makes a Call of plain NumPy arguments. Others, and failures, go to `settle`."""

class Tensor:
    """A view of an array's memory, which keeps it alive."""

    @staticmethod
    def from_array(array: Array, /) -> Tensor | None:
        """None unless it is exactly an ndarray, with a dtype and strides that DLPack describes."""

    @staticmethod
    def from_capsule(capsule: object, /) -> Tensor: ...
    @staticmethod
    def from_number(number: float, /) -> Tensor: ...
    @staticmethod
    def without_data(shape: Sequence[int], dtype: str, /) -> Tensor:
        """For a Call that only infers its outputs."""

    def set_strides(self, strides: Sequence[int], /) -> None: ...

class Call:
    def __init__(
        self,
        op: Op,
        inputs: Sequence[Tensor | None],
        axis: Axes,
        dtype: str | None,
        keepdims: bool,
        attributes: Attributes,
        library: Library | None,
        like: Array,
    ) -> None:
        """`library` allocates on the device of `like`, and gives the stream of a CUDA call."""

    def infer_output(self, output: int, /) -> tuple[Shape, str]:
        """Its shape, and the name of its dtype."""

    def compute(self, count: int, /) -> list[Array] | None:
        """The first outputs, in new arrays. None if one lies between an input's elements."""

    def write(self, outputs: Sequence[Tensor], /) -> bool:
        """False, with nothing written, if an output shares memory that it must not."""

class Shard:
    def __init__(self, call: Call) -> None:
        """From now on, running `call` is a step of a sharded one, as treefold.h describes."""

    def place(self, offset: int, row_length: int, lengths: Sequence[int], /) -> None: ...
    def sizes(self, number: int, /) -> tuple[int, int, int]:
        """The number of passes, the bytes of a partial of this pass, and those of the totals."""

    def set_totals(self, totals: Tensor, /) -> None:
        """Like the partials, these are dense bytes, which the caller keeps alive."""

    def set_fold(self, number: int, partial: Tensor, /) -> None: ...
    def set_merge(self, number: int, partials: Tensor, /) -> None: ...
    def set_finish(self) -> None: ...
    @property
    def next_pass(self) -> int: ...

def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
def cpu_targets() -> list[str]: ...
def cpu_target() -> str: ...
def kernels() -> list[tuple[str, str, str]]: ...
def cuda_obstacle(index: int, /) -> str | None: ...
def call_counts() -> list[tuple[str, str | None, int]]:
    """(op, the reason for declining or None, calls)."""

def reset_stats() -> None: ...
