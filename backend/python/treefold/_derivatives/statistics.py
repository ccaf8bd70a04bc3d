"""The rules of sums, products, extremes and measures of spread."""

from collections.abc import Sequence

from treefold._derivatives.context import Context, Value, sum_of
from treefold._dtypes import is_complex

Grads = Sequence[Value | None]


def share(c: Context, grad: Value, takes_part: Value) -> Value:
    """Shares each row's gradient equally among the elements that take part."""
    return c.select(takes_part, grad / c.count(takes_part).at_least_one())


def is_extreme(x: Value, extreme: Value) -> Value:
    return x.equals(extreme) | x.is_nan()


def _mean(c: Context, grad: Value) -> Value:
    if is_complex(c.dtype):  # No map takes them.
        return Value(c, grad.array / c.length)
    return grad / c.length


def _prod(c: Context, grad: Value, x: Value) -> Value:
    x = c.read(x)
    if (others := c.host.other_factors(x.array, c.axes)) is not None:
        return grad * Value(c, others)
    # In float64, whose range holds what a narrower product loses.
    wide = c.computing_in("float64")
    product = wide.run("prod", x)
    if c.host.is_known_to_be_nonzero(product.array):  # A quicker way to the same bits.
        quotients = product / x
    else:
        is_zero = x.equals(0)
        factors, zeros = c.select(~is_zero, x, 1), c.count(is_zero)
        has_no_other_zero = zeros.equals(0) | (zeros.equals(1) & is_zero)
        quotients = wide.select(has_no_other_zero, wide.run("prod", factors) / factors)
    quotients *= grad
    return quotients


def _extreme(c: Context, grad: Value, x: Value, result: Value) -> Value:
    """Equal extremes share the gradient, as in torch.amax."""
    return share(c, grad, is_extreme(c.read(x), result))


def _minmax(c: Context, grads: Grads, x: Value, minimum: Value, maximum: Value) -> Value | None:
    pairs = zip(grads, (minimum, maximum), strict=True)
    return sum_of(*(_extreme(c, grad, x, value) for grad, value in pairs if grad is not None))


def _deviations_per_freedom(c: Context, x: Value, correction: float) -> Value:
    """In one temporary of the input's size, which the caller may go on to overwrite."""
    x = c.read(x)
    deviations = x - c.mean(x)
    deviations -= c.mean(deviations)  # This makes up for the rounding of the first mean.
    deviations /= c.host.at_least_zero(c.length - correction)
    return deviations


def _var(c: Context, grad: Value, x: Value, correction: float) -> Value:
    gradient = _deviations_per_freedom(c, x, correction)
    gradient *= grad * 2
    return gradient


def _std(c: Context, grad: Value, x: Value, result: Value, correction: float) -> Value:
    if c.dtype != c.accumulator:  # The result was rounded to 16 bits, and may have overflowed.
        result = c.run("std", c.read(x), correction=correction)
    gradient = _deviations_per_freedom(c, x, correction)
    gradient /= result.or_infinity()
    gradient *= grad
    return gradient


def _var_mean(c: Context, grads: Grads, x: Value, correction: float) -> Value | None:
    of_var, of_mean = grads
    return sum_of(of_var and _var(c, of_var, x, correction), of_mean and _mean(c, of_mean))


def _std_mean(c: Context, grads: Grads, x: Value, result: Value, correction: float) -> Value | None:
    of_std, of_mean = grads
    return sum_of(of_std and _std(c, of_std, x, result, correction), of_mean and _mean(c, of_mean))


def _vector_norm(c: Context, grad: Value, x: Value, ord: float) -> Value:
    if ord == 0:
        return c.zero(grad)
    x = c.read(x)
    if ord == 1:
        return _sign(x) * grad
    # Taken again, since a 16-bit result may have been rounded or have overflowed.
    norm = c.run("vector_norm", x, ord=ord)
    if ord == 2:
        gradient = x / norm.or_infinity()
        gradient *= grad
        return gradient
    return _sign(x) * share(c, grad, is_extreme(abs(x.widened()), norm))


def _sign(x: Value) -> Value:
    """0 at 0, where both masks hold, and at NaN, where neither does."""
    x = x.widened()
    return x.equals(abs(x)) - (-x).equals(abs(x))


RULES = {
    "sum": lambda c, grad: grad,
    "mean": _mean,
    "prod": _prod,
    "vecdot": (lambda c, grad, y: grad * c.read(y), lambda c, grad, x: grad * c.read(x)),
    "max": _extreme,
    "min": _extreme,
    "minmax": _minmax,
    "max_with_index": lambda c, grad, index: c.select(c.is_at(index), grad),
    "min_with_index": lambda c, grad, index: c.select(c.is_at(index), grad),
    "nansum": lambda c, grad, x: c.select(x.is_not_nan(), grad),
    "nanmean": lambda c, grad, x: share(c, grad, x.is_not_nan()),
    "nanmax": lambda c, grad, x, result: share(c, grad, x.equals(result)),
    "nanmin": lambda c, grad, x, result: share(c, grad, x.equals(result)),
    "var": _var,
    "std": _std,
    "var_mean": _var_mean,
    "std_mean": _std_mean,
    "vector_norm": _vector_norm,
}
