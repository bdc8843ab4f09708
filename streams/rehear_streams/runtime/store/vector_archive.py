"""The vectors of a large space's older claims, in a LanceDB table beside match's snapshot."""

import math
from datetime import timedelta
from pathlib import Path
from typing import Any

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import IvfRq

from rehear_streams.domain.vectors import STORED_FLOAT, LabelledVectors, Vector, padded

_INDEXED_FROM = 1024
_PARTITIONED_FROM = 16_384
_GROWTH = 1 / 16
"""By which the rows grow before the index is rebuilt. Until then each addition is a segment of it,
and every search pays for each segment."""
_ROWS_PER_FRAGMENT = 32_768
"""Compaction rewrites every fragment that is smaller."""
_SPARE_ROWS = 64
"""The index only estimates distances, so it is asked for more rows than are wanted."""
_CACHE_BYTES = 64 << 20


class VectorArchive:
    """Rows are only ever added, in order. It holds no text."""

    def __init__(self, path: Path) -> None:
        session = lancedb.Session(_CACHE_BYTES, _CACHE_BYTES)
        self._path, self._db = path, lancedb.connect(path.parent, session=session)
        self._table: Any = self._db.open_table(path.stem) if path.exists() else None

    def __len__(self) -> int:
        """With what other processes have added."""
        if self._table is None:
            return 0
        self._table.checkout_latest()
        return int(self._table.count_rows())

    def add(self, first: int, rows: LabelledVectors) -> None:
        """Rows that it has, from a save that was cut short, are skipped."""
        if (held := len(self)) < first:
            raise ValueError("it lacks earlier rows")
        vectors, labels = rows.vectors[held - first :], rows.labels[held - first :]
        if not len(vectors):
            return
        stored, end = padded(vectors).astype(STORED_FLOAT), held + len(vectors)
        new = pa.table(
            {
                "number": np.arange(held, end),
                "claims": labels[:, 0],
                "owner": labels[:, 1],
                "vector": pa.FixedSizeListArray.from_arrays(stored.ravel(), stored.shape[1]),
            }
        )
        if self._table is None:
            self._table = self._db.create_table(self._path.stem, new)
        else:
            self._table.add(new)
        if end >= _INDEXED_FROM and _step(end) > _step(held):
            self._table.create_index("vector", config=vector_index(end), replace=True)
        self._table.optimize(
            cleanup_older_than=timedelta(milliseconds=1),
            compaction_options={"target_rows_per_fragment": _ROWS_PER_FRAGMENT},
        )

    def near(self, vector: Vector, owner: int, count: int, before: int) -> LabelledVectors:
        """Rows before a number, in order, among which are about the nearest so many."""
        if (held := len(self)) < before:
            raise ValueError("it lacks rows")
        search = self._table.search(padded(vector), "vector").distance_type("dot")
        wanted = [f"owner IN (0, {owner})"] * bool(owner) + [f"number < {before}"] * (held > before)
        if wanted:
            search = search.where(" AND ".join(wanted), prefilter=True)
        search, version = search.limit(count + _SPARE_ROWS), self._table.version
        try:
            found = search.to_arrow().sort_by("number")
        except (OSError, RuntimeError, ValueError):
            # Another process's addition may have cleaned away the version that was being read.
            self._table.checkout_latest()
            if self._table.version == version:
                raise
            return self.near(vector, owner, count, before)
        stored = np.asarray(found["vector"].combine_chunks().flatten(), np.float32)
        vectors = stored.reshape(-1, len(padded(vector)))[:, : len(vector)]
        return LabelledVectors(vectors, np.stack([found["claims"], found["owner"]], axis=1))


def vector_index(vectors: int) -> IvfRq:
    """The settings of LanceDB's index for a table of so many vectors.

    A build compares each vector with each partition, so these grow more slowly than the table.
    Training them for longer found no more neighbours, and took twice the time.
    """
    partitions = math.ceil(math.sqrt(vectors) / 8) if vectors >= _PARTITIONED_FROM else 1
    return IvfRq(distance_type="dot", num_partitions=partitions, max_iterations=8, sample_rate=64)


def _step(rows: int) -> int:
    """It rises by one each time that the rows grow by `_GROWTH`."""
    return int(math.log(max(rows, 1), 1 + _GROWTH))
