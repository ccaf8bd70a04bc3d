"""torch tensors, with their autograd graph."""

import torch

from treefold._libraries.base import Arrays, Request
from treefold._libraries.torch.autograd import is_differentiated, recorded
from treefold._libraries.torch.tensors import Tensors

_MAKE_FX = torch._C._TorchDispatchModeKey.PROXY


def check_not_traced() -> None:
    """A trace would record the allocation of each result, but not what fills it."""
    if torch._C._is_tracing() or torch._C._get_dispatch_mode(_MAKE_FX) is not None:
        raise RuntimeError("torch cannot trace treefold's direct calls: use treefold.torch")


class Torch(Tensors):
    def call(self, request: Request, inputs: Arrays, outs: Arrays | None) -> Arrays:
        check_not_traced()
        if outs is None:
            return recorded(request, inputs, request.op.num_results)
        if any(map(is_differentiated, (*inputs, *outs))):
            raise RuntimeError("out cannot be used with tensors that require grad")
        super().call(request, inputs, outs)
        torch.autograd.graph.increment_version(outs)
        return outs


LIBRARY = Torch()
