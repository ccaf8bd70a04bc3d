"""A user's program, for the mypy of `./dev lint`. Each ignored error is one that it must find."""

from typing import Any, assert_type

import jax
import numpy as np
import torch
from numpy.typing import NDArray

import treefold
import treefold.distributed
import treefold.jax
import treefold.onnxruntime
import treefold.torch


def results(array: NDArray[np.float32], tensor: torch.nn.Parameter, traced: jax.Array) -> None:
    assert_type(treefold.sum(tensor, axis=(0, 1)), torch.Tensor)
    assert_type(treefold.cross_entropy(tensor, [0], reduction="sum"), torch.Tensor)
    assert_type(treefold.max_with_index(tensor), tuple[torch.Tensor, torch.Tensor])
    assert_type(treefold.layer_norm(traced, traced), jax.Array)
    assert_type(treefold.softmax(array, axis=-1), NDArray[Any])
    assert_type(treefold.rms_norm([[1.0, 2.0]]), NDArray[Any])
    assert_type(treefold.softplus(tensor, beta=2), torch.Tensor)
    assert_type(treefold.exp(array, out=array), NDArray[Any])
    assert_type(treefold.jax.add(1, traced, alpha=2), jax.Array)
    assert_type(treefold.jax.minmax(traced), tuple[jax.Array, jax.Array])
    assert_type(treefold.var(array), Any)  # An array or a scalar.
    assert_type(treefold.jax.softmax(array), jax.Array)
    assert_type(treefold.distributed.sum(tensor), torch.Tensor)
    assert_type(treefold.stats()["declined"], dict[str, dict[str, int]])
    assert_type(treefold.onnxruntime.library_path(), str)
    with treefold.torch.enabled(strict=True), treefold.jax.enabled():
        assert_type(treefold.torch.is_enabled(), bool)


def mistakes(array: NDArray[np.float32]) -> None:
    treefold.sum(None)  # type: ignore[call-overload]
    treefold.sum(array, dim=0)  # type: ignore[call-overload]
    treefold.argmax(array, axis=(0, 1))  # type: ignore[call-overload]
    treefold.cross_entropy(array, [0], reduction="max")  # type: ignore[call-overload]
    treefold.integer_power(array, exponent=0.5)  # type: ignore[call-overload]
    treefold.gelu_backward(array, array)  # type: ignore[attr-defined]
    treefold.distributed.sum(array)  # type: ignore[arg-type]
    treefold.torch.enable(True)  # type: ignore[call-arg]
    treefold.stats()["calls"]  # type: ignore[typeddict-item]
