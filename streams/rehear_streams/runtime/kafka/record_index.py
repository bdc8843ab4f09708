"""A mirror's index of all records on Kafka, even ignored ones, and of those to be removed."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from rehear_streams.domain.chains import START
from rehear_streams.domain.events import HistoryRevised
from rehear_streams.runtime.kafka.records import Partition, Record
from rehear_streams.runtime.store import writes

# `doomed` lists the records to remove. One is `buried` once its tombstone is published, and leaves
# `doomed` and `copies` once compaction has removed it. `erasure` is the position of the erasure
# that covers it, or START for "any in its space".
SCHEMA = """
CREATE TABLE copies (
    topic TEXT NOT NULL, part INTEGER NOT NULL, at INTEGER NOT NULL, key TEXT NOT NULL,
    space TEXT NOT NULL, position INTEGER NOT NULL, generation INTEGER, epoch INTEGER NOT NULL,
    repeat TEXT, PRIMARY KEY (topic, part, at)) WITHOUT ROWID;
CREATE INDEX copies_by_event ON copies (space, position, topic, generation, repeat, key);
CREATE TABLE doomed (
    topic TEXT NOT NULL, part INTEGER NOT NULL, at INTEGER NOT NULL, key TEXT NOT NULL,
    space TEXT NOT NULL, erasure INTEGER NOT NULL, buried INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (topic, part, at)) WITHOUT ROWID;
CREATE INDEX doomed_by_key ON doomed (buried, key);
CREATE TABLE erasures (
    space TEXT NOT NULL, position INTEGER NOT NULL, everything INTEGER NOT NULL,
    scope TEXT NOT NULL, PRIMARY KEY (space, position)) WITHOUT ROWID;
CREATE TABLE raw_turns (
    space TEXT NOT NULL, erasure INTEGER NOT NULL, part INTEGER NOT NULL, asked REAL NOT NULL,
    rolled_at INTEGER, trimmed REAL);
"""
_MARK_FOR_REMOVAL = """INSERT OR IGNORE INTO doomed
    SELECT topic, part, at, key, space, :erasure, 0 FROM copies WHERE space = :space AND """
_ERASED = "IN (SELECT value FROM json_each(:erased))"
_POSITIONS = f"SELECT position FROM events WHERE space = :space AND id {_ERASED}"
_OUTDATED = (
    "topic = 'failures' AND epoch < :erasure",
    "topic = 'decisions' AND position >= :since AND epoch < :erasure",
)
_OF_A_SPACE = ("topic IN ('events', 'candidates') AND position < :erasure",)
_OF_TURNS = (
    f"topic = 'events' AND position IN ({_POSITIONS}) AND repeat IS NOT 'stand-in'",
    # Which turns an ignored copy depended on is unknown, since only its key was kept.
    "topic = 'candidates' AND position >= :since AND epoch < :erasure AND repeat NOTNULL",
    f"topic = 'candidates' AND position IN ({_POSITIONS})",
    # The mirror's bodies are scrubbed by now, so the dependent candidates are found beforehand.
    "topic = 'candidates' AND position IN (SELECT value FROM json_each(:leaning))",
)


class Copy(NamedTuple):
    space: str
    position: int
    """The position of the event that it repeats or derives from. For a brief, its seq."""
    generation: int | None = None
    epoch: int = START
    repeat: str | None = None
    """Why the record is ignored, or None if it counts."""


class Scope(NamedTuple):
    """What an erasure covers in topics that are not ordered with `events`. Stored in its label."""

    turns: Sequence[int] = ()
    """Where each partition of `turns` ended."""
    briefs: int = 0
    """Where the space's partition of `briefs` ended."""
    quoting: Sequence[int] = ()
    """The offsets of the briefs, before that end, that cite an erased turn or query its text."""
    letters: Sequence[tuple[int, str]] = ()
    """The offset and key of each dead letter to remove."""

    def covers(self, partition: int, offset: int) -> bool:
        """Whether this record of `turns` was published before the erasure."""
        return partition < len(self.turns) and offset < self.turns[partition]


class Erasure(NamedTuple):
    position: int
    everything: bool
    scope: Scope

    def reaches_brief(self, offset: int, epoch: int) -> bool:
        in_flight = offset >= self.scope.briefs
        named = self.everything or in_flight or offset in self.scope.quoting
        return named and epoch < self.position


