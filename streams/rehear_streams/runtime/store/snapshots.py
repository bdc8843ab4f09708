"""Snapshots of a large space's state in match and decide: SQLite files of keys and values.

A snapshot is only a cache. It counts if it is of the space's present epoch and the log holds the
very record at which it was taken. One that is missing or damaged is made again from the log.
"""

import hashlib
import shutil
import sqlite3
import zlib
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rehear_streams.diagnostics import logger
from rehear_streams.domain.chains import START
from rehear_streams.domain.errors import StoreError
from rehear_streams.domain.log_entries import Stream
from rehear_streams.runtime.folder_errors import as_store_errors
from rehear_streams.runtime.locks import FairLock
from rehear_streams.runtime.store.database import Database

if TYPE_CHECKING:
    from rehear_streams.domain.vectors import LabelledVectors, Vector
    from rehear_streams.runtime.store.vector_archive import VectorArchive

FIRST_AT = 1024
"""A space with fewer records than this is quick to fold, and has no snapshot."""
EVERY = 64
"""A new process folds fewer records than this on top of a snapshot."""
EVERY_IN_A_BACKLOG = 4096

_LAYOUT = 1
"""Raise it when the stages' state changes in shape or meaning, so that snapshots are made again."""
_SCHEMA = (
    "CREATE TABLE head (position INTEGER NOT NULL, stamp INTEGER NOT NULL)",
    "CREATE TABLE entries (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL)",
)
_READ = "SELECT position, stamp, (SELECT value FROM entries WHERE key = ?) FROM head"
_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC")
_COMPRESSED_UP_TO = 1 << 16
"""Larger values are mostly vectors, which would only be slower to read."""


class SnapshotGoneError(StoreError):
    """The snapshot was replaced, removed or damaged, so the state that reads it must be let go."""

    def __init__(self) -> None:
        super().__init__("a snapshot changed while it was in use")


class Chain(NamedTuple):
    """The records that a snapshot is the fold of."""

    stream: Stream
    space: str
    generation: int
    epoch: int


class Snapshots:
    """The snapshots of one log or mirror, in a folder beside it."""

    def __init__(self, db: Database) -> None:
        self._db, self._folder = db, db.path.absolute().parent / "snapshots"
        self.lock = FairLock(db.path.parent / "locks" / "snapshots")

    def open(self, stream: Stream, space: str, generation: int, epoch: int) -> "Snapshot":
        chain = Chain(stream, space, generation, epoch)
        return Snapshot(self, chain, self._folder_of(space) / f"{_name(chain)}.sqlite")

    def older_than(self, space: str, epoch: int) -> list[Path]:
        """The space's files from before the revision at this position."""
        files = self._folder_of(space).glob("*_*_*.*")
        return [path for path in files if int(path.stem.rpartition("_")[2]) < epoch]

    def purge(self, spaces: Iterable[str]) -> None:
        """The lock waits out a save that began before the erasure."""
        with self.lock.held():
            for space in spaces:
                self.remove_outdated(space)

    def remove_outdated(self, space: str) -> None:
        """Those from before the space's last revision, or of a dropped generation or old layout."""
        chains = self._db.rows(
            """SELECT stream, space, generation,
                      (SELECT coalesce(max(position), ?2) FROM revisions WHERE space = ?1)
               FROM heads WHERE space = ?1""",
            (space, START),
        )
        current = {_name(Chain(*chain)) for chain in chains}
        for path in self._folder_of(space).glob("*"):
            if path.stem not in current:
                _remove(path)

    def stamp(self, chain: Chain, position: int) -> int | None:
        """The stamp of the chain's record there. None if it has none, or has been revised."""
        rows = self._db.rows(
            f"""SELECT stamp FROM {chain.stream} WHERE (space, generation, position) = (?1, ?2, ?4)
                AND NOT EXISTS (SELECT 1 FROM revisions WHERE space = ?1 AND position > ?3)""",
            (chain.space, chain.generation, chain.epoch, position),
        )
        return int(rows[0][0]) if rows else None

    def _folder_of(self, space: str) -> Path:
        return self._folder / _digest(space).hex()


