"""Turns held in memory, in the shape that ranking needs."""

import math
import sys
import threading
from collections.abc import Collection, Hashable, Mapping, Sequence
from datetime import datetime
from typing import Protocol, get_args

import numpy as np

from rehear_projections.recall.answer_types import traits
from rehear_projections.recall.column import Column, Rows
from rehear_projections.recall.entries import Entry, Indexed
from rehear_projections.recall.exact_search import Vectors
from rehear_projections.recall.fates import Fates, Table
from rehear_projections.recall.keywords import Keywords
from rehear_projections.recall.needs import Needs
from rehear_projections.recall.quotes import Quote
from rehear_projections.recall.visibility import RowStates
from rehear_streams.domain.candidates import Kind
from rehear_streams.domain.chains import START
from rehear_streams.domain.decisions import Decided, Decision
from rehear_streams.domain.events import Origin
from rehear_streams.domain.memories import History, Memories
from rehear_streams.domain.vectors import Vector, unpack
from rehear_streams.stages.exposure import conversation
from rehear_streams.text.sentences import LONGEST_SENTENCE

KINDS: tuple[str, ...] = (*get_args(Kind), "passage")
NO_TURN = -1
_KEPT_QUOTES = 4096
_BYTES_PER_QUOTE = 700
_MOST_NEWS = 12
_VECTORS_AT_ONCE = 8192
_BYTES_PER_SPACE = 10_000
_BYTES_PER_TURN = 1500
_BYTES_PER_ENTRY = 500
_BYTES_PER_DECISION = 1500
_BYTES_PER_DIGEST = 100


Measures = tuple[int, int, int]
"""Of a row: how many terms it has, how many of them are `news`, and its `traits`."""


class KnownMemories(Protocol):
    @property
    def by_id(self) -> Mapping[str, History]: ...


