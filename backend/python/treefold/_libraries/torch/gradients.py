"""The gradient of each direct call. They reduce with treefold, and are differentiable in turn.

Grad mode is on in a backward pass only under `create_graph`. A rule that has a fused kernel then
needs a formula of differentiable ops too.
"""

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from treefold._libraries.torch import logit_gradients as logits
from treefold._libraries.torch import norm_gradients as norms
from treefold._libraries.torch import statistic_gradients as statistics
from treefold._libraries.torch.rows import Rows

Rule = Callable[..., Tensor | tuple[Tensor | None, ...]]
# Of an op's inputs and outputs, those that its rule takes before the gradients.
Needs = Callable[..., tuple[Tensor | None, ...]]

_RULES: dict[str, tuple[Rule, Needs]] = {
    "sum": (statistics.total, lambda x, y: ()),
    "mean": (statistics.mean, lambda x, y: ()),
    "prod": (statistics.prod, lambda x, y: (x,)),
    "vecdot": (statistics.vecdot, lambda x1, x2, y: (x1, x2)),
    "max": (statistics.extreme, lambda x, y: (x, y)),
    "min": (statistics.extreme, lambda x, y: (x, y)),
    "minmax": (statistics.minmax, lambda x, least, greatest: (x, least, greatest)),
    "max_with_index": (statistics.extreme_with_index, lambda x, y, index: (index,)),
    "min_with_index": (statistics.extreme_with_index, lambda x, y, index: (index,)),
    "nansum": (statistics.nansum, lambda x, y: (x,)),
    "nanmean": (statistics.nanmean, lambda x, y: (x,)),
    "nanmax": (statistics.nan_extreme, lambda x, y: (x, y)),
    "nanmin": (statistics.nan_extreme, lambda x, y: (x, y)),
    "var": (statistics.var, lambda x, y: (x,)),
    "std": (statistics.std, lambda x, y: (x, y)),
    "var_mean": (statistics.var_mean, lambda x, variance, mean: (x,)),
    "vector_norm": (statistics.vector_norm, lambda x, y: (x,)),
    "sum_exp": (logits.sum_exp, lambda x, peak, total: (x,)),
    "logsumexp": (logits.logsumexp, lambda x, y: (x,)),
    "softmax": (logits.softmax, lambda x, y: (y,)),
    "log_softmax": (logits.log_softmax, lambda x, y: (y,)),
    "entropy": (logits.entropy, lambda x, y: (x,)),
    "cross_entropy": (logits.cross_entropy, lambda x, labels, y: (x, labels)),
    "layer_norm": (
        norms.layer_norm,
        lambda x, weight, bias, y, mean, inverse, variance: (x, weight, bias, inverse, mean),
    ),
    "rms_norm": (norms.rms_norm, lambda x, weight, y, inverse: (x, weight, inverse)),
}


def has_gradient(x: Tensor) -> bool:
    return x.is_floating_point() or x.is_complex()


def save_rule(context: Any, op: str, rows: Rows, inputs_and_outputs: Sequence[Tensor]) -> None:
    """Ends the forward pass of an autograd Function whose first argument alone is no tensor."""
    context.rows = rows
    context.rule, needs = _RULES[op]
    context.save_for_backward(*needs(*inputs_and_outputs))


def run_rule(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
    """The backward pass of that Function."""
    gradients = context.rule(context.rows, *context.saved_tensors, *grads)
    return None, *(gradients if isinstance(gradients, tuple) else [gradients])
