"""Compiles text protos of ops to the constant table behind Catalog()."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def op_catalog(name, srcs, **kwargs):
    """A library that defines Catalog() as the ops of `srcs`, which are checked at build time."""
    native.genrule(
        name = name + "_source",
        srcs = srcs,
        outs = [name + "_table.cc"],
        cmd = "cat $(SRCS) | $(execpath //ops:catalog_compiler) > $@",
        tools = ["//ops:catalog_compiler"],
    )
    cc_library(name = name, srcs = [name + "_table.cc"], deps = ["//ops:types"], alwayslink = True, **kwargs)
