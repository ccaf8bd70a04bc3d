"""The ops that reduce rows. schema.bzl describes each field."""

load(":schema.bzl", "COMPLEX", "FLOATS", "INFINITY", "INTEGERS", "WIDE_FLOATS", "coefficient", "data", "labels", "method", "per_row", "python_function", "reduce_op", "reducer")

_COMMON_INTEGERS = ["int8", "uint8", "int16", "int32", "int64", "uint64"]

# The reducers that several ops share.
_ARG_MAX = reducer("ArgMax", "arg_extreme.h", unit = "extremes", cpu = FLOATS + ["int32", "int64", "uint64"], cuda = FLOATS)
_ARG_MIN = reducer("ArgMin", "arg_extreme.h", unit = "extremes", cpu = FLOATS + ["int32", "int64", "uint64"], cuda = FLOATS)
_CROSS_ENTROPY_BACKWARD = reducer("CrossEntropyBackward", "cross_entropy.h", unit = "logits", cpu = FLOATS, cuda = ["bfloat16", "float32"])
_DISTANCE = reducer("Distance", "squares.h", unit = "rare", cpu = FLOATS)
_EXP_SUM = reducer("ExpSum", "exp_sum.h", unit = "logits", cpu = FLOATS, cuda = FLOATS)
_NORM = reducer("Norm", "squares.h", unit = "sums", cpu = FLOATS, cuda = ["bfloat16", "float32"])
_STANDARDIZE = reducer("Standardize", "normalize.h", unit = "sums", cpu = FLOATS)
_SUM = reducer("Sum", "sum.h", unit = "sums", cpu = FLOATS + ["bool", "uint8", "int32", "int64"], cuda = FLOATS + ["bool"], wraps = True)
_VARIANCE = reducer("Variance", "variance.h", unit = "sums", cpu = FLOATS, cuda = ["bfloat16", "float32"])

