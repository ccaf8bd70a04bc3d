"""Runs the reductions of ONNX Runtime sessions on treefold, on the CPU.

>>> options = onnxruntime.SessionOptions()
>>> treefold.onnxruntime.enable(options)
>>> session = onnxruntime.InferenceSession("model.onnx", options)
"""

import threading
from pathlib import Path

_NEEDS = "treefold.onnxruntime needs onnxruntime 1.24 or later"

try:
    import onnxruntime
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"{_NEEDS}: pip install 'treefold[onnxruntime]'", name=error.name
    ) from error

if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < (1, 24):
    raise ImportError(f"{_NEEDS}, and found {onnxruntime.__version__}")

__all__ = ["PROVIDER", "enable", "library_path", "providers"]

PROVIDER = "TreefoldExecutionProvider"

_FUSE_ENTRY = f"ep.{PROVIDER.lower()}.fuse"  # Where the host keeps the provider's option.
_lock = threading.Lock()


def enable(options: onnxruntime.SessionOptions, *, fuse: bool = True) -> None:
    """Adds treefold to `options`. Pass the session no `providers`, which would replace it.

    With `fuse`, a normalization that is spread over several nodes is served as one. ONNX Runtime
    cannot save a model after that, so `fuse` is off if `options.optimized_model_filepath` is set.
    """
    if not isinstance(options, onnxruntime.SessionOptions):
        raise TypeError(f"options must be onnxruntime.SessionOptions, not {type(options).__name__}")
    fuse = fuse and not options.optimized_model_filepath
    try:
        options.get_session_config_entry(_FUSE_ENTRY)
    except RuntimeError:  # Not enabled yet. A session refuses a provider that is listed twice.
        options.add_provider_for_devices(_devices(), {})
    options.add_session_config_entry(_FUSE_ENTRY, "1" if fuse else "0")


def providers(*, fuse: bool = True) -> list[str | tuple[str, dict[str, str]]]:
    """The `providers` argument for a session: treefold, and then the stock CPU provider.

    Pass `fuse=False` for a session that saves its optimized model; see `enable`.
    """
    _devices()
    return [(PROVIDER, {"fuse": "1" if fuse else "0"}), "CPUExecutionProvider"]


def library_path() -> str:
    """The provider's library, for a program in another language to register."""
    return str(Path(__file__).with_name("libtreefold_onnxruntime.so"))


def _devices() -> list[onnxruntime.OrtEpDevice]:
    """Registers the library, unless the process has it."""

    def ours() -> list[onnxruntime.OrtEpDevice]:
        return [device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER]

    with _lock:
        if not ours():
            onnxruntime.register_execution_provider_library(PROVIDER, library_path())
        return ours()
