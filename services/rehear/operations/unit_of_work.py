"""The context that an operation runs in, and how reads wait for earlier writes."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from rehear.runtime.generations import Generation, Generations
from rehear.runtime.protocol import Runtime
from rehear.runtime.served_briefs import ServedBriefs
from rehear_streams.deadline import NEVER, Deadline
from rehear_streams.domain.errors import BehindError, NotFoundError
from rehear_streams.domain.events import Origin
from rehear_streams.domain.memories import History
from rehear_streams.ports import Log
from rehear_streams.stages.admit import Arrival

if TYPE_CHECKING:
    from rehear.api.calls import Ranking
    from rehear.operations.shares import Share
    from rehear_projections.recall.index import SpaceIndex
    from rehear_projections.recall.large.space import LargeSpace


@dataclass(frozen=True)
class UnitOfWork:
    """One call sees one generation from start to end, whatever is promoted meanwhile."""

    log: Log
    runtime: Runtime
    generations: Generations
    served: ServedBriefs
    generation: Generation
    deadline: Deadline
    quota: int | None = None
    other_shares: "Callable[[UnitOfWork, Ranking[Any]], list[Share]] | None" = None
    """Asks for the shares of a call's `also`, where this log does not hold every space."""

    def under(self, generation: int | None) -> "UnitOfWork":
        return (
            self if generation is None else replace(self, generation=self.generations[generation])
        )

    def allowing(self, seconds: float | None) -> "UnitOfWork":
        return replace(self, deadline=Deadline(seconds))

    def settle(
        self,
        space: str | None,
        after: str | None = None,
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        self.finish_erasures(wait=False)
        self.runtime.settle(self.generation, space, self.deadline, progress, after)

    def settle_all(self, within: list[str] | None = None) -> None:
        """Decide and project pending turns in steps, so that no reader meets a long backlog."""
        for space in [None] if within is None else within:
            self.settle(space, progress=lambda: self.generation.recall.catch_up(self.deadline))

    def head(self, space: str) -> int:
        return self.log.store.head("decisions", space, self.generation.number)

    @contextmanager
    def index(self, space: str, after: str | None = None) -> Iterator["SpaceIndex | LargeSpace"]:
        """The space's index, fully caught up, for reads that cannot report being behind."""
        while True:
            epoch = self.log.store.revisions.epoch(space)
            self.settle(space, after)
            head = self.head(space)
            with self.generation.recall.reading(space, self.deadline) as index:
                # A revision that came meanwhile has rewound the space, so it must settle again.
                if index.epoch == epoch:
                    if index.position < head:
                        raise self.deadline.missed()
                    yield index
                    return

    @contextmanager
    def history(self, space: str, memory_id: str) -> Iterator[History]:
        with self.index(space) as index:
            if memory_id not in index.memories.by_id:
                raise NotFoundError(f"memory_id: the space has no memory {memory_id}")
            yield index.memories.by_id[memory_id]

    def finish_erasures(self, *, wait: bool = True) -> None:
        """Purge erased text from the files, including erasures left by a crash or missed offline.

        A read need not wait while another process does this, since reads skip erased rows.
        """
        if not self.log.store.revisions.unpurged():
            return
        with suppress(BehindError), self.generations.purging.held(NEVER if wait else Deadline(0)):
            if erasure := self.log.store.revisions.unpurged():
                self.purge_projections()
                self.log.store.revisions.purge(erasure)

    def purge_projections(self) -> None:
        self.generations.clear_dropped()
        for generation in self.generations.all():
            generation.recall.purge(NEVER)
            generation.audit.purge(NEVER)


def arrival() -> Arrival:
    return Arrival(f"t_{uuid.uuid4().hex}", datetime.now(UTC))


def command_origin(prefix: str = "c") -> Origin:
    now = datetime.now(UTC)
    return Origin(id=f"{prefix}_{uuid.uuid4().hex}", at=now, recorded_at=now)
