"""Moves the audit's rows from the DuckDB file to Parquet files, each of one shard of the spaces.

The DuckDB file so stays small, and an erasure rewrites only it and the files of one shard. Each
view in `store` joins a table in `recent` to its files. The list of files commits with the rows
that leave the table, and a file that is not on the list is a leftover.
"""

import glob
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from duckdb import ConstantExpression
from duckdb import DuckDBPyConnection as Connection

from rehear_projections.audit.questions import rows

TABLES = ("events", "decisions", "changes", "briefs")
_RECENT_ROWS = 4096
"""The most that a table keeps in the DuckDB file."""
_SHARD = "md5_number_lower({}) % 32"


class Shards:
    """Use it under the audit's lock, with a connection that is in no transaction."""

    def __init__(self, db: Connection, folder: Path) -> None:
        self._db, self._folder = db, folder

    def follow_folder(self) -> None:
        """The views name files by their whole paths, which a copy of the folder has to change."""
        if rows(self._db, "FROM recent.files WHERE folder <> ? LIMIT 1", str(self._folder)):
            self._db.begin()
            self._db.execute("UPDATE recent.files SET folder = ?", [str(self._folder)])
            self._commit(TABLES)

    def move_out_if_full(self) -> None:
        sizes = " UNION ALL ".join(f"SELECT '{t}', count(*) FROM recent.{t}" for t in TABLES)
        full = [table for table, size in self._db.execute(sizes).fetchall() if size > _RECENT_ROWS]
        if not full:
            return
        self._db.begin()
        for table in full:
            counts = f"SELECT {_SHARD.format('space')}, list(DISTINCT space), count(*)"
            for shard, spaces, count in self._db.execute(
                f"{counts} FROM recent.{table} GROUP BY 1"
            ).fetchall():
                self._move_out(table, shard, spaces, count)
            self._db.execute(f"DELETE FROM recent.{table}")
        self._commit(full)

    def delete(self, table: str, space: str, where: str, parameters: Sequence[object]) -> None:
        """Remove the rows that meet a condition, which must hold for none of another space."""
        self._db.begin()
        self._db.execute(f"DELETE FROM recent.{table} WHERE {where}", parameters)
        shard = self._shard_of(space)
        holding = [
            name
            for name, _ in self._files(table, shard)
            if rows(self._db, f"FROM {self._scan([name])} WHERE {where} LIMIT 1", *parameters)
        ]
        if holding:
            survivors = f"FROM {self._scan(holding)} WHERE ({where}) IS NOT TRUE"
            self._replace(table, shard, holding, survivors, parameters)
        self._commit([table] if holding else [])

    def count(self, table: str, space: str, where: str, parameters: Sequence[object]) -> int:
        """How many of the space's rows meet a condition."""
        names = [name for name, _ in self._files(table, self._shard_of(space))]
        query = f"SELECT count(*) AS n FROM ({self._all_rows(table, names)}) WHERE {where}"
        return int(rows(self._db, query, *parameters)[0]["n"])

    def leftovers(self) -> list[Path]:
        listed = {row["name"] for row in rows(self._db, "SELECT name FROM recent.files")}
        return [path for path in self._folder.glob("*") if path.name not in listed]

    def remove_leftovers(self) -> None:
        for path in self.leftovers():
            path.unlink()

    def _move_out(self, table: str, shard: int, spaces: list[str], count: int) -> None:
        """The new file takes in those that are not much larger, so a shard has only a few."""
        merged = []
        for name, size in self._files(table, shard):
            if size <= 2 * count:
                merged.append(name)
                count += size
        query = self._all_rows(table, merged, recent="space IN ?::TEXT[]")
        self._replace(table, shard, merged, query, [spaces])

    def _replace(
        self, table: str, shard: int, old: list[str], query: str, parameters: Sequence[object]
    ) -> None:
        self._folder.mkdir(exist_ok=True)
        name = f"{table}-{shard}-{uuid.uuid4().hex}.parquet"
        target = ConstantExpression(str(self._folder / name))
        copy = f"COPY ({query}) TO {target} (FORMAT parquet, COMPRESSION zstd)"
        [(size,)] = self._db.execute(copy, parameters).fetchall()
        self._db.execute("DELETE FROM recent.files WHERE name IN ?::TEXT[]", [old])
        listed = [str(self._folder), name, table, shard, size]
        self._db.execute("INSERT INTO recent.files VALUES (?, ?, ?, ?, ?)", listed)

    def _commit(self, changed: Sequence[str]) -> None:
        for table in changed:
            files = rows(self._db, "SELECT name FROM recent.files WHERE of_table = ?", table)
            query = self._all_rows(table, [row["name"] for row in files])
            self._db.execute(f"CREATE OR REPLACE VIEW store.{table} AS {query}")
        self._db.commit()
        if changed:
            self.remove_leftovers()

    def _shard_of(self, space: str) -> int:
        return int(rows(self._db, f"SELECT {_SHARD.format('?::TEXT')} AS n", space)[0]["n"])

    def _files(self, table: str, shard: int) -> list[tuple[str, int]]:
        """Each with its number of rows, smallest first."""
        query = "SELECT name, size FROM recent.files WHERE of_table = ? AND shard = ? ORDER BY size"
        return self._db.execute(query, [table, shard]).fetchall()

    def _all_rows(self, table: str, names: list[str], recent: str = "true") -> str:
        in_files = f" UNION ALL FROM {self._scan(names)}" if names else ""
        return f"FROM recent.{table} WHERE {recent}{in_files}"

    def _scan(self, names: Iterable[str]) -> str:
        paths = (str(ConstantExpression(glob.escape(str(self._folder / n)))) for n in names)
        return f"read_parquet([{', '.join(paths)}], hive_partitioning = false)"
