"""The changes that take a consumer from one state of a space's memories to another.

There are three ways to move: forward in one timeline, across to another generation, and across a
retraction or erasure. The last destroys the old decisions, so its event lists what it affected.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rehear_projections.feed.results import ChangeType
from rehear_projections.feed.timeline import Timeline
from rehear_projections.feed.tokens import Place
from rehear_projections.results import Memory
from rehear_streams.domain.chains import START
from rehear_streams.domain.events import Effects
from rehear_streams.domain.memories import Memories, Viewpoint
from rehear_streams.ports import LogReader


@dataclass(frozen=True)
class Move:
    source: Place
    target: Place
    old: Timeline
    new: Timeline
    revised: Mapping[str, str | None] = field(default_factory=dict)
    """The memories that `old` no longer has as they were, each with its former status."""

    def changes(self, done: int) -> Iterator[tuple[int, ChangeType, str, Memory | None]]:
        """Past the first `done` memories. Each comes with how many are done once it is applied."""
        for count, memory_id in enumerate(self._memory_ids()[done:], done + 1):
            memory = self.new.shown(memory_id, self.target)
            if type_ := self._type_of_change(memory_id, memory):
                yield count, type_, memory_id, memory

    def _memory_ids(self) -> list[str]:
        """Those that may differ. The order is the same at each call, so a move can be resumed."""
        source, target = self.source, self.target
        ids: Iterable[str]
        if self.old is self.new:
            touched = self.new.touched(source.position, target.position)
            ids = (*self.revised, *self.new.expiring(source, target), *touched)
        else:
            held = self.old.touched(START, source.position)
            ids = (*held, *self.new.touched(START, target.position))
        return list(dict.fromkeys(ids))

    def _type_of_change(self, memory_id: str, memory: Memory | None) -> ChangeType | None:
        if memory_id in self.revised:
            was = self.revised[memory_id]
            unseen = was is None or self.new.is_founded_after(memory_id, self.source.position)
            if unseen and memory is None:
                return None
        else:
            if (before := self.old.shown(memory_id, self.source)) == memory:
                return None
            was = before.status if before else None
        if memory is None:
            return "removed"
        if memory.status == "superseded":
            return "superseded"
        return "updated" if was == "active" else "added"


def revised_since(log: LogReader, space: str, place: Place) -> dict[str, str | None] | None:
    """What the later revisions affected. None if one of them did not see all that `place` has."""
    revised: dict[str, str | None] = {}
    epoch = place.epoch
    for revision in log.revisions.of_space(space):
        if revision.position <= place.epoch:
            continue
        [(_, event)] = log.bare_events(space, revision.position - 1, 1)
        effects: Effects | None = getattr(event, "effects", None)
        if not effects or effects.position < place.position:
            return None
        if (effects.log, effects.generation, effects.epoch) != (
            log_id(log),
            place.generation,
            epoch,
        ):
            return None
        for memory_id, status in effects.statuses.items():
            revised.setdefault(memory_id, status)
        epoch = revision.position
    return revised if epoch != place.epoch else None


def no_effects_yet(log: LogReader, space: str, generation: int) -> Effects:
    """The state against which a revision is planned. Take it before reading the memories."""
    return Effects(
        log=log_id(log),
        generation=generation,
        epoch=log.revisions.epoch(space),
        position=log.head("decisions", space, generation),
    )


def with_effects(effects: Effects, before: Memories, after: Memories) -> Effects:
    """Whole histories are compared, since a consumer may hold any earlier state of a memory."""
    now = Viewpoint(now=datetime.now(UTC))
    statuses = {
        memory_id: was.standing(now).status if (was := before.by_id.get(memory_id)) else None
        for memory_id in before.by_id | after.by_id
        if before.by_id.get(memory_id) != after.by_id.get(memory_id)
    }
    return effects.model_copy(update={"statuses": statuses})


def log_id(log: LogReader) -> str:
    return log.notes("id")[""]
