"""The embedded runtime: whoever holds the folder's lock runs the stages over the log."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from itertools import islice
from math import isinf

from rehear_streams.backoff import Backoff, Cooldowns
from rehear_streams.deadline import Deadline
from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import ModelError, RehearError, describe
from rehear_streams.domain.events import Event
from rehear_streams.domain.failures import Failure
from rehear_streams.policy import Policy
from rehear_streams.ports import Log, Models
from rehear_streams.runtime.decide_runner import DecideRunner
from rehear_streams.runtime.extract_runner import BATCH, Batch, ExtractRunner
from rehear_streams.runtime.locks import FairLock
from rehear_streams.runtime.stage_queue import StageQueue, Waiter

_LOOK_AGAIN_SECONDS = 0.25
_PROGRESS_SECONDS = 1.0
_URGENT_EVENTS = 8
"""A reader that waits for more than this many is working off a backlog."""
_BACKOFF = Backoff(first=2, longest=60)


class Pipeline:
    def __init__(
        self, log: Log, lock: FairLock, models: Models, policy: Policy, generation: int
    ) -> None:
        self._log, self._lock = log, lock
        self._generation = generation
        self._extract_runner = ExtractRunner(log, models, generation)
        self._decide_runner = DecideRunner(log, policy, generation)
        self._queue = StageQueue()
        self._cooldowns = Cooldowns(_BACKOFF)
        self._last_errors: dict[str, str] = {}

    def close(self) -> None:
        self._extract_runner.close()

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
        waiter = Waiter(dict(targets))
        report = Deadline(_PROGRESS_SECONDS)
        spaces = self._next_spaces(waiter)
        is_urgent = self._is_urgent(spaces)
        run = self._serve_urgent if is_urgent else self._work_off
        with self._queue.as_urgent(waiter) if is_urgent else nullcontext():
            while spaces:
                batch = run(waiter, spaces, deadline)
                waiter.is_served = False  # A revision may have rewound the space since.
                if spaces := self._next_spaces(waiter):
                    # Outside the lock, so that a slow model holds up only those who wait for it.
                    batch.wait_if_empty(min(deadline.left, _LOOK_AGAIN_SECONDS))
                if not (spaces and report.left and deadline.left):
                    progress()
                    report = Deadline(_PROGRESS_SECONDS)
                if spaces:
                    deadline.check()
        if waiter.failed:
            raise next(iter(waiter.failed.values()))

    def extract(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> None:
        """One batch, for a caller that has these spaces to itself and so needs no lock."""
        self._extract_batch(spaces, failed).wait_if_empty(_LOOK_AGAIN_SECONDS)

    def decide(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> None:
        for extracted, fault in self._decide_runner.batch(spaces).faults:
            self._fail("decide", extracted.event, extracted.position, fault, failed)

    def _is_urgent(self, spaces: Sequence[str]) -> bool:
        """With a remote model the cores are not what is scarce, so nobody need give way."""
        if len(spaces) != 1 or self._extract_runner.remote:
            return False
        head = self._log.store.head("decisions", spaces[0], self._generation)
        pending = self._log.store.bare_events(spaces[0], head, _URGENT_EVENTS + 1)
        return len(pending) <= _URGENT_EVENTS

    def _serve_urgent(self, waiter: Waiter, _spaces: Sequence[str], deadline: Deadline) -> Batch:
        """One batch for every urgent reader, unless another thread's has served this one."""
        with self._queue.turn(waiter, deadline) as must_work:
            if not must_work:
                return Batch()
            with self._lock.held(deadline):
                waiting = [(each, dict(each.targets)) for each in self._queue.urgent()]
                spaces = list({space: None for _, targets in waiting for space in targets})
                failed: dict[str, RehearError] = {}
                batch = self._extract_batch(spaces, failed)
                self.decide(spaces, failed)
            for each, targets in waiting:
                each.failed |= {space: failed[space] for space in targets if space in failed}
                reached = (self._has_reached(*target) for target in targets.items())
                each.is_served = bool(each.failed) or all(reached)
        return batch

    def _work_off(self, waiter: Waiter, spaces: Sequence[str], deadline: Deadline) -> Batch:
        """One batch of a backlog. Having given way in vain, it does not do so again."""
        failed, may_be_cut = waiter.failed, self._queue.give_way(deadline)
        with self._queue.turn(waiter, deadline), self._lock.held(deadline):
            due = spaces if isinf(deadline.left) else self._not_cooling_down(spaces, failed)
            batch = self._extract_batch(
                due, failed, lambda: may_be_cut and bool(self._queue.urgent())
            )
            self.decide(spaces, failed)
            self._update_cooldowns(batch, failed)
        return batch

    def _has_reached(self, space: str, position: int) -> bool:
        return self._log.store.head("decisions", space, self._generation) >= position

    def _next_spaces(self, waiter: Waiter) -> list[str]:
        """The next spaces that are short of their targets; the finished ones leave the targets."""
        waiting = waiter.targets
        while first := list(islice(waiting, BATCH)):
            for space in first:
                if space in waiter.failed or self._has_reached(space, waiting[space]):
                    del waiting[space]
            if spaces := [space for space in first if space in waiting]:
                return spaces
        return []

    def _extract_batch(
        self,
        spaces: Sequence[str],
        failed: dict[str, RehearError],
        cut_short: Callable[[], bool] = lambda: False,
    ) -> Batch:
        batch = self._extract_runner.batch(spaces, cut_short)
        for logged, fault in batch.faults:
            self._fail("extract", logged.event, logged.position, fault, failed)
        return batch

    def _not_cooling_down(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> list[str]:
        """Otherwise each read during an outage would sit through every retry again."""
        for space in spaces:
            if left := self._cooldowns.seconds_left(space):
                failed[space] = ModelError(f"{self._last_errors[space]} (next try in {left:.0f} s)")
        return [space for space in spaces if space not in failed]

    def _update_cooldowns(self, batch: Batch, failed: dict[str, RehearError]) -> None:
        for record in batch.records:
            self._cooldowns.clear(record.space)
            self._last_errors.pop(record.space, None)
        for logged, _ in batch.faults if self._extract_runner.remote else ():
            space = logged.event.space
            self._cooldowns.fail(space)
            self._last_errors[space] = str(failed[space])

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
