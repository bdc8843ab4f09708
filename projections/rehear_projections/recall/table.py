"""One shard's LanceDB table. Each row names its place in the log, so none is written twice."""

import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import lancedb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lancedb.expr import col, lit
from lancedb.index import BTree

from rehear_projections.damage import DamagedError, failure_as_damage
from rehear_projections.recall.entries import Indexed
from rehear_projections.recall.rows import SCHEMA, Row, to_arrow, turns_in
from rehear_streams.domain.log_entries import Checkpoint, Revision

_WRITES_PER_COMPACTION = 32
_WRITES_PER_LOOK = 8
"""Counting the fragments costs more than a small write."""
_ROWS_PER_FRAGMENT = 16_384
_TURNS_AT_ONCE = 2000


class EntryTable:
    """Anyone may read. Callers of the other methods hold the recall lock."""

    def __init__(self, folder: Path, session: lancedb.Session) -> None:
        self._folder, self._session = folder, session
        self._table: Any = None
        self._read_to: tuple[object, Checkpoint] = (None, Checkpoint())

    def checkpoint(self) -> Checkpoint:
        with failure_as_damage():
            if (table := self._current()) is None:
                return Checkpoint()
            version = (table.name, table.version)
            if self._read_to[0] != version:
                heads = _select(table, col("part") == lit(0), ["seq", "stamp"])
                last = heads.filter(pc.equal(heads["seq"], pc.max(heads["seq"]))).to_pylist()
                self._read_to = version, Checkpoint(**last[0]) if last else Checkpoint()
            return self._read_to[1]

    def append(self, added: Sequence[Row], erasure: int) -> None:
        """`erasure` is the last that the log had before these turns were read from it."""
        rows = to_arrow(added)
        reached = Checkpoint(rows["seq"][-1].as_py(), rows["stamp"][-1].as_py())
        with failure_as_damage():
            table = self._current()
            if table is None:
                table = self._create(erasure)
            version = table.add(rows).version
            self._read_to = (table.name, version), reached
            if version % _WRITES_PER_LOOK == 0 and self._is_fragmented(table):
                self._compact(table)
                self._read_to = (table.name, table.version), reached

    def read(
        self, space: str, after: int, until: Checkpoint, revisions: Sequence[Revision]
    ) -> Iterator[list[Indexed]]:
        """A space's turns past a position, a batch at a time, checked link by link."""
        with failure_as_damage():
            if (table := self._current()) is None:
                return
            # An expression, never a string: quoted SQL has returned other spaces' rows.
            wanted = (col("space") == lit(space)) & (col("position") > lit(after))
            rows = _select(table, wanted, SCHEMA.names).filter(pc.field("seq") <= until.seq)
            rows = _surviving(rows, revisions)
            order = pc.sort_indices(rows, [("position", "ascending"), ("part", "ascending")])
            heads = np.flatnonzero(rows["part"].take(order).to_numpy() == 0)
            batches = np.split(order.to_numpy(), heads[_TURNS_AT_ONCE::_TURNS_AT_ONCE])
            rows = rows.combine_chunks()
        for batch in batches:
            with failure_as_damage():
                turns = turns_in(rows.take(batch))
            for turn in turns:
                if (turn.decided.space, turn.decided.previous) != (space, after):
                    raise DamagedError("rows are missing or misplaced")
                after = turn.decided.position
            yield turns

    def purge(self, revisions: Sequence[Revision]) -> None:
        """Deleted rows stay in Lance's files, so the surviving ones move to a new table."""
        erasure = max((revision.number for revision in revisions if revision.erases), default=0)
        with failure_as_damage():
            table = self._current()
            if table is not None and _purged_to(table.name) < erasure:
                self._rewrite(table, erasure, lambda rows: _surviving(rows, revisions))
            self._clear_leftovers()

    def remove(self, space: str) -> None:
        """Free the room of a space that is kept elsewhere from now on."""
        with failure_as_damage():
            if (table := self._current()) is not None:
                others = pc.field("space") != space
                self._rewrite(table, _purged_to(table.name), lambda rows: rows.filter(others))
            self._clear_leftovers()

    def residue(self, erasure: Revision) -> int:
        """How many rows or folders may still hold what the erasure named."""
        with failure_as_damage():
            left = len(self._leftovers())
            if (table := self._current()) is None:
                return left
            rows = _select(table, col("space") == lit(erasure.space), ["space", "position", "seq"])
            old_files = _purged_to(table.name) < erasure.number
            return left + old_files + len(rows) - len(_surviving(rows, [erasure]))

    def _current(self) -> Any:
        """Each build has a name of its own, so no process reads a new one through old caches."""
        name = max((path.stem for path in self._folder.glob("*.lance")), default=None)
        table = self._table
        if name is None:
            return None
        if table is None or table.name != name:
            table = self._table = self._connect().open_table(name)
        return table

    def _rewrite(self, table: Any, erasure: int, kept: Callable[[Any], Any]) -> None:
        name, staging = _name(erasure, int(table.name.split("-")[1]) + 1), self._folder / "staging"
        batches = map(kept, table.search().limit(None).to_batches(_ROWS_PER_FRAGMENT))
        reader = pa.RecordBatchReader.from_batches(table.schema, batches)
        lancedb.connect(staging).create_table(name, reader).create_index("space", config=BTree())
        (staging / f"{name}.lance").rename(self._folder / f"{name}.lance")

    def _clear_leftovers(self) -> None:
        for leftover in self._leftovers():
            shutil.rmtree(leftover)

    def _leftovers(self) -> list[Path]:
        current = self._current()
        return [p for p in self._folder.glob("*") if current is None or p.stem != current.name]

    def _create(self, erasure: int) -> Any:
        self._clear_leftovers()
        self._table = self._connect().create_table(_name(erasure), schema=SCHEMA)
        return self._table

    def _connect(self) -> Any:
        return lancedb.connect(
            self._folder,
            read_consistency_interval=timedelta(0),
            session=self._session,
        )

    @staticmethod
    def _is_fragmented(table: Any) -> bool:
        stats = table.stats()
        spare = stats["fragment_stats"]["num_fragments"] - stats["num_rows"] // _ROWS_PER_FRAGMENT
        return bool(spare > _WRITES_PER_COMPACTION - _WRITES_PER_LOOK)

    @staticmethod
    def _compact(table: Any) -> None:
        if not list(table.list_indices()):
            table.create_index("space", config=BTree())
        # A reader that loses its files to this clean-up reads again under the lock.
        table.optimize(
            cleanup_older_than=timedelta(seconds=1),
            compaction_options={"target_rows_per_fragment": _ROWS_PER_FRAGMENT},
        )


def _name(erasure: int, rewrites: int = 0) -> str:
    """A table that replaces another sorts after it."""
    return f"{erasure:010}-{rewrites:06}-{uuid.uuid4().hex}"


def _purged_to(name: str) -> int:
    return int(name.split("-")[0])


def _surviving(rows: Any, revisions: Sequence[Revision]) -> Any:
    """Without the rows of decisions that a revision dropped."""
    spaces = set(pc.unique(rows["space"]).to_pylist()) if revisions else set()
    for revision in revisions:
        if revision.space in spaces:
            rows = rows.filter(
                (pc.field("space") != revision.space)
                | (pc.field("position") < revision.since)
                | (pc.field("seq") > revision.last_decision)
            )
    return rows


def _select(table: Any, where: Any, columns: list[str]) -> pa.Table:
    return table.search().where(where).select(columns).limit(None).to_arrow()
