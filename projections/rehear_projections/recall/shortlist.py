"""The turns worth a close look: a bounded number, however large the space."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rehear_projections.recall.answer_types import GREETING
from rehear_projections.recall.column import Mask, Rows, Scores, best_of, changes, highest
from rehear_projections.recall.index import KINDS, NO_TURN
from rehear_projections.recall.query import Cue, Query
from rehear_projections.recall.view import View
from rehear_streams.text.words import terms

_NEAREST_PER_SEED = 2
_SEEDS_PER_WIDE_SEED = 4
"""The best seeds bring two turns of context to either side, and the others one."""
_ROWS_PER_SEED = 16
_NAMED_BONUS = 0.15
_FEW_SPEAKERS = 2
_PERIOD_BONUS = 0.3
_DAYS_TO_TELL = 7
"""What happened in a period is told of for about this long after, and less long before."""
_BEFORE_PERIOD = 3
_SECONDS_PER_DAY = 86_400
_PREFERENCES = 8
_PREFERENCE_KINDS = ("preference", "instruction", "convention")
_IS_PREFERENCE = np.isin(KINDS, _PREFERENCE_KINDS)


class VectorSearch(NamedTuple):
    """How many of the nearest rows are wanted, and among which."""

    wanted: int
    bonus: float = 0
    said_between: tuple[float, float] | None = None
    speakers: frozenset[str] | None = None
    kinds: tuple[str, ...] | None = None

    def among(self, view: View) -> Mask:
        index, among = view.index, view.shown
        if self.said_between:
            (start, end), said_at = self.said_between, index.turn_at.values
            among = among & ((said_at > start) & (said_at < end))[index.turn.values]
        if self.speakers:
            named = np.array([speaker in self.speakers for _, speaker in index.voices], np.bool_)
            among = among & named.take(index.turn_voice.values).take(index.turn.values)
        if self.kinds:
            among = among & np.isin(KINDS, self.kinds).take(index.kind.values)
        return among


def vector_searches(query: Query, speakers: Collection[str], seeds: int) -> list[VectorSearch]:
    searches = [VectorSearch(_NEAREST_PER_SEED * seeds)]
    if period := query.period:
        telling = _DAYS_TO_TELL * _SECONDS_PER_DAY
        between = period.start - telling / _BEFORE_PERIOD, period.end + telling
        searches.append(VectorSearch(seeds, said_between=between))
    if query.speakers and len(speakers) > _FEW_SPEAKERS:
        searches.append(VectorSearch(seeds, speakers=query.speakers))
    if Cue.LOOKUP not in query.cues:
        searches.append(VectorSearch(_PREFERENCES, bonus=1, kinds=_PREFERENCE_KINDS))
    return searches


def name_terms(query: Query) -> list[str]:
    return terms(" ".join(sorted(query.speakers)))


def seed_turns(promise: Scores, seeds: int) -> tuple[Rows, Rows]:
    """The turns that bring one turn of context to either side, and those of them that bring two."""
    found = np.flatnonzero(promise)
    narrow = found[best_of(promise[found], seeds)]
    return narrow, narrow[best_of(promise[narrow], seeds // _SEEDS_PER_WIDE_SEED)]


class Matching:
    """A first, rough comparison of a query with every turn of a view."""

    def __init__(self, view: View, query: Query) -> None:
        self.view, self.query, self.index = view, query, view.index
        self.matches = self.index.keywords.match(
            query.terms, view.shown, self.index.turn.values, self.index.turn_length.values
        )

    def promise(self, seeds: int) -> Scores:
        """A score for each turn: zero for most, and for any that is hidden."""
        index, query = self.index, self.query
        turn_of = index.turn.values
        promise = np.zeros(len(index.origins), np.float32)
        for search in vector_searches(query, index.speakers, seeds):
            among = search.among(self.view)
            rows, cosines = index.vectors.nearest(query.vector, among, search.wanted)
            np.maximum.at(promise, turn_of[rows], np.maximum(cosines, 0.01) + search.bonus)
        promise += self.matches.by_turn
        promise[turn_of[self._mentions]] += _NAMED_BONUS
        found = np.flatnonzero(promise)
        promise[found] += _NAMED_BONUS * self._named_voices[index.turn_voice.values[found]]
        if query.period:
            promise[found] += _PERIOD_BONUS * self.near_period(found)
        return promise

    def near_period(self, turns: Rows) -> Scores:
        """1 within the period that the query names, falling away to either side."""
        said_at = self.index.turn_at.values[turns]
        if not (period := self.query.period):
            return np.zeros(len(said_at))
        outside = np.maximum(said_at - period.end, _BEFORE_PERIOD * (period.start - said_at))
        days = np.clip(outside / _SECONDS_PER_DAY, 0, 20 * _DAYS_TO_TELL).astype(np.float32)
        nearness: Scores = np.exp(-days / _DAYS_TO_TELL)
        return nearness

    @cached_property
    def _named_voices(self) -> Mask:
        """A query that names nobody is about whoever asks."""
        named = self.query.speakers or {self.view.asker} - {None}
        return np.array([speaker in named for _, speaker in self.index.voices])

    @cached_property
    def _mentions(self) -> Rows:
        """The rows that speak of a named speaker. "Thanks, Ada!" only speaks to her."""
        index, names = self.index, name_terms(self.query)
        rows: Rows = np.concatenate([np.empty(0, np.int32), *map(index.keywords.rows_with, names)])
        return rows.compress(self.view.shown[rows] & (index.traits.values[rows] & GREETING == 0))


class Shortlist(Matching):
    """Arrays are by row of the pool; those named `turn_*` are by turn of the pool.

    These have one more place, at their end, which stands for any turn outside the pool.
    """

    def __init__(self, view: View, query: Query, seeds: int) -> None:
        super().__init__(view, query)
        index = self.index
        self.rows = self._rows(self.promise(seeds) if view.promise is None else view.promise, seeds)
        self._place = np.full(len(view.shown), -1, np.int32)
        self._place[self.rows] = np.arange(len(self.rows))
        self._traits = index.traits.values[self.rows]
        turn_of = index.turn.values[self.rows]
        opens = changes(turn_of)
        self.turns, self.turn = turn_of[opens], opens.cumsum() - 1

        place = np.full(len(index.origins) + 1, len(self.turns), np.int32)
        place[self.turns] = np.arange(len(self.turns))
        self.turn_before = place[np.append(index.turn_before.values[self.turns], NO_TURN)]
        self.turn_after = place[np.append(index.turn_after.values[self.turns], NO_TURN)]

        self.cosine, self.centred = index.vectors.cosines(query.vector, self.rows)
        self.turn_cosine, self.turn_centred = self.by_turn(self.cosine), self.by_turn(self.centred)
        self.turn_keywords = np.append(self.matches.by_turn[self.turns], 0)
        self.holds, self.turn_holds = self._holding()
        self.cover = self.matches.share @ self.holds
        self.turn_cover = self.matches.share @ self.turn_holds

    def by_turn(self, values: Scores) -> Scores:
        return highest(values, self.turn, len(self.turns) + 1)

    def has(self, trait: int) -> Mask:
        has: Mask = self._traits & trait != 0
        return has

    @cached_property
    def is_preference(self) -> Mask:
        return _IS_PREFERENCE.take(self.index.kind.values[self.rows])

    @cached_property
    def voice(self) -> Rows:
        voice: Rows = self.index.turn_voice.values[self.turns][self.turn]
        return voice

    @cached_property
    def said_by_user(self) -> Mask:
        by_voice = np.array([role == "user" for role, _ in self.index.voices], np.bool_)
        return by_voice.take(self.voice)

    @cached_property
    def concerns_named(self) -> Mask:
        """Said by someone whom the query names, or said of them."""
        named: Mask = self._named_voices[self.voice]
        mentioning = self._place[self._mentions]
        named[mentioning[mentioning >= 0]] = True
        return named

    def _rows(self, promise: Scores, seeds: int) -> Rows:
        index = self.index
        narrow, wide = seed_turns(promise, seeds)
        turns = [narrow]
        for step in (index.turn_before.values, index.turn_after.values):
            beside = step[wide]
            turns += [step[narrow], step[beside[beside != NO_TURN]]]
        chosen = np.sort(np.concatenate(turns))
        rows = index.rows_in(chosen[changes(chosen) & (chosen != NO_TURN)])
        rows = rows[self.view.shown[rows]]
        if len(rows) <= _ROWS_PER_SEED * seeds:
            return rows
        # Long turns have filled the pool, so their rows compete.
        own = np.bincount(self.matches.row, self.matches.share[self.matches.term], rows[-1] + 1)
        worth = own[rows] + index.vectors.embedded(rows) + promise[index.turn.values[rows]] / 4
        return rows[best_of(worth, _ROWS_PER_SEED * seeds)]

    def _holding(self) -> tuple[Mask, Mask]:
        """Which terms each row holds, and each turn."""
        matches = self.matches
        row = self._place[matches.row]
        term, row = matches.term[row >= 0], row[row >= 0]
        rows = np.zeros((len(matches.share), len(self.rows)), np.bool_)
        turns = np.zeros((len(matches.share), len(self.turns) + 1), np.bool_)
        rows[term, row] = turns[term, self.turn[row]] = True
        return rows, turns
