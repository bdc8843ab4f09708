"""Each operation as a validated value, so that every door checks its input the same way."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import Field

from rehear.reports import Receipt, Status
from rehear_projections.results import Brief, Item, Memory, Why
from rehear_streams import derived
from rehear_streams.events import Statement, Turn
from rehear_streams.fields import Frozen, Moment, Name, Text

Result = TypeVar("Result")
MAX_BUDGET = 1_000_000
MAX_LIMIT = 10_000


class Call(Frozen, Generic[Result]):
    name: ClassVar[str]


class Backend(Protocol):
    def run(self, call: Call[Result]) -> Result: ...

    def close(self) -> None: ...


class Read(Call[Result], Generic[Result]):
    space: Name
    after: Name | None = None


class ReadInTime(Read[Result], Generic[Result]):
    as_of: Moment | None = None
    known_at: Moment | None = None


class RecordCall(Call[Receipt]):
    name = "record"
    turns: list[Turn]


class RememberCall(Call[Memory]):
    name = "remember"
    turn: Turn
    statement: Statement


class SyncCall(Call[None]):
    name = "sync"
    timeout: Annotated[float, Field(ge=0)] | None = None


class BriefCall(ReadInTime[Brief]):
    name = "brief"
    query: Text | None = None
    budget: int = Field(default=1000, ge=0, le=MAX_BUDGET)
    speaker: Name | None = None
    counter: Callable[[str], float] | None = Field(default=None, exclude=True)


class SearchCall(ReadInTime[list[Item]]):
    name = "search"
    query: Text
    limit: int = Field(default=10, ge=1, le=MAX_LIMIT)
    speaker: Name | None = None


class MemoriesCall(ReadInTime[list[Memory]]):
    name = "memories"
    status: derived.Status | None = "active"


class FactCall(ReadInTime[Memory | None]):
    name = "fact"
    key: Name


class WhyCall(Read[Why]):
    name = "why"
    memory_id: Name


class SqlCall(Call[list[dict[str, Any]]]):
    name = "sql"
    query: Text
    space: Name | None = None
    after: Name | None = None


class StatusCall(Call[Status]):
    name = "status"
