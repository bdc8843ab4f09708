"""A decided turn as rows of a shard's table: a head row, then a row per entry.

Lance neither syncs nor checks its files, so each head row carries a checksum of its turn's rows.
"""

import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa

from rehear_projections.damage import DamagedError
from rehear_projections.recall.entries import Entry, Indexed
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.log_entries import Settled

Row = tuple[Any, ...]
"""A value for each of the columns."""

_COLUMNS: dict[str, Any] = {
    "space": pa.string(),
    "position": pa.int64(),
    "seq": pa.int64(),
    "stamp": pa.int64(),
    "part": pa.int32(),
    "checksum": pa.uint32(),
    "decided": pa.string(),
    "metadata": pa.string(),
    "start": pa.int32(),
    "end": pa.int32(),
    "text": pa.string(),
    "terms": pa.string(),
    "trust": pa.string(),
    "memory_id": pa.string(),
    "imagined": pa.bool_(),
    "sentence": pa.int32(),
    "before": pa.string(),
    "after": pa.string(),
    "vector": pa.binary(),
}
_NO_ENTRY = (None,) * len(Entry._fields)
_COMPRESSED = {"lance-encoding:compression": "zstd"}
SCHEMA = pa.schema(
    pa.field(name, kind, metadata=_COMPRESSED if name == "decided" else None)
    for name, kind in _COLUMNS.items()
)


def rows_of(settled: Settled, turn: Indexed) -> Iterator[Row]:
    place = turn.decided.space, turn.decided.position, *settled.checkpoint
    body = settled.decisions_json
    yield *place, 0, _checksum(body + turn.metadata, turn.entries), body, turn.metadata, *_NO_ENTRY
    for part, entry in enumerate(turn.entries, 1):
        yield *place, part, None, None, None, *entry


def seq_of(row: Row) -> int:
    return int(row[2])


def to_arrow(rows: Sequence[Row]) -> pa.Table:
    return pa.Table.from_arrays(list(zip(*rows, strict=True)), schema=SCHEMA)


def turns_in(rows: pa.Table) -> list[Indexed]:
    """The rows are in order of position and part."""
    columns = rows.select(["position", "decided", "checksum", "metadata", *Entry._fields])
    turns = []
    for _, group in groupby(zip(*columns.to_pydict().values(), strict=True), itemgetter(0)):
        (_, decided, checksum, metadata, *_), *parts = group
        entries = [Entry._make(part[4:]) for part in parts]
        if (
            decided is None
            or metadata is None
            or _checksum(decided + metadata, entries) != checksum
        ):
            raise DamagedError("a checksum does not match")
        turns.append(Indexed(Decided.model_validate_json(decided), entries, metadata))
    return turns


def _checksum(decided: str, entries: Sequence[Entry]) -> int:
    checksum = zlib.crc32(decided.encode())
    for *fields, vector in entries:
        checksum = zlib.crc32("\0".join(map(str, fields)).encode() + (vector or b""), checksum)
    return checksum
