"""The rules of arithmetic and the elementary functions."""

import math

from treefold._derivatives.context import Context, Value

_LN_2, _LN_10 = math.log(2), math.log(10)
_ERF_SLOPE = 2 / math.sqrt(math.pi)  # At 0.
_LEAST_NORMAL = 2.0**-126  # Of float32.


def _of_base(c: Context, grad: Value, x: Value, y: Value) -> Value:
    # x ** 0 is constant, even where 1 / x is infinite.
    is_constant = y.equals(0) & (abs(x.widened()) < _LEAST_NORMAL)
    return grad * (y * c.run("pow", x, c.select(~is_constant, y - 1)))


def _of_exponent(c: Context, grad: Value, x: Value, y: Value, result: Value) -> Value:
    is_constant = x.equals(0) & ~(y < 0)
    return grad * (result * c.run("log", c.select(~is_constant, x.widened(), 1)))


def _integer_power(c: Context, grad: Value, x: Value, exponent: int) -> Value:
    if exponent == 0:
        return c.zero(grad)
    return grad * (c.run("integer_power", x, exponent=exponent - 1) * exponent)


def _of_divisor(c: Context, grad: Value, x: Value, y: Value) -> Value:
    return grad * -(x / y / y)  # y * y could overflow.


def _of_variance(c: Context, grad: Value, variance: Value, weight: Value, eps: float) -> Value:
    return grad * (c.run("norm_scale", variance, weight, eps=eps) / (variance + eps) * -0.5)


RULES = {
    "add": (lambda c, grad: grad, lambda c, grad, alpha: grad if alpha == 1 else grad * alpha),
    "multiply": (lambda c, grad, y: grad * y, lambda c, grad, x: grad * x),
    "divide": (lambda c, grad, y: grad / y, _of_divisor),
    "addcmul": (
        lambda c, grad: grad,
        lambda c, grad, z, value: grad * (z * value),
        lambda c, grad, y, value: grad * (y * value),
    ),
    "addcdiv": (
        lambda c, grad: grad,
        lambda c, grad, z, value: grad * value / z,
        lambda c, grad, y, z, value: _of_divisor(c, grad * value, y, z),
    ),
    "lerp": (
        lambda c, grad, weight: grad * (1 - weight),
        lambda c, grad, weight: grad * weight,
        lambda c, grad, start, end: grad * (end - start),
    ),
    "norm_scale": (
        _of_variance,
        lambda c, grad, variance, eps: c.run("norm_scale", variance, grad, eps=eps),
    ),
    "normalize": (
        lambda c, grad, scale: grad * scale,
        lambda c, grad, scale: grad * -scale,
        lambda c, grad, x, mean: grad * (x - mean),
        lambda c, grad: grad,
    ),
    "sqrt": lambda c, grad, result: grad / (result * 2),
    "rsqrt": lambda c, grad, x, result: grad * (result / x * -0.5),
    "pow": (_of_base, _of_exponent),
    "integer_power": _integer_power,
    "exp": lambda c, grad, result: grad * result,
    "exp2": lambda c, grad, result: grad * result * _LN_2,
    "expm1": lambda c, grad, x: grad * c.run("exp", x),
    "log": lambda c, grad, x: grad / x,
    "log2": lambda c, grad, x: grad / x / _LN_2,
    "log10": lambda c, grad, x: grad / x / _LN_10,
    "log1p": lambda c, grad, x: grad / (x + 1),
    "sin": lambda c, grad, x: grad * c.run("cos", x),
    "cos": lambda c, grad, x: grad * -c.run("sin", x),
    "erf": lambda c, grad, x: grad * (c.run("exp", -x * x) * _ERF_SLOPE),
    "erfc": lambda c, grad, x: grad * (c.run("exp", -x * x) * -_ERF_SLOPE),
}
