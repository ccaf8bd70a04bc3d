"""The samples of torch's OpInfo and ModuleInfo entries, each as a function of tensors."""

import copy
import dataclasses
import functools
from collections.abc import Callable

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_modules import module_db
from torch.utils import _pytree as pytree


@dataclasses.dataclass(frozen=True)
class Program:
    """`function(*leaves)` returns a list of tensors. `leaves` mixes tensors with other values."""

    label: str
    function: Callable
    leaves: list

    @property
    def tensors(self):
        return [leaf for leaf in self.leaves if isinstance(leaf, torch.Tensor)]

    def __call__(self, *tensors):
        """Runs on `tensors`, in place of its own."""
        given = iter(tensors)
        leaves = [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in self.leaves]
        return self.function(*leaves)

    def fresh_tensors(self):
        """Copies with the same strides, since a program may write to its inputs."""
        return [_like(x, copy.deepcopy(x.detach())) for x in self.tensors]

    def map(self, change):
        """With `change` applied to each tensor, which keeps its need for a gradient."""
        leaves = [
            _like(leaf, change(leaf.detach())) if isinstance(leaf, torch.Tensor) else leaf
            for leaf in self.leaves
        ]
        return dataclasses.replace(self, leaves=leaves)

    def widened(self, wide):
        """The same values in a wider float, and with that for any `dtype=` of floats."""

        def widen(dtype):
            is_inexact = dtype.is_floating_point or dtype.is_complex
            return torch.promote_types(dtype, wide) if is_inexact else dtype

        leaves = [widen(leaf) if isinstance(leaf, torch.dtype) else leaf for leaf in self.leaves]
        return dataclasses.replace(self, leaves=leaves).map(lambda x: x.to(widen(x.dtype)))


def _like(original, tensor):
    return tensor.requires_grad_(original.requires_grad)


def _tensors_in(results):
    return [leaf for leaf in pytree.tree_leaves(results) if isinstance(leaf, torch.Tensor)]


def _program(label, function, *arguments):
    leaves, structure = pytree.tree_flatten(arguments, lambda x: isinstance(x, torch.Size))
    return Program(
        label,
        lambda *leaves: _tensors_in(function(*pytree.tree_unflatten(leaves, structure))),
        leaves,
    )


def _programs_of_op(info, device, dtype):
    if dtype not in info.supported_dtypes(device):
        return
    is_differentiable = dtype in info.supported_backward_dtypes(device)
    for sample in info.sample_inputs(device, dtype, requires_grad=is_differentiable):

        def call(x, args, kwargs, make_unique=sample.output_process_fn_grad):
            return make_unique(info(x, *args, **kwargs))  # Eigenvectors lose their signs, say.

        yield _program(sample.summary(), call, sample.input, sample.args, sample.kwargs)


def _programs_of_module(info, device, dtype):
    """In any dtype: most entries leave out the 16-bit ones, although the modules take them."""
    for training in (True, False) if info.train_and_eval_differ else (True,):
        for sample in info.module_inputs_func(info, device, dtype, True, training):
            made, given = sample.constructor_input, sample.forward_input
            if given is None:
                continue
            module = info.module_cls(*made.args, **made.kwargs).to(device, dtype).train(training)
            if info.is_lazy:
                module(*given.args, **given.kwargs)
            state = dict(module.named_parameters()) | dict(module.named_buffers())
            call = functools.partial(torch.func.functional_call, module)
            label = f"{module} {sample.desc} training={training}"
            yield _program(label, call, state, tuple(given.args), given.kwargs)


_SOURCES = {info.full_name: functools.partial(_programs_of_op, info) for info in op_db} | {
    info.name: functools.partial(_programs_of_module, info) for info in module_db
}
ENTRIES = sorted(_SOURCES)


def programs_of(entry, device, dtype):
    """The same at each call."""
    torch.manual_seed(0)
    return list(_SOURCES[entry](device, dtype))
