"""Takes part in the Kafka consumer group that shares the partitions among services.

The group only assigns. Mirrors read the topics themselves, and no offset is committed.
"""

import asyncio
import hashlib
import secrets
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener
from aiokafka.coordinator.protocol import (
    ConsumerProtocolMemberAssignment,
    ConsumerProtocolMemberMetadata,
)
from aiokafka.errors import KafkaError

from rehear.routing.assignment import Assignment, Member, divide
from rehear_streams.diagnostics import logger
from rehear_streams.domain.fields import Frozen
from rehear_streams.runtime.kafka.broker import Broker

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 1
_LEAVING_SECONDS = 5


class Membership:
    def __init__(self, broker: Broker, partitions: int, group: str, url: str) -> None:
        self.secret = secrets.token_urlsafe(32)
        self.me = Member(url=url, sha256=_digest(self.secret))
        self.assignment = Assignment()
        """The last one stands through a rebalance, and while Kafka is away."""
        self._broker, self._partitions, self._group = broker, partitions, group
        self._leaving = threading.Event()
        self._thread: threading.Thread | None = None

    def join(self, stored: Callable[[], Collection[int]]) -> None:
        """Returns at once. `stored` gives the partitions that this member would like to keep."""
        assignor = _Assignor(self, self._broker.name("events"), self._partitions, stored)
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._stay(assignor)), name="membership", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._leaving.set()
        if self._thread:
            self._thread.join(_LEAVING_SECONDS)

    def knows(self, secret: str) -> bool:
        """Whether this is the secret of one of the group's members."""
        return _digest(secret) in {member.sha256 for member in self.assignment.members}

    async def _stay(self, assignor: "_Assignor") -> None:
        while not self._leaving.is_set():
            consumer = self._consumer(assignor)
            polling = asyncio.create_task(_poll(consumer))
            while not (self._leaving.is_set() or polling.done()):
                await asyncio.wait([polling], timeout=_POLL_SECONDS)
            if polling.done():
                error = None if polling.cancelled() else polling.exception()
                cause = str(error) if isinstance(error, KafkaError) else type(error).__name__
                logger.warning("joining the group again", error=cause)
                await asyncio.sleep(_RETRY_SECONDS)
            polling.cancel()
            await asyncio.wait([asyncio.create_task(consumer.stop())], timeout=_LEAVING_SECONDS)

    def _consumer(self, assignor: "_Assignor") -> AIOKafkaConsumer:
        settings = self._broker.settings
        consumer = AIOKafkaConsumer(
            **settings.client_options(),
            group_id=f"{settings.prefix}.services.{self._group}",
            partition_assignment_strategy=[assignor],
            enable_auto_commit=False,
            session_timeout_ms=int(1000 * settings.session_timeout),
            heartbeat_interval_ms=int(1000 * min(1, settings.session_timeout / 4)),
            request_timeout_ms=int(1000 * (settings.session_timeout + 30)),
        )
        consumer.subscribe([self._broker.name("events")], listener=_FetchNothing(consumer))
        return consumer


class _Application(Frozen):
    """What a member tells the group's leader when it joins."""

    member: Member
    stored: list[int]


class _Assignor:
    """An aiokafka partition assignor that also tells each member where the others are."""

    name = "rehear"

    def __init__(
        self,
        membership: Membership,
        topic: str,
        partitions: int,
        stored: Callable[[], Collection[int]],
    ) -> None:
        self._membership, self._stored = membership, stored
        self._topic, self._partitions = topic, partitions

    def metadata(self, topics: Iterable[str]) -> Any:
        application = _Application(member=self._membership.me, stored=sorted(self._stored()))
        body = application.model_dump_json().encode()
        return ConsumerProtocolMemberMetadata(0, list(topics), body)

    def assign(self, _cluster: object, members: Mapping[str, Any]) -> dict[str, Any]:
        joined = {
            id_: _Application.model_validate_json(each.user_data) for id_, each in members.items()
        }
        owners = divide(self._partitions, {id_: set(each.stored) for id_, each in joined.items()})
        assignment = Assignment(
            members=[each.member for each in joined.values()],
            owners=list(map(list(joined).index, owners)),
        )
        body = assignment.model_dump_json().encode()
        return {
            id_: ConsumerProtocolMemberAssignment(
                0, [(self._topic, sorted(assignment.partitions_of(each.member)))], body
            )
            for id_, each in joined.items()
        }

    def on_assignment(self, assignment: Any) -> None:
        self._membership.assignment = Assignment.model_validate_json(assignment.user_data)


class _FetchNothing(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self._consumer = consumer

    def on_partitions_revoked(self, _revoked: object) -> None:
        """A partition is let go only once it is known to have another owner."""

    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        self._consumer.pause(*assigned)


async def _poll(consumer: AIOKafkaConsumer) -> None:
    """A consumer that is not polled leaves its group, and keeps its errors to itself."""
    await consumer.start()
    while True:
        await consumer.getmany(timeout_ms=1000)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
