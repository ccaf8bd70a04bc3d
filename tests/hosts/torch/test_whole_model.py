"""The element-wise operators of whole-model mode, against stock's conventions."""

import concurrent.futures
import functools
import itertools
import random

import pytest
import torch
import torch.nn.functional as F
from host_checks import assert_same_bits, run_python, served
from torch_checks import (
    assert_agrees_with_stock,
    assert_raises_as_stock,
    leaf,
    outcome_of,
    plugin_serves,
    to_numpy,
    with_gradients,
)

import treefold.torch
from treefold import _torch_plugin
from treefold._torch_plugin import Mode

aten = torch.ops.aten
agrees = functools.partial(assert_agrees_with_stock, whole_model=True)
raises_as_stock = functools.partial(assert_raises_as_stock, whole_model=True)
serves = functools.partial(plugin_serves, whole_model=True)

OVERLOADS = sorted(_torch_plugin.stock_operators(Mode.WHOLE_MODEL))
# The op that serves each, where it has another name.
OP_OF = {"sub": "add", "div": "divide", "log_sigmoid_forward": "log_sigmoid"}


def positive(device, shape=(3, 4), dtype="float32", seed=0):
    return leaf(device, shape, dtype, seed).detach().abs() / 4 + 0.25


def call_of(overload, device, dtype):
    """A function that calls the overload on new tensors."""
    name, _, variant = overload.partition(".")
    operator = getattr(getattr(aten, name), variant or "default")
    parameters = operator._schema.arguments

    def argument(seed, parameter):
        if parameter.is_out:
            return positive(device, (0,), dtype)
        if name.startswith("div") and parameter.name == "other":
            return positive(device, (), dtype)
        if parameter.name == "buffer":
            return aten.log_sigmoid_forward(positive(device, dtype=dtype, seed=1))[1]
        if parameter.name == "grad_output" and name == "glu_backward":
            return positive(device, (3, 2), dtype)
        others = {"number": 0.75, "int": -1, "str": "none", "bool": False}
        return others.get(str(parameter.type), positive(device, dtype=dtype, seed=seed))

    def call():
        arguments = {p.name: argument(i, p) for i, p in enumerate(parameters)}
        positional = [arguments.pop(p.name) for p in parameters if not p.kwarg_only]
        return operator(*positional, **arguments)

    return call


@pytest.mark.parametrize("overload", OVERLOADS)
def test_each_overload_serves_narrow_floats_and_leaves_float64(overload, device):
    name = overload.partition(".")[0].removesuffix("_")
    agrees(OP_OF.get(name, name), call_of(overload, device, "float32"))
    agrees(OP_OF.get(name, name), call_of(overload, device, "bfloat16"))
    call = call_of(overload, device, "float64")
    expected = call()
    with serves():
        assert_same_bits(to_numpy(call()), to_numpy(expected))
        assert treefold.stats()["served"] == {}


def test_the_default_mode_registers_none_of_them():
    def kernels():
        return [torch._C._dispatch_dump(f"aten::{overload}") for overload in OVERLOADS]

    expected = kernels()
    with treefold.torch.enabled():
        assert kernels() == expected
        with treefold.torch.enabled(whole_model=True):
            assert all(map(str.__ne__, kernels(), expected))
        assert kernels() == expected


def test_beside_another_thread_the_default_mode_hands_them_to_stock(device):
    x = positive(device)

    def calls():
        return x.exp(), x / 3, x.add(2, alpha=3), x.half() + 0.1, x.pow(2), 2**x, x.long() / 2

    expected = calls()
    with concurrent.futures.ThreadPoolExecutor(1) as pool, treefold.torch.enabled(strict=True):
        with serves("exp"):
            pool.submit(calls).result()
        with served():
            assert_same_bits(to_numpy(calls()), to_numpy(expected))
            assert treefold.stats()["served"] == {}
    treefold.torch.disable()  # Takes the kernels out, now that the thread has ended.


