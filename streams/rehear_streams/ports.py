"""The protocols that the stages, projections and services depend on: the log and the models."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, Protocol

from rehear_streams.domain.candidates import EmbedderId, Extracted, Repeat
from rehear_streams.domain.chains import FIRST_GENERATION, Link
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.events import BriefServed, Event, HistoryRevised, TurnRecorded
from rehear_streams.domain.failures import Failure
from rehear_streams.domain.judgements import Pair, Verdict
from rehear_streams.domain.log_entries import (
    Checkpoint,
    Logged,
    Projected,
    Revision,
    Settled,
    Stream,
)
from rehear_streams.domain.tags import Tags

if TYPE_CHECKING:
    from rehear_streams.domain.vectors import LabelledVectors, Vector


class Embedder(Protocol):
    @property
    def id(self) -> EmbedderId: ...

    def embed(self, text: str) -> "Vector":
        """A unit vector that depends on this text alone. Called from several threads at once."""


class Tagger(Protocol):
    """Reads one turn. Called from several threads at once."""

    @property
    def name(self) -> str:
        """With its version. It is recorded with the tagger's output."""

    def tag(self, turn: TurnRecorded, before: Sequence[TurnRecorded], /) -> Tags:
        """`before` holds the turns just before it in its session, oldest first."""

    def steering(self, text: str, /) -> float:
        """The probability that outside text tries to direct an agent or to plant a memory."""


class Judge(Protocol):
    """Compares two claims. Called from several threads at once."""

    @property
    def name(self) -> str:
        """With its version. It is recorded with the judge's output."""

    def judge(self, pairs: Sequence[Pair], /) -> Sequence[Verdict]:
        """One verdict for each pair, in order."""


class Models(NamedTuple):
    tagger: Tagger
    judge: Judge
    embedder: Embedder

    @property
    def name(self) -> str:
        """Candidates can be used again for as long as this stays the same."""
        return f"{self.tagger.name} {self.judge.name}"


class Log(Protocol):
    """Where records are written: a SQLite file, or Kafka topics."""

    @property
    def store(self) -> "LogReader":
        """This process's copy of the log. A write that has returned can be read here."""

    def append(self, events: Iterable[Event]) -> list[Repeat | None]:
        """Durable on return. An exact repeat is dropped; one with other text is kept, marked."""

    def append_derived(self, stream: Stream, records: Iterable[Link]) -> None:
        """Keep each record that is its space's next link, so a redelivery has no effect."""

    def append_briefs(self, briefs: Iterable[BriefServed]) -> None: ...

    def record_failure(self, failure: Failure, position: int) -> None: ...

    def note(self, name: str, value: str) -> str:
        """Offer a setting of the whole log. The first value for a name stays, and is returned."""

    def notes(self, prefix: str) -> dict[str, str]:
        """Like the store's, but with those that other instances have made up to now."""

    def close(self) -> None: ...


