"""Tracks an erasure beyond this service's own stores: in the topics and on other instances."""

import threading
from functools import partial
from pathlib import Path

from rehear.api.reports import StoreState
from rehear.runtime.kafka.mirrors import instance_name, remove_if_abandoned
from rehear_streams.domain.log_entries import Revision
from rehear_streams.runtime.kafka import instances
from rehear_streams.runtime.kafka.erasure_cleanup import TOPICS, ErasureCleanup
from rehear_streams.runtime.kafka.instances import Reporter
from rehear_streams.runtime.kafka.log import KafkaLog


class ErasureTracker:
    def __init__(self, log: KafkaLog, folder: Path) -> None:
        self.instance = instance_name(folder)
        self._log, self._folder, self._cleanup = log, folder, ErasureCleanup(log)
        self._reporter, self._reporting = Reporter(log, self.instance), threading.Lock()
        self._reporter.hold([tp.partition for tp in log.layout.partitions_of("events")])

    def run_cleanup(self) -> None:
        with self._reporting:
            self._reporter.report()
        self._cleanup.run_cleanup()

    def verify(self, erasure: Revision) -> list[StoreState]:
        broker = self._log.broker
        partition = self._log.partition_for("events", erasure.space).partition
        # A late record may have reached these partitions since the mirror last read them.
        late = [
            self._log.partition_for(t, erasure.space) for t in ("candidates", "decisions", "briefs")
        ]
        self._log.reach(broker.ends(late))
        self._cleanup.run_cleanup(check_now=True)
        pending = self._cleanup.pending(erasure)
        states = [_state(broker.name(topic), "kafka", topic not in pending) for topic in TOPICS]
        forget, in_group = partial(instances.forget, broker), self._log.layout.only is not None
        for report in instances.reports(broker):
            # A group has a mirror for each partition, and the others never held this space.
            if report.instance == self.instance or (in_group and partition not in report.cleared):
                continue
            cleared = report.has_cleared(partition, erasure.position) or remove_if_abandoned(
                report.instance, self._folder.parent, forget
            )
            states.append(_state("mirror", report.instance, cleared))
        return states


def _state(store: str, instance: str, erased: bool) -> StoreState:
    return StoreState(store=store, instance=instance, state="erased" if erased else "pending")
