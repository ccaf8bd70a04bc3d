"""The whole catalog."""

load(":map.bzl", "MAP_OPS")
load(":reduce.bzl", "REDUCE_OPS")

OPS = REDUCE_OPS + MAP_OPS
