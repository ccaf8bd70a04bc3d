from collections.abc import Sequence

cpu_handler: object
cuda_handler: object

def infer_output(
    op: str,
    inputs: Sequence[tuple[str, Sequence[int]] | None],
    axes: Sequence[int],
    parameter: float | None,
    dtype: str | None,
    output: int,
    /,
) -> tuple[str, int]:
    """An output's dtype and rank, from each input's dtype and shape.

    TypeError or ValueError if the library would refuse the call.
    """

def count_declined(op: str, reason: str, /) -> None: ...
