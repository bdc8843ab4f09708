"""The embedded log: the streams `events`, `candidates`, `decisions` and `briefs` in one file."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from rehear_streams.derived import START, Decided, EmbedderId, Extracted, Link, Repeat
from rehear_streams.errors import ModelError
from rehear_streams.events import EVENT, BriefServed, Event, TurnRecorded
from rehear_streams.failure import Failure as Failure
from rehear_streams.logs.database import Database
from rehear_streams.stages.extract import TURNS_BEFORE, Logged

Stream = Literal["events", "candidates", "decisions"]
Projected = Literal["decisions", "briefs"]

_NO_GENERATION = 0

_DERIVED = """(
    seq INTEGER PRIMARY KEY AUTOINCREMENT, stamp INTEGER NOT NULL DEFAULT (random()),
    generation INTEGER NOT NULL, space TEXT NOT NULL, position INTEGER NOT NULL,
    body TEXT NOT NULL, UNIQUE (generation, space, position))"""
SCHEMA = f"""
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER NOT NULL, space TEXT NOT NULL,
    id TEXT NOT NULL, type TEXT NOT NULL, session TEXT, digest BLOB NOT NULL, repeat TEXT,
    body TEXT NOT NULL);
CREATE UNIQUE INDEX events_by_space ON events (space, position);
CREATE INDEX events_by_id ON events (space, id, digest);
CREATE INDEX events_by_session ON events (space, session, position)
    WHERE repeat IS NULL AND type = 'turn_recorded';
CREATE TABLE candidates {_DERIVED};
CREATE TABLE decisions {_DERIVED};
CREATE TABLE briefs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, stamp INTEGER NOT NULL DEFAULT (random()),
    space TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE heads (
    stream TEXT NOT NULL, generation INTEGER NOT NULL, space TEXT NOT NULL,
    position INTEGER NOT NULL, PRIMARY KEY (stream, generation, space)) WITHOUT ROWID;
CREATE TABLE failures (
    space TEXT PRIMARY KEY, position INTEGER NOT NULL, turn_id TEXT NOT NULL, stage TEXT NOT NULL,
    error TEXT NOT NULL, at TEXT NOT NULL, attempts INTEGER NOT NULL);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""


class Checkpoint(NamedTuple):
    """How far a projection has read. The random stamp tells this log from a restored copy."""

    seq: int = 0
    stamp: int = 0


class Settled(NamedTuple):
    """An event that has been through both stages."""

    checkpoint: Checkpoint
    extracted: Extracted
    decided: Decided


