"""A large space's LanceDB table: a row for each entry, with a vector and a full-text index.

It only says which rows to look at. Their text and their state come from the records.
"""

import shutil
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, Bitmap, BTree, LabelList
from lancedb.query import BooleanQuery, MatchQuery, Occur
from numpy.typing import NDArray

from rehear_projections.damage import DamagedError, failure_as_damage
from rehear_projections.recall.large.records import (
    StoredTurn,
    digest,
    measures_of,
    terms_of,
    vectors_of,
)
from rehear_streams.domain.judgements import voice_of
from rehear_streams.domain.vectors import STORED_FLOAT, Vector, padded
from rehear_streams.runtime.store.vector_archive import vector_index

_T = TypeVar("_T")
Columns = dict[str, NDArray[Any]]
"""Some values of each row that was found. `entry` and `turn` are its number and its turn's."""

_NAME = "search"
_ROWS_PER_FRAGMENT = 32_768
_UNINDEXED_ROWS = 1024
"""Every search reads those that no index covers yet."""
_GROWTH = 1 / 16
"""By which a table grows before its indexes are rebuilt, or in a backlog extended."""
_SEARCH_EFFORT = 0.35
"""Of 250,000 vectors, LanceDB's default of 0.5 compared all. This finds 0.99 of the nearest 20."""
_BUILT_FOR = "built_for_rows"
_INDEXES = {
    # The terms are stemmed already, and unspaced scripts are cut into characters and pairs.
    "terms": FTS(
        base_tokenizer="whitespace",
        max_token_length=None,
        lower_case=False,
        stem=False,
        remove_stop_words=False,
        ascii_folding=False,
    ),
    "entry": BTree(),
    "kind": Bitmap(),
    "critical": BTree(),
    "session": BTree(),
    "speaker": Bitmap(),
    "metadata": LabelList(),
}
_FOUND = ["entry", "turn"]


class SearchTable:
    """Anyone may search. Callers of `append` and `maintain` hold the space's lock."""

    def __init__(self, folder: Path, session: lancedb.Session) -> None:
        self.folder, self._session = folder, session
        self._table: Any = None
        self._cached: dict[Hashable, Columns] = {}

    def refresh(self) -> int:
        """See what other processes have written. Returns the number of rows."""
        with failure_as_damage():
            if self._table is not None:
                self._table.checkout_latest()
            elif (self.folder / f"{_NAME}.lance").exists():
                self._table = lancedb.connect(self.folder, session=self._session).open_table(_NAME)
            return 0 if self._table is None else int(self._table.count_rows())

    def nearest(self, vector: Vector, where: str, count: int) -> Columns:
        def query(table: Any) -> Any:
            search = table.search(padded(vector), "vector").distance_type("dot")
            search = search.search_effort(_SEARCH_EFFORT)
            return _filtered(search, where).select([*_FOUND, "_distance"]).limit(count)

        return self._columns(query, _FOUND)

    def matching(self, terms: Sequence[str], where: str, count: int) -> Columns:
        """The best by BM25 of those that hold any of the terms."""

        def query(table: Any) -> Any:
            search = table.search(_any_of(terms))
            return _filtered(search, where).select([*_FOUND, "_score"]).limit(count)

        return self._columns(query, _FOUND) if terms else _nothing(_FOUND)

    def holding(self, terms: Sequence[str], *, two: bool) -> Columns:
        """Every row that holds one of the terms, or two different ones, with its `terms`."""
        pairs = (
            BooleanQuery([(Occur.MUST, _any_of([term])), (Occur.MUST, _any_of(terms[after:]))])
            for after, term in enumerate(terms[:-1], 1)
        )
        wanted = BooleanQuery([(Occur.SHOULD, pair) for pair in pairs]) if two else _any_of(terms)
        names = [*_FOUND, "terms"]
        return self._columns(
            lambda table: table.search(wanted).select([*names, "_score"]).limit(table.count_rows()),
            names,
        )

    def scan(self, where: str, *names: str) -> Columns:
        """Every row that passes, in order."""
        wanted = [*_FOUND, *names]
        found = self._columns(
            lambda table: _filtered(table.search(), where).select(wanted).limit(None), wanted
        )
        order = np.argsort(found["entry"], kind="stable")
        return {name: values[order] for name, values in found.items()}

    def cached(self, key: Hashable, make: Callable[[], Columns]) -> Columns:
        """Keeps the last one that was made."""
        if (found := self._cached.get(key)) is None:
            self._cached = {key: (found := make())}
        return found

    def append(self, rows: pa.Table) -> None:
        with failure_as_damage():
            if self._table is None:
                _create(self.folder, rows.schema, rows.to_batches())
                self.refresh()
            else:
                self._table.add(rows, on_bad_vectors="null")

    def maintain(self, *, in_backlog: bool) -> None:
        """Bring new rows into the indexes.

        Each extension adds a segment to the vector index. Every search pays for each segment, and
        only a rebuild merges them. A backlog rebuilds less often: each time that the rows double.
        """
        if (table := self._table) is None:
            return
        with failure_as_damage():
            stats = table.index_stats("terms_idx")
            indexed, new = stats.num_indexed_rows, stats.num_unindexed_rows
            built = int(table.schema.field("entry").metadata[_BUILT_FOR.encode()])
            if indexed + new - built >= max(
                _UNINDEXED_ROWS, built * (1 if in_backlog else _GROWTH)
            ):
                _index(table)
            elif new >= max(_UNINDEXED_ROWS, in_backlog * indexed * _GROWTH):
                _optimize(table)

    def copy_to(self, folder: Path, rows: int) -> None:
        """The first rows, under new indexes: the old ones keep the terms of deleted rows."""
        if rows and self.refresh():
            with failure_as_damage():
                kept = self._table.search().where(f"entry < {rows}").limit(None)
                _create(folder, self._table.schema, kept.to_batches(_ROWS_PER_FRAGMENT))

    def _columns(self, query: Callable[[Any], Any], names: list[str]) -> Columns:
        if self._table is None:
            return _nothing(names)
        found = self._retried(lambda: query(self._table).to_arrow())
        return {name: _as_array(found[name]) for name in names}

    def _retried(self, attempt: Callable[[], _T]) -> _T:
        """A writer's clean-up may take away the files of the version that was being read."""
        try:
            with failure_as_damage():
                return attempt()
        except DamagedError:
            self.refresh()
        with failure_as_damage():
            return attempt()


