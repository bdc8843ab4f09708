"""Runs the extract and match stages on threads, so that nobody has to sit out a slow turn.

A batch takes the results that come promptly. The rest go on, and a later batch picks them up.
A space's turns are extracted side by side, and then matched one after another.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from rehear_streams.deadline import Deadline
from rehear_streams.domain.candidates import Extracted
from rehear_streams.domain.log_entries import Logged
from rehear_streams.models.remote import RemoteModel, UnreadTurnError
from rehear_streams.ports import Log, Models
from rehear_streams.runtime.claim_index_cache import ClaimIndexCache, Index
from rehear_streams.runtime.generation_registry import require_embedder
from rehear_streams.runtime.store.snapshots import EVERY_IN_A_BACKLOG, SnapshotGoneError
from rehear_streams.stages.extract import extract
from rehear_streams.stages.match import match

BATCH = 128
_BATCH_CHARACTERS = 2 << 20
_BATCH_SECONDS = 0.25
_PROMPT_SECONDS = 0.05
_PROMPT_SECONDS_REMOTE = 0.002
_MAX_CORES = 8
_THREADS_PER_CORE = 4
"""Most of them wait for the turn before theirs to be matched."""
_SPACES_AT_ONCE = 4
_CHARACTERS_PER_SPACE = 100_000


class _Job(NamedTuple):
    logged: Logged
    epoch: int
    result: Future[tuple[Extracted, Index]]
    """The record, and the index for the space's next job."""


@dataclass
class _Lane:
    """One space's turns in a batch: those begun, in order, and those to come."""

    space: str
    epoch: int
    coming: Iterator[Logged]
    begun: deque[_Job] = field(default_factory=deque)
    index: Index | None = None
    """As the last job that was taken left it. The log does not have that job's record yet."""
    chained: int = 0
    """How many jobs have been handed the index since it left the cache."""

    def cancel(self) -> None:
        while self.begun:
            self.begun.pop().result.cancel()


@dataclass
class Batch:
    records: list[Extracted] = field(default_factory=list)
    faults: list[tuple[Logged, BaseException]] = field(default_factory=list)
    awaited: list[Future[tuple[Extracted, Index]]] = field(default_factory=list)
    """When one of these ends, there is more to take."""
    characters: int = 0

    @property
    def is_full(self) -> bool:
        return len(self.records) >= BATCH or self.characters > _BATCH_CHARACTERS

    def wait_if_empty(self, seconds: float) -> None:
        if not self.records and not self.faults:
            wait(self.awaited, seconds, FIRST_COMPLETED)


