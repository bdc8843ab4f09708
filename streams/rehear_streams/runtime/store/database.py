"""A durable SQLite connection pair that is safe for several threads and processes, and to fork."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from rehear_streams.domain.errors import StoreError
from rehear_streams.forking import around_each_fork
from rehear_streams.runtime.locks import FairLock
from rehear_streams.runtime.store.compression import unpacked
from rehear_streams.runtime.store.migration import migrate
from rehear_streams.runtime.store.schema import PAGE_BYTES

_BUSY_SECONDS = 120
_BATCH_CHARACTERS = 8 << 20
_USUAL_COMPRESSION = 4

Kind = Literal["embedded log", "mirror of a Kafka log"]
_APPLICATION_IDS: dict[Kind, int] = {
    "embedded log": 0x52484C47,
    "mirror of a Kafka log": 0x52484D52,
}
_WAL_BYTES: dict[Kind, int] = {"embedded log": 4 << 20, "mirror of a Kafka log": 512 << 10}
"""A member of a group has a mirror for each of its partitions."""
_Use = Literal["write", "read"]


class Database:
    """Reads have a connection of their own, so they never queue behind a waiting write."""

    def __init__(self, path: Path, schema: str, kind: Kind) -> None:
        self.path, self._kind = path, kind
        self._wal = Path(f"{path.resolve()}-wal")
        self._locks = {"write": threading.Lock(), "read": threading.Lock()}
        self._connections: dict[_Use, sqlite3.Connection] = {}
        self._closed = False
        # SQLite tracks its file locks in memory, but a child inherits none of the locks. If a
        # connection crossed a fork, the parent could delete a WAL that the child still writes to.
        around_each_fork(self, Database._disconnected)
        try:
            # SQLite does not wait for a busy file while it switches to WAL, so openers take turns.
            with FairLock(path.parent / "locks" / path.name).held(), self._using("write") as writer:
                if writer.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall():
                    self._check_kind(writer)
                    migrate(writer, path)
                else:
                    writer.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                    mark = f"PRAGMA application_id = {_APPLICATION_IDS[kind]};"
                    writer.executescript(f"BEGIN IMMEDIATE; {mark} {schema} COMMIT;")
                writer.execute("PRAGMA journal_mode = WAL")
        except BaseException:
            self.close()
            raise

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._using("read") as reader:
            return reader.execute(query, parameters).fetchall()

    def batch(self, query: str, parameters: Sequence[object]) -> list[Any]:
        """The first rows of a query: fewer when they are large, so memory stays bounded."""
        rows, size = [], 0
        with self._using("read") as reader, closing(reader.execute(query, parameters)) as cursor:
            for row in cursor:
                rows.append(row)
                size += sum(len(value) for value in row if isinstance(value, str))
                size += _USUAL_COMPRESSION * sum(len(v) for v in row if isinstance(v, bytes))
                if size > _BATCH_CHARACTERS:
                    break
        return rows

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A write transaction: all of it is on disk when the block ends, or none of it."""
        with self._using("write") as writer:
            if self._wal.exists() and self._wal.stat().st_size > _WAL_BYTES[self._kind]:
                self._checkpoint(writer)
            with writer:
                writer.execute("BEGIN IMMEDIATE")
                yield writer

    def truncate_wal(self) -> None:
        """Until then, the WAL and the database both keep pages as they were before a delete."""
        with self._using("write") as writer:
            # This kind of checkpoint takes the write lock itself.
            [busy, *_] = writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise StoreError(f"another program holds {self.path} open; close it and verify again")

    def close(self) -> None:
        with self._disconnected():
            self._closed = True

    def _checkpoint(self, writer: sqlite3.Connection) -> None:
        """Copy the WAL into the database, while holding the write lock.

        SQLite's automatic checkpoint does not hold it. Before 3.51.3, a commit by another process
        at that moment can corrupt the database: https://sqlite.org/wal.html#walresetbug
        """
        with closing(self._connect()) as copier, writer:
            writer.execute("BEGIN IMMEDIATE")
            copier.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _check_kind(self, connection: sqlite3.Connection) -> None:
        """Refuse a file of the wrong kind: direct writes to a mirror would never reach Kafka."""
        [found] = connection.execute("PRAGMA application_id").fetchone()
        if found != _APPLICATION_IDS[self._kind]:
            kinds = {number: kind for kind, number in _APPLICATION_IDS.items()}
            raise StoreError(
                f"{self.path} is no {self._kind}, but some {kinds.get(found, 'other database')}; "
                "use another data folder"
            )

    @contextmanager
    def _using(self, use: _Use) -> Iterator[sqlite3.Connection]:
        with self._locks[use]:
            if self._closed:
                raise StoreError(f"cannot use the log {self.path}: it is closed")
            try:
                if use not in self._connections:
                    self._connections[use] = self._connect()
                yield self._connections[use]
            except sqlite3.Error as error:
                raise StoreError(f"cannot use the log {self.path}: {error}") from error

    @contextmanager
    def _disconnected(self) -> Iterator[None]:
        # In this order, because a transaction may read.
        with self._locks["write"], self._locks["read"]:
            while self._connections:
                self._connections.popitem()[1].close()
            yield

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        # A mirror that loses its last commits to a power cut reads them from Kafka again.
        durable = self._kind == "embedded log"
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        # On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore this.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.create_function("unpacked", 1, unpacked, deterministic=True)
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        # The WAL shrinks to this when it starts over, so a larger one is due for a checkpoint.
        connection.execute(f"PRAGMA journal_size_limit = {_WAL_BYTES[self._kind]}")
        return connection
