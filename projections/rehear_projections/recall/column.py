"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


class Column:
    def __init__(self, dtype: DTypeLike) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self.values: NDArray[Any] = self._buffer

    def __len__(self) -> int:
        return len(self.values)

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
