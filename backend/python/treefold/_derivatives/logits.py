"""The rules of softmax and its kin.

Their gradients are the catalog's backward ops, which are accurate in a confident row and do not
count left padding. So these are mostly the rules of those ops, for forward mode and higher orders.
"""

from treefold._derivatives.context import Context, Value, sum_of
from treefold._derivatives.statistics import Grads, is_extreme, share

# At most one class of a row has a greater probability.
_CONFIDENT = 0.75


def _sum_exp(c: Context, grads: Grads, x: Value) -> Value | None:
    of_peak, of_total = grads
    # Taken again, since the results may have been rounded to 16 bits.
    x = c.read(x).widened()
    peak, total = c.outputs("sum_exp", x, count=2)
    is_peak = is_extreme(x, peak)
    if of_total is not None:
        # The total is exp(-log_softmax(x)) at the peak.
        of_logs = share(c, -total * of_total, is_peak)
        of_total = c.run("log_softmax_backward", of_logs, c.run("log_softmax", x))
    return sum_of(of_total, of_peak and share(c, of_peak, is_peak))


def _through_softmax(c: Context, grad: Value, x: Value) -> Value:
    return c.run("softmax_backward", grad, c.run("softmax", c.read(x)))


def _log_softmax_tangent(c: Context, grad: Value, y: Value) -> Value:
    weights = c.run("softmax", y)
    # Any shift of a row cancels. This one leaves nothing to cancel at a confident class.
    shifted = grad - c.sum(c.select(weights > _CONFIDENT, grad))
    return shifted - c.sum(weights * shifted)


def _entropy_curvature(c: Context, grad: Value, x: Value, gradient: Value) -> Value:
    x = c.read(x)
    weights, slopes = c.run("softmax", x), c.run("entropy_backward", x, 1)
    of_logs = grad - c.sum(weights * grad)
    return gradient * (slopes * of_logs - weights * (of_logs + c.sum(slopes * grad)))


def _loss_curvature(
    c: Context, grad: Value, x: Value, labels: Value, gradient: Value, ignore_index: int
) -> Value:
    # Narrower labels could not be compared with a negative index.
    is_kept = ~Value(c, c.host.cast(labels.array, "int64")).equals(ignore_index)
    # An ignored row may be NaN, and its gradient infinite.
    return c.select(is_kept, gradient) * _through_softmax(c, grad, c.select(is_kept, x))


RULES = {
    "sum_exp": _sum_exp,
    "softmax_backward": (
        lambda c, grad, y: c.run("softmax_backward", grad, y),
        lambda c, grad, gradient, y: (
            grad * (gradient - c.sum(gradient * y)) - gradient * c.sum(grad * y)
        ),
    ),
    "log_softmax_backward": (
        _log_softmax_tangent,
        lambda c, grad, gradient, y: -c.sum(gradient) * _through_softmax(c, grad, y),
    ),
    "logsumexp_backward": lambda c, grad, x, gradient: gradient * _through_softmax(c, grad, x),
    "entropy_backward": _entropy_curvature,
    "cross_entropy_backward": _loss_curvature,
}
