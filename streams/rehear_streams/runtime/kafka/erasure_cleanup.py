"""Removes erased records from Kafka with tombstones, and checks that they are gone.

All of its state is in the mirror, so any service can resume where a killed one stopped. Every step
is idempotent, so two may run at once.
"""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing

from rehear_streams.deadline import Deadline
from rehear_streams.domain.log_entries import Revision
from rehear_streams.runtime.kafka.broker import TIMEOUT_SECONDS
from rehear_streams.runtime.kafka.erasure_scope import mark_late_letters
from rehear_streams.runtime.kafka.log import KafkaLog, new_key
from rehear_streams.runtime.kafka.partition_reader import PartitionReader, RecordRange, stalled
from rehear_streams.runtime.kafka.records import Label, Partition, Record, Topic
from rehear_streams.runtime.kafka.topics import BY_SPACE, cleaning_times

TOPICS: tuple[Topic, ...] = ("turns", *BY_SPACE, "failures", "dead-letters")

_AT_ONCE = 2000
_ROLL = Record(b"roll", None)
_ROLL_TURNS = Record(None, b'{"space": "-", "text": "-", "off_record": true}')
_GRACE_SECONDS = 2
_MARKERS = """
SELECT e.space, e.id, e.body FROM copies d CROSS JOIN events e USING (space, position)
WHERE d.topic = 'events' AND d.part = ? AND d.at = ? AND e.type = 'turn_erased'"""
_UNBACKED_CANDIDATES = """
SELECT c.space, c.generation, c.position, unpacked(c.body)
FROM copies d CROSS JOIN candidates c USING (space, generation, position)
WHERE d.topic = 'candidates' AND d.part = ? AND d.at = ? AND NOT EXISTS (
    SELECT 1 FROM copies o INDEXED BY copies_by_event LEFT JOIN doomed x USING (topic, part, at)
    WHERE (o.space, o.position, o.topic, o.generation)
        = (c.space, c.position, 'candidates', c.generation) AND x.at IS NULL)"""


