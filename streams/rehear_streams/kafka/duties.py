"""What a worker owes the log besides its stages: to follow promotions, and to apply erasures."""

import threading
from collections.abc import Callable, Collection
from typing import Protocol

from rehear_streams.kafka.instances import Reporter
from rehear_streams.kafka.log import KafkaLog
from rehear_streams.kafka.records import Place
from rehear_streams.kafka.topics import NOTES
from rehear_streams.pipeline import Pipeline
from rehear_streams.policy import Policy


class Generation(Protocol):
    @property
    def number(self) -> int: ...

    @property
    def policy(self) -> Policy: ...

    @property
    def pipeline(self) -> Pipeline: ...


class Duties:
    def __init__(self, log: KafkaLog, live: Callable[[], Generation], instance: str) -> None:
        self.log, self.live = log, live
        self._reporter, self._reporting = Reporter(log, instance), threading.Lock()
        self._last_ends: dict[Place, int] = {}

    def hold(self, partitions: Collection[int]) -> None:
        with self._reporting:
            self._reporter.hold(partitions)

    def follow_notes(self) -> None:
        self.log.reach(self.log.broker.ends([NOTES]))

    def clear_erased(self) -> None:
        """In every partition that it ever mirrored, since it keeps those that it handed over."""
        log = self.log
        log.reach(self._last_ends)
        self._last_ends = log.broker.ends(Place("events", n) for n in self._reporter.partitions())
        if erasure := log.revisions.unpurged():
            log.revisions.purge(erasure)
        with self._reporting:
            self._reporter.report()
