"""The LanceDB table. It holds a head row for each decided turn, then a row per entry.

Every row names its place in the log, so the table's position is committed with its data. Lance
neither syncs nor checks its files, so each head row carries a checksum of its turn's rows.
"""

import shutil
import uuid
import zlib
from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import lancedb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lancedb.expr import col, lit
from lancedb.index import BTree

from rehear_projections.damage import DamagedError, failure_as_damage
from rehear_projections.recall.entries import Entry, Indexed
from rehear_streams.derived import Decided
from rehear_streams.logs.revisions import Revision
from rehear_streams.logs.sqlite import Checkpoint
from rehear_streams.models.embedder import STORED_FLOAT

_LAYOUT = "entries2"
"""Part of the table's name. A release that changes rows or terms raises it, and so rebuilds."""
_WRITES_PER_COMPACTION = 32
_WRITES_PER_LOOK = 8
"""Counting the fragments costs more than a small write."""
_ROWS_PER_FRAGMENT = 16_384
_LANCE_CACHE_BYTES = 32 << 20
_COLUMNS: dict[str, Any] = {
    "space": pa.string(),
    "position": pa.int64(),
    "part": pa.int32(),
    "seq": pa.int64(),
    "stamp": pa.int64(),
    "checksum": pa.uint32(),
    "decided": pa.string(),
    "start": pa.int32(),
    "end": pa.int32(),
    "text": pa.string(),
    "terms": pa.string(),
    "trust": pa.string(),
    "memory_id": pa.string(),
    "imagined": pa.bool_(),
    "embedded": pa.bool_(),
}


class EntryTable:
    """Anyone may read. Callers of `checkpoint`, `append` and `discard` hold the recall lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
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

    def append(
        self, turns: Sequence[tuple[Checkpoint, Indexed]], dimensions: int, erasure: int
    ) -> None:
        """`erasure` is the last that the log had before these turns were read from it."""
        rows = _to_rows(turns, dimensions)
        with failure_as_damage():
            table = self._current()
            if table is None:
                table = self._create(rows.schema, erasure)
            version = table.add(rows).version
            self._read_to = (table.name, version), turns[-1][0]
            if version % _WRITES_PER_LOOK == 0 and self._is_fragmented(table):
                self._compact(table)
                self._read_to = (table.name, table.version), turns[-1][0]

    def read(self, space: str, after: int, revisions: Sequence[Revision]) -> list[Indexed]:
        """A space's turns past a position, checked link by link."""
        with failure_as_damage():
            if (table := self._current()) is None:
                return []
            # An expression, never a string: quoted SQL has returned other spaces' rows.
            wanted = (col("space") == lit(space)) & (col("position") > lit(after))
            rows = _surviving(_select(table, wanted, [*_COLUMNS, "vector"]), revisions)
            turns = _from_rows(rows.sort_by([("position", "ascending"), ("part", "ascending")]))
        for turn in turns:
            if (turn.decided.space, turn.decided.previous) != (space, after):
                raise DamagedError("rows are missing or misplaced")
            after = turn.decided.position
        return turns

    def purge(self, revisions: Sequence[Revision]) -> None:
        """Deleted rows stay in Lance's files, so the surviving ones move to a new table."""
        erasure = max((revision.number for revision in revisions if revision.erases), default=0)
        with failure_as_damage():
            table = self._current()
            if table is not None and _purged_to(table.name) < erasure:
                name, staging = _name(erasure), self._folder / "staging"
                batches = table.search().limit(None).to_batches(_ROWS_PER_FRAGMENT)
                survivors = (_surviving(batch, revisions) for batch in batches)
                reader = pa.RecordBatchReader.from_batches(table.schema, survivors)
                lancedb.connect(staging).create_table(name, reader).create_index(
                    "space", config=BTree()
                )
                (staging / f"{name}.lance").rename(self._folder / f"{name}.lance")
            for leftover in self._leftovers():
                shutil.rmtree(leftover)

    def residue(self, erasure: Revision) -> int:
        """How many rows or folders may still hold what the erasure named."""
        with failure_as_damage():
            left = len(self._leftovers())
            if (table := self._current()) is None:
                return left
            rows = _select(table, col("space") == lit(erasure.space), ["space", "position", "seq"])
            old_files = _purged_to(table.name) < erasure.number
            return left + old_files + len(rows) - len(_surviving(rows, [erasure]))

    def discard(self) -> None:
        self._table = None
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _current(self) -> Any:
        """Each build has a name of its own, so no process reads a new one through old caches."""
        name = max((path.stem for path in self._folder.glob(f"{_LAYOUT}-*.lance")), default=None)
        table = self._table
        if name is None:
            return None
        if table is None or table.name != name:
            table = self._table = self._connect().open_table(name)
        return table

    def _leftovers(self) -> list[Path]:
        current = self._current()
        return [p for p in self._folder.glob("*") if current is None or p.stem != current.name]

    def _create(self, schema: pa.Schema, erasure: int) -> Any:
        self.discard()
        self._table = self._connect().create_table(_name(erasure), schema=schema)
        return self._table

    def _connect(self) -> Any:
        return lancedb.connect(
            self._folder,
            read_consistency_interval=timedelta(0),
            session=lancedb.Session(_LANCE_CACHE_BYTES, _LANCE_CACHE_BYTES),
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


def _name(erasure: int) -> str:
    return f"{_LAYOUT}-{erasure:010}-{uuid.uuid4().hex}"


def _purged_to(name: str) -> int:
    return int(name.split("-")[1])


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


def _checksum(decided: str, entries: Sequence[Entry]) -> int:
    checksum = zlib.crc32(decided.encode())
    for *fields, vector in entries:
        checksum = zlib.crc32("\0".join(map(str, fields)).encode() + (vector or b""), checksum)
    return checksum


def _to_rows(turns: Sequence[tuple[Checkpoint, Indexed]], dimensions: int) -> pa.Table:
    rows: list[dict[str, Any]] = []
    for checkpoint, (decided, entries) in turns:
        place = {"space": decided.space, "position": decided.position, **checkpoint._asdict()}
        body = decided.model_dump_json()
        rows.append(place | {"part": 0, "decided": body, "checksum": _checksum(body, entries)})
        rows += (
            place | entry._asdict() | {"part": part, "embedded": entry.vector is not None}
            for part, entry in enumerate(entries, 1)
        )
    blank = bytes(dimensions * STORED_FLOAT.itemsize)
    floats = np.frombuffer(b"".join(row.get("vector") or blank for row in rows), STORED_FLOAT)
    table = pa.Table.from_pylist(rows, pa.schema(_COLUMNS))
    return table.append_column("vector", pa.FixedSizeListArray.from_arrays(floats, dimensions))


def _from_rows(rows: pa.Table) -> list[Indexed]:
    if not len(rows):
        return []
    vectors = rows["vector"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
    columns = rows.select(["position", "decided", "checksum", "embedded", *Entry._fields[:-1]])
    turns = []
    values = zip(*columns.to_pydict().values(), vectors, strict=True)
    for _, group in groupby(values, itemgetter(0)):
        (_, decided, checksum, *_), *parts = group
        entries = [
            Entry._make((*fields, vector.tobytes() if embedded else None))
            for _, _, _, embedded, *fields, vector in parts
        ]
        if decided is None or _checksum(decided, entries) != checksum:
            raise DamagedError("a checksum does not match")
        turns.append(Indexed(Decided.model_validate_json(decided), entries))
    return turns
