"""Softmax and its kin. Each is accurate at any offset, and takes -inf as a mask."""

import math
from operator import index

from treefold._arguments import Reduction, check_reduction
from treefold._libraries import adopt, library_of
from treefold._native import Op
from treefold._ops.entry import entry
from treefold._ops.results import returns_elements, returns_pair, returns_rows
from treefold._ops.sums import sum
from treefold._ops.truth import count_nonzero
from treefold._types import Array, Axes, DType, Pair

_sum_exp = entry(Op("sum_exp"))
_logsumexp = entry(Op("logsumexp"))
_softmax = entry(Op("softmax"))
_log_softmax = entry(Op("log_softmax"))
_entropy = entry(Op("entropy"))
_cross_entropy = entry(Op("cross_entropy", takes_one_axis=True))


@returns_pair
def sum_exp(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Pair | None = None,
) -> Pair:
    """The maximum M, and the sum of exp(x - M): the state of a softmax.

    >>> treefold.sum_exp([1000.0, 1000.0])
    (np.float64(1000.0), np.float64(2.0))
    """
    result: Pair = _sum_exp(x, axis, dtype, keepdims, None, out)
    return result


@returns_rows
def logsumexp(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The logarithm of the sum of exp(x), with no overflow on the way.

    >>> treefold.logsumexp([1000.0, float("-inf")])
    np.float64(1000.0)
    """
    return _logsumexp(x, axis, dtype, keepdims, None, out)


@returns_elements
def softmax(x: Array, /, *, axis: Axes = None, dtype: DType = None, out: Array = None) -> Array:
    """exp(x) over its sum, in the shape of `x`. As in SciPy, no axis means the whole array.

    >>> treefold.softmax([[0.0, 0.0], [5.0, float("-inf")]], axis=-1).tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    """
    return _softmax(x, axis, dtype, False, None, out)


@returns_elements
def log_softmax(x: Array, /, *, axis: Axes = None, dtype: DType = None, out: Array = None) -> Array:
    """`x` minus its logsumexp. As in SciPy, no axis means the whole array.

    >>> treefold.log_softmax([5.0, float("-inf")]).tolist()
    [0.0, -inf]
    """
    return _log_softmax(x, axis, dtype, False, None, out)


@returns_rows
def entropy(
    logits: Array,
    /,
    *,
    axis: Axes = -1,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The entropy of softmax(logits), in nats, with no array of the probabilities.

    16-bit logits give float32.

    >>> treefold.entropy([7.0, 7.0, float("-inf")])
    np.float64(0.6931471805599453)
    """
    return _entropy(logits, axis, dtype, keepdims, None, out)


@returns_rows
def cross_entropy(
    logits: Array,
    labels: Array,
    /,
    *,
    axis: int = -1,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
) -> Array:
    """Minus the log_softmax of each row at its label, with no array of the logits' size.

    `labels` are integers, in the shape of `logits` without `axis`. A label equal to `ignore_index`
    has a loss of 0, and does not count towards the mean. Any other that is out of range is an
    IndexError on the CPU, and a loss of NaN on CUDA. 16-bit logits give float32.

    >>> treefold.cross_entropy([[0.0, 0.0], [1.0, 9.0]], [1, -100], reduction="none")
    array([0.69314718, 0.        ])
    """
    losses = _cross_entropy(logits, axis, None, False, index(ignore_index), None, labels)
    return reduce_losses(losses, labels, reduction, ignore_index)


def reduce_losses(losses: Array, labels: Array, reduction: str, ignore_index: int) -> Array:
    if reduction == "mean":
        return _mean_loss(losses, labels, ignore_index)
    check_reduction(reduction)
    return sum(losses) if reduction == "sum" else losses


def _mean_loss(losses: Array, labels: Array, ignore_index: int) -> Array:
    # The usual NumPy call, in half the time.
    if (
        type(losses) is type(labels)
        and type(labels).__module__ == "numpy"
        and labels.shape == losses.shape
        and labels.dtype.kind == "i"
        and (count := int(count_nonzero(labels != ignore_index)))
    ):
        return sum(losses) / count
    library = library_of(losses)
    with library.scope(losses):
        array = library.as_array(losses)
        # Narrower labels could not be compared with a negative index.
        is_kept = library.converted(adopt(labels, library, losses), "int64") != ignore_index
        count = count_nonzero(is_kept)
        if is_kept.shape != array.shape:  # The labels were broadcast.
            count = count * (math.prod(array.shape) // max(math.prod(is_kept.shape), 1))
        return library.answer(library.divide(sum(array), count), losses)
