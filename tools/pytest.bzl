"""Runs pytest under Bazel."""

_PACKAGE = "//backend/python:package"
_PYTHON = "@virtualenv//:python"

# How Hugging Face's clients find the hub and their cache.
_HUB_VARIABLES = [
    "HF_ENDPOINT",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_DISABLE_XET",
    "HF_HUB_DOWNLOAD_TIMEOUT",
    "HF_HUB_ETAG_TIMEOUT",
    "HF_HUB_OFFLINE",
    "HOME",
    "XDG_CACHE_HOME",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "ALL_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "all_proxy",
    "https_proxy",
    "no_proxy",
]

def pytest_test(name, srcs = [], data = [], args = [], tags = [], loads_models = False, **kwargs):
    """Runs the test files `srcs` in the development virtualenv, with treefold importable.

    Args:
      name: The test's name.
      srcs: The files for pytest to collect.
      data: What else they need, such as a conftest.py. Paths start at the workspace's root.
      args: Further arguments for pytest.
      tags: The test's tags.
      loads_models: Whether they load models from Hugging Face. Such a test is tagged `models`, and
        runs outside the sandbox, so that its downloads stay in the user's own cache.
      **kwargs: Any attribute of a test, such as `env` and `size`.
    """

    # buildifier: disable=native-sh-test
    native.sh_test(
        name = name,
        srcs = ["//tools:run_pytest.sh"],
        args = ["$(rootpath %s)" % label for label in [_PYTHON, _PACKAGE] + srcs] + args,
        data = [_PYTHON, _PACKAGE] + srcs + data,
        env_inherit = _HUB_VARIABLES if loads_models else [],
        tags = tags + (["models", "no-sandbox", "requires-network"] if loads_models else []),
        **kwargs
    )
