"""Some turns of a large space, in the same shape as the whole of a small one."""

from collections.abc import Iterable

import numpy as np

from rehear_projections.recall.column import Rows
from rehear_projections.recall.index import NO_TURN, TurnIndex
from rehear_projections.recall.keywords import ScannedKeywords
from rehear_projections.recall.large.records import Records, vector_type


class Excerpt(TurnIndex):
    """Whatever depends on turns outside it, such as a row's ties, comes from the records."""

    def __init__(self, space: str, records: Records, numbers: Iterable[int]) -> None:
        super().__init__(space, records)
        turns = records.turns(sorted(set(numbers)))
        self.row_number: Rows = np.array([row for turn in turns for row in turn.rows], np.int64)
        """Each row's place in the whole space."""
        if turns:
            entries = [entry for turn in turns for entry in turn.indexed.entries]
            said = {entry.memory_id for entry in entries if entry.memory_id}
            ties = records.ties(self.row_number.tolist())
            tied = said | {memory_id for _, memory_id in ties}
            records.by_id.load(tied)
            self._add_turns([turn.indexed for turn in turns])
            self._add_entries(entries, [each for turn in turns for each in turn.measures])
            self.keywords = ScannedKeywords(enumerate(entry.terms for entry in entries))
            self._link([turn.number for turn in turns], [turn.before for turn in turns])
            self.pinned = {pin: None for pin in records.pinned() if pin in said}
            self._tie(ties, tied)
            self.states.withhold(self.places(records.withheld(self.row_number.tolist())).tolist())

            total = np.frombuffer(records.totals.vector_sum)
            packed = np.frombuffer(b"".join(t.vectors for t in turns), vector_type(len(total)))
            embedded = np.array([each for turn in turns for each in turn.embedded])
            self.vectors.extend_quantized(embedded, packed["whole"], packed["scale"])
            self.vectors.centre_on(total, records.totals.vectors)
        self.turn_count, self.latest = records.totals.turns, records.totals.latest
        self.speakers = records.labels("user")

    def places(self, rows: Rows | list[int]) -> Rows:
        """Where these rows of the space are in the excerpt, which must hold them."""
        return np.searchsorted(self.row_number, rows)

    def _link(self, numbers: list[int], before: list[int]) -> None:
        """A turn has a neighbour only if it is its true one."""
        place = {number: place for place, number in enumerate(numbers)}
        self.turn_number.values[:] = numbers
        self.turn_opens.values[:] = np.array(before) == NO_TURN
        self.turn_before.values[:] = [place.get(number, NO_TURN) for number in before]
        following = np.flatnonzero(self.turn_before.values != NO_TURN)
        self.turn_after.values[:] = NO_TURN
        self.turn_after.values[self.turn_before.values[following]] = following

    def _tie(self, ties: list[tuple[int, str]], memory_ids: set[str]) -> None:
        for place, entry in enumerate(self.entries):
            if entry.memory_id:
                self.states.tie(entry.memory_id, [place])
        places = self.places([row for row, _ in ties]).tolist()
        for place, (_, memory_id) in zip(places, ties, strict=True):
            self.states.tie(memory_id, [place])
        for memory in map(self.memory, memory_ids):
            if memory.changes or any(saying.claim.expires for saying in memory.sayings):
                self.states.follow(memory.id)
