"""Applies retractions and erasures to the SQLite tables of a log.

Either one rewinds its space: the decisions from the first turn that it names are dropped, in every
generation, and made again without that turn. Each decision names the last revision that its
writer knew (its epoch), so one that was in flight meanwhile is refused.
"""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from rehear_streams.domain.candidates import Extracted
from rehear_streams.domain.chains import START
from rehear_streams.domain.events import Event, HistoryRevised, Origin, TurnErased
from rehear_streams.domain.log_entries import Revision
from rehear_streams.runtime.store.compression import packed, unpacked
from rehear_streams.runtime.store.database import Database
from rehear_streams.runtime.store.schema import ERASED_HINT
from rehear_streams.runtime.store.snapshots import Snapshots

SCHEMA = """
CREATE TABLE revisions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, space TEXT NOT NULL, id TEXT NOT NULL,
    position INTEGER NOT NULL, since INTEGER NOT NULL, last_decision INTEGER NOT NULL,
    last_brief INTEGER NOT NULL, erases INTEGER NOT NULL, purged INTEGER NOT NULL DEFAULT 0);
CREATE INDEX revisions_by_space ON revisions (space, position);
CREATE INDEX revisions_that_erase ON revisions (purged, number) WHERE erases;
CREATE TABLE voids (
    space TEXT NOT NULL, turn_id TEXT NOT NULL, erased_by TEXT,
    PRIMARY KEY (space, turn_id)) WITHOUT ROWID;
"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_BRIEF_IDS = "SELECT json_extract(body, '$.id') FROM briefs WHERE space = ?"
_TURN_ID = "json_extract(unpacked(body), '$.event.origin.id')"
_LEANS_ON = f"""instr(unpacked(body), '"leans_on":["') AND EXISTS (
    SELECT 1 FROM json_each(unpacked(body), '$.claims') claim,
        json_each(claim.value, '$.leans_on') turn WHERE turn.value {_AMONG})"""
_CITES = f"EXISTS (SELECT 1 FROM json_each(briefs.body, '$.turn_ids') WHERE value {_AMONG})"
_TEXTS = f"SELECT json_extract(body, '$.text') AS text FROM events WHERE space = ? AND id {_AMONG}"
_ASKED = f"SELECT seq, json_extract(body, '$.query'), {_CITES} FROM briefs WHERE space = ?"


class Revisions:
    def __init__(self, db: Database, snapshots: Snapshots) -> None:
        self._db, self._snapshots = db, snapshots

    def epoch(self, space: str) -> int:
        query = "SELECT coalesce(max(position), ?) FROM revisions WHERE space = ?"
        return int(self._db.rows(query, (START, space))[0][0])

    def after(self, number: int) -> list[Revision]:
        return self._select("number > ?", number)

    def of_space(self, space: str) -> list[Revision]:
        return self._select("space = ?", space)

    def last_erasure(self) -> int:
        return int(
            self._db.rows("SELECT coalesce(max(number), 0) FROM revisions WHERE erases")[0][0]
        )

    def events(self, space: str) -> list[HistoryRevised]:
        query = """SELECT body FROM revisions CROSS JOIN events USING (space, position)
            WHERE space = ? ORDER BY position"""
        rows = self._db.rows(query, (space,))
        return [HistoryRevised.model_validate_json(body) for (body,) in rows]

    def erasure_of(self, space: str, turn_id: str) -> str | None:
        query = "SELECT erased_by FROM voids WHERE space = ? AND turn_id = ?"
        return next((by for (by,) in self._db.rows(query, (space, turn_id))), None)

    def briefs_citing(self, space: str, turn_ids: Collection[str]) -> list[str]:
        query = f"{_BRIEF_IDS} AND {_CITES} ORDER BY seq"
        return [brief for (brief,) in self._db.rows(query, (space, _listed(turn_ids)))]

    def briefs_quoting(self, space: str, turn_ids: Collection[str]) -> list[int]:
        return _briefs_quoting(self._db.rows, space, turn_ids)

    def texts(self, space: str, turn_ids: Collection[str]) -> list[str]:
        return [text for (text,) in self._db.rows(_TEXTS, (space, _listed(turn_ids))) if text]

    def brief_ids(self, space: str) -> list[str]:
        return [brief for (brief,) in self._db.rows(_BRIEF_IDS, (space,))]

    def unpurged(self) -> int:
        query = "SELECT coalesce(max(number), 0) FROM revisions WHERE erases AND purged = 0"
        return int(self._db.rows(query)[0][0])

    def purge(self, up_to: int) -> None:
        query = "SELECT DISTINCT space FROM revisions WHERE erases AND purged = 0"
        self._snapshots.purge(space for (space,) in self._db.rows(query))
        self._db.truncate_wal()
        with self._db.transaction() as db:
            db.execute("UPDATE revisions SET purged = 1 WHERE erases AND number <= ?", (up_to,))

    def residue(self, erasure: Revision) -> int:
        space = erasure.space
        query = "SELECT turn_id FROM voids WHERE space = ? AND erased_by = ?"
        ids = _listed([turn_id for (turn_id,) in self._db.rows(query, (space, erasure.id))])
        whole = erasure.position if erasure.since == START else START
        checks = [
            (f"events WHERE space = ? AND id {_AMONG} AND type <> 'turn_erased'", (space, ids)),
            ("events WHERE space = ? AND position < ?", (space, whole)),
            ("candidates WHERE space = ? AND position < ?", (space, whole)),
            (
                f"candidates WHERE space = ? AND ({_TURN_ID} {_AMONG}"
                " AND json_extract(unpacked(body), '$.event.type') <> 'turn_erased'"
                f" OR {_LEANS_ON})",
                (space, ids, ids),
            ),
            (
                "decisions WHERE space = ? AND position >= ?"
                " AND json_extract(unpacked(body), '$.epoch') < ?",
                (space, erasure.since, erasure.position),
            ),
            (f"briefs WHERE space = ? AND {_CITES}", (space, ids)),
            ("revisions WHERE number = ? AND NOT purged", (erasure.number,)),
        ]
        counts = (self._db.rows(f"SELECT count(*) FROM {rows}", p)[0][0] for rows, p in checks)
        return len(self._snapshots.older_than(space, erasure.position)) + sum(counts)

    def _select(self, where: str, parameter: object) -> list[Revision]:
        query = f"SELECT {', '.join(Revision._fields)} FROM revisions WHERE {where} ORDER BY number"
        return [Revision(*row) for row in self._db.rows(query, (parameter,))]


def revise(db: sqlite3.Connection, event: HistoryRevised, position: int) -> None:
    """Apply a revision. Call it in the transaction that adds the event, so both are atomic."""
    space = event.space
    if event.everything:
        since = START
        _erase_space(db, space, position)
    else:
        # One by one, since `json_each` cuts an id of format 1 short at a NUL.
        query = "SELECT position FROM events INDEXED BY events_by_id WHERE space = ? AND id = ?"
        named = (db.execute(query, (space, turn_id)) for turn_id in event.turn_ids)
        since = min((at for rows in named for (at,) in rows), default=position)
        db.executemany(
            "INSERT OR IGNORE INTO voids VALUES (?, ?, NULL)",
            ((space, turn_id) for turn_id in event.retracted),
        )
        if event.erased:
            since = min([since, *_leaning_on_unseen(db, space, event.erased)])
            _erase_turns(db, event, since)
    last = dict(db.execute("SELECT name, seq FROM sqlite_sequence"))
    reached = last.get("decisions", 0), last.get("briefs", 0)
    db.execute(
        "INSERT INTO revisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0)",
        (space, event.origin.id, position, since, *reached, event.erases),
    )
    db.execute("DELETE FROM decisions WHERE space = ? AND position >= ?", (space, since))
    db.execute("DELETE FROM failures WHERE space = ?", (space,))
    db.execute(
        """UPDATE heads SET position = coalesce((
               SELECT max(position) FROM decisions d
               WHERE (d.generation, d.space) = (heads.generation, heads.space)), ?)
           WHERE stream = 'decisions' AND space = ?""",
        (START, space),
    )


def restore_marker(
    db: sqlite3.Connection, marker: Event, positions: Sequence[tuple[int, str | None]]
) -> None:
    """Insert an erased turn's marker into a mirror that was built after the turn was removed.

    Such a copy may have taken a repeat of the turn for the turn, and did not know how far back
    the erasure reached. `positions` has each position of the id, and its kind of repeat.
    """
    turn = (marker.space, marker.origin.id)
    erasure = """space = ?1 AND id =
        (SELECT erased_by FROM voids WHERE space = ?1 AND turn_id = ?2)"""
    query = "SELECT position, type FROM events INDEXED BY events_by_id WHERE space = ? AND id = ?"
    held = sorted(db.execute(query, turn))
    if held == [(position, "turn_erased") for position, _ in positions]:
        return
    db.execute("DELETE FROM events INDEXED BY events_by_id WHERE space = ? AND id = ?", turn)
    db.executemany(
        "INSERT INTO events (position, space, id, type, digest, repeat, body)"
        " VALUES (?, ?, ?, 'turn_erased', x'', ?, ?)",
        ((position, *turn, repeat, marker.model_dump_json()) for position, repeat in positions),
    )
    db.execute(
        f"UPDATE revisions SET since = min(since, ?3), purged = purged AND ?4 WHERE {erasure}",
        (*turn, positions[0][0], all(kind == "turn_erased" for _, kind in held)),
    )
    db.execute(
        "UPDATE heads SET position = (SELECT max(position) FROM events WHERE space = ?1)"
        " WHERE stream = 'events' AND generation = 0 AND space = ?1",
        turn[:1],
    )


def is_stale(db: sqlite3.Connection, space: str, position: int, epoch: int) -> bool:
    """Whether a revision unknown to this decision's writer has since rewound past it."""
    query = "SELECT 1 FROM revisions WHERE space = ? AND position > ? AND since <= ?"
    return db.execute(query, (space, epoch, position)).fetchone() is not None


