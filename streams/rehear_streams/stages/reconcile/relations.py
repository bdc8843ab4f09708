"""Which memories a claim restates, ends, is ended by or may contradict, under a policy."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from rehear_streams.domain.candidates import Trust
from rehear_streams.domain.judgements import Judgement
from rehear_streams.domain.memories import Saying
from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.stages.reconcile.memory_index import Entry, MemoryIndex
from rehear_streams.text.dates import resolved

_RANK: dict[Trust, int] = {"tool": 0, "assistant": 1, "user": 2}
_LONGEST_SUCCESSION = 8
_FIGURE = re.compile(r"\d+")


class Rival(NamedTuple):
    """A memory that cannot, or may not, be true together with the claim."""

    entry: Entry
    at: datetime
    """When the later of the two was said."""
    is_change: bool
    """Whether the later one ends the earlier. Otherwise both stay, linked."""
    reason: str
    is_unlikely: bool = False
    """It is only a doubt, and no conflict for a person to settle."""


class Relations:
    """One claim against the memories near it. Which came first is a matter of `at`, not arrival."""

    def __init__(
        self, index: MemoryIndex, saying: Saying, judgements: Sequence[Judgement], policy: Reconcile
    ) -> None:
        self._index, self._saying, self._policy = index, saying, policy
        self.at = saying.origin.at
        judged = [(j, said) for j in judgements if (said := index.standing_on(j.other))]

        self._identical = [e for e in index.identical_to(saying) if not self._is_other_day(e)]
        self.twins = dict.fromkeys(self._identical, "the words are the same")
        """The memories that say the same, whatever has become of them, each with the evidence."""
        for judgement, (_, entry) in sorted(judged, key=lambda each: -each[0].restates):
            restates = judgement.restates >= policy.restate_at
            if restates and not (
                entry.is_keyed or self._is_other_day(entry) or self._has_other_figures(entry)
            ):
                self.twins.setdefault(entry, f"probability {judgement.restates:.2f}")

        earlier = {rival.entry: rival for rival in self._ended_by_rule()}
        later: dict[Entry, Rival] = {}
        for judgement, (at, entry) in sorted(judged, key=lambda each: -each[0].ends):
            is_change = judgement.ends >= policy.change_at
            is_unlikely = not is_change and judgement.ends < policy.conflict_at
            if entry in self.twins or (is_unlikely and judgement.ends < policy.doubt_at):
                continue
            reason = f"probability {judgement.ends:.2f}"
            rival = Rival(entry, max(at, self.at), is_change, reason, is_unlikely)
            if at > self.at:
                later.setdefault(entry, rival)
            elif self._holds(entry) and not self._is_listed_with(entry):
                earlier.setdefault(entry, rival)
        self.predecessors = [self._gated(rival, claim_wins=True) for rival in earlier.values()]
        """The memories that held when the claim was made, and that it ends or may end."""
        followers = (self._gated(rival, claim_wins=False) for rival in later.values())
        self.followers = sorted(followers, key=attrgetter("at"))
        """The memories said after the claim that end it or may end it, earliest first."""
        self.successor = next((rival for rival in self.followers if rival.is_change), None)
        self.twin = next(filter(self._can_join, self.twins), None)
        """The memory that the claim joins."""

    def outranks(self, entry: Entry) -> int:
        """Positive if the claim is more trusted than the memory, negative if less."""
        return _RANK[self._saying.claim.trust] - _RANK[entry.memory.claim.trust]

    def _is_other_day(self, entry: Entry) -> bool:
        """ "I swam today", said on two days, is two facts."""
        own, other = (
            {day for _, day in resolved(claim.text, origin.at)}
            for origin, claim in (self._saying, entry.sayings[0])
        )
        return bool(own and other and own.isdisjoint(other))

    def _has_other_figures(self, entry: Entry) -> bool:
        """Each has a number that the other lacks, which a merge would lose."""
        own, other = (
            set(_FIGURE.findall(claim.text)) for claim in (self._saying.claim, entry.memory.claim)
        )
        return bool(own - other and other - own)

    def _holds(self, entry: Entry) -> bool:
        return bool(entry.around(self.at)[0]) and entry.standing(self.at).status == "active"

    def _can_join(self, twin: Entry) -> bool:
        """It held when the claim was made, or it follows the claim with no change between."""
        if self.outranks(twin):
            return False
        before, after = twin.around(self.at)
        status = twin.standing(self.at).status
        # Said in passing once it has run out, it is news; stated, it is a renewal.
        if before and (status == "active" or (status == "expired" and self._saying.claim.stated)):
            return True
        return bool(after and not (self.successor and self.successor.at < after.origin.settled_at))

    def _ended_by_rule(self) -> Iterator[Rival]:
        for twin in self.twins:
            if self._holds(twin):
                if self.outranks(twin) > 0:
                    yield Rival(twin, self.at, True, "a more trusted speaker says the same")
            elif twin in self._identical and (heir := self._heir(twin)):
                yield Rival(heir, self.at, True, f"it goes back to {twin.id}")

    def _heir(self, entry: Entry) -> Entry | None:
        """The memory that held a superseded one's place when the claim was made."""
        for _ in range(_LONGEST_SUCCESSION):
            standing = entry.standing(self.at)
            if standing.status != "superseded" or standing.by not in self._index.entries:
                break
            entry = self._index.entries[standing.by]
        return (
            entry if self._holds(entry) and entry.takes_part and entry not in self.twins else None
        )

    def _is_listed_with(self, entry: Entry) -> bool:
        """What one source states at one instant is a list, such as a file's, and holds together."""
        origin, claim = self._saying
        if not (claim.stated and origin.source and (earlier := entry.around(self.at)[0])):
            return False
        other, said = earlier
        return said.stated and (other.source, other.at) == (origin.source, origin.at)

    def _gated(self, rival: Rival, *, claim_wins: bool) -> Rival:
        """A change becomes a link if the later of the two lacks the standing to make it."""
        claim, entry = self._saying.claim, rival.entry
        if claim_wins:
            rank, pinned, stated = self.outranks(entry), entry.memory.pinned(), claim.stated
            protected = entry.is_keyed or (pinned and not stated)
        else:
            rank, stated = -self.outranks(entry), entry.stated is not None
            protected = claim.pinned and (entry.is_keyed or not stated)
        if rank < 0:
            obstacle = "the earlier one is more trusted"
        elif protected:
            obstacle = "the earlier one is pinned or keyed"
        elif not self._policy.supersede:
            obstacle = "the policy supersedes nothing"
        else:
            return rival
        return rival._replace(is_change=False, reason=f"{rival.reason}, but {obstacle}")
