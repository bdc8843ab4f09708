"""The calls that record turns and give commands."""

from typing import Annotated, Any, Generic, Literal

from pydantic import Field

from rehear.api.calls.base import MAX_BUDGET, Call, OtherSpaces, Result, Sweep
from rehear.api.reports import Receipt
from rehear_projections.results import Context, Memory
from rehear_streams.domain.events import Statement, Turn
from rehear_streams.domain.fields import (
    LocalMoment,
    Metadata,
    Name,
    Text,
    Zone,
)


class RecordCall(Call[Receipt]):
    name = "record"
    access = "write"
    turns: list[Turn]


class MessagesCall(Call[Result], Generic[Result]):
    """A call that records a conversation."""

    access = "write"
    space: Name
    messages: list[dict[str, Any]]
    zone: Zone | None = None


class RecordMessagesCall(MessagesCall[Receipt]):
    name = "record_messages"
    session: Name | None = None
    speaker: Name | None = None
    at: LocalMoment | None = None
    metadata: Metadata | None = None


class ContextCall(MessagesCall[Context]):
    name = "context"
    session: Name
    budget: int = Field(default=4000, ge=0, le=MAX_BUDGET)
    also: OtherSpaces = ()


class RememberCall(Call[Memory]):
    name = "remember"
    access = "write"
    turn: Turn
    statement: Statement = Field(default_factory=Statement)


class MemoryCall(Call[Memory]):
    """A command that changes one memory."""

    access = "write"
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


class Review(MemoryCall):
    expected: Name | None = None
    """The `state` that `why` gave. If the memory has moved on since, the call is refused."""


class ApproveCall(Review):
    name = "approve"


class RejectCall(Review):
    name = "reject"


class PinCall(MemoryCall):
    name = "pin"


class UnpinCall(MemoryCall):
    name = "unpin"


class SyncCall(Sweep[None]):
    name = "sync"
    timeout: Annotated[float, Field(ge=0)] | None = None
