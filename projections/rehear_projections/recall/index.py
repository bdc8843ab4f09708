"""One space, held in memory in the shape that ranking needs."""

import threading
from collections.abc import Hashable, Sequence

import numpy as np

from rehear_projections.recall.column import Column
from rehear_projections.recall.entries import Entry, Indexed
from rehear_projections.recall.keywords import Keywords
from rehear_streams.derived import START
from rehear_streams.events import Origin
from rehear_streams.memories import Memories
from rehear_streams.models.embedder import unpack

NO_TURN = -1
_BYTES_PER_TURN = 1500
_BYTES_PER_ENTRY = 500
_BYTES_PER_DECISION = 1500


class SpaceIndex:
    """Rows are entries. Columns named `turn_*` have one value for each turn that has entries."""

    def __init__(self, space: str) -> None:
        self.space = space
        self.position = START
        self.in_use = threading.Lock()
        self.size = _BYTES_PER_TURN
        """An estimate in bytes, for the cache."""
        self.memories = Memories()
        self.keywords = Keywords()

        self.entries: list[Entry] = []
        self.turn = Column(np.int32)
        self.length = Column(np.int32)
        self.is_memory = Column(np.bool_)
        self.vectors = Column(np.float32)
        self.vector_rows = Column(np.int32)

        self.origins: list[Origin] = []
        self.turn_length = Column(np.int32)
        self.turn_at = Column(np.float64)
        self.turn_recorded_at = Column(np.float64)
        self.turn_session = Column(np.int32)
        self.turn_voice = Column(np.int32)
        self.turn_before = Column(np.int32)
        """The turn before it in its session."""

        self.voices: dict[tuple[str, str | None], int] = {}
        """A number for each role and speaker."""
        self._sessions: dict[Hashable, int] = {}
        self._last_in_session: dict[int, int] = {}

    def extend(self, turns: Sequence[Indexed]) -> None:
        """Take the turns that continue this index; any that it already holds are skipped."""
        fresh = []
        for turn in turns:
            if turn.decided.previous == self.position:
                self.position = turn.decided.position
                for decision in turn.decided.decisions:
                    self.memories.apply(decision, turn.decided.origin)
                self.size += _BYTES_PER_TURN + _BYTES_PER_DECISION * len(turn.decided.decisions)
                if turn.entries:
                    fresh.append(turn)
        if fresh:
            self._add_entries(fresh)
            self._add_turns(fresh)

    def _add_entries(self, turns: Sequence[Indexed]) -> None:
        numbered = [(n, e) for n, turn in enumerate(turns, len(self.origins)) for e in turn.entries]
        lengths, vectors, vector_rows = [], [], []
        for row, (_, entry) in enumerate(numbered, len(self.entries)):
            terms = entry.terms.split()
            self.keywords.add(row, terms)
            lengths.append(len(terms))
            if entry.vector:
                vectors.append(entry.vector)
                vector_rows.append(row)
            self.entries.append(entry._replace(terms="", vector=None))
            self.size += _BYTES_PER_ENTRY + 2 * len(entry.text) + 2 * len(entry.vector or b"")
        self.turn.extend([number for number, _ in numbered])
        self.length.extend(lengths)
        self.is_memory.extend([entry.memory_id is not None for _, entry in numbered])
        if vectors:
            self.vectors.extend(unpack(b"".join(vectors)).reshape(len(vectors), -1))
            self.vector_rows.extend(vector_rows)
        first_rows = np.cumsum([0] + [len(turn.entries) for turn in turns[:-1]])
        self.turn_length.extend(np.add.reduceat(lengths, first_rows))

    def _add_turns(self, turns: Sequence[Indexed]) -> None:
        origins = [turn.decided.origin for turn in turns]
        # Turns without a session count as one conversation for each day.
        sessions = [
            self._sessions.setdefault(origin.session or origin.at.date(), len(self._sessions))
            for origin in origins
        ]
        before = []
        for number, session in enumerate(sessions, len(self.origins)):
            before.append(self._last_in_session.get(session, NO_TURN))
            self._last_in_session[session] = number
        self.origins += origins
        self.turn_session.extend(sessions)
        self.turn_before.extend(before)
        self.turn_at.extend([origin.at.timestamp() for origin in origins])
        self.turn_recorded_at.extend([origin.recorded_at.timestamp() for origin in origins])
        self.turn_voice.extend(
            [self.voices.setdefault((o.role, o.speaker), len(self.voices)) for o in origins]
        )
