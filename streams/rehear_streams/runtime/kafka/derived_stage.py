"""Runs the extract and decide stages on Kafka, with the embedded pipeline over a mirror."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from rehear_streams.deadline import Deadline
from rehear_streams.domain.candidates import Extracted
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.errors import RehearError
from rehear_streams.domain.failures import Failure
from rehear_streams.domain.log_entries import Stream
from rehear_streams.runtime.generation_registry import GenerationRegistry, Rules
from rehear_streams.runtime.kafka import replay_orders
from rehear_streams.runtime.kafka.backlog import Backlog
from rehear_streams.runtime.kafka.log import MirrorConsumer, OvertakenError, TooLargeError
from rehear_streams.runtime.kafka.maintenance import Generation, Maintenance
from rehear_streams.runtime.kafka.records import Partition, Record, Topic
from rehear_streams.runtime.kafka.topics import NOTES
from rehear_streams.runtime.pipeline import Pipeline

_STREAMS: dict[str, tuple[Stream, Stream]] = {
    "extract": ("events", "candidates"),
    "decide": ("candidates", "decisions"),
}
_IDLE_SECONDS = 60
"""After this, a replay's models and cached spaces are released."""


@dataclass
class _Replay:
    """A stage's work on a generation that is not live."""

    rules: Rules
    ends: replay_orders.Ends
    backlog: Backlog
    opened: Generation | None = None
    idle: Deadline = field(default_factory=Deadline)

    def release(self) -> None:
        if self.opened:
            self.opened.close()
            self.opened = None


