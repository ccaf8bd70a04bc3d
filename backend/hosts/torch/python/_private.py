"""Every name that the plugin takes from torch, and that torch does not promise to keep.

Write `_private.name` where it is used. A name is looked up at its first use, so this module imports
neither Dynamo nor Inductor by itself.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

import torch
from torch.autograd import forward_ad

if TYPE_CHECKING:
    from torch._ops import OpOverload as OpOverload

INDUCTOR_ENTRY_MODULE = "torch._inductor.compile_fx"

# As "module:attribute".
NAMES = {
    # The dispatcher
    "OpOverload": "torch._ops:OpOverload",
    "all_operator_names": "torch._C:_dispatch_get_all_op_names",
    "has_computed_kernel": "torch._C:_dispatch_has_computed_kernel_for_dispatch_key",
    "has_kernel": "torch._C:_dispatch_has_kernel_for_dispatch_key",
    "is_operator": "torch._C:_dispatch_has_kernel",
    "keys_of": "torch._C:_dispatch_keys",
    "keys_of_thread": "torch._C:_dispatch_tls_local_include_set",
    "parse_schema": "torch._C:parse_schema",
    "registered_at": "torch._C:_dispatch_get_registrations_for_dispatch_key",
    "without_torch_function": "torch._C:DisableTorchFunction",
    "without_torch_function_of_subclasses": "torch._C:DisableTorchFunctionSubclass",
    "when_cuda_starts": "torch.cuda:_lazy_call",
    # Autograd
    "any_requires_grad": "torch._C:_any_requires_grad",
    "below_autograd": "torch._C:_AutoDispatchBelowAutograd",
    "log_softmax_backward": "torch:_log_softmax_backward_data",
    "rms_norm_backward": "torch._decomp.decompositions:_fused_rms_norm_backward",
    "saved_tensor_hooks": "torch._C:_autograd._top_saved_tensors_default_hooks",
    # Tracing
    "FunctionalTensor": "torch._subclasses.functional_tensor:FunctionalTensor",
    "FunctionalTensorMode": "torch._subclasses.functional_tensor:FunctionalTensorMode",
    "functionalize": "torch._subclasses.functional_tensor:dispatch_functionalize",
    "tree_leaves": "torch.utils._pytree:tree_leaves",
    # Dynamo's frame evaluation. It is in torch's C++ extension, and imports nothing.
    "FrameAction": "torch._C:_dynamo.eval_frame._FrameAction",
    "FrameStrategy": "torch._C:_dynamo.eval_frame._FrameExecStrategy",
    "set_frame_strategy": "torch._C:_dynamo.eval_frame.set_code_exec_strategy",
    # Dynamo
    "AttrSource": "torch._dynamo.source:AttrSource",
    "CONSTANT_MATCH": "torch._dynamo.guards:GuardBuilder.CONSTANT_MATCH",
    "compile_lock": "torch._dynamo.convert_frame:compile_lock",
    "current_frame": "torch._dynamo.symbolic_convert:InstructionTranslator.current_tx",
    "install_guard": "torch._dynamo.guards:install_guard",
    # Inductor
    "decomposition_table": f"{INDUCTOR_ENTRY_MODULE}:select_decomp_table",
    "fallbacks": "torch._inductor.lowering:fallbacks",
    "inductor_config": "torch._inductor:config",
    "joint_graph_passes": f"{INDUCTOR_ENTRY_MODULE}:_recursive_joint_graph_passes",
    "lowerings": "torch._inductor.lowering:lowerings",
    "must_recompute": "torch._functorch.partitioners:must_recompute",
    "subgraph_cache": "torch._higher_order_ops.invoke_subgraph:get_invoke_subgraph_cache",
    # The execution trace
    "add_trace": "torch._C._profiler:_add_execution_trace_observer",
    "disable_trace": "torch._C._profiler:_disable_execution_trace_observer",
    "enable_trace": "torch._C._profiler:_enable_execution_trace_observer",
    "remove_trace": "torch._C._profiler:_remove_execution_trace_observer",
}


class MissingNameError(AttributeError):
    """This release of torch lacks something that the plugin needs."""


def _look_up(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (AttributeError, ImportError) as error:
        name = path.replace(":", ".")
        message = f"treefold.torch needs {name}, which torch {torch.__version__} lacks"
        raise MissingNameError(message) from error


def __getattr__(name: str) -> Any:
    if name not in NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = _look_up(NAMES[name])
    return value


def replace(name: str, value: object) -> None:
    """Changes what torch itself finds under one of NAMES."""
    module, _, attribute = NAMES[name].partition(":")
    setattr(_look_up(module), attribute, value)


# The functions below read these. Each is checked here, on one object that must have it.
for _path in (
    "torch:ops.aten.sum.default._dispatch_cache",
    "torch:ops.aten.sum.default._op_dk",
    "torch:ops.aten.sum.default._schema",
    "torch.autograd.forward_ad:_current_level",
    "torch.library:Library._destroy",
):
    _look_up(_path)


def forget_python_dispatch(operator: Any) -> None:
    operator._dispatch_cache.clear()


def call_at_key(operator: Any) -> Any:
    """A function of a dispatch key and then the operator's arguments."""
    return operator._op_dk


def schema_of(operator: Any) -> Any:
    return operator._schema


def is_in_forward_mode() -> bool:
    return forward_ad._current_level >= 0


def close_library(library: torch.library.Library) -> None:
    library._destroy()
