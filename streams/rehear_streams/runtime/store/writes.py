"""The log's SQLite schema, and the inserts for each record type, in the caller's transaction."""

import hashlib
import sqlite3

from rehear_streams.domain.candidates import Extracted, Repeat
from rehear_streams.domain.chains import START, Link
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.errors import NotFoundError
from rehear_streams.domain.events import BriefServed, Event, HistoryRevised
from rehear_streams.domain.failures import Failure
from rehear_streams.domain.log_entries import Stream
from rehear_streams.runtime.store import revisions
from rehear_streams.runtime.store.compression import packed
from rehear_streams.runtime.store.schema import ERASED_HINT, TEXT_TABLES, digest_hint, session_hint

NO_GENERATION = 0
RULES, BUILT, DROPPED = "generation/", "built/", "dropped/"
HEAD = "SELECT position FROM heads WHERE stream = ? AND generation = ? AND space = ?"
SOURCE = "SELECT json_extract(value, '$.candidates') FROM notes WHERE name = ?"

SCHEMA = f"""{TEXT_TABLES}
CREATE TABLE heads (
    stream TEXT NOT NULL, generation INTEGER NOT NULL, space TEXT NOT NULL,
    position INTEGER NOT NULL, PRIMARY KEY (stream, generation, space)) WITHOUT ROWID;
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
{revisions.SCHEMA}"""

_UNUSED_CANDIDATES = f"""generation NOT IN (
    SELECT coalesce(json_extract(value, '$.candidates'),
                    CAST(substr(name, {len(RULES) + 1}) AS INTEGER))
    FROM notes WHERE name GLOB '{RULES}*'
    AND replace(name, '{RULES}', '{DROPPED}') NOT IN (SELECT name FROM notes))"""


def add_event(
    db: sqlite3.Connection, event: Event, position: int, seq: int | None = None
) -> tuple[int, Repeat | None]:
    """Add an event. Returns its position (the first, if an exact repeat) and its kind of repeat.

    A later copy of an erased turn counts as an exact repeat, whatever its text.
    """
    turn = (event.space, event.origin.id)
    digest = digest_of(event)
    same_id = (
        "SELECT position, repeat FROM events INDEXED BY events_by_id WHERE space = ? AND id = ?"
    )
    repeat: Repeat | None = None
    if db.execute(same_id, turn).fetchone():
        same_text = f"{same_id} AND digest_hint IN (?, {ERASED_HINT}) AND digest IN (?, x'')"
        if sent := db.execute(same_text, (*turn, digest_hint(digest), digest)).fetchone():
            return sent[0], sent[1] or "duplicate"
        repeat = "conflict"
    body, session = event.model_dump_json(), event.origin.session
    hints = session_hint(session), digest_hint(digest)
    db.execute(
        "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (seq, position, *turn, event.type, session, digest, repeat, body, *hints),
    )
    _move_head(db, "events", NO_GENERATION, event.space, position)
    if isinstance(event, HistoryRevised) and not repeat:
        revisions.revise(db, event, position)
    return position, repeat


def add_if_next(db: sqlite3.Connection, stream: Stream, record: Link) -> None:
    """Add a record if it continues its space's chain and no revision has made it stale."""
    chain = (record.generation, record.space)
    head = db.execute(HEAD, (stream, *chain)).fetchone()
    if record.previous != (head[0] if head else START):
        return
    kept: Link | None = record
    if isinstance(record, Extracted):
        kept = revisions.scrubbed(db, record)
    elif isinstance(record, Decided):
        dropped = db.execute("SELECT 1 FROM notes WHERE name = ?", (f"{DROPPED}{chain[0]}",))
        if dropped.fetchone():
            raise NotFoundError(f"generation: {record.generation} was dropped meanwhile")
        if revisions.is_stale(db, chain[1], record.position, record.epoch):
            return
    if kept:
        add_link(db, stream, *chain, record.position, kept.model_dump_json())


def add_link(
    db: sqlite3.Connection, stream: Stream, generation: int, space: str, position: int, body: str
) -> None:
    db.execute(
        f"INSERT INTO {stream} (generation, space, position, body) VALUES (?, ?, ?, ?)",
        (generation, space, position, packed(body)),
    )
    _move_head(db, stream, generation, space, position)


def add_candidates(
    db: sqlite3.Connection, space: str, generation: int, position: int, body: str
) -> bool:
    """Fill a position in any order. False if it was filled already."""
    added = db.execute(
        "INSERT OR IGNORE INTO candidates (generation, space, position, body) VALUES (?, ?, ?, ?)",
        (generation, space, position, packed(body)),
    ).rowcount
    db.execute(
        "INSERT INTO heads VALUES ('candidates', ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET position = max(position, excluded.position)",
        (generation, space, position),
    )
    return bool(added)


def dropped(db: sqlite3.Connection, stream: str) -> set[int]:
    """The generations whose records of this stream no one needs any more."""
    every = f"""SELECT CAST(substr(name, {len(DROPPED) + 1}) AS INTEGER) AS generation
        FROM notes WHERE name GLOB '{DROPPED}*'"""
    query = (
        f"SELECT * FROM ({every}) WHERE {_UNUSED_CANDIDATES}" if stream == "candidates" else every
    )
    return {generation for (generation,) in db.execute(query)}


def add_brief(db: sqlite3.Connection, brief: BriefServed) -> int:
    """Add a brief and return its seq, or add nothing and return 0 if an erasure came since."""
    overtaken = "SELECT 1 FROM revisions WHERE space = ? AND position > ? AND erases"
    if db.execute(overtaken, (brief.space, brief.epoch)).fetchone():
        return 0
    return insert_brief(db, brief)


def insert_brief(db: sqlite3.Connection, brief: BriefServed) -> int:
    row = (brief.space, brief.model_dump_json())
    return db.execute("INSERT INTO briefs (space, body) VALUES (?, ?)", row).lastrowid or 0


def add_note(db: sqlite3.Connection, name: str, value: str) -> None:
    db.execute("INSERT OR IGNORE INTO notes VALUES (?, ?)", (name, value))
    if name.startswith(DROPPED):
        generation = (int(name.removeprefix(DROPPED)),)
        db.execute("DELETE FROM decisions WHERE generation = ?", generation)
        db.execute("DELETE FROM heads WHERE stream = 'decisions' AND generation = ?", generation)
        db.execute(f"DELETE FROM candidates WHERE {_UNUSED_CANDIDATES}")
        db.execute(f"DELETE FROM heads WHERE stream = 'candidates' AND {_UNUSED_CANDIDATES}")


def add_failure(db: sqlite3.Connection, failure: Failure, position: int) -> None:
    db.execute(
        "INSERT OR REPLACE INTO failures"
        " VALUES (:space, :position, :turn_id, :stage, :error, :at, :attempts)",
        failure.model_dump(mode="json") | {"position": position},
    )


def digest_of(event: Event) -> bytes:
    if event.type == "turn_erased":
        return b""
    return hashlib.blake2b(event.text.encode(), digest_size=16).digest()


def _move_head(
    db: sqlite3.Connection, stream: Stream, generation: int, space: str, position: int
) -> None:
    db.execute(
        "INSERT OR REPLACE INTO heads VALUES (?, ?, ?, ?)", (stream, generation, space, position)
    )
