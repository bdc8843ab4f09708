"""Turns held in memory, in the shape that ranking needs."""

import math
import sys
import threading
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

import numpy as np

from rehear_projections.recall.column import Column, Rows
from rehear_projections.recall.entries import Entry, Indexed
from rehear_projections.recall.exact_search import Vectors
from rehear_projections.recall.fates import Fates, Table
from rehear_projections.recall.keywords import Keywords
from rehear_projections.recall.needs import Needs
from rehear_projections.recall.outlines import KINDS as KINDS
from rehear_projections.recall.outlines import (
    MEASURES,
    PASSAGE,
    Measures,
    Outline,
    measured,
    outline,
    session_of,
    weight_of,
)
from rehear_projections.recall.quotes import Quote
from rehear_projections.recall.visibility import RowStates
from rehear_streams.domain.chains import START
from rehear_streams.domain.decisions import Decided, Decision
from rehear_streams.domain.events import Origin
from rehear_streams.domain.memories import History, Memories
from rehear_streams.domain.vectors import Vector, unpack
from rehear_streams.text.sentences import LONGEST_SENTENCE

NO_TURN = -1
_KEPT_QUOTES = 4096
_BYTES_PER_QUOTE = 700
_VECTORS_AT_ONCE = 8192
_BYTES_PER_SPACE = 10_000
_BYTES_PER_TURN = 1500
_BYTES_PER_ENTRY = 500
_BYTES_PER_DECISION = 1500
_BYTES_PER_DIGEST = 100

_Name = TypeVar("_Name")
_Item_co = TypeVar("_Item_co", covariant=True)


class Numbered(Protocol[_Item_co]):
    def __len__(self) -> int: ...

    def __getitem__(self, place: int, /) -> _Item_co: ...


class KnownMemories(Protocol):
    @property
    def by_id(self) -> Mapping[str, History]: ...


class TurnIndex(Table):
    """Turns of one space, in the order of the log: all of a small one, or an excerpt.

    Rows are entries. Columns named `turn_*` have one value for each turn that has entries.
    """

    states: RowStates
    entries: Numbered[Entry]
    origins: Numbered[Origin]
    """By turn."""

    def __init__(self, space: str, memories: KnownMemories) -> None:
        self.space, self.memories = space, memories
        self.turn_count = 0
        """In the whole space."""
        self.keywords = Keywords()
        self.states = RowStates(memories.by_id)
        self.pinned: dict[str, None] = {}
        """The memories that have ever been pinned."""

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
            self._need_features.extend(needs.memory_features(self.vectors.of_all(rows)))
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

    def holding(self, memory_id: str) -> "TurnIndex":  # noqa: ARG002
        """An index with every turn that says the memory: this one, if it has them."""
        return self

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

    def _add(self, turns: Sequence[Outline], measures: Measures) -> None:
        """Later turns than any that it has, and their rows."""
        first = len(self.turn_number)
        numbers, before, counts, ids, sessions, roles, speakers, sources, *rest = zip(
            *turns, strict=True
        )
        said_at, holds_from, recorded_at, metadata = rest
        self.turn_number.extend(numbers)
        self._link(np.array(before, np.int32))
        self.turn_rows.extend(counts)
        ends = len(self.turn) + np.cumsum(counts)
        self.turn_start.extend(starts := ends - counts)
        self._rows_of_turn.update(zip(ids, map(range, starts.tolist(), ends.tolist()), strict=True))
        self.turn_session.extend(_numbered(self.sessions, sessions))
        self.turn_voice.extend(_numbered(self.voices, zip(roles, speakers, strict=True)))
        self.turn_source.extend(_numbered(self.sources, sources))
        self.turn_at.extend(said_at)
        self.turn_holds_from.extend(holds_from)
        self.turn_recorded_at.extend(recorded_at)
        for turn, digests in enumerate(metadata, first):
            for digest in digests.split():
                self.turns_with_metadata.setdefault(digest, []).append(turn)

        turn_of = np.repeat(np.arange(len(turns)), counts)
        self.turn.extend(first + turn_of)
        self.turn_length.extend(np.bincount(turn_of, measures["terms"]))
        self.length.extend(measures["length"])
        self.news.extend(measures["news"])
        self.traits.extend(measures["traits"])
        self.is_memory.extend(measures["kind"] != KINDS.index("passage"))
        self.is_imagined.extend(measures["is_imagined"])
        self.is_trusted.extend(measures["is_trusted"])
        self.kind.extend(measures["kind"])
        self.importance.extend(measures["importance"])
        self.critical.extend(measures["critical"])
        self.states.grow(len(measures))

    def _link(self, before: Rows) -> None:
        """For the newest turns. A turn has a neighbour only if its true one is here."""
        first, places = len(self.turn_before), np.searchsorted(self.turn_number.values, before)
        is_here = self.turn_number.values[places] == before
        self.turn_opens.extend(before == NO_TURN)
        self.turn_before.extend(np.where(is_here, places, NO_TURN))
        self.turn_after.extend(np.full(len(before), NO_TURN))
        self.turn_after.values[places[is_here]] = first + np.flatnonzero(is_here)


