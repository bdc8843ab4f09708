"""Each operation as a validated value, so that every door checks its input the same way."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Generic, Literal, Protocol, TypeVar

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
    access: ClassVar[Literal["read", "write", "admin"]] = "read"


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
    access = "write"
    turns: list[Turn]


class RememberCall(Call[Memory]):
    name = "remember"
    access = "write"
    turn: Turn
    statement: Statement = Field(default_factory=Statement)


class MemoryCall(Call[Memory]):
    """A person's word on a memory."""

    access = "write"
    space: Name
    memory_id: Name


class CorrectCall(MemoryCall):
    name = "correct"
    text: Text


class ForgetCall(MemoryCall):
    name = "forget"


class ApproveCall(MemoryCall):
    name = "approve"


class RejectCall(MemoryCall):
    name = "reject"


class PinCall(MemoryCall):
    name = "pin"


class UnpinCall(MemoryCall):
    name = "unpin"


class Sweep(Call[Result], Generic[Result]):
    """A call over many spaces."""

    within: list[Name] | None = None
    """The spaces that the caller may see, when that is not all of them."""


class SyncCall(Sweep[None]):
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
    cursor: Name | None = None
    """Start after the memory with this id."""
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] | None = None


class FactCall(ReadInTime[Memory | None]):
    name = "fact"
    key: Name


class WhyCall(Read[Why]):
    name = "why"
    memory_id: Name


class SqlCall(Sweep[list[dict[str, Any]]]):
    name = "sql"
    query: Text
    space: Name | None = None
    after: Name | None = None


class StatusCall(Sweep[Status]):
    name = "status"


CALLS: tuple[type[Call[Any]], ...] = (
    RecordCall,
    RememberCall,
    CorrectCall,
    ForgetCall,
    ApproveCall,
    RejectCall,
    PinCall,
    UnpinCall,
    SyncCall,
    BriefCall,
    SearchCall,
    MemoriesCall,
    FactCall,
    WhyCall,
    SqlCall,
    StatusCall,
)
