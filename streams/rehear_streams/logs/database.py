"""A SQLite file that several threads and processes use at once, durably."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rehear_streams.errors import StoreError
from rehear_streams.locks import FairLock

_BUSY_SECONDS = 120
_BATCH_CHARACTERS = 8 << 20


class Database:
    """Reads have a connection of their own, so they never queue behind a waiting write."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        self._reading, self._writing = threading.Lock(), threading.Lock()
        # SQLite does not wait for a busy file while it switches to WAL, so openers take turns.
        with FairLock(path.parent / "locks" / path.name).held(), self._explained():
            self._writer = self._connect()
            self._writer.execute("PRAGMA journal_mode = WAL")
            if not self._writer.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._writer.executescript(f"BEGIN IMMEDIATE; {schema} COMMIT;")
            self._reader = self._connect()

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._reading, self._explained():
            return self._reader.execute(query, parameters).fetchall()

    def batch(self, query: str, parameters: Sequence[object]) -> list[Any]:
        """The first rows of a query: fewer when they are large, so memory stays bounded."""
        rows, size = [], 0
        with (
            self._reading,
            self._explained(),
            closing(self._reader.execute(query, parameters)) as cursor,
        ):
            for row in cursor:
                rows.append(row)
                size += sum(len(value) for value in row if isinstance(value, str))
                if size > _BATCH_CHARACTERS:
                    break
        return rows

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """On disk when the block ends, or not at all."""
        with self._writing, self._explained(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    def close(self) -> None:
        with self._reading, self._writing:
            self._reader.close()
            self._writer.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"cannot use the log {self._path}: {error}") from error
