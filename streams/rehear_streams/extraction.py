"""Runs the extract stage on threads, so that nobody has to sit out a slow turn.

A batch takes the results that come promptly. The rest go on, and a later batch picks them up.
"""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from rehear_streams.derived import Extracted
from rehear_streams.locks import Deadline
from rehear_streams.logs.sqlite import SqliteLog
from rehear_streams.models.remote import RemoteExtractor, UnreadTurnError
from rehear_streams.stages.extract import Logged, Models, extract

BATCH = 128
_BATCH_CHARACTERS = 2 << 20
_BATCH_SECONDS = 0.25
_PROMPT_SECONDS = 0.05
_PROMPT_SECONDS_REMOTE = 0.002
_MAX_THREADS = 8
_REMOTE_SPACES = 4


class _Job(NamedTuple):
    logged: Logged
    result: Future[Extracted]


@dataclass
class _Lane:
    """One space's turns in a batch: those begun, in order, and those to come."""

    space: str
    coming: Iterator[Logged]
    begun: deque[_Job] = field(default_factory=deque)


@dataclass
class Batch:
    records: list[Extracted] = field(default_factory=list)
    faults: list[tuple[Logged, BaseException]] = field(default_factory=list)
    awaited: list[Future[Extracted]] = field(default_factory=list)
    """When one of these ends, there is more to take."""
    characters: int = 0

    @property
    def is_full(self) -> bool:
        return len(self.records) >= BATCH or self.characters > _BATCH_CHARACTERS

    def wait_if_empty(self, seconds: float) -> None:
        if not self.records and not self.faults:
            wait(self.awaited, seconds, FIRST_COMPLETED)


class Extraction:
    """One caller at a time."""

    def __init__(self, log: SqliteLog, models: Models, generation: int) -> None:
        self._log, self._models, self._generation = log, models, generation
        self.remote = models.extractor if isinstance(models.extractor, RemoteExtractor) else None
        if self.remote:
            # A space whose requests hang can take up its own share of the threads and no more.
            self._per_space = self.remote.concurrency
            threads = self._per_space * _REMOTE_SPACES
        else:
            threads = min(os.cpu_count() or 1, _MAX_THREADS)
            self._per_space = 2 * threads
        self._prompt = _PROMPT_SECONDS_REMOTE if self.remote else _PROMPT_SECONDS
        self._most_begun = 2 * threads
        self._threads = ThreadPoolExecutor(threads, "rehear")
        self._left_running: dict[str, deque[_Job]] = {}

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self.remote:
            self.remote.close()
        self._threads.shutdown()

    def batch(self, spaces: Sequence[str]) -> Batch:
        """Each space's next links, as far as they are ready in time."""
        batch, time = Batch(), Deadline(_BATCH_SECONDS)
        unopened = (self._lane(space) for space in sorted(spaces, key=self._is_idle))
        lanes: list[_Lane] = []
        while time.left and not batch.is_full:
            lanes = [lane for lane in lanes if self._fill(lane)]
            while sum(len(lane.begun) for lane in lanes) < self._most_begun:
                if not (lane := next(unopened, None)):
                    break
                lanes += [lane] if self._fill(lane) else []
            firsts = [lane.begun[0].result for lane in lanes]
            if not wait(firsts, self._prompt, FIRST_COMPLETED).done:
                break
            for lane in lanes:
                self._take(lane, batch)
        for lane in lanes:
            if lane.begun:
                self._left_running[lane.space] = lane.begun
                batch.awaited.append(lane.begun[0].result)
        return batch

    def _is_idle(self, space: str) -> bool:
        return space not in self._left_running

    def _lane(self, space: str) -> _Lane:
        head = self._log.head("candidates", space, self._generation)
        lane = _Lane(space, self._log.events(space, head, BATCH))
        earlier = {job.logged.position: job for job in self._left_running.pop(space, ())}
        for logged in islice(lane.coming, len(earlier)):
            # Meanwhile another process may have extracted the turn, or the log's copy changed.
            job = earlier.pop(logged.position, None)
            lane.begun.append(job if job and job.logged == logged else self._begin(logged))
        for job in earlier.values():
            job.result.cancel()
        return lane

    def _fill(self, lane: _Lane) -> bool:
        """Whether the lane has work."""
        lane.begun += map(self._begin, islice(lane.coming, self._per_space - len(lane.begun)))
        return bool(lane.begun)

    def _take(self, lane: _Lane, batch: Batch) -> None:
        while lane.begun and lane.begun[0].result.done():
            logged, result = lane.begun.popleft()
            if fault := result.exception():
                batch.faults.append((logged, fault))
                # What follows a failed turn cannot be its space's next link.
                lane.coming = iter(())
                while lane.begun:
                    lane.begun.pop().result.cancel()
            else:
                batch.records.append(result.result())
                batch.characters += len(logged.event.text)

    def _begin(self, logged: Logged) -> _Job:
        return _Job(logged, self._threads.submit(self._extracted, logged))

    def _extracted(self, logged: Logged) -> Extracted:
        # Before the extractor is paid for a turn that could not be kept.
        self._log.insist_on(self._models.embedder.id, self._generation)
        source = self._log.source(self._generation)
        try:
            return extract(logged, self._models, source)
        except UnreadTurnError as error:
            if not self.remote:
                raise
            models = replace(self._models, extractor=self.remote.stand_in(error))
            return extract(logged, models, source)
