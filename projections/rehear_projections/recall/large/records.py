"""A large space's turns, memories and ties in SQLite, read a few at a time.

Each row names the log position that added it, and only `terms` and `totals` are ever updated, so
going back to a position means keeping the rows before it.
"""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import IntFlag
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from pydantic_core import to_json

from rehear_projections.damage import DamagedError, failure_as_damage
from rehear_projections.recall.entries import Entry
from rehear_projections.recall.outlines import MEASURES, Measures, Outline, Weight
from rehear_streams.domain.chains import START
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.errors import StoreError
from rehear_streams.domain.events import Origin
from rehear_streams.domain.log_entries import Checkpoint
from rehear_streams.domain.memories import History, Memories
from rehear_streams.runtime.store.compression import packed, unpacked


class Mention(IntFlag):
    """What a record does to a memory."""

    REFERS = 0
    MAY_END = 2
    """It changes the status or sets an expiry. A memory without this is active."""
    PINS = 4


SCHEMA = f"""
CREATE TABLE records (position INTEGER PRIMARY KEY, seq INTEGER, stamp INTEGER, decided BLOB);
CREATE TABLE turns (
    number INTEGER PRIMARY KEY, before INTEGER, row_count INTEGER, id TEXT, session, role TEXT,
    speaker TEXT, source TEXT, at REAL, holds_from REAL, recorded_at REAL, metadata TEXT,
    position INTEGER, first_row INTEGER, measures BLOB, terms TEXT, texts BLOB, vectors BLOB);
CREATE INDEX turns_by_before ON turns (before);
CREATE INDEX turns_by_id ON turns (id);
CREATE INDEX turns_by_row ON turns (first_row);
CREATE INDEX turns_by_session ON turns (session);
CREATE TABLE labels (
    kind TEXT, name TEXT, position INTEGER, PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE TABLE memories (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, key TEXT, position INTEGER,
    kind INTEGER, importance REAL, critical REAL);
CREATE INDEX memories_by_key ON memories (key) WHERE key IS NOT NULL;
CREATE TABLE mentions (
    memory TEXT, position INTEGER, how INTEGER, PRIMARY KEY (memory, position)) WITHOUT ROWID;
CREATE INDEX pins ON mentions (position) WHERE how & {Mention.PINS.value};
CREATE INDEX endings ON mentions (memory) WHERE how & {Mention.MAY_END.value};
CREATE TABLE ties (
    row INTEGER, memory TEXT, position INTEGER, PRIMARY KEY (row, memory)) WITHOUT ROWID;
CREATE TABLE withheld (
    row INTEGER, position INTEGER, hidden INTEGER, PRIMARY KEY (row, position)) WITHOUT ROWID;
CREATE TABLE terms (term TEXT PRIMARY KEY, turns INTEGER, last_row INTEGER) WITHOUT ROWID;
CREATE TABLE totals (
    turns INTEGER, rows INTEGER, terms INTEGER, latest REAL, vectors INTEGER, vector_sum BLOB);
INSERT INTO totals VALUES (0, 0, 0, -9e999, 0, x'');
"""
BY_POSITION = ("records", "turns", "labels", "memories", "mentions", "ties", "withheld")
_Texts = tuple[Origin, list[Entry]]
_TEXTS = TypeAdapter(_Texts)
_PINNED = f"SELECT memory FROM mentions WHERE how & {Mention.PINS.value}"
_IN_RANGE = "row >= CAST(key AS INTEGER) AND row < value"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Totals(NamedTuple):
    turns: int
    rows: int
    terms: int
    latest: float
    vectors: int
    vector_sum: bytes
    """As 64-bit floats."""

    @property
    def dimensions(self) -> int:
        return len(self.vector_sum) // 8


class StoredTurn(NamedTuple):
    """A row of `turns`, with nothing parsed."""

    outline: Outline
    position: int
    first_row: int
    measures: bytes
    terms: str
    """A line for each entry, `as_indexed`."""
    texts: bytes
    """Its origin and its entries, as `packed_texts` gives them."""
    vectors: bytes
    """Of the entries that are embedded, in the form of `vector_type`."""

    @property
    def rows(self) -> range:
        return range(self.first_row, self.first_row + self.outline.row_count)


