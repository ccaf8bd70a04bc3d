"""What the plugins of all hosts share: the check of the host's version, and the switch."""

import contextlib
import dataclasses
import importlib
import threading
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

Options = TypeVar("Options")


def require_host(name: str, oldest: tuple[int, int]) -> None:
    """Imports a host. Raises ImportError if it is missing, or older than that (major, minor)."""
    needs = f"treefold.{name} needs {name} {oldest[0]}.{oldest[1]} or later"
    try:
        version = importlib.import_module(name).__version__
    except ModuleNotFoundError as error:
        message = f"{needs}: pip install 'treefold[{name}]'"
        raise ModuleNotFoundError(message, name=error.name) from error
    if tuple(map(int, version.split(".")[:2])) < oldest:
        raise ImportError(f"{needs}, and found {version}")


@dataclasses.dataclass(eq=False)
class _Block(Generic[Options]):
    earlier: Options | None


class Switch(Generic[Options]):
    """A plugin's state in the whole process, which any thread may change.

    Attributes:
        options: Those in force, or None while the plugin is disabled.
    """

    def __init__(self, apply: Callable[[Options | None], None]) -> None:
        self.options: Options | None = None
        self._apply = apply
        self._lock = threading.RLock()
        self._open_blocks: list[_Block[Options]] = []

    def set(self, options: Options | None) -> None:
        with self._lock:
            self._apply(options)
            self.options = options

    @contextlib.contextmanager
    def held_at(self, options: Options) -> Iterator[None]:
        """Threads may end their blocks in any order. The last to end restores the first state."""
        with self._lock:
            block = _Block(self.options)
            self.set(options)
            self._open_blocks.append(block)
        try:
            yield
        finally:
            with self._lock:
                later = self._open_blocks[self._open_blocks.index(block) + 1 :]
                self._open_blocks.remove(block)
                if later:
                    later[0].earlier = block.earlier
                else:
                    self.set(block.earlier)
