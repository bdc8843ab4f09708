"""An array that grows at its end, and the arrays that ranking passes around."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Rows = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Scores = NDArray[np.floating[Any]]


class Column:
    def __init__(self, dtype: DTypeLike) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self.values: NDArray[Any] = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    @property
    def size(self) -> int:
        return self._buffer.nbytes

    def extend(self, values: ArrayLike) -> None:
        added = np.asarray(values, self._buffer.dtype)
        if not len(added):
            return
        old, new = len(self), len(self) + len(added)
        if new > len(self._buffer):
            self._buffer = np.empty((new + old // 4, *added.shape[1:]), added.dtype)
            if old:
                self._buffer[:old] = self.values
        self._buffer[old:new] = added
        self.values = self._buffer[:new]


def best_of(values: NDArray[Any], count: int) -> Rows:
    """Where the highest values are, in rising order of place. Of equals, the later are taken."""
    if len(values) <= count:
        return np.arange(len(values))
    lowest = np.partition(values, -count)[-count]
    places: Rows = (values >= lowest).nonzero()[0]
    if len(places) == count:
        return places
    tied = values[places] == lowest
    return places.compress(~tied | (tied.cumsum() > len(places) - count))


def changes(values: Rows) -> Mask:
    """Where each run of equal values begins."""
    begins = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return begins


def highest(values: Scores, group: Rows, groups: int) -> Scores:
    """Each group's highest value, or zero."""
    best = np.zeros(groups, values.dtype)
    np.maximum.at(best, group, values)
    return best
