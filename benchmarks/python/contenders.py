"""Who races. Each imports its library only in its own process."""

import os
from typing import Any, ClassVar

import treefold
from treefold.bench.calls import (
    Call,
    Named,
    as_tensors,
    function_of,
    numpy_names,
    timed_part,
    torch_names,
)
from treefold.bench.cases import Case
from treefold.bench.ops import MAPS, OPS


class Contender:
    modules: ClassVar[tuple[str, ...]]  # What must be installed.
    devices: ClassVar[tuple[str, ...]] = ("cpu", "cuda")
    is_peer: ClassVar[bool] = True

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        """The ways to run the case, if any, of which the fastest counts."""
        raise NotImplementedError

    def cpu_target(self) -> str | None:
        """The instruction set of the kernels that are timed, if the library tells it."""
        return None if self.is_peer else treefold.cpu_target()

    def call(self, expression: str, **names: Any) -> Call:
        """Unless it is a peer's, treefold's counts must show that it was served."""
        treefold.reset_stats()
        call = Call.of(expression, **names)
        stats = treefold.stats()
        if not self.is_peer and (stats["declined"] or not stats["served"]):
            raise RuntimeError(f"treefold did not serve {expression}: {stats}")
        return call


class Treefold(Contender):
    modules = ("treefold",)
    is_peer = False

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        treefold.set_num_threads(threads)

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        op = OPS[case.op]
        if op.direct is None:
            return []
        names = {"treefold": treefold, **(as_tensors(operands) if op.backward else operands)}
        expression, names = timed_part(case, case.spelled(op.direct), names)
        return [self.call(expression, **names)]


class Torch(Contender):
    modules = ("torch",)

    def __init__(self, threads: int) -> None:
        import torch

        super().__init__(threads)
        self.torch: Any = torch
        torch.set_num_threads(threads)

    def cpu_target(self) -> str | None:
        return super().cpu_target() or str(self.torch.backends.cpu.get_cpu_capability()).lower()

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        op, names = OPS[case.op], torch_names() | as_tensors(operands)
        also = op.torch_also and ("{axis}" in op.torch_also or len(case.input.shape) == 1)
        spellings = filter(None, [op.torch, op.torch_also if also else None])
        parts = (timed_part(case, case.spelled(text), names) for text in spellings)
        return [self.call(expression, **names) for expression, names in parts]


class TreefoldInTorch(Torch):
    is_peer = False

    def __init__(self, threads: int) -> None:
        import treefold.torch

        super().__init__(threads)
        self._enable = treefold.torch.enable

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        self._enable(strict=True, whole_model=case.op in MAPS)
        return super().prepare(case, operands)


class TorchCompile(Torch):
    def __init__(self, threads: int) -> None:
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # A case has only a kernel or two.
        super().__init__(threads)

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        op = OPS[case.op]  # Inductor writes its own kernel for either spelling.
        if op.torch is None or op.backward:
            return []
        function, call = function_of(case.spelled(op.torch), operands, **torch_names())
        # A new function for each case never meets the limit on recompiling, and `fullgraph` would
        # raise there rather than run eagerly. Tuning is not cached, because the processes that
        # compile ahead of a race disturb each other's timings.
        compiled = self.torch.compile(
            function, fullgraph=True, dynamic=False, options={"autotune_local_cache": False}
        )
        return [self.call(call, f=compiled, **as_tensors(operands))]


class Numpy(Contender):
    modules = ("numpy",)
    devices = ("cpu",)

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        expression = OPS[case.op].numpy
        if expression is None or case.input.dtype.endswith("float16"):
            return []
        return [self.call(case.spelled(expression), **numpy_names(), **operands)]


class OnnxRuntime(Contender):
    modules = ("onnxruntime", "onnx")
    devices = ("cpu",)

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        import onnxruntime

        from treefold.bench.onnx_model import onnx_model

        if not OPS[case.op].onnx or case.input.dtype in ("bfloat16", "bool"):
            return []
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        session = onnxruntime.InferenceSession(
            onnx_model(case, operands), options, **self.choose_providers(options)
        )
        return [self.call("session.run(None, feed)", session=session, feed=operands)]

    def choose_providers(self, options: Any) -> Named:
        """Returns further arguments for the session."""
        return {"providers": ["CPUExecutionProvider"]}


class TreefoldInOnnxRuntime(OnnxRuntime):
    is_peer = False

    def choose_providers(self, options: Any) -> Named:
        import treefold.onnxruntime

        treefold.onnxruntime.enable(options)
        return {}


class Jax(Contender):
    """XLA sizes its pool from the affinity mask."""

    modules = ("jax",)
    devices = ("cpu",)

    def __init__(self, threads: int) -> None:
        import jax

        super().__init__(threads)
        self.jax: Any = jax
        self.jax.config.update("jax_platforms", "cpu")
        # A caller that waits for each result is faster without the hop to another thread.
        self.jax.config.update("jax_cpu_enable_async_dispatch", False)

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        op = OPS[case.op]
        if op.jax is None or case.input.layout != "contiguous":  # A JAX array has no strides.
            return []
        self.jax.config.update("jax_enable_x64", case.input.dtype == "float64")
        function, text = function_of(
            case.spelled(op.jax), operands, jax=self.jax, jnp=self.jax.numpy
        )
        call = self.call(
            f"{text}.block_until_ready()" if len(op.outputs) == 1 else f"wait({text})",
            f=self.jax.jit(function),
            wait=self.jax.block_until_ready,
            **self.jax.device_put(operands),
        )
        return [Call(self.jax.device_get(call.result), call.repeat)]


class TreefoldInJax(Jax):
    is_peer = False
    PRIMITIVES = ("sum", "prod", "max", "min", "argmax", "argmin")

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        import treefold.jax

        treefold.jax.enable()

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        return super().prepare(case, operands) if case.op in self.PRIMITIVES else []


class Cub(Contender):
    """DeviceReduce and DeviceSegmentedReduce, as compiled into CuPy."""

    modules = ("cupy",)
    devices = ("cuda",)

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        import cupy
        from cupy.cuda import cub

        name, x = OPS[case.op].cub, operands["x"]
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


CONTENDERS: dict[str, type[Contender]] = {
    "treefold": Treefold,
    "treefold-torch": TreefoldInTorch,
    "torch": Torch,
    "torch-compile": TorchCompile,
    "numpy": Numpy,
    "treefold-onnxruntime": TreefoldInOnnxRuntime,
    "onnxruntime": OnnxRuntime,
    "treefold-jax": TreefoldInJax,
    "jax": Jax,
    "cub": Cub,
}