class SpaceIndex(TurnIndex):
    """The whole of a small space."""

    memories: Memories
    entries: list[Entry]
    origins: list[Origin]

    def __init__(self, space: str) -> None:
        super().__init__(space, Memories())
        self.position = self.epoch = START
        self.in_use = threading.Lock()
        self.entries, self.origins = [], []
        self.size = self._object_bytes = _BYTES_PER_SPACE
        """An estimate in bytes, for the cache."""
        self._fates = Fates()
        self._session_starts: dict[str | int, int] = {}
        self._last_in_session: dict[str | int, int] = {}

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

    def _add_turns(self, turns: Sequence[Indexed]) -> None:
        outlines, measures, voices = [], [], len(self.voices)
        for number, turn in enumerate(turns, self.turn_count):
            session = session_of(turn.decided.origin)
            outlines.append(outline(turn, number, self._last_in_session.get(session, NO_TURN)))
            self._last_in_session[session] = number
            opened = self._session_starts.setdefault(session, len(self.entries))
            measures += [self._add_entry(entry, opened) for entry in turn.entries]
            self.origins.append(turn.decided.origin)
            self._object_bytes += _BYTES_PER_TURN + _BYTES_PER_DIGEST * len(turn.metadata.split())
        self._add(outlines, np.array(measures, MEASURES))
        self.turn_count += len(turns)
        self.latest = max(self.latest, *(turn.at for turn in outlines))
        if len(self.voices) > voices:
            self.speakers = [name for role, name in self.voices if name and role == "user"]

    def _add_entry(self, entry: Entry, session_start: int) -> tuple[float, ...]:
        row, terms, weight = len(self.entries), entry.terms.split(), PASSAGE
        if entry.memory_id:
            self.states.tie(entry.memory_id, [row])
            weight = weight_of(self.memory(entry.memory_id).claim)
        self.entries.append(entry._replace(terms="", vector=None))
        self._object_bytes += _BYTES_PER_ENTRY + sys.getsizeof(entry.text)
        return measured(entry, terms, self.keywords.add(row, terms, session_start), weight)

    def _add_vectors(self, vectors: list[bytes | None]) -> None:
        for start in range(0, len(vectors), _VECTORS_AT_ONCE):
            packed = vectors[start : start + _VECTORS_AT_ONCE]
            embedded = np.array([vector is not None for vector in packed])
            floats = unpack(b"".join(filter(None, packed)))
            self.vectors.extend(embedded, floats.reshape(embedded.sum(), -1 if len(floats) else 0))


def pins(decision: Decision) -> bool:
    return decision.outcome == "pinned" or bool(decision.claim and decision.claim.pinned)


def _numbered(numbers: dict[_Name, int], names: Iterable[_Name]) -> list[int]:
    """A name that is new takes the next number."""
    return [numbers.setdefault(name, len(numbers)) for name in names]