class SqliteLog:
    def __init__(self, path: Path) -> None:
        self._db = Database(path, SCHEMA, "embedded log")

    def close(self) -> None:
        self._db.close()

    def append(self, events: Iterable[Event]) -> list[Repeat | None]:
        """Durable on return. An exact repeat is dropped; one with other text is kept, marked."""
        with self._db.transaction() as db:
            last = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'").fetchone()
            position = last[0] + 1 if last else 1
            repeats = []
            for event in events:
                held_at, repeat = add_event(db, event, position, seq=position)
                repeats.append(repeat)
                position += held_at == position
        return repeats

    def append_derived(self, stream: Stream, records: Iterable[Link]) -> None:
        """Keep each record that is its space's next link, so a redelivery has no effect."""
        with self._db.transaction() as db:
            for record in records:
                chain = (record.generation, record.space)
                head = db.execute(_HEAD, (stream, *chain)).fetchone()
                if record.previous == (head[0] if head else START):
                    add_link(db, stream, *chain, record.position, record.model_dump_json())

    def append_briefs(self, briefs: Iterable[BriefServed]) -> None:
        with self._db.transaction() as db:
            for brief in briefs:
                add_brief(db, brief)

    def end(self) -> int:
        """How far this file's events go, in all spaces. Embedded, it is the last position."""
        return int(self._db.rows("SELECT coalesce(max(seq), 0) FROM events")[0][0])

    def has(self, event: Event) -> bool:
        """Whether appending it would be an exact repeat."""
        query = "SELECT 1 FROM events WHERE space = ? AND id = ? AND digest = ?"
        return bool(self._db.rows(query, (event.space, event.origin.id, _digest(event))))

    def head(self, stream: Stream, space: str, generation: int = _NO_GENERATION) -> int:
        rows = self._db.rows(_HEAD, (stream, generation, space))
        return int(rows[0][0]) if rows else START

    def pending(self, generation: int, until: int, stream: Stream = "decisions") -> dict[str, int]:
        """For each space that is behind, how many events up to an `end()` the stream lacks."""
        rows = self._db.rows(
            """SELECT recorded.space, (
                   SELECT count(*) FROM events WHERE space = recorded.space
                   AND position > coalesce(done.position, ?) AND seq <= ?)
               FROM heads recorded LEFT JOIN heads done
                   ON (done.stream, done.generation, done.space) = (?, ?, recorded.space)
               WHERE recorded.stream = 'events' AND recorded.position IS NOT done.position""",
            (START, until, stream, generation),
        )
        return {space: count for space, count in rows if count}

    def events(self, space: str, after: int, limit: int) -> Iterator[Logged]:
        rows = self._db.batch(
            "SELECT position, repeat, body FROM events"
            " WHERE space = ? AND position > ? ORDER BY position LIMIT ?",
            (space, after, limit),
        )
        previous = after
        for position, repeat, body in rows:
            event = EVENT.validate_json(body)
            yield Logged(event, position, previous, repeat, self._before(event, position))
            previous = position

    def candidates(self, space: str, generation: int, after: int, limit: int) -> list[Extracted]:
        rows = self._db.batch(
            "SELECT body FROM candidates"
            " WHERE generation = ? AND space = ? AND position > ? ORDER BY position LIMIT ?",
            (generation, space, after, limit),
        )
        return [Extracted.model_validate_json(body) for (body,) in rows]

    def settled_in(self, space: str, generation: int, after: int, limit: int) -> list[Settled]:
        """A space's decided records past a position."""
        where = "d.generation = ? AND d.space = ? AND d.position > ? ORDER BY d.position"
        return self._settled(where, (generation, space, after, limit))

    def first_settled(self, space: str, turn_id: str, generation: int) -> Settled:
        """What became of the turn that holds this id. It must have been decided."""
        where = """d.generation = ? AND d.space = ? AND d.position =
            (SELECT position FROM events INDEXED BY events_by_id
             WHERE space = ? AND id = ? AND repeat IS NULL)"""
        return self._settled(where, (generation, space, space, turn_id, 1))[0]

    def settled(self, generation: int, after: Checkpoint, limit: int) -> list[Settled]:
        """All spaces' decided records past a checkpoint, in the order that they were written."""
        where = "+d.generation = ? AND d.seq > ? ORDER BY d.seq"
        return self._settled(where, (generation, after.seq, limit))

    def briefs(self, after: Checkpoint, limit: int) -> list[tuple[Checkpoint, BriefServed]]:
        rows = self._db.batch(
            "SELECT seq, stamp, body FROM briefs WHERE seq > ? ORDER BY seq LIMIT ?",
            (after.seq, limit),
        )
        return [(Checkpoint(*row[:2]), BriefServed.model_validate_json(row[2])) for row in rows]

    def holds(self, stream: Projected, checkpoint: Checkpoint) -> bool:
        query = f"SELECT 1 FROM {stream} WHERE seq = ? AND stamp = ?"
        return checkpoint == Checkpoint() or bool(self._db.rows(query, checkpoint))

    def last(self, stream: Projected) -> int:
        return int(self._db.rows(f"SELECT coalesce(max(seq), 0) FROM {stream}")[0][0])

    def count_after(self, stream: Projected, seq: int) -> int:
        return int(self._db.rows(f"SELECT count(*) FROM {stream} WHERE seq > ?", (seq,))[0][0])

    def turn_counts(self) -> list[tuple[str, int, int]]:
        """Each space, with its turns and its conflicts."""
        return self._db.rows(
            "SELECT space, count(*) FILTER (WHERE repeat IS NULL),"
            " count(*) FILTER (WHERE repeat = 'conflict')"
            " FROM events WHERE type = 'turn_recorded' GROUP BY space"
        )

    def note(self, name: str, value: str) -> str:
        """A fact about the whole log. The first value given for a name stays, and is returned."""
        query = "SELECT value FROM notes WHERE name = ?"
        if not self._db.rows(query, (name,)):
            self._offer_note(name, value)
        return str(self._db.rows(query, (name,))[0][0])

    def insist_on(self, embedder: EmbedderId) -> None:
        """Vectors of two models cannot be compared, so a log keeps to the first that it met."""
        kept = EmbedderId.model_validate_json(self.note("embedder", embedder.model_dump_json()))
        if kept.fingerprint != embedder.fingerprint:
            raise ModelError(
                f"this log's vectors were made by {kept.name}, and {embedder.name} has other "
                "weights; use the first model, or a new folder or topic prefix"
            )

    def embedder(self) -> EmbedderId | None:
        rows = self._db.rows("SELECT value FROM notes WHERE name = 'embedder'")
        return EmbedderId.model_validate_json(rows[0][0]) if rows else None

    def record_failure(self, failure: Failure, position: int) -> None:
        with self._db.transaction() as db:
            add_failure(db, self._counted(failure, position), position)

    def failures(self, generation: int, space: str | None = None) -> list[Failure]:
        """The failures that have not been overcome since, in one space or in all."""
        rows = self._db.rows(
            f"""SELECT {", ".join(Failure.model_fields)} FROM failures f
                WHERE {"f.space = ?2" if space else "?2 IS NULL"} AND NOT EXISTS (
                    SELECT 1 FROM decisions
                    WHERE generation = ?1 AND space = f.space AND position = f.position)
                AND NOT (stage = 'extract' AND EXISTS (
                    SELECT 1 FROM candidates
                    WHERE generation = ?1 AND space = f.space AND position = f.position))""",
            (generation, space),
        )
        return [Failure.parse(dict(zip(Failure.model_fields, row, strict=True))) for row in rows]

    def _offer_note(self, name: str, value: str) -> None:
        with self._db.transaction() as db:
            add_note(db, name, value)

    def _counted(self, failure: Failure, position: int) -> Failure:
        query = "SELECT attempts FROM failures WHERE space = ? AND position = ?"
        earlier = self._db.rows(query, (failure.space, position))
        return failure.model_copy(update={"attempts": earlier[0][0] + 1 if earlier else 1})

    def _before(self, event: Event, position: int) -> list[TurnRecorded]:
        rows = self._db.rows(
            "SELECT body FROM events WHERE space = ? AND session IS ? AND position < ?"
            " AND repeat IS NULL AND type = 'turn_recorded' ORDER BY position DESC LIMIT ?",
            (event.space, event.origin.session, position, TURNS_BEFORE),
        )
        return [TurnRecorded.model_validate_json(body) for (body,) in reversed(rows)]

    def _settled(self, where: str, parameters: Sequence[object]) -> list[Settled]:
        rows = self._db.batch(
            "SELECT d.seq, d.stamp, c.body, d.body FROM decisions d"
            f" CROSS JOIN candidates c USING (generation, space, position) WHERE {where} LIMIT ?",
            parameters,
        )
        return [
            Settled(
                Checkpoint(seq, stamp),
                Extracted.model_validate_json(extracted),
                Decided.model_validate_json(decided),
            )
            for seq, stamp, extracted, decided in rows
        ]


