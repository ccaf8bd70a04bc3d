"""The ops that can be raced, as each library's users write them."""

import dataclasses
from typing import Any

from treefold.bench.families import CLASSES, ELEMENTWISE, HIDDEN, IMAGES, SHAPES

FLOATS = ("float32", "bfloat16", "float16", "float64")
NUMBERS = (*FLOATS, "int32")
DTYPES = (*NUMBERS, "bool")

_ACCUMULATOR = "torch.promote_types(x.dtype, torch.float)"


@dataclasses.dataclass(frozen=True)
class Op:
    """The expressions are in `x`, the `operands` and `{axis}`, and are timed as they stand."""

    torch: str | None = None
    numpy: str | None = None
    jax: str | None = None
    direct: str | None = "treefold.{op}(x, axis={axis})"
    # A second spelling, often faster. One with no `{axis}` is tried on vectors only.
    torch_also: str | None = None
    onnx: tuple[str, ...] = ()  # A node for each output.
    cub: str | None = None
    operands: tuple[str, ...] = ()  # Names that operands.py knows.
    outputs: tuple[str, ...] = ("value",)  # Each is "value", "index" or "elements".
    backward: bool = False  # Whether autograd's pass back through the expression is timed instead.
    families: tuple[str, ...] = tuple(SHAPES)
    dtypes: tuple[str, ...] = FLOATS
    values: str = "normal"  # What the op is usually given, by its name in operands.py.
    one_axis: bool = False  # Whether torch has it for a single axis only.
    takes_logits: bool = False


def _method(name: str, **fields: Any) -> Op:
    """An op that each library has as a method of this name."""
    call = f"x.{name}({{axis}})"
    return Op(**{"torch": call, "numpy": call, "jax": call, **fields})


def _function(name: str, arguments: str = "x, axis={axis}", **fields: Any) -> Op:
    """An op that NumPy has as a function, which JAX mirrors."""
    return Op(numpy=f"np.{name}({arguments})", jax=f"jnp.{name}({arguments})", **fields)


def _norm(order: str, **fields: Any) -> Op:
    arguments = f"x, axis={{axis}}, ord={order}"
    return _function(
        "linalg.vector_norm",
        arguments,
        torch=f"torch.linalg.vector_norm(x, {order}, {{axis}})",
        direct=f"treefold.vector_norm({arguments})",
        **fields,
    )


