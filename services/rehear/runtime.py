"""How events reach the log and get decided. The engine is the same over any runtime."""

import math
import re
import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from rehear.generations import Generation
from rehear.reports import StoreState
from rehear_streams.derived import Repeat
from rehear_streams.errors import InvalidInputError
from rehear_streams.events import Event
from rehear_streams.locks import Deadline
from rehear_streams.logs.revisions import Revision
from rehear_streams.logs.sqlite import SqliteLog

_EVENTS_PER_COMMIT = 1000


class Appended(NamedTuple):
    token: str
    """For `after=`."""
    repeats: list[Repeat | None]
    """For each event, whether its id was known to be taken."""


class Runtime(Protocol):
    instance: str
    """What an erasure's receipt calls this copy of the stores."""

    def append(self, events: Sequence[Event]) -> Appended:
        """Return once the events are durable."""
        ...

    def settle(
        self,
        generation: Generation,
        /,
        space: str | None,
        deadline: Deadline,
        progress: Callable[[], None],
        after: str | None,
    ) -> None:
        """Return once the local log has decisions for the space's earlier writes, or for all.

        `progress` is called as more arrives. `after` is a token whose writes count too.
        """
        ...

    def fetch_events(self, space: str | None, deadline: Deadline, /) -> None:
        """Return once the local log has the space's earlier events, or all. No stage need run."""
        ...

    def ready(self) -> bool:
        """Whether the local log has caught up with the shared one since it was opened."""
        ...

    def lag(self) -> dict[str, int]:
        """The records that wait at each step before the local log."""
        ...

    def verify(self, erasure: Revision, /) -> list[StoreState]:
        """Go on with an erasure in the stores beyond this instance, and say how each stands."""
        ...

    def close(self) -> None: ...


def foreign_token() -> InvalidInputError:
    return InvalidInputError("after: must be the token of a receipt from this memory")


class EmbeddedRuntime:
    instance = "embedded"

    def __init__(self, log: SqliteLog) -> None:
        self._log = log
        self._log_id = log.note("id", secrets.token_hex(6))

    def append(self, events: Sequence[Event]) -> Appended:
        repeats = []
        # Short transactions, so that a bulk write does not keep other writers waiting.
        for start in range(0, len(events), _EVENTS_PER_COMMIT):
            repeats += self._log.append(events[start : start + _EVENTS_PER_COMMIT])
        return Appended(f"{self._log_id}.{self._log.end()}", repeats)

    def fetch_events(self, _space: str | None, _deadline: Deadline, /) -> None:
        """Its log is the only one."""

    def ready(self) -> bool:
        return True

    def lag(self) -> dict[str, int]:
        return {}

    def _check(self, token: str) -> None:
        """Every read drains its space, so a token of this log needs no further waiting."""
        parts = re.fullmatch(r"(\w+)\.([0-9]{1,18})", token)
        if not parts or parts[1] != self._log_id or int(parts[2]) > self._log.end():
            raise foreign_token()

    def settle(
        self,
        generation: Generation,
        /,
        space: str | None,
        deadline: Deadline,
        progress: Callable[[], None],
        after: str | None,
    ) -> None:
        if after:
            self._check(after)
        if space is None and math.isinf(deadline.left):
            from rehear_streams.deciders import decide_together

            decide_together(self._log, generation.number, progress)
        behind = [space] if space else self._log.pending(generation.number, self._log.end())
        targets = {name: self._log.head("events", name) for name in behind}
        generation.pipeline.drain(targets, deadline, progress)

    def verify(self, _erasure: Revision, /) -> list[StoreState]:
        return []

    def close(self) -> None:
        """It holds nothing of its own."""
