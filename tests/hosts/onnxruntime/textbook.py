"""ONNX's operators as plain formulas, in the precision of their arguments.

Each returns its result and the error that docs/numerics.md allows it, in units of `u`.
"""

import math

import numpy as np


def exact(result):
    return result, 0


def rounded(result):
    return result, abs(result)


def row_length(x, axes):
    return math.prod(x.shape[axis] for axis in axes)


def depth(x, axes):
    return math.ceil(math.log2(max(row_length(x, axes), 1)))


def total(x, axes):
    return x.sum(axes, keepdims=True), depth(x, axes) * abs(x).sum(axes, keepdims=True)


def mean(x, axes):
    """Of an empty row it is 0, as in stock."""
    shares = x / max(row_length(x, axes), 1)
    result, error = total(shares, axes)
    return result, error + 2 * abs(shares).sum(axes, keepdims=True)


def product(x, axes):
    result = x.prod(axes, keepdims=True)
    return result, row_length(x, axes) * abs(result)


def sum_of_squares(x, axes):
    result, error = total(x * x, axes)
    return result, error + 2 * result


def norm(x, axes, order=2):
    if order == 1:
        return total(abs(x), axes)
    result = np.sqrt(total(x * x, axes)[0])
    return result, (depth(x, axes) / 2 + 4) * result


def log_sum(x, axes):
    result, error = total(x, axes)
    result = np.where((result == 0) & (error > 0), np.nan, result)  # It may round to either side.
    return np.log(result), error / result + 2 * abs(np.log(result))


def maximum(x, axes):
    return exact(x.max(axes, keepdims=True, initial=-np.inf))


def minimum(x, axes):
    return exact(x.min(axes, keepdims=True, initial=np.inf))


def logarithm(result):
    return result, 8 * np.maximum(1, abs(result))


def logsumexp(x, axes):
    greatest = np.nan_to_num(maximum(x, axes)[0], nan=np.nan, posinf=0, neginf=0)
    return logarithm(greatest + np.log(total(np.exp(x - greatest), axes)[0]))


def log_softmax(x, axes):
    shifted = x - maximum(x, axes)[0]
    return logarithm(shifted - logsumexp(shifted, axes)[0])


def softmax(x, axes):
    result = np.exp(log_softmax(x, axes)[0])
    return result, 2 * (depth(x, axes) + 6) * result


def rms_norm(x, weight, axes, epsilon):
    result = x / np.sqrt(mean(x * x, axes)[0] + epsilon) * weight
    return result, 16 * abs(result)


def layer_norm(x, weight, bias, axes, epsilon):
    deviations = x - mean(x, axes)[0]
    z, _ = rms_norm(deviations - mean(deviations, axes)[0], 1, axes, epsilon)
    spread = np.sqrt(mean(z * z, axes)[0])
    return z * weight + bias, 16 * (np.maximum(abs(z), spread) * abs(weight) + abs(bias))


def group_norm(x, weight, bias, groups, epsilon):
    batch, channels, *positions = x.shape
    grouped = x.reshape(batch, groups, channels // groups, math.prod(positions))
    weight, bias = weight.reshape(groups, -1, 1), bias.reshape(groups, -1, 1)
    return tuple(one.reshape(x.shape) for one in layer_norm(grouped, weight, bias, (2, 3), epsilon))


def unit_rows(x, axes, order):
    length, error = norm(x, axes, order)
    length = np.where(length == 0, 1, length)
    return x / length, abs(x / length) * (error / length + 1)


def loss(x, labels, weights, *, logits, reduction, ignore_index=None):
    scores, error = log_softmax(x, (1,)) if logits else (x, np.zeros_like(x))
    kept = labels != ignore_index
    classes = np.where(kept, labels, 0)

    def pick(of_classes):
        picked = np.take_along_axis(of_classes, np.expand_dims(classes, 1), 1).squeeze(1)
        return np.where(kept, picked * weights[classes], 0)

    losses = -pick(scores)
    error = abs(pick(error)) + abs(losses)
    if reduction == "none":
        return losses, error
    steps = depth(losses, range(losses.ndim)) + 1
    divisor = pick(np.ones_like(x)).sum() if reduction == "mean" else 1
    return losses.sum() / divisor, (error.sum() + 2 * steps * abs(losses).sum()) / divisor


REDUCTIONS = {
    "ReduceSum": total,
    "ReduceProd": product,
    "ReduceMean": mean,
    "ReduceMax": maximum,
    "ReduceMin": minimum,
    "ReduceL1": lambda x, axes: norm(x, axes, 1),
    "ReduceL2": norm,
    "ReduceSumSquare": sum_of_squares,
    "ReduceLogSum": log_sum,
    "ReduceLogSumExp": logsumexp,
}
