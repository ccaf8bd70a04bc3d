"""torch's own reference inputs and error inputs."""

import pytest

pytest.importorskip("expecttest", reason="torch's table of inputs imports it")

from test_opinfo import *  # noqa: F403
