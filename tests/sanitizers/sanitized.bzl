"""Runs a test that is built with sanitizers."""

load("//third_party/toolchains:built_for.bzl", "built_for")

_SUPPRESSIONS = "//tests/sanitizers:highway.supp"

# The toolchain's addr2line, on PATH, gives a report its file names and lines.
_COMMON = "allow_addr2line=1:halt_on_error=1"

_OPTIONS = {
    "ASAN_OPTIONS": _COMMON,
    "TSAN_OPTIONS": _COMMON + ":die_after_fork=0",  # The pool starts threads in a child.
    "UBSAN_OPTIONS": _COMMON + ":print_stacktrace=1:suppressions=$(rootpath %s)" % _SUPPRESSIONS,
}

def sanitized_test(name, sanitizer, program, env = {}, **kwargs):
    """Declares a test that runs `program`.

    Args:
      name: the test's.
      sanitizer: a key of SANITIZERS in //third_party/toolchains:compilers.bzl.
      program: a cc_test or cc_binary.
      env: further environment variables.
      **kwargs: for sh_test.
    """
    built_for(name = name + "_program", testonly = True, target = program, variant = sanitizer)

    # buildifier: disable=native-sh-test
    native.sh_test(
        name = name,
        srcs = [name + "_program"],
        data = [_SUPPRESSIONS],
        env = _OPTIONS | env,
        env_inherit = ["PATH"],
        **kwargs
    )

def sanitized_suite(name, shards, env = {}):
    """Declares a suite of sanitized tests, which is not among //... since it takes long to build.

    Args:
      name: the suite's, and the sanitizer's.
      shards: {a cc_test: how many shards it is cut into}.
      env: further environment variables.
    """
    names = {test: "%s_%s" % (name, Label(test).name) for test in shards}
    for test, count in shards.items():
        sanitized_test(
            name = names[test],
            sanitizer = name,
            program = test,
            env = env,
            shard_count = count,
            tags = ["manual"],
            timeout = "eternal",
        )
    native.test_suite(name = name, tests = names.values(), tags = ["manual"])
