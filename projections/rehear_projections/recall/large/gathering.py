"""Finds the turns of a large space that a read needs, and gives a view of just those.

Ranking then runs as it does on a small space. A turn too many changes nothing, so the result is
that of the exact search whenever the indexes find the turns that it would have chosen.
"""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rehear_projections.recall.column import Mask, Rows, Scores, best_of
from rehear_projections.recall.hits import Hit, for_asker, memory_quote
from rehear_projections.recall.index import KINDS, NO_TURN
from rehear_projections.recall.keywords import Statistics, as_indexed, rarest
from rehear_projections.recall.large import pushdown
from rehear_projections.recall.large.excerpt import Excerpt
from rehear_projections.recall.large.pushdown import all_of, of_kinds
from rehear_projections.recall.large.search_table import Columns
from rehear_projections.recall.large.space import LargeSpace
from rehear_projections.recall.needs import Needs
from rehear_projections.recall.query import Query
from rehear_projections.recall.session_start import KINDS_OF
from rehear_projections.recall.shortlist import Matching, name_terms, seed_turns, vector_searches
from rehear_projections.recall.view import Asking, View, faded
from rehear_projections.recall.visibility import State
from rehear_streams.domain.vectors import Vector
from rehear_streams.text.brief_frame import Section

_SPARE = 1.2
"""The indexes do not know which rows are hidden, so they are asked for more than is wanted."""
_WIDENING = 4
_MOST_ROWS = 20_000
"""For one search, however many of them are hidden."""
_MATCHES_PER_SEED = 2
_SEEDS_PER_MENTION = 4
_LATEST_MEMORIES = 4096
_NEEDED = 48
_CLOSING_ROWS = 8


def _shown(view: View, rows: Rows) -> int:
    return int(np.count_nonzero(view.shown[rows]))


def _current(view: View, rows: Rows) -> Rows:
    return rows.compress(view.shown[rows] & (view.states[rows] == State.CURRENT))


def _lines(space: LargeSpace, view: View, rows: Rows, *, of_users: bool = False) -> int:
    """How many lines of a brief these rows of memories would make."""
    index = view.index
    memory_ids = {index.entries[row].memory_id or "" for row in _current(view, rows).tolist()}
    space.records.by_id.load(memory_ids)
    memories = (m for m in map(index.memory, memory_ids) if not of_users or m.claim.trust == "user")
    lines = (Hit(memory_quote(view, memory), Section.MEMORIES, 0) for memory in memories)
    return len(list(for_asker(view, lines)))


class _Search(NamedTuple):
    find: Callable[[int], Columns]
    """The best so many rows, or all that there are."""
    wanted: int
    usable: Callable[[View, Rows], int] = _shown


class _Gathered(NamedTuple):
    excerpt: Excerpt
    view: View
    found: list[Columns]
    """By search."""
    complete: list[bool]
    """By search, whether there was nothing more to find."""


