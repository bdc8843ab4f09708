"""The rows of a space that a read's filters let through."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from rehear_projections.filters import Where, metadata_digests
from rehear_projections.recall.column import Mask
from rehear_projections.recall.index import KINDS, TurnIndex
from rehear_streams.domain.judgements import voice_of
from rehear_streams.domain.memories import History
from rehear_streams.domain.sources import is_among


class Selection(NamedTuple):
    where: Where | None = None
    exclude_session: str | None = None
    seen: Collection[str] = ()
    """The ids of turns and memories that the reader already has."""

    def rows(self, index: TurnIndex) -> Mask:
        passing: Mask = self._turns(index)[index.turn.values]
        if self.where and self.where.kind is not None:
            passing &= np.isin(KINDS, self.where.kind)[index.kind.values]
        for name in self.seen:
            is_memory = name in index.memories.by_id
            passing[index.rows_saying(name) if is_memory else index.rows_of(name)] = False
        return passing

    def memories(self, index: TurnIndex, histories: Collection[History]) -> list[History]:
        """Those that one of their turns lets through, whatever their status."""
        turns, kinds = self._turns(index), self.where and self.where.kind
        return [
            history
            for history in histories
            if (kinds is None or history.claim.kind in kinds)
            and any(
                turns[index.turn.values[row]]
                for origin, _ in history.sayings
                for row in index.rows_of(origin.id)[:1]
            )
        ]

    def _turns(self, index: TurnIndex) -> Mask:
        passing = np.ones(len(index.origins), np.bool_)
        if self.exclude_session in index.sessions:
            passing &= index.turn_session.values != index.sessions[self.exclude_session]
        if not (where := self.where):
            return passing
        if where.session is not None:
            named = [index.sessions[name] for name in where.session if name in index.sessions]
            passing &= np.isin(index.turn_session.values, named)
        if where.source is not None:
            sources = [is_among(source, where.source) for source in index.sources]
            passing &= np.array(sources, np.bool_)[index.turn_source.values]
        if where.role is not None or where.speaker is not None:
            speakers = {voice_of(name) for name in where.speaker or ()}
            voices = [
                (where.role is None or role in where.role)
                and (where.speaker is None or voice_of(speaker) in speakers)
                for role, speaker in index.voices
            ]
            passing &= np.array(voices, np.bool_)[index.turn_voice.values]
        if where.since:
            passing &= index.turn_at.values >= where.since.timestamp()
        if where.until:
            passing &= index.turn_at.values <= where.until.timestamp()
        for digest in metadata_digests(where.metadata):
            having = np.zeros_like(passing)
            having[index.turns_with_metadata.get(digest, [])] = True
            passing &= having
        return passing


EVERYTHING = Selection()