class DerivedStage:
    """Extract or decide. Its output topic is its progress, so a new worker skips what is done.

    It runs the live generation, and takes turns with the replays that services have ordered.
    """

    def __init__(self, stage: Literal["extract", "decide"], maintenance: Maintenance) -> None:
        self._stage, self._maintenance, self._log = stage, maintenance, maintenance.log
        self._input, self._output = _STREAMS[stage]
        self.source: Topic = self._input
        self._partitions: list[Partition] = []
        self._live = maintenance.live()
        self._backlog = Backlog(self._log, partial(self._is_behind, self._live.number))
        self._replays: dict[int, _Replay] = {}
        self._notes_read = 0
        self._events: MirrorConsumer | None = None

    def adopt(self, partitions: Collection[Partition]) -> None:
        if self._events:
            self._events.close()
            self._events = None
        self._maintenance.hold([tp.partition for tp in partitions])
        self._partitions = list(partitions)
        self._read_progress()
        if self._live is not (live := self._maintenance.live()):
            self._live = live
            self._backlog = Backlog(self._log, partial(self._is_behind, live.number))
        self._follow_orders()
        for backlog in (self._backlog, *(replay.backlog for replay in self._replays.values())):
            backlog.hold(partitions)

    def take(self, delivered: Mapping[Partition, Sequence[Record]]) -> None:
        if self._stage == "decide":
            self._read_events_of(delivered)
        self._log.take(delivered)

    def reach(self, ends: Mapping[Partition, int]) -> None:
        self._log.reach(ends)

    def work(self) -> bool:
        """One batch for each generation. A space that fails backs off, and the others continue."""
        if self._live is not self._maintenance.live():
            self.adopt(self._partitions)
        elif self._notes_read != self._log.notes_read:
            self._follow_orders()
        if spaces := self._backlog.due():
            for space in self._run(self._live.pipeline, spaces):
                self._backlog.fail(space)
            # The first space may have filled the batch alone.
            self._backlog.send_to_the_back(spaces[0])
        replaying = [self._replay(number, replay) for number, replay in self._replays.items()]
        return bool(spaces) or any(replaying)

    def _replay(self, number: int, replay: _Replay) -> bool:
        """Spaces keep their order, so it goes partition by partition, with few in memory."""
        if not (spaces := replay.backlog.due()):
            if not replay.idle.left:
                replay.release()
            return False
        replay.opened = replay.opened or self._live.beside(number, replay.rules)
        try:
            pipeline = replay.opened.pipeline
        except RehearError as error:
            # A model that this worker cannot use must not stop the live generation.
            failed = {spaces[0]: error}
        else:
            failed = self._run(pipeline, spaces)
        for space, failure in failed.items():
            replay.backlog.fail(space)
            replay_orders.fail(self._log, self._output, number, space, failure)
        replay.idle = Deadline(_IDLE_SECONDS)
        return True

    def _run(self, pipeline: Pipeline, spaces: list[str]) -> dict[str, RehearError]:
        """One batch. Returns the spaces that failed."""
        failed: dict[str, RehearError] = {}
        try:
            (pipeline.extract if self._stage == "extract" else pipeline.decide)(spaces, failed)
        except OvertakenError:
            pass
        except TooLargeError as error:
            failed[error.record.space] = error
            self._report(error)
        return failed

    def _read_progress(self) -> None:
        outputs = [Partition(self._output, tp.partition) for tp in self._partitions]
        self._log.reach(self._log.broker.ends([*self._partitions, *outputs, NOTES]))

    def _follow_orders(self) -> None:
        """Take up new orders. Give up those that failed, or whose generation is gone or live."""
        log, notes_read = self._log, self._log.notes_read
        orders = replay_orders.combined(replay_orders.standing(log))
        kept = GenerationRegistry(log).all()
        wanted = {n: ends for n, ends in orders.items() if n in kept and self._is_extra(n)}
        for number in self._replays.keys() - wanted.keys():
            self._replays.pop(number).release()
        for number, ends in wanted.items():
            earlier = self._replays.get(number)
            if earlier and earlier.ends == ends:
                continue
            # A service may have run some of it, for `eval`.
            self._read_progress()
            backlog = Backlog(log, partial(self._is_ordered, number, ends))
            backlog.hold(self._partitions)
            opened = earlier.opened if earlier else None
            self._replays[number] = _Replay(kept[number], ends, backlog, opened, Deadline(0))
        self._notes_read = notes_read

    def _is_extra(self, generation: int) -> bool:
        """Whether its output differs from the live one's. Generations may share candidates."""
        if self._stage == "decide":
            return generation != self._live.number
        return self._log.store.source(generation) != self._log.store.source(self._live.number)

    def _is_behind(self, generation: int, space: str) -> bool:
        store = self._log.store
        arrived = (
            store.head("events", space)
            if self._input == "events"
            else store.head(self._input, space, generation)
        )
        return store.head(self._output, space, generation) < arrived

    def _is_ordered(self, generation: int, ends: replay_orders.Ends, space: str) -> bool:
        return self._is_behind(generation, space) and replay_orders.is_short(
            self._log, self._output, generation, space, ends
        )

    def _read_events_of(self, delivered: Mapping[Partition, Sequence[Record]]) -> None:
        """Fetch the events that these candidates need, in case extract runs in another worker."""
        needed: dict[Partition, int] = {}
        for tp, records in delivered.items():
            # A record that Rehear did not write has no label.
            with suppress(ValueError, TypeError, KeyError):
                last = max(json.loads(r.label)["position"] for r in records if r.label)
                needed[Partition("events", tp.partition)] = last + 1
        if self._log.short_of(needed):
            partitions = [Partition("events", tp.partition) for tp in self._partitions]
            self._events = self._events or MirrorConsumer(self._log, partitions)
            self._events.until(needed)

    def _report(self, error: TooLargeError) -> None:
        record = error.record
        assert isinstance(record, Extracted | Decided)
        origin = record.event.origin if isinstance(record, Extracted) else record.origin
        failure = Failure(
            space=record.space,
            turn_id=origin.id,
            stage=self._stage,
            error=str(error),
            at=datetime.now(UTC),
        )
        self._log.record_failure(failure, record.position)
