"""Keeping the DuckDB file level with the log, and asking it questions.

A DuckDB writer shuts out every other process, so the file is open only briefly, under a lock.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from rehear_projections.audit import sandbox
from rehear_projections.audit.connection import VIEWS, connect
from rehear_projections.audit.rows import Rows, settled_rows
from rehear_projections.damage import DamagedError, failure_as_damage, rebuilding
from rehear_projections.results import Memory, Step, Why
from rehear_streams.errors import InvalidInputError, NotFoundError
from rehear_streams.locks import Deadline, FairLock
from rehear_streams.logs.sqlite import Checkpoint, Projected, SqliteLog

Counts = dict[str, Counter[str]]
_T = TypeVar("_T")
_FILE = "audit1.duckdb"
"""A release that changes the schema raises the number, and so rebuilds."""
_BATCH = 5000
_STREAMS: tuple[Projected, ...] = ("decisions", "briefs")


class Audit:
    def __init__(self, folder: Path, lock: FairLock, log: SqliteLog, generation: int) -> None:
        self._folder, self._file = folder, folder / _FILE
        self._lock, self._log, self._generation = lock, log, generation

    def catch_up(self, deadline: Deadline) -> None:
        self._ask(lambda _: None, deadline)

    def lag(self, deadline: Deadline) -> int:
        with self._lock.held(deadline), suppress(DamagedError), self._opened() as db:
            return self._log.count_after("decisions", self._checkpoint(db, "decisions").seq)
        return self._log.count_after("decisions", 0)

    def counts(self, deadline: Deadline) -> tuple[Counts, Counts]:
        """Each space's memories by status, and its decisions by outcome."""
        return self._ask(
            lambda db: (_counts(db, "memories", "status"), _counts(db, "decisions", "outcome")),
            deadline,
        )

    def why(self, space: str, memory_id: str, deadline: Deadline) -> Why:
        def chain(db: Connection) -> Why:
            found = _rows(db, "FROM memories WHERE space = ? AND id = ?", space, memory_id)
            if not found:
                raise NotFoundError(f"memory_id: the space has no memory {memory_id}")
            steps = _rows(db, _STEPS, space, memory_id)
            replaced = _rows(db, _REPLACED, space, memory_id)
            return Why(
                memory=Memory(**found[0]),
                steps=[Step(**step) for step in steps],
                replaced=[row["memory_id"] for row in replaced],
            )

        return self._ask(chain, deadline)

    def sql(self, query: str, spaces: list[str] | None, deadline: Deadline) -> list[dict[str, Any]]:
        def attempt() -> sandbox.Answer:
            with self._opened() as db:
                self._write(db, deadline)
            answer = sandbox.ask(self._file, query, spaces)
            if answer.suspect:
                with self._opened() as db:
                    _read_everything(db)
            return answer

        with self._lock.held(deadline):
            answer = rebuilding("audit", attempt, self._discard)
        if answer.refusal:
            raise InvalidInputError(f"query: {answer.refusal}")
        return answer.rows

    def _ask(self, question: Callable[[Connection], _T], deadline: Deadline) -> _T:
        def attempt() -> _T:
            with self._opened() as db:
                self._write(db, deadline)
                return question(db)

        with self._lock.held(deadline):
            return rebuilding("audit", attempt, self._discard)

    @contextmanager
    def _opened(self) -> Iterator[Connection]:
        if not self._file.exists():
            self._discard()
            self._folder.mkdir(parents=True)
        with failure_as_damage(), connect(self._file) as db:
            if not _rows(db, "FROM duckdb_tables()"):
                db.execute(f"BEGIN; {files(__package__).joinpath('schema.sql').read_text()} COMMIT")
            yield db

    def _discard(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _checkpoint(self, db: Connection, stream: Projected) -> Checkpoint:
        stored = _rows(db, "SELECT seq, stamp FROM store.checkpoints WHERE stream = ?", stream)
        checkpoint = Checkpoint(**stored[0]) if stored else Checkpoint()
        if not self._log.holds(stream, checkpoint):
            raise DamagedError("it was built from another log")
        return checkpoint

    def _write(self, db: Connection, deadline: Deadline) -> None:
        for stream in _STREAMS:
            end, checkpoint = self._log.last(stream), self._checkpoint(db, stream)
            while checkpoint.seq < end and (batch := self._next_batch(stream, checkpoint)):
                checkpoint, tables = batch
                # Rows and checkpoint share a transaction, so a crash repeats or loses neither.
                db.begin()
                for table, rows in tables.items():
                    schema = db.table(f"store.{table}").limit(0).to_arrow_table().schema
                    db.from_arrow(pa.Table.from_pylist(rows, schema)).insert_into(f"store.{table}")
                db.execute("DELETE FROM store.checkpoints WHERE stream = ?", [stream])
                db.execute("INSERT INTO store.checkpoints VALUES (?, ?, ?)", [stream, *checkpoint])
                db.commit()
                if checkpoint.seq < end:
                    deadline.check()

    def _next_batch(self, stream: Projected, after: Checkpoint) -> tuple[Checkpoint, Rows] | None:
        if stream == "briefs":
            briefs = self._log.briefs(after, _BATCH)
            return (briefs[-1][0], {"briefs": [dict(b) for _, b in briefs]}) if briefs else None
        settled = self._log.settled(self._generation, after, _BATCH)
        return (settled[-1].checkpoint, settled_rows(settled)) if settled else None


_STEPS = """
SELECT turn_id, text AS quote, span_start AS start, span_end AS "end", role, speaker, session,
       source, "at", recorded_at, extractor, policy, outcome, reason
FROM store.judged WHERE space = ? AND memory_id = ? ORDER BY position, number
"""
_REPLACED = """
SELECT DISTINCT memory_id FROM store.changes WHERE space = ? AND by_memory = ? ORDER BY memory_id
"""


def _rows(db: Connection, query: str, *parameters: object) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = db.sql(query, params=parameters).to_arrow_table().to_pylist()
    return rows


def _counts(db: Connection, view: str, column: str) -> Counts:
    counts: Counts = defaultdict(Counter)
    for row in _rows(db, f"SELECT space, {column}, count(*) AS n FROM {view} GROUP BY ALL"):
        counts[row["space"]][row[column]] = row["n"]
    return counts


def _read_everything(db: Connection) -> None:
    """DuckDB verifies a block's checksum only when it reads the block."""
    for table in _rows(db, "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'store'"):
        _rows(db, f"SELECT max(hash(each_row)) FROM store.{table['table_name']} each_row")
    for view in VIEWS:
        _rows(db, f"FROM {view} LIMIT 0")