def measures_of(turns: Iterable[StoredTurn]) -> Measures:
    return np.frombuffer(b"".join([turn.measures for turn in turns]), MEASURES)


def terms_of(turns: Iterable[StoredTurn]) -> list[str]:
    """By row, with spaces between."""
    return [terms for turn in turns for terms in turn.terms.split("\n")]


def vectors_of(turns: Iterable[StoredTurn], dimensions: int) -> NDArray[np.void]:
    return np.frombuffer(b"".join([turn.vectors for turn in turns]), vector_type(dimensions))


def vector_type(dimensions: int) -> np.dtype[np.void]:
    return np.dtype([("scale", "<f4"), ("whole", "i1", (dimensions,))])


def digest(name: str | int | None) -> int:
    """A number for a session, source or speaker, so that no filter has to quote a user's text."""
    return int.from_bytes(hashlib.blake2b(json.dumps(name).encode(), digest_size=8).digest()) >> 2


class Records:
    """It keeps what it has parsed, so it serves one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._decided: dict[int, Decided] = {}
        self._turns: dict[int, StoredTurn] = {}
        self._texts: dict[int, _Texts] = {}
        self.totals = Totals(*self.rows("SELECT * FROM totals")[0])
        self.by_id = _Histories(self)
        last = self.rows("SELECT position, seq, stamp FROM records ORDER BY position DESC LIMIT 1")
        self.position: int = last[0][0] if last else START
        self.checkpoint = Checkpoint(*last[0][1:]) if last else Checkpoint()

    def forget_parsed(self) -> None:
        """So that going through a whole space does not load it."""
        self._decided, self._turns, self._texts, self.by_id = {}, {}, {}, _Histories(self)

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with failure_as_damage():
            return self._db.execute(query, parameters).fetchall()

    def values(self, query: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self.rows(query, *parameters)]

    def decided(self, first: int, last: int) -> list[Decided]:
        query = "SELECT position, decided FROM records WHERE position BETWEEN ? AND ? ORDER BY 1"
        return self._parsed(self.rows(query, first, last))

    def turns(self, numbers: Collection[int]) -> list[StoredTurn]:
        if missing := [number for number in numbers if number not in self._turns]:
            cut = len(Outline._fields)
            for row in self.rows(f"SELECT * FROM turns WHERE number {_AMONG}", _listed(missing)):
                self._turns[row[0]] = StoredTurn(Outline._make(row[:cut]), *row[cut:])
        with failure_as_damage():
            return [self._turns[number] for number in numbers]

    def entries(self, turn: StoredTurn) -> list[Entry]:
        """Without their terms and vectors."""
        return self._texts_of(turn)[1]

    def origin(self, turn: StoredTurn) -> Origin:
        return self._texts_of(turn)[0]

    def _texts_of(self, turn: StoredTurn) -> _Texts:
        if turn.position not in self._texts:
            with failure_as_damage():
                self._texts[turn.position] = _TEXTS.validate_json(_unpacked(turn.texts))
        return self._texts[turn.position]

    def turns_from(self, row: int) -> range:
        """Those that begin at this row or later."""
        first = self.values("SELECT number FROM turns WHERE first_row = ?", row)
        return range(first[0], self.totals.turns) if first else range(0)

    def turns_named(self, turn_ids: Iterable[str]) -> list[int]:
        query = f"SELECT max(number) FROM turns WHERE id {_AMONG} GROUP BY id"
        return self.values(query, _listed(turn_ids))

    def turns_after(self, numbers: Iterable[int]) -> list[int]:
        """The next of each in its session."""
        return self.values(f"SELECT number FROM turns WHERE before {_AMONG}", _listed(numbers))

    def ties(self, turns: Iterable[StoredTurn]) -> list[tuple[int, str]]:
        """Those of the turns' rows to memories that may have ended, or may be pinned."""
        query = f"""SELECT row, memory FROM json_each(?) CROSS JOIN ties ON {_IN_RANGE}
            WHERE +memory IN ({_PINNED}) OR EXISTS (
                SELECT 1 FROM mentions INDEXED BY endings
                WHERE how & {Mention.MAY_END.value} AND mentions.memory = ties.memory)"""
        return self.rows(query, _row_ranges(turns))

    def withheld(self, turns: Iterable[StoredTurn]) -> list[int]:
        query = f"""SELECT row, hidden FROM json_each(?) CROSS JOIN withheld ON {_IN_RANGE}
            ORDER BY row, position"""
        return [row for row, hidden in dict(self.rows(query, _row_ranges(turns))).items() if hidden]

    def labels(self, kind: str) -> list[str]:
        """Each `source`, or each speaker who is a `user`."""
        return self.values("SELECT name FROM labels WHERE kind = ? ORDER BY position", kind)

    @cached_property
    def speakers(self) -> list[str]:
        return self.labels("user")

    def term_counts(self, terms: Iterable[str]) -> dict[str, int]:
        """In how many turns each occurs, if in any."""
        return dict(self.rows(f"SELECT term, turns FROM terms WHERE term {_AMONG}", _listed(terms)))

    def last_rows(self, terms: Iterable[str]) -> dict[str, int]:
        query = f"SELECT term, last_row FROM terms WHERE term {_AMONG}"
        return dict(self.rows(query, _listed(terms)))

    def pinned(self) -> list[str]:
        """The memories that have ever been pinned."""
        return list(dict.fromkeys(self.values(f"{_PINNED} ORDER BY position")))

    def weights(self, memory_ids: Iterable[str]) -> dict[str, Weight]:
        query = f"SELECT id, kind, importance, critical FROM memories WHERE id {_AMONG}"
        return {row[0]: row[1:] for row in self.rows(query, _listed(memory_ids))}

    def mentions(self, memory_ids: Iterable[str]) -> tuple[set[str], list[Decided]]:
        """Those of the memories that exist, and the records that mention any, in order."""
        query = f"""SELECT memory, position, decided FROM mentions CROSS JOIN records
            USING (position) WHERE memory {_AMONG}"""
        rows = self.rows(query, _listed(memory_ids))
        bodies = {position: body for _, position, body in rows}
        return {row[0] for row in rows}, self._parsed(sorted(bodies.items()))

    def _parsed(self, records: Sequence[tuple[int, bytes]]) -> list[Decided]:
        with failure_as_damage():
            for position, body in records:
                if position not in self._decided:
                    self._decided[position] = Decided.model_validate_json(_unpacked(body))
        return [self._decided[position] for position, _ in records]


