"""Runs pytest under Bazel."""

_PACKAGE = "//backend/python:package"
_PYTHON = "@virtualenv//:python"

def pytest_test(name, srcs = [], data = [], args = [], **kwargs):
    """Runs the test files `srcs` in the development virtualenv, with treefold importable.

    Args:
      name: The test's name.
      srcs: The files for pytest to collect.
      data: What else they need, such as a conftest.py. Paths start at the workspace's root.
      args: Further arguments for pytest.
      **kwargs: Any attribute of a test, such as `tags` and `size`.
    """

    # buildifier: disable=native-sh-test
    native.sh_test(
        name = name,
        srcs = ["//tools:run_pytest.sh"],
        args = ["$(rootpath %s)" % label for label in [_PYTHON, _PACKAGE] + srcs] + args,
        data = [_PYTHON, _PACKAGE] + srcs + data,
        **kwargs
    )
