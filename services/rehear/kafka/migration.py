"""Copying an embedded log to Kafka. Run again, it copies only what is missing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from rehear_streams.derived import START, Link
from rehear_streams.events import BriefServed
from rehear_streams.fields import Frozen
from rehear_streams.kafka.log import KafkaLog, OvertakenError
from rehear_streams.kafka.topics import BY_SPACE
from rehear_streams.logs.sqlite import Checkpoint, SqliteLog
from rehear_streams.stages.extract import Logged

_BATCH = 500

_LinkT = TypeVar("_LinkT", bound=Link)


class Migrated(Frozen):
    spaces: int
    events: int
    """Those that Kafka lacked."""
    conflicts: int
    """Those whose id already named other text on Kafka, which stands."""
    briefs: int


def migrate(source: SqliteLog, target: KafkaLog, generation: int) -> Migrated:
    spaces = [space for space, *_ in source.turn_counts()]
    if embedder := source.embedder():
        target.insist_on(embedder)
    target.reach(target.broker.ends(target.layout.places(*BY_SPACE)))
    events = conflicts = 0
    for space in spaces:
        for batch in _batches(source, space):
            new = [logged for logged in batch if not target.has(logged.event)]
            repeats = target.append(logged.event for logged in new)
            events += len(new)
            conflicts += sum(bool(r and not e.repeat) for r, e in zip(repeats, new, strict=True))
        # What a running worker has derived first stands, and the rest is left to the workers.
        with suppress(OvertakenError):
            _copy_derived(source, target, space, generation)
    briefs = _copy_briefs(source, target)
    return Migrated(spaces=len(spaces), events=events, conflicts=conflicts, briefs=briefs)


def _batches(log: SqliteLog, space: str) -> Iterator[list[Logged]]:
    after = START
    while batch := list(log.events(space, after, _BATCH)):
        yield batch
        after = batch[-1].position


def _copy_derived(source: SqliteLog, target: KafkaLog, space: str, generation: int) -> None:
    """So that no model runs again, and no decision changes. It holds while both histories agree."""
    moved = _same_history(source, target, space)

    def renumbered(records: Sequence[_LinkT]) -> list[_LinkT]:
        return [
            r.model_copy(update={"position": moved[r.position], "previous": moved[r.previous]})
            for r in records
            if r.position in moved
        ]

    after = START
    while batch := source.settled_in(space, generation, after, _BATCH):
        extracted = renumbered([settled.extracted for settled in batch])
        decided = renumbered([settled.decided for settled in batch])
        target.append_derived("candidates", extracted)
        ours = _agreed(extracted, lambda past: target.candidates(space, generation, past, _BATCH))
        theirs = _agreed(
            decided,
            lambda past: [s.decided for s in target.settled_in(space, generation, past, _BATCH)],
        )
        if (
            theirs < len(decided)
            and target.head("decisions", space, generation) > decided[theirs].previous
        ):
            return
        target.append_derived("decisions", decided[:ours])
        if ours < len(batch):
            return
        after = batch[-1].decided.position


def _same_history(source: SqliteLog, target: SqliteLog, space: str) -> dict[int, int]:
    """Each event's position on Kafka, as far as the space's events are the same in both logs."""
    moved = {START: START}
    here, there = ((e for batch in _batches(log, space) for e in batch) for log in (source, target))
    for old, new in zip(here, there, strict=False):
        if old.event != new.event:
            break
        moved[old.position] = new.position
    return moved


def _agreed(records: Sequence[_LinkT], held_past: Callable[[int], Sequence[_LinkT]]) -> int:
    """How many of the records, from the first, Kafka holds just as they are."""
    count = 0
    while count < len(records) and (held := held_past(records[count].previous)):
        for kept in islice(held, len(records) - count):
            if kept != records[count]:
                return count
            count += 1
    return count


def _copy_briefs(source: SqliteLog, target: KafkaLog) -> int:
    known = {brief.id for batch in _briefs(target) for brief in batch}
    copied = 0
    for batch in _briefs(source):
        new = [brief for brief in batch if brief.id not in known]
        target.append_briefs(new)
        copied += len(new)
    return copied


def _briefs(log: SqliteLog) -> Iterator[list[BriefServed]]:
    after = Checkpoint()
    while batch := log.briefs(after, _BATCH):
        yield [brief for _, brief in batch]
        after = batch[-1][0]
