"""A worker's background duties: following promotions and applying erasures."""

import threading
from collections.abc import Callable, Collection
from typing import Protocol

from rehear_streams.policy import Policy
from rehear_streams.runtime.generation_registry import Rules
from rehear_streams.runtime.kafka.instances import Reporter
from rehear_streams.runtime.kafka.log import KafkaLog
from rehear_streams.runtime.kafka.records import Partition
from rehear_streams.runtime.kafka.topics import NOTES
from rehear_streams.runtime.pipeline import Pipeline


class Generation(Protocol):
    @property
    def number(self) -> int: ...

    @property
    def policy(self) -> Policy: ...

    @property
    def pipeline(self) -> Pipeline: ...

    def beside(self, number: int, rules: Rules) -> "Generation":
        """Another generation of the same log, opened for the caller alone, who closes it."""
        ...

    def close(self) -> None: ...


class Maintenance:
    def __init__(self, log: KafkaLog, live: Callable[[], Generation], instance: str) -> None:
        self.log, self.live = log, live
        self._reporter, self._reporting = Reporter(log, instance), threading.Lock()
        self._last_ends: dict[Partition, int] = {}

    def hold(self, partitions: Collection[int]) -> None:
        with self._reporting:
            self._reporter.hold(partitions)

    def follow_notes(self) -> None:
        self.log.reach(self.log.broker.ends([NOTES]))

    def clear_erased(self) -> None:
        """Apply erasures in every partition ever mirrored, since reassigned ones stay on disk."""
        log = self.log
        log.reach(self._last_ends)
        self._last_ends = log.broker.ends(
            Partition("events", n) for n in self._reporter.partitions()
        )
        if erasure := log.store.revisions.unpurged():
            log.store.revisions.purge(erasure)
        with self._reporting:
            self._reporter.report()
