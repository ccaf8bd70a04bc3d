"""The list of reducers, from which both devices generate their kernels."""

# Names of the types in elements.h.
WIDE = ["float", "double"]
FLOATS = ["Float16", "BFloat16"] + WIDE
_WIDE_INTEGERS = ["int64_t", "uint64_t"]
_INTEGERS = ["int8_t", "uint8_t", "int16_t", "int32_t"] + _WIDE_INTEGERS

def reducer(template, header, cpu = WIDE, packed = [], wraps = False):
    """Describes a reducer. Types that have no kernel of their own are converted as they are read.

    Args:
      template: its class template.
      header: that defines it.
      cpu: the element types that have a CPU kernel. CUDA has one for each of their accumulators.
      packed: those that also have CUDA kernels which keep the elements packed in registers.
      wraps: whether its integer results wrap, so that one kernel can serve signed and unsigned.

    Returns:
      A struct of these.
    """
    return struct(template = template, header = header, cpu = cpu, packed = packed, wraps = wraps)

def _builtin(template, header, **kwargs):
    return reducer(template, "kernels/reducers/" + header, **kwargs)

# A family: {the catalog's name for a reducer: the reducer}. On the CPU a family is compiled as one,
# so that its reducers share the code of the passes that they have in common.
FAMILIES = {
    "extremes": {
        "abs_max": _builtin("AbsMax", "magnitudes.h", cpu = FLOATS),
        "all": _builtin("All", "truth.h", cpu = ["Bool"], packed = ["Bool"]),
        "any": _builtin("Any", "truth.h", cpu = ["Bool"], packed = ["Bool"]),
        "arg_max": _builtin("ArgMax", "arg_extreme.h", cpu = FLOATS + ["int32_t"] + _WIDE_INTEGERS, packed = FLOATS),
        "arg_min": _builtin("ArgMin", "arg_extreme.h", cpu = FLOATS + ["int32_t"] + _WIDE_INTEGERS, packed = FLOATS),
        "max": _builtin("Max", "extreme.h", cpu = FLOATS + ["Bool"] + _INTEGERS, packed = FLOATS),
        "min": _builtin("Min", "extreme.h", cpu = FLOATS + ["Bool"] + _INTEGERS, packed = FLOATS),
        "min_max": _builtin("MinMax", "extreme.h", cpu = FLOATS + _INTEGERS),
    },
    "gradients": {
        "dot": _builtin("Dot", "sum.h", cpu = FLOATS + ["int64_t"], wraps = True),
        "log_softmax_backward": _builtin("LogSoftmaxBackward", "softmax_backward.h", cpu = FLOATS),
        "norm_backward": _builtin("NormBackward", "normalize_backward.h", cpu = FLOATS),
        "norm_weight_backward": _builtin("NormWeightBackward", "normalize_backward.h", cpu = FLOATS),
        "softmax_backward": _builtin("SoftmaxBackward", "softmax_backward.h", cpu = FLOATS),
    },
    "logits": {
        "cross_entropy": _builtin("CrossEntropy", "cross_entropy.h", cpu = FLOATS, packed = ["BFloat16", "float"]),
        "cross_entropy_backward": _builtin("CrossEntropyBackward", "cross_entropy.h", cpu = FLOATS, packed = ["BFloat16", "float"]),
        "entropy": _builtin("Entropy", "entropy.h", cpu = ["BFloat16"] + WIDE),
        "entropy_backward": _builtin("EntropyBackward", "entropy.h"),
        "exp_sum": _builtin("ExpSum", "exp_sum.h", cpu = FLOATS, packed = FLOATS),
        "log_softmax": _builtin("LogSoftmax", "softmax.h", cpu = FLOATS, packed = FLOATS),
        "softmax": _builtin("Softmax", "softmax.h", cpu = FLOATS, packed = FLOATS),
    },
    "soft_targets": {
        "soft_cross_entropy": _builtin("SoftCrossEntropy", "soft_cross_entropy.h", cpu = ["BFloat16"] + WIDE),
        "soft_cross_entropy_backward": _builtin("SoftCrossEntropyBackward", "soft_cross_entropy.h", cpu = ["BFloat16"] + WIDE),
    },
    "others": {
        "abs_min": _builtin("AbsMin", "magnitudes.h"),
        "abs_sum": _builtin("AbsSum", "magnitudes.h", cpu = FLOATS),
        "distance": _builtin("Distance", "squares.h", cpu = FLOATS),
        "nan_arg_max": _builtin("NanArgMax", "skip_nan.h"),
        "nan_arg_min": _builtin("NanArgMin", "skip_nan.h"),
        "nan_max": _builtin("NanMax", "skip_nan.h"),
        "nan_mean": _builtin("NanMean", "skip_nan.h"),
        "nan_min": _builtin("NanMin", "skip_nan.h"),
        "nan_sum": _builtin("NanSum", "skip_nan.h", cpu = FLOATS),
        "nonzero_sum": _builtin("NonzeroSum", "magnitudes.h", cpu = FLOATS),
        "product": _builtin("Product", "product.h", cpu = WIDE + ["int64_t"], wraps = True),
    },
    "sums": {
        "mean": _builtin("Mean", "mean.h", cpu = FLOATS, packed = FLOATS),
        "norm": _builtin("Norm", "squares.h", cpu = FLOATS, packed = ["BFloat16", "float"]),
        "rms_norm": _builtin("RmsNorm", "normalize.h", cpu = FLOATS),
        "standardize": _builtin("Standardize", "normalize.h", cpu = FLOATS),
        "sum": _builtin("Sum", "sum.h", cpu = FLOATS + ["Bool", "uint8_t", "int32_t", "int64_t"], packed = FLOATS + ["Bool"], wraps = True),
        "variance": _builtin("Variance", "variance.h", cpu = FLOATS, packed = ["BFloat16", "float"]),
    },
}

def includes(reducers):
    """The lines that include these reducers."""
    return "".join({'#include "%s"\n' % each.header: None for each in reducers}.keys())