class TurnIndex(Table):
    """Turns of one space, in the order of the log: all of a small one, or an excerpt.

    Rows are entries. Columns named `turn_*` have one value for each turn that has entries.
    """

    states: RowStates

    def __init__(self, space: str, memories: KnownMemories) -> None:
        self.space, self.memories = space, memories
        self.turn_count = 0
        """In the whole space."""
        self._object_bytes = _BYTES_PER_SPACE
        self.keywords = Keywords()
        self.states = RowStates(memories.by_id)
        self.pinned: dict[str, None] = {}
        """The memories that have ever been pinned."""

        self.entries: list[Entry] = []
        self.turn = Column(np.int32)
        self.length = Column(np.int32)
        """In characters, where a turn's is in terms."""
        self.is_memory = Column(np.bool_)
        self.traits = Column(np.uint8)
        self.news = Column(np.int16)
        """How many of its terms its conversation had not yet used."""
        self.is_imagined = Column(np.bool_)
        self.is_trusted = Column(np.bool_)
        self.kind = Column(np.int8)
        self.importance = Column(np.float32)
        self.critical = Column(np.float32)
        self.vectors = Vectors()
        self._need_rows, self._need_features = Column(np.int32), Column(np.float32)
        self._need_rows_until = 0

        self.origins: list[Origin] = []
        self.turn_number = Column(np.int32)
        """Its place among the turns of the whole space."""
        self.turn_opens = Column(np.bool_)
        """Whether it is the first of its session."""
        self.turn_start = Column(np.int32)
        """Its first row."""
        self.turn_rows = Column(np.int32)
        self.turn_length = Column(np.int32)
        self.turn_at = Column(np.float64)
        self.turn_holds_from = Column(np.float64)
        self.turn_recorded_at = Column(np.float64)
        self.turn_session = Column(np.int32)
        self.turn_voice = Column(np.int32)
        self.turn_before = Column(np.int32)
        """The turn before it in its session."""
        self.turn_after = Column(np.int32)
        self.turn_source = Column(np.int32)

        self.sessions: dict[Hashable, int] = {}
        self.sources: dict[str | None, int] = {}
        self.turns_with_metadata: dict[str, list[int]] = {}
        """By the digest of a key with its value."""
        self.voices: dict[tuple[str, str | None], int] = {}
        """A number for each role and speaker."""
        self.speakers: list[str] = []
        self.latest = -math.inf
        """When the last thing was said."""
        self.quotes: dict[Hashable, Quote] = {}
        """Those that were printed lately."""
        self._session_starts: list[int] = []
        self._last_in_session: dict[int, int] = {}
        self._rows_of_turn: dict[str, range] = {}

    def keep(self, key: Hashable, quote: Quote) -> Quote:
        if len(self.quotes) >= _KEPT_QUOTES:
            self.quotes.clear()
        if len(quote.text) <= LONGEST_SENTENCE:
            self.quotes[key] = quote
        return quote

    def need_features(self, needs: Needs) -> tuple[Rows, Vector]:
        """The rows of the memories with a vector, and their features. Made when first asked for."""
        start, self._need_rows_until = self._need_rows_until, len(self.entries)
        rows = start + np.flatnonzero(
            self.is_memory.values[start:] & self.is_trusted.values[start:]
        )
        if len(rows := rows[self.vectors.embedded(rows)]):
            self._need_rows.extend(rows)
            vectors = np.array([self.vectors.of(row) for row in rows.tolist()])
            self._need_features.extend(needs.memory_features(vectors))
        return self._need_rows.values, self._need_features.values

    def rows_in(self, turns: Rows) -> Rows:
        counts = self.turn_rows.values[turns]
        shifts = self.turn_start.values[turns] - (counts.cumsum() - counts)
        rows: Rows = np.arange(counts.sum()) + np.repeat(shifts, counts)
        return rows

    def rows_of(self, turn_id: str) -> range:
        return self._rows_of_turn.get(turn_id, range(0))

    def memory(self, memory_id: str) -> History:
        return self.memories.by_id[memory_id]

    def entry(self, row: int) -> Entry:
        return self.entries[row]

    def origin(self, row: int) -> Origin:
        return self.origins[int(self.turn.values[row])]

    def rows_after(self, row: int) -> range:
        if (turn := self.turn_after.values[self.turn.values[row]]) == NO_TURN:
            return range(0)
        start = int(self.turn_start.values[turn])
        return range(start, start + int(self.turn_rows.values[turn]))

    def sharing(
        self, terms: Collection[str], least: float, also: Collection[int]
    ) -> dict[int, set[str]]:
        return self.keywords.sharing(terms, least, also)

    def _add_turns(self, turns: Sequence[Indexed]) -> None:
        origins = [turn.decided.origin for turn in turns]
        counts = np.array([len(turn.entries) for turn in turns])
        starts = len(self.entries) + counts.cumsum() - counts
        sessions, before = [], []
        for number, (origin, start) in enumerate(zip(origins, starts.tolist(), strict=True)):
            session = self.sessions.setdefault(conversation(origin), len(self.sessions))
            if session == len(self._session_starts):
                self._session_starts.append(start)
            sessions.append(session)
            before.append(self._last_in_session.get(session, NO_TURN))
            self._last_in_session[session] = len(self.origins) + number
            self._rows_of_turn[origin.id] = range(start, start + len(turns[number].entries))
        self.turn_number.extend(self.turn_count + np.arange(len(turns)))
        self.turn_count += len(turns)
        self.turn_opens.extend(np.array(before) == NO_TURN)
        self.turn_start.extend(starts)
        self.turn_rows.extend(counts)
        self.turn_session.extend(sessions)
        self.turn_before.extend(before)
        self.turn_after.extend(np.full(len(turns), NO_TURN))
        following = np.flatnonzero(np.array(before) != NO_TURN)
        self.turn_after.values[np.array(before)[following]] = len(self.origins) + following
        for number, turn in enumerate(turns, len(self.origins)):
            for digest in turn.metadata.split():
                self.turns_with_metadata.setdefault(digest, []).append(number)
                self._object_bytes += _BYTES_PER_DIGEST
        self.origins += origins
        self.turn_source.extend(
            [self.sources.setdefault(o.source, len(self.sources)) for o in origins]
        )
        self.turn_at.extend(said_at := [origin.at.timestamp() for origin in origins])
        self.turn_holds_from.extend([_holds_from(turn.decided).timestamp() for turn in turns])
        self.latest = max(self.latest, *said_at)
        self.turn_recorded_at.extend([origin.recorded_at.timestamp() for origin in origins])
        voices = len(self.voices)
        self.turn_voice.extend(
            [self.voices.setdefault((o.role, o.speaker), len(self.voices)) for o in origins]
        )
        if len(self.voices) > voices:
            self.speakers = [name for role, name in self.voices if name and role == "user"]
        self._object_bytes += _BYTES_PER_TURN * len(turns)

    def _add_entries(self, entries: list[Entry], measures: Sequence[Measures]) -> None:
        """Of the turns that were added last."""
        first_turn = int(self.turn.values[-1]) + 1 if self.entries else 0
        counts = self.turn_rows.values[first_turn:]
        numbers = np.repeat(np.arange(len(counts)), counts)
        lengths, news, marks = zip(*measures, strict=True)
        self.entries += entries
        self.turn.extend(first_turn + numbers)
        self.length.extend([len(entry.text) for entry in entries])
        self.turn_length.extend(np.bincount(numbers, lengths))
        self.news.extend(np.minimum(news, _MOST_NEWS))
        self.traits.extend(marks)
        self.is_memory.extend([entry.memory_id is not None for entry in entries])
        self.is_imagined.extend([entry.imagined for entry in entries])
        self.is_trusted.extend([entry.trust != "tool" for entry in entries])
        claims = [e.memory_id and self.memories.by_id[e.memory_id].claim for e in entries]
        self.kind.extend([KINDS.index(claim.kind if claim else "passage") for claim in claims])
        self.importance.extend([claim.importance if claim else 0 for claim in claims])
        self.critical.extend([claim.critical if claim else 0 for claim in claims])
        self.states.grow(len(entries))


