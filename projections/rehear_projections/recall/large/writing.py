"""Adds decided turns to a large space's records, in the caller's transaction."""

import math
import sqlite3
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import dropwhile
from operator import itemgetter

import numpy as np

from rehear_projections.recall.entries import Entry, Indexed, indexed
from rehear_projections.recall.exact_search import quantized
from rehear_projections.recall.fates import WATCHED_TURNS, Fates, Table, withdraws
from rehear_projections.recall.index import NO_TURN, pins
from rehear_projections.recall.keywords import Keywords, ScannedKeywords, as_indexed
from rehear_projections.recall.large.records import (
    BY_POSITION,
    Mention,
    Records,
    StoredTurn,
    Totals,
    packed_texts,
    terms_of,
    vector_type,
    vectors_of,
)
from rehear_projections.recall.large.search_table import Columns, SearchTable
from rehear_projections.recall.outlines import (
    MEASURES,
    PASSAGE,
    measured,
    outline,
    session_of,
    weight_of,
)
from rehear_streams.domain.chains import START
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.events import Origin
from rehear_streams.domain.log_entries import Settled
from rehear_streams.domain.memories import History
from rehear_streams.domain.vectors import unpack
from rehear_streams.runtime.store import compression

_TURNS_AT_ONCE = 2000
_MOST_PAIRED = 8
"""Among more terms than this, asking the index for each pair costs more than it saves."""


def add(
    db: sqlite3.Connection, batch: Sequence[Settled], search: SearchTable, fates: Fates | None
) -> Fates:
    """`fates` is what the call for the previous batch returned, if this process made it."""
    before = Records(db)
    turns = [indexed(settled.extracted, settled.decided) for settled in batch]
    for settled, (decided, _, _) in zip(batch, turns, strict=True):
        record = decided.position, *settled.checkpoint, compression.packed(settled.decisions_json)
        db.execute("INSERT INTO records VALUES (?, ?, ?, ?)", record)
        _add_memories(db, decided)
    dimensions = batch[0].extracted.embedder.dimensions
    _add_turns(db, before, [turn for turn in turns if turn.entries], dimensions)
    records = Records(db)
    added = range(before.totals.turns, before.totals.turns + sum(bool(t.entries) for t in turns))
    records.totals = _count(db, records, records.turns(added), dimensions)

    to_tie = [turn.decided for turn in turns]
    if fates is None:
        fates, to_tie = Fates(), [*_still_watched(before), *to_tie]
    table = _OnDisk(db, records, search)
    query = "SELECT position, first_row FROM turns WHERE number >= ? ORDER BY number"
    starts = records.rows(query, before.totals.turns - WATCHED_TURNS - 1)
    for decided in to_tie:
        table.position = decided.position
        later = bisect_right(starts, decided.position, key=itemgetter(0))
        fates.tie(table, decided, starts[later][1] if later < len(starts) else records.totals.rows)
    return fates


def copy_before(db: sqlite3.Connection, position: int) -> None:
    """Fill an empty database from the one attached as `old`."""
    for table in BY_POSITION:
        db.execute(f"INSERT INTO {table} SELECT * FROM old.{table} WHERE position < ?", (position,))
    [dimensions] = db.execute("SELECT length(vector_sum) / 8 FROM old.totals").fetchone()
    [turns] = db.execute("SELECT count(*) FROM turns").fetchone()
    for start in range(0, turns, _TURNS_AT_ONCE):
        records = Records(db)
        _count(db, records, records.turns(range(turns)[start:][:_TURNS_AT_ONCE]), dimensions)


def _add_memories(db: sqlite3.Connection, decided: Decided) -> None:
    mentions: dict[str, Mention] = defaultdict(lambda: Mention.REFERS)
    for decision in decided.decisions:
        if (memory_id := decision.memory_id) and (claim := decision.claim):
            founded = memory_id, claim.key, decided.position, *weight_of(claim)
            db.execute("INSERT OR IGNORE INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?)", founded)
            mentions[memory_id] |= Mention.MAY_END if claim.expires else Mention.REFERS
        if memory_id and pins(decision):
            mentions[memory_id] |= Mention.PINS
        for change in decision.changes:
            mentions[change.memory_id] |= Mention.MAY_END
        marked = (mark.memory_id for mark in decision.marks)
        for other in (*decision.conflicts_with, *decision.doubts, *marked):
            mentions[other] |= Mention.REFERS
    rows = ((memory_id, decided.position, how.value) for memory_id, how in mentions.items())
    db.executemany("INSERT INTO mentions VALUES (?, ?, ?)", rows)


