"""The questions that a space's index answers."""

from collections.abc import Iterable, Iterator

from rehear_projections.recall.hits import Hit, hits
from rehear_projections.recall.index import SpaceIndex
from rehear_projections.recall.ranking import Query, rank, rank_without_query
from rehear_projections.results import Memory
from rehear_streams.language.lexicon import LOOKING_BACK
from rehear_streams.language.words import words
from rehear_streams.memories import History, Saying, Viewpoint, expiry


def relevant(index: SpaceIndex, query: Query | None, viewpoint: Viewpoint) -> Iterator[Hit]:
    """Best first. What was superseded shows only to a query that asks about the past."""
    if not index.entries:
        return iter(())
    if query is None:
        return hits(index, rank_without_query(index, viewpoint), viewpoint, with_outdated=False)
    looks_back = not LOOKING_BACK.isdisjoint(words(query.text))
    return hits(index, rank(index, query, viewpoint), viewpoint, with_outdated=looks_back)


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
        turn_ids=list(dict.fromkeys(saying.origin.id for saying in sayings)),
        subject=claim.subject,
        key=claim.key,
        importance=max(saying.claim.importance for saying in sayings),
        pinned=any(saying.claim.pinned for saying in sayings),
        expires=expiry(sayings),
        valid_from=sayings[0].origin.at,
        valid_to=None if standing.status == "active" else standing.since,
        learned_at=min(saying.origin.recorded_at for saying in sayings),
        superseded_by=standing.by,
    )
