"""Runs the decide stage over the log."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from rehear_streams.domain.candidates import Extracted
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.events import HistoryRevised
from rehear_streams.domain.memories import Memories
from rehear_streams.domain.voids import Voids
from rehear_streams.models.factory import built_in_judge
from rehear_streams.policy import Policy
from rehear_streams.ports import Judge, Log
from rehear_streams.runtime.claim_index_cache import ClaimIndexCache
from rehear_streams.runtime.space_cache import SpaceCache
from rehear_streams.runtime.state_cache import Folded
from rehear_streams.runtime.store.snapshots import SnapshotGoneError
from rehear_streams.stages.decide import decide
from rehear_streams.stages.match import match
from rehear_streams.stages.space import Space

_BATCH = 128


class Batch(NamedTuple):
    records: list[Decided]
    faults: list[tuple[Extracted, Exception]]


class DecideRunner:
    """One caller at a time."""

    def __init__(self, log: Log, policy: Policy, generation: int) -> None:
        self._log, self._policy, self._generation = log, policy, generation
        self._spaces = SpaceCache(log, generation)
        self._indexes = ClaimIndexCache(log.store, generation)

    def batch(self, spaces: Sequence[str]) -> Batch:
        """Decide and append the next records of the first spaces that are behind.

        A backlog is worked off a space at a time. Taking turns would hold every space in memory.
        """
        log, generation = self._log, self._generation
        batch = Batch([], [])
        advanced: list[Folded[Space]] = []
        for name in spaces:
            if len(batch.records) >= _BATCH:
                break
            if log.store.head("decisions", name, generation) >= log.store.head(
                "candidates", name, generation
            ):
                continue
            # The decisions made so far stand, and the next batch takes the space afresh.
            with suppress(SnapshotGoneError):
                folded = self._spaces.take(name)
                if self._advance(folded.state, batch):
                    advanced.append(folded)
        if batch.records:
            log.append_derived("decisions", batch.records)
        self._spaces.keep(advanced)
        return batch

    def preview(self, revision: HistoryRevised) -> Memories:
        """The space's memories as the revision would leave them. Nothing is written."""
        store, name, erased = self._log.store, revision.space, set(revision.erased)
        space = Space(name, voids=Voids([*store.revisions.events(name), revision]))
        since = min(store.position_of(name, turn_id) for turn_id in revision.turn_ids)
        while batch := store.settled_in(name, self._generation, space.position, _BATCH):
            for settled in batch:
                extracted = settled.extracted
                if extracted.position < since:
                    space.fold(extracted, settled.decided)
                    continue
                if extracted.event.origin.id in erased:
                    extracted = extracted.model_copy(update={"regions": (), "claims": ()})
                decide(space, self._matched(extracted), self._policy, self._generation)
        return space.memories

    def _advance(self, space: Space, batch: Batch) -> bool:
        """False after a fault, which leaves the space halfway through a record."""
        # Read after the space: an erasure in between must not be decided on old candidates.
        records = self._log.store.candidates(space.name, self._generation, space.position, _BATCH)
        for extracted in records:
            try:
                matched = self._matched(extracted)
                batch.records.append(decide(space, matched, self._policy, self._generation))
            except SnapshotGoneError:
                raise
            except Exception as error:
                batch.faults.append((extracted, error))
                return False
        return True

    def _matched(self, extracted: Extracted) -> Extracted:
        """A record of format 1 has no judgements, and a retraction can have it decided again."""
        if extracted.judge or not extracted.claims:
            return extracted
        while True:
            with suppress(SnapshotGoneError):
                index = self._indexes.take(extracted.space, extracted.previous)
                # This judge's verdicts are not in the log, so no snapshot may keep them.
                index.snapshot = None
                self._indexes.catch_up(index, extracted.space, extracted.previous)
                matched = match(index.state, extracted, self._judge)
                self._indexes.keep(extracted.space, index)
                return matched

    @cached_property
    def _judge(self) -> Judge:
        return built_in_judge()
