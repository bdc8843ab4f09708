"""The turn that callers send, and the events that the log keeps for good."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, field_validator, model_validator

from rehear_streams.domain.fields import (
    Frozen,
    LocalMoment,
    Metadata,
    Moment,
    Name,
    Role,
    SourceName,
    Text,
    Zone,
)


class Turn(Frozen):
    """One thing said in a conversation. Only `space` and `text` are required."""

    space: Name
    text: Text
    id: Name | None = None
    session: Name | None = None
    role: Role = "user"
    speaker: Name | None = None
    zone: Zone | None = None
    """The speaker's time zone, which decides the day that "yesterday" means."""
    at: LocalMoment | None = None
    source: SourceName | None = None
    metadata: Metadata = Field(default_factory=dict)
    off_record: bool = False
    """Acknowledged and then dropped: nothing of it is kept."""

    @model_validator(mode="before")
    @classmethod
    def _empty_means_absent(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        optional = {name for name in cls.model_fields if name not in ("space", "text")}
        return {k: v for k, v in fields.items() if not (k in optional and v in (None, ""))}

    @field_validator("id")
    @classmethod
    def _without_nul(cls, turn_id: str | None) -> str | None:
        """SQLite's JSON functions stop at one, so an erasure could not find all of the turn."""
        if turn_id and "\0" in turn_id:
            raise ValueError("must not hold a NUL character")
        return turn_id


class Anchor(Frozen):
    """Words in a turn. Commands name these, not memories, so they still apply after a replay."""

    turn_id: str
    start: int
    end: int

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and self.end > start


class Statement(Frozen):
    """What `remember` adds to a turn: its whole text is one claim."""

    key: Name | None = None
    pinned: bool = False
    expires: Moment | None = None
    corrects: tuple[Anchor, ...] = ()


class Origin(Frozen):
    """Who said something and when, and when Rehear was told."""

    id: str
    session: str | None = None
    role: Role = "user"
    speaker: str | None = None
    source: str | None = None
    at: datetime
    recorded_at: datetime

    @property
    def settled_at(self) -> datetime:
        """Its time as later turns see it, so that a date to come outranks none of them."""
        return min(self.at, self.recorded_at)


class TurnRecorded(Frozen):
    v: Literal[1] = 1
    type: Literal["turn_recorded"] = "turn_recorded"
    space: str
    origin: Origin
    text: str
    metadata: dict[str, Any] = Field(default_factory=dict)
    statement: Statement | None = None


Action = Literal["forget", "approve", "reject", "pin", "unpin"]


class _Wordless(Frozen):
    v: Literal[1] = 1
    space: str
    origin: Origin

    @property
    def text(self) -> str:
        return ""


class CommandIssued(_Wordless):
    type: Literal["command_issued"] = "command_issued"
    action: Action
    anchors: tuple[Anchor, ...]
    holds: tuple[Anchor, ...] = ()
    """All the text that was in quarantine with the memory."""


class Effects(Frozen):
    """The memories that a revision affects, for the change feed. It holds no text."""

    log: str
    generation: int
    epoch: int
    position: int
    """These four name the decisions on which it was worked out."""
    statuses: dict[str, str | None] = Field(default_factory=dict)
    """Each memory's status before the revision, or None for one that the revision founds."""


class HistoryRevised(_Wordless):
    """Turns are taken back. The log keeps the retracted ones and destroys the erased ones."""

    type: Literal["history_revised"] = "history_revised"
    retracted: tuple[str, ...] = ()
    erased: tuple[str, ...] = ()
    everything: bool = False
    echoes: tuple[Anchor, ...] | None = None
    """Words of other turns that lean on these, and are withheld. Format 1 did not trace them."""
    repeated_in: tuple[str, ...] = ()
    """The turns that still hold the erased words."""
    removed: dict[str, str] = Field(default_factory=dict)
    """The first turn of each memory whose id goes, so that a cursor can find its place."""
    effects: Effects | None = None

    @property
    def turn_ids(self) -> tuple[str, ...]:
        """The turns that must be decided again, with all that follows them."""
        return (*self.retracted, *self.erased, *(echo.turn_id for echo in self.echoes or ()))

    @property
    def erases(self) -> bool:
        return self.everything or bool(self.erased)


class TurnErased(_Wordless):
    """Stands where an erased turn stood, so that its id cannot come back."""

    type: Literal["turn_erased"] = "turn_erased"


Event = Annotated[
    TurnRecorded | CommandIssued | HistoryRevised | TurnErased, Field(discriminator="type")
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)


class BriefServed(Frozen):
    """Kept in a stream of its own: it passes no stage and never affects ranking."""

    v: Literal[1] = 1
    space: str
    id: str
    served_at: datetime
    query: str | None
    speaker: str | None
    budget: int
    as_of: datetime | None
    known_at: datetime | None
    text: str
    found: bool
    behind: bool
    generation: int
    epoch: int
    memory_ids: tuple[str, ...]
    turn_ids: tuple[str, ...]
