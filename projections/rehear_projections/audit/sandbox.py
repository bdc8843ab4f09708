"""Runs a caller's SQL in a child process that has only the rows that the caller may see.

A view does not confine a query and DuckDB's memory limit does not bind every function, so the
limits are set on the process: a memory cap, a deadline, and no access to files.
"""

import io
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.resources import files
from typing import Any, NamedTuple

import duckdb

from rehear_projections.audit.connection import connect
from rehear_projections.audit.views import VIEWS, named_in
from rehear_streams.domain.errors import InvalidInputError

MAX_SECONDS = 30
MAX_ROWS = 100_000
MAX_RESULT_BYTES = 128 << 20
MAX_MEMORY_BYTES = 3 << 30

_PROGRAM = "from rehear_projections.audit.sandbox import serve; serve()"


class Database(NamedTuple):
    path: str
    spaces: list[str] | None
    """Those that the caller may see, if not all."""


class File(NamedTuple):
    """Some of the rows of a view, of `other.VIEW`, or of `differences`."""

    table: str
    parquet: bytes


class Answer(NamedTuple):
    rows: list[dict[str, Any]]
    refusal: str | None = None


class Sandbox:
    """A child process that runs one query. It needs the database only until `load` returns."""

    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._late = False
        self._refusal: str | None = None
        self._timer = threading.Timer(MAX_SECONDS, self._time_out)

    def close(self) -> None:
        self._timer.cancel()
        self._child.kill()
        self._child.communicate()

    def load(self, query: str, rows: Database | list[File]) -> bool:
        """Copy the rows in, and return whether that worked. If not, `rows` says why."""
        assert self._child.stdin
        self._timer.start()
        with suppress(BrokenPipeError):
            pickle.dump((query, rows), self._child.stdin)
            self._child.stdin.flush()
        self._refusal = self.answer().refusal
        return not self._refusal

    def rows(self) -> list[dict[str, Any]]:
        answer = Answer([], self._refusal) if self._refusal else self.answer()
        if answer.refusal:
            raise InvalidInputError(f"query: {answer.refusal}")
        return answer.rows

    def answer(self) -> Answer:
        assert self._child.stdout
        try:
            answer: Answer = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            limit = f"limit of {MAX_SECONDS} seconds" if self._late else "memory limit"
            return Answer([], f"ran past the {limit}")
        return answer

    def _time_out(self) -> None:
        self._late = True
        self._child.kill()


def serve() -> None:
    if sys.platform != "win32":
        import resource

        # The CPU limit ends the query even if the parent, which holds the deadline, is killed.
        limits = {resource.RLIMIT_DATA: MAX_MEMORY_BYTES, resource.RLIMIT_CPU: 2 * MAX_SECONDS}
        for kind, limit in limits.items():
            # Refused if a lower limit is inherited. macOS also refuses a data limit below the
            # address space already reserved, which leaves DuckDB's own memory limit.
            with suppress(ValueError):
                resource.setrlimit(kind, (limit, limit))
    db = connect()
    query, rows = pickle.load(sys.stdin.buffer)
    try:
        _confine(db, query, rows)
        _reply(Answer([]))
        _reply(_run(db, query))
    except duckdb.Error as error:
        _reply(Answer([], str(error)))


def _reply(answer: Answer) -> None:
    reply = pickle.dumps(answer)
    if len(reply) > MAX_RESULT_BYTES:
        reply = pickle.dumps(Answer([], f"gives more than {MAX_RESULT_BYTES >> 20} MiB"))
    sys.stdout.buffer.write(reply)
    sys.stdout.buffer.flush()


def _confine(db: duckdb.DuckDBPyConnection, query: str, rows: Database | list[File]) -> None:
    db.execute("SET threads = 2; SET temp_directory = ''")
    db.execute(f"SET memory_limit = '{MAX_MEMORY_BYTES * 2 // 3}B'")
    if isinstance(rows, Database):
        _copy_views(db, query, *rows)
    else:
        _copy_files(db, rows)
    db.execute("SET enable_external_access = false; SET lock_configuration = true")
    db.execute("BEGIN TRANSACTION READ ONLY")


def _copy_views(
    db: duckdb.DuckDBPyConnection, query: str, database: str, spaces: list[str] | None
) -> None:
    db.execute(f"ATTACH {duckdb.ConstantExpression(database)} AS audit (READ_ONLY); USE audit")
    visible = "true" if spaces is None else f"space IN ({', '.join('?' * len(spaces)) or 'NULL'})"
    for view in named_in(query, VIEWS):
        db.execute(f"CREATE TABLE memory.{view} AS FROM {view} WHERE {visible}", spaces)
    db.execute("USE memory; DETACH audit")


def _copy_files(db: duckdb.DuckDBPyConnection, given: list[File]) -> None:
    # Late, so that other queries do not wait for it to load.
    import pyarrow.parquet as pq

    # The empty views give the tables their exact types, which Parquet does not keep.
    schema = files(__package__).joinpath("schema.sql").read_text()
    db.execute(f"CREATE SCHEMA other; ATTACH ':memory:' AS audit; USE audit; {schema}")
    for table in {file.table for file in given} - {"differences"}:
        db.execute(f"CREATE TABLE memory.{table} AS FROM {table.removeprefix('other.')}")
    db.execute("USE memory; DETACH audit")
    while given:
        table, parquet = given.pop(0)
        db.register("given", pq.ParquetFile(io.BytesIO(parquet)).read(use_threads=False))
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM given LIMIT 0")
        db.execute(f"INSERT INTO {table} FROM given")
        db.unregister("given")


def _run(db: duckdb.DuckDBPyConnection, query: str) -> Answer:
    if [s.type for s in db.extract_statements(query)] != [duckdb.StatementType.SELECT]:
        return Answer([], "must be one SELECT statement")
    cursor = db.execute(query)
    names: dict[str, None] = {}
    for column, *_ in cursor.description:
        # A join can give two columns one name, and a dict would drop one of them.
        name, copies = column, 0
        while name in names:
            name = f"{column}_{(copies := copies + 1)}"
        names[name] = None
    rows = cursor.fetchmany(MAX_ROWS + 1)
    if len(rows) > MAX_ROWS:
        return Answer([], f"gives more than {MAX_ROWS:,} rows; add a LIMIT or a WHERE")
    return Answer([dict(zip(names, row, strict=True)) for row in rows])
