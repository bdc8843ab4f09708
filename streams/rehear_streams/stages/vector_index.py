"""The vectors of a space's latest distinct claims, searched exactly.

A snapshot keeps them packed in blocks, so a new process reads them without parsing any record.
"""

import numpy as np
from numpy.typing import NDArray

from rehear_streams.domain.vectors import STORED_FLOAT, Vector
from rehear_streams.stages.tables import Changes, Read

MAX_SEARCHED = 50_000
"""A claim is compared with this many of the space's latest distinct claims, at most."""
_BLOCK_ROWS = 256
_LABEL = np.dtype("<i4")


class VectorIndex:
    """Each row has a vector, the number of its claims' group, and an owner or 0."""

    def __init__(self, read: Read | None = None) -> None:
        self._vectors: Vector = np.empty((0, 0), np.float32)
        self._labels: NDArray[np.int32] = np.empty((0, 2), _LABEL)
        self._first = self._end = self._saved = 0
        """Row numbers: the first that the arrays hold, the next to add, and the first unsaved."""
        if read and (shape := read("vectors")):
            self._load(read, *map(int, shape.split()))

    def __len__(self) -> int:
        return self._end - self._first

    def add(self, vector: Vector, group: int, owner: int) -> None:
        if len(self) == len(self._vectors):
            self._make_room(len(vector))
        self._vectors[len(self)], self._labels[len(self)] = vector, (group, owner)
        self._end += 1

    def nearest(self, vector: Vector, owner: int, cosine: float, count: int) -> list[int]:
        """The closest groups from that cosine up. With an owner, none that has another."""
        if not len(self):
            return []
        searched = slice(max(0, len(self) - MAX_SEARCHED), len(self))
        cosines = self._vectors[searched] @ vector
        groups, owners = self._labels[searched].T
        if owner:
            cosines[(owners != 0) & (owners != owner)] = -1
        close = np.flatnonzero(cosines >= cosine)
        best = close[np.argsort(-cosines[close], kind="stable")]
        return [int(group) for group in groups[best[:count]]]

    def changes(self) -> Changes:
        if self._saved == self._end:
            return
        yield "vectors", b"%d %d" % (self._end, self._vectors.shape[1])
        first = _first_kept(self._end)
        for start in range(_first_kept(self._saved), min(first, self._saved), _BLOCK_ROWS):
            yield ("vectors", start), None
        for start in range(max(first, _block_of(self._saved)), self._end, _BLOCK_ROWS):
            rows = slice(start - self._first, min(start + _BLOCK_ROWS, self._end) - self._first)
            vectors = self._vectors[rows].astype(STORED_FLOAT)
            yield ("vectors", start), self._labels[rows].tobytes() + vectors.tobytes()

    def mark_saved(self) -> None:
        self._saved = self._end

    def _load(self, read: Read, end: int, dimensions: int) -> None:
        self._first, self._end, self._saved = _first_kept(end), end, end
        self._allocate(dimensions)
        for start in range(self._first, end, _BLOCK_ROWS):
            count, block = min(_BLOCK_ROWS, end - start), read(("vectors", start)) or b""
            rows = slice(start - self._first, start - self._first + count)
            labels = self._labels[rows] = np.frombuffer(block, _LABEL, 2 * count).reshape(-1, 2)
            vectors = np.frombuffer(block, STORED_FLOAT, offset=labels.nbytes)
            self._vectors[rows] = vectors.reshape(count, dimensions)

    def _make_room(self, dimensions: int) -> None:
        """Rows that are no longer searched are dropped on the way."""
        kept = slice(_first_kept(self._end) - self._first, len(self))
        vectors, labels = self._vectors[kept], self._labels[kept]
        self._first += kept.start
        self._allocate(dimensions)
        self._vectors[: len(self)] = vectors.reshape(-1, dimensions)
        self._labels[: len(self)] = labels

    def _allocate(self, dimensions: int) -> None:
        rows = 2 * len(self) + 8
        self._vectors = np.empty((rows, dimensions), np.float32)
        self._labels = np.empty((rows, 2), _LABEL)


def _block_of(row: int) -> int:
    return row - row % _BLOCK_ROWS


def _first_kept(end: int) -> int:
    return _block_of(max(0, end - MAX_SEARCHED))
