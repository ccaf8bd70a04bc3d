"""The ops that can be raced, as each library's users write them."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Op:
    """`torch`, `numpy` and `jax` are expressions in `x` and `{axis}`, timed as they stand."""

    torch: str
    numpy: str
    jax: str
    # A second spelling, often faster. One with no `{axis}` is tried on vectors only.
    torch_also: str | None = None
    onnx: tuple[str, ...] = ()  # A node for each output.
    cub: str | None = None
    outputs: tuple[str, ...] = ("value",)  # Each is "value", "index" or "elements".
    one_axis: bool = False  # Whether torch has it for a single axis only.
    takes_logits: bool = False


OPS = {
    "sum": Op(
        torch="x.sum({axis})",
        numpy="x.sum({axis})",
        jax="x.sum({axis})",
        onnx=("ReduceSum",),
        cub="CUPY_CUB_SUM",
    ),
    "mean": Op(
        torch="x.mean({axis})",
        numpy="x.mean({axis})",
        jax="x.mean({axis})",
        onnx=("ReduceMean",),
    ),
    "max": Op(
        torch="x.amax({axis})",
        torch_also="x.max()",
        numpy="x.max({axis})",
        jax="x.max({axis})",
        onnx=("ReduceMax",),
        cub="CUPY_CUB_MAX",
    ),
    "min": Op(
        torch="x.amin({axis})",
        torch_also="x.min()",
        numpy="x.min({axis})",
        jax="x.min({axis})",
        onnx=("ReduceMin",),
        cub="CUPY_CUB_MIN",
    ),
    "argmax": Op(
        torch="x.argmax({axis})",
        torch_also="x.max({axis}).indices",
        numpy="x.argmax({axis})",
        jax="x.argmax({axis})",
        onnx=("ArgMax",),
        cub="CUPY_CUB_ARGMAX",
        outputs=("index",),
        one_axis=True,
    ),
    "argmin": Op(
        torch="x.argmin({axis})",
        torch_also="x.min({axis}).indices",
        numpy="x.argmin({axis})",
        jax="x.argmin({axis})",
        onnx=("ArgMin",),
        cub="CUPY_CUB_ARGMIN",
        outputs=("index",),
        one_axis=True,
    ),
    "max_with_index": Op(
        torch="x.max({axis})",
        numpy="(x.max({axis}), x.argmax({axis}))",
        jax="(x.max({axis}), x.argmax({axis}))",
        onnx=("ReduceMax", "ArgMax"),
        outputs=("value", "index"),
        one_axis=True,
    ),
    "min_with_index": Op(
        torch="x.min({axis})",
        numpy="(x.min({axis}), x.argmin({axis}))",
        jax="(x.min({axis}), x.argmin({axis}))",
        onnx=("ReduceMin", "ArgMin"),
        outputs=("value", "index"),
        one_axis=True,
    ),
    "sum_exp": Op(
        torch="(m := x.amax({axis}), (x - m.unsqueeze({axis})).exp_().sum({axis}))",
        numpy="recipes.sum_exp(x, {axis})",
        jax="(m := x.max({axis}), jax.numpy.exp(x - jax.numpy.expand_dims(m, {axis})).sum({axis}))",
        outputs=("value", "value"),
        one_axis=True,
        takes_logits=True,
    ),
    "logsumexp": Op(
        torch="x.logsumexp({axis})",
        numpy="recipes.logsumexp(x, {axis})",
        jax="jax.nn.logsumexp(x, {axis})",
        onnx=("ReduceLogSumExp",),
        takes_logits=True,
    ),
    "softmax": Op(
        torch="x.softmax({axis})",
        numpy="recipes.softmax(x, {axis})",
        jax="jax.nn.softmax(x, {axis})",
        onnx=("Softmax",),
        outputs=("elements",),
        one_axis=True,
        takes_logits=True,
    ),
    "log_softmax": Op(
        torch="x.log_softmax({axis})",
        numpy="recipes.log_softmax(x, {axis})",
        jax="jax.nn.log_softmax(x, {axis})",
        onnx=("LogSoftmax",),
        outputs=("elements",),
        one_axis=True,
        takes_logits=True,
    ),
}

HEADLINE_OPS = ("sum", "max", "argmax", "logsumexp", "softmax", "log_softmax")
SWEEP_OPS = ("sum", "argmax", "softmax")
