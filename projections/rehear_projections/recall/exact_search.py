"""A space's vectors, a byte to each dimension, each of which is compared with a query."""

import numpy as np
from numpy.typing import NDArray

from rehear_projections.recall.column import Column, Mask, Rows, Scores, best_of
from rehear_streams.domain.vectors import Vector

_CENTRE_PRIOR = 50
"""Keeps the centre of a few vectors near zero, since it would be little but themselves."""
_BLOCK = 128
"""Vectors widened at once. So few stay in the processor's cache, which is three times as fast."""
_NO_VECTOR = -1


def quantized(vectors: NDArray[np.float32]) -> tuple[NDArray[np.int8], Scores]:
    """Each vector as whole numbers, and the factor that restores it."""
    scale = np.maximum(np.abs(vectors).max(axis=1, initial=0), 1e-9) / 127
    return np.rint(vectors / scale[:, None]).astype(np.int8), scale


class Vectors:
    def __init__(self) -> None:
        self._slot = Column(np.int32)
        self._rows = Column(np.int32)
        self._bytes = Column(np.int8)
        self._scale = Column(np.float32)
        self._sum: NDArray[np.float64] = np.zeros(1)
        self._summed = 0

    @property
    def size(self) -> int:
        columns = (self._slot, self._rows, self._bytes, self._scale)
        return sum(column.size for column in columns) + self._sum.nbytes

    def extend(self, embedded: Mask, vectors: NDArray[np.float32]) -> None:
        """New rows, and the vectors of those that have one."""
        self.extend_quantized(embedded, *quantized(vectors))
        if len(vectors):
            self.centre_on(self._sum + vectors.sum(axis=0, dtype=np.float64), len(self._bytes))

    def extend_quantized(self, embedded: Mask, whole: NDArray[np.int8], scale: Scores) -> None:
        self._rows.extend(len(self._slot) + np.flatnonzero(embedded))
        self._slot.extend(np.where(embedded, len(self._bytes) + embedded.cumsum() - 1, _NO_VECTOR))
        self._bytes.extend(whole)
        self._scale.extend(scale)

    def centre_on(self, total: NDArray[np.float64], count: int) -> None:
        """The sum and the number of all the space's vectors, which may be more than are here."""
        self._sum, self._summed = total, count

    def embedded(self, rows: Rows) -> Mask:
        embedded: Mask = self._slot.values[rows] != _NO_VECTOR
        return embedded

    def of(self, row: int) -> Vector | None:
        if (slot := self._slot.values[row]) == _NO_VECTOR:
            return None
        vector: Vector = self._bytes.values[slot] * self._scale.values[slot]
        return vector

    def of_all(self, rows: Rows) -> Vector:
        """The vectors of these rows, each of which must have one."""
        slots = self._slot.values[rows]
        vectors: Vector = self._bytes.values[slots] * self._scale.values[slots, None]
        return vectors

    def nearest(self, query: Vector, among: Mask, count: int) -> tuple[Rows, Scores]:
        """Up to `count` of the rows, in no order, and their cosines."""
        slots = np.flatnonzero(among[self._rows.values])
        cosines = self._products(slots, query)[0]
        best = best_of(cosines, count)
        return self._rows.values[slots[best]], cosines[best]

    def cosines(self, query: Vector, rows: Rows) -> tuple[Scores, Scores]:
        """Plain, and without what all of the space has in common. Zero where there is no vector."""
        plain, centred = np.zeros((2, len(rows)), np.float32)
        embedded = self.embedded(rows)
        if embedded.any():
            centre = (self._sum / (self._summed + _CENTRE_PRIOR)).astype(np.float32)
            slots = self._slot.values[rows[embedded]]
            to_query, to_centre = self._products(slots, query, centre)
            aim = query - centre
            lengths = np.sqrt(np.maximum(1 - 2 * to_centre + centre @ centre, 1e-4) * (aim @ aim))
            plain[embedded] = to_query
            centred[embedded] = (to_query - to_centre - centre @ aim) / np.maximum(lengths, 1e-4)
        return plain, centred

    def _products(self, slots: Rows, *others: Vector) -> NDArray[np.float32]:
        """For each of the others, its product with the vector in each slot."""
        products = np.empty((len(others), len(slots)), np.float32)
        for start in range(0, len(slots), _BLOCK):
            block = slice(start, start + _BLOCK)
            floats = self._bytes.values.take(slots[block], axis=0).astype(np.float32)
            for number, other in enumerate(others):
                np.vecdot(floats, other, out=products[number, block])
        products *= self._scale.values[slots]
        return products
