"""Waits for a module that takes seconds to import, and that most programs never need."""

import dataclasses
import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def when_imported(name: str, callback: Callable[[ModuleType], None]) -> bool:
    """Hands the module to `callback` as soon as it is loaded. Returns whether it already was."""
    if name in sys.modules:
        callback(importlib.import_module(name))
        return True
    sys.meta_path.insert(0, _Watcher(name, callback))
    return False


@dataclasses.dataclass
class _Watcher:
    name: str
    callback: Callable[[ModuleType], None]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _TellingLoader(spec.loader, self.callback)  # type: ignore[assignment]
        return spec


@dataclasses.dataclass
class _TellingLoader:
    """Stands in for a loader, which may serve other modules too, until it loads this one."""

    loader: Any
    callback: Callable[[ModuleType], None]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.callback(module)
