"""The log on Kafka: a write goes to a topic, and counts once it has come back to the mirror."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

from rehear_streams.derived import START, Decided, Link, Repeat
from rehear_streams.errors import StoreError
from rehear_streams.events import BriefServed, Event, HistoryRevised
from rehear_streams.failure import Failure
from rehear_streams.kafka.broker import PATIENCE, Broker
from rehear_streams.kafka.feed import Feed, Stretch, stalled
from rehear_streams.kafka.mirror import Mirror
from rehear_streams.kafka.records import (
    MAX_RECORD_BYTES,
    Label,
    Place,
    Record,
    Setback,
    Topic,
    digest,
    partition_of,
)
from rehear_streams.kafka.scope import scope_of
from rehear_streams.kafka.topics import FAILURES, NOTES, Layout, note_record
from rehear_streams.locks import Deadline
from rehear_streams.logs.sqlite import Stream

_FRAMING_BYTES = 16 << 10
_NEEDS: dict[Topic, tuple[Topic, ...]] = {
    "candidates": ("events",),
    "briefs": ("events",),
    "decisions": ("events", "candidates"),
}


class OvertakenError(StoreError):
    """Decisions were refused, so state that was built on them is void."""


class TooLargeError(StoreError):
    def __init__(self, record: Link) -> None:
        super().__init__(f"its record is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
        self.record = record


class KafkaLog(Mirror):
    """It reads from Kafka only when asked to. The broker stays its opener's to close."""

    def __init__(self, path: Path, broker: Broker, layout: Layout) -> None:
        super().__init__(path, layout.id)
        self.broker, self.layout = broker, layout
        try:
            self._check_not_ahead(path)
        except StoreError:
            self._db.close()
            raise

    def place_of(self, topic: Topic, space: str) -> Place:
        return Place(topic, partition_of(space, self.layout.partitions))

    @property
    def notes_read(self) -> int:
        return self.offset(NOTES)

    def append(self, events: Iterable[Event]) -> list[Repeat | None]:
        repeats: list[Repeat | None] = []
        for erases, group in groupby(events, lambda e: isinstance(e, HistoryRevised) and e.erases):
            run = list(group)
            if erases:
                repeats += [self._append_erasure(e) for e in run if isinstance(e, HistoryRevised)]
                continue
            sent = self.broker.publish(by_space("events", run, self.layout))
            self._take_own(sent)
            found = {place: iter(self.repeats(place, records)) for place, records in sent.items()}
            repeats += [next(found[self.place_of("events", event.space)]) for event in run]
        return repeats

    def append_derived(self, stream: Stream, records: Iterable[Link]) -> None:
        heads: dict[tuple[int, str], tuple[int, str | None]] = {}
        outgoing: dict[Place, list[Record]] = defaultdict(list)
        too_large = None
        for record in records:
            chain = (record.generation, record.space)
            if chain not in heads:
                heads[chain] = self._last_link(stream, *chain)
            position, follows = heads[chain]
            if record.previous != position:
                continue
            if len(body := record.model_dump_json().encode()) > MAX_RECORD_BYTES - _FRAMING_BYTES:
                too_large = record
                continue
            key, epoch = new_key(), record.epoch if isinstance(record, Decided) else START
            label = Label(
                record.space, record.generation, record.position, epoch, self.notes_read, follows
            )
            outgoing[self.place_of(stream, record.space)].append(Record(key, body, label.encoded()))
            heads[chain] = record.position, key.decode() if stream == "decisions" else None
        sent = self.write(outgoing)
        if stream == "decisions" and any(any(self.repeats(*each)) for each in sent.items()):
            raise OvertakenError("another worker, or a revision, came before these decisions")
        if too_large:
            raise TooLargeError(too_large)

    def append_briefs(self, briefs: Iterable[BriefServed]) -> None:
        if outgoing := by_space("briefs", briefs, self.layout):
            self._take_own(self.broker.publish(outgoing))

    def record_failure(self, failure: Failure, position: int) -> None:
        setback = Setback(
            position=position,
            epoch=self.revisions.epoch(failure.space),
            failure=self._counted(failure, position),
        )
        # Keyed by space, so that compaction keeps only its latest.
        key, body = digest(failure.space).encode(), setback.model_dump_json().encode()
        self.write({FAILURES: [Record(key, body, b"")]})

    def take(self, delivered: Mapping[Place, Sequence[Record]]) -> None:
        """Apply records that came from anywhere, in any state: only an unbroken run is trusted."""
        for place, records in delivered.items():
            if run := unbroken(records, self.offset(place)):
                self.absorb(place, Stretch(run, run[-1].offset + 1))
        ends = {place: max(r.offset for r in each) + 1 for place, each in delivered.items() if each}
        self.reach(ends)

    def reach(self, ends: Mapping[Place, int], deadline: Deadline | None = None) -> None:
        """Bring the mirror up to these offsets. Without a deadline, only a stall ends the wait."""
        gaps = self.gaps
        self._reach(ends, deadline)
        # What stands in for a removed event was published before it went, but perhaps after `ends`.
        while gaps != (gaps := self.gaps):
            mirrored = [place for place in self.offsets() if place.topic == "events"]
            self._reach(self.broker.ends(mirrored), deadline)

    def write(self, records: Mapping[Place, Sequence[Record]]) -> dict[Place, list[Record]]:
        """Returns once they have come back."""
        sent = self.broker.publish(records) if records else {}
        self.take(sent)
        return sent

    def _reach(self, ends: Mapping[Place, int], _deadline: Deadline | None) -> None:
        if short := self.short_of(ends):
            needs = {Place(t, p.partition) for p in short for t in _NEEDS.get(p.topic, ())}
            with closing(Intake(self, {*short, *needs, NOTES})) as intake:
                intake.until(ends)

    def _append_erasure(self, event: HistoryRevised) -> Repeat | None:
        place, scope = self.place_of("events", event.space), scope_of(self, event)
        record = Record(
            new_key(), event.model_dump_json().encode(), json.dumps(scope._asdict()).encode()
        )
        return self.repeats(place, self.write({place: [record]})[place])[0]

    def _last_link(self, stream: Stream, generation: int, space: str) -> tuple[int, str | None]:
        if stream == "decisions":
            return self.last_decision(generation, space)
        return self.head(stream, space, generation), None

    def short_of(self, ends: Mapping[Place, int]) -> list[Place]:
        return [place for place, end in ends.items() if self.offset(place) < end]

    def _offer_note(self, name: str, value: str) -> None:
        self.reach(self.broker.ends([NOTES]))
        if not self._db.rows("SELECT 1 FROM notes WHERE name = ?", (name,)):
            self.write({NOTES: [note_record(name, value)]})

    def _take_own(self, sent: Mapping[Place, Sequence[Record]]) -> None:
        self.take(sent)

    def _check_not_ahead(self, path: Path) -> None:
        mirrored = self.offsets()
        for place, end in self.broker.ends(mirrored).items():
            if end < mirrored[place]:
                raise StoreError(
                    f"{path} holds records that {self.broker.name(place.topic)} has lost; restore "
                    "the topic, or delete the file's folder to accept the loss"
                )


