"""A local copy of some partitions, in the embedded log's tables. It can always be read again.

Every mirror applies the same rules to the same records in the same order, so all agree on which
event holds an id and which derived record is a chain's next link.
"""

import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path

from rehear_streams.derived import START, Repeat
from rehear_streams.diagnostics import logger
from rehear_streams.errors import StoreError
from rehear_streams.events import EVENT, BriefServed
from rehear_streams.kafka.feed import Stretch
from rehear_streams.kafka.records import Label, Note, Place, Record, Setback
from rehear_streams.logs import writes
from rehear_streams.logs.database import Database
from rehear_streams.logs.sqlite import SqliteLog, Stream

# `copies` has the key of every record that holds a user's words, the ignored ones too, under the
# position of the event that it belongs to. So all that a tombstone must name can be found.
_SCHEMA = """
CREATE TABLE offsets (
    topic TEXT NOT NULL, part INTEGER NOT NULL, next INTEGER NOT NULL,
    PRIMARY KEY (topic, part)) WITHOUT ROWID;
CREATE TABLE copies (
    topic TEXT NOT NULL, part INTEGER NOT NULL, at INTEGER NOT NULL, key TEXT NOT NULL,
    space TEXT NOT NULL, position INTEGER NOT NULL, generation INTEGER, repeat TEXT,
    PRIMARY KEY (topic, part, at)) WITHOUT ROWID;
CREATE INDEX copies_by_event ON copies (space, position, topic, generation, repeat, key);
"""
_LAST_LINK = """
SELECT position, key FROM heads h CROSS JOIN copies c INDEXED BY copies_by_event
    USING (space, position, generation)
WHERE h.stream = ?1 AND h.generation = ?2 AND h.space = ?3 AND c.topic = ?1 AND c.repeat IS NULL"""


class Mirror(SqliteLog):
    def __init__(self, path: Path, log_id: str) -> None:
        self._db = Database(path, writes.SCHEMA + _SCHEMA, "mirror of a Kafka log")
        with self._db.transaction() as db:
            writes.add_note(db, "id", log_id)
        if self.note("id", log_id) != log_id:
            self._db.close()
            raise StoreError(f"{path} mirrors another cluster or prefix; delete its folder")
        rows = self._db.rows("SELECT topic, part, next FROM offsets")
        self._offsets: dict[Place, int] = {
            Place(topic, partition): offset for topic, partition, offset in rows
        }
        self._absorbing = threading.Lock()
        self.moved = threading.Condition()

    def offset(self, place: Place) -> int:
        """All before it has been applied."""
        return self._offsets.get(place, 0)

    def offsets(self) -> dict[Place, int]:
        return dict(self._offsets)

    def absorb(self, place: Place, stretch: Stretch) -> Stretch | None:
        """Apply a stretch that begins at or before the offset. Returns what must wait.

        Topics are read at different speeds, and a decision must wait for its candidates record:
        a projection that met it alone would pass it by.
        """
        with self._absorbing:
            start, end, rest = self.offset(place), stretch.end, None
            if end <= start:
                return None
            with self._db.transaction() as db:
                for number, record in enumerate(stretch.records):
                    if record.offset >= start and not _applied(db, place, record):
                        end, rest = record.offset, Stretch(stretch.records[number:], stretch.end)
                        break
                db.execute("INSERT OR REPLACE INTO offsets VALUES (?, ?, ?)", (*place, end))
            self._offsets[place] = end
        with self.moved:
            self.moved.notify_all()
        return rest

    def last_link(self, stream: Stream, generation: int, space: str) -> tuple[int, str | None]:
        """The position and the key of the chain's head."""
        rows = self._db.rows(_LAST_LINK, (stream, generation, space))
        return rows[0] if rows else (START, None)

    def repeats(self, place: Place, records: Sequence[Record]) -> list[Repeat | None]:
        """Which of these records came second. Those not yet applied count as first."""
        found = dict(
            self._db.rows(
                "SELECT at, repeat FROM copies WHERE topic = ? AND part = ? AND at BETWEEN ? AND ?",
                (*place, records[0].offset, records[-1].offset),
            )
        )
        return [found.get(record.offset) for record in records]

    def spaces_in(self, place: Place, since: int) -> list[str]:
        query = "SELECT DISTINCT space FROM copies WHERE topic = ? AND part = ? AND at >= ?"
        return [space for (space,) in self._db.rows(query, (*place, since))]


def _applied(db: sqlite3.Connection, place: Place, record: Record) -> bool:
    if record.value is None:
        return True
    if record.label is None or record.key is None:
        logger.warning("ignored a record that is not Rehear's", **_where(place, record))
        return True
    try:
        if place.topic in ("candidates", "decisions"):
            return _link(db, place, record, Label.decoded(record.label), record.value.decode())
        _add(db, place, record, record.value)
    except (ValueError, TypeError):
        # Were it skipped, this mirror would disagree for good with one that can read it.
        raise StoreError(
            f"cannot read record {record.offset} of {place.topic}, partition {place.partition}; "
            "if a newer Rehear wrote it, upgrade this one"
        ) from None
    return True


def _add(db: sqlite3.Connection, place: Place, record: Record, body: bytes) -> None:
    if place.topic == "events":
        event = EVENT.validate_json(body)
        position, repeat = writes.add_event(db, event, record.offset)
        _remember(db, place, record, (event.space, position, None, repeat))
    elif place.topic == "briefs":
        brief = BriefServed.model_validate_json(body)
        _remember(db, place, record, (brief.space, writes.add_brief(db, brief), None, None))
    elif place.topic == "notes":
        note = Note.model_validate_json(body)
        writes.add_note(db, note.name, note.value)
    else:
        setback = Setback.model_validate_json(body)
        writes.add_failure(db, setback.failure, setback.position)


def _link(db: sqlite3.Connection, place: Place, record: Record, label: Label, body: str) -> bool:
    chain = (label.generation, label.space)
    stream: Stream = "decisions" if place.topic == "decisions" else "candidates"
    _, last_key = db.execute(_LAST_LINK, (stream, *chain)).fetchone() or (START, None)
    if is_next := label.follows == last_key:
        extracted = "SELECT 1 FROM candidates WHERE generation = ? AND space = ? AND position = ?"
        if stream == "decisions" and not db.execute(extracted, (*chain, label.position)).fetchone():
            return False
        writes.add_link(db, stream, *chain, label.position, body)
    repeat = None if is_next else "duplicate"
    _remember(db, place, record, (label.space, label.position, label.generation, repeat))
    return True


def _remember(
    db: sqlite3.Connection, place: Place, record: Record, about: tuple[object, ...]
) -> None:
    row = (*place, record.offset, (record.key or b"").decode(), *about)
    db.execute("INSERT INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def _where(place: Place, record: Record) -> dict[str, object]:
    return place._asdict() | {"offset": record.offset}
