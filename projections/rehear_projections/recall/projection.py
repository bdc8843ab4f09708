"""Keeping the stores level with the log, and the busy small spaces in memory."""

import hashlib
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, partial, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import lancedb
from cachetools import LRUCache

from rehear_projections.damage import DamagedError, rebuilding
from rehear_projections.recall.entries import Indexed, indexed
from rehear_projections.recall.index import SpaceIndex
from rehear_projections.recall.large.space import LargeSpace
from rehear_projections.recall.large.store import LargeStore
from rehear_projections.recall.rows import Row, rows_of
from rehear_projections.recall.shards import Progress, Shards
from rehear_streams.deadline import Deadline
from rehear_streams.diagnostics import logger
from rehear_streams.domain.chains import START
from rehear_streams.domain.errors import BehindError, StoreError
from rehear_streams.domain.log_entries import Revision
from rehear_streams.ports import LogReader
from rehear_streams.runtime.locks import FairLock

LARGE_ABOVE = 15_000
"""A space with more events than this is searched by indexes on disk, and never loaded."""

_T = TypeVar("_T")
_P = ParamSpec("_P")
_BATCH = 2000
_FEW_TURNS = 64
"""A read takes this many new turns straight from the log, since a commit to LanceDB costs more."""
_SHARDS, _LARGE = "shards6", "large8"
"""The folders' names. A release that changes rows or terms raises the number, and so rebuilds."""
_REBUILDING = "rebuilding a projection from the log"
_OPEN_LARGE_STORES = 16
_METADATA_CACHE_BYTES = 32 << 20


class ReplacedError(StoreError):
    """A large space's files were replaced during a read, which can be made again."""


def read_again_if_replaced(read: Callable[_P, _T]) -> Callable[_P, _T]:
    @wraps(read)
    def reading(*arguments: _P.args, **named: _P.kwargs) -> _T:
        with suppress(ReplacedError):
            return read(*arguments, **named)
        return read(*arguments, **named)

    return reading


