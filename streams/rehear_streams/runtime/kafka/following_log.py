"""A Kafka log whose mirror consumes its partitions in the background, for a service."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from rehear_streams.deadline import Deadline
from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import BehindError, StoreError, describe
from rehear_streams.runtime.kafka.broker import TIMEOUT_SECONDS, Broker, UnreachableError
from rehear_streams.runtime.kafka.log import KafkaLog, MirrorConsumer
from rehear_streams.runtime.kafka.records import Partition, Record, Topic
from rehear_streams.runtime.kafka.topics import BY_SPACE, NOTES, Layout

_RETRY_SECONDS = 1
_POLL_SECONDS = 0.2
_READ_BACK_SECONDS = 5
_REQUEST_SECONDS = 1
_FAR_BEHIND = 20_000
_EVERY_TOPIC: tuple[Topic, ...] = (*BY_SPACE, "notes", "failures")


class FollowingLog(KafkaLog):
    def __init__(
        self, path: Path, broker: Broker, layout: Layout, topics: Sequence[Topic] = _EVERY_TOPIC
    ) -> None:
        super().__init__(path, broker, layout)
        self._partitions = frozenset(layout.partitions_of(*topics))
        self._ends_at_start = broker.ends(self._partitions)
        self._fault: str | None = None
        self._closing = threading.Event()
        self._follower = threading.Thread(target=self._follow, name="follower", daemon=True)

    def start(self) -> None:
        self._follower.start()

    def ready(self) -> bool:
        return not (self._fault or self.short_of(self._ends_at_start))

    def wait(self, done: Callable[[], bool], deadline: Deadline) -> None:
        """Block until `done` is true. It is checked again each time that the mirror advances."""
        while True:
            before = self.store.offsets()
            if done():
                return
            if self._fault:
                raise StoreError(self._fault)
            self.pause(0)
            deadline.check()
            with self.store.moved:
                if self.store.offsets() == before:
                    self.store.moved.wait(min(deadline.left, _POLL_SECONDS))

    def pause(self, seconds: float) -> None:
        """Sleep, but raise if the log is closed, so that no caller waits on for ever."""
        if self._closing.wait(seconds):
            raise BehindError("the service is stopping; recorded turns are safe, so ask again")

    def notes(self, prefix: str) -> dict[str, str]:
        """While Kafka is unreachable, the mirror's notes stand, so that reads can go on."""
        with suppress(UnreachableError):
            self.reach(self.broker.ends([NOTES], _REQUEST_SECONDS), Deadline(TIMEOUT_SECONDS))
        return self.store.notes(prefix)

    def close(self) -> None:
        self._closing.set()
        if self._follower.is_alive():
            self._follower.join()
        super().close()

    def take(self, delivered: Mapping[Partition, Sequence[Record]]) -> None:
        self.reach({tp: records[-1].offset + 1 for tp, records in delivered.items()})

    def _reach(self, ends: Mapping[Partition, int], deadline: Deadline | None) -> None:
        if not self._partitions.issuperset(ends):
            raise StoreError("this mirror does not follow that space's partition")
        while self.short_of(ends):
            before = self.store.offsets()
            try:
                self.wait(lambda: not self.short_of(ends), deadline or Deadline(TIMEOUT_SECONDS))
            except BehindError:
                if deadline or self.store.offsets() == before:
                    raise

    def _read_back(self, sent: Mapping[Partition, Sequence[Record]]) -> None:
        # The write is durable. Waiting only detects repeats, so skip it if the mirror lags far.
        ends = {
            tp: records[-1].offset + 1 for tp, records in sent.items() if tp in self._partitions
        }
        near = {tp: end for tp, end in ends.items() if end - self.store.offset(tp) < _FAR_BEHIND}
        with suppress(BehindError, StoreError):
            self.reach(near, Deadline(_READ_BACK_SECONDS))

    def _follow(self) -> None:
        while not self._closing.is_set():
            try:
                with closing(MirrorConsumer(self, self._partitions)) as consumer:
                    while not self._closing.is_set():
                        if consumer.step():
                            self._fault = None
            except UnreachableError as error:
                logger.warning("waiting for Kafka", error=str(error))
            except Exception as error:
                if self._fault != (fault := f"this service's mirror is stuck: {describe(error)}"):
                    logger.error(fault)
                self._fault = fault
            self._closing.wait(_RETRY_SECONDS)