class Intake:
    """Moves records from Kafka into a mirror, holding a partition back while it must wait."""

    def __init__(self, log: KafkaLog, places: Iterable[Place]) -> None:
        self._log = log
        offsets = {place: log.offset(place) for place in places}
        # Compaction may have removed a partition's first records.
        offsets |= log.broker.starts(place for place, offset in offsets.items() if not offset)
        self._feed = Feed(log.broker, offsets)
        self._held: dict[Place, Stretch] = {}

    def step(self) -> bool:
        """Returns whether anything arrived."""
        arrived = self._feed.poll(frozenset(self._held))
        waiting, self._held = self._held | arrived, {}
        for place in sorted(waiting, key=lambda p: (p != NOTES, len(_NEEDS.get(p.topic, ())))):
            if rest := self._log.absorb(place, waiting[place]):
                self._held[place] = rest
        return bool(arrived)

    def until(self, ends: Mapping[Place, int]) -> None:
        stall = Deadline(PATIENCE)
        while self._log.short_of(ends):
            if self.step():
                stall = Deadline(PATIENCE)
            elif not stall.left:
                raise stalled(self._log.broker)

    def close(self) -> None:
        self._feed.close()


def by_space(
    topic: Topic, bodies: Iterable[Event | BriefServed], layout: Layout
) -> dict[Place, list[Record]]:
    outgoing: dict[Place, list[Record]] = defaultdict(list)
    for body in bodies:
        place = Place(topic, partition_of(body.space, layout.partitions))
        outgoing[place].append(Record(new_key(), body.model_dump_json().encode(), b""))
    return outgoing


def unbroken(records: Iterable[Record], start: int) -> list[Record]:
    """The records numbered from `start` on without a gap."""
    run: list[Record] = []
    for record in records:
        if record.offset == start + len(run):
            run.append(record)
    return run


def new_key() -> bytes:
    """Unique to the append, and no clue to its content."""
    return secrets.token_hex(16).encode()
