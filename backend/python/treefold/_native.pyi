from collections.abc import Callable, Sequence

from treefold._types import Array, Axes, Entry, Shape

DTYPES: set[str]

class Op:
    def __init__(
        self,
        name: str,
        *,
        for_integers: str | None = None,
        takes_one_axis: bool = False,
        pairs_vectors: bool = False,
    ) -> None:
        """An op of the catalog. If it takes no integers, it reads them as float64.

        Args:
            for_integers: The op that serves integer input in its place.
            takes_one_axis: Whether a tuple of axes is refused.
            pairs_vectors: Whether its two inputs broadcast both ways, but not along the axis.
        """

    @property
    def name(self) -> str: ...
    @property
    def num_outputs(self) -> int: ...
    @property
    def num_results(self) -> int:
        """The outputs that users get. The rest are for gradients."""

    @property
    def pairs_vectors(self) -> bool: ...
    @property
    def writes_elements(self) -> bool: ...

def entry(op: Op, general: Callable[..., Array], /) -> Entry:
    """It serves plain NumPy calls itself, and passes the rest, and failures, to `general`."""

class Tensor:
    """A view of an array's memory, which keeps it alive."""

    @staticmethod
    def from_array(array: Array, /) -> Tensor | None:
        """None unless it is exactly an ndarray, with a dtype and strides that DLPack describes."""

    @staticmethod
    def from_capsule(capsule: object, /) -> Tensor: ...
    def set_strides(self, strides: Sequence[int], /) -> None: ...

class Call:
    def __init__(
        self,
        op: Op,
        inputs: Sequence[Tensor | None],
        axis: Axes,
        dtype: str | None,
        keepdims: bool,
        parameter: float | None,
    ) -> None: ...
    @property
    def on_cuda(self) -> bool: ...
    def infer_output(self, output: int, /) -> tuple[Shape, str]:
        """Its shape, and the name of its dtype."""

    def scratch_bytes(self, outputs: Sequence[Tensor], /) -> int: ...
    def run(self, outputs: Sequence[Tensor], /) -> bool:
        """False, with nothing written, if an output shares memory."""

    def run_on_stream(self, outputs: Sequence[Tensor], stream: int, scratch: Tensor | None) -> bool:
        """`run` for CUDA tensors; it only enqueues the work."""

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
