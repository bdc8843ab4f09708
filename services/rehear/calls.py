"""Each operation as a validated value, so that every door checks its input the same way."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar

from pydantic import Field, model_validator

from rehear.checks import Check, Evaluation
from rehear.reports import Erasure, Generation, Receipt, Retraction, Status
from rehear_projections.audit.views import View
from rehear_projections.results import Brief, Item, Memory, Replay, ServedBrief, Why
from rehear_streams import derived
from rehear_streams.events import Event, Statement, Turn
from rehear_streams.fields import Frozen, Moment, Name, SourceName, Text
from rehear_streams.policy import Policy

Result = TypeVar("Result")
_CallT = TypeVar("_CallT", bound=Frozen)
Position = Annotated[int, Field(ge=derived.START, lt=1 << 63)]
MAX_BUDGET = 1_000_000
MAX_LIMIT = 10_000


class Call(Frozen, Generic[Result]):
    name: ClassVar[str]
    home: ClassVar[str]
    """The module of `rehear.operations` that answers it, with a function of its name."""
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
    name, home = "record", "recording"
    access = "write"
    turns: list[Turn]


class RememberCall(Call[Memory]):
    name, home = "remember", "commanding"
    access = "write"
    turn: Turn
    statement: Statement = Field(default_factory=Statement)


class MemoryCall(Call[Memory]):
    """Someone's word on a memory."""

    home, access = "commanding", "write"
    space: Name
    memory_id: Name


class Amendment(MemoryCall):
    """An assistant may make one too, of a memory that only an assistant has said."""

    role: Literal["user", "assistant"] = "user"
    source: Literal["mcp"] | None = None
    """Set when a model asks, whichever role it has been given."""


class CorrectCall(Amendment):
    name = "correct"
    text: Text


class ForgetCall(Amendment):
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
    """The spaces that the caller may see, when that is not all of them. Only a key sets it."""


class SyncCall(Sweep[None]):
    name, home = "sync", "recording"
    timeout: Annotated[float, Field(ge=0)] | None = None


class BriefCall(ReadInTime[Brief]):
    name, home = "brief", "recalling"
    query: Text | None = None
    budget: int = Field(default=1000, ge=0, le=MAX_BUDGET)
    speaker: Name | None = None
    counter: Callable[[str], float] | None = Field(default=None, exclude=True)


class SearchCall(ReadInTime[list[Item]]):
    name, home = "search", "recalling"
    query: Text
    limit: int = Field(default=10, ge=1, le=MAX_LIMIT)
    speaker: Name | None = None
    explain: bool = False


class MemoriesCall(ReadInTime[list[Memory]]):
    name, home = "memories", "recalling"
    status: derived.Status | None = "active"
    cursor: Name | None = None
    """Start after the memory with this id."""
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] | None = None


class FactCall(ReadInTime[Memory | None]):
    name, home = "fact", "recalling"
    key: Name


class WhyCall(Read[Why]):
    name, home = "why", "auditing"
    memory_id: Name | None = None
    turn_id: Name | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        return _giving(self, "memory_id", "turn_id")


class ServedCall(Read[ServedBrief]):
    name, home = "served", "auditing"
    brief_id: Name


class SqlCall(Sweep[list[dict[str, Any]]]):
    name, home = "sql", "auditing"
    query: Text
    space: Name | None = None
    after: Name | None = None


class StatusCall(Sweep[Status]):
    name, home = "status", "status"


class Parquet(Frozen):
    content: bytes


class ParquetCall(Sweep[Parquet]):
    name, home = "parquet", "auditing"
    view: View
    space: Name | None = None


class EvaluateCall(Call[Evaluation]):
    name, home = "evaluate", "evaluating"
    checks: list[Check] = Field(min_length=1, max_length=MAX_LIMIT)
    generation: int | None = None


class RetractCall(Call[Retraction]):
    name, home, access = "retract", "revising", "write"
    space: Name
    source: SourceName | None = None
    session: Name | None = None
    turn_id: Name | None = None

    @model_validator(mode="after")
    def _names_some(self) -> Self:
        return _giving(self, "source", "session", "turn_id", several=True)


class EraseCall(Call[Erasure]):
    name, home, access = "erase", "revising", "admin"
    space: Name
    turn_id: Name | None = None
    session: Name | None = None
    memory_id: Name | None = None
    everything: Annotated[bool, Field(strict=True)] = False

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        return _giving(self, "turn_id", "session", "memory_id", "everything")


class VerifyCall(Call[Erasure]):
    name, home, access = "verify", "revising", "admin"
    space: Name
    erasure_id: Name


class OverGenerations(Call[Result], Generic[Result]):
    home, access = "replaying", "admin"


class ReplayCall(OverGenerations[Replay]):
    name = "replay"
    policy: Policy | None = None
    model: SourceName | None = None


class DiffCall(OverGenerations[Replay]):
    name = "diff"
    generation: int


class PromoteCall(OverGenerations[Generation]):
    name = "promote"
    generation: int


class RollbackCall(OverGenerations[Generation]):
    name = "rollback"


class GenerationsCall(OverGenerations[list[Generation]]):
    name = "generations"


class DropCall(OverGenerations[None]):
    name = "drop"
    generation: int


class EventPage(Frozen):
    events: list[Event]
    cursor: tuple[str, int] | None
    """For the next page, or None after the last."""


class EventsCall(Sweep[EventPage]):
    """The log's events, space by space, for a backup."""

    name, home, access = "events", "backup", "admin"
    space: Name | None = None
    cursor: tuple[Name, Position] | None = None


class Restored(Frozen):
    added: int
    cursor: int
    """For the space's next page."""


class RestoreCall(Call[Restored]):
    """A backup's next events of one space."""

    name, home, access = "restore", "backup", "admin"
    space: Name
    events: list[Event] = Field(max_length=MAX_LIMIT, fail_fast=True)
    cursor: Position | None = None


def _giving(call: _CallT, *fields: str, several: bool = False) -> _CallT:
    given = sum(bool(getattr(call, field)) for field in fields)
    if not given or (given > 1 and not several):
        raise ValueError(f"{', '.join(fields)}: give {'at least' if several else 'exactly'} one")
    return call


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
    ServedCall,
    ParquetCall,
    EvaluateCall,
    RetractCall,
    EraseCall,
    VerifyCall,
    ReplayCall,
    DiffCall,
    PromoteCall,
    RollbackCall,
    GenerationsCall,
    DropCall,
    EventsCall,
    RestoreCall,
)
