"""The log on Kafka: a write is published to a topic, then read back into the local mirror."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

from rehear_streams.deadline import Deadline
from rehear_streams.domain.candidates import Repeat
from rehear_streams.domain.chains import START, Link
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.errors import StoreError
from rehear_streams.domain.events import BriefServed, Event, HistoryRevised
from rehear_streams.domain.failures import Failure
from rehear_streams.domain.log_entries import Stream
from rehear_streams.runtime.kafka.broker import TIMEOUT_SECONDS, Broker
from rehear_streams.runtime.kafka.erasure_scope import scope_of
from rehear_streams.runtime.kafka.mirror import Mirror
from rehear_streams.runtime.kafka.partition_reader import PartitionReader, RecordRange, stalled
from rehear_streams.runtime.kafka.records import (
    MAX_RECORD_BYTES,
    FailureRecord,
    Label,
    Partition,
    Record,
    Topic,
    digest,
    partition_of,
)
from rehear_streams.runtime.kafka.topics import FAILURES, NOTES, Layout, note_record

_FRAMING_BYTES = 16 << 10
_NEEDS: dict[Topic, tuple[Topic, ...]] = {
    "candidates": ("events",),
    "briefs": ("events",),
    "decisions": ("events", "candidates"),
}


class OvertakenError(StoreError):
    """Decisions were refused, so any state that was built on them is invalid."""


class TooLargeError(StoreError):
    def __init__(self, record: Link) -> None:
        super().__init__(f"its record is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
        self.record = record


class KafkaLog:
    """Reads from Kafka only on request. The caller still owns the broker, and closes it."""

    def __init__(self, path: Path, broker: Broker, layout: Layout) -> None:
        self.store = Mirror(path, layout.id, layout.holds)
        self.broker, self.layout = broker, layout
        try:
            self._check_not_ahead(path)
        except StoreError:
            self.close()
            raise

    def partition_for(self, topic: Topic, space: str) -> Partition:
        return Partition(topic, partition_of(space, self.layout.partitions))

    @property
    def notes_read(self) -> int:
        return self.store.offset(NOTES)

    def append(self, events: Iterable[Event]) -> list[Repeat | None]:
        repeats: list[Repeat | None] = []
        for erases, group in groupby(events, lambda e: isinstance(e, HistoryRevised) and e.erases):
            run = list(group)
            if erases:
                repeats += [self._append_erasure(e) for e in run if isinstance(e, HistoryRevised)]
                continue
            sent = self.broker.publish(by_space("events", run, self.layout))
            self._read_back(sent)
            found = {tp: iter(self.store.repeats(tp, records)) for tp, records in sent.items()}
            repeats += [next(found[self.partition_for("events", event.space)]) for event in run]
        return repeats

    def append_derived(self, stream: Stream, records: Iterable[Link]) -> None:
        heads: dict[tuple[int, str], tuple[int, str | None]] = {}
        outgoing: dict[Partition, list[Record]] = defaultdict(list)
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
            outgoing[self.partition_for(stream, record.space)].append(
                Record(key, body, label.encoded())
            )
            heads[chain] = record.position, key.decode() if stream == "decisions" else None
        sent = self.write(outgoing)
        if stream == "decisions" and any(any(self.store.repeats(*each)) for each in sent.items()):
            raise OvertakenError("another worker, or a revision, came before these decisions")
        if too_large:
            raise TooLargeError(too_large)

    def append_briefs(self, briefs: Iterable[BriefServed]) -> None:
        if outgoing := by_space("briefs", briefs, self.layout):
            self._read_back(self.broker.publish(outgoing))

    def record_failure(self, failure: Failure, position: int) -> None:
        failure_record = FailureRecord(
            position=position,
            epoch=self.store.revisions.epoch(failure.space),
            failure=self.store.with_attempts(failure, position),
        )
        # Keyed by space, so that compaction keeps only its latest.
        key, body = digest(failure.space).encode(), failure_record.model_dump_json().encode()
        self.write({FAILURES: [Record(key, body, b"")]})

    def note(self, name: str, value: str) -> str:
        if self.store.note(name) is None:
            self.reach(self.broker.ends([NOTES]))
        if self.store.note(name) is None:
            self.write({NOTES: [note_record(name, value)]})
        return str(self.store.note(name))

    def notes(self, prefix: str) -> dict[str, str]:
        self.reach(self.broker.ends([NOTES]))
        return self.store.notes(prefix)

    def close(self) -> None:
        self.store.close()

    def take(self, delivered: Mapping[Partition, Sequence[Record]]) -> None:
        """Apply delivered records as far as their offsets are contiguous, and fetch the others."""
        for tp, records in delivered.items():
            if run := contiguous(records, self.store.offset(tp)):
                self.store.absorb(tp, RecordRange(run, run[-1].offset + 1))
        ends = {tp: max(r.offset for r in each) + 1 for tp, each in delivered.items() if each}
        self.reach(ends)

    def reach(self, ends: Mapping[Partition, int], deadline: Deadline | None = None) -> None:
        """Bring the mirror up to these offsets. Without a deadline, only a stall ends the wait."""
        gaps = self.store.gaps
        self._reach(ends, deadline)
        # A removed event's replacement was published before the removal, but maybe after `ends`.
        while gaps != (gaps := self.store.gaps):
            mirrored = [tp for tp in self.store.offsets() if tp.topic == "events"]
            self._reach(self.broker.ends(mirrored), deadline)

    def write(self, records: Mapping[Partition, Sequence[Record]]) -> dict[Partition, list[Record]]:
        """Publish records, and return once the mirror has applied them."""
        sent = self.broker.publish(records) if records else {}
        self.take(sent)
        return sent

    def _reach(self, ends: Mapping[Partition, int], _deadline: Deadline | None) -> None:
        if short := self.short_of(ends):
            needs = {Partition(t, p.partition) for p in short for t in _NEEDS.get(p.topic, ())}
            with closing(MirrorConsumer(self, {*short, *needs, NOTES})) as consumer:
                consumer.until(ends)

    def _append_erasure(self, event: HistoryRevised) -> Repeat | None:
        tp, briefs = (self.partition_for(topic, event.space) for topic in ("events", "briefs"))
        self.reach(ends := self.broker.ends([briefs, tp]))
        scope = scope_of(
            event, self.store, self.broker, self.layout.partitions_of("turns"), ends[briefs]
        )
        record = Record(
            new_key(), event.model_dump_json().encode(), json.dumps(scope._asdict()).encode()
        )
        return self.store.repeats(tp, self.write({tp: [record]})[tp])[0]

    def _last_link(self, stream: Stream, generation: int, space: str) -> tuple[int, str | None]:
        if stream == "decisions":
            return self.store.last_decision(generation, space)
        return self.store.head(stream, space, generation), None

    def short_of(self, ends: Mapping[Partition, int]) -> list[Partition]:
        return [tp for tp, end in ends.items() if self.store.offset(tp) < end]

    def _read_back(self, sent: Mapping[Partition, Sequence[Record]]) -> None:
        self.take(sent)

    def _check_not_ahead(self, path: Path) -> None:
        mirrored = self.store.offsets()
        for tp, end in self.broker.ends(mirrored).items():
            if end < mirrored[tp]:
                raise StoreError(
                    f"{path} holds records that {self.broker.name(tp.topic)} has lost; restore "
                    "the topic, or delete the file's folder to accept the loss"
                )


class MirrorConsumer:
    """Consumes Kafka into a mirror, pausing a partition whose next record needs another topic."""

    def __init__(self, log: KafkaLog, partitions: Iterable[Partition]) -> None:
        self._log = log
        offsets = {tp: log.store.offset(tp) for tp in partitions}
        # Compaction may have removed a partition's first records.
        offsets |= log.broker.starts(tp for tp, offset in offsets.items() if not offset)
        self._reader = PartitionReader(log.broker, offsets)
        self._held: dict[Partition, RecordRange] = {}

    def step(self) -> bool:
        """Returns whether anything arrived."""
        arrived = self._reader.poll(frozenset(self._held))
        waiting, self._held = self._held | arrived, {}
        for tp in sorted(waiting, key=lambda p: (p != NOTES, len(_NEEDS.get(p.topic, ())))):
            if remaining := self._log.store.absorb(tp, waiting[tp]):
                self._held[tp] = remaining
        return bool(arrived)

    def until(self, ends: Mapping[Partition, int]) -> None:
        stall = Deadline(TIMEOUT_SECONDS)
        while self._log.short_of(ends):
            if self.step():
                stall = Deadline(TIMEOUT_SECONDS)
            elif not stall.left:
                raise stalled(self._log.broker)

    def close(self) -> None:
        self._reader.close()


def by_space(
    topic: Topic, bodies: Iterable[Event | BriefServed], layout: Layout
) -> dict[Partition, list[Record]]:
    outgoing: dict[Partition, list[Record]] = defaultdict(list)
    for body in bodies:
        tp = Partition(topic, partition_of(body.space, layout.partitions))
        outgoing[tp].append(Record(new_key(), body.model_dump_json().encode(), b""))
    return outgoing


def contiguous(records: Iterable[Record], start: int) -> list[Record]:
    """The records with contiguous offsets from `start` on."""
    run: list[Record] = []
    for record in records:
        if record.offset == start + len(run):
            run.append(record)
    return run


def new_key() -> bytes:
    """A random record key, which reveals nothing of the content."""
    return secrets.token_hex(16).encode()