class Snapshot:
    """One state of a file. It holds no connection to it, so any thread may use it."""

    def __init__(self, snapshots: Snapshots, chain: Chain, path: Path) -> None:
        self._snapshots, self._chain, self._path = snapshots, chain, path
        self.position, self._stamp = START, 0
        self._archive_path = path.with_suffix(".lance")
        self._archive: VectorArchive | None = None
        self._to_archive: tuple[int, LabelledVectors] | None = None
        if path.exists():
            # Under the lock, since a file that is being created would pass for a damaged one.
            with snapshots.lock.held(), suppress(SnapshotGoneError), self._connected() as db:
                head = db.execute("SELECT position, stamp FROM head").fetchone()
                if not head or snapshots.stamp(chain, head[0]) != head[1]:
                    raise sqlite3.DatabaseError("it is of another log, or was revised")
                self.position, self._stamp = head

    def read(self, key: Hashable) -> bytes | None:
        if self.position == START:
            return None
        with self._connected() as db:
            rows = db.execute(_READ, (_digest(key),)).fetchall()
            if [row[:2] for row in rows] != [(self.position, self._stamp)]:
                raise SnapshotGoneError
            return None if rows[0][2] is None else zlib.decompress(rows[0][2])

    def archive(self, first: int, rows: "LabelledVectors") -> None:
        self._to_archive = first, rows

    def archived_near(
        self, vector: "Vector", owner: int, count: int, before: int
    ) -> "LabelledVectors":
        with self._opened_archive() as archive:
            return archive.near(vector, owner, count, before)

    def is_due(self, unsaved: int, *, in_backlog: bool) -> bool:
        if in_backlog:
            return unsaved >= EVERY_IN_A_BACKLOG
        return unsaved >= (FIRST_AT if self.position == START else EVERY)

    def save(self, position: int, changes: Iterable[tuple[Hashable, bytes | None]]) -> None:
        entries = [(_digest(key), value and _with_checksum(value)) for key, value in changes]
        snapshots, is_new = self._snapshots, self.position == START
        with snapshots.lock.held():
            # Under the lock, so that no text is written back once an erasure has been purged.
            stamp = snapshots.stamp(self._chain, position)
            if stamp is None or (is_new and self._path.exists()):
                raise SnapshotGoneError
            if is_new:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                snapshots.remove_outdated(self._chain.space)
                Path(f"{self._path}-journal").unlink(missing_ok=True)
                _remove(self._archive_path)
            with self._connected("rwc" if is_new else "rw") as db, db:
                db.execute("BEGIN IMMEDIATE")
                for table in _SCHEMA if is_new else ():
                    db.execute(table)
                was = db.execute("SELECT position, stamp FROM head").fetchall()
                if was != ([] if is_new else [(self.position, self._stamp)]):
                    raise SnapshotGoneError
                if self._to_archive:
                    # First, so that no snapshot counts on rows that the archive lacks.
                    with self._opened_archive() as archive:
                        archive.add(*self._to_archive)
                    self._to_archive = None
                db.execute("DELETE FROM head")
                db.execute("INSERT INTO head VALUES (?, ?)", (position, stamp))
                kept = (entry for entry in entries if entry[1] is not None)
                db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", kept)
                removed = ((key,) for key, value in entries if value is None)
                db.executemany("DELETE FROM entries WHERE key = ?", removed)
        self.position, self._stamp = position, stamp

    @contextmanager
    def _opened_archive(self) -> Iterator["VectorArchive"]:
        # Late, since most spaces have no archive and LanceDB is slow to import.
        from rehear_streams.runtime.store.vector_archive import VectorArchive

        try:
            if self._archive is None:
                self._archive = VectorArchive(self._archive_path)
            yield self._archive
        except (OSError, RuntimeError, ValueError) as error:
            if "No space left" in str(error):
                raise StoreError(f"cannot write {self._archive_path}: the disk is full") from error
            raise self._discarded(error) from error

    def _discarded(self, error: Exception) -> SnapshotGoneError:
        logger.info("discarding a snapshot", cause=str(error))
        with as_store_errors():
            self._path.unlink(missing_ok=True)
        return SnapshotGoneError()

    @contextmanager
    def _connected(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        uri = f"{self._path.as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=60, isolation_level=None)) as db:
                yield db
        except (sqlite3.Error, zlib.error) as error:
            code = getattr(error, "sqlite_errorname", None)
            if code in _DISK_FAULTS or (code, mode) == ("SQLITE_CANTOPEN", "rwc"):
                # Making it again would fail in the same way, for ever.
                raise StoreError(f"cannot write the snapshot {self._path}: {error}") from error
            raise self._discarded(error) from error


def _name(chain: Chain) -> str:
    return f"{chain.stream}{_LAYOUT}_{chain.generation}_{chain.epoch}"


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _digest(key: Hashable) -> bytes:
    return hashlib.blake2b(repr(key).encode(), digest_size=12).digest()


def _with_checksum(value: bytes) -> bytes:
    return zlib.compress(value, 1 if len(value) <= _COMPRESSED_UP_TO else 0)