def erased_among(db: sqlite3.Connection, space: str, turn_ids: Collection[str]) -> set[str]:
    query = f"SELECT turn_id FROM voids WHERE space = ? AND erased_by NOTNULL AND turn_id {_AMONG}"
    return {turn_id for (turn_id,) in db.execute(query, (space, _listed(turn_ids)))}


def leaning_on(db: sqlite3.Connection, space: str, turn_ids: Collection[str]) -> list[int]:
    """The positions of the candidates that quote one of these turns."""
    if not turn_ids:
        return []
    query = f"SELECT position FROM candidates WHERE space = ? AND {_LEANS_ON}"
    return [position for (position,) in db.execute(query, (space, _listed(turn_ids)))]


def scrubbed(db: sqlite3.Connection, record: Extracted) -> Extracted | None:
    """The record without what erased turns put into it; None if its event is gone altogether."""
    query = "SELECT type, body FROM events WHERE space = ? AND position = ?"
    if not (event := db.execute(query, (record.space, record.position)).fetchone()):
        return None
    if event[0] == "turn_erased":
        return Extracted(
            **record.model_dump(include={"space", "generation", "position", "previous"}),
            event=TurnErased.model_validate_json(event[1]),
            extractor=record.extractor,
            embedder=record.embedder,
        )
    leaned_on = [turn_id for claim in record.claims for turn_id in claim.leans_on]
    if not (leaned_on and (erased := erased_among(db, record.space, leaned_on))):
        return record
    claims = tuple(claim for claim in record.claims if erased.isdisjoint(claim.leans_on))
    used = {span.vector for span in (*claims, *record.passages)}
    vectors = tuple(vector if n in used else b"" for n, vector in enumerate(record.vectors))
    kept = {claim.start for claim in claims}
    judgements = tuple(each for each in record.judgements if each.start in kept)
    return record.model_copy(
        update={"claims": claims, "vectors": vectors, "judgements": judgements}
    )


