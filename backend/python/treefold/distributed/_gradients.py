"""Runs the rules of treefold/_derivatives with their reductions sharded."""

import torch

from treefold._libraries.base import Arrays, Request
from treefold._libraries.torch.autograd import Grads, TorchHost, TreefoldCall, check_not_batched
from treefold.distributed._channel import Channel
from treefold.distributed._steps import Merged, Steps

# Their backward ops make the same passes over the same input, and so need no round of their own.
_REUSE_TOTALS = ("cross_entropy", "logsumexp")


class _ShardedHost(TorchHost):
    def __init__(self, channel: Channel, merged: Merged | None) -> None:
        self._channel, self._merged = channel, merged

    def for_pass(self, grads: Grads) -> TorchHost:
        if torch.is_grad_enabled():
            raise RuntimeError("treefold.distributed does not support create_graph")
        return self

    def compute(self, request: Request, inputs: Arrays, count: int) -> Arrays:
        if request.op.is_map:
            return super().compute(request, inputs, count)
        check_not_batched(request.op, inputs)
        assert isinstance(request.axis, tuple)
        steps = Steps(request._replace(axis=request.axis[0]), inputs, self._channel)
        if self._merged is None:
            steps.merge()
        else:
            steps.reuse(self._merged)
        return [steps.finish()]


def recorded(steps: Steps, inputs: Arrays) -> torch.Tensor:
    """Takes the steps of a call, with a node in autograd's graph."""

    def compute() -> tuple[Arrays, TorchHost, int]:
        merged = steps.merge()
        reused = merged if steps.request.op.name in _REUSE_TOTALS else None
        return [steps.finish()], _ShardedHost(steps.channel, reused), sum(merged.lengths)

    result: torch.Tensor = TreefoldCall.apply(steps.request, 1, compute, *inputs)[0]
    return result