COMPOSED = {
    "selu": (F.selu, "elu", "elu_backward"),
    "celu": (lambda x: F.celu(x, 0.5), "elu", "elu_backward"),
    "elu in place": (lambda x: F.elu(x * 1, inplace=True), "elu", "elu_backward_from_result"),
    "tanh gelu": (lambda x: F.gelu(x, approximate="tanh"), "gelu_tanh", "gelu_tanh_backward"),
    "log_sigmoid": (F.logsigmoid, "log_sigmoid", "log_sigmoid_backward"),
    "glu": (lambda x: F.glu(x.T, 0), "glu", "glu_backward"),
    "rsub": (lambda x: torch.rsub(x, 2, alpha=3), "add"),
    "square": (torch.square, "integer_power"),
    "inverse cube": (lambda x: x**-3, "integer_power"),
    "root": (lambda x: x.abs() ** 0.5, "sqrt", "rsqrt"),
    "fifth power": (lambda x: x**5, "pow", "integer_power"),
    "power of ten": (lambda x: 10**x, "pow"),
}


@pytest.mark.parametrize("name", COMPOSED)
def test_other_spellings_and_their_gradients(name, device):
    function, *ops = COMPOSED[name]
    agrees(tuple(ops), lambda: with_gradients(function, leaf(device, (3, 4), "float32")))


def test_stock_can_take_the_gradient_of_a_served_log_sigmoid(device):
    x = leaf(device, (3, 4), "float32")
    with serves("log_sigmoid"):
        y = F.logsigmoid(x.T)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x)[0], torch.sigmoid(-x.detach()))


def test_exact_operations_stay_with_stock(device):
    x, y = positive(device), positive(device, (4,), "bfloat16")

    def calls():
        z = x.clone().add_(y).sub_(1.5).div_(y)
        return x + y, y - y, 1 - x, x + 2, x / y, torch.div(x, x, out=x.new_empty(0)), z

    expected = calls()
    with serves():
        assert_same_bits(to_numpy(calls()), to_numpy(expected))
        assert treefold.stats()["served"] == {}


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_long_exact_addition_is_served_with_stock_s_bits(dtype):
    x, y = leaf("cpu", (1025, 1024), dtype).detach(), leaf("cpu", (1024,), dtype, 1).detach()
    expected = x + y, y - x
    with serves():
        assert_same_bits(to_numpy((x + y, y - x)), to_numpy(expected))
        assert treefold.stats()["served"] == {"add": 2}


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_long_addition_of_integers_has_the_bits_of_a_short_one(dtype):
    x, y = leaf("cpu", (1025, 1024), dtype).detach(), torch.arange(3001, 4025)
    with serves():
        assert_same_bits(to_numpy(((x + y)[:8], (y - x)[:8])), to_numpy((x[:8] + y, y - x[:8])))


def test_a_number_is_not_rounded_to_16_bits(device):
    x = positive(device, (999,), "bfloat16")
    expected = (x.float() + 0.3).bfloat16(), (x.float() / 0.3).bfloat16()
    with serves("add", "divide"):
        assert_same_bits(to_numpy((x + 0.3, x / 0.3)), to_numpy(expected))


def test_zeros_of_either_sign_are_different_numbers(device):
    x = torch.tensor([-0.0], device=device)
    with serves():
        assert [(x + zero).signbit().item() for zero in (0.0, -0.0)] == [False, True]


DTYPES = [torch.bool, torch.uint8, torch.int64, torch.float16, torch.bfloat16, torch.float32]
DTYPES += [torch.float64, torch.complex64]
BINARY = {
    "add": torch.add,
    "add with an integer": functools.partial(torch.add, alpha=2),
    "sub with a float": functools.partial(torch.sub, alpha=0.5),
    "sub": torch.sub,
    "add_": lambda x, y: x.clone().add_(y, alpha=2),
    "div": torch.div,
    "div_": lambda x, y: x.clone().div_(y),
    "pow": torch.pow,
    "pow_": lambda x, y: x.clone().pow_(y),
    "addcmul": lambda x, y: torch.addcmul(x, x, y, value=2),
    "addcdiv": lambda x, y: torch.addcdiv(x, x, y),
    "lerp": lambda x, y: torch.lerp(x, x, y),
    "sigmoid_backward": aten.sigmoid_backward,
    "exp to out": lambda x, y: torch.exp(x, out=y.clone()),
    "silu to out": lambda x, y: aten.silu(x, out=y.clone()),
    "pow to out": lambda x, y: torch.pow(x, 1.5, out=y.clone()),
    "pow of a number to out": lambda x, y: torch.pow(1.5, x, out=y.clone()),
    "lerp to out": lambda x, y: torch.lerp(x, x, 0.5, out=y.clone()),
}


