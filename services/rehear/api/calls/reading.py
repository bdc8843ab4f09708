"""The calls that read memories and audit them."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, Self

from pydantic import Field, model_validator

from rehear.api.calls.base import (
    MAX_BUDGET,
    MAX_LIMIT,
    Call,
    OtherSpaces,
    Read,
    ReadInTime,
    Result,
    Sweep,
    giving,
)
from rehear.api.reports import Status
from rehear_projections.audit.views import View
from rehear_projections.feed.results import Changes
from rehear_projections.filters import Where
from rehear_projections.results import Brief, Item, Memory, ServedBrief, Why
from rehear_streams.domain import decisions
from rehear_streams.domain.fields import (
    Frozen,
    Name,
    SourceName,
    Text,
)


class Ranking(ReadInTime[Result], Generic[Result]):
    """A read that ranks memories and passages."""

    speaker: Name | None = None
    where: Where | None = None
    also: OtherSpaces = ()
    exclude_session: Name | None = None


class BriefCall(Ranking[Brief]):
    name = "brief"
    query: Text | None = None
    budget: int = Field(default=1000, ge=0, le=MAX_BUDGET)
    core: bool = False
    seen: tuple[Name, ...] = ()
    """The ids of turns and memories that the reader already has, which only the core repeats."""
    counter: Callable[[str], float] | None = Field(default=None, exclude=True)


class SearchCall(Ranking[list[Item]]):
    name = "search"
    query: Text
    limit: int = Field(default=10, ge=1, le=MAX_LIMIT)
    explain: bool = False


class MemoriesCall(ReadInTime[list[Memory]]):
    name = "memories"
    status: decisions.Status | None = "active"
    where: Where | None = None
    contains: SourceName | None = None
    """Only memories with these words in their text or key, in any case."""
    cursor: Name | None = None
    """Start after the memory with this id."""
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] | None = None


class FactCall(ReadInTime[Memory | None]):
    name = "fact"
    key: Name


class ChangesCall(Call[Changes]):
    name = "changes"
    space: Name
    after: Name | None = None
    """A token from an earlier change or page. Without one, the feed begins at the start."""
    limit: int = Field(default=1000, ge=1, le=MAX_LIMIT)


class WhyCall(Read[Why]):
    name = "why"
    memory_id: Name | None = None
    turn_id: Name | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        return giving(self, "memory_id", "turn_id")


class ServedCall(Read[ServedBrief]):
    name = "served"
    brief_id: Name


class SqlCall(Sweep[list[dict[str, Any]]]):
    name = "sql"
    query: Text
    space: Name | None = None
    after: Name | None = None
    compare: int | None = None
    """A generation whose views the query sees as `other.VIEW`, beside the table `differences`."""


class StatusCall(Sweep[Status]):
    name = "status"


class Parquet(Frozen):
    content: bytes


class ParquetCall(Sweep[Parquet]):
    name = "parquet"
    view: View
    space: Name | None = None
