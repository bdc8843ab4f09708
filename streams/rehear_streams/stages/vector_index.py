"""The vectors of a space's distinct claims.

The latest are searched exactly, in memory, and a snapshot keeps them packed in blocks. Older ones
move to the snapshot's archive, which has an index.
"""

import numpy as np

from rehear_streams.domain.vectors import STORED_FLOAT, LabelledVectors, Vector
from rehear_streams.ports import Snapshot
from rehear_streams.stages.tables import Changes

_LEAST_IN_MEMORY = 16_384
_ARCHIVED_AT_ONCE = 4096
_BLOCK_ROWS = 256
_LABEL = np.dtype("<i4")


class VectorIndex:
    """Each row has a vector and two labels: the number of its claims' group, and an owner or 0."""

    def __init__(self, snapshot: Snapshot | None = None) -> None:
        self._snapshot = snapshot
        self._vectors: Vector = np.empty((0, 0), np.float32)
        self._labels = np.empty((0, 2), _LABEL)
        self._first = self._end = self._saved = 0
        """Row numbers: the first in memory, the next to add, and the first unsaved."""
        if snapshot and (shape := snapshot.read("vectors")):
            self._load(snapshot, *map(int, shape.split()))

    def __len__(self) -> int:
        return self._end - self._first

    def add(self, vector: Vector, group: int, owner: int) -> None:
        if len(self) == len(self._vectors):
            self._keep_from(self._first, len(vector))
        self._vectors[len(self)], self._labels[len(self)] = vector, (group, owner)
        self._end += 1

    def nearest(self, vector: Vector, owner: int, cosine: float, count: int) -> list[int]:
        """The closest groups from that cosine up. With an owner, none that has another."""
        if not len(self):
            return []
        searched = [self._rows(self._first, self._end)]
        if self._snapshot and self._first:
            searched.insert(0, self._snapshot.archived_near(vector, owner, count, self._first))
        cosines = np.concatenate([rows.vectors @ vector for rows in searched])
        groups, owners = np.concatenate([rows.labels for rows in searched]).T
        if owner:
            cosines[(owners != 0) & (owners != owner)] = -1
        close = np.flatnonzero(cosines >= cosine)
        best = close[np.argsort(-cosines[close], kind="stable")]
        return [int(group) for group in groups[best[:count]]]

    def changes(self) -> Changes:
        if self._saved == self._end:
            return
        yield "vectors", b"%d %d" % (self._end, self._vectors.shape[1])
        first = _first_in_memory(self._end)
        if self._snapshot and first > self._first:
            self._snapshot.archive(self._first, self._rows(self._first, first))
        for start in range(self._first, min(first, self._saved), _BLOCK_ROWS):
            yield ("vectors", start), None
        unsaved = max(first, self._saved - self._saved % _BLOCK_ROWS)
        for start in range(unsaved, self._end, _BLOCK_ROWS):
            vectors, labels = self._rows(start, min(start + _BLOCK_ROWS, self._end))
            yield ("vectors", start), labels.tobytes() + vectors.astype(STORED_FLOAT).tobytes()

    def mark_saved(self) -> None:
        self._saved = self._end
        if (first := _first_in_memory(self._end)) > self._first:
            self._keep_from(first, self._vectors.shape[1])

    def _rows(self, start: int, end: int) -> LabelledVectors:
        rows = slice(start - self._first, end - self._first)
        return LabelledVectors(self._vectors[rows], self._labels[rows])

    def _load(self, snapshot: Snapshot, end: int, dimensions: int) -> None:
        self._first, self._end, self._saved = _first_in_memory(end), end, end
        self._allocate(dimensions)
        for start in range(self._first, end, _BLOCK_ROWS):
            count, block = min(_BLOCK_ROWS, end - start), snapshot.read(("vectors", start)) or b""
            vectors, labels = self._rows(start, start + count)
            labels[:] = np.frombuffer(block, _LABEL, 2 * count).reshape(-1, 2)
            vectors[:] = np.frombuffer(block, STORED_FLOAT, offset=labels.nbytes).reshape(count, -1)

    def _keep_from(self, first: int, dimensions: int) -> None:
        """In new arrays, with room to grow."""
        vectors, labels = self._rows(first, self._end)
        self._first = first
        self._allocate(dimensions)
        self._vectors[: len(self)] = vectors.reshape(-1, dimensions)
        self._labels[: len(self)] = labels

    def _allocate(self, dimensions: int) -> None:
        rows = 2 * len(self) + 8
        self._vectors = np.empty((rows, dimensions), np.float32)
        self._labels = np.empty((rows, 2), _LABEL)


def _first_in_memory(end: int) -> int:
    older = max(0, end - _LEAST_IN_MEMORY)
    return older - older % _ARCHIVED_AT_ONCE
