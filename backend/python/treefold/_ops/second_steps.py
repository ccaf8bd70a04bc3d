"""What some direct calls do with their op's result."""

import math

import treefold
from treefold._arguments import check_reduction
from treefold._libraries import adopt, library_of
from treefold._types import Array, Axes, DType, Entry


def rejecting_all_nan(search: Entry) -> Entry:
    """The kernels give -1 for nothing but NaN, which would index the last element."""

    def find(axis: Axes, dtype: DType, keepdims: bool, out: Array, /, *arguments: Array) -> Array:
        index = search(axis, dtype, keepdims, None, *arguments)
        if library_of(index).is_known_to_have_negative(index):
            raise ValueError("All-NaN slice encountered")
        # Only now may `out` be written.
        return index if out is None else search(axis, dtype, keepdims, out, *arguments)

    return find


def reduce_losses(losses: Array, labels: Array, reduction: str, ignore_index: int) -> Array:
    if reduction == "mean":
        return _mean_loss(losses, labels, ignore_index)
    check_reduction(reduction)
    return treefold.sum(losses) if reduction == "sum" else losses


def _mean_loss(losses: Array, labels: Array, ignore_index: int) -> Array:
    # The usual NumPy call, in half the time.
    if (
        type(losses) is type(labels)
        and type(labels).__module__ == "numpy"
        and labels.shape == losses.shape
        and labels.dtype.kind == "i"
        and (count := int(treefold.count_nonzero(labels != ignore_index)))
    ):
        return treefold.sum(losses) / count
    library = library_of(losses)
    with library.scope(losses):
        array = library.as_array(losses)
        # Narrower labels could not be compared with a negative index.
        is_kept = library.converted(adopt(labels, library, losses), "int64") != ignore_index
        kept = treefold.count_nonzero(is_kept)
        if is_kept.shape != array.shape:  # The labels were broadcast.
            kept = kept * (math.prod(array.shape) // max(math.prod(is_kept.shape), 1))
        mean = treefold.divide(treefold.sum(array), kept, dtype=array.dtype)
        return library.answer(mean, losses)
