"""Orders the threads of one process that want to run the stages.

A reader that waits for a few turns of its own is urgent. Urgent readers share one batch, whichever
of them runs it, and a backlog such as an import gives way to them, though never for long.
"""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rehear_streams.deadline import Deadline
from rehear_streams.domain.errors import RehearError

_GIVE_WAY_SECONDS = 0.5


@dataclass(eq=False)
class Waiter:
    targets: dict[str, int]
    """The spaces that it still waits for, each with the position to reach."""
    failed: dict[str, RehearError] = field(default_factory=dict)
    is_served: bool = False
    """Another thread has done its work."""


class StageQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[Waiter] = deque()
        self._urgent: list[Waiter] = []

    def urgent(self) -> list[Waiter]:
        with self._changed:
            return [waiter for waiter in self._urgent if not waiter.is_served]

    @contextmanager
    def as_urgent(self, waiter: Waiter) -> Iterator[None]:
        with self._changed:
            self._urgent.append(waiter)
        try:
            yield
        finally:
            with self._changed:
                self._urgent.remove(waiter)
                self._changed.notify_all()

    def give_way(self, deadline: Deadline) -> bool:
        """Wait a while for the urgent readers. Returns whether they are all served."""
        with self._changed:
            seconds = min(deadline.left / 2, _GIVE_WAY_SECONDS)
            return self._changed.wait_for(lambda: not self.urgent(), seconds)

    @contextmanager
    def turn(self, waiter: Waiter, deadline: Deadline) -> Iterator[bool]:
        """First come, first served. Gives False if the waiter was served before its turn came."""
        try:
            with self._changed:
                self._queue.append(waiter)
                seconds = min(deadline.left, threading.TIMEOUT_MAX)
                if not self._changed.wait_for(
                    lambda: waiter.is_served or self._queue[0] is waiter, seconds
                ):
                    raise deadline.missed()
            yield not waiter.is_served
        finally:
            with self._changed:
                self._queue.remove(waiter)
                self._changed.notify_all()
