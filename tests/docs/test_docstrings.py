"""Each public module and function has an example. tests/hosts/distributed runs the sharded ones."""

import pkgutil

import pytest
from host_checks import DIRECT_OPS, public_functions, run_example
from ort_checks import save_small_model

import treefold.jax
import treefold.onnxruntime
import treefold.torch

MODULES = [treefold, treefold.jax, treefold.onnxruntime, treefold.torch]


@pytest.fixture(autouse=True)
def _fresh_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_small_model("model.onnx")
    threads = treefold.get_num_threads()
    yield
    treefold.set_num_threads(threads)
    treefold.torch.disable()
    treefold.jax.disable()


def test_no_public_module_is_left_out():
    names = {module.name for module in pkgutil.iter_modules(treefold.__path__)}
    # The benchmark is a command, and the last is the provider's library.
    others = {"distributed", "bench", "libtreefold_onnxruntime"}
    public = {f"treefold.{name}" for name in names - others if not name.startswith("_")}
    assert public == {module.__name__ for module in MODULES[1:]}


@pytest.mark.parametrize(
    ("module", "function"),
    [
        pytest.param(module, function, id=f"{module.__name__}.{function.__name__}")
        for module in MODULES
        for function in public_functions(module)
    ],
)
def test_example(module, function):
    names = run_example(module, {})  # It has the imports for the others.
    treefold.reset_stats()
    run_example(function, names)
    assert function.__name__ not in DIRECT_OPS or function.__name__ in treefold.stats()["served"]
