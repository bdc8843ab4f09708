"""The runtime of a service on Kafka: it publishes events, and waits for the workers."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress

from rehear.api.reports import StoreState
from rehear.runtime.generations import Generation
from rehear.runtime.kafka.erasure import ErasureTracker
from rehear.runtime.protocol import Appended, foreign_token
from rehear_streams.deadline import Deadline
from rehear_streams.domain.errors import BehindError, ModelError, RehearError
from rehear_streams.domain.events import Event
from rehear_streams.domain.failures import Failure
from rehear_streams.domain.log_entries import Revision
from rehear_streams.runtime.generation_registry import GenerationRegistry
from rehear_streams.runtime.kafka.broker import UnreachableError
from rehear_streams.runtime.kafka.following_log import FollowingLog
from rehear_streams.runtime.kafka.log import OvertakenError
from rehear_streams.runtime.kafka.records import Partition, Topic
from rehear_streams.runtime.kafka.topics import BY_SPACE

_REQUEST_SECONDS = 2
_ADMISSION_POLL_SECONDS = 0.05
_PROGRESS_SECONDS = 1


class KafkaRuntime:
    """A read asks Kafka where its partition ends, so it sees every write acknowledged before it.

    That holds whichever instance took the write, so a token need only name the log.
    """

    def __init__(self, log: FollowingLog, erasing: ErasureTracker, resources: ExitStack) -> None:
        self._log, self._erasing, self._resources = log, erasing, resources
        self._registry, self.instance = GenerationRegistry(log), erasing.instance

    def append(self, events: Sequence[Event]) -> Appended:
        return Appended(f"{self._log.layout.id}.0", self._log.append(events))

    def fetch_events(self, space: str | None, deadline: Deadline, /) -> None:
        log = self._log
        partitions = (
            [log.partition_for("events", space)] if space else log.layout.partitions_of("events")
        )
        log.reach(self._ask(log.broker.ends, partitions, deadline, retry=True), deadline)

    def ready(self) -> bool:
        return self._log.ready()

    def lag(self) -> dict[str, int]:
        """Records waiting for admit and for the mirror. Empty while Kafka is unreachable."""
        log, turns = self._log, self._log.layout.partitions_of("turns")
        try:
            starts = log.broker.starts(turns, _REQUEST_SECONDS)
            ends = log.broker.ends(turns + log.layout.partitions_of(*BY_SPACE), _REQUEST_SECONDS)
        except UnreachableError:
            return {}
        return {
            "admit": sum(max(0, ends.pop(tp) - starts[tp]) for tp in turns),
            "mirror": sum(max(0, end - log.store.offset(tp)) for tp, end in ends.items()),
        }

    def verify(self, erasure: Revision, /) -> list[StoreState]:
        return self._erasing.verify(erasure)

    def close(self) -> None:
        self._resources.close()

    def settle(
        self,
        generation: Generation,
        /,
        space: str | None,
        deadline: Deadline,
        progress: Callable[[], None],
        after: str | None,
    ) -> None:
        log = self._log
        if after and not re.fullmatch(rf"{log.layout.id}\.[0-9]{{1,18}}", after):
            raise foreign_token()
        live = generation.number == self._registry.live()
        stale = [] if space else log.store.failures(generation.number)
        if live and not space:
            self.await_admission(deadline)
        topics: tuple[Topic, ...] = ("events",) if live else ("events", "candidates", "decisions")
        partitions = (
            [log.partition_for(t, space) for t in topics]
            if space
            else log.layout.partitions_of(*topics, "briefs")
        )
        log.reach(self._ask(log.broker.ends, partitions, deadline, retry=not space), deadline)
        spaces = [space] if space else log.store.pending(generation.number, log.store.end())
        targets = {name: log.store.head("events", name) for name in spaces}
        if not (live and self._decided(generation.number, targets, stale, deadline, progress)):
            self._decide_here(generation, targets, deadline, progress)

    def _decide_here(
        self,
        generation: Generation,
        targets: dict[str, int],
        deadline: Deadline,
        progress: Callable[[], None],
    ) -> None:
        """Run the stages in this process, because workers run only the live generation."""
        while True:
            with suppress(OvertakenError):
                return generation.pipeline.drain(targets, deadline, progress)

    def await_admission(self, deadline: Deadline, /) -> None:
        """Wait for admit. It trims `turns` as it goes, so a partition's start is its progress."""
        broker = self._log.broker
        ends = self._ask(broker.ends, self._log.layout.partitions_of("turns"), deadline, retry=True)
        while ends := {tp: end for tp, end in ends.items() if end}:
            starts = self._ask(broker.starts, ends, deadline, retry=True)
            if not (ends := {tp: end for tp, end in ends.items() if starts[tp] < end}):
                return
            deadline.check()
            self._log.pause(_ADMISSION_POLL_SECONDS)

    def _decided(
        self,
        generation: int,
        targets: dict[str, int],
        stale: list[Failure],
        deadline: Deadline,
        progress: Callable[[], None],
    ) -> bool:
        """Wait for the workers. False if another generation was promoted meanwhile.

        A failure ends the wait for its own space, unless it is one of the `stale`.
        """
        log, waiting = self._log, list(targets.items())
        failed: list[Failure] = []
        quiet = Deadline(_PROGRESS_SECONDS)

        def done() -> bool:
            nonlocal quiet
            while waiting:
                space, target = waiting[-1]
                if log.store.head("decisions", space, generation) < target:
                    held = [f for f in log.store.failures(generation, space) if f not in stale]
                    if not held:
                        break
                    failed.extend(held)
                waiting.pop()
            if waiting and not quiet.left:
                progress()
                quiet = Deadline(_PROGRESS_SECONDS)
            return not waiting or self._registry.live() != generation

        log.wait(done, deadline)
        if failed:
            raise _as_error(failed[0])
        return not waiting

    def _ask(
        self,
        question: Callable[[Iterable[Partition], float], dict[Partition, int]],
        partitions: Iterable[Partition],
        deadline: Deadline,
        *,
        retry: bool = False,
    ) -> dict[Partition, int]:
        """Ask Kafka for offsets. If it is unreachable a brief fails fast, and a sync retries."""
        while True:
            try:
                return question(partitions, _REQUEST_SECONDS)
            except UnreachableError as error:
                if not (retry and deadline.left):
                    raise BehindError(str(error)) from error
                self._log.pause(_ADMISSION_POLL_SECONDS)


def _as_error(failure: Failure) -> RehearError:
    kind = ModelError if failure.stage == "extract" else RehearError
    return kind(
        f"turn {failure.turn_id} is recorded and stays pending, because {failure.stage} failed: "
        + failure.error
    )
