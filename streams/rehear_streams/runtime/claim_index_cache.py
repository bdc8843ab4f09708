"""Match's state for each space. It is only a cache: the log can always rebuild it."""

from collections.abc import Iterable
from contextlib import suppress

from rehear_streams.ports import LogReader
from rehear_streams.runtime.state_cache import Folded, state_cache
from rehear_streams.runtime.store.snapshots import SnapshotGoneError
from rehear_streams.stages.claim_index import ClaimIndex

_CACHED_CLAIMS = 20_000
"""Each takes about 4 kB."""
_READ_AT_ONCE = 1000

Index = Folded[ClaimIndex]


class ClaimIndexCache:
    """After a `SnapshotGoneError`, from here or from an index, take the index again."""

    def __init__(self, store: LogReader, generation: int) -> None:
        self._store, self._generation = store, generation
        self._kept = state_cache(_CACHED_CLAIMS, ClaimIndex.__len__)

    def take(self, space: str, until: int) -> Index:
        """An index that is not past a position. It leaves the cache, since matching changes it."""
        store = self._store
        epoch, index = store.revisions.epoch(space), self._kept.pop(space, None)
        if index and index.state.epoch == epoch and index.state.position <= until:
            return index
        snapshot = store.snapshots.open("candidates", space, store.source(self._generation), epoch)
        if snapshot.position > until:
            return Folded(ClaimIndex(epoch), None)
        return Folded(ClaimIndex(epoch, snapshot), snapshot)

    def catch_up(self, index: Index, space: str, until: int) -> None:
        """Add the log's records up to a position. Any thread may call this."""
        claims = index.state
        while claims.position < until:
            found = self._store.candidates(space, self._generation, claims.position, _READ_AT_ONCE)
            if not (records := [record for record in found if record.position <= until]):
                return
            for record in records:
                # A mirror can lack a record for a while, and no snapshot may keep that gap.
                if record.previous != claims.position:
                    index.snapshot = None
                claims.add(record)
            index.save_if_due(in_backlog=True)

    def keep(self, space: str, index: Index) -> None:
        self._kept[space] = index

    def save(self, spaces: Iterable[str]) -> None:
        """Call once these spaces' new records are in the log."""
        for space in spaces:
            head = self._store.head("candidates", space, self._generation)
            if (index := self._kept.get(space)) and index.state.position == head:
                del self._kept[space]
                with suppress(SnapshotGoneError):
                    index.save_if_due(in_backlog=head < self._store.head("events", space))
                    self._kept[space] = index
