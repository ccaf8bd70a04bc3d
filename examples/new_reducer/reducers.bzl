"""The example's list of reducers."""

load("//kernels/reducers:reducers.bzl", "reducer")

REDUCERS = {"mean_deviation": reducer("MeanDeviation", "examples/new_reducer/mean_deviation.h")}
