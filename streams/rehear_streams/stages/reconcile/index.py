"""A space's claims. Each look-up is by key, so its cost does not follow the space's size."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Hashable
from datetime import datetime
from typing import NamedTuple

from rehear_streams.derived import Decision
from rehear_streams.events import Origin
from rehear_streams.memories import History, Memories, Saying
from rehear_streams.stages.reconcile.restatement import gist


class Held(NamedTuple):
    """A value that a key was given at some time."""

    at: datetime
    memory: History


class ClaimIndex:
    def __init__(self, space: str, memories: Memories) -> None:
        self.space, self.memories = space, memories
        self._by_gist: dict[Hashable, History] = {}
        self._values: dict[str, list[Held]] = defaultdict(list)

    def apply(self, decision: Decision, origin: Origin, vector: bytes | None) -> None:  # noqa: ARG002
        """Take note of a decision that `memories` has just folded."""
        if not (decision.claim and decision.memory_id):
            return
        memory = self.memories.by_id[decision.memory_id]
        if decision.claim.key is None:
            self._by_gist[gist(Saying(origin, decision.claim))] = memory
        else:
            insort(self._values[decision.claim.key], Held(origin.at, memory), key=_time)

    def restatement_of(self, saying: Saying) -> History | None:
        twin = self._by_gist.get(gist(saying))
        if twin is None:
            return None
        # Said again in passing once it has run out, it is news, not an echo of the old memory.
        expires = twin.sayings[-1].claim.expires or twin.claim.expires
        lapsed = expires is not None and expires <= saying.origin.at and not saying.claim.stated
        return None if lapsed else twin

    def values_around(self, key: str, at: datetime) -> tuple[Held | None, Held | None]:
        """The value that the key held at that time, and the next one that it was given."""
        values = self._values.get(key, [])
        cut = bisect_right(values, at, key=_time)
        return values[cut - 1] if cut else None, values[cut] if cut < len(values) else None


def _time(held: Held) -> datetime:
    return held.at