_HEAD = "SELECT position FROM heads WHERE stream = ? AND generation = ? AND space = ?"


def add_event(
    db: sqlite3.Connection, event: Event, position: int, seq: int | None = None
) -> tuple[int, Repeat | None]:
    """Where the event stands (earlier, for an exact repeat), and whether its id was taken."""
    turn = (event.space, event.origin.id)
    digest = _digest(event)
    same_id = (
        "SELECT position, repeat FROM events INDEXED BY events_by_id WHERE space = ? AND id = ?"
    )
    repeat: Repeat | None = None
    if db.execute(same_id, turn).fetchone():
        if sent := db.execute(same_id + " AND digest = ?", (*turn, digest)).fetchone():
            return sent[0], sent[1] or "duplicate"
        repeat = "conflict"
    body = event.model_dump_json()
    db.execute(
        "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (seq, position, *turn, event.type, event.origin.session, digest, repeat, body),
    )
    _move_head(db, "events", _NO_GENERATION, event.space, position)
    return position, repeat


def add_link(
    db: sqlite3.Connection, stream: Stream, generation: int, space: str, position: int, body: str
) -> None:
    db.execute(
        f"INSERT INTO {stream} (generation, space, position, body) VALUES (?, ?, ?, ?)",
        (generation, space, position, body),
    )
    _move_head(db, stream, generation, space, position)


def add_brief(db: sqlite3.Connection, brief: BriefServed) -> int:
    row = (brief.space, brief.model_dump_json())
    return db.execute("INSERT INTO briefs (space, body) VALUES (?, ?)", row).lastrowid or 0


def add_note(db: sqlite3.Connection, name: str, value: str) -> None:
    db.execute("INSERT OR IGNORE INTO notes VALUES (?, ?)", (name, value))


def add_failure(db: sqlite3.Connection, failure: Failure, position: int) -> None:
    db.execute(
        "INSERT OR REPLACE INTO failures"
        " VALUES (:space, :position, :turn_id, :stage, :error, :at, :attempts)",
        failure.model_dump(mode="json") | {"position": position},
    )


def _digest(event: Event) -> bytes:
    return hashlib.blake2b(event.text.encode(), digest_size=16).digest()


def _move_head(
    db: sqlite3.Connection, stream: Stream, generation: int, space: str, position: int
) -> None:
    db.execute(
        "INSERT OR REPLACE INTO heads VALUES (?, ?, ?, ?)", (stream, generation, space, position)
    )
