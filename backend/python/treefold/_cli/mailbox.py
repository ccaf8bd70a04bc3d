"""Where the processes of a script leave their tallies.

It is a file with no name, which the main process holds open and the others reach through /proc. So
it ends with the run, however that ends.
"""

import contextlib
import dataclasses
import os
import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path

from treefold._cli.tally import Tally


@dataclasses.dataclass
class Mailbox:
    path: str
    name: str

    @staticmethod
    def create() -> "Mailbox":
        """It stays open in the program that this process executes next."""
        descriptor, name = tempfile.mkstemp(prefix="treefold-run-")
        Path(name).unlink()
        os.set_inheritable(descriptor, True)
        return Mailbox(f"/proc/{os.getpid()}/fd/{descriptor}", Path(name).name)

    def post(self, sender: bytes, tally: Tally) -> None:
        """Replaces what that sender posted before. Does nothing once the main process has ended."""
        with contextlib.suppress(OSError):
            if self._is_there():
                with Path(self.path).open("ab", buffering=0) as file:
                    file.write(pickle.dumps((sender, tally)))

    def collect(self) -> list[Tally]:
        return list(dict(self._letters()).values())

    def _letters(self) -> Iterator[tuple[bytes, Tally]]:
        # A process that is still running may have written half of the last one.
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            if self._is_there():
                with Path(self.path).open("rb") as file:
                    while True:
                        yield pickle.load(file)

    def _is_there(self) -> bool:
        """The script may have closed it, and opened a file of its own under the same number."""
        return self.name in str(Path(self.path).readlink())
