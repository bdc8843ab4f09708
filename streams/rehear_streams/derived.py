"""The records that extract and decide write: one per event, even when there is nothing in it."""

from datetime import datetime
from typing import Literal

from rehear_streams.events import Action, Anchor, Event, Origin
from rehear_streams.fields import Frozen

FIRST_GENERATION = 1
START = -1
"""The position before a space's first record."""
QUOTE_MARK = " \N{EM DASH} "
"""Parts earlier words from the speaker's own in a claim's text."""

Trust = Literal["user", "assistant", "tool"]
Kind = Literal["fact", "preference", "instruction", "decision", "convention", "dead_end", "task"]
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
Repeat = Literal["duplicate", "conflict"]


class Link(Frozen):
    """A place in a space's chain. Readers take a record only if `previous` is their last one."""

    v: Literal[1] = 1
    space: str
    generation: int
    position: int
    """Where the event that this record derives from stands in the log."""
    previous: int


class Span(Frozen):
    """A stretch of a turn's text, in characters."""

    start: int
    end: int
    trust: Trust
    vector: int | None = None
    """An index into the record's vectors; without one, only keywords find the span."""

    def anchor(self, turn_id: str) -> Anchor:
        return Anchor(turn_id=turn_id, start=self.start, end=self.end)


class Passage(Span):
    """A piece of a turn that a brief may quote."""

    imagined: bool = False
    """Fiction, role-play or supposition."""


class Suspect(Span):
    """Untrusted text that may be trying to steer the agent."""

    score: float
    reason: str


class Claim(Span):
    """Something that a turn asserts."""

    text: str
    kind: Kind = "fact"
    subject: str | None = None
    """Who "I" or "you" is, when the claim is about a party to the conversation."""
    score: float
    """How much it looks like something to keep, from 0 to 1. The policy holds the threshold."""
    importance: float = 0.5
    stated: bool = False
    key: str | None = None
    pinned: bool = False
    expires: datetime | None = None
    leans_on: tuple[str, ...] = ()
    """The earlier turns without which the claim cannot be read."""

    @property
    def adopts(self) -> tuple[str, ...]:
        """Those of them that said it. A question that it answers said nothing."""
        return () if f"?{QUOTE_MARK}" in self.text else self.leans_on


class EmbedderId(Frozen):
    name: str
    fingerprint: str
    dimensions: int


class Extracted(Link):
    """A record of the `candidates` stream. With it, decide needs no model."""

    event: Event
    extractor: str
    embedder: EmbedderId
    repeat: Repeat | None = None
    regions: tuple[Span, ...] = ()
    """The turn, cut where its words change hands."""
    suspects: tuple[Suspect, ...] = ()
    passages: tuple[Passage, ...] = ()
    claims: tuple[Claim, ...] = ()
    vectors: tuple[bytes, ...] = ()
    """Unit vectors, as little-endian 16-bit floats."""

    def vector_of(self, span: Span | None) -> bytes | None:
        return None if span is None or span.vector is None else self.vectors[span.vector]


class Change(Frozen):
    """A new status for a memory."""

    memory_id: str
    status: Status
    since: datetime | None = None
    """When it began to hold in the world. Without a time it holds at all times."""
    by: str | None = None
    """The memory that took this one's place."""


class Mark(Frozen):
    """A person's word on a memory."""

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
    marks: tuple[Mark, ...] = ()
    holds: tuple[Anchor, ...] = ()
    """Passages, of this turn or earlier ones, that stay hidden until the memory is approved."""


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
