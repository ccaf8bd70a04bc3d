"""The example's row of the catalog."""

load("//ops/catalog:schema.bzl", "reduce_op", "reducer")

EXAMPLE_OPS = [
    reduce_op(
        name = "mean_deviation",
        summary = "The mean distance from the mean.",
        reducer = reducer("MeanDeviation", "examples/new_reducer/mean_deviation.h"),
    ),
]
