"""The second derivatives of the activations.

The first ones are the catalog's backward ops. These are the rules of those ops, for their inputs
after `gradient`.
"""

import math

from treefold._derivatives.context import Context, Value, sum_of
from treefold._derivatives.statistics import Grads

_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)
# gelu_tanh(x) is x * sigmoid(_LINEAR * x + _CUBIC * x ** 3).
_LINEAR = 2 * math.sqrt(2 / math.pi)
_CUBIC = 0.044715 * _LINEAR


def _bell(c: Context, x: Value) -> Value:
    """The derivative of sigmoid. Its own is -tanh(x / 2) times itself."""
    return c.run("sigmoid", x) * c.run("sigmoid", -x)


def _half_tanh(c: Context, x: Value) -> Value:
    return c.run("tanh", x * 0.5)


def _gelu(c: Context, grad: Value, gradient: Value, x: Value) -> Value:
    square = x * x
    return grad * gradient * (c.run("exp", square * -0.5) * (2 - square) * _NORMAL_PEAK)


def _gelu_tanh(c: Context, grad: Value, gradient: Value, x: Value) -> Value:
    square = x * x
    inner, slope = x * (square * _CUBIC + _LINEAR), square * (3 * _CUBIC) + _LINEAR
    rest = 2 * slope + 6 * _CUBIC * square - x * slope * slope * _half_tanh(c, inner)
    return grad * gradient * (_bell(c, inner) * rest)


def _mish(c: Context, grad: Value, gradient: Value, x: Value) -> Value:
    tanh, sigmoid = c.run("tanh", c.run("softplus", x)), c.run("sigmoid", x)
    rest = 2 + x * (c.run("sigmoid", -x) - 2 * tanh * sigmoid)
    return grad * gradient * ((1 - tanh * tanh) * sigmoid * rest)


def _softplus(
    c: Context, grad: Value, gradient: Value, x: Value, beta: float, threshold: float
) -> Value:
    scaled = x * beta
    return c.select(~(scaled > threshold), grad * gradient * (_bell(c, scaled) * beta))


def _elu(c: Context, grad: Value, x: Value, result: Value, input_scale: float) -> Value:
    return c.select(~(x > 0), grad * result * input_scale)


def _glu_of_gate(c: Context, grads: Grads, gradient: Value, x: Value, gate: Value) -> Value | None:
    of_x, of_gate = grads
    weighted = gradient * _bell(c, gate)
    return sum_of(
        of_x and of_x * weighted, of_gate and of_gate * weighted * -x * _half_tanh(c, gate)
    )


RULES = {
    "sigmoid_backward": lambda c, grad, gradient, y: grad * gradient * (1 - 2 * y),
    "tanh_backward": lambda c, grad, gradient, y: grad * gradient * (-2 * y),
    "log_sigmoid_backward": lambda c, grad, gradient, x: grad * gradient * -_bell(c, x),
    "gelu_backward": _gelu,
    "gelu_tanh_backward": _gelu_tanh,
    "silu_backward": lambda c, grad, gradient, x: (
        grad * gradient * (_bell(c, x) * (2 - x * _half_tanh(c, x)))
    ),
    "mish_backward": _mish,
    "softplus_backward": _softplus,
    "elu_backward": _elu,
    "hardsigmoid_backward": lambda c, grad: c.zero(grad),
    "hardtanh_backward": lambda c, grad: c.zero(grad),
    "hardswish_backward": lambda c, grad, gradient, x: c.select(abs(x) < 3, grad * gradient / 3),
    "glu_backward": (
        lambda c, grads, gradient, gate: grads[1] and grads[1] * gradient * _bell(c, gate),
        _glu_of_gate,
    ),
}
