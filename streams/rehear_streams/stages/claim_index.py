"""A space's claims so far, searched by vector for those that a new claim may end or restate."""

from bisect import bisect_right, insort
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from rehear_streams.domain.candidates import Claim, Extracted
from rehear_streams.domain.chains import START
from rehear_streams.domain.events import Anchor
from rehear_streams.domain.judgements import Wording
from rehear_streams.domain.vectors import Vector, unpack
from rehear_streams.ports import Snapshot
from rehear_streams.stages.tables import Changes, Tables, as_json
from rehear_streams.stages.vector_index import VectorIndex

_CONTEXT_CHARACTERS = 80
_LONGEST_SUCCESSION = 16
_LIKELY = 0.5
_said_at = attrgetter("settled_at")


class Reach(NamedTuple):
    """How many of the nearest claims are judged, and from which cosine."""

    change: float
    nearest: int
    cosine: float


REACHES = (Reach(0.3, 6, 0.15), Reach(0.05, 3, 0.3), Reach(0, 2, 0.55))
"""The first whose `change` a claim attains holds for it. Judging is most of the cost of a turn,
so it is spent on claims that sound like a change or that lie close to an earlier one."""


class IndexedClaim(NamedTuple):
    anchor: Anchor
    at: datetime
    settled_at: datetime
    wording: Wording
    identity: Hashable
    """Equal for claims that need no judge to be called the same."""
    thread: Hashable
    """Equal for what one speaker says in one session."""
    is_personal: bool
    change: float
    forgets: bool
    vector: Vector | None
    is_keyed: bool


class EarlierClaim(NamedTuple):
    """What the index keeps of a claim."""

    anchor: Anchor
    settled_at: datetime
    wording: Wording
    is_personal: bool


@dataclass(eq=False, slots=True)
class _Group:
    """Identical claims, in the order in which they were said. They share a vector."""

    claims: list[EarlierClaim] = field(default_factory=list)
    successor: int | None = None
    """The group of the last claim that has probably ended them."""

    def around(self, at: datetime) -> Iterator[EarlierClaim]:
        """The nearest in time on either side, and a spare in case one of them is retracted."""
        cut = bisect_right(self.claims, at, key=_said_at)
        return iter(self.claims[max(0, cut - 2) : cut + 1])


