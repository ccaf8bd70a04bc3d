"""Waits for a module that takes seconds to import, and that most programs never need."""

import dataclasses
import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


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
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_tell(module: ModuleType) -> None:
                load(module)
                self.callback(module)

            spec.loader.exec_module = load_and_tell  # type: ignore[method-assign]
        return spec
