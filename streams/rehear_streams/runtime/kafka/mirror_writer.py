"""Applies each kind of Kafka record to a mirror, within the caller's transaction.

Mirrors read the topics at different speeds, and compaction removes records at any moment. These
rules bring them all to the same state: a record that depends on another topic waits for it.
"""

import json
import sqlite3
from collections.abc import Callable
from typing import Any

from rehear_streams.diagnostics import logger
from rehear_streams.domain.candidates import Extracted
from rehear_streams.domain.chains import START
from rehear_streams.domain.errors import StoreError
from rehear_streams.domain.events import EVENT, BriefServed, Event, HistoryRevised
from rehear_streams.runtime.kafka import record_index
from rehear_streams.runtime.kafka.record_index import Copy
from rehear_streams.runtime.kafka.records import FailureRecord, Label, Note, Partition, Record
from rehear_streams.runtime.store import revisions, writes

LAST_DECISION = """
SELECT position, key FROM heads h CROSS JOIN copies c INDEXED BY copies_by_event
    USING (space, position, generation)
WHERE h.stream = 'decisions' AND h.generation = ? AND h.space = ?
    AND c.topic = 'decisions' AND c.repeat IS NULL"""


class MirrorWriter:
    """Has a method named after each topic, which returns False if its record must wait."""

    def __init__(
        self,
        db: sqlite3.Connection,
        tp: Partition,
        offset: Callable[[Partition], int],
        holds: Callable[[str], bool],
    ) -> None:
        self._db, self._place, self._holds = db, tp, holds
        self._events_read = offset(Partition("events", tp.partition))
        self._notes_read = offset(Partition("notes", 0))
        self._sources: dict[int, int] = {}
        self._dropped = writes.dropped(db, tp.topic)
        self._rule: Callable[[Record, bytes, Any], bool] = getattr(self, f"_{tp.topic}")

    def apply(self, record: Record) -> bool:
        if record.value is None:
            record_index.note_tombstone(self._db, self._place, record)
            return True
        if record.label is None or record.key is None:
            where = self._place._asdict() | {"offset": record.offset}
            logger.warning("ignored a record that is not Rehear's", **where)
            return True
        try:
            return self._rule(record, record.value, json.loads(record.label or b"{}"))
        except (ValueError, TypeError):
            # Were it skipped, this mirror would disagree for good with one that can read it.
            raise StoreError(
                f"cannot read record {record.offset} of {self._place.topic}, partition "
                f"{self._place.partition}; if a newer Rehear wrote it, upgrade this one"
            ) from None

    def _events(self, record: Record, body: bytes, label: dict[str, Any]) -> bool:
        db, event = self._db, EVENT.validate_json(body)
        erasures = record_index.erasures(db, event.space)
        if "stands" in label:
            self._restore_marker(record, event, label["stands"], record_index.wipe(erasures))
        elif (wipe := record_index.overtaking_wipe(erasures, label.get("from"))) is not None:
            self._keep(record, Copy(event.space, wipe - 1, repeat="duplicate"), wipe)
        else:
            dependent = (
                revisions.leaning_on(db, event.space, event.erased)
                if isinstance(event, HistoryRevised)
                else []
            )
            position, repeat = writes.add_event(db, event, record.offset)
            resent = bool(erasures and revisions.erased_among(db, event.space, [event.origin.id]))
            self._keep(
                record, Copy(event.space, position, repeat=repeat), START if resent else None
            )
            if isinstance(event, HistoryRevised) and not repeat:
                record_index.revise(db, event, position, label, dependent)
        return True

    def _restore_marker(
        self, record: Record, marker: Event, positions: list[Any], wipe: int
    ) -> None:
        """Put an erased turn's marker at the turn's position, for mirrors that never saw it."""
        first = positions[0][0]
        self._keep(
            record, Copy(marker.space, first, repeat="stand-in"), wipe if first < wipe else None
        )
        if first > wipe:
            revisions.restore_marker(self._db, marker, positions)

    def _candidates(self, record: Record, body: bytes, fields: dict[str, Any]) -> bool:
        """Keep the first record for each position. An erased one's replacement may come late."""
        db, label = self._db, Label(**fields)
        if self._is_early(label):
            return False
        space, generation, position = label[:3]
        copy, erasures = (
            Copy(space, position, generation, label.epoch),
            record_index.erasures(db, space),
        )
        if generation in self._dropped or position < record_index.wipe(erasures):
            return self._keep(record, copy._replace(repeat="duplicate"), START)
        query = "SELECT 1 FROM events WHERE space = ? AND position = ?"
        if not db.execute(query, (space, position)).fetchone():
            return False
        text, leaks = body.decode(), False
        if erasures:
            sent = Extracted.model_validate_json(body)
            clean = revisions.scrubbed(db, sent) or sent
            text = clean.model_dump_json()
            leaks = clean is not sent and sent.event.type != "turn_erased"
        repeat = (
            None if writes.add_candidates(db, space, generation, position, text) else "duplicate"
        )
        return self._keep(record, copy._replace(repeat=repeat), START if leaks else None)

    def _decisions(self, record: Record, body: bytes, fields: dict[str, Any]) -> bool:
        db, label = self._db, Label(**fields)
        if self._is_early(label):
            return False
        space, generation, position = label[:3]
        ignored = Copy(space, position, generation, label.epoch, "duplicate")
        if generation in self._dropped:
            return self._keep(record, ignored, START)
        if revisions.is_stale(db, space, position, label.epoch):
            return self._keep(record, ignored, record_index.erasure_past(db, ignored))
        _, last_key = db.execute(LAST_DECISION, (generation, space)).fetchone() or (START, None)
        if label.follows != last_key:
            return self._keep(record, ignored)
        # Wait for the candidates: a projection would skip a decision that lacks them.
        query = "SELECT 1 FROM candidates WHERE space = ? AND generation = ? AND position = ?"
        if not db.execute(query, (space, self._source(generation), position)).fetchone():
            return False
        writes.add_link(db, "decisions", generation, space, position, body.decode())
        return self._keep(record, ignored._replace(repeat=None))

    def _briefs(self, record: Record, body: bytes, _label: object) -> bool:
        brief = BriefServed.model_validate_json(body)
        if brief.epoch >= self._events_read:
            return False
        copy = Copy(brief.space, START, epoch=brief.epoch)
        for erasure in record_index.erasures(self._db, brief.space):
            if erasure.reaches_brief(record.offset, brief.epoch):
                return self._keep(record, copy, erasure.position)
        return self._keep(record, copy._replace(position=writes.insert_brief(self._db, brief)))

    def _notes(self, _record: Record, body: bytes, _label: object) -> bool:
        note = Note.model_validate_json(body)
        writes.add_note(self._db, note.name, note.value)
        if note.name.startswith(writes.DROPPED):
            record_index.mark_dropped_for_removal(self._db)
        return True

    def _failures(self, record: Record, body: bytes, _label: object) -> bool:
        failure_record = FailureRecord.model_validate_json(body)
        if not self._holds(failure_record.failure.space):
            return True
        copy = Copy(
            failure_record.failure.space, failure_record.position, epoch=failure_record.epoch
        )
        query = "SELECT max(erases) FROM revisions WHERE space = ? AND position > ?"
        [erased_since] = self._db.execute(query, (copy.space, copy.epoch)).fetchone()
        if erased_since is None:
            writes.add_failure(self._db, failure_record.failure, failure_record.position)
        return self._keep(record, copy, START if erased_since else None)

    def _is_early(self, label: Label) -> bool:
        """Whether the record's writer knew of a revision or generation that this mirror lacks."""
        return label.epoch >= self._events_read or label.notes > self._notes_read

    def _source(self, generation: int) -> int:
        if generation not in self._sources:
            found = self._db.execute(writes.SOURCE, (f"{writes.RULES}{generation}",)).fetchone()
            self._sources[generation] = found[0] if found and found[0] else generation
        return self._sources[generation]

    def _keep(self, record: Record, copy: Copy, removed_by: int | None = None) -> bool:
        record_index.add(self._db, self._place, record, copy, removed_by)
        return True
