"""The arrays that a case's expressions name. Every process makes the same ones for itself."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from treefold.bench.calls import Named
from treefold.bench.cases import Case, Input
from treefold.bench.devices import Device
from treefold.bench.ops import OPS

# From standard normal numbers and the length of a row. About half the rows hold a rare value.
_VALUES: dict[str, Callable[[Any, int], Any]] = {
    "underflowing": lambda z, n: z * 50,  # Most lie over 100 below their row's maximum.
    "near-one": lambda z, n: 1 + z * (0.2 / math.sqrt(n)),
    "positive": lambda z, n: abs(z) + 0.1,
    "half-zeros": lambda z, n: abs(z) * (z > 0),
    "rare-nonzeros": lambda z, n: abs(z) < 1 / n,
    "rare-zeros": lambda z, n: abs(z) >= 1 / n,
}
# What stands in for the normal numbers under a threshold.
_HOLES = {"masked": (0, -math.inf), "missing": (-1.28, math.nan)}
_INTEGER_SCALE = 1000


class Operands:
    def __init__(self, device: Device) -> None:
        self._device = device
        # Neighbouring cases share them.
        self._normal = functools.lru_cache(maxsize=1)(device.normal_values)
        self.input = functools.lru_cache(maxsize=1)(self._input)
        self._second = functools.lru_cache(maxsize=1)(self._input)

    def of(self, case: Case) -> Named:
        names = OPS[case.op].operands
        return {"x": self.input(case.input)} | {
            name: self._make(name, case.input) for name in names
        }

    def _input(self, spec: Input, shift: int = 0) -> Any:
        length, offset, strides = spec.storage()
        numbers = self._normal(length + 1, spec.seed)[shift : shift + length]
        if spec.values in _VALUES:
            numbers = _VALUES[spec.values](numbers, spec.row_length)
        if spec.dtype == "int32":
            numbers = numbers * _INTEGER_SCALE
        buffer = self._device.array(numbers, spec.dtype)
        x = self._device.view(buffer[offset:], spec.shape, strides)
        if spec.values in _HOLES:
            threshold, hole = _HOLES[spec.values]
            buffer[numbers < threshold] = hole
            # A row of nothing but holes has no result.
            x[tuple(0 if axis in spec.axes else slice(None) for axis in range(x.ndim))] = 1
        return x

    def _make(self, name: str, spec: Input) -> Any:
        if name in ("y", "mask"):
            y = self._second(dataclasses.replace(spec, values="normal"), shift=1)
            return y if name == "y" else y > 1
        generator = np.random.default_rng([spec.seed, *name.encode()])
        if name == "transitions":
            return self._device.array(generator.standard_normal(spec.shape[-1:] * 2), spec.dtype)
        rows, channels, *positions = spec.shape
        if name == "labels":
            classes = 1 if spec.values == "masked" else channels  # The first is never masked.
            return self._device.array(generator.integers(classes, size=(rows, *positions)), "int64")
        return self._device.array(generator.uniform(0.5, 1.5, channels), spec.dtype)