REDUCE_OPS = [
    # Sums and products
    reduce_op(
        name = "sum",
        summary = "The sum.",
        reducer = _SUM,
        dtypes = FLOATS + INTEGERS + COMPLEX,
        returns = "wide_integers",
        python = python_function(
            notes = "It is added pairwise along any axis. Bool and integers are summed in 64 bits, and wrap.",
            example = ("[[1.0, 2.0], [3.0, 4.0]], axis=0", "[4.0, 6.0]"),
        ),
    ),
    reduce_op(
        name = "mean",
        summary = "The sum over the count, with no overflow on the way.",
        reducer = reducer("Mean", "mean.h", unit = "sums", cpu = FLOATS, cuda = FLOATS),
        dtypes = FLOATS + COMPLEX,
        python = python_function(
            notes = "The mean of no elements is NaN.",
            example = ("[1.0, 2.0]", "1.5"),
        ),
    ),
    reduce_op(
        name = "prod",
        summary = "The product, with no overflow or underflow on the way.",
        reducer = reducer("Product", "product.h", unit = "rare", cpu = WIDE_FLOATS + ["int64"], wraps = True),
        dtypes = FLOATS + INTEGERS,
        returns = "wide_integers",
        python = python_function(example = ("[2.0**1000, 2.0**1000, 2.0**-999, 2.0**-999]", "4.0"), in_jax = False),
    ),
    reduce_op(
        name = "vecdot",
        summary = "The sum of x * y.",
        reducer = reducer("Dot", "sum.h", unit = "gradients", cpu = FLOATS + ["int64"], wraps = True),
        dtypes = FLOATS + INTEGERS,
        inputs = [data("x"), data("y")],
        python = python_function(
            notes = "`axis` is an axis of each array. The other axes broadcast, and the two dtypes are promoted.",
            example = ("[[1.0, 2.0], [3.0, 4.0]], [10, 1]", "[12.0, 34.0]"),
            input_names = ["x1", "x2"],
            axis = -1,
            pairs_vectors = True,
        ),
    ),

    # Extremes
    reduce_op(
        name = "max",
        summary = "The greatest element: NaN if there is one, and +0 over -0.",
        reducer = reducer("Max", "extreme.h", unit = "extremes", cpu = FLOATS + _COMMON_INTEGERS + ["bool"], cuda = FLOATS),
        rejects_empty_rows = True,
        dtypes = FLOATS + INTEGERS,
        python = python_function(
            notes = "No elements are a ValueError.",
            example = ("[[1.0, 4.0], [3.0, 2.0]], axis=1", "[4.0, 3.0]"),
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "min",
        summary = "The least element: NaN if there is one, and -0 under +0.",
        reducer = reducer("Min", "extreme.h", unit = "extremes", cpu = FLOATS + _COMMON_INTEGERS + ["bool"], cuda = FLOATS),
        rejects_empty_rows = True,
        dtypes = FLOATS + INTEGERS,
        python = python_function(
            notes = "No elements are a ValueError.",
            example = ("[[1.0, 4.0], [3.0, 2.0]], axis=1", "[1.0, 2.0]"),
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "minmax",
        summary = "min and max in one pass.",
        reducer = reducer("MinMax", "extreme.h", unit = "extremes", cpu = FLOATS + _COMMON_INTEGERS),
        rejects_empty_rows = True,
        dtypes = FLOATS + INTEGERS,
        outputs = ["minimum", "maximum"],
        python = python_function(example = ("[2.0, 1.0, 3.0]", "[1.0, 3.0]"), takes_dtype = False),
    ),
    reduce_op(
        name = "argmax",
        summary = "The index of the first NaN, or else of the first greatest element.",
        reducer = _ARG_MAX,
        rejects_empty_rows = True,
        dtypes = FLOATS + INTEGERS,
        outputs = ["index"],
        one_axis_or_all = True,
        python = python_function(
            notes = "With no axis, the index counts through the whole array in row-major order.",
            example = ("[1.0, 3.0, 3.0]", "1"),
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "argmin",
        summary = "The index of the first NaN, or else of the first least element.",
        reducer = _ARG_MIN,
        rejects_empty_rows = True,
        dtypes = FLOATS + INTEGERS,
        outputs = ["index"],
        one_axis_or_all = True,
        python = python_function(
            notes = "With no axis, the index counts through the whole array in row-major order.",
            example = ("[3.0, 1.0, 1.0]", "1"),
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "max_with_index",
        summary = "max and argmax in one pass.",
        reducer = _ARG_MAX,
        rejects_empty_rows = True,
        dtypes = FLOATS + INTEGERS,
        outputs = ["value", "index"],
        one_axis_or_all = True,
        python = python_function(example = ("[1.0, 3.0, 2.0]", "[3.0, 1]"), takes_dtype = False),
    ),
    reduce_op(
        name = "min_with_index",
        summary = "min and argmin in one pass.",
        reducer = _ARG_MIN,
        rejects_empty_rows = True,
        dtypes = FLOATS + INTEGERS,
        outputs = ["value", "index"],
        one_axis_or_all = True,
        python = python_function(example = ("[3.0, 1.0, 2.0]", "[1.0, 1]"), takes_dtype = False),
    ),

    # Truth
    reduce_op(
        name = "any",
        summary = "Whether any element is not zero.",
        reducer = reducer("Any", "truth.h", unit = "extremes", cpu = ["bool"], cuda = ["bool"]),
        reads_as_bool = True,
        dtypes = FLOATS + INTEGERS,
        returns = "bool",
        python = python_function(
            notes = "NaN is not zero, and -0 is.",
            example = ("[[0, 0], [0, 7]], axis=1", "[False, True]"),
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "all",
        summary = "Whether no element is zero.",
        reducer = reducer("All", "truth.h", unit = "extremes", cpu = ["bool"], cuda = ["bool"]),
        reads_as_bool = True,
        dtypes = FLOATS + INTEGERS,
        returns = "bool",
        python = python_function(
            notes = "NaN is not zero, and -0 is.",
            example = ("[[1, 0], [1, 7]], axis=1", "[False, True]"),
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "count_nonzero",
        summary = "How many elements are not zero.",
        reducer = _SUM,
        reads_as_bool = True,
        dtypes = FLOATS + INTEGERS,
        returns = "int64",
        python = python_function(example = ('[0.0, -0.0, 2.5, float("nan")]', "2"), takes_dtype = False),
    ),

    # Skipping NaN
    reduce_op(
        name = "nansum",
        summary = "The sum, with 0 for each NaN.",
        reducer = reducer("NanSum", "skip_nan.h", unit = "rare", cpu = FLOATS),
        python = python_function(example = ('[1.0, float("nan"), 2.0]', "3.0"), for_integers = "sum"),
    ),
    reduce_op(
        name = "nanmean",
        summary = "The mean of the elements that are not NaN.",
        reducer = reducer("NanMean", "skip_nan.h", unit = "rare"),
        python = python_function(example = ('[1.0, float("nan"), 2.0]', "1.5")),
    ),
    reduce_op(
        name = "nanmax",
        summary = "The greatest element that is not NaN, or else NaN.",
        reducer = reducer("NanMax", "skip_nan.h", unit = "rare"),
        rejects_empty_rows = True,
        python = python_function(
            notes = "No elements are a ValueError.",
            example = ('[1.0, float("nan"), 2.0]', "2.0"),
            for_integers = "max",
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "nanmin",
        summary = "The least element that is not NaN, or else NaN.",
        reducer = reducer("NanMin", "skip_nan.h", unit = "rare"),
        rejects_empty_rows = True,
        python = python_function(
            notes = "No elements are a ValueError.",
            example = ('[1.0, float("nan"), 2.0]', "1.0"),
            for_integers = "min",
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "nanargmax",
        summary = "The index of the first greatest element that is not NaN, or else -1.",
        reducer = reducer("NanArgMax", "skip_nan.h", unit = "rare"),
        rejects_empty_rows = True,
        outputs = ["index"],
        one_axis_or_all = True,
        python = python_function(
            notes = "A direct call raises ValueError for -1, except for torch and CuPy on CUDA, where it does not wait.",
            example = ('[1.0, float("nan"), 2.0]', "2"),
            for_integers = "argmax",
            rejects_all_nan = True,
            takes_dtype = False,
        ),
    ),
    reduce_op(
        name = "nanargmin",
        summary = "The index of the first least element that is not NaN, or else -1.",
        reducer = reducer("NanArgMin", "skip_nan.h", unit = "rare"),
        rejects_empty_rows = True,
        outputs = ["index"],
        one_axis_or_all = True,
        python = python_function(
            notes = "A direct call raises ValueError for -1, except for torch and CuPy on CUDA, where it does not wait.",
            example = ('[float("nan"), 1.0, 2.0]', "1"),
            for_integers = "argmin",
            rejects_all_nan = True,
            takes_dtype = False,
        ),
    ),

    # Spread and size
    reduce_op(
        name = "var",
        summary = "The sum of squared deviations from the mean, over n - correction.",
        reducer = _VARIANCE,
        attributes = {"correction": 0.0},
        outputs = ["variance"],
        python = python_function(
            notes = "A large mean costs no accuracy. `correction=1` gives the sample variance.",
            example = ("[1e6 + 1, 1e6 + 3], correction=1", "2.0"),
        ),
    ),
    reduce_op(
        name = "std",
        summary = "The square root of var, with no overflow or underflow on the way.",
        reducer = _VARIANCE,
        attributes = {"correction": 0.0},
        outputs = ["deviation"],
        python = python_function(
            notes = "Its derivative is 0 for a constant row.",
            example = ("[-3.0, 3.0]", "3.0"),
        ),
    ),
    reduce_op(
        name = "var_mean",
        summary = "var and mean together.",
        reducer = _VARIANCE,
        attributes = {"correction": 0.0},
        outputs = ["variance", "mean"],
        python = python_function(example = ("[1.0, 3.0]", "[1.0, 2.0]")),
    ),
    reduce_op(
        name = "std_mean",
        summary = "std and mean together.",
        reducer = _VARIANCE,
        attributes = {"correction": 0.0},
        outputs = ["deviation", "mean"],
        python = None,
    ),
    reduce_op(
        name = "vector_norm",
        summary = "The norm of order 0, 1, 2, inf or -inf, with no overflow or underflow on the way.",
        methods = [
            method(reducer("NonzeroSum", "magnitudes.h", unit = "rare", cpu = FLOATS), when = 0),
            method(reducer("AbsSum", "magnitudes.h", unit = "rare", cpu = FLOATS), when = 1),
            method(_NORM, when = 2),
            method(reducer("AbsMax", "magnitudes.h", unit = "extremes", cpu = FLOATS), when = INFINITY),
            method(reducer("AbsMin", "magnitudes.h", unit = "rare"), when = -INFINITY, rejects_empty_rows = True),
        ],
        attributes = {"ord": 2.0},
        python = python_function(
            notes = "Order 2 is the Euclidean length, 1 the sum of the magnitudes, inf and -inf the greatest and the least of them, and 0 how many are not zero. Its derivative is 0 for a row of zeros.",
            example = ("[3.0, -4.0]", "5.0"),
        ),
    ),
    reduce_op(
        name = "sum_of_squares",
        summary = "The sum of x * x.",
        reducer = _NORM,
        outputs = ["sum"],
        python = None,
    ),
    reduce_op(
        name = "sum_squared_error",
        summary = "The sum of (x - y)^2.",
        reducer = _DISTANCE,
        inputs = [data("x"), data("y")],
        outputs = ["sum"],
        python = None,
    ),
    reduce_op(
        name = "mean_squared_error",
        summary = "The mean of (x - y)^2, with no overflow on the way.",
        reducer = _DISTANCE,
        inputs = [data("x"), data("y")],
        outputs = ["mean"],
        python = None,
    ),

    # Logits
    reduce_op(
        name = "sum_exp",
        summary = "The maximum M, and the sum of exp(x - M).",
        reducer = _EXP_SUM,
        outputs = ["maximum", "scaled_sum"],
        python = python_function(example = ("[1000.0, 1000.0]", "[1000.0, 2.0]")),
    ),
    reduce_op(
        name = "logsumexp",
        summary = "The logarithm of the sum of exp(x).",
        reducer = _EXP_SUM,
        python = python_function(
            notes = "Nothing overflows on the way, and -inf is a mask.",
            example = ('[1000.0, float("-inf")]', "1000.0"),
        ),
    ),
    reduce_op(
        name = "softmax",
        summary = "exp(x) over its sum.",
        reducer = reducer("Softmax", "softmax.h", unit = "logits", cpu = FLOATS, cuda = FLOATS),
        outputs = ["elements"],
        python = python_function(
            notes = "No axis means the whole array, as in SciPy and unlike in `jax.nn`.",
            example = ('[[0.0, 0.0], [5.0, float("-inf")]], axis=-1', "[[0.5, 0.5], [1.0, 0.0]]"),
        ),
    ),
    reduce_op(
        name = "log_softmax",
        summary = "x minus its logsumexp.",
        reducer = reducer("LogSoftmax", "softmax.h", unit = "logits", cpu = FLOATS, cuda = FLOATS),
        outputs = ["elements"],
        python = python_function(
            notes = "No axis means the whole array, as in SciPy and unlike in `jax.nn`.",
            example = ('[5.0, float("-inf")]', "[0.0, -inf]"),
        ),
    ),
    reduce_op(
        name = "entropy",
        summary = "The entropy of softmax(x), in nats.",
        reducer = reducer("Entropy", "entropy.h", unit = "logits", cpu = WIDE_FLOATS + ["bfloat16"]),
        returns = "accumulator",
        python = python_function(
            notes = "It makes no array of the probabilities. 16-bit logits give float32.",
            example = ('[7.0, float("-inf")]', "0.0"),
            input_names = ["logits"],
            axis = -1,
        ),
    ),
    reduce_op(
        name = "cross_entropy",
        summary = "Minus the log_softmax at each row's label; 0 where that is ignore_index.",
        reducer = reducer("CrossEntropy", "cross_entropy.h", unit = "logits", cpu = FLOATS, cuda = ["bfloat16", "float32"]),
        inputs = [data("x"), labels("labels")],
        attributes = {"ignore_index": -100},
        returns = "accumulator",
        one_axis_or_all = True,
        python = python_function(
            notes = "`labels` are integers, in the shape of `logits` without `axis`. An ignored label does not count towards the mean. Any other that is out of range is an IndexError in a direct call on the CPU, and elsewhere a loss of NaN. 16-bit logits give float32.",
            example = ('[[0.0, 800.0], [1.0, 9.0]], [0, -100], reduction="none"', "[800.0, 0.0]"),
            input_names = ["logits", "labels"],
            axis = -1,
        ),
    ),

    # Label smoothing by e is a target of e / n, with a label_mass of (1 - e) * weight[label].
    reduce_op(
        name = "soft_cross_entropy",
        summary = "Minus the sum of log_softmax(x) * q, where q is target * weight, plus label_mass at the label.",
        reducer = reducer("SoftCrossEntropy", "soft_cross_entropy.h", cpu = WIDE_FLOATS + ["bfloat16"]),
        inputs = [
            data("x"),
            coefficient("target"),
            coefficient("weight", if_absent = 1),
            labels("labels", if_absent = 0),
            per_row("label_mass", if_absent = 0),
        ],
        attributes = {"ignore_index": -100},
        returns = "accumulator",
        one_axis_or_all = True,
        python = None,
    ),

    # Normalisation
    reduce_op(
        name = "layer_norm",
        summary = "(x - mean) / sqrt(var + eps) * weight + bias.",
        reducer = _STANDARDIZE,
        inputs = [
            data("x"),
            coefficient("weight", if_absent = 1),
            coefficient("bias", if_absent = -0.0),
        ],
        attributes = {"eps": 1e-5},
        outputs = ["elements", "mean", "inverse_deviation", "variance"],
        returns = "accumulator",
        python = python_function(
            notes = "The inputs broadcast together, so with other axes this is group, instance or batch norm. A large mean costs no accuracy, and nothing overflows on the way.",
            example = ("[1.0, 3.0], bias=10, eps=0", "[9.0, 11.0]"),
            axis = -1,
        ),
    ),
    reduce_op(
        name = "group_norm",
        summary = "layer_norm, counted under this name.",
        reducer = _STANDARDIZE,
        inputs = [
            data("x"),
            coefficient("weight", if_absent = 1),
            coefficient("bias", if_absent = -0.0),
        ],
        attributes = {"eps": 1e-5},
        outputs = ["elements", "mean", "inverse_deviation", "variance"],
        returns = "accumulator",
        python = None,
    ),
    reduce_op(
        name = "batch_norm",
        summary = "layer_norm, counted under this name.",
        reducer = _STANDARDIZE,
        inputs = [
            data("x"),
            coefficient("weight", if_absent = 1),
            coefficient("bias", if_absent = -0.0),
        ],
        attributes = {"eps": 1e-5},
        outputs = ["elements", "mean", "inverse_deviation", "variance"],
        returns = "accumulator",
        python = None,
    ),
    reduce_op(
        name = "rms_norm",
        summary = "x / sqrt(mean(x * x) + eps) * weight.",
        reducer = reducer("RmsNorm", "normalize.h", unit = "sums", cpu = FLOATS),
        inputs = [data("x"), coefficient("weight", if_absent = 1)],
        attributes = {"eps": 1e-5},
        outputs = ["elements", "inverse_deviation"],
        returns = "accumulator",
        python = python_function(
            notes = "The inputs broadcast together. Nothing overflows on the way.",
            example = ("[2.0, -2.0], [1, 3], eps=0", "[1.0, -3.0]"),
            axis = -1,
        ),
    ),

    # Gradients. `gradient` is that of the forward op's first output.
    reduce_op(
        name = "softmax_backward",
        summary = "The gradient of softmax's input, from its output y.",
        reducer = reducer("SoftmaxBackward", "softmax_backward.h", unit = "gradients", cpu = FLOATS),
        inputs = [data("gradient"), data("y")],
        outputs = ["elements"],
    ),
    reduce_op(
        name = "log_softmax_backward",
        summary = "The gradient of log_softmax's input, from its output y.",
        reducer = reducer("LogSoftmaxBackward", "softmax_backward.h", unit = "gradients", cpu = FLOATS),
        inputs = [data("gradient"), data("y")],
        outputs = ["elements"],
    ),
    reduce_op(
        name = "logsumexp_backward",
        summary = "The gradient of logsumexp's input.",
        reducer = _CROSS_ENTROPY_BACKWARD,
        inputs = [data("x"), per_row("gradient", if_absent = 1)],
        outputs = ["elements"],
    ),
    reduce_op(
        name = "entropy_backward",
        summary = "The gradient of entropy's input.",
        reducer = reducer("EntropyBackward", "entropy.h", unit = "logits"),
        inputs = [data("x"), per_row("gradient")],
        outputs = ["elements"],
    ),
    reduce_op(
        name = "cross_entropy_backward",
        summary = "The gradient of cross_entropy's logits.",
        reducer = _CROSS_ENTROPY_BACKWARD,
        inputs = [data("x"), labels("labels"), per_row("gradient")],
        attributes = {"ignore_index": -100},
        outputs = ["elements"],
        one_axis_or_all = True,
    ),
    reduce_op(
        name = "soft_cross_entropy_backward",
        summary = "The gradient of soft_cross_entropy's logits.",
        reducer = reducer("SoftCrossEntropyBackward", "soft_cross_entropy.h", cpu = WIDE_FLOATS + ["bfloat16"]),
        inputs = [
            data("x"),
            coefficient("target"),
            coefficient("weight", if_absent = 1),
            labels("labels", if_absent = 0),
            per_row("label_mass", if_absent = 0),
            per_row("gradient", if_absent = 1),
        ],
        attributes = {"ignore_index": -100},
        outputs = ["elements"],
        one_axis_or_all = True,
    ),

    # With z = (x - mean) * inverse_deviation, its VALUE is the sum of gradient * weight * z, and its
    # SUM that of gradient * weight. A weight that is constant along each row, as batch_norm's is,
    # can be passed as `gain`: those two are then the gradients of the weight and the bias.
    reduce_op(
        name = "norm_backward",
        summary = "The gradient of a normalisation's input; centered is 0 for rms_norm.",
        reducer = reducer("NormBackward", "normalize_backward.h", unit = "gradients", cpu = FLOATS),
        inputs = [
            data("gradient"),
            data("x"),
            coefficient("weight", if_absent = 1),
            per_row("inverse_deviation"),
            per_row("mean", if_absent = 0),
            per_row("gain", if_absent = 1),
        ],
        attributes = {"centered": True},
        outputs = ["elements", "value", "sum"],
        returns = "accumulator",
    ),
    reduce_op(
        name = "norm_weight_backward",
        summary = "The gradients of a normalisation's weight and bias, summed over the axes.",
        reducer = reducer("NormWeightBackward", "normalize_backward.h", unit = "gradients", cpu = FLOATS),
        inputs = [
            data("gradient"),
            data("x"),
            coefficient("inverse_deviation"),
            coefficient("mean", if_absent = 0),
        ],
        outputs = ["value", "sum"],
    ),
]
