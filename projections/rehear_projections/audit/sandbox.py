"""A caller's SQL runs in a child process that can reach only the rows that the caller may see.

A view does not confine a query and DuckDB's memory limit does not bind every function, so the
walls are the process's own: a memory cap, a deadline, and no access to files.
"""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from rehear_projections.audit.connection import VIEWS, connect

MAX_SECONDS = 30
MAX_ROWS = 100_000
MAX_RESULT_BYTES = 128 << 20
MAX_MEMORY_BYTES = 3 << 30

_PROGRAM = "from rehear_projections.audit.sandbox import serve; serve()"


class Answer(NamedTuple):
    rows: list[dict[str, Any]]
    refusal: str | None = None
    suspect: bool = False
    """The failure may lie in the database file rather than in the query."""


def ask(database: Path, query: str, spaces: list[str] | None) -> Answer:
    """Run a query over these spaces, or over all. The caller keeps writers out meanwhile."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", _PROGRAM],
            input=pickle.dumps((str(database), query, spaces)),
            capture_output=True,
            timeout=MAX_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Answer([], f"ran past the limit of {MAX_SECONDS} seconds")
    if child.returncode:
        return Answer([], "ended its process, most likely at the memory limit", suspect=True)
    answer: Answer = pickle.loads(child.stdout)
    return answer


def serve() -> None:
    database, query, spaces = pickle.load(sys.stdin.buffer)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        # Ends the query even if the parent, which holds the deadline, is killed.
        resource.setrlimit(resource.RLIMIT_CPU, (2 * MAX_SECONDS, 2 * MAX_SECONDS))
    try:
        answer = _run(_confined(database, query, spaces), query)
    except (duckdb.ParserException, duckdb.BinderException, duckdb.PermissionException) as error:
        answer = Answer([], str(error))
    except duckdb.Error as error:
        answer = Answer([], str(error), suspect=True)
    except MemoryError:
        answer = Answer([], "ran past the memory limit")
    reply = pickle.dumps(answer)
    if len(reply) > MAX_RESULT_BYTES:
        reply = pickle.dumps(Answer([], f"gives more than {MAX_RESULT_BYTES >> 20} MiB"))
    sys.stdout.buffer.write(reply)


def _confined(database: str, query: str, spaces: list[str] | None) -> duckdb.DuckDBPyConnection:
    db = connect()
    db.execute("SET threads = 2; SET temp_directory = ''")
    db.execute(f"SET memory_limit = '{MAX_MEMORY_BYTES // 2}B'")
    db.execute(f"ATTACH {duckdb.ConstantExpression(database)} AS audit (READ_ONLY); USE audit")
    if spaces is not None:
        # Copying is the cost, so a query that names views gets only those.
        for view in [view for view in VIEWS if view in query.casefold()] or VIEWS:
            places = ", ".join("?" * len(spaces)) or "NULL"
            db.execute(
                f"CREATE TABLE memory.{view} AS FROM {view} WHERE space IN ({places})", spaces
            )
        db.execute("USE memory; DETACH audit")
    db.execute("SET enable_external_access = false; SET lock_configuration = true")
    db.execute("BEGIN TRANSACTION READ ONLY")
    return db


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
