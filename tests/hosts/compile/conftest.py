import pytest
import torch
from host_checks import inductor_environment


@pytest.fixture(scope="session", autouse=True)
def _inductor(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in inductor_environment(tmp_path_factory.mktemp("inductor")).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True)
def _nothing_compiled_yet(_inductor):
    torch.manual_seed(0)
    torch.compiler.reset()
