"""torch's own samples, with the plugin off and on."""

import pytest

pytest.importorskip("expecttest", reason="torch's table of inputs imports it")
pytest.importorskip("onnxscript", reason="torch.onnx.export needs it")

from test_differential import test_the_plugin_does_no_harm  # noqa: F401
