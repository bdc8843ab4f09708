"""Generations on Kafka, where any instance may create or promote one, and workers run them."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from rehear.runtime.folder import Folder
from rehear.runtime.generations import Generation, Generations
from rehear.settings import Settings
from rehear_streams.deadline import NEVER, Deadline
from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import (
    BehindError,
    InvalidInputError,
    StoreError,
)
from rehear_streams.policy import Policy
from rehear_streams.ports import Models
from rehear_streams.runtime.kafka import replay_orders
from rehear_streams.runtime.kafka.following_log import FollowingLog
from rehear_streams.runtime.kafka.log import KafkaLog
from rehear_streams.runtime.kafka.records import Partition
from rehear_streams.runtime.kafka.replay_orders import is_short
from rehear_streams.runtime.kafka.topics import NOTES

_REQUEST_SECONDS = 1
_PROGRESS_SECONDS = 1
_STALL_SECONDS = 300


class SharedGenerations(Generations):
    def __init__(self, log: KafkaLog, folder: Folder, settings: Settings) -> None:
        super().__init__(log, folder, settings)
        self._kafka = log
        log.reach(log.broker.ends([NOTES]))

    def start_under(self, policy: Policy | None) -> None:
        """Like the base class, but asks Kafka for history, since an empty mirror may be behind."""
        log = self._kafka
        if (
            policy
            and self.registry.all()
            and any(log.broker.ends(log.layout.partitions_of("events")).values())
        ):
            self._require_known_policy(policy)
        else:
            super().start_under(policy)

    def _require_known_policy(self, policy: Policy) -> None:
        if all(rules.policy != policy for rules in self.registry.all().values()):
            raise InvalidInputError(
                "policy: this log's history was decided under another one. Leave --policy out, or "
                "change it with `rehear replay --policy FILE` and then `rehear promote`"
            )
        if policy != self.live().policy:
            logger.warning("the given policy is not the live one", live=self.live().number)


class ServedGenerations(SharedGenerations):
    def __init__(self, log: FollowingLog, folder: Folder, settings: Settings) -> None:
        super().__init__(log, folder, settings)
        self._following = log

    def live(self) -> Generation:
        """Read the latest notes first, so that each call sees promotions by any instance."""
        log = self._kafka
        # If Kafka is unreachable, the call itself reports that, or that it may be behind.
        with suppress(StoreError, BehindError):
            log.reach(log.broker.ends([NOTES], _REQUEST_SECONDS), Deadline(_REQUEST_SECONDS))
        return super().live()

    def run_on_workers(self, number: int, progress: Callable[[], None], /) -> bool:
        """Order the work, and wait for it. If this call ends early, the workers still finish."""
        log, store = self._following, self._following.store
        log.reach(log.broker.ends(log.layout.partitions_of("events")))
        if not (waiting := list(store.pending(number, store.end()))):
            return True
        order = replay_orders.place(log, number)

        def done() -> bool:
            while waiting and not is_short(log, "decisions", number, waiting[-1], order.ends):
                waiting.pop()
            return not waiting

        last, stall = store.last("decisions", number), Deadline(_STALL_SECONDS)
        elsewhere = self._decided_elsewhere()
        while not self._comes_about(done):
            self.registry.rules(number)  # It raises if the generation was dropped meanwhile.
            if failure := replay_orders.failure_of(log, order):
                raise failure
            if last != (last := store.last("decisions", number)):
                progress()
                stall = Deadline(_STALL_SECONDS)
            elif not stall.left:
                # Workers take one partition after another, so this one's turn may be yet to come.
                before, elsewhere = elsewhere, self._decided_elsewhere()
                if elsewhere == before:
                    raise BehindError(
                        f"the workers have decided nothing of generation {number} for "
                        f"{_STALL_SECONDS} seconds; check that they run, and ask again"
                    )
                stall = Deadline(_STALL_SECONDS)
        progress()
        return True

    def by_partition(self, counts: Mapping[str, int], /) -> dict[int, int]:
        log = self._kafka
        totals = {tp.partition: 0 for tp in log.layout.partitions_of("events")}
        for space, count in counts.items():
            totals[log.partition_for("events", space).partition] += count
        return totals

    def _decided_elsewhere(self) -> dict[Partition, int]:
        """Where `decisions` ends in the partitions that this mirror does not hold."""
        layout = self._kafka.layout
        every = layout._replace(only=None).partitions_of("decisions")
        return self._kafka.broker.ends(set(every) - set(layout.partitions_of("decisions")))

    def _comes_about(self, condition: Callable[[], bool]) -> bool:
        """Whether it is true within a moment."""
        moment = Deadline(_PROGRESS_SECONDS)
        self._following.wait(lambda: condition() or not moment.left, NEVER)
        return condition()


class PartitionGenerations(ServedGenerations):
    """Those of one of a member's partitions, which would otherwise each load every model."""

    def __init__(
        self, log: FollowingLog, folder: Folder, settings: Settings, shared: dict[int, Models]
    ) -> None:
        super().__init__(log, folder, settings)
        self._shared = shared

    def __getitem__(self, number: int) -> Generation:
        generation = super().__getitem__(number)
        shared = self._shared.setdefault(number, generation.models)
        if generation.policy.extractor.url:
            # A partition that moves closes its LLM client, so the others need their own.
            shared = generation.models._replace(embedder=shared.embedder)
        generation.models = shared
        return generation

    def clear_dropped(self) -> None:
        super().clear_dropped()
        for number in set(self._shared) - self.registry.all().keys():
            self._shared.pop(number, None)
