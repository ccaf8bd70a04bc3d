"""Reductions along an axis that is cut into shards, one for each rank of a process group.

Every rank gets the bits that `treefold`'s function of the same name gives for the whole tensor,
whatever the number of ranks and wherever the cuts are. Shards lie in rank order, and may be uneven
or empty. Each function is a collective: all ranks of `group` call it, and later its backward pass.

A result with a number for each row is the same on every rank, and so must its gradient be. A
DTensor that is sharded along `axis` needs no `group`, and gives a DTensor.

The examples here run on two ranks, which share the row [1, 3, 5, 3]:

>>> import torch
>>> import treefold.distributed
>>> shard = torch.tensor([1.0, 3.0, 5.0, 3.0]).chunk(2)[torch.distributed.get_rank()]
>>> treefold.distributed.sum(shard)
tensor(12.)
"""

from torch import Tensor
from torch import dtype as DType
from torch.distributed import ProcessGroup

from treefold._arguments import Reduction
from treefold._catalog import OPS
from treefold._libraries.base import Request
from treefold._ops.second_steps import reduce_losses
from treefold._types import Array
from treefold.distributed._call import call, is_dtensor

__all__ = [
    "argmax",
    "argmin",
    "cross_entropy",
    "log_softmax",
    "logsumexp",
    "max",
    "mean",
    "min",
    "softmax",
    "std",
    "sum",
    "var",
    "vector_norm",
]


def sum(
    shard: Tensor,
    /,
    *,
    axis: int = -1,
    dtype: DType | None = None,
    keepdims: bool = False,
    group: ProcessGroup | None = None,
) -> Tensor:
    """The sum.

    >>> treefold.distributed.sum(shard)
    tensor(12.)
    """
    return call(Request(OPS["sum"], axis, dtype, keepdims), group, shard)


def mean(
    shard: Tensor,
    /,
    *,
    axis: int = -1,
    dtype: DType | None = None,
    keepdims: bool = False,
    group: ProcessGroup | None = None,
) -> Tensor:
    """The sum over the count.

    >>> treefold.distributed.mean(shard)
    tensor(3.)
    """
    return call(Request(OPS["mean"], axis, dtype, keepdims), group, shard)


def max(
    shard: Tensor, /, *, axis: int = -1, keepdims: bool = False, group: ProcessGroup | None = None
) -> Tensor:
    """The greatest element.

    >>> treefold.distributed.max(shard)
    tensor(5.)
    """
    return call(Request(OPS["max"], axis, keepdims=keepdims), group, shard)


def min(
    shard: Tensor, /, *, axis: int = -1, keepdims: bool = False, group: ProcessGroup | None = None
) -> Tensor:
    """The least element.

    >>> treefold.distributed.min(shard)
    tensor(1.)
    """
    return call(Request(OPS["min"], axis, keepdims=keepdims), group, shard)


def argmax(
    shard: Tensor, /, *, axis: int = -1, keepdims: bool = False, group: ProcessGroup | None = None
) -> Tensor:
    """The index of the first greatest element, in the whole row.

    >>> treefold.distributed.argmax(shard)
    tensor(2)
    """
    return call(Request(OPS["argmax"], axis, keepdims=keepdims), group, shard)


def argmin(
    shard: Tensor, /, *, axis: int = -1, keepdims: bool = False, group: ProcessGroup | None = None
) -> Tensor:
    """The index of the first least element, in the whole row.

    >>> treefold.distributed.argmin(shard)
    tensor(0)
    """
    return call(Request(OPS["argmin"], axis, keepdims=keepdims), group, shard)


def var(
    shard: Tensor,
    /,
    *,
    axis: int = -1,
    correction: float = 0.0,
    dtype: DType | None = None,
    keepdims: bool = False,
    group: ProcessGroup | None = None,
) -> Tensor:
    """The sum of squared deviations from the mean, over n - correction.

    >>> treefold.distributed.var(shard)
    tensor(2.)
    """
    return call(Request(OPS["var"], axis, dtype, keepdims, (correction,)), group, shard)


def std(
    shard: Tensor,
    /,
    *,
    axis: int = -1,
    correction: float = 0.0,
    dtype: DType | None = None,
    keepdims: bool = False,
    group: ProcessGroup | None = None,
) -> Tensor:
    """The square root of `var`.

    >>> treefold.distributed.std(shard, correction=2)
    tensor(2.)
    """
    return call(Request(OPS["std"], axis, dtype, keepdims, (correction,)), group, shard)


def vector_norm(
    shard: Tensor,
    /,
    *,
    axis: int = -1,
    dtype: DType | None = None,
    keepdims: bool = False,
    ord: float = 2,
    group: ProcessGroup | None = None,
) -> Tensor:
    """The norm of order 2, 1, 0, inf or -inf.

    >>> treefold.distributed.vector_norm(shard, ord=1)
    tensor(12.)
    """
    return call(Request(OPS["vector_norm"], axis, dtype, keepdims, (ord,)), group, shard)


def logsumexp(
    shard: Tensor,
    /,
    *,
    axis: int = -1,
    dtype: DType | None = None,
    keepdims: bool = False,
    group: ProcessGroup | None = None,
) -> Tensor:
    """The logarithm of the sum of exp(x).

    >>> treefold.distributed.logsumexp(shard)
    tensor(5.2539)
    """
    return call(Request(OPS["logsumexp"], axis, dtype, keepdims), group, shard)


def softmax(
    shard: Tensor,
    /,
    *,
    axis: int = -1,
    dtype: DType | None = None,
    group: ProcessGroup | None = None,
) -> Tensor:
    """This rank's shard of exp(x) over its sum.

    >>> treefold.distributed.softmax(torch.zeros(2))
    tensor([0.2500, 0.2500])
    """
    return call(Request(OPS["softmax"], axis, dtype), group, shard)


def log_softmax(
    shard: Tensor,
    /,
    *,
    axis: int = -1,
    dtype: DType | None = None,
    group: ProcessGroup | None = None,
) -> Tensor:
    """This rank's shard of x minus its logsumexp.

    >>> treefold.distributed.log_softmax(torch.zeros(2))
    tensor([-1.3863, -1.3863])
    """
    return call(Request(OPS["log_softmax"], axis, dtype), group, shard)


def cross_entropy(
    logits: Tensor,
    labels: Array,
    /,
    *,
    axis: int = -1,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
    group: ProcessGroup | None = None,
) -> Tensor:
    """Minus the log_softmax of each row at its label, over a sharded vocabulary.

    Every rank passes the same labels, which count along the whole vocabulary.

    >>> treefold.distributed.cross_entropy(shard[None], torch.tensor([2]))
    tensor(0.2539)
    """
    request = Request(OPS["cross_entropy"], axis, attributes=(ignore_index,))
    losses: Array = call(request, group, logits, labels)
    if is_dtensor(losses):
        from treefold.distributed._dtensors import reduce_all_losses

        return reduce_all_losses(losses, labels, reduction, ignore_index)
    loss: Tensor = reduce_losses(losses, labels, reduction, ignore_index)
    return loss
