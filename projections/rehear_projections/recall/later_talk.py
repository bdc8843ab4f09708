"""What was said later on the subject of a memory, which a brief shows beside it.

The judge misses some changes, and a model that reads both lines can still see them.
"""

from functools import cached_property

from rehear_projections.recall.column import Rows
from rehear_projections.recall.shortlist import Shortlist
from rehear_projections.recall.visibility import State
from rehear_streams.domain.vectors import Vector

_SAME_SUBJECT = 0.37
"""A cosine. On held-out lives it finds two in five missed changes, and adds a line to one in five
memories that still hold."""


class LaterTalk:
    """Finds it among a shortlist's rows alone, so the cost does not grow with the space."""

    def __init__(self, pool: Shortlist) -> None:
        self._pool, self._index, self._view = pool, pool.index, pool.view

    def closest_to(self, row: int) -> int | None:
        """For the row of a current memory, the closest that a user said in a later session."""
        index, memory_id = self._index, self._index.entries[row].memory_id
        if not memory_id or self._view.states.item(row) != State.CURRENT:
            return None
        rows, vectors = self._candidates
        if not len(rows) or (vector := index.vectors.of(row)) is None:
            return None
        sayings = index.memory(memory_id).seen_from(self._view.viewpoint)
        last_said = max(origin.at for origin, _ in sayings).timestamp()
        turns, session = index.turn.values[rows], index.turn_session.values
        is_later = index.turn_at.values[turns] > last_said
        is_later &= session[turns] != session[index.turn.values[row]]
        cosines = vectors @ vector * is_later
        return int(rows[cosines.argmax()]) if cosines.max() >= _SAME_SUBJECT else None

    @cached_property
    def _candidates(self) -> tuple[Rows, Vector]:
        index, rows = self._index, self._pool.rows
        rows = rows[
            self._pool.said_by_user
            & index.is_trusted.values[rows]
            & ~index.is_imagined.values[rows]
            & index.vectors.embedded(rows)
            & (self._view.states[rows] == State.CURRENT)
        ]
        return rows, index.vectors.of_all(rows)
