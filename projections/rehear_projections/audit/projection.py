"""Keeps the audit's DuckDB file and its shards up to date with the log.

A DuckDB writer shuts out every other process, so the file is open only briefly, under a lock.
"""

import math
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from duckdb import ConstantExpression
from duckdb import DuckDBPyConnection as Connection

from rehear_projections.audit import sandbox
from rehear_projections.audit.connection import connect
from rehear_projections.audit.questions import rows
from rehear_projections.audit.rows import add_briefs, add_settled
from rehear_projections.audit.shards import TABLES, Shards
from rehear_projections.audit.views import VIEWS
from rehear_projections.damage import DamagedError, failure_as_damage, rebuilding
from rehear_streams.deadline import Deadline
from rehear_streams.domain.log_entries import Checkpoint, Projected, Revision
from rehear_streams.ports import LogReader
from rehear_streams.runtime.locks import FairLock

_T = TypeVar("_T")
_FILE = "audit3.duckdb"
"""Raise the number when the schema changes, so that the file is rebuilt."""
_BATCH = 5000
_BATCHES_PER_OPENING = 4
_QUERIES_AT_ONCE = threading.Semaphore(2)
_STREAMS: tuple[Projected, ...] = ("decisions", "briefs")
_DECIDED_TABLES = ("events", "decisions", "changes")
_RETIRED = "space = ? AND position >= ? AND seq <= ?"
_ERASED_BRIEFS = "space = ? AND id NOT IN (SELECT unnest(?::TEXT[]))"


