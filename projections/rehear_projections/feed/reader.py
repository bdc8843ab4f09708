"""Reads the change feed.

Nothing is stored for it. Each page is worked out from the decisions that the log holds now, so it
cannot hold erased text, and every instance gives the same page for a token.
"""

import threading
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime
from itertools import chain, islice, pairwise

from cachetools import LRUCache

from rehear_projections.feed.moves import Move, log_id, revised_since
from rehear_projections.feed.results import Change, Changes
from rehear_projections.feed.timeline import Timeline
from rehear_projections.feed.tokens import Cursor, Place, Tokens
from rehear_streams.domain.chains import START
from rehear_streams.ports import LogReader

_CACHED_SIZE = 30_000


class Feed:
    def __init__(self, log: LogReader, kept: Callable[[], Collection[int]]) -> None:
        """`kept` gives the generations that have not been dropped."""
        self._log, self._kept = log, kept
        # A space larger than the cache counts as half of it, so that it is not read afresh.
        self._timelines: LRUCache[tuple[str, int], Timeline] = LRUCache(
            _CACHED_SIZE, lambda timeline: min(timeline.size, _CACHED_SIZE // 2)
        )
        self._caching = threading.Lock()

    def read(
        self, space: str, generation: int, after: str | None, limit: int, settle: Callable[[], None]
    ) -> Changes:
        """`settle` returns once the generation has decided the space's earlier events."""
        tokens = Tokens(log_id(self._log), space)
        cursor = tokens.read(after) if after else Cursor(Place(generation, START))
        while True:
            epoch = self._log.revisions.epoch(space)
            settle()
            if timeline := self._timeline(space, generation, epoch):
                page = self._page(timeline, cursor, tokens, limit)
                # A revision that came meanwhile may have erased what the page holds.
                if self._log.revisions.epoch(space) == epoch:
                    return page

    def _page(self, timeline: Timeline, cursor: Cursor, tokens: Tokens, limit: int) -> Changes:
        opening: list[Change] = []
        if not (first := self._first_move(timeline, cursor)):
            start = timeline.place(START, 0)
            cursor, first = Cursor(start), Move(start, start, timeline, timeline)
            token = tokens.write(cursor)
            opening = [Change(type="reset", memory_id=None, memory=None, token=token)]
        reached = first.target

        def changes() -> Iterator[Change]:
            nonlocal reached
            yield from opening
            yield from _changes_of(first, cursor.done, tokens)
            for move in _moves_after(first.target, timeline):
                yield from _changes_of(move, 0, tokens)
                reached = move.target

        found = list(islice(changes(), limit + 1))
        more = len(found) > limit
        token = found[limit - 1].token if more else tokens.write(Cursor(reached))
        return Changes(changes=found[:limit], token=token, more=more)

    def _first_move(self, timeline: Timeline, cursor: Cursor) -> Move | None:
        """The move that puts a consumer on this timeline. None if what it holds is unknown."""
        source, target = cursor.at, cursor.toward
        if not timeline.passes(source):
            return None
        if target is None:
            target = timeline.place(source.position, source.clock)
        elif not timeline.passes(target) or target != timeline.place(target.position, target.clock):
            return None
        promoted, revised = source.generation != target.generation, source.epoch != target.epoch
        if source.position == START or not (promoted or revised):
            return Move(source, target, timeline, timeline)
        if not promoted:
            affected = revised_since(self._log, timeline.space, source)
            return None if affected is None else Move(source, target, timeline, timeline, affected)
        if revised or source.generation not in self._kept():
            return None
        old = self._timeline(timeline.space, source.generation, source.epoch)
        return Move(source, target, old, timeline) if old and old.passes(source) else None

    def _timeline(self, space: str, generation: int, epoch: int) -> Timeline | None:
        """Level with the log. None if the space has been revised since that epoch."""
        with self._caching:
            timeline = self._timelines.get((space, generation))
            if timeline is None or timeline.epoch != epoch:
                timeline = self._timelines[space, generation] = Timeline(space, generation, epoch)
        if not timeline.catch_up(self._log):
            return None
        with self._caching:
            # Again, so that the cache knows its new size.
            self._timelines[space, generation] = timeline
        return timeline


def _moves_after(place: Place, timeline: Timeline) -> Iterator[Move]:
    """First what has expired meanwhile, then one move for each event."""
    # The steps first, so that the clock takes in every expiry that they bring.
    positions = [place.position, *(step.position for step in timeline.steps_after(place.position))]
    clock = max(place.clock, timeline.clock_at(datetime.now(UTC)))
    places = chain([place], (timeline.place(position, clock) for position in positions))
    return (Move(source, target, timeline, timeline) for source, target in pairwise(places))


def _changes_of(move: Move, done: int, tokens: Tokens) -> Iterator[Change]:
    for this, following in pairwise(chain(move.changes(done), [None])):
        assert this
        count, type_, memory_id, memory = this
        cursor = Cursor(move.source, move.target, count) if following else Cursor(move.target)
        yield Change(type=type_, memory_id=memory_id, memory=memory, token=tokens.write(cursor))
