"""A space's memories, as the fold of its decisions, readable as of any time."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple

from rehear_streams.domain.candidates import Claim
from rehear_streams.domain.decisions import Change, Decision, Status
from rehear_streams.domain.events import Action, Anchor, Origin


def memory_id(space: str, turn_id: str, claim: Claim) -> str:
    """Made of the first turn and span, so it survives a replay and gives away no text."""
    place = json.dumps([space, turn_id, claim.start, claim.end])
    return "m_" + hashlib.blake2b(place.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Viewpoint:
    """When a question is asked from. An absent bound takes in everything."""

    as_of: datetime | None = None
    known_at: datetime | None = None
    now: datetime | None = None

    def knows(self, recorded_at: datetime) -> bool:
        return self.known_at is None or recorded_at <= self.known_at

    def has_reached(self, at: datetime) -> bool:
        return self.as_of is None or at <= self.as_of

    def sees(self, saying: "Saying") -> bool:
        return self.knows(saying.origin.recorded_at) and self.has_reached(saying.holds_from)

    @property
    def present(self) -> datetime | None:
        """What "now" means for expiry and recency."""
        return self.as_of or self.known_at or self.now


LATEST = Viewpoint()


class Saying(NamedTuple):
    origin: Origin
    claim: Claim

    @property
    def holds_from(self) -> datetime:
        return self.claim.holds_from or self.origin.at


class Standing(NamedTuple):
    status: Status
    since: datetime | None = None
    by: str | None = None
    wrong: bool = False


@dataclass(slots=True)
class History:
    """All that is known of one memory: each time it was said, and each change of status."""

    id: str
    sayings: list[Saying] = field(default_factory=list)
    changes: list[tuple[datetime, Change]] = field(default_factory=list)
    marks: tuple[tuple[datetime, Action], ...] = ()
    conflicts_with: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    holds: tuple[Anchor, ...] = ()
    """The text that is in quarantine with it."""

    @property
    def claim(self) -> Claim:
        return self.sayings[0].claim

    def seen_from(self, viewpoint: Viewpoint) -> list[Saying]:
        """The sayings that had happened and were known, oldest first."""
        seen = [saying for saying in self.sayings if viewpoint.sees(saying)]
        return sorted(seen, key=lambda saying: saying.origin.at)

    def pinned(self, viewpoint: Viewpoint = LATEST) -> bool:
        words = [
            (saying.origin.recorded_at, True)
            for saying in self.sayings
            if saying.claim.pinned and saying.claim.trust == self.claim.trust
        ]
        words += [(when, action == "pin") for when, action in self.marks if action.endswith("pin")]
        known = sorted((word for word in words if viewpoint.knows(word[0])), key=itemgetter(0))
        return bool(known) and known[-1][1]

    def approved(self, viewpoint: Viewpoint = LATEST) -> bool:
        return any(action == "approve" and viewpoint.knows(when) for when, action in self.marks)

    def is_withdrawn(self) -> bool:
        """Whether its words must not be shown, even as something that used to be true."""
        standing = self.standing()
        return standing.wrong or standing.status == "forgotten"

    def is_released(self) -> bool:
        return self.standing().status == "active"

    def standing(self, viewpoint: Viewpoint = LATEST) -> Standing:
        known = [change for recorded_at, change in self.changes if viewpoint.knows(recorded_at)]
        always = [change.status for change in known if change.since is None]
        if always and always[-1] != "active":
            return Standing(always[-1])
        timeline = [(c.since, c) for c in known if c.since and viewpoint.has_reached(c.since)]
        standing = Standing("active")
        for since, change in sorted(timeline, key=lambda dated: dated[0]):
            if change.status != standing.status:
                standing = Standing(change.status, since, change.by, change.wrong)
        if standing.status == "active" and (present := viewpoint.present):
            expires = expiry(self.seen_from(viewpoint))
            if expires and expires <= present:
                return Standing("expired", expires)
        return standing


def turn_ids(sayings: list[Saying]) -> list[str]:
    """The turns whose words it holds: an assent comes with the proposal that it adopts."""
    return list(dict.fromkeys(t for origin, claim in sayings for t in (*claim.adopts, origin.id)))


def expiry(sayings: list[Saying]) -> datetime | None:
    """The last `remember` sets the expiry; a passing or less trusted saying leaves it alone."""
    stated = (s.claim for s in reversed(sayings) if s.claim.stated)
    return next((c.expires for c in stated if c.trust == sayings[0].claim.trust), None)


class Memories:
    def __init__(self) -> None:
        self.by_id: dict[str, History] = {}
        self.by_key: dict[str, list[History]] = defaultdict(list)
        self._by_turn: dict[str, list[tuple[Claim, History]]] = defaultdict(list)

    def standing_on(self, anchors: Iterable[Anchor]) -> list[History]:
        """The memories of exactly these words; or, if claims were cut otherwise, of any of them."""
        found: dict[str, History] = {}
        for anchor in anchors:
            said = self.said_in(anchor.turn_id)
            exact = [m for c, m in said if (c.start, c.end) == (anchor.start, anchor.end)]
            near = exact or [m for c, m in said if anchor.overlaps(c.start, c.end)]
            found |= {memory.id: memory for memory in near}
        return list(found.values())

    def said_in(self, turn_id: str) -> list[tuple[Claim, History]]:
        return self._by_turn.get(turn_id, [])

    def apply(self, decision: Decision, origin: Origin) -> None:
        if decision.claim and decision.memory_id:
            if decision.memory_id not in self.by_id:
                founded = self.by_id[decision.memory_id] = History(decision.memory_id)
                if decision.claim.key is not None:
                    self.by_key[decision.claim.key].append(founded)
            memory = self.by_id[decision.memory_id]
            memory.sayings.append(Saying(origin, decision.claim))
            memory.holds += decision.holds
            self._by_turn[origin.id].append((decision.claim, memory))
            for other in decision.conflicts_with:
                memory.conflicts_with += (other,)
                self.by_id[other].conflicts_with += (decision.memory_id,)
            for other in decision.doubts:
                memory.doubts += (other,)
                self.by_id[other].doubts += (decision.memory_id,)
        for mark in decision.marks:
            self.by_id[mark.memory_id].marks += ((origin.recorded_at, mark.action),)
        for change in decision.changes:
            self.by_id[change.memory_id].changes.append((origin.recorded_at, change))
