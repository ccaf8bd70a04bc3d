"""What the memory can do with a case's input. No code is shared with treefold's kernels."""

import concurrent.futures
import ctypes
import functools
import itertools
import math
from pathlib import Path

from treefold.bench.calls import Call, Named
from treefold.bench.cases import Case
from treefold.bench.contenders import Contender

_CACHE_LINE = 64


class PlainRead(Contender):
    """Each thread reads its own part over and over, with no call or barrier between passes."""

    modules = ()

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._pool = concurrent.futures.ThreadPoolExecutor(threads)
        self._read = ctypes.CDLL(str(Path(__file__).parents[1] / "_plain_read.so")).ReadLines
        self._read.argtypes = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64]

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        start = operands["x"].ctypes.data
        lines = math.ceil(case.input.nbytes / _CACHE_LINE)
        cuts = [lines * part // self.threads for part in range(self.threads + 1)]
        parts = [(start + a * _CACHE_LINE, b - a) for a, b in itertools.pairwise(cuts)]

        def repeat(streams: int, passes: int) -> None:
            others = [self._pool.submit(self._read, *part, streams, passes) for part in parts[1:]]
            self._read(*parts[0], streams, passes)
            for other in others:
                other.result()

        return [Call(None, functools.partial(repeat, streams)) for streams in (1, 2, 4)]


class DeviceCopy(Contender):
    modules = ("torch",)

    def prepare(self, case: Case, operands: Named) -> list[Call]:
        x = operands["x"]
        dense = x.as_strided([x.numel()], [1], 0)
        return [Call.of("copy.copy_(dense)", copy=dense.clone(), dense=dense)]


LIMITS: dict[str, type[Contender]] = {"read": PlainRead, "copy": DeviceCopy}