class _Histories(Mapping[str, History]):
    """In the order that they were learned. Each is folded from the records that mention it."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._loaded: dict[str, History] = {}
        self._asked_for: set[str] = set()

    def load(self, memory_ids: Iterable[str]) -> None:
        """Faster than one at a time."""
        if not (missing := set(memory_ids) - self._asked_for):
            return
        existing, records = self._records.mentions(missing)
        folded = Memories()
        # The records also mention other memories, whose partial histories are thrown away.
        folded.by_id = defaultdict(lambda: History(""))
        for decided in records:
            for decision in decided.decisions:
                folded.apply(decision, decided.origin)
        self._loaded |= {memory_id: folded.by_id[memory_id] for memory_id in existing}
        self._asked_for |= missing

    def __getitem__(self, memory_id: str) -> History:
        if memory_id not in self._loaded:
            self.load([memory_id])
        return self._loaded[memory_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records.values("SELECT id FROM memories ORDER BY number"))

    def __len__(self) -> int:
        return int(self._records.values("SELECT coalesce(max(number), 0) FROM memories")[0])


def packed_texts(origin: Origin, entries: Sequence[Entry]) -> bytes:
    bare = [entry._replace(terms="", vector=None) for entry in entries]
    return packed(_TEXTS.dump_json((origin, bare)).decode())


def _unpacked(body: bytes) -> str:
    try:
        return unpacked(body)
    except StoreError as error:
        raise DamagedError("a record is damaged") from error


def _listed(values: Iterable[object]) -> str:
    return to_json(list(values)).decode()


def _row_ranges(turns: Iterable[StoredTurn]) -> str:
    """For `_IN_RANGE`. A join with `turns` would read their wide rows again."""
    return json.dumps({turn.first_row: turn.first_row + turn.outline.row_count for turn in turns})
