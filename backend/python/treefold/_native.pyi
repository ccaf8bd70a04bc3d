from collections.abc import Callable, Sequence

from treefold._types import Array, Axes, DType, Shape

class Op:
    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def num_outputs(self) -> int: ...
    @property
    def writes_elements(self) -> bool: ...

def entry(
    name: str,
    general: Callable[[Op, Array, Axes, DType, bool, Array], Array],
    takes_one_axis: bool = False,
) -> Callable[[Array, Axes, DType, bool, Array], Array]:
    """An op as a function of (x, axis, dtype, keepdims, out).

    It serves plain NumPy calls itself, and passes the rest to `general`.
    """

class Tensor:
    """A view of an array's memory, which keeps it alive."""

    @staticmethod
    def from_array(array: Array, /) -> Tensor | None:
        """None unless it is exactly an ndarray, with a dtype and strides that DLPack describes."""

    @staticmethod
    def from_capsule(capsule: object, /) -> Tensor: ...
    def set_strides(self, strides: Sequence[int], /) -> None: ...

class Call:
    def __init__(self, op: int, input: Tensor, axis: Axes, keepdims: bool) -> None: ...
    @property
    def on_cuda(self) -> bool: ...
    def infer_output(self, output: int, /) -> tuple[Shape, bool]:
        """Its shape, and whether it holds indices."""

    def scratch_bytes(self, outputs: Sequence[Tensor], /) -> int: ...
    def run(self, outputs: Sequence[Tensor], /) -> bool:
        """False, with nothing written, if an output shares memory."""

    def run_on_stream(self, outputs: Sequence[Tensor], stream: int, scratch: Tensor | None) -> bool:
        """`run` for CUDA tensors; it only enqueues the work."""

def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
def cpu_targets() -> list[str]: ...
def cpu_target() -> str: ...
def kernels() -> list[tuple[str, str, str]]: ...
def call_counts() -> list[tuple[str, str | None, int]]:
    """(op, the reason for declining or None, calls)."""

def reset_stats() -> None: ...
