"""Runs the reductions of ONNX Runtime sessions on treefold, on the CPU.

>>> import onnxruntime
>>> import treefold.onnxruntime
>>> options = onnxruntime.SessionOptions()
>>> treefold.onnxruntime.enable(options)
>>> session = onnxruntime.InferenceSession("model.onnx", options)
"""

import threading
from pathlib import Path

from treefold._hosts import require_host

require_host("onnxruntime", oldest=(1, 25))

import onnxruntime  # noqa: E402

__all__ = ["PROVIDER", "enable", "library_path", "providers"]

PROVIDER = "TreefoldExecutionProvider"

_STOCK = "CPUExecutionProvider"
_FUSE_ENTRY = f"ep.{PROVIDER.lower()}.fuse"  # Where the host keeps the provider's option.
_lock = threading.Lock()


def enable(options: onnxruntime.SessionOptions, *, fuse: bool = True) -> None:
    """Adds treefold to `options`, after any other provider. Pass the session no `providers`.

    With `fuse`, a normalization that is spread over several nodes is served as one. ONNX Runtime
    cannot save a model after that, so `fuse` is off if `options.optimized_model_filepath` is set.

    >>> options = onnxruntime.SessionOptions()
    >>> treefold.onnxruntime.enable(options)
    >>> onnxruntime.InferenceSession("model.onnx", options).get_providers()
    ['TreefoldExecutionProvider', 'CPUExecutionProvider']
    """
    if not isinstance(options, onnxruntime.SessionOptions):
        raise TypeError(f"options must be onnxruntime.SessionOptions, not {type(options).__name__}")
    fuse = fuse and not options.optimized_model_filepath
    try:
        options.get_session_config_entry(_FUSE_ENTRY)
    except RuntimeError:  # Not enabled yet. A session refuses a provider that is listed twice.
        _register()
        # Unless it is listed, the host warns that the stock provider has nodes.
        for provider in [PROVIDER] if options.has_providers() else [PROVIDER, _STOCK]:
            options.add_provider_for_devices(_devices(provider)[:1], {})
    options.add_session_config_entry(_FUSE_ENTRY, "1" if fuse else "0")


def providers(*, fuse: bool = True) -> list[str | tuple[str, dict[str, str]]]:
    """The `providers` argument for a session: treefold, and then the stock CPU provider.

    Pass `fuse=False` for a session that saves its optimized model; see `enable`.

    >>> providers = treefold.onnxruntime.providers()
    >>> onnxruntime.InferenceSession("model.onnx", providers=providers).get_providers()
    ['TreefoldExecutionProvider', 'CPUExecutionProvider']
    """
    _register()
    return [(PROVIDER, {"fuse": "1" if fuse else "0"}), _STOCK]


def library_path() -> str:
    """The provider's library, for a program in another language to register.

    >>> treefold.onnxruntime.library_path()
    '/.../libtreefold_onnxruntime.so'
    """
    return str(Path(__file__).parents[1] / "libtreefold_onnxruntime.so")


def _devices(provider: str) -> list[onnxruntime.OrtEpDevice]:
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == provider]


def _register() -> None:
    with _lock:
        if not _devices(PROVIDER):
            onnxruntime.register_execution_provider_library(PROVIDER, library_path())