class SpaceIndex(TurnIndex):
    """The whole of a small space."""

    memories: Memories

    def __init__(self, space: str) -> None:
        super().__init__(space, Memories())
        self.position = self.epoch = START
        self.in_use = threading.Lock()
        self.size = _BYTES_PER_SPACE
        """An estimate in bytes, for the cache."""
        self._fates = Fates()

    def extend(self, turns: Sequence[Indexed]) -> None:
        """Take the turns that continue this index; any that it already holds are skipped."""
        fresh: list[Indexed] = []
        taken: list[tuple[Decided, int]] = []
        rows = len(self.entries)
        for turn in turns:
            if turn.decided.previous == self.position:
                self.position = turn.decided.position
                for decision in turn.decided.decisions:
                    self.memories.apply(decision, turn.decided.origin)
                self._object_bytes += _BYTES_PER_DECISION * len(turn.decided.decisions)
                if turn.entries:
                    fresh.append(turn)
                    rows += len(turn.entries)
                taken.append((turn.decided, rows))
        if fresh:
            self._add_turns(fresh)
            self._add_terms_and_entries(fresh)
            self._add_vectors([entry.vector for turn in fresh for entry in turn.entries])
        for decided, rows_by_then in taken:
            self._fates.tie(self, decided, rows_by_then)
            for decision in decided.decisions:
                if decision.memory_id and pins(decision):
                    self.pinned[decision.memory_id] = None
        self.states.update(decision for decided, _ in taken for decision in decided.decisions)
        columns = (held for held in vars(self).values() if isinstance(held, Column))
        arrays = self.vectors.size + sum(column.size for column in columns)
        quotes = _BYTES_PER_QUOTE * min(len(self.entries), _KEPT_QUOTES)
        self.size = self._object_bytes + self.keywords.size + arrays + quotes

    def values_of(self, key: str) -> list[History]:
        return self.memories.by_key.get(key, [])

    def _add_terms_and_entries(self, turns: Sequence[Indexed]) -> None:
        entries: list[Entry] = []
        measures = []
        sessions = self.turn_session.values[-len(turns) :].tolist()
        for turn, session in zip(turns, sessions, strict=True):
            for entry in turn.entries:
                row, found_by = len(self.entries) + len(entries), entry.terms.split()
                news = self.keywords.add(row, found_by, self._session_starts[session])
                measures.append((len(found_by), news, traits(entry.text, found_by)))
                if entry.memory_id:
                    self.states.tie(entry.memory_id, [row])
                entries.append(entry._replace(terms="", vector=None))
                self._object_bytes += _BYTES_PER_ENTRY + sys.getsizeof(entry.text)
        self._add_entries(entries, measures)

    def _add_vectors(self, vectors: list[bytes | None]) -> None:
        for start in range(0, len(vectors), _VECTORS_AT_ONCE):
            packed = vectors[start : start + _VECTORS_AT_ONCE]
            embedded = np.array([vector is not None for vector in packed])
            floats = unpack(b"".join(filter(None, packed)))
            self.vectors.extend(embedded, floats.reshape(embedded.sum(), -1 if len(floats) else 0))


def pins(decision: Decision) -> bool:
    return decision.outcome == "pinned" or bool(decision.claim and decision.claim.pinned)


def _holds_from(decided: Decided) -> datetime:
    corrections = (d.claim.holds_from for d in decided.decisions if d.claim and d.claim.holds_from)
    return next(corrections, decided.origin.at)
