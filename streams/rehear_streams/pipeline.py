"""The embedded runtime: whoever holds the folder's lock runs the stages over the log."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import islice
from math import isinf
from typing import NamedTuple

from rehear_streams.deciding import Deciding
from rehear_streams.diagnostics import logger
from rehear_streams.errors import ModelError, RehearError, describe
from rehear_streams.events import Event
from rehear_streams.extraction import BATCH, Batch, Extraction
from rehear_streams.failure import Failure
from rehear_streams.locks import Deadline, FairLock
from rehear_streams.logs.sqlite import SqliteLog
from rehear_streams.policy import Policy
from rehear_streams.stages.extract import Models

_LOOK_AGAIN_SECONDS = 0.25
_PROGRESS_SECONDS = 1.0
_FIRST_REST_SECONDS = 2.0
_LONGEST_REST_SECONDS = 60.0


class _Rest(NamedTuple):
    """A space whose remote extractor has failed, and which reads leave alone for a while."""

    until: Deadline
    seconds: float
    error: str


class Pipeline:
    def __init__(
        self, log: SqliteLog, lock: FairLock, models: Models, policy: Policy, generation: int
    ) -> None:
        self._log, self._lock = log, lock
        self._generation = generation
        self._extraction = Extraction(log, models, generation)
        self._deciding = Deciding(log, policy, generation)
        self._resting: dict[str, _Rest] = {}

    def close(self) -> None:
        self._extraction.close()

    def drain(
        self,
        targets: dict[str, int],
        deadline: Deadline,
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        """Decide each space's events up to its target position.

        A turn that fails holds up its own space alone. The first failure is raised at the end.
        `progress` is called as decisions arrive, about once a second and after the last.
        """
        failed: dict[str, RehearError] = {}
        waiting = dict(targets)
        report = Deadline(_PROGRESS_SECONDS)
        spaces = self._next_spaces(waiting, failed)
        while spaces:
            with self._lock.held(deadline):
                due = spaces if isinf(deadline.left) else self._rested(spaces, failed)
                batch = self._extract_batch(due, failed)
                self.decide(spaces, failed)
                self._plan_rests(batch, failed)
            # Outside the lock, so that a slow model holds up nobody but those who wait for it.
            batch.wait_if_empty(min(deadline.left, _LOOK_AGAIN_SECONDS))
            spaces = self._next_spaces(waiting, failed)
            if not (spaces and report.left and deadline.left):
                progress()
                report = Deadline(_PROGRESS_SECONDS)
            if spaces:
                deadline.check()
        if failed:
            raise next(iter(failed.values()))

    def extract(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> None:
        """One batch, for a caller that has these spaces to itself and so needs no lock."""
        self._extract_batch(spaces, failed).wait_if_empty(_LOOK_AGAIN_SECONDS)

    def decide(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> None:
        for extracted, fault in self._deciding.batch(spaces).faults:
            self._fail("decide", extracted.event, extracted.position, fault, failed)

    def _next_spaces(self, waiting: dict[str, int], failed: dict[str, RehearError]) -> list[str]:
        """The next spaces that are short of their targets; the finished ones leave `waiting`."""
        while first := list(islice(waiting, BATCH)):
            for space in first:
                done = self._log.head("decisions", space, self._generation) >= waiting[space]
                if done or space in failed:
                    del waiting[space]
            if spaces := [space for space in first if space in waiting]:
                return spaces
        return []

    def _extract_batch(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> Batch:
        batch = self._extraction.batch(spaces)
        if batch.records:
            self._log.append_derived("candidates", batch.records)
        for logged, fault in batch.faults:
            self._fail("extract", logged.event, logged.position, fault, failed)
        return batch

    def _rested(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> list[str]:
        """Otherwise each read during an outage would sit through every retry again."""
        for space in spaces:
            if (rest := self._resting.get(space)) and rest.until.left:
                failed[space] = ModelError(f"{rest.error} (next try in {rest.until.left:.0f} s)")
        return [space for space in spaces if space not in failed]

    def _plan_rests(self, batch: Batch, failed: dict[str, RehearError]) -> None:
        for record in batch.records:
            self._resting.pop(record.space, None)
        for logged, _ in batch.faults if self._extraction.remote else ():
            space = logged.event.space
            last = self._resting.get(space)
            seconds = min(2 * last.seconds, _LONGEST_REST_SECONDS) if last else _FIRST_REST_SECONDS
            self._resting[space] = _Rest(Deadline(seconds), seconds, str(failed[space]))

    def _fail(
        self,
        stage: str,
        event: Event,
        position: int,
        error: BaseException,
        failed: dict[str, RehearError],
    ) -> None:
        if event.space in failed:
            return
        kind = ModelError if stage == "extract" else RehearError
        failed[event.space] = kind(
            f"turn {event.origin.id} is recorded and stays pending, because {stage} failed: "
            + describe(error)
        )
        failed[event.space].__cause__ = error
        logger.warning("a turn stays pending", stage=stage, position=position)
        failure = Failure(
            space=event.space,
            turn_id=event.origin.id,
            stage=stage,
            error=describe(error),
            at=datetime.now(UTC),
        )
        self._log.record_failure(failure, position)