def _briefs_quoting(
    rows: Callable[[str, Sequence[str]], Iterable[Any]], space: str, turn_ids: Collection[str]
) -> list[int]:
    """Those that showed the turns, and those that asked them: a prompt is often a query too."""
    # Late, so that a process that only records does not load the stemmer.
    from rehear_streams.stages.echoes import Quotations

    ids = _listed(turn_ids)
    erased = Quotations(text for (text,) in rows(_TEXTS, (space, ids)) if text)
    briefs = rows(_ASKED, (ids, space))
    return [seq for seq, query, cites in briefs if cites or (query and erased.are_in(query))]


def _erase_space(db: sqlite3.Connection, space: str, position: int) -> None:
    for table in ("events", "candidates"):
        db.execute(f"DELETE FROM {table} WHERE space = ? AND position < ?", (space, position))
    for table in ("briefs", "voids"):
        db.execute(f"DELETE FROM {table} WHERE space = ?", (space,))
    db.execute("DELETE FROM heads WHERE stream = 'candidates' AND space = ?", (space,))


def _leaning_on_unseen(db: sqlite3.Connection, space: str, turn_ids: Collection[str]) -> list[int]:
    """The positions of the candidates that quote one of these turns which this copy never read.

    Kafka may compact a turn away before the records that quote it, which must be scrubbed too.
    """
    query = f"SELECT id FROM events WHERE space = ? AND id {_AMONG}"
    seen = {turn_id for (turn_id,) in db.execute(query, (space, _listed(turn_ids)))}
    return leaning_on(db, space, set(turn_ids) - seen)


def _erase_turns(db: sqlite3.Connection, event: HistoryRevised, since: int) -> None:
    space, ids = event.space, _listed(event.erased)
    quoting = _briefs_quoting(db.execute, space, event.erased)
    db.execute(f"DELETE FROM briefs WHERE seq {_AMONG}", (json.dumps(quoting),))
    for turn_id in event.erased:
        origin = Origin(id=turn_id, at=event.origin.at, recorded_at=event.origin.recorded_at)
        db.execute(
            "UPDATE events INDEXED BY events_by_id"
            " SET type = 'turn_erased', session = NULL, digest = x'', body = ?,"
            f" session_hint = {ERASED_HINT}, digest_hint = {ERASED_HINT}"
            " WHERE space = ? AND id = ?",
            (TurnErased(space=space, origin=origin).model_dump_json(), space, turn_id),
        )
        db.execute(
            "INSERT INTO voids VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET erased_by = coalesce(erased_by, ?3)",
            (space, turn_id, event.origin.id),
        )
    touched = db.execute(
        f"""SELECT seq FROM candidates WHERE space = ? AND position >= ?
            AND (instr(unpacked(body), '"leans_on":["') OR {_TURN_ID} {_AMONG})""",
        (space, since, ids),
    )
    for (seq,) in touched.fetchall():
        [body] = db.execute("SELECT body FROM candidates WHERE seq = ?", (seq,)).fetchone()
        record = Extracted.model_validate_json(unpacked(body))
        if (clean := scrubbed(db, record)) and clean is not record:
            row = (packed(clean.model_dump_json()), seq)
            db.execute("UPDATE candidates SET body = ? WHERE seq = ?", row)


def _listed(ids: Collection[str]) -> str:
    return json.dumps(list(ids))
