"""Keyword matching within one space, so that no other space moves its statistics."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rehear_projections.recall.column import Mask, Rows, Scores, changes
from rehear_streams.text.lexicon import PAST_FORMS
from rehear_streams.text.words import stem

_SATURATION = 1.2
_LENGTH_PENALTY = 0.5
_MOST_TERMS = 32
"""Of a long query, the rarest."""
_BYTES_PER_TERM = 190
_BYTES_PER_POSTING = 5
_NO_ROWS = array("i")
_PRESENT = {stem(past): stem(present) for past, present in PAST_FORMS.items()}
"""A stemmer cannot see that "When did you buy it?" is answered by "I bought it"."""


class Matches(NamedTuple):
    """Each place where a term of the query occurs."""

    term: Rows
    row: Rows
    share: Scores
    """For each term, its part of the query: the rarer, the larger."""
    by_turn: Scores
    """BM25, scaled so that an average turn that holds each term once scores 1."""
    absent: set[str]
    """The terms that occur nowhere."""


class Statistics(NamedTuple):
    """Of a whole space, for keywords that hold only a part of it."""

    turns: int
    mean_length: float
    holding: Mapping[str, int]
    """For each term of the query, how many turns hold it."""


def as_indexed(terms: Sequence[str]) -> list[str]:
    return list(map(_PRESENT.get, terms, terms))


def rarest(occurrences: Mapping[str, int]) -> list[str]:
    """The terms of a query that are matched. Those that occur nowhere come last."""
    return sorted(occurrences, key=lambda term: occurrences[term] or math.inf)[:_MOST_TERMS]


class Keywords:
    def __init__(self) -> None:
        self.whole: Statistics | None = None
        self._rows: dict[str, array[int]] = {}
        self._postings = 0

    @property
    def size(self) -> int:
        return _BYTES_PER_TERM * len(self._rows) + _BYTES_PER_POSTING * self._postings

    def add(self, row: int, terms: Sequence[str], since: int) -> int:
        """Returns how many of the terms are in no row from `since` on."""
        new = 0
        for term in as_indexed(terms):
            if rows := self._rows.get(term):
                new += rows[-1] < since
                rows.append(row)
            else:
                new += 1
                self._rows[term] = array("i", (row,))
        self._postings += len(terms)
        return new

    def sharing(
        self, terms: Collection[str], least: float, also: Iterable[int] = ()
    ) -> dict[int, set[str]]:
        """The rows that hold at least so many of the terms, or any if in `also`, and which."""
        holders = {term: np.unique(self.rows_with(term)) for term in terms}
        every = np.concatenate([np.empty(0, np.int32), *holders.values()])
        rows, counts = np.unique(every, return_counts=True)
        wanted = rows[(counts >= least) | np.isin(rows, list(also))]
        shared: dict[int, set[str]] = {row: set() for row in wanted.tolist()}
        for term, held in holders.items():
            for row in held[np.isin(held, wanted)].tolist():
                shared[row].add(term)
        return shared

    def match(self, terms: Sequence[str], shown: Mask, turn_of: Rows, lengths: Rows) -> Matches:
        """`turn_of` and `shown` are by row, and `lengths` by turn."""
        whole = self.whole
        occurrences = {t: whole.holding[t] if whole else len(self._of(t)) for t in terms}
        asked = rarest(occurrences)
        holders = [self.rows_with(term) for term in asked]
        row = np.concatenate([np.empty(0, np.intp), *holders])
        term = np.repeat(np.arange(len(asked)), [len(rows) for rows in holders])
        row, term = row[seen := shown[row]], term[seen]

        # A term's rows are in order, so its places in one turn stand together.
        turn = turn_of[row]
        opens = changes(term * len(lengths) + turn)
        firsts, counts = opens.nonzero()[0], np.bincount(opens.cumsum())[1:]
        if whole:
            turns, mean_length = whole.turns, whole.mean_length
            turns_holding = np.array([whole.holding[word] for word in asked], np.intp)
        else:
            turns, mean_length = len(lengths), float(lengths.mean())
            turns_holding = np.bincount(term[firsts], minlength=len(asked))
        spread = np.maximum(turns_holding, 1) + 0.5
        rarity = np.log1p((turns + 1 - spread) / spread)
        share = rarity / (rarity.sum() or 1)

        relative = lengths[turn[firsts]] / max(mean_length, 1.0)
        damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative)
        gains = share[term[firsts]] * counts * (1 + _SATURATION) / (counts + damping)
        by_turn = np.bincount(turn[firsts], gains, len(lengths)).astype(np.float32)
        absent = {word for word, held in zip(asked, turns_holding, strict=True) if not held}
        return Matches(term, row, share, by_turn, absent)

    def rows_with(self, term: str) -> Rows:
        return np.array(self._of(term), np.int32)

    def _of(self, term: str) -> Sequence[int]:
        return self._rows.get(_PRESENT.get(term, term), _NO_ROWS)


class ScannedKeywords(Keywords):
    """Looks through the rows for each term, which is quicker if only a few are ever asked for."""

    def __init__(self, terms: Iterable[tuple[int, str]]) -> None:
        """Each row, in order, with its terms `as_indexed` and with spaces between."""
        super().__init__()
        self._numbers, lines = [], []
        for row, line in terms:
            self._numbers.append(row)
            lines.append(f" {line} ")
        self._text, self._ends = "".join(lines), list(accumulate(map(len, lines)))

    def _of(self, term: str) -> Sequence[int]:
        if (form := _PRESENT.get(term, term)) not in self._rows:
            rows = self._rows[form] = array("i")
            at = -1
            while (at := self._text.find(f" {form} ", at + 1)) >= 0:
                rows.append(self._numbers[bisect_right(self._ends, at)])
        return self._rows[form]
