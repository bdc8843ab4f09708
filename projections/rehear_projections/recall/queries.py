"""The questions that a space's index answers."""

from collections.abc import Iterable, Iterator
from itertools import islice

from rehear_projections.filters import Where
from rehear_projections.recall.abstention import Evidence
from rehear_projections.recall.core import core
from rehear_projections.recall.hits import Hit, for_asker, hits
from rehear_projections.recall.index import SpaceIndex
from rehear_projections.recall.large import gathering
from rehear_projections.recall.large.space import LargeSpace
from rehear_projections.recall.query import Query
from rehear_projections.recall.ranking import NOTHING, Ranked, rank
from rehear_projections.recall.requests import rank_for_general_question, rank_for_request
from rehear_projections.recall.selection import Selection
from rehear_projections.recall.session_start import opening
from rehear_projections.recall.shortlist import Shortlist
from rehear_projections.recall.view import Asking, View
from rehear_projections.results import Memory
from rehear_streams.domain.decisions import Status
from rehear_streams.domain.memories import History, Saying, Viewpoint, expiry, turn_ids

_LEAST_SEEDS = 100
_TOKENS_PER_SEED = 12
_TOKENS_PER_LINE = 8
_SPARE_LINES = 10


def view_for_brief(
    space: SpaceIndex | LargeSpace, asking: Asking, query: Query | None, budget: int
) -> View:
    """For `relevant`: the whole of a small space, or as much of a large one as it needs."""
    if isinstance(space, SpaceIndex):
        return View(space, *asking)
    if query is None:
        return gathering.for_opening(space, asking, budget // _TOKENS_PER_LINE + _SPARE_LINES)
    return gathering.for_query(space, asking, query, _seeds_for_budget(budget))


def view_for_search(
    space: SpaceIndex | LargeSpace, asking: Asking, query: Query, limit: int
) -> View:
    if isinstance(space, SpaceIndex):
        return View(space, *asking)
    return gathering.for_query(space, asking, query, _seeds_for_limit(limit))


def view_for_core(space: SpaceIndex | LargeSpace, asking: Asking, most: int) -> View:
    """For the first so many of `core_hits`."""
    if isinstance(space, SpaceIndex):
        return View(space, *asking)
    return gathering.for_core(space, asking, most)


def relevant(view: View, query: Query | None, budget: int) -> Iterator[Hit]:
    """What a brief may show, best first. Without a query, what opens a session."""
    if not view.index.entries:
        return iter(())
    if query is None:
        return for_asker(view, opening(view))
    pool = pool_for(view, query, budget)
    return for_asker(view, hits(pool, _rank(pool), is_search=False))


def core_hits(view: View) -> Iterator[Hit]:
    return for_asker(view, core(view)) if view.index.entries else iter(())


def search(view: View, query: Query, limit: int, *, explain: bool) -> list[Hit]:
    if not view.index.entries:
        return []
    pool = Shortlist(view, query, _seeds_for_limit(limit))
    ranked = _rank(pool, is_search=True)
    best = list(islice(for_asker(view, hits(pool, ranked, is_search=True)), limit))
    return (
        [hit._replace(explanation=ranked.explained(hit.rank)) for hit in best] if explain else best
    )


def _rank(pool: Shortlist, *, is_search: bool = False) -> Ranked:
    query = pool.query
    if query.needs and query.is_request:
        return rank_for_request(pool, query.needs, is_search=is_search)
    if not len(pool.rows):
        return NOTHING
    if query.needs and query.may_be_general:
        return rank_for_general_question(pool, query.needs)
    return rank(pool, Evidence(pool))


def pool_for(view: View, query: Query, budget: int) -> Shortlist:
    return Shortlist(view, query, _seeds_for_budget(budget))


def _seeds_for_budget(budget: int) -> int:
    return max(_LEAST_SEEDS, budget // _TOKENS_PER_SEED)


def _seeds_for_limit(limit: int) -> int:
    return max(_LEAST_SEEDS, 2 * limit)


def listed(
    space: SpaceIndex | LargeSpace, start: int, where: Where | None, status: Status | None
) -> Iterable[History]:
    """Past the first so many memories, those that pass `where` and may have the status."""
    if isinstance(space, LargeSpace):
        return space.listed(start, where, status)
    histories = list(space.memories.by_id.values())[start:]
    return Selection(where).memories(space, histories) if where else histories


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
        valid_from=min(saying.holds_from for saying in sayings),
        valid_to=None if standing.status == "active" else standing.since,
        learned_at=min(saying.origin.recorded_at for saying in sayings),
        superseded_by=standing.by,
        conflicts_with=sorted(set(history.conflicts_with)),
    )
