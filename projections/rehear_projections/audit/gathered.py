"""Runs a caller's SQL on rows from several databases: two generations, or a group's partitions."""

import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

from rehear_projections.audit.sandbox import File, Sandbox
from rehear_streams.domain.errors import InvalidInputError

_AT_ONCE = threading.Semaphore(2)
_MAX_BYTES = 512 << 20


def run(query: str, gather: Callable[[], Iterable[File]]) -> list[dict[str, Any]]:
    """`gather` must give only the rows that the caller may see."""
    with _AT_ONCE:
        files = within_limit(gather())
        with closing(Sandbox()) as child:
            child.load(query, files)
            return child.rows()


def within_limit(files: Iterable[File]) -> list[File]:
    kept, size = [], 0
    for file in files:
        if (size := size + len(file.parquet)) > _MAX_BYTES:
            raise InvalidInputError(
                f"query: its views are over {_MAX_BYTES >> 20} MiB as Parquet; name a space"
            )
        kept.append(file)
    return kept
