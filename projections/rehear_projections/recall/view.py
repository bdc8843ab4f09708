"""A space as one asker sees it at one time."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rehear_projections.recall.column import Mask, Rows, Scores
from rehear_projections.recall.index import KINDS, TurnIndex
from rehear_projections.recall.selection import EVERYTHING, Selection
from rehear_projections.recall.visibility import State
from rehear_streams.domain.memories import Viewpoint
from rehear_streams.policy import Policy

_SECONDS_PER_DAY = 86_400


class Asking(NamedTuple):
    """All that a view depends on, other than the space."""

    viewpoint: Viewpoint
    policy: Policy
    asker: str | None
    selection: Selection = EVERYTHING


class View:
    """Its arrays have a value for each row of the index."""

    def __init__(
        self,
        index: TurnIndex,
        viewpoint: Viewpoint,
        policy: Policy,
        asker: str | None,
        selection: Selection = EVERYTHING,
    ) -> None:
        self.index, self.viewpoint, self.policy, self.asker = index, viewpoint, policy, asker
        self.promise: Scores | None = None
        """By turn. Set if the index is an excerpt of the turns that were chosen by it."""
        self.states = index.states.seen_from(viewpoint)
        self.shown: Mask = self.states != State.HIDDEN.value
        if not (happened := self._happened()).all():
            self.shown &= happened[index.turn.values]
        self._selection = selection
        self._selected = selection.rows(index) if any(selection) else None
        if self._selected is not None:
            self.shown &= self._selected

    def selects(self, memory_id: str) -> bool:
        if self._selected is None:
            return True
        index = self.index.holding(memory_id)
        selected = self._selected if index is self.index else self._selection.rows(index)
        return bool(selected[index.rows_saying(memory_id)].any())

    @cached_property
    def pinned(self) -> list[int]:
        """The rows of the pinned memories."""
        memories = (self.index.memories.by_id[memory_id] for memory_id in self.index.pinned)
        pinned = (memory.id for memory in memories if memory.pinned(self.viewpoint))
        return [row for memory_id in pinned for row in self.index.rows_saying(memory_id)]

    def freshness(self, rows: Rows) -> Scores:
        """From 1 when just said, halving with the half-life of its kind. A pin never fades."""
        index, present = self.index, self.viewpoint.present
        said_at = index.turn_at.values[index.turn.values[rows]]
        ages = (present.timestamp() if present else index.latest) - said_at
        return self._full_if_pinned(rows, faded(self.policy, index.kind.values[rows], ages))

    def importance(self, rows: Rows) -> Scores:
        return self._full_if_pinned(rows, self.index.importance.values[rows])

    def _full_if_pinned(self, rows: Rows, values: Scores) -> Scores:
        return np.where(np.isin(rows, self.pinned), 1, values) if self.pinned else values

    def _happened(self) -> Mask:
        happened = np.ones(len(self.index.origins), np.bool_)
        if as_of := self.viewpoint.as_of:
            happened &= self.index.turn_holds_from.values <= as_of.timestamp()
        if known_at := self.viewpoint.known_at:
            happened &= self.index.turn_recorded_at.values <= known_at.timestamp()
        return happened


def faded(policy: Policy, kinds: Rows, seconds: Scores) -> Scores:
    """What is left of the freshness of rows of these kinds and ages."""
    half_lives = np.array([getattr(policy.half_life_days, kind) for kind in KINDS])
    left: Scores = np.exp2(-np.maximum(seconds / _SECONDS_PER_DAY, 0) / half_lives[kinds])
    return left
