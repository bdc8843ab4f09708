"""Keeping the LanceDB table level with the log, and the busy spaces in memory."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cachetools import LRUCache

from rehear_projections.damage import DamagedError, rebuilding
from rehear_projections.recall.entries import Indexed, indexed
from rehear_projections.recall.index import SpaceIndex
from rehear_projections.recall.table import EntryTable
from rehear_streams.errors import BehindError
from rehear_streams.locks import Deadline, FairLock
from rehear_streams.logs.sqlite import SqliteLog

_BATCH = 2000


class Recall:
    def __init__(
        self, folder: Path, lock: FairLock, log: SqliteLog, generation: int, cache_bytes: int
    ) -> None:
        self._table = EntryTable(folder)
        self._lock, self._log, self._generation = lock, log, generation
        # A space larger than the cache takes all of it, rather than being loaded on every read.
        self._hot: LRUCache[str, SpaceIndex] = LRUCache(
            cache_bytes, lambda index: min(index.size, cache_bytes)
        )
        self._hot_in_use = threading.Lock()

    def catch_up(self, deadline: Deadline) -> None:
        """Write all that is decided by now, a batch to each turn at the lock."""
        end = self._log.last("decisions")
        while True:
            with self._lock.held(deadline):
                if rebuilding("recall", self._write_batch, self._table.discard) >= end:
                    return
            deadline.check()

    def lag(self) -> int:
        with suppress(DamagedError):
            if self._log.holds("decisions", checkpoint := self._table.checkpoint()):
                return self._log.count_after("decisions", checkpoint.seq)
        return self._log.count_after("decisions", 0)

    @contextmanager
    def reading(self, space: str, deadline: Deadline) -> Iterator[SpaceIndex]:
        """The space's index, with all that is decided unless the deadline passes first."""
        head = self._log.head("decisions", space, self._generation)
        with self._hot_in_use:
            index = self._hot.setdefault(space, SpaceIndex(space))
        if index.position < head:
            with suppress(BehindError):
                self._load(index, head, deadline)
        with index.in_use:
            yield index

    def _load(self, index: SpaceIndex, head: int, deadline: Deadline) -> None:
        def read(*, whole: bool) -> None:
            if index.position < head:
                self._extend(index, self._table.read(index.space, index.position))
            if whole and index.position < head:
                raise DamagedError("rows are missing")

        # Without the lock, a failure may only mean that a writer was cleaning up.
        with suppress(DamagedError):
            if self._log.holds("decisions", self._table.checkpoint()):
                read(whole=False)
        if index.position >= head:
            return
        self.catch_up(deadline)

        def write_and_read() -> None:
            end = self._log.last("decisions")
            while self._write_batch() < end:
                deadline.check()
            read(whole=True)

        if index.position < head:
            with self._lock.held(deadline):
                rebuilding("recall", write_and_read, self._table.discard)

    def _write_batch(self) -> int:
        """Returns how far the table has then read the log."""
        checkpoint = self._table.checkpoint()
        if not self._log.holds("decisions", checkpoint):
            raise DamagedError("it was built from another log")
        if not (batch := self._log.settled(self._generation, checkpoint, _BATCH)):
            return self._log.last("decisions")
        turns = [(each.checkpoint, indexed(each.extracted, each.decided)) for each in batch]
        self._table.append(turns, batch[0].extracted.embedder.dimensions)

        by_space: dict[str, list[Indexed]] = defaultdict(list)
        for _, turn in turns:
            by_space[turn.decided.space].append(turn)
        for space, written in by_space.items():
            with self._hot_in_use:
                index = self._hot.get(space)
            if index:
                self._extend(index, written)
        return batch[-1].checkpoint.seq

    def _extend(self, index: SpaceIndex, turns: list[Indexed]) -> None:
        with index.in_use:
            index.extend(turns)
        with self._hot_in_use:
            self._hot[index.space] = index