class ErasureCleanup:
    def __init__(self, log: KafkaLog) -> None:
        self._log, self._db, self._broker = log, log.store.db, log.broker
        self._working = threading.Lock()
        self._next_check = Deadline(0)

    def run_cleanup(self, *, check_now: bool = False) -> None:
        with self._working:
            while self._db.rows("SELECT 1 FROM doomed WHERE buried = 0 LIMIT 1"):
                self._publish_tombstones()
            waiting = "SELECT 1 FROM doomed UNION ALL SELECT 1 FROM raw_turns LIMIT 1"
            if (check_now or not self._next_check.left) and self._db.rows(waiting):
                lag, sweep = cleaning_times(self._broker)
                self._check_removal(lag, sweep)

    def pending(self, erasure: Revision) -> set[str]:
        """The topics that may still hold what the erasure named."""
        rows = self._db.rows(
            "SELECT topic FROM doomed WHERE space = ?1 AND erasure <= ?2"
            " UNION SELECT 'turns' FROM raw_turns WHERE space = ?1 AND erasure <= ?2",
            (erasure.space, erasure.position),
        )
        return {topic for (topic,) in rows}

    def _publish_tombstones(self) -> None:
        """Publish replacement records first and tombstones second, so that no chain is broken."""
        log = self._log
        log.reach(self._broker.ends(log.layout.partitions_of(*BY_SPACE, "notes", "failures")))
        query = "SELECT topic, part, at, key FROM doomed WHERE buried = 0 LIMIT ?"
        to_remove = self._db.batch(query, (_AT_ONCE,))
        replacements: dict[Partition, list[Record]] = defaultdict(list)
        tombstones: dict[Partition, list[Record]] = defaultdict(list)
        done: set[object] = set()
        for topic, partition, offset, key in to_remove:
            tp = Partition(topic, partition)
            replacements[tp] += self._replacements(tp, offset, done)
            tombstones[tp].append(Record(key.encode(), None))
        log.write({tp: records for tp, records in replacements.items() if records})
        if tombstones:
            self._broker.publish(tombstones)
        with self._db.transaction() as db:
            mark = "UPDATE doomed SET buried = 1 WHERE (topic, part, at) = (?, ?, ?)"
            db.executemany(mark, (row[:3] for row in to_remove))

    def _replacements(self, tp: Partition, offset: int, done: set[object]) -> Iterable[Record]:
        if tp.topic == "events":
            for space, turn_id, marker in self._db.rows(_MARKERS, (tp.partition, offset)):
                if (space, turn_id) not in done:
                    done.add((space, turn_id))
                    query = "SELECT position, repeat FROM events WHERE space = ? AND id = ?"
                    stands = sorted(self._db.rows(query, (space, turn_id)))
                    yield Record(
                        new_key(), marker.encode(), json.dumps({"stands": stands}).encode()
                    )
        elif tp.topic == "candidates":
            for *chain, body in self._db.rows(_UNBACKED_CANDIDATES, (tp.partition, offset)):
                if tuple(chain) not in done:
                    done.add(tuple(chain))
                    space, generation, position = chain
                    epoch = self._log.store.revisions.epoch(space)
                    label = Label(space, generation, position, epoch, self._log.notes_read)
                    yield Record(new_key(), body.encode(), label.encoded())

    def _check_removal(self, lag: float, sweep: float) -> None:
        mark_late_letters(self._log.store, self._log.broker)
        partitions = [
            Partition(*row) for row in self._db.rows("SELECT DISTINCT topic, part FROM doomed")
        ]
        left = [tp for tp in partitions if not self._all_gone(tp)]
        if left and not self._next_check.left:
            # An open segment is never compacted; it rolls only when old and a record arrives.
            self._broker.publish({tp: [_ROLL] for tp in left})
        self._age_out_turns(lag, sweep)
        if not self._next_check.left:
            self._next_check = Deadline(max(1, lag / 10))

    def _all_gone(self, tp: Partition) -> bool:
        """Whether compaction has removed these records. It goes in order, so stop at one left."""
        where = "WHERE topic = ? AND part = ?"
        while (first := self._db.rows(f"SELECT min(at) FROM doomed {where}", tp)[0][0]) is not None:
            records, end = self._read_from(tp, first)
            present = {record.offset for record in records}
            rows = self._db.rows(f"SELECT at FROM doomed {where} AND at < ?", (*tp, end))
            gone = [
                (*tp, offset) for (offset,) in rows if first <= offset and offset not in present
            ]
            with self._db.transaction() as db:
                for table in ("doomed", "copies"):
                    db.executemany(f"DELETE FROM {table} {where} AND at = ?", gone)
            if len(gone) < len(rows):
                return False
        return True

    def _read_from(self, tp: Partition, offset: int) -> RecordRange:
        if offset < (start := self._broker.starts([tp])[tp]):
            return RecordRange([], start)
        stall = Deadline(TIMEOUT_SECONDS)
        with closing(PartitionReader(self._broker, {tp: offset})) as reader:
            while not (arrived := reader.poll()):
                if not stall.left:
                    raise stalled(self._broker)
        return arrived[tp]

    def _age_out_turns(self, lag: float, sweep: float) -> None:
        """Wait for trimmed turns to leave the disk, which needs their segment closed and deleted.

        No Kafka request shows that, so the time is computed from the broker's settings.
        """
        now, due = time.time(), "rolled_at IS NULL AND asked < ?"
        closable = now - lag - _GRACE_SECONDS
        rows = self._db.rows(f"SELECT DISTINCT part FROM raw_turns WHERE {due}", (closable,))
        rolls = {Partition("turns", partition): [_ROLL_TURNS] for (partition,) in rows}
        rolled = self._broker.publish(rolls) if rolls else {}
        starts = self._broker.starts(self._log.layout.partitions_of("turns"))
        with self._db.transaction() as db:
            for tp, [record] in rolled.items():
                mark = f"UPDATE raw_turns SET rolled_at = ? WHERE part = ? AND {due}"
                db.execute(mark, (record.offset, tp.partition, closable))
            db.executemany(
                "UPDATE raw_turns SET trimmed = ?"
                " WHERE part = ? AND trimmed IS NULL AND rolled_at <= ?",
                ((time.time(), tp.partition, start) for tp, start in starts.items()),
            )
            db.execute("DELETE FROM raw_turns WHERE trimmed < ?", (now - sweep - _GRACE_SECONDS,))
