"""Extract and decide on Kafka: the embedded pipeline's own steps, over a worker's mirror."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from rehear_streams.derived import Decided, Extracted
from rehear_streams.errors import RehearError
from rehear_streams.failure import Failure
from rehear_streams.kafka.duties import Duties
from rehear_streams.kafka.log import Intake, OvertakenError, TooLargeError
from rehear_streams.kafka.records import Place, Record, Topic
from rehear_streams.kafka.topics import NOTES
from rehear_streams.locks import Deadline
from rehear_streams.logs.sqlite import Stream

_STREAMS: dict[str, tuple[Stream, Stream]] = {
    "extract": ("events", "candidates"),
    "decide": ("candidates", "decisions"),
}
_SPACES_AT_ONCE = 128
_FIRST_REST_SECONDS = 0.25
_LONGEST_REST_SECONDS = 8.0


class Deriving:
    """Its progress is its own output, so a worker that takes over skips what is done."""

    def __init__(self, stage: Literal["extract", "decide"], duties: Duties) -> None:
        self._stage, self._duties, self._log = stage, duties, duties.log
        self._input, self._output = _STREAMS[stage]
        self.source: Topic = self._input
        self._live = duties.live()
        self._seen: dict[Place, int] = {}
        self._waiting: dict[str, None] = {}
        self._resting: dict[str, tuple[Deadline, float]] = {}
        self._events: Intake | None = None

    def adopt(self, places: Collection[Place]) -> None:
        if self._events:
            self._events.close()
            self._events = None
        self._duties.hold([place.partition for place in places])
        outputs = [Place(self._output, place.partition) for place in places]
        self._log.reach(self._log.broker.ends([*places, *outputs, NOTES]))
        if self._live is not (live := self._duties.live()):
            self._live, self._seen, self._resting = live, {}, {}
        self._seen = {place: self._seen.get(place, 0) for place in places}
        self._waiting = {
            space: None
            for space in self._waiting
            if self._log.place_of(self.source, space) in self._seen
        }

    def take(self, delivered: Mapping[Place, Sequence[Record]]) -> None:
        if self._stage == "decide":
            self._read_events_of(delivered)
        self._log.take(delivered)

    def reach(self, ends: Mapping[Place, int]) -> None:
        self._log.reach(ends)

    def work(self) -> bool:
        """One batch. A space that fails rests for a while, and the others go on."""
        if self._live is not self._duties.live():
            self.adopt(list(self._seen))
        self._notice_arrivals()
        if not (spaces := self._due()):
            return False
        failed: dict[str, RehearError] = {}
        try:
            pipeline = self._live.pipeline
            (pipeline.extract if self._stage == "extract" else pipeline.decide)(spaces, failed)
        except OvertakenError:
            pass
        except TooLargeError as error:
            failed[error.record.space] = error
            self._report(error)
        for space in failed:
            _, last = self._resting.get(space, (None, _FIRST_REST_SECONDS / 2))
            rest = min(2 * last, _LONGEST_REST_SECONDS)
            self._resting[space] = Deadline(rest), rest
        # The first space may have filled the batch alone, so it goes to the back.
        self._waiting[spaces[0]] = self._waiting.pop(spaces[0])
        return True

    def _read_events_of(self, delivered: Mapping[Place, Sequence[Record]]) -> None:
        """Where extract runs elsewhere, no agent brings the events that candidates wait for."""
        needed: dict[Place, int] = {}
        for place, records in delivered.items():
            # A stranger's record has no label.
            with suppress(ValueError, TypeError, KeyError):
                last = max(json.loads(r.label)["position"] for r in records if r.label)
                needed[Place("events", place.partition)] = last + 1
        if self._log.short_of(needed):
            places = [Place("events", place.partition) for place in self._seen]
            self._events = self._events or Intake(self._log, places)
            self._events.until(needed)

    def _notice_arrivals(self) -> None:
        for place, seen in self._seen.items():
            if (offset := self._log.offset(place)) > seen:
                self._waiting |= dict.fromkeys(self._log.spaces_in(place, seen))
                self._seen[place] = offset

    def _due(self) -> list[str]:
        due: list[str] = []
        level: list[str] = []
        for space in self._waiting:
            if space in self._resting and self._resting[space][0].left:
                continue
            (due if self._is_behind(space) else level).append(space)
            if len(due) == _SPACES_AT_ONCE:
                break
        for space in level:
            del self._waiting[space]
            self._resting.pop(space, None)
        return due

    def _is_behind(self, space: str) -> bool:
        log, generation = self._log, self._live.number
        arrived = (
            log.head("events", space)
            if self._input == "events"
            else log.head(self._input, space, generation)
        )
        return log.head(self._output, space, generation) < arrived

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
