"""The rules of direct calls, with their reductions sharded."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from treefold._libraries.base import Arrays, Request
from treefold._libraries.torch.gradients import has_gradient, run_rule, save_rule
from treefold._libraries.torch.rows import Rows
from treefold._native import Op
from treefold.distributed._steps import Merged, Steps

_SUM, _MEAN, _NORM = map(Op, ["sum", "mean", "vector_norm"])

# Their rules run an op that has the same passes over the same input, and so take no round.
_REUSE_TOTALS = ("cross_entropy", "logsumexp")


class _ShardedRows(Rows):
    def __init__(
        self, steps: Steps, merged: Merged, inputs: Sequence[Tensor], wanted: Sequence[bool]
    ) -> None:
        super().__init__(steps.request, inputs, wanted)
        self.length = sum(merged.lengths)
        self._channel = steps.channel
        self._merged = merged if steps.request.op.name in _REUSE_TOTALS else None

    def sum(self, x: Tensor) -> Tensor:
        return self._reduce(_SUM, [x])

    def mean(self, x: Tensor) -> Tensor:
        return self._reduce(_MEAN, [x])

    def norm(self, x: Tensor) -> Tensor:
        return self._reduce(_NORM, [x], parameter=self.parameter)

    def fused(self, op: Op, *inputs: Tensor | None, parameter: float | None = None) -> Tensor:
        return self._reduce(op, inputs, self.dtype, parameter)

    def _reduce(
        self,
        op: Op,
        inputs: Arrays,
        dtype: torch.dtype | None = None,
        parameter: float | None = None,
    ) -> Tensor:
        steps = Steps(Request(op, self.axes[0], dtype, True, parameter), inputs, self._channel)
        if self._merged is None:
            steps.merge()
        else:
            steps.reuse(self._merged)
        return steps.finish()


class ShardedFunction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, steps: Steps, *inputs: Tensor) -> Tensor:
        merged = steps.merge()
        result = steps.finish()
        if has_gradient(result):
            rows = _ShardedRows(steps, merged, inputs, context.needs_input_grad[1:])
            save_rule(context, steps.request.op.name, rows, [*inputs, result])
        else:
            context.mark_non_differentiable(result)
        return result

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> Arrays:
        if torch.is_grad_enabled():
            raise RuntimeError("treefold.distributed does not support create_graph")
        return run_rule(context, *grads)
