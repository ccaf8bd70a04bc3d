"""The element-wise ops. schema.bzl describes each field."""

load(":schema.bzl", "FLOATS", "map_op")

MAP_OPS = [
    # Arithmetic
    map_op(
        name = "add",
        summary = "x + alpha * y, rounded once.",
        function = "Add",
        header = "arithmetic.h",
        inputs = ["x", "y"],
        attributes = {"alpha": 1.0},
        outputs = ["sum"],
        dtypes = FLOATS,
        tuned = ["float16", "bfloat16"],
        ulp = 0.5,
        cost = 1,
    ),
    map_op(
        name = "multiply",
        summary = "x * y.",
        function = "Multiply",
        header = "arithmetic.h",
        inputs = ["x", "y"],
        outputs = ["product"],
        dtypes = FLOATS,
        ulp = 0.5,
        cost = 1,
    ),
    map_op(
        name = "divide",
        summary = "x / y. A divisor that is one number is not turned into its reciprocal.",
        function = "Divide",
        header = "arithmetic.h",
        inputs = ["x", "y"],
        outputs = ["quotient"],
        dtypes = FLOATS,
        ulp = 0.5,
        cost = 2,
    ),

    # Roots and powers
    map_op(
        name = "sqrt",
        summary = "The square root.",
        function = "Sqrt",
        header = "powers.h",
        ulp = 0.5,
        cost = 3,
    ),
]
