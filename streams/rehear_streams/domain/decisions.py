"""The records that the decide stage writes: one per event, even when nothing was decided."""

from datetime import datetime
from typing import Literal

from rehear_streams.domain.candidates import Claim
from rehear_streams.domain.chains import START, Link
from rehear_streams.domain.events import Action, Anchor, Origin
from rehear_streams.domain.fields import Frozen

Status = Literal["active", "superseded", "expired", "quarantined", "rejected", "forgotten"]

Outcome = Literal[
    "accepted",
    "merged",
    "superseded",
    "quarantined",
    "rejected",
    "duplicate",
    "conflict",
    "forgotten",
    "approved",
    "pinned",
    "unpinned",
    "retracted",
    "erased",
]


class Change(Frozen):
    """A new status for a memory."""

    memory_id: str
    status: Status
    since: datetime | None = None
    """When it began to hold in the world. Without a time it holds at all times."""
    by: str | None = None
    """The memory that took this one's place."""
    wrong: bool = False
    """The memory was corrected, so it never held."""


class Mark(Frozen):
    """A command, such as pin or approve, that was applied to a memory."""

    memory_id: str
    action: Action


class Decision(Frozen):
    outcome: Outcome
    reason: str
    """For a person to read. It never quotes a turn, so erasing one leaves no copy here."""
    claim: Claim | None = None
    memory_id: str | None = None
    """The memory that the claim founded or joined."""
    changes: tuple[Change, ...] = ()
    conflicts_with: tuple[str, ...] = ()
    """Memories that may contradict this one. Both stay, and briefs put the newer first."""
    doubts: tuple[str, ...] = ()
    """The same, where it is unlikely. Only briefs heed it, by showing the newer with the older."""
    marks: tuple[Mark, ...] = ()
    holds: tuple[Anchor, ...] = ()
    """Passages, of this turn or earlier ones, that stay hidden until the memory is approved.

    Without a memory, they are words that a command named, and the outcome is theirs.
    """


class Decided(Link):
    """A record of the `decisions` stream. A space's state is the fold of these."""

    origin: Origin
    policy: str
    epoch: int = START
    """The position of the space's last retraction or erasure when this was decided."""
    decisions: tuple[Decision, ...] = ()
    withheld: tuple[int, ...] = ()
    """The passages, by index, that no brief may quote."""
    unverified: tuple[int, ...] = ()
    """The passages, by index, that only repeat a tool and so have its trust."""
    denied: bool = False
