"""Briefs and searches."""

import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import Any

from rehear.api import calls
from rehear.operations.shares import Share
from rehear.operations.unit_of_work import UnitOfWork
from rehear_projections.recall import queries
from rehear_projections.recall.briefs import Composed, compose, compose_with_core, four_bytes_each
from rehear_projections.recall.hits import Hit
from rehear_projections.recall.merging import Placed, merged, placed
from rehear_projections.recall.needs import needs_for
from rehear_projections.recall.projection import read_again_if_replaced
from rehear_projections.recall.query import Query, read_query
from rehear_projections.recall.selection import Selection
from rehear_projections.recall.view import Asking, View
from rehear_projections.results import Brief, Item
from rehear_streams.domain.chains import START
from rehear_streams.domain.errors import BehindError, ModelError
from rehear_streams.domain.events import BriefServed
from rehear_streams.domain.memories import Viewpoint
from rehear_streams.domain.vectors import Vector
from rehear_streams.safety.secrets.redaction import redacted

_QUERY_CHARACTERS = 8000
_TOKENS_PER_HIT = 16
_FEW_HITS = 8

_Embed = Callable[[str], Vector]


def brief(work: UnitOfWork, call: calls.BriefCall) -> Brief:
    answer, records = briefed(work, call)
    for served in records:
        work.served.add(served)
    return answer


def briefed(work: UnitOfWork, call: calls.BriefCall) -> tuple[Brief, list[BriefServed]]:
    """A brief, and the records that serving it would leave."""
    spaces, revisions = spaces_of(call), work.log.store.revisions
    while True:
        epochs = [revisions.epoch(space) for space in spaces]
        answer, records = _briefed_once(work, call, spaces)
        # A revision that came meanwhile has rewound a space, so it must settle again.
        revised = answer.behind and epochs != [revisions.epoch(space) for space in spaces]
        if not (revised and work.deadline.left):
            return answer, records


@read_again_if_replaced
def _briefed_once(
    work: UnitOfWork, call: calls.BriefCall, spaces: list[str]
) -> tuple[Brief, list[BriefServed]]:
    asked, count = call.query and _asked(work, call.query), call.counter or four_bytes_each
    if len(spaces) == 1:
        # While the index is held, hits are made only as far as the budget reaches.
        with _reading(work, call, 0, asked, _embedding_once(work)) as (share, _, relevant):
            shares, composed = [share], _composed(work, call, share.core, relevant)
    else:
        shares = _shares(work, call, asked)
        core = [hit for share in shares for hit in share.core]
        composed = _composed(work, call, core, _merged(shares))
    epochs = {space: share.epoch for space, share in zip(spaces, shares, strict=True)}
    behind = any(share.behind for share in shares)
    items = [hit.item() for hit in composed.hits]
    answer = Brief(
        id=f"b_{uuid.uuid4().hex}",
        text=composed.text,
        found=composed.found,
        items=items,
        behind=behind,
    )
    records = []
    for space, epoch in epochs.items():
        own = [hit for hit in composed.hits if hit.quote.space == space]
        if own or space == call.space:
            # A record holds no words of another space, which an erasure there would not reach.
            whole_text = len(own) == len(items) and space == call.space
            text = answer.text if whole_text else compose(own, calls.MAX_BUDGET, count).text
            records.append(
                BriefServed(
                    **call.model_dump(include={"speaker", "budget", "as_of", "known_at"}),
                    **answer.model_dump(include={"id", "found", "behind"}),
                    space=space,
                    text=text,
                    query=asked if space == call.space else None,
                    generation=work.generation.number,
                    epoch=epoch,
                    served_at=datetime.now(UTC),
                    memory_ids=tuple(hit.quote.memory_id for hit in own if hit.quote.memory_id),
                    turn_ids=tuple(dict.fromkeys(t for hit in own for t in hit.quote.turn_ids)),
                )
            )
    return answer, records


@contextmanager
def _reading(
    work: UnitOfWork, call: calls.BriefCall, number: int, asked: str | None, embed: _Embed
) -> Iterator[tuple[Share, View, Iterator[Hit]]]:
    """Hold the index of one of the call's spaces. The share has its core, and nothing found yet."""
    space, behind = spaces_of(call)[number], False
    try:
        work.settle(space, call.after)
    except (BehindError, ModelError):
        # A model that cannot load at all is reported below, when it meets the query.
        behind = True
    # A mirror that is still being filled may have read a turn, and not yet its erasure.
    may_show = not behind or work.runtime.ready()
    epoch, head = work.log.store.revisions.epoch(space), work.head(space)
    query = _query(work, call, space, asked, embed) if asked else None
    with work.generation.recall.reading(space, work.deadline) as index:
        behind |= index.position < max(head, epoch) or index.epoch != epoch
        core = []
        if call.core and may_show:
            most = _most_hits(call.budget)
            whole = queries.view_for_core(index, _asking(work, call), most)
            core = [placed(whole, h, number).hit for h in islice(queries.core_hits(whole), most)]
        view = queries.view_for_brief(index, _asking(work, call, call.seen), query, call.budget)
        may_find = may_show and (query or not asked)
        relevant = queries.relevant(view, query, call.budget) if may_find else iter(())
        yield Share(core, [], epoch, behind), view, relevant


