"""The engine answers calls. The Python API, command line, HTTP and MCP are thin layers on it."""

import threading
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rehear.api import calls
from rehear.operations import ingest
from rehear.operations.key_limits import with_spaces_listed
from rehear.operations.unit_of_work import UnitOfWork
from rehear.runtime.generations import Generations
from rehear.runtime.protocol import Runtime
from rehear.runtime.served_briefs import ServedBriefs
from rehear_streams.deadline import Deadline
from rehear_streams.domain.errors import BehindError
from rehear_streams.ports import Log

if TYPE_CHECKING:
    from rehear.operations.handlers import Handler

_RETENTION_SECONDS = 3600


class Engine:
    def __init__(
        self, log: Log, runtime: Runtime, generations: Generations, timeout: float
    ) -> None:
        self._log, self._runtime, self._generations = log, runtime, generations
        self._timeout = timeout
        self._served = ServedBriefs(log)
        self._caught_up_at: object = None
        self._retention_due, self._retaining = Deadline(0), threading.Lock()

    @property
    def log(self) -> Log:
        return self._log

    def run(self, call: calls.Call[calls.Result], timeout: float | None = None) -> calls.Result:
        """`timeout` is how long this call may wait for earlier writes."""
        work = self._work(self._timeout if timeout is None else timeout)
        if not isinstance(call, calls.RecordCall | calls.StatusCall):
            self._enforce_retention(work, now=isinstance(call, calls.SyncCall))
        if isinstance(call, calls.Sweep) and call.prefixes:
            call = with_spaces_listed(work, call)
        result: calls.Result = self._handler(call)(replace(work, quota=call.quota), call)
        return result

    def close(self) -> None:
        self._served.flush()
        self._generations.close()
        self._runtime.close()
        self._log.close()

    def warm(self) -> None:
        """Load the model and open the stores, so that the first brief does not."""
        work = self._work(None)
        work.finish_erasures()
        work.generation.embedder.embed("warm")
        work.generation.project(work.deadline)

    def last_event(self, space: str) -> int:
        """The position of the space's last event that has reached this process."""
        return self._log.store.head("events", space)

    def ready(self) -> bool:
        return self._runtime.ready() and not self._log.store.revisions.unpurged()

    def unprojected(self) -> int:
        """How many decisions the recall table lacks."""
        return self._generations.live().recall.lag()

    def keep_up(self, seconds: float) -> None:
        """A service's background step: work on what is pending, and cost little if nothing is."""
        log, work = self._log, self._work(seconds)
        self._enforce_retention(work)
        generations = tuple(self._generations.registry.all())
        mark = (
            log.store.end(),
            log.store.last("decisions"),
            log.store.last("briefs"),
            work.generation,
            generations,
        )
        if mark == self._caught_up_at:
            return
        try:
            work.settle_all()
        finally:
            work.generation.project(Deadline(seconds))
        self._generations.clear_dropped()
        # Another instance may promote one at any moment, and reads must not then wait for it.
        for generation in self._generations.all():
            if self._generations.registry.is_built(generation.number):
                generation.recall.catch_up(Deadline(seconds))
        self._caught_up_at = mark

    def _enforce_retention(self, work: UnitOfWork, *, now: bool = False) -> None:
        """Hourly, by whichever call comes first. The others go on, but a sync takes its turn."""
        due = work.generation.policy.retention.days and (now or not self._retention_due.left)
        if not (due and self._retaining.acquire(blocking=now)):
            return
        from rehear.operations.erasure import enforce_retention

        try:
            with suppress(BehindError):
                enforce_retention(work)
                self._retention_due = Deadline(_RETENTION_SECONDS)
        finally:
            self._retaining.release()

    def _work(self, seconds: float | None) -> UnitOfWork:
        live, deadline = self._generations.live(), Deadline(seconds)
        return UnitOfWork(self._log, self._runtime, self._generations, self._served, live, deadline)

    def _handler(self, call: calls.Call[Any]) -> "Handler":
        if isinstance(call, calls.RecordCall):
            return ingest.record
        # Late, so that a process that only records does not wait for NumPy and the projections.
        from rehear.operations.handlers import HANDLERS

        return HANDLERS[type(call)]