class ClaimIndex:
    def __init__(self, epoch: int = START, snapshot: Snapshot | None = None) -> None:
        self.epoch, self.position = epoch, snapshot.position if snapshot else START
        self.unsaved = 0
        """How many records it has taken since the snapshot."""
        self._tables = tables = Tables(snapshot.read if snapshot else None)
        number = as_json(int)
        self._groups: dict[int, _Group] = tables.new("groups", as_json(_Group))
        self._by_identity: dict[Hashable, int] = tables.new("by_identity", number)
        self._by_anchor: dict[tuple[str, int, int], int] = tables.new("by_anchor", number)
        self._last_in_thread: dict[Hashable, int] = tables.new("last_in_thread", number)
        self._owners: dict[str | None, int] = tables.new("owners", number)
        self._counters: dict[str, int] = tables.new("counters", number, int)
        self._vectors = VectorIndex(snapshot)

    def __len__(self) -> int:
        """About how many claims it holds in memory."""
        return max(len(self._by_anchor), len(self._vectors))

    def add(self, extracted: Extracted) -> None:
        self.position = extracted.position
        self.unsaved += 1
        own: dict[int, tuple[IndexedClaim, int]] = {}
        for claim in claims_of(extracted):
            if claim.forgets:
                continue
            group = self._by_identity.get(claim.identity) or self._new_group(claim)
            kept = EarlierClaim(claim.anchor, claim.settled_at, claim.wording, claim.is_personal)
            insort(self._groups[group].claims, kept, key=_said_at)
            self._by_anchor[_span(claim.anchor)] = self._last_in_thread[claim.thread] = group
            own[claim.anchor.start] = claim, group
        for judgement in extracted.judgements:
            is_change = judgement.ends >= _LIKELY and judgement.start in own
            if is_change and (other := self._by_anchor.get(_span(judgement.other))):
                claim, group = own[judgement.start]
                if self._groups[other].claims[0].settled_at <= claim.at:
                    self._groups[other].successor = group
                else:
                    self._groups[group].successor = other

    def neighbours(self, claim: IndexedClaim) -> list[EarlierClaim]:
        """The nearest claims and what has replaced them. A key's values are settled by the key."""
        if claim.is_keyed:
            return []
        reach = next(reach for reach in REACHES if claim.change >= reach.change)
        same = self._by_identity.get(claim.identity)
        groups = []
        if claim.vector is not None:
            count = reach.nearest + (same is not None)
            groups = self._vectors.nearest(claim.vector, self._owner(claim), reach.cosine, count)
        if reach is REACHES[0] and (last := self._last_in_thread.get(claim.thread)):
            groups.append(last)  # "Sorry, I meant Tuesday" need not resemble what it corrects.
        groups += [latest for group in groups if (latest := self._latest_successor(group))]
        return [
            other
            for group in dict.fromkeys(groups)
            if group != same
            for other in self._groups[group].around(claim.at)
            if not (claim.is_personal and other.is_personal)
            or other.wording.voice == claim.wording.voice
        ]

    def changes(self) -> Changes:
        """What the snapshot lacks."""
        yield from self._tables.changes()
        yield from self._vectors.changes()

    def mark_saved(self) -> None:
        self.unsaved = 0
        self._tables.unload()
        self._vectors.mark_saved()

    def _new_group(self, claim: IndexedClaim) -> int:
        group = self._by_identity[claim.identity] = self._next("group")
        self._groups[group] = _Group()
        if claim.vector is not None:
            self._vectors.add(claim.vector, group, self._owner(claim))
        return group

    def _owner(self, claim: IndexedClaim) -> int:
        """A number for the speaker whom it is about, or 0."""
        if not claim.is_personal:
            return 0
        if (voice := claim.wording.voice) not in self._owners:
            self._owners[voice] = self._next("owner")
        return self._owners[voice]

    def _next(self, counter: str) -> int:
        self._counters[counter] += 1
        return self._counters[counter]

    def _latest_successor(self, group: int) -> int | None:
        """A value can come back, so the chain may be a ring; the last one said wins."""
        chain: list[int] = []
        while (successor := self._groups[group].successor) and len(chain) < _LONGEST_SUCCESSION:
            if successor in chain:
                break
            chain.append(group := successor)
        return max(chain, key=lambda each: self._groups[each].claims[-1].settled_at, default=None)


def claims_of(extracted: Extracted) -> Iterator[IndexedClaim]:
    """The claims that could become memories. Outside text never does, so it is not judged."""
    origin = extracted.event.origin
    for claim in extracted.claims:
        if claim.trust == "tool":
            continue
        speaker = claim.sender or origin.speaker
        packed = extracted.vector_of(claim)
        text = claim.text.removeprefix(f"{claim.sender}: ") if claim.sender else claim.text
        wording = Wording(
            f"{claim.key}: {text}" if claim.key else text, speaker, *_around(extracted, claim)
        )
        yield IndexedClaim(
            anchor=claim.anchor(origin.id),
            at=origin.at,
            settled_at=origin.settled_at,
            wording=wording,
            identity=(claim.identity(origin), claim.key, claim.trust),
            thread=(origin.session, origin.role, wording.voice),
            is_personal=claim.is_personal,
            change=1 if claim.change is None or claim.forgets else claim.change,
            forgets=claim.forgets,
            vector=unpack(packed) if packed else None,
            is_keyed=claim.key is not None,
        )


def _around(extracted: Extracted, claim: Claim) -> tuple[str, str]:
    """Only from the claim's own region, so that pasted text cannot sway the judge."""
    text = extracted.event.text
    for region in extracted.regions:
        if region.start <= claim.start < region.end:
            first = max(region.start, claim.start - _CONTEXT_CHARACTERS)
            last = min(region.end, claim.end + _CONTEXT_CHARACTERS)
            return text[first : claim.start], text[claim.end : last]
    return "", ""


def _span(anchor: Anchor) -> tuple[str, int, int]:
    return anchor.turn_id, anchor.start, anchor.end
