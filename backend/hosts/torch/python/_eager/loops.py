"""Kernels for the operators that loop over norms, which take the GIL once for the whole loop."""

import torch

from treefold import _torch_plugin
from treefold.torch._eager.dispatcher import KEYS, Kernel, current_kernel, find_operator

# An aten overload, the private operator that serves it, and the dispatch keys where it does.
_LOOPS = [
    (
        "_foreach_norm.Scalar",
        "foreach_norm(Tensor[] self, float ord=2, ScalarType? dtype=None) -> Tensor[]?",
        KEYS,
    ),
    (
        "embedding_renorm_",
        "embedding_renorm_(Tensor(a!) self, Tensor ids, float max_norm, float ord) -> Tensor?",
        ["CPU"],  # CUDA's kernel has its norms built in.
    ),
]

_library = torch.library.Library("treefold", "FRAGMENT")


def kernels() -> list[tuple[str, str, Kernel]]:
    """Each is for an aten overload and a dispatch key. Call this once, while torch has its own."""
    native, found = _torch_plugin.Library("treefold", "CompositeExplicitAutograd"), []
    for overload, schema, keys in _LOOPS:
        name = _library.define(schema)
        native.implement_loop(name)
        ours = find_operator(f"treefold::{name}").op
        for key in keys:
            stock = current_kernel(f"aten::{overload}", key)
            found.append((overload, key, _torch_plugin.loop_kernel(ours, stock)))
    return found
