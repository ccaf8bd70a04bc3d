"""Compiler options for the code that every call runs."""

# Generic tuning clears and copies small structs with `rep`, whose start-up shows in a tiny call.
CALL_COPTS = select({
    "@platforms//cpu:x86_64": ["-mtune=znver3"],
    "//conditions:default": [],
})
