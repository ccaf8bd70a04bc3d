"""All that differs between a race on the CPU and one on a GPU."""

import abc
import platform
import re
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from treefold.bench.cases import Case


class Device(abc.ABC):
    """Only a contender's process makes one; the race reads the class."""

    contenders: ClassVar[tuple[str, ...]]  # Those that race unless others are chosen.
    limit: ClassVar[str]  # The contender that shows what the memory can do.
    budget_seconds: ClassVar[float]  # For each contender on each case.
    least_batches: ClassVar[int]  # In each turn, however long they take.

    @staticmethod
    @abc.abstractmethod
    def counted_bytes(case: Case) -> tuple[int, int]:
        """What GB/s counts: for the case's op, and for `limit`."""

    @abc.abstractmethod
    def describe(self) -> str: ...

    @abc.abstractmethod
    def seconds(self, run: Callable[[int], object], calls: int) -> float:
        """How long `run(calls)` takes."""

    @abc.abstractmethod
    def wait(self) -> None:
        """Returns when all work is done. Raises if the device has become unusable."""

    @abc.abstractmethod
    def normal_values(self, length: int, seed: int) -> Any:
        """In float32."""

    @abc.abstractmethod
    def array(self, values: Any, dtype: str) -> Any:
        """A copy of one of its own arrays, or of NumPy's."""

    @abc.abstractmethod
    def view(self, buffer: Any, shape: tuple[int, ...], strides: list[int]) -> Any: ...


class Cpu(Device):
    """Inputs are NumPy arrays."""

    contenders = (
        "treefold",
        "treefold-torch",
        "torch",
        "numpy",
        "treefold-onnxruntime",
        "onnxruntime",
        "treefold-jax",
        "jax",
    )
    limit = "read"
    budget_seconds = 0.08
    # A virtual machine's host backs fresh pages slowly, so the first large output of a turn, and
    # now and then a later one, can take 30 times as long as the next.
    least_batches = 3

    @staticmethod
    def counted_bytes(case: Case) -> tuple[int, int]:
        return case.input.nbytes, case.input.nbytes

    def describe(self) -> str:
        fields = re.findall(
            r"^(model name|cpu family|model|CPU implementer|CPU part)\s*: (.*)$",
            Path("/proc/cpuinfo").read_text(),
            re.MULTILINE,
        )
        details = dict(fields)
        name = details.pop("model name", platform.machine())
        return f"{name} ({', '.join(' '.join(detail) for detail in details.items())})"

    def seconds(self, run: Callable[[int], object], calls: int) -> float:
        start = timeit.default_timer()
        run(calls)
        return timeit.default_timer() - start

    def wait(self) -> None:
        pass

    def normal_values(self, length: int, seed: int) -> Any:
        import numpy as np

        return np.random.default_rng(seed).standard_normal(length, np.float32)

    def array(self, values: Any, dtype: str) -> Any:
        import ml_dtypes  # noqa: F401  Gives NumPy the name "bfloat16".
        import numpy as np

        # On a cache line, as torch and JAX allocate, so that no process is luckier than another.
        spare = np.empty(values.size + 64, dtype)
        copy = spare[-spare.ctypes.data % 64 // spare.itemsize :][: values.size]
        copy[:] = values.ravel()
        return copy.reshape(values.shape)

    def view(self, buffer: Any, shape: tuple[int, ...], strides: list[int]) -> Any:
        import numpy as np

        byte_strides = [stride * buffer.itemsize for stride in strides]
        return np.ndarray(shape, buffer.dtype, buffer.view(np.uint8), strides=byte_strides)


class Cuda(Device):
    """Inputs are torch tensors, and all work goes to the default stream."""

    contenders = ("treefold", "treefold-torch", "torch", "torch-compile", "cub")
    limit = "copy"
    budget_seconds = 0.008
    least_batches = 1

    def __init__(self) -> None:
        import torch

        if not torch.cuda.is_available():
            raise RuntimeError(f"torch {torch.__version__} finds no CUDA device")
        self._torch: Any = torch
        self._start = self._torch.cuda.Event(enable_timing=True)
        self._end = self._torch.cuda.Event(enable_timing=True)

    @staticmethod
    def counted_bytes(case: Case) -> tuple[int, int]:
        return case.input.nbytes + case.output_bytes, 2 * case.input.nbytes

    def describe(self) -> str:
        return f"{self._torch.cuda.get_device_name()} (CUDA {self._torch.version.cuda})"

    def seconds(self, run: Callable[[int], object], calls: int) -> float:
        if calls > 1:
            run(1)  # Keeps the device busy while the first timed call is launched.
        self._start.record()
        run(calls)
        self._end.record()
        self._end.synchronize()
        return float(self._start.elapsed_time(self._end)) / 1000

    def wait(self) -> None:
        self._torch.cuda.synchronize()

    def normal_values(self, length: int, seed: int) -> Any:
        self._torch.cuda.empty_cache()  # The other contenders need the memory too.
        generator = self._torch.Generator("cuda").manual_seed(seed)
        return self._torch.randn(length, device="cuda", generator=generator)

    def array(self, values: Any, dtype: str) -> Any:
        return self._torch.as_tensor(values).to("cuda", getattr(self._torch, dtype), copy=True)

    def view(self, buffer: Any, shape: tuple[int, ...], strides: list[int]) -> Any:
        return buffer.as_strided(shape, strides)


DEVICES: dict[str, type[Device]] = {"cpu": Cpu, "cuda": Cuda}
