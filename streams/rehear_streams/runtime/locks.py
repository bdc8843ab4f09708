"""Turn-taking between the processes and threads that share a folder."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rehear_streams.deadline import NEVER, Deadline
from rehear_streams.runtime.folder_errors import as_store_errors

_POLL_SECONDS = 0.004


class FairLock:
    """A file lock that a busy holder cannot take again while another waits.

    A waiter holds the gate until it has the lock, and everyone must pass the gate, so a long
    import lets a brief in between its batches. The system frees both when a holder dies.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = FileLock(path.with_suffix(".lock"), poll_interval=_POLL_SECONDS)
        self._gate = FileLock(path.with_suffix(".gate"), poll_interval=_POLL_SECONDS)

    def part(self, name: str) -> "FairLock":
        """A lock of its own, for work that need not wait for this one's holder."""
        return FairLock(self._path.with_name(f"{self._path.name}-{name}"))

    @contextmanager
    def held_with_parts(self) -> Iterator[None]:
        with self.held(), ExitStack() as parts:
            for path in self._path.parent.glob(f"{self._path.name}-*.lock"):
                parts.enter_context(FairLock(path).held())
            yield

    @contextmanager
    def held(self, deadline: Deadline = NEVER) -> Iterator[None]:
        """A folder is changed under its locks, so a file error in the block is a `StoreError`."""

        def wait() -> float:
            return -1 if math.isinf(left := deadline.left) else left

        with as_store_errors():
            try:
                with self._gate.acquire(wait()):
                    self._lock.acquire(wait())
            except Timeout:
                raise deadline.missed() from None
            try:
                yield
            finally:
                self._lock.release()
