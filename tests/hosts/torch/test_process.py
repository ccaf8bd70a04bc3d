"""The plugin in a fresh process, among other hosts."""

import pytest
from host_checks import run_python


@pytest.mark.parametrize(
    "modules",
    [
        "treefold treefold.torch jax onnxruntime",
        "onnxruntime jax torch treefold.torch",
    ],
)
def test_any_import_order_and_a_silent_exit(modules):
    program = """
        import ctypes, importlib, sys
        if "torch" in sys.argv:  # As some programs load their extensions.
            sys.setdlopenflags(sys.getdlopenflags() | ctypes.RTLD_GLOBAL)
        for name in sys.argv[1:]:
            importlib.import_module(name)
        import jax, numpy, onnxruntime, onnxruntime.datasets, torch, treefold.torch

        jax.config.update("jax_platforms", "cpu")
        treefold.torch.enable()
        model = onnxruntime.datasets.get_example("sigmoid.onnx")
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        (halves,) = session.run(None, {"x": numpy.zeros((3, 4, 5), "float32")})
        print(torch.tensor(halves).sum().item(), treefold.sum(jax.numpy.asarray(halves) * 2))
        print(torch.ones(1).norm(3).item(), treefold.stats()["served"])
    """
    result = run_python(program, *modules.split())
    assert (result.stderr, result.returncode) == ("", 0)
    assert result.stdout == "30.0 60.0\n1.0 {'sum': 2}\n"


def test_an_old_torch_gets_a_clear_message():
    program = """
        import sys, types
        sys.modules["torch"] = types.SimpleNamespace(__version__="2.9.1+cpu")
        import treefold.torch
    """
    message = "ImportError: treefold.torch needs torch 2.10 or later, and found 2.9.1+cpu"
    assert message in run_python(program).stderr


def test_a_missing_torch_is_named_with_its_version():
    program = "import sys; sys.modules['torch'] = None; import treefold.torch"
    assert "treefold.torch needs torch 2.10 or later" in run_python(program).stderr


def test_compiled_code_can_reach_the_stock_kernels():
    program = """
        import torch, treefold.torch
        treefold.torch.enable()

        @torch.compile(backend="eager")
        def totals(x):
            return x.sum(), x[:1].norm(3)

        print(totals(torch.ones(3)), treefold.stats()["served"], list(treefold.stats()["declined"]))
    """
    result = run_python(program)
    assert result.stdout == "(tensor(3.), tensor(1.)) {'sum': 1} ['vector_norm']\n", result.stderr


def test_scalar_arguments_on_a_torch_whose_abi_cannot_read_python_s_objects():
    program = """
        import torch, treefold._torch_plugin
        treefold._torch_plugin.python_kernel = lambda *_: None
        import treefold.torch
        treefold.torch.enable(strict=True, compile=False)
        x = torch.tensor([3.0, 4.0], requires_grad=True)
        x.norm().backward()
        print(x.grad, x.var(0).item(), x.detach().nanmean(), *treefold.stats()["served"])
        x.norm(dim=1)
    """
    result = run_python(program)
    assert result.stdout == "tensor([0.6000, 0.8000]) 0.5 tensor(3.5000) nanmean var vector_norm\n"
    assert "IndexError: Dimension out of range" in result.stderr
