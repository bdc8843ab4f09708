"""A space's memories in one generation, readable as they stood after any event."""

import threading
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from rehear_projections.feed.tokens import Place, moment_of, ticks
from rehear_projections.recall import queries
from rehear_projections.results import Memory
from rehear_streams.domain.chains import START
from rehear_streams.domain.decisions import Decided, Decision
from rehear_streams.domain.memories import History, Memories, Viewpoint
from rehear_streams.ports import LogReader

_BATCH = 1000
_POSITION = attrgetter("position")


class Step(NamedTuple):
    """An event that touched some memories."""

    position: int
    memory_ids: tuple[str, ...]


class _Version(NamedTuple):
    """A `History` only grows, so the lengths of its parts are enough to bring an old one back."""

    position: int
    sayings: int
    changes: int
    marks: int
    conflicts: int


class _Expiry(NamedTuple):
    position: int
    clock: int
    memory_id: str


class Timeline:
    """It holds until the space's next revision. It only grows, so reading it needs no lock."""

    def __init__(self, space: str, generation: int, epoch: int) -> None:
        self.space, self.generation, self.epoch = space, generation, epoch
        self._position = START
        self._memories = Memories()
        self._steps: list[Step] = []
        self._versions: dict[str, list[_Version]] = {}
        self._expiries: list[_Expiry] = []
        self._checksums = {START: 0}
        self._growing = threading.Lock()

    @property
    def size(self) -> int:
        """In units of about 5 kB."""
        return len(self._steps) + len(self._checksums) // 50 + 2

    def catch_up(self, log: LogReader) -> bool:
        """Read the new decisions. Returns False if a revision has outdated this timeline."""
        with self._growing:
            while True:
                batch = log.settled_in(self.space, self.generation, self._position, _BATCH)
                if log.revisions.epoch(self.space) != self.epoch:
                    return False
                if not batch:
                    return True
                for settled in batch:
                    self._add(settled.decided)

    def place(self, position: int, clock: int) -> Place:
        return Place(self.generation, self.epoch, position, self._checksums[position], clock)

    def passes(self, place: Place) -> bool:
        """Whether the place's event is one of those decided here."""
        return self._checksums.get(place.position) == place.checksum

    def steps_after(self, position: int) -> list[Step]:
        return self._steps[bisect_right(self._steps, position, key=_POSITION) :]

    def touched(self, after: int, until: int) -> list[str]:
        first, end = (bisect_right(self._steps, each, key=_POSITION) for each in (after, until))
        return [memory_id for step in self._steps[first:end] for memory_id in step.memory_ids]

    def clock_at(self, now: datetime) -> int:
        """The last expiry so far. Unlike the time, it lets a quiet space keep its token."""
        limit = ticks(now)
        return max((each.clock for each in self._expiries if each.clock <= limit), default=0)

    def expiring(self, source: Place, target: Place) -> list[str]:
        if source.clock == target.clock:
            return []
        return [
            each.memory_id
            for each in self._expiries
            if each.position <= target.position and source.clock < each.clock <= target.clock
        ]

    def is_founded_after(self, memory_id: str, position: int) -> bool:
        versions = self._versions.get(memory_id)
        return bool(versions and versions[0].position > position)

    def shown(self, memory_id: str, place: Place) -> Memory | None:
        """The memory as it stood there, if it was active or superseded."""
        versions = self._versions.get(memory_id, [])
        if not (known := bisect_right(versions, place.position, key=_POSITION)):
            return None
        version, whole = versions[known - 1], self._memories.by_id[memory_id]
        history = History(
            memory_id,
            sayings=whole.sayings[: version.sayings],
            changes=whole.changes[: version.changes],
            marks=whole.marks[: version.marks],
            conflicts_with=whole.conflicts_with[: version.conflicts],
        )
        [memory] = queries.memories(self.space, [history], Viewpoint(now=moment_of(place.clock)))
        return memory if memory.status in ("active", "superseded") else None

    def _add(self, decided: Decided) -> None:
        position = decided.position
        touched: dict[str, None] = {}
        for decision in decided.decisions:
            self._memories.apply(decision, decided.origin)
            touched |= dict.fromkeys(_touched_by(decision))
            if decision.memory_id and decision.claim and (expires := decision.claim.expires):
                self._expiries.append(_Expiry(position, ticks(expires), decision.memory_id))
        for memory_id in touched:
            now = self._memories.by_id[memory_id]
            lengths = len(now.sayings), len(now.changes), len(now.marks), len(now.conflicts_with)
            self._versions.setdefault(memory_id, []).append(_Version(position, *lengths))
        self._checksums[position] = zlib.crc32(decided.origin.id.encode())
        # The step comes last, so that a reader who sees it finds all that it refers to.
        if touched:
            self._steps.append(Step(position, tuple(touched)))
        self._position = position


def _touched_by(decision: Decision) -> Iterator[str]:
    """What ends comes before what takes its place, so a copy never has two values of a key."""
    yield from (change.memory_id for change in decision.changes)
    yield from (mark.memory_id for mark in decision.marks)
    if decision.claim and decision.memory_id:
        yield decision.memory_id
        yield from decision.conflicts_with
