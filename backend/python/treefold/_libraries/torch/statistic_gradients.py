"""The gradients of sums, products, extremes and measures of spread."""

import torch
from torch import Tensor

from treefold._libraries.torch.rows import Rows, accumulator, sum_to


def _over(x: Tensor, size: Tensor) -> Tensor:
    """x / size, or 0 where that is 0, as at the kink of a norm."""
    return x / torch.where(size == 0, torch.inf, size)


def _shared(rows: Rows, takes_part: Tensor, grad: Tensor) -> Tensor:
    """Shares each row's gradient equally among the elements that take part."""
    count = rows.sum(takes_part).clamp(min=1)
    return torch.where(takes_part, rows.spread(grad).to(accumulator(grad.dtype)) / count, 0)


def total(rows: Rows, grad: Tensor) -> Tensor:
    return rows.spread(grad).expand(rows.shape)


def mean(rows: Rows, grad: Tensor) -> Tensor:
    return total(rows, grad / rows.length)


def nansum(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    return torch.where(x.isnan(), 0, rows.spread(grad))


def nanmean(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    return _shared(rows, ~x.isnan(), grad)


def _others_by_division(rows: Rows, x: Tensor) -> Tensor:
    is_zero = x == 0
    factors = torch.where(is_zero, 1, x)
    product = rows.prod(factors)
    return torch.where(rows.sum(is_zero) == is_zero, product / factors, 0)


def _others_by_running_products(rows: Rows, x: Tensor) -> Tensor:
    """With no division, so that its own derivatives are right at zeros too."""

    def before(flat: Tensor) -> Tensor:
        return torch.nn.functional.pad(flat, (1, 0), value=1).cumprod(-1)[..., :-1]

    last = tuple(range(-len(rows.axes), 0))
    moved = x.movedim(rows.axes, last)
    flat = moved.reshape(*moved.shape[: x.ndim - len(last)], rows.length)
    others = before(flat) * before(flat.flip(-1)).flip(-1)
    return others.reshape(moved.shape).movedim(last, rows.axes)


def prod(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    others = _others_by_running_products if torch.is_grad_enabled() else _others_by_division
    return rows.spread(grad) * others(rows, rows.read(x))


def vecdot(rows: Rows, x1: Tensor, x2: Tensor, grad: Tensor) -> tuple[Tensor | None, ...]:
    spread = rows.spread(grad).to(accumulator(grad.dtype))
    return tuple(
        sum_to((spread * other).expand(rows.shape), x.shape) if wanted else None
        for x, other, wanted in zip((x1, x2), (x2, x1), rows.wanted, strict=True)
    )


def extreme(rows: Rows, x: Tensor, value: Tensor, grad: Tensor) -> Tensor:
    """Equal extremes share the gradient, as in torch.amax."""
    return _shared(rows, (x == rows.spread(value)) | x.isnan(), grad)


def nan_extreme(rows: Rows, x: Tensor, value: Tensor, grad: Tensor) -> Tensor:
    return _shared(rows, x == rows.spread(value), grad)


def minmax(rows: Rows, x: Tensor, least: Tensor, greatest: Tensor, *grads: Tensor) -> Tensor:
    return extreme(rows, x, least, grads[0]) + extreme(rows, x, greatest, grads[1])


def extreme_with_index(rows: Rows, index: Tensor, grad: Tensor, _: Tensor) -> Tensor:
    return torch.where(rows.is_at(index), rows.spread(grad), 0)


def _deviations_per_freedom(rows: Rows, x: Tensor) -> Tensor:
    x = rows.read(x)
    deviations = x - rows.mean(x)
    freedom: float = torch.sym_max(rows.length - rows.parameter, 0)  # type: ignore[assignment]
    # The second mean makes up for the rounding of the first.
    return (deviations - rows.mean(deviations)) / freedom


def var(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    return 2 * _deviations_per_freedom(rows, x) * rows.spread(grad)


def std(rows: Rows, x: Tensor, deviation: Tensor, grad: Tensor) -> Tensor:
    if rows.is_narrow:
        deviation = rows.std(x)
    return _over(_deviations_per_freedom(rows, x), rows.spread(deviation)) * rows.spread(grad)


def var_mean(rows: Rows, x: Tensor, *grads: Tensor) -> Tensor:
    of_var = var(rows, x, grads[0])
    # An unused variance has a gradient of 0, and must not spoil the mean's where it is NaN.
    of_var = torch.where(of_var.isnan() & (rows.spread(grads[0]) == 0), 0, of_var)
    return of_var + mean(rows, grads[1].to(accumulator(rows.dtype)))


def vector_norm(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    order, x = rows.parameter, rows.read(x)
    if order == 0:
        return torch.zeros_like(x)
    if order == 1:
        return x.sign() * rows.spread(grad)
    # Taken again, since a 16-bit result may have been rounded or have overflowed.
    norm = rows.norm(x)
    if order == 2:
        return _over(x, norm) * rows.spread(grad)
    return x.sign() * extreme(rows, x.abs(), norm, grad)
