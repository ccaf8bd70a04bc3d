import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def device():
    """Where a test puts its tensors. gpu/conftest.py runs the same tests on CUDA."""
    return "cpu"
