"""The gradients of the normalisation layers, for the input, the weight and the bias."""

import torch
from torch import Tensor

import treefold
from treefold._libraries.base import Request
from treefold._libraries.torch.rows import Rows, accumulator, broadcast_axes, sum_to
from treefold._libraries.torch.tensors import KERNELS
from treefold._native import Op
from treefold._types import Shape

_INPUT = Op("norm_backward")
_WEIGHT = Op("norm_weight_backward")

Gradients = tuple[Tensor | None, ...]


def _weight_sums(rows: Rows, shape: Shape, *inputs: Tensor | None) -> list[Tensor]:
    """The gradients of a weight and of a bias of this shape."""
    grad = inputs[0]
    assert grad is not None
    axes = broadcast_axes(shape, rows.shape)
    kept = [size for axis, size in enumerate(rows.shape) if axis not in axes]
    sums = [grad.new_empty(kept, dtype=accumulator(rows.dtype)) for _ in range(2)]
    KERNELS.compute_into(Request(_WEIGHT, axes, rows.dtype), inputs, sums)
    return [total.reshape(shape) for total in sums]


def _composed(
    rows: Rows, x: Tensor, weight: Tensor | None, inverse: Tensor, grad: Tensor, centered: bool
) -> Gradients:
    """The gradients of the input and the weight, from differentiable ops."""
    x, grad, axes, eps = rows.read(x), rows.read(grad), rows.axes, rows.parameter
    # A power of two that keeps the squares from overflowing.
    scale = torch.ldexp(torch.ones_like(inverse), inverse.frexp().exponent).clamp(max=1)
    scaled = x * scale
    if centered:
        normalized = treefold.layer_norm(x, axis=axes, eps=eps)
        mean_square = treefold.var(scaled, axis=axes, keepdims=True)
    else:
        normalized = treefold.rms_norm(x, axis=axes, eps=eps)
        mean_square = rows.mean(scaled * scaled)
    weighted = grad if weight is None else grad * weight
    slope = weighted - normalized * rows.mean(weighted * normalized)
    if centered:
        slope = slope - rows.mean(weighted)
    of_weight = None if weight is None else sum_to(grad * normalized, weight.shape)
    return slope * scale / (mean_square + eps * scale * scale).sqrt(), of_weight


def layer_norm(
    rows: Rows,
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    inverse: Tensor,
    mean: Tensor | None,
    grad: Tensor,
) -> Gradients:
    centered = mean is not None
    of_x = of_weight = of_bias = None
    if torch.is_grad_enabled():
        of_x, of_weight = _composed(rows, x, weight, inverse, grad, centered)
    else:
        if rows.wanted[0]:
            of_x = rows.fused(_INPUT, grad, x, weight, inverse, mean, parameter=centered)
        if weight is not None and rows.wanted[1]:
            of_weight, of_bias = _weight_sums(rows, weight.shape, grad, x, inverse, mean)
    if bias is None or not rows.wanted[2]:
        return of_x, of_weight, None
    if of_bias is None or of_bias.shape != bias.shape:
        of_bias = sum_to(grad, bias.shape)
    return of_x, of_weight, of_bias


def rms_norm(
    rows: Rows, x: Tensor, weight: Tensor | None, inverse: Tensor, grad: Tensor
) -> Gradients:
    return layer_norm(rows, x, weight, None, inverse, None, grad)[:2]