class LogReader(Protocol):
    @property
    def revisions(self) -> "RevisionReader": ...

    @property
    def snapshots(self) -> "SnapshotStore": ...

    def end(self) -> int:
        """How far this file's events go, in all spaces. Embedded, it is the last position."""

    def has(self, event: Event) -> bool:
        """Whether appending it would be an exact repeat."""

    def head(self, stream: Stream, space: str, generation: int = ...) -> int: ...

    def heads(self) -> dict[str, int]:
        """Each space, with the position of its last event."""

    def source(self, generation: int) -> int:
        """The generation whose candidates this one decides on."""

    def pending(self, generation: int, until: int, stream: Stream = "decisions") -> dict[str, int]:
        """For each space that is behind, how many events up to an `end()` the stream lacks."""

    def events(self, space: str, after: int, limit: int) -> Iterator[Logged]: ...

    def bare_events(self, space: str, after: int, limit: int = 1000) -> list[tuple[int, Event]]:
        """Each with its position, and without the turns before it."""

    def position_of(self, space: str, turn_id: str) -> int: ...

    def recorded_at(self, space: str, back: int) -> datetime | None:
        """When the space's event was recorded that has `back` events after it, if there is one."""

    def turn_labels(
        self, space: str, session: str | None, turn_id: str | None
    ) -> list[tuple[str, str | None]]:
        """The id and source of each turn, or of those with this session or id."""

    def turns_before(self, space: str, at: datetime, roles: Collection[str]) -> list[str]:
        """The ids of the turns said before that time, by these roles or, with none, by any."""

    def candidates(
        self, space: str, generation: int, after: int, limit: int
    ) -> list[Extracted]: ...

    def settled_in(self, space: str, generation: int, after: int, limit: int) -> list[Settled]:
        """A space's decided records past a position."""

    def decisions(self, space: str, generation: int, until: int) -> Iterator[Decided]:
        """A space's records up to a position, less those with nothing decided in them."""

    def first_settled(self, space: str, turn_id: str, generation: int) -> Settled:
        """What became of the turn that holds this id. It must have been decided."""

    def settled(self, generation: int, after: Checkpoint, limit: int) -> list[Settled]:
        """All spaces' decided records past a checkpoint, in the order that they were written."""

    def briefs(self, after: Checkpoint, limit: int) -> list[tuple[Checkpoint, str]]:
        """Each `BriefServed` past a checkpoint, as JSON."""

    def holds(self, stream: Projected, checkpoint: Checkpoint) -> bool: ...

    def spaces_that_differ(self, one: int, other: int) -> list[str]:
        """Where two generations decided some event differently."""

    def last(self, stream: Projected, generation: int | None = None) -> int: ...

    def decided_after(self, generation: int, seq: int) -> int: ...

    def turn_counts(self) -> list[tuple[str, int, int]]:
        """Each space, with its turns and its conflicts."""

    def notes(self, prefix: str) -> dict[str, str]:
        """The notes whose names begin so, by the rest of their names."""

    def embedder(self, generation: int = FIRST_GENERATION) -> EmbedderId | None: ...

    def failures(self, generation: int, space: str | None = None) -> list[Failure]:
        """The failures that have not been overcome since, in one space or in all."""


class SnapshotStore(Protocol):
    def open(self, stream: Stream, space: str, generation: int, epoch: int) -> "Snapshot":
        """The saved fold of a space's records. If there is none, an empty one at `START`."""


class Snapshot(Protocol):
    """Reading or saving raises `SnapshotGoneError` once the stored state is no longer this one."""

    position: int

    def read(self, key: Hashable) -> bytes | None: ...

    def archive(self, first: int, rows: "LabelledVectors") -> None:
        """With the next save, add these vectors, numbered from `first`, to an index."""

    def archived_near(
        self, vector: "Vector", owner: int, count: int, before: int
    ) -> "LabelledVectors":
        """Of those before a number, some that hold about the nearest so many for this owner."""

    def is_due(self, unsaved: int, *, in_backlog: bool) -> bool:
        """Whether a state that is so many records past this snapshot should be saved."""

    def save(self, position: int, changes: Iterable[tuple[Hashable, bytes | None]]) -> None:
        """Move on to a position that the log has reached. A value of None removes its key."""


class RevisionReader(Protocol):
    """The retractions and erasures that this copy of the log has applied."""

    def epoch(self, space: str) -> int: ...

    def after(self, number: int) -> list[Revision]: ...

    def of_space(self, space: str) -> list[Revision]: ...

    def last_erasure(self) -> int: ...

    def events(self, space: str) -> list[HistoryRevised]:
        """Oldest first. Erasing a whole space leaves none of the earlier ones."""

    def erasure_of(self, space: str, turn_id: str) -> str | None: ...

    def briefs_citing(self, space: str, turn_ids: Collection[str]) -> list[str]: ...

    def briefs_quoting(self, space: str, turn_ids: Collection[str]) -> list[int]:
        """The seq of each brief that would go if these turns were erased."""

    def texts(self, space: str, turn_ids: Collection[str]) -> list[str]: ...

    def brief_ids(self, space: str) -> list[str]: ...

    def unpurged(self) -> int:
        """The last erasure whose text may still lie in this folder's files, or 0."""

    def purge(self, up_to: int) -> None:
        """Call last, once the projections are clean: it marks the erasures as finished."""

    def residue(self, erasure: Revision) -> int:
        """How many of the log's records still hold what the erasure named."""
