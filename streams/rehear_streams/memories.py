"""A space's memories, as the fold of its decisions, readable as of any time."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import dropwhile, islice
from typing import NamedTuple

from rehear_streams.derived import Change, Claim, Decision, Status
from rehear_streams.events import Origin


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

    def sees(self, origin: Origin) -> bool:
        return self.knows(origin.recorded_at) and self.has_reached(origin.at)

    @property
    def present(self) -> datetime | None:
        """What "now" means for expiry and recency."""
        return self.as_of or self.known_at or self.now


LATEST = Viewpoint()


class Saying(NamedTuple):
    origin: Origin
    claim: Claim


class Standing(NamedTuple):
    status: Status
    since: datetime | None = None
    by: str | None = None


@dataclass(slots=True)
class History:
    """All that is known of one memory: each time it was said, and each change of status."""

    id: str
    sayings: list[Saying] = field(default_factory=list)
    changes: list[tuple[datetime, Change]] = field(default_factory=list)

    @property
    def claim(self) -> Claim:
        return self.sayings[0].claim

    def seen_from(self, viewpoint: Viewpoint) -> list[Saying]:
        """The sayings that had happened and were known, oldest first."""
        seen = [saying for saying in self.sayings if viewpoint.sees(saying.origin)]
        return sorted(seen, key=lambda saying: saying.origin.at)

    def standing(self, viewpoint: Viewpoint = LATEST) -> Standing:
        known = [change for recorded_at, change in self.changes if viewpoint.knows(recorded_at)]
        always = [change.status for change in known if change.since is None]
        if always and always[-1] != "active":
            return Standing(always[-1])
        timeline = [(c.since, c) for c in known if c.since and viewpoint.has_reached(c.since)]
        standing = Standing("active")
        for since, change in sorted(timeline, key=lambda dated: dated[0]):
            if change.status != standing.status:
                standing = Standing(change.status, since, change.by)
        if standing.status == "active" and (present := viewpoint.present):
            expires = expiry(self.seen_from(viewpoint))
            if expires and expires <= present:
                return Standing("expired", expires)
        return standing


def expiry(sayings: list[Saying]) -> datetime | None:
    """The last `remember` sets the expiry; saying the same in passing leaves it alone."""
    return next((s.claim.expires for s in reversed(sayings) if s.claim.stated), None)


class Memories:
    def __init__(self) -> None:
        self.by_id: dict[str, History] = {}
        self.by_key: dict[str, list[History]] = defaultdict(list)

    def learned_after(self, cursor: str | None) -> Iterator[History]:
        every = iter(self.by_id.values())
        return islice(dropwhile(lambda m: m.id != cursor, every), 1, None) if cursor else every

    def apply(self, decision: Decision, origin: Origin) -> None:
        if decision.claim and decision.memory_id:
            if decision.memory_id not in self.by_id:
                founded = self.by_id[decision.memory_id] = History(decision.memory_id)
                if decision.claim.key is not None:
                    self.by_key[decision.claim.key].append(founded)
            self.by_id[decision.memory_id].sayings.append(Saying(origin, decision.claim))
        for change in decision.changes:
            self.by_id[change.memory_id].changes.append((origin.recorded_at, change))
