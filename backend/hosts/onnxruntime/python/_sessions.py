"""Puts treefold into every ONNX Runtime session that a script makes."""

import functools
from collections.abc import Sequence
from typing import Any

import onnxruntime

import treefold.onnxruntime

_STOCK = "CPUExecutionProvider"


def enable_in_all() -> None:
    session = onnxruntime.InferenceSession
    stock_init, stock_set_providers = session.__init__, session.set_providers

    @functools.wraps(stock_init)
    def init(
        self: Any,
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Any = None,
        provider_options: Any = None,
        **kwargs: Any,
    ) -> None:
        arguments = _with_treefold(sess_options, providers, provider_options)
        stock_init(self, path_or_bytes, sess_options, *arguments, **kwargs)

    @functools.wraps(stock_set_providers)
    def set_providers(self: Any, providers: Any = None, provider_options: Any = None) -> None:
        arguments = _with_treefold(self.get_session_options(), providers, provider_options)
        stock_set_providers(self, *arguments)

    session.__init__, session.set_providers = init, set_providers


def _with_treefold(options: Any, providers: Any, provider_options: Any) -> tuple[Any, Any]:
    """The last two, with treefold after any accelerator and before the stock CPU provider."""
    if not providers:
        if options and options.has_providers():
            _enable_once(options)
            return providers, provider_options
        providers, provider_options = [_STOCK], None
    if provider_options is not None:
        if len(provider_options) != len(providers):
            return providers, provider_options  # For the host to refuse.
        providers = zip(providers, provider_options, strict=True)
    listed = list(providers)
    before_stock = _names(listed).index(_STOCK) if _STOCK in _names(listed) else len(listed)
    if treefold.onnxruntime.PROVIDER in _names(listed[:before_stock]):
        return listed, None
    ours, _ = treefold.onnxruntime.providers(
        fuse=not (options and options.optimized_model_filepath)
    )
    # Once it is registered, the host lists treefold last among the available providers.
    rest = [each for each in listed[before_stock:] if each != treefold.onnxruntime.PROVIDER]
    return [*listed[:before_stock], ours, *rest], None


def _enable_once(options: Any) -> None:
    """The script may have done it, with a `fuse` of its own choice."""
    try:
        options.get_session_config_entry(treefold.onnxruntime._FUSE_ENTRY)
    except RuntimeError:
        treefold.onnxruntime.enable(options)


def _names(providers: Sequence[Any]) -> list[str]:
    return [each[0] if isinstance(each, tuple) else each for each in providers]
