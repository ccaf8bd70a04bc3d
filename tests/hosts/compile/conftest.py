import sys
from pathlib import Path

import pytest
import torch


@pytest.fixture(scope="session", autouse=True)
def _inductor(tmp_path_factory):
    """An empty cache, the toolchain's compiler, and scalar C++, which compiles soonest."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))
        patch.setenv("CXX", str(Path(sys.base_prefix, "bin/g++")))
        patch.setenv("TORCHINDUCTOR_VEC_ISA_OK", "0")
        patch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
        patch.setenv("CI", "true")  # Makes Inductor refuse an operator that it has no plan for.
        yield


@pytest.fixture(autouse=True)
def _nothing_compiled_yet(_inductor):
    torch.manual_seed(0)
    torch.compiler.reset()
