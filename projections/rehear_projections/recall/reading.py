"""The questions that a space's index answers."""

from collections.abc import Iterable, Iterator

import regex

from rehear_projections.recall.hits import Hit, for_asker, hits
from rehear_projections.recall.opening import opening
from rehear_projections.recall.ranking import Query, rank
from rehear_projections.recall.view import View
from rehear_projections.results import Memory
from rehear_streams.memories import History, Saying, Viewpoint, expiry, turn_ids

_LOOKS_BACK = regex.compile(
    r"(?i)\b(?:previous(?:ly)?|former(?:ly)?|original(?:ly)?|earlier|initially|at first|history"
    r"|(?:i|we|you|they|he|she) used? to|(?<!how )old"
    r"|(?:was|were|did|had)\b.{0,200}\b(?:before|prior))\b"
)


def relevant(view: View, query: Query | None) -> Iterator[Hit]:
    """Best first. What was superseded shows only to a query that asks about the past."""
    if not view.index.entries:
        return iter(())
    if query is None:
        return for_asker(view, opening(view))
    looks_back = _LOOKS_BACK.search(query.text) is not None
    return for_asker(view, hits(view, rank(view, query), with_outdated=looks_back))


def memories(space: str, histories: Iterable[History], viewpoint: Viewpoint) -> Iterator[Memory]:
    """Each memory as it stood then, leaving out those not yet said or not yet known."""
    for history in histories:
        if sayings := history.seen_from(viewpoint):
            yield _memory(space, history, sayings, viewpoint)


def _memory(space: str, history: History, sayings: list[Saying], viewpoint: Viewpoint) -> Memory:
    claim, standing = history.claim, history.standing(viewpoint)
    return Memory(
        id=history.id,
        space=space,
        text=claim.text,
        kind=claim.kind,
        status=standing.status,
        trust=claim.trust,
        turn_ids=turn_ids(sayings),
        subject=claim.subject,
        key=claim.key,
        importance=max(saying.claim.importance for saying in sayings),
        pinned=history.pinned(viewpoint),
        expires=expiry(sayings),
        valid_from=sayings[0].origin.at,
        valid_to=None if standing.status == "active" else standing.since,
        learned_at=min(saying.origin.recorded_at for saying in sayings),
        superseded_by=standing.by,
        conflicts_with=sorted(set(history.conflicts_with)),
    )
