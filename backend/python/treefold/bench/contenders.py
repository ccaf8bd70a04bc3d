"""Who races. Each imports its library only in its own process."""

import dataclasses
import os
import timeit
from collections.abc import Callable
from typing import Any, ClassVar

import treefold
from treefold.bench.cases import Case
from treefold.bench.ops import OPS


@dataclasses.dataclass(frozen=True)
class Call:
    result: Any
    repeat: Callable[[int], object]

    @classmethod
    def of(cls, expression: str, **names: Any) -> "Call":
        """Runs it once. `timeit` inlines it in its loop, so no wrapper is timed."""
        return cls(eval(expression, names), timeit.Timer(expression, globals=names).timeit)


class Contender:
    modules: ClassVar[tuple[str, ...]]  # What must be installed.
    devices: ClassVar[tuple[str, ...]] = ("cpu", "cuda")
    is_peer: ClassVar[bool] = True

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def prepare(self, case: Case, x: Any) -> list[Call]:
        """The ways to run the case, if any, of which the fastest counts."""
        raise NotImplementedError


class Treefold(Contender):
    modules = ("treefold",)
    is_peer = False

    def __init__(self, threads: int) -> None:
        treefold.set_num_threads(threads)

    def prepare(self, case: Case, x: Any) -> list[Call]:
        return [Call.of(f"treefold.{case.op}(x, axis={case.input.axis})", treefold=treefold, x=x)]


class Torch(Contender):
    modules = ("torch",)

    def __init__(self, threads: int) -> None:
        import torch

        self.torch: Any = torch
        torch.set_num_threads(threads)

    def prepare(self, case: Case, x: Any) -> list[Call]:
        if not self.torch.is_tensor(x):
            # As integers, since torch does not know NumPy's bfloat16.
            bits = self.torch.from_numpy(x.view(f"i{x.itemsize}"))
            x = bits.view(getattr(self.torch, case.input.dtype))
        return [self.call(text.format(axis=case.input.axis), x) for text in self.spellings(case)]

    def spellings(self, case: Case) -> list[str]:
        op = OPS[case.op]
        if op.torch_also and ("{axis}" in op.torch_also or len(case.input.shape) == 1):
            return [op.torch, op.torch_also]
        return [op.torch]

    def call(self, expression: str, x: Any) -> Call:
        return Call.of(expression, x=x)


class TreefoldInTorch(Torch):
    is_peer = False

    def __init__(self, threads: int) -> None:
        import treefold.torch

        super().__init__(threads)
        treefold.torch.enable(strict=True)

    def call(self, expression: str, x: Any) -> Call:
        treefold.reset_stats()
        call = super().call(expression, x)
        stats = treefold.stats()
        if stats["declined"] or not stats["served"]:
            raise RuntimeError(f"treefold did not serve {expression}: {stats}")
        return call


class TorchCompile(Torch):
    def __init__(self, threads: int) -> None:
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # A case has only a kernel or two.
        super().__init__(threads)

    def spellings(self, case: Case) -> list[str]:
        return [OPS[case.op].torch]  # Inductor writes its own kernel for either.

    def call(self, expression: str, x: Any) -> Call:
        # A new function for each case never meets the limit on recompiling, and `fullgraph` would
        # raise there rather than run eagerly. Tuning is not cached, because the processes that
        # compile ahead of a race disturb each other's timings.
        compiled = self.torch.compile(
            _function(expression),
            fullgraph=True,
            dynamic=False,
            options={"autotune_local_cache": False},
        )
        return Call.of("compiled(x)", compiled=compiled, x=x)


class Numpy(Contender):
    modules = ("numpy",)
    devices = ("cpu",)

    def prepare(self, case: Case, x: Any) -> list[Call]:
        from treefold.bench import recipes

        if x.itemsize < 4:
            return []
        return [Call.of(OPS[case.op].numpy.format(axis=case.input.axis), x=x, recipes=recipes)]


class OnnxRuntime(Contender):
    modules = ("onnxruntime", "onnx")
    devices = ("cpu",)

    def prepare(self, case: Case, x: Any) -> list[Call]:
        import onnxruntime

        from treefold.bench.onnx_model import onnx_model

        if not OPS[case.op].onnx or case.input.dtype == "bfloat16":
            return []
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        session = onnxruntime.InferenceSession(
            onnx_model(case), options, providers=["CPUExecutionProvider"]
        )
        return [Call.of("session.run(None, {'x': x})", session=session, x=x)]


class Jax(Contender):
    """XLA sizes its pool from the affinity mask."""

    modules = ("jax",)
    devices = ("cpu",)

    def __init__(self, threads: int) -> None:
        import jax

        self.jax: Any = jax
        self.jax.config.update("jax_platforms", "cpu")
        # A caller that waits for each result is faster without the hop to another thread.
        self.jax.config.update("jax_cpu_enable_async_dispatch", False)

    def prepare(self, case: Case, x: Any) -> list[Call]:
        if case.input.layout != "contiguous":
            return []  # A JAX array has no strides.
        op = OPS[case.op]
        self.jax.config.update("jax_enable_x64", case.input.dtype == "float64")
        jitted = self.jax.jit(_function(op.jax.format(axis=case.input.axis), jax=self.jax))
        waited = "f(x).block_until_ready()" if len(op.outputs) == 1 else "wait(f(x))"
        call = Call.of(waited, f=jitted, x=self.jax.device_put(x), wait=self.jax.block_until_ready)
        return [Call(self.jax.device_get(call.result), call.repeat)]


class Cub(Contender):
    """DeviceReduce and DeviceSegmentedReduce, as compiled into CuPy."""

    modules = ("cupy",)
    devices = ("cuda",)

    def prepare(self, case: Case, x: Any) -> list[Call]:
        import cupy
        from cupy.cuda import cub

        name = OPS[case.op].cub
        # CuPy has no CUB kernel that widens a 16-bit type.
        if name is None or x.element_size() < 4 or case.input.layout != "contiguous":
            return []
        # What `x.sum(axis)` tries first. It returns None where that goes on to CuPy's own kernels.
        call = Call.of(
            f"cub.cub_reduction(x, op, {case.input.axis})",
            cub=cub,
            x=cupy.from_dlpack(x),
            op=getattr(cub.cupy_cub_op, name),
        )
        return [] if call.result is None else [call]


def _function(expression: str, **names: Any) -> Any:
    return eval(f"lambda x: {expression}", {"__name__": __name__, **names})


CONTENDERS: dict[str, type[Contender]] = {
    "treefold": Treefold,
    "treefold-torch": TreefoldInTorch,
    "torch": Torch,
    "torch-compile": TorchCompile,
    "numpy": Numpy,
    "onnxruntime": OnnxRuntime,
    "jax": Jax,
    "cub": Cub,
}
