"""Runs a caller's SQL over two generations, whose rows come from more than one database."""

import threading
from collections.abc import Callable
from contextlib import closing
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rehear_projections.audit.sandbox import Answer, Sandbox
from rehear_projections.audit.views import VIEWS, View, named_in
from rehear_streams.domain.errors import InvalidInputError

_ONE_AT_A_TIME = threading.Lock()
_MAX_BYTES = 512 << 20

Export = Callable[[View], bytes]
"""Gives a view as Parquet, with only the rows that the caller may see."""


def run(
    query: str, live: Export, other: Export, differences: Callable[[], pa.Table]
) -> list[dict[str, Any]]:
    named = named_in(query, (*VIEWS, "differences"))
    with _ONE_AT_A_TIME:
        tables = {"differences": _as_parquet(differences())} if "differences" in named else {}
        for view in (view for view in VIEWS if view in named):
            tables |= {view: live(view), f"other.{view}": other(view)}
            if sum(map(len, tables.values())) > _MAX_BYTES:
                raise InvalidInputError(
                    f"query: its views are over {_MAX_BYTES >> 20} MiB as Parquet; name a space"
                )
        with closing(Sandbox()) as child:
            failure = child.load_tables(query, tables)
            answer = Answer([], failure) if failure else child.answer()
    if answer.refusal:
        raise InvalidInputError(f"query: {answer.refusal}")
    return answer.rows


def _as_parquet(table: pa.Table) -> bytes:
    pq.write_table(table, sink := pa.BufferOutputStream(), compression="zstd")
    return bytes(sink.getvalue())