@pytest.mark.filterwarnings("ignore:An output with one or more|ComplexHalf")
@pytest.mark.parametrize("default", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("name", BINARY)
def test_type_promotion(name, default, device):
    operands = [True, 3, 1.5, 2j]
    for dtype in DTYPES:
        operands += [torch.full((2,), 2, device=device).to(dtype), torch.tensor(3).to(dtype)]
    calls = [
        functools.partial(BINARY[name], *pair) for pair in itertools.product(operands, repeat=2)
    ]
    torch.set_default_dtype(default)
    try:
        expectations = list(map(outcome_of, calls))
        with serves():
            outcomes = list(map(outcome_of, calls))
    finally:
        torch.set_default_dtype(torch.float32)
    for call, actual, expected in zip(calls, outcomes, expectations, strict=True):
        if isinstance(expected, Exception) or isinstance(actual, Exception):
            assert repr(actual) == repr(expected), call.args
        else:
            torch.testing.assert_close(actual, expected, msg=str(call.args))


def random_view(generator, shape, device):
    """Permuted, and perhaps sliced, expanded or with fewer axes. It broadcasts to `shape`."""
    shape = [size if generator.random() < 0.85 else 1 for size in shape]
    shape = shape[generator.choice([0, 0, 0, 1, len(shape)]) :]
    order = generator.sample(range(len(shape)), len(shape))
    step = generator.choice([1, 1, 2])
    x = torch.empty_permuted([size * step for size in shape], order, device=device).fill_(0.5)
    x = x[(slice(None, None, step),) * len(shape)]
    return x[:1].expand(shape) if shape and generator.random() < 0.1 else x


STRIDED = {
    "exp": lambda x, y, z: x.exp(),
    "hardswish": lambda x, y, z: F.hardswish(x),
    "log_sigmoid": lambda x, y, z: F.logsigmoid(x),
    "pow": lambda x, y, z: 2**x,
    "integer_power": lambda x, y, z: x**2,
    "add": lambda x, y, z: torch.add(x, y, alpha=2, out=x.new_empty(0)),
    "divide": lambda x, y, z: x / 2,
    "lerp": lambda x, y, z: x.lerp(y, 0.5),
    "addcmul": torch.addcmul,
    "tanh_backward": lambda x, y, z: aten.tanh_backward(x, y),
}


@pytest.mark.parametrize("op", STRIDED)
def test_results_have_stock_s_strides(op, device):
    generator, cases = random.Random(0), []
    for _ in range(300):
        shape = generator.choices([1, 2, 3], k=generator.randint(1, 5))
        cases.append([random_view(generator, shape, device) for _ in range(3)])
    cases += [[views[0]] * 3 for views in cases]
    expected = [STRIDED[op](*views) for views in cases]
    with serves(op):
        actual = [STRIDED[op](*views) for views in cases]
    assert [x.stride() for x in actual] == [x.stride() for x in expected]
    torch.testing.assert_close(actual, expected)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_bits_do_not_depend_on_the_layout_or_the_batch(dtype, device):
    x = leaf(device, (67, 33), dtype).detach()
    for function in (torch.sigmoid, F.silu, F.gelu, lambda x: x.abs() ** 1.3):
        with serves():
            whole, transposed, row = function(x), function(x.T.contiguous()), function(x[5, ::2])
            assert treefold.stats()["served"]
        assert_same_bits(to_numpy((transposed.T, row)), to_numpy((whole, whole[5, ::2])))


def test_an_out_is_resized_with_a_warning_and_counts_one_version(device):
    x = positive(device)
    out, same = x.new_empty(5), x.clone()
    with serves("exp", "add"):
        with pytest.warns(UserWarning, match="An output with one or more elements was resized"):
            assert torch.exp(x, out=out) is out
        assert same.exp_() is same.add_(x, alpha=2) is same.div_(x) is same.div_(2) is same
    assert (out.shape, out._version, same._version) == (x.shape, 1, 4)


def test_overlaps(device):
    def on_new(function):
        return lambda: function(positive(device, (4, 4)))

    raises_as_stock(
        on_new(lambda x: torch.exp(x[1:], out=x[:-1])),
        on_new(lambda x: torch.exp(x, out=x.T)),
        on_new(lambda x: x[0].expand(4, 4).exp_()),
        on_new(lambda x: x.add_(x[0], alpha=2)),
        on_new(lambda x: x[0].add_(x.clone(), alpha=2)),
        on_new(lambda x: torch.add(row := x[0], x.clone(), alpha=2, out=row)),
        on_new(lambda x: x.div_(x[0, 0])),
        on_new(lambda x: x.div_(x[0])),
    )
    agrees(
        "add",
        on_new(lambda x: x.add_(x, alpha=2)),
        on_new(lambda x: x[:, :2].add_(x[:, 2:], alpha=2)),
        on_new(lambda x: torch.add(x[::2], x[::2], alpha=2, out=x[1::2])),
    )


def test_invalid_calls_raise_stock_s_errors(device):
    x = positive(device)
    raises_as_stock(
        lambda: x.add(x.T, alpha=2),
        lambda: x + x.T,
        lambda: x / x.T,
        lambda: x.add(x, alpha=1e300),
        lambda: x.add(x, alpha=True),
        lambda: x.long().add(1, alpha=1.0),
        lambda: x.long().exp_(),
        lambda: x.long() ** -1,
        lambda: F.gelu(x, approximate="other"),
        lambda: F.silu(x.long()),
        lambda: F.glu(x, 0),
        lambda: F.glu(x, 2),
        lambda: F.glu(x[0, 0]),
        lambda: aten.elu_backward(x, -1, 1, 1, True, x),
    )


def test_lazily_negated_cloned_and_empty_inputs(device):
    x = positive(device)
    negated = torch.complex(x, x).conj().imag
    assert negated.is_neg()

    def written_after_a_lazy_clone():
        original = x.clone()
        return torch._lazy_clone(original).exp_(), original

    agrees("exp", negated.exp, x[:0].exp, written_after_a_lazy_clone)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("affine", [False, True])
def test_batch_norm_in_evaluation(dtype, affine, device):
    layer = torch.nn.BatchNorm2d(3, affine=affine, device=device).eval()
    for seed, statistic in enumerate([*layer.parameters(), layer.running_mean, layer.running_var]):
        statistic.data = positive(device, (3,), seed=seed)
    x = leaf(device, (2, 3, 4, 5)).detach().to(dtype)
    for view in (x, x.contiguous(memory_format=torch.channels_last), x[..., ::2]):
        agrees("normalize", functools.partial(with_gradients, layer, view.requires_grad_()))


def test_on_a_torch_whose_abi_cannot_read_python_s_objects():
    program = """
        import torch, treefold._torch_plugin
        treefold._torch_plugin.python_kernel = lambda *_: None
        import treefold.torch
        treefold.torch.enable(strict=True, compile=False, whole_model=True)
        x = torch.tensor([3.0, 4.0])
        print(x.clone().add_(1, alpha=2).pow_(2).tolist(), (2**x).tolist(), (x.long() + 1).tolist())
        print(*sorted(treefold.stats()["served"]))
    """
    result = run_python(program)
    expected = "[25.0, 36.0] [8.0, 16.0] [4, 5]\nadd integer_power pow\n"
    assert result.stdout == expected, result.stderr
