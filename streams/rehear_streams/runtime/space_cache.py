"""Decide's state for each space. It is only a cache: the log can always fold it again."""

from collections.abc import Iterable
from contextlib import suppress

from rehear_streams.domain.voids import Voids
from rehear_streams.ports import Log
from rehear_streams.runtime.state_cache import Folded, state_cache
from rehear_streams.runtime.store.snapshots import SnapshotGoneError
from rehear_streams.stages.space import Space

_CACHED_MEMORIES = 15_000
"""Each takes about 10 kB once it has been compared with another."""
_FOLDED_AT_ONCE = 1000


class SpaceCache:
    def __init__(self, log: Log, generation: int) -> None:
        self._store, self._generation = log.store, generation
        self._kept = state_cache(_CACHED_MEMORIES, _size)

    def take(self, name: str) -> Folded[Space]:
        """The space, level with the log. It leaves the cache, since deciding puts it ahead.

        After a `SnapshotGoneError`, here or from the space, take it again.
        """
        store, epoch = self._store, self._store.revisions.epoch(name)
        folded = self._kept.pop(name, None)
        if folded is None or folded.state.epoch != epoch:
            snapshot = store.snapshots.open("decisions", name, self._generation, epoch)
            voids = Voids(store.revisions.events(name))
            folded = Folded(Space(name, epoch, voids, snapshot.read, snapshot.position), snapshot)
        space = folded.state
        while batch := store.settled_in(name, self._generation, space.position, _FOLDED_AT_ONCE):
            for settled in batch:
                if (decided := settled.decided).epoch > epoch:
                    return self.take(name)
                space.fold(settled.extracted, decided)
            folded.save_if_due(in_backlog=True)
        return folded

    def keep(self, spaces: Iterable[Folded[Space]]) -> None:
        """Hand spaces back after the append. One whose decisions were refused is let go."""
        for folded in spaces:
            name, position = folded.state.name, folded.state.position
            if position == self._store.head("decisions", name, self._generation):
                with suppress(SnapshotGoneError):
                    folded.save_if_due(in_backlog=position < self._store.head("events", name))
                    self._kept[name] = folded


def _size(space: Space) -> int:
    return len(space.memories.by_id)
