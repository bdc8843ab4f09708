"""The log on Kafka: a write goes to a topic, and counts once it has come back to the mirror."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from rehear_streams.derived import Link, Repeat
from rehear_streams.errors import StoreError
from rehear_streams.events import BriefServed, Event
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
from rehear_streams.kafka.topics import FAILURES, NOTES, Layout, note_record
from rehear_streams.locks import Deadline
from rehear_streams.logs.sqlite import Stream

_FRAMING_BYTES = 16 << 10


class OvertakenError(StoreError):
    """Another worker wrote the same links first. State that was built on these is void."""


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

    def append(self, events: Iterable[Event]) -> list[Repeat | None]:
        events = list(events)
        sent = self._write(by_space("events", events, self.layout))
        repeats = {place: iter(self.repeats(place, records)) for place, records in sent.items()}
        return [next(repeats[self.place_of("events", event.space)]) for event in events]

    def append_derived(self, stream: Stream, records: Iterable[Link]) -> None:
        heads: dict[tuple[int, str], tuple[int, str | None]] = {}
        outgoing: dict[Place, list[Record]] = defaultdict(list)
        too_large = None
        for record in records:
            chain = (record.generation, record.space)
            if chain not in heads:
                heads[chain] = self.last_link(stream, *chain)
            position, follows = heads[chain]
            if record.previous != position:
                continue
            if len(body := record.model_dump_json().encode()) > MAX_RECORD_BYTES - _FRAMING_BYTES:
                too_large = record
                continue
            key, label = _key(), Label(record.space, record.generation, record.position, follows)
            outgoing[self.place_of(stream, record.space)].append(Record(key, body, label.encoded()))
            heads[chain] = record.position, key.decode()
        if any(any(self.repeats(*sent)) for sent in self._write(outgoing).items()):
            raise OvertakenError(f"another worker wrote these {stream} first")
        if too_large:
            raise TooLargeError(too_large)

    def append_briefs(self, briefs: Iterable[BriefServed]) -> None:
        self._write(by_space("briefs", briefs, self.layout))

    def record_failure(self, failure: Failure, position: int) -> None:
        setback = Setback(position=position, failure=self._counted(failure, position))
        # Keyed by space, so that compaction keeps only its latest.
        key, body = digest(failure.space).encode(), setback.model_dump_json().encode()
        self._write({FAILURES: [Record(key, body, b"")]})

    def take(self, delivered: Mapping[Place, Sequence[Record]]) -> None:
        """Apply records that came from anywhere, in any state: only an unbroken run is trusted."""
        for place, records in delivered.items():
            if run := unbroken(records, self.offset(place)):
                self.absorb(place, Stretch(run, run[-1].offset + 1))
        ends = {place: max(r.offset for r in each) + 1 for place, each in delivered.items() if each}
        self.reach(ends)

    def reach(self, ends: Mapping[Place, int]) -> None:
        """Bring the mirror up to these offsets."""
        if not (short := self.short_of(ends)):
            return
        sources = [Place("candidates", p.partition) for p in short if p.topic == "decisions"]
        with closing(Intake(self, {*short, *sources})) as intake:
            stall = Deadline(PATIENCE)
            while self.short_of(ends):
                if intake.step():
                    stall = Deadline(PATIENCE)
                elif not stall.left:
                    raise stalled(self.broker)

    def short_of(self, ends: Mapping[Place, int]) -> list[Place]:
        return [place for place, end in ends.items() if self.offset(place) < end]

    def _offer_note(self, name: str, value: str) -> None:
        self.reach(self.broker.ends([NOTES]))
        if not self._db.rows("SELECT 1 FROM notes WHERE name = ?", (name,)):
            self.take(self.broker.publish({NOTES: [note_record(name, value)]}))

    def _write(self, records: Mapping[Place, Sequence[Record]]) -> dict[Place, list[Record]]:
        sent = self.broker.publish(records) if records else {}
        self._take_own(sent)
        return sent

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
        for place in sorted(waiting, key=lambda place: place.topic == "decisions"):
            if rest := self._log.absorb(place, waiting[place]):
                self._held[place] = rest
        return bool(arrived)

    def close(self) -> None:
        self._feed.close()


def by_space(
    topic: Topic, bodies: Iterable[Event | BriefServed], layout: Layout
) -> dict[Place, list[Record]]:
    outgoing: dict[Place, list[Record]] = defaultdict(list)
    for body in bodies:
        place = Place(topic, partition_of(body.space, layout.partitions))
        outgoing[place].append(Record(_key(), body.model_dump_json().encode(), b""))
    return outgoing


def unbroken(records: Iterable[Record], start: int) -> list[Record]:
    """The records numbered from `start` on without a gap."""
    run: list[Record] = []
    for record in records:
        if record.offset == start + len(run):
            run.append(record)
    return run


def _key() -> bytes:
    """Unique to the append, and no clue to its content."""
    return secrets.token_hex(16).encode()
