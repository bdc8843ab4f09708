"""What a new session should know before anything is asked."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from rehear_projections.recall.hits import Hit, HitBuilder, passage_quote
from rehear_projections.recall.index import KINDS, NO_TURN
from rehear_projections.recall.view import View
from rehear_projections.recall.visibility import State
from rehear_streams.text.brief_frame import Section

KINDS_OF = {
    Section.INSTRUCTIONS: ("instruction", "convention"),
    Section.TASKS: ("task",),
    Section.DECISIONS: ("decision",),
    Section.DEAD_ENDS: ("dead_end",),
    Section.MEMORIES: ("preference", "fact"),
}
_SECTION_OF = {kind: section for section, kinds in KINDS_OF.items() for kind in kinds}
_LAST_TURNS = 2
_LAST_ROWS_PER_TURN = 2


def opening(view: View) -> Iterator[Hit]:
    """Pins first. Then the sections take turns, so that a small budget has some of each."""
    index = view.index
    current = view.shown & (view.states == State.CURRENT)
    every = np.arange(len(current))
    freshness = view.freshness(every)
    lasting = current & (freshness >= view.policy.recall.faded_below)
    weight = freshness * (1 + view.importance(every))
    said_at = index.turn_at.values[index.turn.values]
    rows = np.lexsort((-every, -said_at, -weight))
    builder = HitBuilder(view)

    def section_of(hit: Hit) -> Section:
        memory = index.memories.by_id[hit.quote.memory_id or ""]
        return Section.PINNED if memory.pinned(view.viewpoint) else _SECTION_OF[memory.claim.kind]

    def memories(candidates: Iterable[int]) -> Iterator[Hit]:
        for row in candidates:
            for hit in builder.memory(row) if index.entries[row].memory_id else ():
                yield hit._replace(section=section_of(hit), score=float(weight[row]))

    def of_kinds(kinds: tuple[str, ...]) -> list[int]:
        wanted = lasting & np.isin(index.kind.values, [KINDS.index(kind) for kind in kinds])
        return list(rows[wanted[rows]])

    last = _last_rows(view, current & index.is_trusted.values)
    sections = [memories(of_kinds(kinds)) for kinds in KINDS_OF.values()]
    sections.append(
        Hit(passage_quote(view, row), Section.LAST_SESSION, float(weight[row]))
        for row in last
        if not index.is_memory.values[row]
    )
    pins = memories(row for row in view.pinned if current[row])
    return chain(pins, filter(None, chain.from_iterable(zip_longest(*sections))))


def _last_rows(view: View, usable: NDArray[np.bool_]) -> list[int]:
    """The closing words of the latest conversation."""
    index = view.index
    turns = np.unique(index.turn.values[usable])
    if not len(turns):
        return []
    turn = turns[np.lexsort((turns, index.turn_at.values[turns]))[-1]]
    said: list[list[int]] = []
    while turn != NO_TURN and len(said) < _LAST_TURNS:
        if rows := [row for row in index.rows_of(index.origins[turn].id) if usable[row]]:
            said.append(rows[-_LAST_ROWS_PER_TURN:])
        turn = index.turn_before.values[turn]
    return list(chain.from_iterable(reversed(said)))
