"""Brings a log of format 1 to format 2, in place.

Each step is a transaction, and the file itself shows which steps remain, so a migration that was
cut short goes on where it stopped.
"""

import sqlite3
from pathlib import Path

from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import StoreError
from rehear_streams.runtime.store.compression import packed
from rehear_streams.runtime.store.schema import PAGE_BYTES, TEXT_TABLES, digest_hint, session_hint

_ROWS_PER_COMMIT = 2000
_COMMITS_PER_REPORT = 25
_DERIVED = "seq, stamp, generation, space, position, packed(body)"
_CONVERSIONS = {
    "events": "*, session_hint(session), digest_hint(digest)",
    "candidates": _DERIVED,
    "decisions": _DERIVED,
    "briefs": "*",
    "failures": "*",
}


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Do nothing if the file is of format 2. The caller keeps other openers out meanwhile."""
    # The page size changes last, so it marks the end.
    if db.execute("PRAGMA page_size").fetchone() == (PAGE_BYTES,):
        return
    logger.warning("migrating the log to format 2; it is safe to interrupt", path=str(path))
    try:
        db.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.OperationalError as error:
        raise StoreError(
            f"cannot migrate {path} to format 2 ({error}); stop every program that uses it"
        ) from error
    if not db.execute(
        "SELECT 1 FROM pragma_table_xinfo('events') WHERE name = 'filler'"
    ).fetchall():
        _set_old_tables_aside(db)
    for convert in (packed, session_hint, digest_hint):
        db.create_function(convert.__name__, 1, convert)
    for table in _CONVERSIONS:
        if db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (f"old_{table}",)).fetchall():
            _move_rows(db, table)
    logger.warning("migrating the log: compacting the file")
    db.executescript(f"PRAGMA page_size = {PAGE_BYTES}; VACUUM")
    logger.warning("the log is migrated")


def _set_old_tables_aside(db: sqlite3.Connection) -> None:
    """The counters carry over, so that no position or checkpoint is given out twice."""
    named = "SELECT name, tbl_name FROM sqlite_master WHERE type = 'index' AND sql NOTNULL"
    indexes = [name for name, table in db.execute(named) if table in _CONVERSIONS]
    db.executescript(
        f"""BEGIN IMMEDIATE;
        {"".join(f"DROP INDEX {index};" for index in indexes)}
        {"".join(f"ALTER TABLE {table} RENAME TO old_{table};" for table in _CONVERSIONS)}
        {TEXT_TABLES}
        INSERT INTO sqlite_sequence
            SELECT substr(name, 5), seq FROM sqlite_sequence WHERE name GLOB 'old_*';
        COMMIT;"""
    )


def _move_rows(db: sqlite3.Connection, table: str) -> None:
    [rows] = db.execute(f"SELECT count(*) FROM old_{table}").fetchone()
    first = f"old_{table} WHERE rowid IN (SELECT rowid FROM old_{table} ORDER BY rowid LIMIT ?)"
    for commits, left in enumerate(range(rows, 0, -_ROWS_PER_COMMIT)):
        if commits % _COMMITS_PER_REPORT == 0:
            logger.warning("migrating the log", table=table, rows_left=left)
        with db:
            db.execute("BEGIN IMMEDIATE")
            move = f"INSERT INTO {table} SELECT {_CONVERSIONS[table]} FROM {first}"
            db.execute(move, (_ROWS_PER_COMMIT,))
            db.execute(f"DELETE FROM {first}", (_ROWS_PER_COMMIT,))
    db.execute(f"DROP TABLE old_{table}")