class ExtractRunner:
    """One caller at a time."""

    def __init__(self, log: Log, models: Models, generation: int) -> None:
        self._log, self._models, self._generation = log, models, generation
        self.remote = models.tagger if isinstance(models.tagger, RemoteModel) else None
        cores = min(os.cpu_count() or 1, _MAX_CORES)
        self._per_space = self.remote.concurrency if self.remote else _THREADS_PER_CORE * cores
        # A space whose turns are slow can take up its own share of the threads and no more.
        threads = self._per_space * _SPACES_AT_ONCE
        self._most_begun = 2 * threads if self.remote else self._per_space
        self._threads = ThreadPoolExecutor(threads, "rehear")
        self._prompt = _PROMPT_SECONDS_REMOTE if self.remote else _PROMPT_SECONDS
        self._indexes = ClaimIndexCache(log.store, generation)
        self._checked_source: int | None = None
        self._left_running: dict[str, _Lane] = {}

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self.remote:
            self.remote.close()
        self._threads.shutdown()

    def batch(self, spaces: Sequence[str], cut_short: Callable[[], bool] = lambda: False) -> Batch:
        """Append each space's next links, as far as they are ready in time."""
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
                # Slow turns must not keep the other spaces from starting.
                lane = next(unopened, None) if len(lanes) < _SPACES_AT_ONCE else None
                if not lane:
                    break
                lanes.append(lane)
            for lane in lanes:
                self._take(lane, batch)
            if cut_short():
                break
        for lane in lanes:
            self._release(lane)
            if lane.begun:
                self._left_running[lane.space] = lane
                batch.awaited.append(lane.begun[0].result)
        if batch.records:
            self._log.append_derived("candidates", batch.records)
            self._indexes.save({record.space for record in batch.records})
        return batch

    def _is_idle(self, space: str) -> bool:
        return space not in self._left_running

    def _lane(self, space: str) -> _Lane:
        store = self._log.store
        epoch, head = (
            store.revisions.epoch(space),
            store.head("candidates", space, self._generation),
        )
        lane = _Lane(space, epoch, store.events(space, head, BATCH))
        # Meanwhile another process may have extracted some turns, or an erasure changed them.
        if running := self._left_running.pop(space, None):
            lane.begun.extend(job for job in running.begun if job.logged.position > head)
            lane.chained = running.chained if lane.begun else 0
        expected = [(logged, epoch) for logged in islice(lane.coming, len(lane.begun))]
        if expected != [(job.logged, job.epoch) for job in lane.begun]:
            lane.cancel()
            lane.coming, lane.chained = store.events(space, head, BATCH), 0
        return lane

    def _fill(self, lane: _Lane) -> bool:
        """Whether the lane has work."""
        while self._has_room(lane) and (logged := next(lane.coming, None)):
            # Jobs start in this order, so the one that a job waits for is never still queued.
            before = lane.begun[-1].result if lane.begun else lane.index
            while before is None:
                with suppress(SnapshotGoneError):
                    before = self._indexes.take(lane.space, logged.previous)
            lane.chained += 1
            result = self._threads.submit(self._run, logged, before)
            lane.begun.append(_Job(logged, lane.epoch, result))
        self._release(lane)
        return bool(lane.begun)

    def _has_room(self, lane: _Lane) -> bool:
        """Long turns take a thread for seconds, so one space may not have many under way."""
        if lane.chained >= EVERY_IN_A_BACKLOG:
            return False  # The lane runs dry, so that its index can be saved.
        characters = sum(len(job.logged.event.text) for job in lane.begun)
        return len(lane.begun) < self._per_space and characters < _CHARACTERS_PER_SPACE

    def _release(self, lane: _Lane) -> None:
        if lane.index is not None and not lane.begun:
            self._indexes.keep(lane.space, lane.index)

    def _take(self, lane: _Lane, batch: Batch) -> None:
        while lane.begun and lane.begun[0].result.done():
            logged, _, result = lane.begun.popleft()
            if fault := result.exception():
                # Without its snapshot the turn is only begun again, in the next batch.
                if not isinstance(fault, SnapshotGoneError):
                    batch.faults.append((logged, fault))
                # What follows a failed turn cannot be its space's next link.
                lane.coming, lane.index = iter(()), None
                lane.cancel()
                return
            record, index = result.result()
            batch.records.append(record)
            batch.characters += len(logged.event.text)
            lane.index = index

    def _source(self) -> int:
        """Checked before a model is paid for a turn that could not be kept."""
        if self._checked_source is None:
            require_embedder(self._log, self._models.embedder.id, self._generation)
            self._checked_source = self._log.store.source(self._generation)
        return self._checked_source

    def _run(
        self, logged: Logged, before: Future[tuple[Extracted, Index]] | Index
    ) -> tuple[Extracted, Index]:
        models, source = self._models, self._source()
        try:
            record = extract(logged, models.tagger, models.embedder, source)
        except UnreadTurnError as error:
            record = extract(logged, self._stand_in(error).tagger, models.embedder, source)
        index = before.result()[1] if isinstance(before, Future) else before
        self._indexes.catch_up(index, record.space, logged.previous)
        try:
            return match(index.state, record, models.judge), index
        except UnreadTurnError as error:
            return match(index.state, record, self._stand_in(error).judge), index

    def _stand_in(self, error: UnreadTurnError) -> Models:
        if not self.remote:
            raise error
        return Models(*self.remote.stand_in(error), self._models.embedder)
