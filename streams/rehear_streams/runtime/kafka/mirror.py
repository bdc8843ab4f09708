"""A local SQLite copy of some Kafka partitions. It can always be rebuilt from Kafka."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from rehear_streams.domain.candidates import Repeat
from rehear_streams.domain.chains import START
from rehear_streams.domain.errors import StoreError
from rehear_streams.runtime.kafka import record_index
from rehear_streams.runtime.kafka.mirror_writer import LAST_DECISION, MirrorWriter
from rehear_streams.runtime.kafka.partition_reader import RecordRange
from rehear_streams.runtime.kafka.records import Partition, Record
from rehear_streams.runtime.store import writes
from rehear_streams.runtime.store.database import Database
from rehear_streams.runtime.store.local_store import LocalStore

_SCHEMA = f"""{writes.SCHEMA}{record_index.SCHEMA}
CREATE TABLE offsets (
    topic TEXT NOT NULL, part INTEGER NOT NULL, next INTEGER NOT NULL,
    PRIMARY KEY (topic, part)) WITHOUT ROWID;
"""


class Mirror(LocalStore):
    def __init__(
        self, path: Path, log_id: str, holds: Callable[[str], bool] = lambda _: True
    ) -> None:
        """`holds` says whether a space belongs in this mirror."""
        self._holds = holds
        self.db = Database(path, _SCHEMA, "mirror of a Kafka log")
        super().__init__(self.db)
        with self._db.transaction() as db:
            writes.add_note(db, "id", log_id)
        if self.note("id") != log_id:
            self._db.close()
            raise StoreError(f"{path} mirrors another cluster or prefix; delete its folder")
        rows = self._db.rows("SELECT topic, part, next FROM offsets")
        self._offsets: dict[Partition, int] = {Partition(*tp): offset for *tp, offset in rows}
        self._absorbing = threading.Lock()
        self.moved = threading.Condition()
        self.gaps = 0
        """How often it has found that compaction removed events before it could read them."""

    def close(self) -> None:
        self._db.close()

    def offset(self, tp: Partition) -> int:
        """The next offset to apply in this partition."""
        return self._offsets.get(tp, 0)

    def offsets(self) -> dict[Partition, int]:
        return dict(self._offsets)

    def absorb(self, tp: Partition, record_range: RecordRange) -> RecordRange | None:
        """Apply a range that begins at or before the offset. Returns the records that must wait."""
        with self._absorbing:
            start, end, remaining = self.offset(tp), record_range.end, None
            if end <= start:
                return None
            records = [record for record in record_range.records if record.offset >= start]
            with self._db.transaction() as db:
                applying = MirrorWriter(db, tp, self.offset, self._holds)
                for number, record in enumerate(records):
                    if not applying.apply(record):
                        end, remaining = (
                            record.offset,
                            RecordRange(records[number:], record_range.end),
                        )
                        break
                db.execute("INSERT OR REPLACE INTO offsets VALUES (?, ?, ?)", (*tp, end))
            self.gaps += tp.topic == "events" and len(records) < end - start
            self._offsets[tp] = end
        if end > start:
            with self.moved:
                self.moved.notify_all()
        return remaining

    def last_decision(self, generation: int, space: str) -> tuple[int, str | None]:
        """The position and the key of the chain's head."""
        rows = self._db.rows(LAST_DECISION, (generation, space))
        return rows[0] if rows else (START, None)

    def repeats(self, tp: Partition, records: Sequence[Record]) -> list[Repeat | None]:
        """For each record, whether it is a repeat. One that is not yet applied counts as new."""
        found = dict(
            self._db.rows(
                "SELECT at, repeat FROM copies WHERE topic = ? AND part = ? AND at BETWEEN ? AND ?",
                (*tp, records[0].offset, records[-1].offset),
            )
        )
        return [found.get(record.offset) for record in records]

    def spaces_in(self, tp: Partition, since: int) -> list[str]:
        query = "SELECT DISTINCT space FROM copies WHERE topic = ? AND part = ? AND at >= ?"
        return [space for (space,) in self._db.rows(query, (*tp, since))]