def search_rows(turns: Sequence[StoredTurn], dimensions: int) -> pa.Table:
    outlines, measures = [turn.outline for turn in turns], measures_of(turns)
    turn_of = np.repeat(np.arange(len(turns)), [each.row_count for each in outlines])
    embedded, packed = measures["is_embedded"].copy(), vectors_of(turns, dimensions)
    vectors = np.zeros((len(measures), dimensions), np.float32)
    vectors[embedded] = packed["whole"] * packed["scale"][:, None]
    stored = padded(vectors).astype(STORED_FLOAT)
    by_turn = {
        "turn": np.array([each.number for each in outlines], np.int32),
        "log_position": [turn.position for turn in turns],
        "said_at": [each.at for each in outlines],
        "holds_from": [each.holds_from for each in outlines],
        "recorded_at": [each.recorded_at for each in outlines],
        "session": [digest(each.session) for each in outlines],
        "source": [digest(each.source) for each in outlines],
        "speaker": [digest(voice_of(each.speaker)) for each in outlines],
        "role": [digest(each.role) for each in outlines],
        "metadata": pa.array([each.metadata.split() for each in outlines], pa.list_(pa.string())),
    }
    return pa.table(
        {
            "entry": [row for turn in turns for row in turn.rows],
            **{name: pa.array(values).take(turn_of) for name, values in by_turn.items()},
            **{name: measures[name].copy() for name in ("kind", "importance", "critical")},
            "trusted": measures["is_trusted"].copy(),
            "embedded": embedded,
            "terms": terms_of(turns),
            "vector": pa.FixedSizeListArray.from_arrays(
                stored.ravel(), stored.shape[1], mask=pa.array(~embedded)
            ),
        }
    )


def _create(folder: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """It takes its place once it has its indexes, without which it cannot be searched."""
    staging = folder / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    rows = pa.RecordBatchReader.from_batches(schema, batches)
    _index(lancedb.connect(staging).create_table(_NAME, rows, on_bad_vectors="null"))
    (staging / f"{_NAME}.lance").rename(folder / f"{_NAME}.lance")
    shutil.rmtree(staging)


def _index(table: Any) -> None:
    for column, config in _INDEXES.items():
        table.create_index(column, config=config, replace=True)
    if vectors := table.count_rows("embedded"):
        table.create_index("vector", config=vector_index(vectors), replace=True)
    table.update_field_metadata(
        {"path": "entry", "metadata": {_BUILT_FOR: str(table.count_rows())}}
    )
    # Otherwise the old indexes and fragments would stay on disk until the table grows again.
    # Twice, because the first may even out the partitions, and keeps what it has replaced.
    for _ in range(2):
        _optimize(table, keeping=timedelta(milliseconds=1))


def _optimize(table: Any, keeping: timedelta = timedelta(seconds=1)) -> None:
    table.optimize(
        cleanup_older_than=keeping,
        compaction_options={"target_rows_per_fragment": _ROWS_PER_FRAGMENT},
    )


def _nothing(names: list[str]) -> Columns:
    return {name: np.empty(0, np.int64) for name in names}


def _any_of(terms: Sequence[str]) -> MatchQuery:
    return MatchQuery(" ".join(terms), "terms")


def _filtered(search: Any, where: str) -> Any:
    return search.where(where, prefilter=True) if where else search


def _as_array(column: pa.ChunkedArray) -> NDArray[Any]:
    if pa.types.is_fixed_size_list(column.type):
        return np.asarray(column.combine_chunks().flatten()).reshape(-1, column.type.list_size)
    return np.asarray(column)
