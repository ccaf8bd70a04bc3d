"""The rules of the normalisation layers, in which z is the normalised input."""

from treefold._derivatives.context import Context, Value, sum_of
from treefold._derivatives.statistics import Grads

Gradients = tuple[Value | None, ...]


def _of_coefficients(c: Context, grad: Value, x: Value, inverse: Value | float) -> Gradients:
    """The gradients of the weight and the bias, where z = x * inverse."""
    _, weight, bias = (*c.forward.inputs, None)[:3]
    if weight is None or not c.wanted[1]:
        return None, grad
    axes = grad.axes_beyond(c.aligned_shape(weight.shape))
    of_weight, of_bias = c.outputs("norm_weight_backward", grad, x, inverse, count=2, axes=axes)
    return of_weight, of_bias if bias is not None and bias.shape == weight.shape else grad


def _through_inverse(c: Context, grad: Value, z: Value, inverse: Value) -> Value:
    """The gradient of x from that of the inverse deviation, which only higher orders have."""
    return grad * inverse * inverse / -c.length * z


def _layer_norm(c: Context, grads: Grads, x: Value, weight: Value | None, eps: float) -> Gradients:
    grad, _, of_inverse, _ = grads  # No rule reads the mean or the variance.
    if not any(c.wanted[:2]):
        return None, None, grad
    # Given x, the backward ops would subtract a rounded mean. z is accurate at any offset.
    z, _, inverse = c.outputs("layer_norm", c.read(x).broadcast(c.shape), count=3, eps=eps)
    of_x = of_inverse and _through_inverse(c, of_inverse, z, inverse)
    if grad is None:
        return (of_x,)
    if c.wanted[0]:
        of_x = sum_of(of_x, c.run("norm_backward", grad, z, weight, 1, None, inverse))
    return of_x, *_of_coefficients(c, grad, z, 1)


def _rms_norm(
    c: Context, grads: Grads, x: Value, weight: Value | None, inverse_deviation: Value
) -> Gradients:
    grad, of_inverse = grads
    x, inverse = c.read(x).broadcast(c.shape), inverse_deviation
    of_x = of_inverse and _through_inverse(c, of_inverse, x * inverse, inverse)
    if grad is None:
        return (of_x,)
    if c.wanted[0]:
        # It stays in the accumulator's dtype if it has yet to be summed or converted.
        is_final = of_x is None and c.forward.inputs[0] == (c.shape, c.dtype)
        dtype = c.dtype if is_final else c.accumulator
        direct = c.run("norm_backward", grad, x, weight, inverse, dtype=dtype, centered=False)
        of_x = sum_of(of_x, direct)
    return of_x, _of_coefficients(c, grad, x, inverse)[0]


# The backward ops, as those rules call them: with no mean.


def _times(x: Value, factor: Value | None) -> Value:
    return x if factor is None else x * factor


def _norm_tangent(
    c: Context, grad: Value, x: Value, inverse_deviation: Value, gain: Value | None, centered: bool
) -> Value:
    """Apart from the weight, norm_backward is its own transpose."""
    return c.run("norm_backward", grad, x, None, inverse_deviation, None, gain, centered=centered)


def _norm_backward(
    c: Context,
    grad: Value,
    gradient: Value,
    x: Value,
    weight: Value | None,
    inverse_deviation: Value,
    gain: Value | None,
    centered: bool,
) -> Gradients:
    """The gradients of all inputs but the first."""
    inverse = inverse_deviation
    z, weighted, scaled = x * inverse, _times(gradient, weight), _times(grad * inverse, gain)
    of_z = -(scaled * c.mean(weighted * z) + weighted * c.mean(scaled * z))
    of_weight = of_inverse = None
    if c.wanted[2]:
        of_weight = gradient * _norm_tangent(c, grad, x, inverse, gain, centered)
    of_gain = grad * c.run("norm_backward", gradient, x, weight, inverse, centered=centered)
    if c.wanted[3]:
        of_inverse = of_z * x + _times(of_gain, gain) / inverse
    return of_z * inverse, of_weight, of_inverse, None, of_gain


def _weight_tangent(c: Context, grads: Grads, x: Value, inverse_deviation: Value) -> Value | None:
    of_weight, of_bias = grads
    return sum_of(of_weight and of_weight * (x * inverse_deviation), of_bias)


RULES = {
    "layer_norm": _layer_norm,
    "rms_norm": _rms_norm,
    "norm_backward": (
        lambda c, grad, x, weight, inverse_deviation, gain, centered: _times(
            _norm_tangent(c, grad, x, inverse_deviation, gain, centered), weight
        ),
        _norm_backward,
    ),
    "norm_weight_backward": (
        _weight_tangent,
        lambda c, grad, gradient, inverse_deviation: grad and grad * gradient * inverse_deviation,
        lambda c, grad, gradient, x: grad and grad * gradient * x,
    ),
}
