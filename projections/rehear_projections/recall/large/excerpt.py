"""Some turns of a large space, in the same shape as the whole of a small one."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np

from rehear_projections.damage import failure_as_damage
from rehear_projections.recall.column import Rows
from rehear_projections.recall.index import TurnIndex
from rehear_projections.recall.keywords import ScannedKeywords
from rehear_projections.recall.large.records import (
    Records,
    StoredTurn,
    measures_of,
    terms_of,
    vectors_of,
)

_T = TypeVar("_T")


class Excerpt(TurnIndex):
    """It is made of stored numbers. A turn's text and origin are parsed only if they are read.

    Whatever depends on turns outside it, such as a row's ties, comes from the records.
    """

    def __init__(self, space: str, records: Records, numbers: Iterable[int]) -> None:
        super().__init__(space, records)
        self._records, totals = records, records.totals
        self.turn_count, self.latest, self.speakers = totals.turns, totals.latest, records.speakers
        if turns := records.turns(sorted(set(numbers))):
            with failure_as_damage():
                measures, packed = measures_of(turns), vectors_of(turns, totals.dimensions)
                self._add([turn.outline for turn in turns], measures)
                self.keywords = ScannedKeywords(enumerate(terms_of(turns)))
            self.vectors.extend_quantized(measures["is_embedded"], packed["whole"], packed["scale"])
            self.vectors.centre_on(np.frombuffer(totals.vector_sum), totals.vectors)

        turn_of = self.turn.values
        in_turn = np.arange(len(turn_of)) - self.turn_start.values[turn_of]
        self.row_number: Rows = np.array([t.first_row for t in turns], np.int64)[turn_of] + in_turn
        """Each row's place in the whole space."""
        self.entries = _OnDemand(
            len(turn_of), lambda row: records.entries(turns[turn_of[row]])[in_turn[row]]
        )
        self.origins = _OnDemand(len(turns), lambda turn: records.origin(turns[turn]))
        self._tie(turns)

    def places(self, rows: Rows | list[int]) -> Rows:
        """Where these rows of the space are in the excerpt, which must hold them."""
        return np.searchsorted(self.row_number, rows)

    def holding(self, memory_id: str) -> TurnIndex:
        turn_ids = [saying.origin.id for saying in self.memory(memory_id).sayings]
        if all(map(self.rows_of, turn_ids)):
            return self
        return Excerpt(self.space, self._records, self._records.turns_named(turn_ids))

    def _tie(self, turns: Sequence[StoredTurn]) -> None:
        """A memory that cannot have ended leaves its rows current, so it is not folded."""
        records = self._records
        ties = records.ties(turns)
        records.by_id.load(tied := {memory_id for _, memory_id in ties})
        self.pinned = {pin: None for pin in records.pinned() if pin in tied}
        places = self.places([row for row, _ in ties]).tolist()
        for place, (_, memory_id) in zip(places, ties, strict=True):
            self.states.tie(memory_id, [place])
            self.states.follow(memory_id)
        self.states.withhold(self.places(records.withheld(turns)).tolist())


class _OnDemand(Generic[_T]):
    def __init__(self, length: int, item: Callable[[int], _T]) -> None:
        self._length, self._item = length, item

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, place: int) -> _T:
        return self._item(place)