def add(db: sqlite3.Connection, tp: Partition, record: Record, copy: Copy, by: int | None) -> None:
    name = (*tp, record.offset, (record.key or b"").decode())
    db.execute("INSERT INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*name, *copy))
    if by is not None:
        db.execute("INSERT INTO doomed VALUES (?, ?, ?, ?, ?, ?, 0)", (*name, copy.space, by))


def note_tombstone(db: sqlite3.Connection, tp: Partition, record: Record) -> None:
    db.execute(
        "UPDATE doomed INDEXED BY doomed_by_key SET buried = 1"
        " WHERE buried = 0 AND key = ? AND topic = ? AND part = ?",
        ((record.key or b"").decode(errors="replace"), *tp),
    )


def erasures(db: sqlite3.Connection, space: str) -> list[Erasure]:
    rows = db.execute("SELECT position, everything, scope FROM erasures WHERE space = ?", (space,))
    return [Erasure(at, whole, Scope(**json.loads(scope))) for at, whole, scope in rows]


def wipe(among: Sequence[Erasure]) -> int:
    """The position of the last erasure of the whole space, or START."""
    return max((erasure.position for erasure in among if erasure.everything), default=START)


def overtaking_wipe(among: Sequence[Erasure], origin: Sequence[int] | None) -> int | None:
    """The erasure of the whole space, if any, that came while this turn was queued in `turns`."""
    if not origin:
        return None
    for position, everything, scope in among:
        if everything and scope.covers(*origin):
            return position
    return None


def erasure_past(db: sqlite3.Connection, decision: Copy) -> int | None:
    """The first erasure that rewound past this decision, unknown to its writer."""
    query = """SELECT min(position) FROM revisions
        WHERE space = ? AND erases AND position > ? AND since <= ?"""
    [found] = db.execute(query, (decision.space, decision.epoch, decision.position)).fetchone()
    return None if found is None else int(found)


def revise(
    db: sqlite3.Connection,
    event: HistoryRevised,
    position: int,
    label: dict[str, Any],
    dependent: Sequence[int],
) -> None:
    """Index a revision. Call after `revisions.revise`, in the same transaction."""
    query = "SELECT since FROM revisions WHERE space = ? AND position = ?"
    [since] = db.execute(query, (event.space, position)).fetchone()
    named = {"space": event.space, "erasure": position, "since": since}
    db.execute(
        "UPDATE copies SET repeat = 'rewound'"
        " WHERE space = :space AND position >= :since AND topic = 'decisions'",
        named,
    )
    if not event.erases:
        return
    erasure = Erasure(position, event.everything, Scope(**label))
    row = (event.space, position, event.everything, json.dumps(label))
    db.execute("INSERT INTO erasures VALUES (?, ?, ?, ?)", row)
    named |= {"erased": json.dumps(event.erased), "leaning": json.dumps(dependent)}
    for those in _OUTDATED + (_OF_A_SPACE if event.everything else _OF_TURNS):
        db.execute(_MARK_FOR_REMOVAL + those, named)
    _mark_briefs_for_removal(db, event.space, erasure)
    mark_letters_for_removal(db, erasure.scope.letters, event.space, position)
    asked = event.origin.recorded_at.timestamp()
    db.executemany(
        "INSERT INTO raw_turns VALUES (?, ?, ?, ?, NULL, NULL)",
        ((event.space, position, n, asked) for n, end in enumerate(erasure.scope.turns) if end),
    )


def mark_letters_for_removal(
    db: sqlite3.Connection, letters: Sequence[tuple[int, str]], space: str, erasure: int
) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO doomed VALUES ('dead-letters', 0, ?, ?, ?, ?, 0)",
        ((*letter, space, erasure) for letter in letters),
    )


def mark_dropped_for_removal(db: sqlite3.Connection) -> None:
    for topic in ("candidates", "decisions"):
        db.execute(
            "INSERT OR IGNORE INTO doomed SELECT topic, part, at, key, space, ?, 0 FROM copies"
            " WHERE topic = ? AND generation IN (SELECT value FROM json_each(?))",
            (START, topic, json.dumps(sorted(writes.dropped(db, topic)))),
        )


def _mark_briefs_for_removal(db: sqlite3.Connection, space: str, erasure: Erasure) -> None:
    query = "SELECT part, at, key, position, epoch FROM copies WHERE space = ? AND topic = 'briefs'"
    for *name, seq, epoch in db.execute(query, (space,)).fetchall():
        if erasure.reaches_brief(name[1], epoch):
            db.execute("DELETE FROM briefs WHERE seq = ?", (seq,))
            row = (*name, space, erasure.position)
            db.execute("INSERT OR IGNORE INTO doomed VALUES ('briefs', ?, ?, ?, ?, ?, 0)", row)
