"""The ways in which users run a program.

Each is a generator, which yields once between its forward and its backward pass, where the plugin
may be switched. It returns what a user would see: a list of tensors and other values.
"""

import dataclasses
import itertools
from collections.abc import Callable

import torch
from torch.autograd import forward_ad
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint


def _direction(x):
    """A gradient or tangent for `x`. Every float type holds it, and its mean is not 0."""
    steps = torch.randint(-32, 96, x.shape, generator=torch.Generator().manual_seed(1))
    return (steps / 32).to(x.device, x.dtype)


def _gradients(outputs, inputs, **options):
    outputs = [y.to_dense() for y in outputs if y is not None and y.requires_grad]
    inputs = [x for x in inputs if x.requires_grad]
    if not (outputs and inputs):
        return []
    upstream = list(map(_direction, outputs))
    return list(torch.autograd.grad(outputs, inputs, upstream, allow_unused=True, **options))


def _state(inputs):
    """Those that a program may update, such as running statistics."""
    return [x for x in inputs if not x.requires_grad]


def eager(program):
    inputs = program.fresh_tensors()
    outputs = program(*inputs)
    yield
    return [*outputs, *_state(inputs), *_gradients(outputs, inputs)]


def inference(program):
    inputs = [x.detach() for x in program.fresh_tensors()]
    with torch.inference_mode():
        outputs = program(*inputs)
    yield
    return outputs


def double_backward(program):
    inputs = program.fresh_tensors()
    gradients = _gradients(program(*inputs), inputs, create_graph=True)
    yield
    return [*gradients, *_gradients(gradients, inputs)]


def _duals(inputs):
    return [forward_ad.make_dual(x, _direction(x)) if x.requires_grad else x for x in inputs]


def _tangents(duals):
    return [forward_ad.unpack_dual(y).tangent for y in duals if y is not None]


def forward_mode(program):
    with forward_ad.dual_level(), torch.no_grad():
        tangents = _tangents(program(*_duals(program.fresh_tensors())))
    yield
    return tangents


def forward_over_backward(program):
    with forward_ad.dual_level():
        inputs = _duals(program.fresh_tensors())
        tangents = _tangents(_gradients(program(*inputs), inputs))
    yield
    return tangents


def func_jvp(program):
    first, *others = (x.detach() for x in program.fresh_tensors())
    outputs, tangents = torch.func.jvp(
        lambda x: program(x, *(other.clone() for other in others)), (first,), (_direction(first),)
    )
    yield
    return [*outputs, *tangents]


def subclass(program):
    inputs = [
        TwoTensor(x.detach(), x.detach().clone()).requires_grad_(x.requires_grad)
        for x in program.fresh_tensors()
    ]
    outputs = program(*inputs)
    yield
    results = [*outputs, *_gradients(outputs, inputs)]
    return [*map(type, results), *(getattr(result, "a", result) for result in results)]


class _Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.seen.append(str(operator))
        return operator(*args, **(kwargs or {}))


def dispatch_mode(program):
    inputs, recorder = program.fresh_tensors(), _Recorder()
    with recorder:
        outputs = program(*inputs)
    yield
    with recorder:
        gradients = _gradients(outputs, inputs)
    return [recorder.seen, *outputs, *gradients]


def checkpointed(program):
    inputs = program.fresh_tensors()
    outputs = checkpoint(program, *inputs, use_reentrant=False)
    yield
    return [*outputs, *_gradients(outputs, inputs)]


def autocast(program):
    """As in mixed-precision training, only the first input may have 16 bits."""
    first, *others = program.fresh_tensors()
    narrow = (torch.float16, torch.bfloat16)
    inputs = [first, *(x.float() if x.dtype in narrow else x for x in others)]
    with torch.autocast(first.device.type, first.dtype if first.dtype in narrow else narrow[1]):
        outputs = program(*inputs)
    yield
    return [*outputs, *_state(inputs), *_gradients(outputs, inputs)]


class _Module(torch.nn.Module):
    def __init__(self, program):
        super().__init__()
        self.program = program

    def forward(self, *inputs):
        return self.program(*inputs)


def export(program):
    inputs = tuple(program.fresh_tensors())
    exported = torch.export.export(_Module(program), inputs).run_decompositions()
    yield
    operators = [str(node.target) for node in exported.graph.nodes if node.op == "call_function"]
    return [operators, *exported.module()(*program.fresh_tensors())]


def onnx_export(program):
    """What runs the graph is another host, so the graph itself is the result."""
    inputs = tuple(program.fresh_tensors())
    exported = torch.onnx.export(_Module(program).eval(), inputs, optimize=False, verbose=False)
    yield
    values = itertools.chain.from_iterable(node.outputs for node in exported.model.graph)
    return [[f"{value.producer().op_type} {value.dtype} {value.shape}" for value in values]]


@dataclasses.dataclass(frozen=True)
class Context:
    run: Callable
    # Whether the plugin is on, before and after the yield.
    states: tuple[bool, bool] = (True, True)
    # A live thread that has used the plugin keeps its kernels registered when it is switched off.
    has_other_thread: bool = False
    # Tracing takes a second or so, and never reaches a backward pass.
    traces: bool = False
    whole_model: bool = False
    is_second_order: bool = False


CONTEXTS = {
    "eager": Context(eager),
    "switched_off": Context(eager, (True, False)),
    "switched_on": Context(eager, (False, True)),
    "inference": Context(inference),
    "double_backward": Context(double_backward, is_second_order=True),
    "forward_mode": Context(forward_mode),
    "forward_over_backward": Context(forward_over_backward, is_second_order=True),
    "func_jvp": Context(func_jvp),
    "subclass": Context(subclass),
    "dispatch_mode": Context(dispatch_mode),
    "checkpoint": Context(checkpointed),
    "checkpoint_switched_off": Context(checkpointed, (True, False)),
    "checkpoint_switched_on": Context(checkpointed, (False, True)),
    "checkpoint_beside_a_thread": Context(checkpointed, (True, False), has_other_thread=True),
    "autocast": Context(autocast),
    "export": Context(export, traces=True),
    "onnx_export": Context(onnx_export, traces=True),
}
