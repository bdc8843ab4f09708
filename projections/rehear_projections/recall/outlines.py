"""What ranking and filters know of a turn and its rows without reading their text."""

from datetime import date
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from rehear_projections.recall.answer_types import traits
from rehear_projections.recall.entries import Entry, Indexed
from rehear_streams.domain.candidates import Claim, Kind
from rehear_streams.domain.events import Origin
from rehear_streams.stages.exposure import conversation

KINDS: tuple[str, ...] = (*get_args(Kind), "passage")
_MOST_NEWS = 12

MEASURES = np.dtype(
    [
        ("kind", "i1"),
        ("importance", "<f4"),
        ("critical", "<f4"),
        ("length", "<i4"),
        ("terms", "<i4"),
        ("news", "u1"),
        ("traits", "u1"),
        ("is_imagined", "?"),
        ("is_trusted", "?"),
        ("is_embedded", "?"),
    ]
)
"""The numbers of a row, as a large space stores them."""
Measures = NDArray[np.void]

Weight = tuple[int, float, float]
"""A row's kind, importance and how critical it is."""
PASSAGE: Weight = KINDS.index("passage"), 0, 0


class Outline(NamedTuple):
    """Of a turn that has entries."""

    number: int
    """Its place among the turns of the whole space."""
    before: int
    """The number of the turn before it in its session."""
    row_count: int
    id: str
    session: str | int
    role: str
    speaker: str | None
    source: str | None
    at: float
    holds_from: float
    recorded_at: float
    metadata: str


def outline(turn: Indexed, number: int, before: int) -> Outline:
    origin, claims = turn.decided.origin, (d.claim for d in turn.decided.decisions if d.claim)
    holds_from = next((claim.holds_from for claim in claims if claim.holds_from), origin.at)
    return Outline(
        number,
        before,
        len(turn.entries),
        origin.id,
        session_of(origin),
        origin.role,
        origin.speaker,
        origin.source,
        origin.at.timestamp(),
        holds_from.timestamp(),
        origin.recorded_at.timestamp(),
        turn.metadata,
    )


def session_of(origin: Origin) -> str | int:
    """Its name or, for a turn without one, the number of its day."""
    session = conversation(origin)
    return session.toordinal() if isinstance(session, date) else str(session)


def weight_of(claim: Claim) -> Weight:
    """Every row of a memory has that of the memory's first claim."""
    return KINDS.index(claim.kind), claim.importance, claim.critical


def measured(entry: Entry, terms: list[str], news: int, weight: Weight) -> tuple[float, ...]:
    """In the order of `MEASURES`."""
    return (
        *weight,
        len(entry.text),
        len(terms),
        min(news, _MOST_NEWS),
        traits(entry.text, terms),
        entry.imagined,
        entry.trust != "tool",
        entry.vector is not None,
    )