def _add_turns(
    db: sqlite3.Connection, records: Records, turns: Sequence[Indexed], dimensions: int
) -> None:
    last_row = records.last_rows({t for turn in turns for e in turn.entries for t in _forms(e)})
    weights = records.weights(e.memory_id for turn in turns for e in turn.entries if e.memory_id)
    row = records.totals.rows
    for number, turn in enumerate(turns, records.totals.turns):
        decided, entries, origin = turn.decided, turn.entries, turn.decided.origin
        session, in_session = session_of(origin), "FROM turns WHERE session = ? ORDER BY number"
        [before] = records.values(f"SELECT number {in_session} DESC LIMIT 1", session) or [NO_TURN]
        [opened] = records.values(f"SELECT first_row {in_session} LIMIT 1", session) or [row]
        lines, measures = [], []
        for own, entry in enumerate(entries, row):
            terms, weight = _forms(entry), PASSAGE
            if entry.memory_id:
                weight, tie = weights[entry.memory_id], (own, entry.memory_id, decided.position)
                db.execute("INSERT INTO ties VALUES (?, ?, ?)", tie)
            news = sum(last_row.get(term, -1) < opened for term in set(terms))
            measures.append(measured(entry, entry.terms.split(), news, weight))
            lines.append(" ".join(terms))
            last_row |= dict.fromkeys(terms, own)
        floats = unpack(b"".join(entry.vector or b"" for entry in entries)).reshape(-1, dimensions)
        vectors = np.empty(len(floats), vector_type(dimensions))
        vectors["whole"], vectors["scale"] = quantized(floats)
        stored = StoredTurn(
            outline(turn, number, before),
            decided.position,
            row,
            np.array(measures, MEASURES).tobytes(),
            "\n".join(lines),
            packed_texts(origin, entries),
            vectors.tobytes(),
        )
        values = *stored.outline, *stored[1:]
        db.execute(f"INSERT INTO turns VALUES ({', '.join('?' * len(values))})", values)
        labels = {"source": origin.source, "user": origin.role == "user" and origin.speaker}
        db.executemany(
            "INSERT OR IGNORE INTO labels VALUES (?, ?, ?)",
            ((kind, name, decided.position) for kind, name in labels.items() if name),
        )
        row += len(entries)


def _count(
    db: sqlite3.Connection, records: Records, turns: Sequence[StoredTurn], dimensions: int
) -> Totals:
    """Add the turns to the space's totals and to the counts of their terms."""
    totals, holding, last_row, length = records.totals, Counter[str](), dict[str, int](), 0
    for turn in turns:
        by_row = [terms.split() for terms in terms_of([turn])]
        holding.update({term for terms in by_row for term in terms})
        for row, terms in zip(turn.rows, by_row, strict=True):
            last_row |= dict.fromkeys(terms, row)
            length += len(terms)
    db.executemany(
        "INSERT INTO terms VALUES (?1, ?2, ?3)"
        " ON CONFLICT DO UPDATE SET turns = turns + ?2, last_row = ?3",
        ((term, count, last_row[term]) for term, count in holding.items()),
    )
    packed = vectors_of(turns, dimensions)
    added = packed["scale"].astype(np.float64) @ packed["whole"]
    totals = Totals(
        totals.turns + len(turns),
        totals.rows + sum(len(turn.rows) for turn in turns),
        totals.terms + length,
        max([totals.latest, *(turn.outline.at for turn in turns)]),
        totals.vectors + len(packed),
        (added + np.frombuffer(totals.vector_sum) if totals.vector_sum else added).tobytes(),
    )
    db.execute(f"UPDATE totals SET ({', '.join(Totals._fields)}) = (?, ?, ?, ?, ?, ?)", totals)
    return totals


def _forms(entry: Entry) -> list[str]:
    return as_indexed(entry.terms.split())