class Audit:
    def __init__(self, folder: Path, lock: FairLock, log: LogReader, generation: int) -> None:
        self._folder, self._file = folder, folder / _FILE
        self._shards = folder.absolute() / "shards"
        self._lock, self._log, self._generation = lock, log, generation

    def catch_up(self, deadline: Deadline) -> None:
        """Write the backlog in parts, because DuckDB holds its writes in memory until closed."""

        def write_part() -> bool:
            with self._opened() as db:
                return self._write(db, deadline, most=_BATCHES_PER_OPENING)

        while self._run_locked(write_part, deadline):
            pass

    def lag(self, deadline: Deadline) -> int:
        seq = 0
        with self._lock.held(deadline), suppress(DamagedError), self._opened() as db:
            seq = self._checkpoint(db, "decisions").seq
        return self._log.decided_after(self._generation, seq)

    def ask(self, question: Callable[[Connection], _T], deadline: Deadline) -> _T:
        def attempt() -> _T:
            with self._opened() as db:
                self._write(db, deadline)
                return question(db)

        return self._run_locked(attempt, deadline)

    def sql(self, query: str, spaces: list[str] | None, deadline: Deadline) -> list[dict[str, Any]]:
        """Run a caller's SQL after releasing the lock, so that a slow query blocks no writer."""

        def load() -> sandbox.Sandbox:
            with self._opened() as db:
                self._write(db, deadline)
            child = children.enter_context(closing(sandbox.Sandbox()))
            if not child.load(query, sandbox.Database(str(self._file), spaces)):
                with self._opened() as db:
                    _read_everything(db)
            return child

        with _QUERIES_AT_ONCE, ExitStack() as children:
            return self._run_locked(load, deadline).rows()

    def purge(self, deadline: Deadline) -> None:
        """Rewrite the erased spaces' shards, and the DuckDB file, in which deleted text stays."""
        fresh = self._folder / "fresh.duckdb"

        def attempt() -> None:
            for leftover in self._folder.glob("fresh.*"):
                leftover.unlink()
            erasure = self._log.revisions.last_erasure()
            with self._opened() as db:
                Shards(db, self._shards).remove_leftovers()
                if _read_checkpoint(db, "purged").seq >= erasure:
                    return
                self._apply_revisions(db)
                db.execute(f"ATTACH {ConstantExpression(str(fresh))} AS fresh")
                db.execute(f"COPY FROM DATABASE {self._file.stem} TO fresh; USE fresh")
                _write_checkpoint(db, "purged", Checkpoint(erasure))
            fresh.replace(self._file)

        self._run_locked(attempt, deadline)

    def residue(self, erasure: Revision, deadline: Deadline) -> int:
        """How many rows or files may still hold what the erasure named."""

        def attempt() -> int:
            with self._opened() as db:
                shards = Shards(db, self._shards)
                counted = sum(shards.count(*removed) for removed in self._rows_removed_by(erasure))
                old_file = _read_checkpoint(db, "purged").seq < erasure.number
                leftovers = shards.leftovers()
            leftovers += set(self._folder.iterdir()) - {self._file, self._shards}
            return counted + old_file + len(leftovers)

        return self._run_locked(attempt, deadline)

    def _run_locked(self, attempt: Callable[[], _T], deadline: Deadline) -> _T:
        with self._lock.held(deadline):
            return rebuilding("audit", attempt, self._discard)

    @contextmanager
    def _opened(self) -> Iterator[Connection]:
        if not self._file.exists():
            self._discard()
            self._folder.mkdir(parents=True)
        with failure_as_damage(), connect(self._file) as db:
            if not rows(db, "FROM duckdb_tables()"):
                db.execute(f"BEGIN; {files(__package__).joinpath('schema.sql').read_text()}")
                erasure = Checkpoint(self._log.revisions.last_erasure())
                # It is built from the log as it is now, which has nothing that these removed.
                for name in ("purged", "revisions"):
                    _write_checkpoint(db, name, erasure)
                db.commit()
            Shards(db, self._shards).follow_folder()
            yield db

    def _discard(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _checkpoint(self, db: Connection, stream: Projected) -> Checkpoint:
        if not self._log.holds(stream, checkpoint := _read_checkpoint(db, stream)):
            raise DamagedError("it was built from another log")
        return checkpoint

    def _write(self, db: Connection, deadline: Deadline, most: float = math.inf) -> bool:
        """Apply new log records. Returns True if it stopped early, after `most` batches."""
        stopped_early = self._add_batches(db, deadline, most)
        if not stopped_early:
            self._apply_revisions(db)
        Shards(db, self._shards).move_out_if_full()
        return stopped_early

    def _add_batches(self, db: Connection, deadline: Deadline, most: float) -> bool:
        for stream in _STREAMS:
            end = self._log.last(stream, self._generation)
            checkpoint = self._checkpoint(db, stream)
            while checkpoint.seq < end:
                if stream == "decisions" and (most := most - 1) < 0:
                    return True
                # Rows and checkpoint share a transaction, so a crash repeats or loses neither.
                db.begin()
                last, checkpoint = checkpoint, self._add_batch(db, stream, checkpoint)
                _write_checkpoint(db, stream, checkpoint)
                db.commit()
                if checkpoint == last:
                    break  # A revision has deleted the remaining records.
                if checkpoint.seq < end:
                    deadline.check()
        return False

    def _add_batch(self, db: Connection, stream: Projected, after: Checkpoint) -> Checkpoint:
        if stream == "briefs" and (briefs := self._log.briefs(after, _BATCH)):
            add_briefs(db, [body for _, body in briefs])
            return briefs[-1][0]
        if stream == "decisions" and (batch := self._log.settled(self._generation, after, _BATCH)):
            add_settled(db, batch)
            return batch[-1].checkpoint
        return after

    def _apply_revisions(self, db: Connection) -> None:
        for revision in self._log.revisions.after(_read_checkpoint(db, "revisions").seq):
            # The checkpoint comes last, and deleting again after a crash does no harm.
            for removed in self._rows_removed_by(revision):
                Shards(db, self._shards).delete(*removed)
            db.begin()
            _write_checkpoint(db, "revisions", Checkpoint(revision.number))
            db.commit()

    def _rows_removed_by(self, revision: Revision) -> Iterator[tuple[str, str, str, list[object]]]:
        """Each table, with the space, a condition and its parameters."""
        space = revision.space
        for table in _DECIDED_TABLES:
            yield table, space, _RETIRED, [space, revision.since, revision.last_decision]
        if revision.erases:
            yield "briefs", space, _ERASED_BRIEFS, [space, self._log.revisions.brief_ids(space)]


def _read_checkpoint(db: Connection, name: str) -> Checkpoint:
    stored = rows(db, "SELECT seq, stamp FROM store.checkpoints WHERE stream = ?", name)
    return Checkpoint(**stored[0]) if stored else Checkpoint()


def _write_checkpoint(db: Connection, name: str, checkpoint: Checkpoint) -> None:
    db.execute("DELETE FROM store.checkpoints WHERE stream = ?", [name])
    db.execute("INSERT INTO store.checkpoints VALUES (?, ?, ?)", [name, *checkpoint])


def _read_everything(db: Connection) -> None:
    """Read every table to find damage: DuckDB verifies a block's checksum only on reading it."""
    for table in ("checkpoints", *TABLES):
        rows(db, f"SELECT max(hash(each_row)) FROM store.{table} each_row")
    for view in VIEWS:
        rows(db, f"FROM {view} LIMIT 0")