REDUCTIONS = {
    "sum": _method("sum", onnx=("ReduceSum",), cub="CUPY_CUB_SUM", dtypes=DTYPES),
    "mean": _method("mean", onnx=("ReduceMean",)),
    "prod": _method("prod", onnx=("ReduceProd",), values="near-one", one_axis=True),
    "vecdot": _function(
        "vecdot",
        "x, y, axis={axis}",
        torch="torch.linalg.vecdot(x, y, dim={axis})",
        torch_also="x.dot(y)",
        direct="treefold.vecdot(x, y, axis={axis})",
        operands=("y",),
        one_axis=True,
    ),
    "max": _method(
        "max",
        torch="x.amax({axis})",
        torch_also="x.max()",
        onnx=("ReduceMax",),
        cub="CUPY_CUB_MAX",
        dtypes=NUMBERS,
    ),
    "min": _method(
        "min",
        torch="x.amin({axis})",
        torch_also="x.min()",
        onnx=("ReduceMin",),
        cub="CUPY_CUB_MIN",
        dtypes=NUMBERS,
    ),
    "minmax": Op(
        torch="x.aminmax(dim={axis})",
        torch_also="x.aminmax()",
        numpy="(x.min({axis}), x.max({axis}))",
        jax="(x.min({axis}), x.max({axis}))",
        onnx=("ReduceMin", "ReduceMax"),
        outputs=("value", "value"),
        dtypes=NUMBERS,
        one_axis=True,
    ),
    "argmax": _method(
        "argmax",
        torch_also="x.max({axis}).indices",
        onnx=("ArgMax",),
        cub="CUPY_CUB_ARGMAX",
        outputs=("index",),
        dtypes=NUMBERS,
        one_axis=True,
    ),
    "argmin": _method(
        "argmin",
        torch_also="x.min({axis}).indices",
        onnx=("ArgMin",),
        cub="CUPY_CUB_ARGMIN",
        outputs=("index",),
        dtypes=NUMBERS,
        one_axis=True,
    ),
    "max_with_index": Op(
        torch="x.max({axis})",
        numpy="(x.max({axis}), x.argmax({axis}))",
        jax="(x.max({axis}), x.argmax({axis}))",
        onnx=("ReduceMax", "ArgMax"),
        outputs=("value", "index"),
        dtypes=NUMBERS,
        one_axis=True,
    ),
    "min_with_index": Op(
        torch="x.min({axis})",
        numpy="(x.min({axis}), x.argmin({axis}))",
        jax="(x.min({axis}), x.argmin({axis}))",
        onnx=("ReduceMin", "ArgMin"),
        outputs=("value", "index"),
        dtypes=NUMBERS,
        one_axis=True,
    ),
    "any": _method("any", dtypes=DTYPES, values="rare-nonzeros"),
    "all": _method("all", dtypes=DTYPES, values="rare-zeros"),
    "count_nonzero": _function(
        "count_nonzero",
        torch="x.count_nonzero({axis})",
        outputs=("index",),
        dtypes=DTYPES,
        values="half-zeros",
    ),
    "nansum": _function("nansum", torch="x.nansum({axis})", values="missing"),
    "nanmean": _function("nanmean", torch="x.nanmean({axis})", values="missing"),
    "nanmax": _function("nanmax", values="missing"),
    "nanmin": _function("nanmin", values="missing"),
    "nanargmax": _function("nanargmax", outputs=("index",), values="missing", one_axis=True),
    "nanargmin": _function("nanargmin", outputs=("index",), values="missing", one_axis=True),
    "var": _method("var", torch="x.var({axis}, correction=0)"),
    "std": _method("std", torch="x.std({axis}, correction=0)"),
    "var_mean": Op(
        torch="torch.var_mean(x, {axis}, correction=0)",
        numpy="(x.var({axis}), x.mean({axis}))",
        jax="(x.var({axis}), x.mean({axis}))",
        outputs=("value", "value"),
    ),
    "vector_norm": _norm("2", onnx=("ReduceL2",)),
    "l1_norm": _norm("1", onnx=("ReduceL1",)),
    "max_norm": _norm("inf"),
    "sum_exp": Op(
        torch="(m := x.amax({axis}), (x - m.unsqueeze({axis})).exp_().sum({axis}))",
        numpy="recipes.sum_exp(x, {axis})",
        jax="(m := x.max({axis}), jnp.exp(x - jnp.expand_dims(m, {axis})).sum({axis}))",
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
    "entropy": Op(
        torch=f"-((logs := x.log_softmax({{axis}}, {_ACCUMULATOR})).exp() * logs).nansum({{axis}})",
        numpy="recipes.entropy(x, {axis})",
        jax="-jnp.nansum((logs := jax.nn.log_softmax(x, {axis})) * jnp.exp(logs), {axis})",
        one_axis=True,
        takes_logits=True,
    ),
}

_LAYERS = {
    "cross_entropy": Op(
        torch="F.cross_entropy(x, labels)",
        numpy="recipes.cross_entropy(x, labels)",
        jax="-jnp.take_along_axis(jax.nn.log_softmax(x, 1), labels[:, None], 1).mean()",
        direct="treefold.cross_entropy(x, labels, axis=1)",
        operands=("labels",),
        families=CLASSES,
        takes_logits=True,
    ),
    "nll_loss": Op(
        torch="F.nll_loss(x, labels)", direct=None, operands=("labels",), families=CLASSES
    ),
    "mse_loss": Op(
        torch="F.mse_loss(x, y)",
        direct=None,
        operands=("y",),
        families=("tiny", "vector", "hidden", "early-maps"),
    ),
    "masked_softmax": Op(
        torch="torch._masked_softmax(x, mask, {axis}, 2)",
        direct=None,
        operands=("mask",),
        outputs=("elements",),
        families=("tiny", "attention", "rows"),
    ),
    "layer_norm": Op(
        torch="F.layer_norm(x, weight.shape, weight, bias)",
        numpy="recipes.layer_norm(x, weight, bias)",
        jax="jax.nn.standardize(x) * weight + bias",
        direct="treefold.layer_norm(x, weight, bias)",
        onnx=("LayerNormalization",),
        operands=("weight", "bias"),
        outputs=("elements",),
        families=HIDDEN,
    ),
    "rms_norm": Op(
        torch="F.rms_norm(x, weight.shape, weight, 1e-5)",
        numpy="recipes.rms_norm(x, weight)",
        jax="x * jax.lax.rsqrt((x * x).mean(1, keepdims=True) + 1e-5) * weight",
        direct="treefold.rms_norm(x, weight)",
        onnx=("RMSNormalization",),
        operands=("weight",),
        outputs=("elements",),
        families=HIDDEN,
    ),
    "group_norm": Op(
        torch="F.group_norm(x, 32, weight, bias)",
        direct=None,
        operands=("weight", "bias"),
        outputs=("elements",),
        families=IMAGES,
    ),
    "batch_norm": Op(
        torch="F.batch_norm(x, running_mean, running_var, weight, bias, training=True)",
        direct=None,
        operands=("weight", "bias", "running_mean", "running_var"),
        outputs=("elements",),
        families=(*IMAGES, "columns"),
    ),
}


def _backward(name: str, **fields: Any) -> Op:
    forward = (REDUCTIONS | _LAYERS)[name]
    return dataclasses.replace(
        forward,
        numpy=None,
        jax=None,
        onnx=(),
        direct=forward.direct and forward.direct.replace("{op}", name),
        operands=(*forward.operands, "y"),  # The gradient of an output of the input's shape.
        outputs=("elements",),
        backward=True,
        **fields,
    )


LAYERS = _LAYERS | {
    "softmax_backward": _backward("softmax", families=("attention", *CLASSES)),
    "log_softmax_backward": _backward("log_softmax", families=CLASSES),
    "entropy_backward": _backward("entropy", families=("tiny", "vocabulary", "rows")),
    "cross_entropy_backward": _backward("cross_entropy"),
    "layer_norm_backward": _backward("layer_norm"),
    "rms_norm_backward": _backward("rms_norm"),
    "group_norm_backward": _backward("group_norm"),
    "batch_norm_backward": _backward("batch_norm"),
}


def _program(call: str, family: str, *operands: str) -> Op:
    return Op(
        torch=f"programs.{call}",
        direct=None,
        operands=operands,
        families=(family,),
        dtypes=("float32", "float64"),
    )


PROGRAMS = {
    # So much regularisation keeps exp from underflowing, where stock's is slow.
    "sinkhorn": _program("sinkhorn(programs.log_kernel(x, y, 1.0), 30)", "point-clouds", "y"),
    "viterbi": _program("viterbi(x, transitions)", "sentences", "transitions"),
    # One near tie that rounds the other way moves the centres, but hardly their inertia.
    "k_means": _program("k_means(x, len(x) // 1000, 10)['inertia']", "points"),
    "calibration": _program("calibrate(x)", "activations"),
    "image_statistics": _program("image_statistics(x)", "images"),
    "token_scores": _program("score_tokens(x)", "tokens"),
}


def _map(expression: str, *operands: str, values: str = "normal") -> Op:
    return Op(
        torch=expression,
        direct=None,
        operands=operands,
        outputs=("elements",),
        families=ELEMENTWISE,
        dtypes=FLOATS[:3],
        values=values,
    )


def _map_backward(name: str, more: str = "") -> Op:
    """`y` is the gradient of the result."""
    return _map(f"torch.ops.aten.{name}_backward.default(y, x{more})", "y")


_NORM_OPERANDS = ("running_mean", "running_var", "weight", "bias")

# What whole-model mode adds.
FUNCTIONS = {
    **{name: _map(f"x.{name}()") for name in ("exp", "exp2", "expm1", "sin", "cos", "tanh")},
    **{name: _map(f"x.{name}()") for name in ("erf", "erfc", "sigmoid")},
    **{
        name: _map(f"x.{name}()", values="positive")
        for name in ("log", "log2", "log10", "log1p", "sqrt", "rsqrt")
    },
    "pow": _map("x.pow(y)", "y", values="positive"),
    "integer_power": _map("x.pow(3)"),
    **{name: _map(f"F.{name}(x)") for name in ("gelu", "silu", "softplus", "elu", "mish")},
    **{name: _map(f"F.{name}(x)") for name in ("hardsigmoid", "hardswish")},
    "gelu_tanh": _map("F.gelu(x, approximate='tanh')"),
    "log_sigmoid": _map("F.logsigmoid(x)"),
    "glu": dataclasses.replace(_map("F.glu(x, 1)"), families=("hidden", "decoding")),
}
ARITHMETIC = {
    "add": _map("x.add(y, alpha=0.1)", "y"),
    "add_row": _map("x.add(y[0], alpha=0.1)", "y"),
    "divide": _map("x / 3"),
    "addcmul": _map("x.addcmul(x, y, value=0.1)", "y"),
    "addcdiv": _map("y.addcdiv(y, x, value=0.1)", "y", values="positive"),
    "lerp": _map("x.lerp(y, 0.1)", "y"),
    "normalize": _map(f"F.batch_norm(x, {', '.join(_NORM_OPERANDS)})", *_NORM_OPERANDS),
}
MAP_GRADIENTS = {
    **{
        f"{name}_backward": _map_backward(name)
        for name in ("sigmoid", "tanh", "gelu", "silu", "mish", "hardsigmoid", "hardswish")
    },
    "gelu_tanh_backward": _map_backward("gelu", ", approximate='tanh'"),
    "softplus_backward": _map_backward("softplus", ", 1, 20"),
    "elu_backward": _map("torch.ops.aten.elu_backward.default(y, 1, 1, 1, False, x)", "y"),
}
MAPS = FUNCTIONS | ARITHMETIC | MAP_GRADIENTS

OPS = REDUCTIONS | LAYERS | PROGRAMS | MAPS
HEADLINE_OPS = ("sum", "max", "argmax", "var", "vector_norm", "logsumexp", "softmax", "log_softmax")
ONE_PASS_OPS = ("sum", "max", "argmax", "vector_norm")  # Of the headline ops.
SWEEP_OPS = ("sum", "argmax", "softmax")
