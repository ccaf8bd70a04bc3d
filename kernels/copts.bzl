"""Compiler options for the code that every call runs."""

# GCC clears a small struct with `rep stos`, whose start-up shows in a tiny call.
CALL_COPTS = select({
    "@platforms//cpu:x86_64": ["-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign"],
    "//conditions:default": [],
})
