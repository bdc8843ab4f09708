"""The small spaces' rows, spread over LanceDB tables so that an erasure rewrites only one."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import lancedb
from pydantic import BaseModel

from rehear_projections.damage import DamagedError, failure_as_damage
from rehear_projections.recall.entries import Indexed
from rehear_projections.recall.rows import Row, seq_of
from rehear_projections.recall.table import EntryTable
from rehear_streams.domain.log_entries import Checkpoint, Revision
from rehear_streams.ports import LogReader
from rehear_streams.runtime.kafka.records import partition_of

_SHARDS = 48
"""Spaces are spread as over Kafka's partitions, and the usual numbers of those divide this one.
A store that holds one partition then has only its share of the tables."""
_LANCE_CACHE_BYTES = 32 << 20


class Progress(BaseModel):
    checkpoint: Checkpoint = Checkpoint()
    """Every shard has all of its turns up to here. After a crash, some have more."""
    large: set[str] = set()
    """The spaces that were passed over, since each has a store of its own."""


class Shards:
    """Anyone may call `progress` and `read`. Callers of the others hold the recall lock."""

    def __init__(self, folder: Path, log: LogReader) -> None:
        self._folder, self._log = folder, log
        self._progress = folder / "progress.json"
        session = lancedb.Session(_LANCE_CACHE_BYTES, _LANCE_CACHE_BYTES)
        self._tables = [EntryTable(folder / f"{shard:02}", session) for shard in range(_SHARDS)]

    def progress(self) -> Progress:
        with failure_as_damage():
            try:
                progress = Progress.model_validate_json(self._progress.read_bytes())
            except FileNotFoundError:
                return Progress()
        self._check(progress.checkpoint)
        return progress

    def read(self, space: str, after: int) -> Iterator[list[Indexed]]:
        until, revisions = self.progress().checkpoint, self._log.revisions.of_space(space)
        return self._table_of(space).read(space, after, until, revisions)

    def append(self, rows: Mapping[str, list[Row]], erasure: int, progress: Progress) -> None:
        """`erasure` is the last that the log had before these spaces' turns were read from it."""
        for space in progress.large - self.progress().large:
            self._table_of(space).remove(space)
        by_table: dict[EntryTable, list[Row]] = defaultdict(list)
        for space, added in rows.items():
            by_table[self._table_of(space)] += added
        for table, added in by_table.items():
            self._check(reached := table.checkpoint())
            if new := sorted((row for row in added if seq_of(row) > reached.seq), key=seq_of):
                table.append(new, erasure)
        with failure_as_damage():
            self._folder.mkdir(parents=True, exist_ok=True)
            draft = self._progress.with_suffix(".new")
            draft.write_bytes(progress.model_dump_json().encode())
            draft.replace(self._progress)

    def purge(self, revisions: Sequence[Revision]) -> None:
        by_table: dict[EntryTable, list[Revision]] = defaultdict(list)
        for revision in revisions:
            by_table[self._table_of(revision.space)].append(revision)
        for table, own in by_table.items():
            table.purge(own)

    def residue(self, erasure: Revision) -> int:
        return self._table_of(erasure.space).residue(erasure)

    def discard(self) -> None:
        self._progress.unlink(missing_ok=True)
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _table_of(self, space: str) -> EntryTable:
        return self._tables[partition_of(space, _SHARDS)]

    def _check(self, checkpoint: Checkpoint) -> None:
        if not self._log.holds("decisions", checkpoint):
            raise DamagedError("it was built from another log")
