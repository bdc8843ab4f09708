"""The names of the audit views, importable without loading DuckDB."""

from collections.abc import Sequence
from typing import Literal, TypeVar, get_args

View = Literal["turns", "candidates", "decisions", "memories", "provenance", "briefs"]
VIEWS: tuple[View, ...] = get_args(View)

_Name = TypeVar("_Name", bound=str)


def named_in(query: str, tables: Sequence[_Name]) -> Sequence[_Name]:
    """Copying is a query's main cost, so it gets only the tables that it names, if it names any."""
    return [table for table in tables if table in query.casefold()] or tables
