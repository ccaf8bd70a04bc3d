"""Makes a checkpoint's recomputation take the path that its forward pass took.

torch demands that both save the same tensors. In between, the plugin may be switched, or a dispatch
mode entered.
"""

import inspect
import weakref
from typing import Any

from treefold.torch import _private

# For torch's record of a checkpoint, which lives as long as its graph: how many tensors had been
# saved before each call that was served.
_served: weakref.WeakKeyDictionary[Any, set[int]] = weakref.WeakKeyDictionary()


def are_pending() -> bool:
    return bool(_served)


def decide(is_wanted: bool) -> bool:
    """Whether to serve a call that autograd records. A recomputed call does as it did before."""
    hooks = _private.saved_tensor_hooks(False)
    if hooks is None or getattr(hooks[0], "__module__", None) != "torch.utils.checkpoint":
        return is_wanted
    # torch keeps its record of the checkpoint only in the closure of this hook.
    pack = inspect.unwrap(hooks[0])
    cells = dict(zip(pack.__code__.co_freevars, pack.__closure__, strict=True))
    if "target_frame_ref" in cells:
        frame = cells["target_frame_ref"].cell_contents()
        return frame.recomp_counter[cells["gid"].cell_contents] in _served.get(frame, ())
    if is_wanted:
        frame = cells["frame"].cell_contents
        _served.setdefault(frame, set()).add(len(frame.weak_holders))
    return is_wanted