def _still_watched(records: Records) -> list[Decided]:
    """The records from the first withdrawal that new turns may still echo. Tying twice is safe."""
    query = "SELECT position FROM turns WHERE number = ?"
    [first] = records.values(query, records.totals.turns - WATCHED_TURNS - 1) or [START]
    recent = records.decided(first, records.position)
    return list(dropwhile(lambda decided: not withdraws(decided), recent))


class _OnDisk(Table):
    """The space as `Fates` sees it. Each tie is stored with the position that made it."""

    def __init__(self, db: sqlite3.Connection, records: Records, search: SearchTable) -> None:
        self.position, self.states = START, self
        self._db, self._records, self._search = db, records, search
        self._searchable = search.refresh()
        self._turn_of: dict[int, int] = {}

    def tie(self, memory_id: str, rows: Iterable[int]) -> None:
        ties = ((row, memory_id, self.position) for row in rows)
        self._db.executemany("INSERT OR IGNORE INTO ties VALUES (?, ?, ?)", ties)

    def tie_late(self, memory_id: str, rows: list[int]) -> None:
        self.tie(memory_id, rows)

    def withhold(self, rows: Iterable[int]) -> None:
        self._set_hidden(rows, hidden=True)

    def release(self, rows: Iterable[int]) -> None:
        self._set_hidden(rows, hidden=False)

    def memory(self, memory_id: str) -> History:
        return self._records.by_id[memory_id]

    def entry(self, row: int) -> Entry:
        turn = self._turn(row)
        return self._records.entries(turn)[row - turn.first_row]

    def origin(self, row: int) -> Origin:
        return self._records.origin(self._turn(row))

    def rows_of(self, turn_id: str) -> range:
        return self._rows(self._records.turns_named([turn_id]))

    def rows_after(self, row: int) -> range:
        return self._rows(self._records.turns_after([self._turn(row).outline.number]))

    def sharing(
        self, terms: Collection[str], least: float, also: Collection[int]
    ) -> dict[int, set[str]]:
        forms = dict(zip(terms, as_indexed(list(terms)), strict=True))

        def among(held: Collection[str]) -> set[str]:
            return {term for term, form in forms.items() if form in held}

        shared = self._unsearchable.sharing(terms, least)
        found = self._candidates(list(forms.values()), max(math.ceil(least), 1))
        for row, turn, held in zip(*(column.tolist() for column in found.values()), strict=True):
            if len(common := among(held.split())) >= least:
                shared[row], self._turn_of[row] = common, turn
        return shared | {row: own for row in also if (own := among(self._terms(row)))}

    def _terms(self, row: int) -> list[str]:
        turn = self._turn(row)
        return terms_of([turn])[row - turn.first_row].split()

    def _candidates(self, terms: list[str], least: int) -> Columns:
        """A row that lacks at most n of the terms has two of the n + 2 rarest, or one of n + 1."""
        counts = self._records.term_counts(terms)
        rarest, lacking = sorted(terms, key=lambda t: counts.get(t, 0)), len(terms) - least
        two = least > 1 and lacking + 2 <= _MOST_PAIRED
        return self._search.holding(rarest[: lacking + 1 + two], two=two) if terms else {}

    @cached_property
    def _unsearchable(self) -> Keywords:
        """The terms of the rows that the search table does not have yet."""
        turns = self._records.turns(self._records.turns_from(self._searchable))
        rows = [row for turn in turns for row in self._rows([turn.outline.number])]
        return ScannedKeywords(zip(rows, terms_of(turns), strict=True))

    def _turn(self, row: int) -> StoredTurn:
        """Of a row that another method has named."""
        return self._records.turns([self._turn_of[row]])[0]

    def _rows(self, numbers: list[int]) -> range:
        """Of one turn, or of none."""
        for turn in self._records.turns(numbers):
            self._turn_of |= dict.fromkeys(turn.rows, turn.outline.number)
            return turn.rows
        return range(0)

    def _set_hidden(self, rows: Iterable[int], *, hidden: bool) -> None:
        marks = ((row, self.position, hidden) for row in rows)
        self._db.executemany("INSERT OR REPLACE INTO withheld VALUES (?, ?, ?)", marks)
