"""The engine of one partition, which has a mirror and projections of its own."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from rehear.api import calls
from rehear.api.errors import UnreachableError
from rehear.api.reports import Status
from rehear.engine import Engine
from rehear.operations.handlers import Handler
from rehear.operations.shares import Share
from rehear.operations.unit_of_work import UnitOfWork
from rehear.routing.errors import NotHeldError
from rehear.routing.steps import STEPS, BriefShareCall, FilesCall
from rehear.runtime.generations import Generations
from rehear.runtime.protocol import Runtime
from rehear_streams.deadline import Deadline
from rehear_streams.domain.errors import BehindError, StoreError
from rehear_streams.runtime.kafka.following_log import FollowingLog

OtherShares = Callable[[UnitOfWork, calls.Ranking[Any]], list[Share]]

_DRAIN_SECONDS = 2
_REQUEST_SECONDS = 2
_SAY_BEHIND = (calls.BriefCall, BriefShareCall)
_RECORDING = (calls.RecordCall, calls.MessagesCall)
_READING_BRIEFS = (calls.ServedCall, calls.SqlCall, calls.ParquetCall, calls.RetractCall, FilesCall)


class PartitionEngine(Engine):
    """It can be closed while calls run. Once `close` returns, nothing touches its folder."""

    def __init__(
        self,
        log: FollowingLog,
        runtime: Runtime,
        generations: Generations,
        timeout: float,
        other_shares: OtherShares,
    ) -> None:
        super().__init__(log, runtime, generations, timeout)
        self._kafka, self._other_shares = log, other_shares
        self._users, self._closing, self._idle = 0, False, threading.Condition()

    def run(self, call: calls.Call[calls.Result], timeout: float | None = None) -> calls.Result:
        deadline = Deadline(self._timeout if timeout is None else timeout)
        with self._in_use():
            try:
                self._await_history(call, deadline)
                result = super().run(call, deadline.left)
            except Exception:
                if self._closing:
                    raise UnreachableError("the partition moved during the call") from None
                raise
            if getattr(call, "also", ()):
                # The owners of the other spaces can show this brief only once it is on Kafka.
                self._served.flush()
            return result

    def status(self, call: calls.Sweep[Status]) -> Status:
        """The figures so far, without waiting for the mirror to be filled."""
        with self._in_use():
            return super().run(call)

    def last_event(self, space: str) -> int:
        with self._in_use():
            return super().last_event(space)

    def warm(self) -> None:
        with self._in_use():
            super().warm()

    def keep_up(self, seconds: float) -> None:
        with self._in_use():
            super().keep_up(seconds)

    def close(self) -> None:
        with self._idle:
            self._closing = True
            self._idle.wait_for(lambda: not self._users, _DRAIN_SECONDS)
        # A call that still runs fails at its next use of the log.
        super().close()
        with self._idle:
            self._idle.wait_for(lambda: not self._users)

    def _await_history(self, call: calls.Call[Any], deadline: Deadline) -> None:
        """A mirror that is still being filled would give counts and lists that look complete."""
        log = self._kafka
        if isinstance(call, _SAY_BEHIND) or (isinstance(call, _RECORDING) and call.quota is None):
            return
        try:
            log.wait(log.ready, deadline)
        except BehindError:
            raise BehindError(
                f"partition {log.layout.only} has moved, and its new owner is still reading it "
                "from Kafka; ask again"
            ) from None
        if isinstance(call, _READING_BRIEFS):
            # Another member serves those with `also`. If Kafka is away, the call itself says so.
            with suppress(StoreError):
                briefs = log.layout.partitions_of("briefs")
                log.reach(log.broker.ends(briefs, _REQUEST_SECONDS), deadline)

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._idle:
            if self._closing:
                raise NotHeldError("it is moving to another member")
            self._users += 1
        try:
            yield
        finally:
            with self._idle:
                self._users -= 1
                self._idle.notify_all()

    def _work(self, seconds: float | None) -> UnitOfWork:
        return replace(super()._work(seconds), other_shares=self._other_shares)

    def _handler(self, call: calls.Call[Any]) -> Handler:
        return STEPS.get(type(call)) or super()._handler(call)