def for_query(space: LargeSpace, asking: Asking, query: Query, seeds: int) -> View:
    where, table = pushdown.in_view(asking, space.records), space.search
    forms = dict(zip(query.terms, as_indexed(query.terms), strict=True))
    known = space.records.term_counts(forms.values())
    counts = {term: known.get(form, 0) for term, form in forms.items()}
    words, names = as_indexed(rarest(counts)), as_indexed(name_terms(query))
    searches = [
        _Search(partial(table.matching, words, where), _MATCHES_PER_SEED * seeds),
        _Search(partial(table.matching, names, where), seeds // _SEEDS_PER_MENTION),
    ]
    for each in vector_searches(query, space.speakers, seeds):
        among = all_of(where, pushdown.among(each))
        searches.append(_Search(partial(table.nearest, query.vector, among), each.wanted))
    if needs := query.needs if query.is_request or query.may_be_general else None:
        searches.append(_Search(_needed(space, where, query.vector, needs), _NEEDED))
    first = _gather(space, asking, searches)

    totals = space.records.totals
    holding = _turns_holding(first, counts)
    statistics = Statistics(totals.turns, totals.terms / max(totals.turns, 1), holding)
    first.excerpt.keywords.whole = statistics
    if not first.excerpt.entries:
        return first.view
    promise, numbers = Matching(first.view, query).promise(seeds), first.excerpt.turn_number.values
    narrow, wide = (numbers[turns].tolist() for turns in seed_turns(promise, seeds))
    turns = {*narrow, *_beside(space, narrow), *_beside(space, _beside(space, wide))}
    if needs:
        turns.update(first.found[-1]["turn"].tolist(), space.unsearchable_turns)

    excerpt = space.excerpt(turns)
    excerpt.keywords.whole = statistics
    view, promised = View(excerpt, *asking), dict(zip(numbers.tolist(), promise, strict=True))
    view.promise = np.array([promised.get(n, 0) for n in sorted(turns)], np.float32)
    return view


def for_core(space: LargeSpace, asking: Asking, lines: int) -> View:
    where, pinned = pushdown.in_view(asking, space.records), _pinned_turns(space)
    # As the view compares them, in 32 bits. No probability is over 1, and SQL has no `inf`.
    least = float(np.float32(min(asking.policy.recall.critical_at, 1)))
    is_critical = f"critical >= {least!r} AND kind != {KINDS.index('passage')}"
    critical = space.search.scan(all_of(where, is_critical), "critical")
    earliest_last = {name: values[::-1] for name, values in critical.items()}
    orders = space.search.scan(all_of(where, of_kinds(["instruction"])))
    usable = partial(_lines, space, of_users=True)
    searches = [
        _Search(partial(_best, earliest_last, earliest_last["critical"]), lines, usable),
        _Search(partial(_best, orders, orders["entry"]), lines, usable),
    ]
    return _gather(space, asking, searches, pinned).view


def for_opening(space: LargeSpace, asking: Asking, lines: int) -> View:
    where, present = pushdown.in_view(asking, space.records), asking.viewpoint.present
    pinned = _pinned_turns(space)
    rows = space.search.scan(where, "kind", "said_at", "importance", "trusted")
    ages = (present.timestamp() if present else space.records.totals.latest) - rows["said_at"]
    freshness = faded(asking.policy, rows["kind"], ages)
    weight = freshness * (1 + rows["importance"])
    lasting = freshness >= asking.policy.recall.faded_below

    def best_among(passing: Mask, values: Scores) -> Callable[[int], Columns]:
        return partial(_best, {n: rows[n][passing] for n in ("entry", "turn")}, values[passing])

    closing = best_among(rows["trusted"].astype(np.bool_), rows["said_at"])
    searches = [_Search(closing, _CLOSING_ROWS, lambda view, rows: len(_current(view, rows)))]
    for kinds in KINDS_OF.values():
        of_section = np.isin(rows["kind"], [KINDS.index(kind) for kind in kinds])
        find = best_among(lasting & of_section, weight)
        searches.append(_Search(find, lines, partial(_lines, space)))
    first = _gather(space, asking, searches, pinned)
    last = [*first.found[0]["turn"].tolist(), *space.unsearchable_turns]
    before = _beside(space, last)
    turns = {*first.excerpt.turn_number.values.tolist(), *before, *_beside(space, before)}
    return View(space.excerpt(turns), *asking)


def _gather(
    space: LargeSpace, asking: Asking, searches: Sequence[_Search], turns: Collection[int] = ()
) -> _Gathered:
    """Each search is widened until enough of what it finds can be used."""
    newest, rows = space.unsearchable_turns, space.records.totals.rows
    counts = [math.ceil(_SPARE * search.wanted) for search in searches]
    found: list[Columns] = [{}] * len(searches)
    complete = [False] * len(searches)
    short = list(range(len(searches)))
    while True:
        for number in short:
            every = searches[number].find(counts[number])
            complete[number] = len(every["entry"]) < counts[number]
            # Another process may have added rows since this read began.
            found[number] = {name: values[every["entry"] < rows] for name, values in every.items()}
            counts[number] *= _WIDENING
        excerpt = space.excerpt([*turns, *newest, *(t for f in found for t in f["turn"].tolist())])
        view = View(excerpt, *asking)
        short = [
            number
            for number in short
            if not complete[number] and counts[number] <= _MOST_ROWS
            if searches[number].usable(view, excerpt.places(found[number]["entry"]))
            < searches[number].wanted
        ]
        if not short:
            return _Gathered(excerpt, view, found, complete)


def _best(rows: Columns, values: Scores, count: int) -> Columns:
    best = best_of(values, count)
    return {name: rows[name][best] for name in ("entry", "turn")}


def _turns_holding(gathered: _Gathered, counts: dict[str, int]) -> dict[str, int]:
    """For each term, the turns in view that hold it. Those outside the excerpt count as in view.

    A term that is nowhere in view in the excerpt, which has the best matches, counts as absent.
    """
    excerpt, holding = gathered.excerpt, {}
    for term, in_space in counts.items():
        rows = excerpt.keywords.rows_with(term)
        in_view = len(np.unique(excerpt.turn.values[rows[gathered.view.shown[rows]]]))
        outside = in_space - len(np.unique(excerpt.turn.values[rows]))
        holding[term] = in_view + outside if in_view and not gathered.complete[0] else in_view
    return holding


def _needed(
    space: LargeSpace, where: str, request: Vector, needs: Needs
) -> Callable[[int], Columns]:
    """Of the latest memories, those that the request is likeliest to need."""
    where = all_of(where, f"kind != {KINDS.index('passage')} AND trusted AND embedded")
    rows = space.searchable_rows

    def latest() -> Columns:
        back = _WIDENING * _LATEST_MEMORIES
        while back < rows:
            recent = space.search.scan(all_of(where, f"entry >= {rows - back}"))["entry"]
            if len(recent) >= _LATEST_MEMORIES:
                back = rows - recent[-_LATEST_MEMORIES]
                break
            back *= _WIDENING
        found = space.search.scan(all_of(where, f"entry >= {rows - back}"), "vector")
        found = {name: values[-_LATEST_MEMORIES:] for name, values in found.items()}
        if len(found["entry"]):
            found["vector"] = found["vector"][:, : len(request)].astype(np.float32)
            found["features"] = needs.memory_features(found["vector"])
        return found

    memories = space.search.cached((rows, where), latest)
    if not len(memories["entry"]):
        return lambda _: memories
    cosines = memories["vector"] @ request
    return partial(_best, memories, needs.probabilities(request, memories["features"], cosines))


def _beside(space: LargeSpace, turns: Collection[int]) -> set[int]:
    before = {turn.outline.before for turn in space.records.turns(turns)} - {NO_TURN}
    return {*before, *space.records.turns_after(turns)}


def _pinned_turns(space: LargeSpace) -> list[int]:
    pinned = space.records.pinned()
    space.records.by_id.load(pinned)
    return space.turns_saying(space.records.by_id[memory_id] for memory_id in pinned)
