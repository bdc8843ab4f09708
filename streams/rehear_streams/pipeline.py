"""The embedded runtime: whoever holds the folder's lock runs the stages over the log."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import islice

from rehear_streams.derived import Decided, Extracted
from rehear_streams.diagnostics import logger
from rehear_streams.errors import ModelError, RehearError, describe
from rehear_streams.events import Event
from rehear_streams.locks import Deadline, FairLock
from rehear_streams.logs.sqlite import Failure, SqliteLog
from rehear_streams.policy import Policy
from rehear_streams.spaces import Spaces
from rehear_streams.stages.decide import decide
from rehear_streams.stages.extract import Logged, Models, extract
from rehear_streams.stages.space import Space

_BATCH = 128
_BATCH_CHARACTERS = 2 << 20
_MAX_THREADS = 8


class Pipeline:
    def __init__(
        self, log: SqliteLog, lock: FairLock, models: Models, policy: Policy, generation: int
    ) -> None:
        self._log, self._lock = log, lock
        self._models, self._policy, self._generation = models, policy, generation
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS), "rehear")
        self._spaces = Spaces(log, generation)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def drain(
        self,
        targets: dict[str, int],
        deadline: Deadline,
        after_batch: Callable[[], None] = lambda: None,
    ) -> None:
        """Decide each space's events up to its target position.

        A turn that fails holds up its own space alone. The first failure is raised at the end.
        """
        failed: dict[str, RehearError] = {}
        waiting = dict(targets)
        while spaces := self._next_spaces(waiting, failed):
            with self._lock.held(deadline):
                self._extract(spaces, failed)
                self._decide(spaces, failed)
            after_batch()
            if self._next_spaces(waiting, failed):
                deadline.check()
        if failed:
            raise next(iter(failed.values()))

    def _next_spaces(self, waiting: dict[str, int], failed: dict[str, RehearError]) -> list[str]:
        """The next spaces that are short of their targets; the finished ones leave `waiting`."""
        while first := list(islice(waiting, _BATCH)):
            for space in first:
                done = self._log.head("decisions", space, self._generation) >= waiting[space]
                if done or space in failed:
                    del waiting[space]
            if spaces := [space for space in first if space in waiting]:
                return spaces
        return []

    def _extract(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> None:
        batch = list(self._unextracted(spaces))
        if not batch:
            return
        try:
            self._log.insist_on(self._models.embedder.id, self._generation)
        except ModelError as error:
            for logged in batch:
                self._fail("extract", logged.event, logged.position, error, failed)
            return
        source = self._log.source(self._generation)
        work = [self._threads.submit(extract, e, self._models, source) for e in batch]
        records: list[Extracted] = []
        for logged, result in zip(batch, work, strict=True):
            if fault := result.exception():
                self._fail("extract", logged.event, logged.position, fault, failed)
            else:
                records.append(result.result())
        # What follows a failed turn is not its space's next link, so the log leaves it out.
        self._log.append_derived("candidates", records)

    def _unextracted(self, spaces: Sequence[str]) -> Iterator[Logged]:
        room, characters = _BATCH, 0
        for space in spaces:
            head = self._log.head("candidates", space, self._generation)
            for logged in self._log.events(space, head, room):
                yield logged
                room -= 1
                characters += len(logged.event.text)
                if not room or characters > _BATCH_CHARACTERS:
                    return

    def _decide(self, spaces: Sequence[str], failed: dict[str, RehearError]) -> None:
        records: list[Decided] = []
        advanced: list[Space] = []
        for name in spaces:
            head = self._log.head("decisions", name, self._generation)
            if not (batch := self._log.candidates(name, self._generation, head, _BATCH)):
                continue
            space = self._spaces.take(name)
            for extracted in batch:
                try:
                    records.append(decide(space, extracted, self._policy, self._generation))
                except Exception as error:
                    self._fail("decide", extracted.event, extracted.position, error, failed)
                    break
            else:
                advanced.append(space)
        if records:
            self._log.append_derived("decisions", records)
        self._spaces.keep(advanced)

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
