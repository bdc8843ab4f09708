"""One large space's folder, kept level with the log. No other space has anything in it."""

import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import lancedb

from rehear_projections.damage import DamagedError, failure_as_damage
from rehear_projections.recall.fates import Fates
from rehear_projections.recall.large import writing
from rehear_projections.recall.large.records import SCHEMA, Records
from rehear_projections.recall.large.search_table import SearchTable, search_rows
from rehear_projections.recall.large.space import LargeSpace
from rehear_streams.diagnostics import logger
from rehear_streams.domain.chains import START
from rehear_streams.domain.log_entries import Revision
from rehear_streams.ports import LogReader

_BATCH = 2000
_UNSEARCHABLE_TURNS = 64
"""Fewer new turns than this wait, since small fragments slow LanceDB. Every read looks at them."""
_RECORDS = "records.sqlite"
_BUSY_SECONDS = 30


class LargeStore:
    """The folder holds one build, which is named for the space's last revision.

    Anyone may read. Callers of the methods that write, and of `residue`, hold the space's lock.
    """

    def __init__(
        self, folder: Path, space: str, log: LogReader, generation: int, session: lancedb.Session
    ) -> None:
        self._folder, self._space, self._session = folder, space, session
        self._log, self._generation = log, generation
        self._search: tuple[Path, SearchTable] | None = None
        self._fates: dict[tuple[Path, int], Fates] = {}
        """For the build and position that this process last wrote."""

    @contextmanager
    def reading(self) -> Iterator[LargeSpace | None]:
        """None if there is no build, or if a revision has come since."""
        build, revisions = self.build(), self._log.revisions.of_space(self._space)
        if build is None or _revised_to(build) != _last(revisions):
            yield None
            return
        epoch = max((revision.position for revision in revisions), default=START)
        with closing(_connect(build)) as db:
            db.execute("BEGIN")
            yield LargeSpace(self._space, epoch, self._checked(db), self._search_of(build))

    def position(self) -> int:
        """How far it can be read."""
        build = self.build()
        if build and _revised_to(build) == _last(self._log.revisions.of_space(self._space)):
            with suppress(DamagedError), closing(_connect(build)) as db:
                return self._checked(db).position
        return START

    def write_batch(self, until: int) -> bool:
        """Returns whether more is left before that position."""
        with failure_as_damage():
            build = self._revised() or self._begin()
            with closing(_connect(build)) as db:
                position = self._checked(db).position
                batch = self._log.settled_in(self._space, self._generation, position, _BATCH)
                if _revised_to(build) != _last(self._log.revisions.of_space(self._space)):
                    return True
                search = self._search_of(build)
                if batch:
                    with db:
                        db.execute("BEGIN IMMEDIATE")
                        fates = self._fates.pop((build, position), None)
                        fates = writing.add(db, batch, search, fates)
                    self._fates = {(build, batch[-1].decided.position): fates}
                records = Records(db)
                # The search table follows the records, so a crash here only leaves it behind.
                self._make_searchable(records, search)
            more = bool(batch) and records.position < until
            search.maintain(in_backlog=more)
            return more

    def purge(self) -> None:
        with failure_as_damage():
            self._revised()

    def residue(self, erasure: Revision) -> int:
        """How many folders may still hold what the erasure named."""
        build = self.build()
        stale = build is not None and _revised_to(build) < erasure.number
        return stale + len(self._leftovers(build))

    def build(self) -> Path | None:
        return max(self._folder.glob("[0-9]*"), default=None)

    def discard(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _checked(self, db: sqlite3.Connection) -> Records:
        records = Records(db)
        if not self._log.holds("decisions", records.checkpoint):
            raise DamagedError("it was built from another log")
        return records

    def _make_searchable(self, records: Records, search: SearchTable) -> None:
        if (searchable := search.refresh()) > records.totals.rows:
            raise DamagedError("its search table is ahead of its records")
        waiting = records.turns_from(searchable)
        for start in range(0, len(waiting) - _UNSEARCHABLE_TURNS + 1, 2 * _BATCH):
            turns = records.turns(waiting[start : start + 2 * _BATCH])
            search.append(search_rows(turns, records.totals.dimensions))
            records.forget_parsed()

    def _begin(self) -> Path:
        logger.warning("indexing a large space from the log; its reads are behind until then")
        number = _last(self._log.revisions.of_space(self._space))
        with closing(self._draft()):
            pass
        return self._publish(number)

    def _revised(self) -> Path | None:
        """The build, made anew from what the space's latest revisions have left of it."""
        build, revisions = self.build(), self._log.revisions.of_space(self._space)
        self._clear(build)
        if build is None or _revised_to(build) == _last(revisions):
            return build
        if _revised_to(build) > _last(revisions):
            raise DamagedError("it was built from another log")
        since = min(each.since for each in revisions if each.number > _revised_to(build))
        with closing(self._draft()) as db:
            db.execute("ATTACH ? AS old", (_address(build),))
            with db:
                db.execute("BEGIN")
                writing.copy_before(db, since)
            rows = Records(db).totals.rows
        self._search_of(build).copy_to(self._folder / "draft", rows)
        return self._publish(_last(revisions))

    def _draft(self) -> sqlite3.Connection:
        (self._folder / "draft").mkdir(parents=True)
        db = sqlite3.connect((self._folder / "draft" / _RECORDS).as_uri(), uri=True)
        db.executescript(f"PRAGMA page_size = 16384; BEGIN; {SCHEMA} COMMIT;")
        return db

    def _publish(self, revision: int) -> Path:
        """Each build has a name of its own, so no process reads a new one through old caches."""
        draft = self._folder / "draft"
        with closing(_connect(draft)) as db:
            db.execute("PRAGMA journal_mode = WAL")
        build = draft.rename(self._folder / f"{revision:010}-{uuid.uuid4().hex}")
        self._clear(build)
        return build

    def _clear(self, build: Path | None) -> None:
        for leftover in self._leftovers(build):
            shutil.rmtree(leftover)

    def _leftovers(self, build: Path | None) -> list[Path]:
        return [path for path in self._folder.glob("*/") if path != build]

    def _search_of(self, build: Path) -> SearchTable:
        if (search := self._search) is None or search[0] != build:
            search = self._search = build, SearchTable(build, self._session)
        return search[1]


def _connect(build: Path) -> sqlite3.Connection:
    with failure_as_damage():
        db = sqlite3.connect(_address(build), _BUSY_SECONDS, isolation_level=None, uri=True)
        db.execute("PRAGMA synchronous = NORMAL")
        return db


def _address(build: Path) -> str:
    """A file that is gone is not made again."""
    return f"{(build / _RECORDS).as_uri()}?mode=rw"


def _revised_to(build: Path) -> int:
    return int(build.name.partition("-")[0])


def _last(revisions: list[Revision]) -> int:
    return revisions[-1].number if revisions else 0