class Recall:
    def __init__(
        self, folder: Path, lock: FairLock, log: LogReader, generation: int, cache_bytes: int
    ) -> None:
        self._folder, self._shards = folder, Shards(folder / _SHARDS, log)
        self._lock, self._log, self._generation = lock, log, generation
        # A space larger than the cache counts as most of it, so that it is not loaded afresh on
        # every read, nor after every read of a small one.
        self._hot: LRUCache[str, SpaceIndex] = LRUCache(
            cache_bytes, lambda index: min(index.size, cache_bytes * 3 // 4)
        )
        self._large: LRUCache[str, LargeStore] = LRUCache(_OPEN_LARGE_STORES)
        self._seen_level: dict[str, int] = {}
        """Where each large space was last found level, so that an idle one is not opened."""
        self._session = lancedb.Session(cache_bytes, _METADATA_CACHE_BYTES)
        self._caches_in_use = threading.Lock()
        self._unwritten = 0
        """About how many turns reads have taken from the log since the shards were written."""

    def catch_up(self, deadline: Deadline) -> None:
        """Write all that is decided by now, a batch to each turn at the lock."""
        end = self._end()
        while self._attempted(lambda: self._write_batch(end), deadline):
            deadline.check()
        for space in self._large_and_behind(self._progress()):
            self._catch_up_large(space, deadline)

    def lag(self) -> int:
        """How many decisions the stores lack. Of a large space's, it counts at most a batch."""
        progress = self._progress()
        lag = self._log.decided_after(self._generation, progress.checkpoint.seq)
        for space in self._large_and_behind(progress):
            position = self._store_of(space).position()
            batch = self._log.settled_in(space, self._generation, position, _BATCH)
            lag += sum(each.checkpoint.seq <= progress.checkpoint.seq for each in batch)
        return lag

    def reading(
        self, space: str, deadline: Deadline
    ) -> AbstractContextManager[SpaceIndex | LargeSpace]:
        """The space, with all that is decided unless the deadline passes first."""
        read = self._reading_large if self._is_large(space) else self._reading_small
        return read(space, deadline)

    def purge(self, deadline: Deadline) -> None:
        """Leave nothing of what was erased, on disk or in the cache."""
        revisions = self._log.revisions.after(0)
        with self._caches_in_use:
            for revision in revisions:
                if (index := self._hot.get(revision.space)) and index.epoch < revision.position:
                    del self._hot[revision.space]

        def purge_shards() -> None:
            self._clear_other_layouts()
            self._shards.purge(self._log.revisions.after(0))

        self._attempted(purge_shards, deadline)
        for space in {revision.space for revision in revisions if revision.erases}:
            if self._folder_of(space).exists():
                store = self._store_of(space)
                with self._lock_of(space).held(deadline):
                    purge = store.purge if self._is_large(space) else store.discard
                    rebuilding("recall", purge, store.discard)

    def residue(self, erasure: Revision, deadline: Deadline) -> int:
        def in_shards() -> int:
            return self._shards.residue(erasure) + len(self._other_layouts())

        left = self._attempted(in_shards, deadline)
        if self._folder_of(space := erasure.space).exists():
            with self._lock_of(space).held(deadline):
                left += self._store_of(space).residue(erasure)
        return left

    def _attempted(self, attempt: Callable[[], _T], deadline: Deadline) -> _T:
        with self._lock.held(deadline):
            return rebuilding("recall", attempt, self._shards.discard)

    def _end(self) -> int:
        return self._log.last("decisions", self._generation)

    def _head(self, space: str) -> int:
        return self._log.head("decisions", space, self._generation)

    def _progress(self) -> Progress:
        with suppress(DamagedError):
            return self._shards.progress()
        return Progress()

    def _is_large(self, space: str) -> bool:
        return self._log.recorded_at(space, LARGE_ABOVE) is not None

    def _large_and_behind(self, progress: Progress) -> Iterator[str]:
        for space in progress.large:
            head = self._head(space)
            if self._seen_level.get(space) == head or not self._is_large(space):
                continue
            if self._store_of(space).position() < head:
                yield space
            else:
                self._seen_level[space] = head

    def _other_layouts(self) -> list[Path]:
        return [path for path in self._folder.glob("*/") if path.name not in (_SHARDS, _LARGE)]

    def _clear_other_layouts(self) -> None:
        if folders := self._other_layouts():
            cause = "it has the layout of another release"
            logger.warning(_REBUILDING, projection="recall", cause=cause)
            for folder in folders:
                shutil.rmtree(folder)

    def _write_batch(self, end: int) -> bool:
        """Returns whether more is left before `end`, which a revision may have dropped by now."""
        self._clear_other_layouts()
        self._unwritten = 0
        progress, erasure = self._shards.progress(), self._log.revisions.last_erasure()
        if not (batch := self._log.settled(self._generation, progress.checkpoint, _BATCH)):
            return False
        is_large = cache(self._is_large)
        rows: dict[str, list[Row]] = defaultdict(list)
        # A space that is loaded meanwhile misses these turns, and reads them from its shard.
        of_hot_spaces: dict[str, list[Indexed]] = defaultdict(list)
        for settled in batch:
            if is_large(space := (decided := settled.decided).space):
                progress.large.add(space)
                continue
            progress.large.discard(space)
            turn = indexed(settled.extracted, decided)
            rows[space] += rows_of(settled, turn)
            if space in self._hot:
                of_hot_spaces[space].append(turn)
        progress.checkpoint = batch[-1].checkpoint
        self._shards.append(rows, erasure, progress)
        for space, written in of_hot_spaces.items():
            with self._caches_in_use:
                index = self._hot.get(space)
            if index:
                self._extend(index, [t for t in written if t.decided.epoch == index.epoch])
        return progress.checkpoint.seq < end

    @contextmanager
    def _reading_small(self, space: str, deadline: Deadline) -> Iterator[SpaceIndex]:
        while True:
            index, head = self._index_of(space), self._head(space)
            if index.position < head:
                self._load(index, head, deadline)
            if self._is_current(index):
                break
        with index.in_use:
            yield index

    def _index_of(self, space: str) -> SpaceIndex:
        """The cached one, unless a revision has rewound the space since."""
        epoch = self._log.revisions.epoch(space)
        with self._caches_in_use:
            index = self._hot.get(space)
            if index is None or index.epoch < epoch:
                index = SpaceIndex(space)
                index.epoch = epoch
                self._hot[space] = index
            return index

    def _is_current(self, index: SpaceIndex) -> bool:
        return index.epoch == self._log.revisions.epoch(index.space)

    def _load(self, index: SpaceIndex, head: int, deadline: Deadline) -> None:
        """From its shard, and what that lacks from the log, so that no reader waits for a lock."""

        def short() -> bool:
            return index.position < head and self._is_current(index)

        def read() -> None:
            try:
                for turns in self._shards.read(index.space, index.position):
                    self._extend(index, turns)
            except DamagedError:
                # A revision during the read breaks the chain too, and the caller starts afresh.
                if self._is_current(index):
                    raise

        def write_and_read() -> None:
            more = self._write_batch(self._end())
            if short():
                read()
            if not more and short() and not self._is_large(index.space):
                raise DamagedError("rows are missing")

        def read_log(most: int) -> int:
            batch = self._log.settled_in(index.space, self._generation, index.position, most)
            if self._is_current(index):
                self._extend(index, [indexed(each.extracted, each.decided) for each in batch])
            return len(batch)

        if index.position != START and self._unwritten < _FEW_TURNS:
            self._unwritten += read_log(_FEW_TURNS)
        if short():
            # Without the lock, a failure may only mean that a writer was cleaning up.
            with suppress(DamagedError):
                read()
        if short():
            with suppress(BehindError):
                self._attempted(write_and_read, Deadline(0))
        while short() and read_log(_BATCH) and deadline.left:
            pass

    def _extend(self, index: SpaceIndex, turns: list[Indexed]) -> None:
        with index.in_use:
            index.extend(turns)
        with self._caches_in_use:
            if self._hot.get(index.space, index) is index:
                self._hot[index.space] = index

    @contextmanager
    def _reading_large(self, space: str, deadline: Deadline) -> Iterator[SpaceIndex | LargeSpace]:
        store, head = self._store_of(space), self._head(space)
        with self._caches_in_use:
            self._hot.pop(space, None)
        with ExitStack() as reading:
            found = None
            with suppress(DamagedError):
                found = reading.enter_context(store.reading())
            if found is None or found.position < head:
                reading.close()
                with suppress(BehindError):
                    self._catch_up_large(space, deadline)
                found = None
                with suppress(DamagedError):
                    found = reading.enter_context(store.reading())
            if found is None:
                # Its callers see from the position that it is behind.
                empty = SpaceIndex(space)
                empty.epoch = self._log.revisions.epoch(space)
                yield empty
                return
            try:
                yield found
            except DamagedError as damage:
                reading.close()
                self._discard_large(space, found.search.folder, damage, deadline)
                raise ReplacedError("the space's index is being rebuilt; ask again") from damage

    def _discard_large(
        self, space: str, build: Path, damage: DamagedError, deadline: Deadline
    ) -> None:
        """Unless the read failed only because a revision had replaced that build."""
        if (store := self._store_of(space)).build() == build:
            with self._lock_of(space).held(deadline):
                if store.build() == build:
                    logger.warning(_REBUILDING, projection="recall", cause=str(damage))
                    store.discard()

    def _catch_up_large(self, space: str, deadline: Deadline) -> None:
        store, head = self._store_of(space), self._head(space)
        more = True
        while more:
            with self._lock_of(space).held(deadline):
                more = rebuilding("recall", partial(store.write_batch, head), store.discard)
            if more:
                deadline.check()

    def _store_of(self, space: str) -> LargeStore:
        with self._caches_in_use:
            if space not in self._large:
                self._large[space] = LargeStore(
                    self._folder_of(space), space, self._log, self._generation, self._session
                )
            return self._large[space]

    def _lock_of(self, space: str) -> FairLock:
        """A large space has its own, so that no other waits while its indexes are rebuilt."""
        return self._lock.part(self._folder_of(space).name)

    def _folder_of(self, space: str) -> Path:
        return self._folder / _LARGE / hashlib.blake2b(space.encode(), digest_size=16).hexdigest()
