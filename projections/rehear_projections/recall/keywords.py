"""Keyword matching within one space, so that no other space moves its statistics."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

_SATURATION = 1.2
_LENGTH_PENALTY = 0.5


class Keywords:
    def __init__(self) -> None:
        self._rows: dict[str, array[int]] = defaultdict(lambda: array("i"))

    def add(self, row: int, terms: Sequence[str]) -> None:
        for term in terms:
            self._rows[term].append(row)

    def holding(self, terms: Iterable[str]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """The rows that hold any of the terms, and how many of them each holds."""
        rows = [np.unique(np.array(self._rows.get(term, ()), np.int32)) for term in terms]
        return np.unique(np.concatenate([np.empty(0, np.int32), *rows]), return_counts=True)

    def match(
        self,
        terms: Sequence[str],
        shown: NDArray[np.bool_],
        document_of_row: NDArray[np.int32],
        lengths: NDArray[np.int32],
    ) -> NDArray[np.float32]:
        """BM25 per document, scaled so that an average one holding each term once scores 1."""
        scores = np.zeros(len(lengths), np.float32)
        average = max(float(lengths.mean()), 1.0)
        whole = 0.0
        for term in terms:
            rows = np.array(self._rows.get(term, ()), np.int32)
            documents, counts = np.unique(document_of_row[rows[shown[rows]]], return_counts=True)
            holders = max(len(documents), 1)
            weight = float(np.log1p((len(lengths) - holders + 0.5) / (holders + 0.5)))
            damping = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths[documents] / average
            scores[documents] += (
                weight * counts * (1 + _SATURATION) / (counts + _SATURATION * damping)
            )
            whole += weight
        return scores / np.float32(whole or 1)
