"""Which rows of a space are current, outdated or hidden, from a given viewpoint."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from rehear_projections.recall.column import Column
from rehear_streams.domain.decisions import Decision
from rehear_streams.domain.memories import LATEST, History, Viewpoint


class State(IntEnum):
    CURRENT = 0
    OUTDATED = 1
    WRONG = 2
    """It is never quoted, but a query that matches it finds its correction."""
    HIDDEN = 3


class RowStates:
    """A row shares the fate of each memory that it says, echoes or is quarantined with."""

    def __init__(self, memories: Mapping[str, History]) -> None:
        self._memories = memories
        self._latest = Column(np.int8)
        self._rows: dict[str, list[int]] = defaultdict(list)
        self._ties: dict[int, list[str]] = defaultdict(list)
        self._changed: dict[str, None] = {}
        self._touched: dict[str, None] = {}
        self._withheld: set[int] = set()
        self._followed: dict[str, None] = {}
        self._last_change: datetime | None = None

    def grow(self, rows: int) -> None:
        self._latest.extend(np.zeros(rows))

    def tie(self, memory_id: str, rows: Iterable[int]) -> None:
        for row in rows:
            if memory_id not in self._ties[row]:
                self._rows[memory_id].append(row)
                self._ties[row].append(memory_id)

    def withhold(self, rows: Iterable[int]) -> None:
        """Hide rows at all times, whatever becomes of any memory."""
        self._withheld.update(rows)

    def release(self, rows: Iterable[int]) -> None:
        self._withheld.difference_update(rows)

    def tie_late(self, memory_id: str, rows: list[int]) -> None:
        """Tie rows to a memory whose status has already changed."""
        self.tie(memory_id, rows)
        self._touched[memory_id] = None

    def follow(self, memory_id: str) -> None:
        """In place of `update`: work out this memory's state afresh for each viewpoint."""
        self._followed[memory_id] = None

    def update(self, decisions: Iterable[Decision]) -> None:
        """Call once the decisions are folded and their rows tied."""
        touched, self._touched = self._touched, {}
        for decision in decisions:
            if decision.memory_id and decision.claim and decision.claim.expires:
                self.follow(decision.memory_id)
            if decision.memory_id in self._changed:
                touched[decision.memory_id] = None
            for change in decision.changes:
                self._changed[change.memory_id] = touched[change.memory_id] = None
                if change.since:
                    self._last_change = max(change.since, self._last_change or change.since)
        self._refresh(self._latest.values, touched, LATEST)

    def seen_from(self, viewpoint: Viewpoint) -> NDArray[np.int8]:
        states = self._latest.values.copy()
        looks_back = viewpoint.known_at or (
            self._last_change and not viewpoint.has_reached(self._last_change)
        )
        self._refresh(states, self._followed | (self._changed if looks_back else {}), viewpoint)
        if self._withheld:
            states[list(self._withheld)] = State.HIDDEN
        return states

    def _refresh(
        self, states: NDArray[np.int8], memory_ids: Iterable[str], viewpoint: Viewpoint
    ) -> None:
        known: dict[str, State] = {}

        def state_of(memory_id: str) -> State:
            if memory_id not in known:
                standing = self._memories[memory_id].standing(viewpoint)
                state = _STATES.get(standing.status, State.HIDDEN)
                known[memory_id] = max(State.WRONG, state) if standing.wrong else state
            return known[memory_id]

        for memory_id in memory_ids:
            for row in self._rows.get(memory_id, ()):
                states[row] = max(map(state_of, self._ties[row]))


_STATES = {"active": State.CURRENT, "superseded": State.OUTDATED}
