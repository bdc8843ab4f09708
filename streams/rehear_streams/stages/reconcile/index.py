"""A space's claims. Each look-up is capped, so its cost does not follow the space's size."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from rehear_streams.derived import Change, Decision
from rehear_streams.events import Origin
from rehear_streams.memories import History, Memories, Saying, Standing, Viewpoint
from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.reading import Reading, wording
from rehear_streams.stages.reconcile.tokens import Token, tokens

_FIRST_PERSON = v.listed("i we my our me")
_OWN = "I"
_REACH = 3
"""How many terms after "I" or "my" can still say what the claim is about."""
_ACTIVE = Standing("active")
_IGNORED = ("forgotten", "quarantined", "rejected")


class Held(NamedTuple):
    """A value that a key was given at some time."""

    at: datetime
    memory: History


@dataclass(eq=False, slots=True)
class Entry:
    """A memory, with its sayings in the order that they were said."""

    memory: History
    readings: list[Reading] = field(default_factory=list)
    stated: Saying | None = None
    """The last `remember`, which sets the expiry."""

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def protected(self) -> bool:
        return self.memory.claim.key is not None or self.memory.pinned()

    def around(self, at: datetime) -> tuple[Reading | None, Reading | None]:
        """The last saying up to that time, and the first one after it."""
        if self.readings[-1].saying.origin.at <= at:
            return self.readings[-1], None
        cut = bisect_right(self.readings, at, key=_said_at)
        after = self.readings[cut] if cut < len(self.readings) else None
        return self.readings[cut - 1] if cut else None, after

    def ended_after(self, at: datetime) -> Change | None:
        """The first supersession that took effect after that time."""
        ends = (c for _, c in self.memory.changes if c.status == "superseded" and c.by)
        later = ((c.since, c) for c in ends if c.since and c.since > at)
        return min(later, key=itemgetter(0), default=(at, None))[1]

    def standing(self, at: datetime) -> Standing:
        if not self.memory.changes and not self.stated:
            return _ACTIVE
        # Without the other sayings, a memory repeated a thousand times costs no more to ask.
        deciding = [self.stated or self.memory.sayings[0]]
        return replace(self.memory, sayings=deciding).standing(Viewpoint(as_of=at))


class ClaimIndex:
    def __init__(self, space: str, memories: Memories) -> None:
        self.space, self.memories = space, memories
        self.entries: dict[str, Entry] = {}
        self._postings: dict[Hashable, list[Entry]] = {}
        self._values: dict[str, list[Held]] = defaultdict(list)
        self._last: dict[Hashable, tuple[Entry, Reading]] = {}

    def apply(self, decision: Decision, origin: Origin, vector: bytes | None) -> None:
        """Take note of a decision that `memories` has just folded. Nothing is parsed here."""
        if not (decision.claim and decision.memory_id):
            return
        memory = self.memories.by_id[decision.memory_id]
        reading = Reading(Saying(origin, decision.claim), vector)
        if memory.id not in self.entries:
            self.entries[memory.id] = Entry(memory)
            said = tokens(wording(decision.claim))
            for key in (*_keys(said), *_topics(said, reading.voice)):
                self._postings.setdefault(key, []).append(self.entries[memory.id])
        entry = self.entries[memory.id]
        insort(entry.readings, reading, key=_said_at)
        if decision.claim.stated and decision.claim.trust == memory.claim.trust:
            entry.stated = reading.saying
        if decision.claim.key is not None:
            insort(self._values[decision.claim.key], Held(origin.at, memory), key=_held_at)
        self._last[_thread(origin)] = entry, reading

    def near(self, claim: Reading, policy: Reconcile) -> list[Entry]:
        """The memories that share the claim's rarest terms, and its speaker's on the same topic."""
        by_terms = self._best(_keys(claim.said), policy)
        by_topic = self._best(_topics(claim.said, claim.voice), policy)
        return [entry for entry in dict.fromkeys(by_terms + by_topic) if takes_part(entry.memory)]

    def _best(self, keys: Iterable[Hashable], policy: Reconcile) -> list[Entry]:
        lists = sorted((self._postings[key] for key in keys if key in self._postings), key=len)
        weights: dict[Entry, float] = defaultdict(float)
        for entries in lists[: policy.lookups]:
            for entry in reversed(entries[-policy.postings :]):
                weights[entry] += 1 / len(entries)
        return sorted(weights, key=weights.__getitem__, reverse=True)[: policy.rivals]

    def said_last(self, origin: Origin) -> tuple[Entry, Reading] | None:
        """The same speaker's last claim in the session that became part of a memory."""
        last = self._last.get(_thread(origin))
        return last if last and takes_part(last[0].memory) else None

    def values_around(self, key: str, at: datetime) -> tuple[Held | None, Held | None]:
        """The value that the key held at that time, and the next one that it was given."""
        values = self._values.get(key, [])
        cut = bisect_right(values, at, key=_held_at)
        before = (values[i] for i in range(cut - 1, -1, -1) if takes_part(values[i].memory))
        after = (values[i] for i in range(cut, len(values)) if takes_part(values[i].memory))
        return next(before, None), next(after, None)


def takes_part(memory: History) -> bool:
    return not memory.changes or memory.standing().status not in _IGNORED


def _spoken(said: list[Token]) -> list[str]:
    return [this.term or _OWN for this in said if this.term or this.word in _FIRST_PERSON]


def _keys(said: list[Token]) -> Iterable[Hashable]:
    """Each term, each pair of neighbours, and the whole. "I live" is rare even if "live" is not."""
    terms = [this.term for this in said if this.term]
    return dict.fromkeys((*terms, *pairwise(_spoken(said)), (None, *terms)))


def _topics(said: list[Token], voice: str | None) -> Iterable[Hashable]:
    """Rivals need not share a word: "I moved to Rome" ends "I live in Oslo"."""
    found: dict[Hashable, None] = {}
    reach = 1
    for this in said:
        # A past tense may have dropped its "I": "big news, started a new job".
        if this.word in _FIRST_PERSON or this.past:
            reach = _REACH + bool(this.term)
        if this.term and reach > 0:
            found |= {(voice, topic): None for topic in v.TOPICS_OF.get(this.term, ())}
            reach -= 1
    return found


def _thread(origin: Origin) -> Hashable:
    return origin.session, origin.role, origin.speaker


def _said_at(reading: Reading) -> datetime:
    return reading.saying.origin.at


def _held_at(held: Held) -> datetime:
    return held.at