@read_again_if_replaced
def share_of(work: UnitOfWork, call: calls.BriefCall | calls.SearchCall, number: int) -> Share:
    """The share of one of the call's spaces, by its place in `spaces_of`."""
    asked = call.query and _asked(work, call.query)
    return _share(work, call, number, asked, _embedding_once(work))


def _shares(
    work: UnitOfWork, call: calls.BriefCall | calls.SearchCall, asked: str | None
) -> list[Share]:
    embed = _embedding_once(work)
    if work.other_shares:
        return [_share(work, call, 0, asked, embed), *work.other_shares(work, call)]
    return [_share(work, call, number, asked, embed) for number in range(len(spaces_of(call)))]


def _share(
    work: UnitOfWork,
    call: calls.BriefCall | calls.SearchCall,
    number: int,
    asked: str | None,
    embed: _Embed,
) -> Share:
    if isinstance(call, calls.BriefCall):
        with _reading(work, call, number, asked, embed) as (share, view, relevant):
            best = islice(relevant, _most_hits(call.budget))
            return share._replace(found=[placed(view, hit, number) for hit in best])
    space = spaces_of(call)[number]
    work.settle(space, call.after)
    if not (query := _query(work, call, space, asked or "", embed)):
        return Share([], [])
    with work.index(space) as index:
        view = queries.view_for_search(index, _asking(work, call), query, call.limit)
        hits = queries.search(view, query, call.limit, explain=call.explain)
        return Share(
            [], [placed(view, h, number) if call.also else Placed(h, 0, None) for h in hits]
        )


def _merged(shares: list[Share]) -> list[Hit]:
    return merged([each for share in shares for each in share.found])


def _composed(
    work: UnitOfWork, call: calls.BriefCall, core: list[Hit], hits: Iterable[Hit]
) -> Composed:
    core_budget = int(work.generation.policy.recall.core_share * call.budget)
    return compose_with_core(core, hits, call.budget, core_budget, call.counter or four_bytes_each)


def _most_hits(budget: int) -> int:
    return budget // _TOKENS_PER_HIT + _FEW_HITS


@read_again_if_replaced
def search(work: UnitOfWork, call: calls.SearchCall) -> list[Item]:
    shares = _shares(work, call, _asked(work, call.query))
    hits = _merged(shares) if call.also else [each.hit for each in shares[0].found]
    return [hit.item() for hit in hits[: call.limit]]


def _asked(work: UnitOfWork, query: str) -> str:
    """A query is kept with its brief, so it is redacted like a turn."""
    return redacted(query, work.generation.policy.redact)[:_QUERY_CHARACTERS]


def spaces_of(call: calls.Ranking[Any]) -> list[str]:
    return list(dict.fromkeys([call.space, *call.also]))


def _embedding_once(work: UnitOfWork) -> Callable[[str], Vector]:
    """So that a second space costs no second run of the model, which is loaded only if asked."""
    return cache(lambda text: work.generation.embedder.embed(text))  # noqa: PLW0108


def _query(
    work: UnitOfWork,
    call: calls.Ranking[Any],
    space: str,
    text: str,
    embed: Callable[[str], Vector],
) -> Query | None:
    """None for a space that was never written to, which needs no model to answer."""
    if work.log.store.head("events", space) == START:
        return None
    with work.generation.recall.reading(space, work.deadline) as index:
        speakers = index.speakers
    # The index is let go first, so that no other reader waits for the model.
    now = call.as_of or call.known_at or datetime.now(UTC)
    return read_query(
        text, speakers, now, embed, needs_for(work.generation.embedder.id.fingerprint)
    )


def _asking(work: UnitOfWork, call: calls.Ranking[Any], seen: Collection[str] = ()) -> Asking:
    selection = Selection(call.where, call.exclude_session, seen)
    return Asking(viewpoint(call), work.generation.policy, call.speaker, selection)


def viewpoint(call: calls.ReadInTime[Any]) -> Viewpoint:
    return Viewpoint(call.as_of, call.known_at, datetime.now(UTC))
