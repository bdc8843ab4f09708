"""The limits of an API key that depend on what the log holds: its quota and its prefixes."""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from weakref import WeakValueDictionary

from rehear.api import calls
from rehear.api.errors import RateLimitError
from rehear.operations.unit_of_work import UnitOfWork
from rehear.runtime.protocol import Appended
from rehear_streams.domain.errors import InvalidInputError
from rehear_streams.domain.events import Event

_QUOTA_PERIOD = timedelta(days=1)

_space_locks: "WeakValueDictionary[str, threading.Lock]" = WeakValueDictionary()
_finding_lock = threading.Lock()


def append_turns(work: UnitOfWork, turns: Sequence[Event]) -> Appended:
    """Append all of them, or none if a space would go over the call's quota.

    The log itself is the counter, so the count survives a restart and is shared by instances.
    """
    if work.quota is None:
        return work.runtime.append(turns)
    with ExitStack() as locks:
        for space in sorted({turn.space for turn in turns}):
            locks.enter_context(_lock_of(space))
        require_room(work, turns)
        return work.runtime.append(turns)


def require_room(work: UnitOfWork, turns: Sequence[Event]) -> None:
    if work.quota is None:
        return
    new = Counter(turn.space for turn in turns if not work.log.store.has(turn))
    wait = max((_wait_for_room(work, work.quota, *each) for each in new.items()), default=0)
    if wait > 0:
        raise RateLimitError(f"a space is at its quota of {work.quota:,} turns a day", wait)


def with_spaces_listed(
    work: UnitOfWork, call: calls.Sweep[calls.Result]
) -> calls.Sweep[calls.Result]:
    """The call, with each space that begins with one of its prefixes added to `within`."""
    if isinstance(call, calls.SyncCall):
        work = work.allowing(call.timeout)
    # Another instance may have begun a space. A status alone never waits for earlier writes.
    if not isinstance(call, calls.StatusCall):
        work.runtime.fetch_events(None, work.deadline)
    found = {space for space in work.log.store.heads() if space.startswith(call.prefixes)}
    return call.model_copy(update={"within": sorted(found.union(call.within or ()))})


def _wait_for_room(work: UnitOfWork, quota: int, space: str, turns: int) -> float:
    """Seconds until enough of the space's events are too old to count."""
    if turns > quota:
        raise InvalidInputError(
            f"turns: {turns:,} for one space are more than its quota of {quota:,} a day; send fewer"
        )
    last_to_leave = work.log.store.recorded_at(space, quota - turns)
    if last_to_leave is None:
        return 0
    return (last_to_leave + _QUOTA_PERIOD - datetime.now(UTC)).total_seconds()


def _lock_of(space: str) -> threading.Lock:
    with _finding_lock:
        return _space_locks.setdefault(space, threading.Lock())
