"""A space's memories, looked up by the words that they stand on, by their text and by key."""

from bisect import bisect_right, insort
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import attrgetter, itemgetter
from typing import NamedTuple

from rehear_streams.domain.decisions import Decision
from rehear_streams.domain.events import Anchor, Origin
from rehear_streams.domain.memories import History, Memories, Saying, Standing, Viewpoint
from rehear_streams.stages.tables import Tables, as_json

_ACTIVE = Standing("active")
_IGNORED = ("forgotten", "quarantined", "rejected")
_MOST_IDENTICAL = 16
_said_at = attrgetter("origin.settled_at")


@dataclass(eq=False, slots=True)
class Entry:
    """A memory, with its sayings in the order in which they were said."""

    memory: History
    sayings: list[Saying] = field(default_factory=list)
    stated: Saying | None = None
    """The last `remember`, which sets the expiry."""

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def is_keyed(self) -> bool:
        return self.memory.claim.key is not None

    @property
    def takes_part(self) -> bool:
        """Whether a new claim can join it, end it or be ended by it."""
        return not self.memory.changes or self.memory.standing().status not in _IGNORED

    def add(self, saying: Saying) -> None:
        insort(self.sayings, saying, key=_said_at)
        if saying.claim.stated and saying.claim.trust == self.memory.claim.trust:
            self.stated = saying

    def around(self, at: datetime) -> tuple[Saying | None, Saying | None]:
        """The last saying up to that time, and the first one after it."""
        cut = bisect_right(self.sayings, at, key=_said_at)
        after = self.sayings[cut] if cut < len(self.sayings) else None
        return self.sayings[cut - 1] if cut else None, after

    def standing(self, at: datetime) -> Standing:
        if not self.memory.changes and not self.stated:
            return _ACTIVE
        # Without the other sayings, a memory repeated a thousand times costs no more to ask.
        deciding = [self.stated or self.memory.sayings[0]]
        changes = [
            (made, c.model_copy(update={"since": made}) if c.since and c.since > made else c)
            for made, c in self.memory.changes
        ]
        return replace(self.memory, sayings=deciding, changes=changes).standing(Viewpoint(as_of=at))


class Said(NamedTuple):
    """A memory, and one of the times at which it was said."""

    at: datetime
    entry: Entry


class _Entries(dict[str, Entry]):
    """An entry follows from its memory's history, so it is made when it is first needed."""

    def __init__(self, memories: Memories) -> None:
        self._memories = memories

    def __contains__(self, memory_id: object) -> bool:
        return memory_id in self._memories.by_id

    def __missing__(self, memory_id: str) -> Entry:
        entry = self[memory_id] = Entry(self._memories.by_id[memory_id])
        for saying in entry.memory.sayings:
            entry.add(saying)
        return entry


_Mention = tuple[datetime, str]
"""When a memory was said, and its id."""
_mentioned_at = itemgetter(0)


class MemoryIndex:
    def __init__(self, space: str, memories: Memories, tables: Tables) -> None:
        self.space = space
        self.entries: dict[str, Entry] = _Entries(memories)
        self._by_words: dict[tuple[str, int], _Mention] = tables.new("by_words", as_json(_Mention))
        self._by_identity: dict[Hashable, list[str]] = tables.new(
            "by_identity", as_json(list[str]), list
        )
        self._by_key: dict[str, list[_Mention]] = tables.new(
            "by_key", as_json(list[_Mention]), list
        )

    def apply(self, decision: Decision, origin: Origin) -> None:
        """Take note of a decision that `memories` has just folded."""
        if not (decision.claim and decision.memory_id):
            return
        claim, memory_id = decision.claim, decision.memory_id
        if made_earlier := self.entries.get(memory_id):
            made_earlier.add(made_earlier.memory.sayings[-1])
        mention = self._by_words[origin.id, claim.start] = origin.settled_at, memory_id
        if claim.key is not None:
            insort(self._by_key[claim.key], mention, key=_mentioned_at)
        elif claim.trust != "tool":
            identical = self._by_identity[claim.identity(origin)]
            if memory_id not in identical:
                identical[:] = *identical[1 - _MOST_IDENTICAL :], memory_id

    def standing_on(self, anchor: Anchor) -> Said | None:
        mention = self._by_words.get((anchor.turn_id, anchor.start))
        return self._first_to_take_part([mention] if mention else [])

    def identical_to(self, saying: Saying) -> list[Entry]:
        """The latest memories in these very words. A value that comes back is a new memory."""
        identical = self._by_identity.get(saying.claim.identity(saying.origin), [])
        return [entry for each in identical if (entry := self.entries[each]).takes_part]

    def values_around(self, key: str, at: datetime) -> tuple[Said | None, Said | None]:
        """The value that the key held at that time, and the next one that it was given."""
        values = self._by_key.get(key, [])
        cut = bisect_right(values, at, key=_mentioned_at)
        before = (values[i] for i in range(cut - 1, -1, -1))
        after = (values[i] for i in range(cut, len(values)))
        return self._first_to_take_part(before), self._first_to_take_part(after)

    def _first_to_take_part(self, mentions: Iterable[_Mention]) -> Said | None:
        every = (Said(at, self.entries[memory_id]) for at, memory_id in mentions)
        return next((said for said in every if said.entry.takes_part), None)
