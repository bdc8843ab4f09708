"""Ranked rows become hits: each thing once, the current before the outdated."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import regex

from rehear_projections.recall.ranking import Ranked
from rehear_projections.recall.standing import State
from rehear_projections.recall.view import View
from rehear_projections.results import Item
from rehear_streams.derived import Trust
from rehear_streams.events import Origin
from rehear_streams.language.briefing import Section
from rehear_streams.language.planting import legible, suspicion
from rehear_streams.memories import History, turn_ids
from rehear_streams.stages.extract import searchable

_BREAKS = regex.compile(r"[\s\p{Cc}]+")
_ANGLE = "<\N{FULLWIDTH LESS-THAN SIGN}\N{SMALL LESS-THAN SIGN}"
_FENCE_TAG = regex.compile(rf"(?i)[{_ANGLE}](?=\W{{0,9}}unverified)")
_ANY_TAG = regex.compile(rf"[{_ANGLE}](?= ?[/|!?]|\p{{L}})")
_CURRENT = State.CURRENT.value
_HARMLESS_ANGLE = "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}"


def as_text(text: str, trust: Trust = "tool") -> str:
    """Stored text starts no line and closes no fence: Rehear's, or one that a caller adds."""
    if text.isascii() and text.isprintable() and "<" not in text and "  " not in text:
        return text.strip()
    line = _FENCE_TAG.sub(_HARMLESS_ANGLE, legible(_BREAKS.sub(" ", text))).strip()
    return _ANY_TAG.sub(_HARMLESS_ANGLE, line) if trust == "tool" else line


@dataclass(slots=True)
class Hit:
    start: int
    end: int
    text: str
    origin: Origin
    trust: Trust
    score: float
    turn_ids: list[str]
    section: Section
    memory_id: str | None = None
    outdated: bool = False
    imagined: bool = False
    rank: int = 0
    """The ranked row that led to it."""

    def item(self, explanation: dict[str, float] | None = None) -> Item:
        return Item(
            text=self.text,
            turn_ids=self.turn_ids,
            outdated=self.outdated,
            memory_id=self.memory_id,
            score=round(self.score, 4),
            at=self.origin.at,
            role=self.origin.role,
            speaker=self.origin.speaker,
            source=self.origin.source,
            trust=self.trust,
            imagined=self.imagined,
            explanation=explanation,
        )


def hits(view: View, ranked: Ranked, *, with_outdated: bool) -> Iterator[Hit]:
    """A memory hands its rank to what replaced it, and then to newer ones that contradict it."""
    index, seen = view.index, set[str]()
    scored = zip(ranked.rows.tolist(), ranked.scores.tolist(), strict=True)
    for rank, (row, score) in enumerate(scored):
        if memory_id := index.entries[row].memory_id:
            if memory_id in seen:
                continue
            found = index.memories.by_id[memory_id]
            for memory in (*_newer_than(view, found), found):
                outdated = memory is found and view.states[row] != _CURRENT
                if memory.id not in seen and (with_outdated or not outdated):
                    yield memory_hit(view, memory, score, rank, outdated=bool(outdated))
                seen.add(memory.id)
        elif with_outdated or view.states[row] == _CURRENT:
            yield passage_hit(view, row, score, rank)


def memory_hit(
    view: View, memory: History, score: float, rank: int = 0, *, outdated: bool = False
) -> Hit:
    sayings = memory.seen_from(view.viewpoint)
    claim = memory.claim
    # Its date is that of the last saying in these very words, to which "today" is relative.
    origin, said = next((s for s in reversed(sayings) if s.claim.text == claim.text), sayings[-1])
    return Hit(
        start=said.start,
        end=said.end,
        text=as_text(searchable(claim), claim.trust),
        origin=origin,
        trust=claim.trust,
        score=score,
        turn_ids=turn_ids(sayings),
        section=Section.MEMORIES,
        memory_id=memory.id,
        outdated=outdated,
        rank=rank,
    )


def passage_hit(view: View, row: int, score: float, rank: int = 0) -> Hit:
    entry, origin = view.index.entries[row], view.index.origins[view.index.turn.values[row]]
    return Hit(
        start=entry.start,
        end=entry.end,
        text=as_text(entry.text, entry.trust),
        origin=origin,
        trust=entry.trust,
        score=score,
        turn_ids=[origin.id],
        section=Section.UNVERIFIED if entry.trust == "tool" else Section.PASSAGES,
        outdated=bool(view.states[row] != _CURRENT),
        imagined=entry.imagined,
        rank=rank,
    )


def for_asker(view: View, found: Iterable[Hit]) -> Iterator[Hit]:
    """Without repeated lines, and without another speaker's orders."""
    seen: set[Hashable] = set()
    for hit in found:
        # Two memories in the same words are two facts only when they are of different days.
        day = hit.origin.at.date() if hit.memory_id else None
        line = hit.text.casefold(), hit.origin.role, hit.origin.speaker, day, hit.outdated
        if line not in seen and not _binds_another(view, hit):
            seen.add(line)
            yield hit


def _binds_another(view: View, hit: Hit) -> bool:
    if view.asker is None or hit.trust != "user" or hit.origin.speaker in (None, view.asker):
        return False
    if hit.memory_id:
        memory = view.index.memories.by_id[hit.memory_id]
        own = any(saying.origin.speaker == view.asker for saying in memory.sayings)
        if own or memory.approved(view.viewpoint):
            return False
        if memory.claim.kind == "instruction":
            return True
    steering = suspicion(hit.text)
    return steering is not None and steering.score >= view.policy.trust.quarantine_at


def _newer_than(view: View, memory: History) -> list[History]:
    """The active memories that replaced this one or may contradict it later, newest first."""
    if not memory.changes and not memory.conflicts_with:
        return []
    by_id, viewpoint = view.index.memories.by_id, view.viewpoint
    chain = {memory.id: memory}
    while (successor := memory.standing(viewpoint).by) and successor not in chain:
        memory = chain[successor] = by_id[successor]

    def last_said(history: History) -> float:
        sayings = history.seen_from(viewpoint)
        return sayings[-1].origin.at.timestamp() if sayings else float("-inf")

    rivals = [by_id[other] for other in memory.conflicts_with]
    rivals = [r for r in rivals if last_said(r) > last_said(memory) and _as_trusted(r, memory)]
    return [
        newer
        for newer in (*sorted(rivals, key=last_said, reverse=True), memory)
        if newer.seen_from(viewpoint) and newer.standing(viewpoint).status == "active"
    ]


def _as_trusted(rival: History, memory: History) -> bool:
    return rival.claim.trust in ("user", memory.claim.trust)
