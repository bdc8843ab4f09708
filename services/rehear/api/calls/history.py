"""The calls that revise, replay, back up and restore history."""

from typing import Generic, Self

from pydantic import Field, model_validator

from rehear.api.calls.base import MAX_LIMIT, Call, Flag, Position, Result, Sweep, giving
from rehear.api.checks import Check, Evaluation
from rehear.api.reports import Erasure, Generation, Retraction
from rehear_projections.results import Replay
from rehear_streams.domain.events import Event
from rehear_streams.domain.fields import (
    Frozen,
    Moment,
    Name,
    SourceName,
)
from rehear_streams.policy import Policy


class EvaluateCall(Call[Evaluation]):
    name = "evaluate"
    checks: list[Check] = Field(min_length=1, max_length=MAX_LIMIT)
    generation: int | None = None


class RetractCall(Call[Retraction]):
    name, access = "retract", "write"
    space: Name
    source: SourceName | None = None
    session: Name | None = None
    turn_id: Name | None = None

    @model_validator(mode="after")
    def _names_some(self) -> Self:
        return giving(self, "source", "session", "turn_id", several=True)


class EraseCall(Call[Erasure]):
    name, access = "erase", "admin"
    space: Name
    turn_id: Name | None = None
    session: Name | None = None
    memory_id: Name | None = None
    everything: Flag = False
    before: Moment | None = None
    repeats: Flag = False
    dry_run: Flag = False

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        return giving(self, "turn_id", "session", "memory_id", "everything", "before")


class VerifyCall(Call[Erasure]):
    name, access = "verify", "admin"
    space: Name
    erasure_id: Name


class ErasuresCall(Call[list[Erasure]]):
    name, access = "erasures", "admin"
    space: Name
    limit: int = Field(default=20, ge=1, le=MAX_LIMIT)


class OverGenerations(Call[Result], Generic[Result]):
    access = "admin"


class ReplayCall(OverGenerations[Replay]):
    name = "replay"
    policy: Policy | None = None
    model: SourceName | None = None


class DiffCall(OverGenerations[Replay]):
    name = "diff"
    generation: int


class Switch(OverGenerations[Generation]):
    expected: int | None = None
    """The generation that the caller believes is live. If another is, the call is refused."""


class PromoteCall(Switch):
    name = "promote"
    generation: int


class RollbackCall(Switch):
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

    name, access = "events", "admin"
    space: Name | None = None
    cursor: tuple[Name, Position] | None = None


class Restored(Frozen):
    added: int
    cursor: int
    """For the space's next page."""


class RestoreCall(Call[Restored]):
    """A backup's next events of one space."""

    name, access = "restore", "admin"
    space: Name
    events: list[Event] = Field(max_length=MAX_LIMIT, fail_fast=True)
    cursor: Position | None = None
