"""Ranked rows become hits: each thing once, the current before the outdated."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from rehear_projections.recall.answer_types import QUESTION
from rehear_projections.recall.entries import Entry
from rehear_projections.recall.later_talk import LaterTalk
from rehear_projections.recall.quotes import Quote
from rehear_projections.recall.quotes import as_text as as_text
from rehear_projections.recall.ranking import Ranked
from rehear_projections.recall.shortlist import Shortlist
from rehear_projections.recall.view import View
from rehear_projections.recall.visibility import State
from rehear_projections.results import Item
from rehear_streams.domain.candidates import Claim
from rehear_streams.domain.events import Origin
from rehear_streams.domain.judgements import voice_of
from rehear_streams.domain.memories import History, turn_ids
from rehear_streams.stages.extract import searchable
from rehear_streams.text.brief_frame import Section
from rehear_streams.text.lexicon import REASONS
from rehear_streams.text.words import words

_WHOLE_SENTENCE_HITS = 3
"""How many of a request's best hits come with the rest of their sentence."""
_OUTDATED_HITS, _BEST_ANSWERS = 10, 3
"""How many of a question's hits may be superseded, and where a successor makes one needless."""


class Hit(NamedTuple):
    quote: Quote
    section: Section
    score: float = 1
    rank: int = 0
    """The ranked row that led to it."""
    text: str | None = None
    """In place of the quote's, when a brief has joined others to it."""
    is_core: bool = False
    explanation: dict[str, float] | None = None
    doubted_by: frozenset[str] = frozenset()
    """The later memories that may have ended this one. A brief shows it only with them."""

    def item(self) -> Item:
        quote, origin = self.quote, self.quote.origin
        return Item(
            text=self.text or quote.text,
            turn_ids=quote.turn_ids,
            outdated=quote.outdated,
            memory_id=quote.memory_id,
            score=round(self.score, 4),
            at=origin.at,
            role=origin.role,
            speaker=origin.speaker,
            source=origin.source,
            trust=quote.trust,
            imagined=quote.imagined,
            space=quote.space,
            core=self.is_core,
            explanation=self.explanation,
        )


class _Newer(NamedTuple):
    """An active memory that has replaced an older one, or may have."""

    memory: History
    is_likely: bool


def hits(pool: Shortlist, ranked: Ranked, *, is_search: bool) -> Iterator[Hit]:
    """A question gets whole sentences, as they were said. So do a request's first few hits."""
    view, query = pool.view, pool.query
    builder, later_talk = HitBuilder(view), LaterTalk(pool)
    rows, scores, is_request = ranked.rows.tolist(), ranked.scores.tolist(), query.is_request
    for rank, (row, score) in enumerate(zip(rows, scores, strict=True)):
        leads = bool(ranked.literal[rank])
        past = query.looks_back or (
            not is_request and rank < _OUTDATED_HITS and _answers_better(view, row, rows)
        )
        if not is_request or (rank < _WHOLE_SENTENCE_HITS and not _is_in_question(view, row)):
            found = builder.sentence(row, leads=leads, joined=not is_search, past=past)
        else:
            found = builder.row(row, leads=leads, past=past)
        if (
            is_request
            and not is_search
            and any(not _binds_another(view, hit.quote) for hit in found)
            and (later := later_talk.closest_to(row)) is not None
        ):
            found += builder.row(later)
        for hit in found:
            yield Hit(hit.quote, hit.section, score, rank, doubted_by=hit.doubted_by)


def _answers_better(view: View, row: int, ranked: list[int]) -> bool:
    """Whether it is a superseded memory whose successor is not among the best answers.

    "I passed the interviews" ends "I applied to three agencies", but does not say how many.
    """
    entries = view.index.entries
    if view.states.item(row) != State.OUTDATED or not (memory_id := entries[row].memory_id):
        return False
    best = {entries[other].memory_id for other in ranked[:_BEST_ANSWERS]}
    newer = _newer_than(view, view.index.memory(memory_id))
    return bool(newer) and best.isdisjoint(each.memory.id for each in newer)


class HitBuilder:
    """Turns rows into hits, with each memory once. Only with `past` is an outdated row quoted."""

    def __init__(self, view: View) -> None:
        self._view, self._seen = view, set[str]()
        self._in_sentences: set[int] = set()

    def row(self, row: int, *, leads: bool = True, past: bool = False) -> list[Hit]:
        if self._view.index.entries[row].memory_id:
            return self.memory(row, leads=leads, past=past)
        return self.passage(row, Section.PASSAGES, past=past)

    def memory(self, row: int, *, leads: bool = True, past: bool = False) -> list[Hit]:
        """With the newer memories that have, or may have, replaced it.

        Those that probably have come first, unless it is current and `leads`.
        """
        view, state = self._view, int(self._view.states[row])
        memory = view.index.memories.by_id[view.index.entries[row].memory_id or ""]
        if memory.id in self._seen:
            return []
        self._seen.add(memory.id)
        newer, outdated = _newer_than(view, memory), state != State.CURRENT
        own = (
            [self._hit(memory, newer, outdated=outdated)] if _is_quotable(state, past=past) else []
        )
        first = [each for each in newer if each.is_likely and (outdated or not leads)]
        return [*self._with_their_newer(first), *own, *self._with_their_newer(newer)]

    def passage(self, row: int, section: Section, *, past: bool = False) -> list[Hit]:
        if not _is_quotable(state := int(self._view.states[row]), past=past):
            return []
        quote = passage_quote(self._view, row, outdated=state != State.CURRENT)
        return [Hit(quote, Section.UNVERIFIED if quote.trust == "tool" else section)]

    def sentence(self, row: int, *, leads: bool, joined: bool, past: bool) -> list[Hit]:
        """The row, and the rest of its sentence. A restated memory comes in these words too.

        If `joined`, the parts will be printed in a row, and need the words between them.
        """
        view, index = self._view, self._view.index
        if row in self._in_sentences:
            return []
        rows = _sentence_of(view, row)
        if len(rows) == 1 and not index.entries[row].memory_id:
            return self.passage(row, Section.PASSAGES, past=past)
        state = view.states.item(row)
        alike = [r for r in rows if view.shown.item(r) and view.states.item(r) == state]
        if _is_quotable(state, past=past):
            self._in_sentences.update(alike)
        has_memory = any(index.entries[other].memory_id for other in alike)
        section, found = Section.MEMORIES if has_memory else Section.PASSAGES, []
        for other in dict.fromkeys([row, *alike]):
            entry, own = index.entries[other], []
            if entry.memory_id:
                own = self.memory(other, leads=leads or other != row, past=past)
            if not entry.memory_id or _is_reworded(view, entry.memory_id, entry.text):
                own += self.passage(other, section, past=past)
            if joined and (entry.before or entry.after) and len(alike) == len(rows):
                own = [_with_joints(hit, entry, index.origin(other)) for hit in own]
            found += own
        return found

    def _with_their_newer(self, newer: list[_Newer]) -> Iterator[Hit]:
        waiting = deque(newer)
        while waiting:
            if (memory := waiting.popleft().memory).id not in self._seen:
                self._seen.add(memory.id)
                waiting += (still_newer := _newer_than(self._view, memory))
                yield self._hit(memory, still_newer)

    def _hit(self, memory: History, newer: list[_Newer], *, outdated: bool = False) -> Hit:
        doubts = frozenset(() if outdated else (each.memory.id for each in newer))
        quote = memory_quote(self._view, memory, outdated=outdated)
        return Hit(quote, Section.MEMORIES, doubted_by=doubts)


def _is_quotable(state: int, *, past: bool) -> bool:
    return state == State.CURRENT or (past and state == State.OUTDATED)


def _with_joints(hit: Hit, entry: Entry, origin: Origin) -> Hit:
    """If the hit quotes this entry, with the small words that join it to its sentence."""
    quote = hit.quote
    if (quote.origin.id, quote.start) != (origin.id, entry.start):
        return hit
    text = as_text(entry.before + quote.text + entry.after, quote.trust)
    start, end = quote.start - len(entry.before), quote.end + len(entry.after)
    return hit._replace(quote=replace(quote, text=text, start=start, end=end))


def _sentence_of(view: View, row: int) -> range:
    index, entries = view.index, view.index.entries
    turn, own = index.turn.values[row], entries[row]
    first = int(index.turn_start.values[turn])
    start, stop, end = row, row + 1, first + int(index.turn_rows.values[turn])

    def belongs(other: Entry) -> bool:
        return other.sentence == own.sentence and other.trust == own.trust

    while start > first and belongs(entries[start - 1]):
        start -= 1
    while stop < end and belongs(entries[stop]):
        stop += 1
    return range(start, stop)


def _is_in_question(view: View, row: int) -> bool:
    return bool((view.index.traits.values[_sentence_of(view, row)] & QUESTION).any())


def _is_reworded(view: View, memory_id: str, text: str) -> bool:
    """Whether a saying differs from the memory's quote by more than case and punctuation."""
    quoted = searchable(_wording(view, memory_id))
    return text != quoted and words(text) != words(quoted)


def _wording(view: View, memory_id: str) -> Claim:
    """A memory's first claim, or a restatement that adds the reason, which no passage holds."""
    memory = view.index.memory(memory_id)
    first = memory.claim
    for _, claim in reversed(memory.seen_from(view.viewpoint)) if len(memory.sayings) > 1 else ():
        says_more = claim.trust == first.trust and len(claim.text) > len(first.text)
        if says_more and not REASONS.isdisjoint(words(claim.text)):
            return claim
    return first


def memory_quote(view: View, memory: History, *, outdated: bool = False) -> Quote:
    """Of a memory that the view shows."""
    sayings = memory.sayings if len(memory.sayings) == 1 else memory.seen_from(view.viewpoint)
    # Which sayings are in view cannot be told from their number, unless it is all of them.
    key = (memory.id, len(sayings), outdated) if len(sayings) == len(memory.sayings) else None
    if key and (quote := view.index.quotes.get(key)):
        return quote
    claim = _wording(view, memory.id)
    # Its date is that of the last saying in these very words, to which "today" is relative.
    origin, said = next((s for s in reversed(sayings) if s.claim.text == claim.text), sayings[-1])
    text, turns = as_text(searchable(claim), claim.trust), turn_ids(sayings)
    quote = Quote(
        view.index.space,
        text,
        said.start,
        said.end,
        origin,
        claim.trust,
        turns,
        memory.id,
        outdated,
    )
    return view.index.keep(key, quote) if key else quote


def passage_quote(view: View, row: int, *, outdated: bool = False) -> Quote:
    index = view.index
    if quote := index.quotes.get((row, outdated)):
        return quote
    entry, origin = index.entries[row], index.origins[index.turn.values[row]]
    text = as_text(entry.text, entry.trust)
    quote = Quote(
        index.space,
        text,
        entry.start,
        entry.end,
        origin,
        entry.trust,
        [origin.id],
        None,
        outdated,
        entry.imagined,
    )
    return index.keep((row, outdated), quote)


def for_asker(view: View, found: Iterable[Hit]) -> Iterator[Hit]:
    """Without repeated lines, and without another speaker's orders."""
    seen: set[Hashable] = set()
    for hit in found:
        if hit.quote.gist not in seen and not _binds_another(view, hit.quote):
            seen.add(hit.quote.gist)
            yield hit


def _binds_another(view: View, quote: Quote) -> bool:
    """Whether it is a standing instruction that only another speaker gave."""
    if not (view.asker and quote.trust == "user" and quote.memory_id and quote.origin.speaker):
        return False
    memory = view.index.memories.by_id[quote.memory_id]
    if memory.claim.kind != "instruction" or memory.approved(view.viewpoint):
        return False
    return all(voice_of(origin.speaker) != voice_of(view.asker) for origin, _ in memory.sayings)


def _newer_than(view: View, memory: History) -> list[_Newer]:
    """The active memories that replaced this one or may contradict it later, newest first."""
    if not (memory.changes or memory.conflicts_with or memory.doubts):
        return []
    by_id, viewpoint = view.index.memories.by_id, view.viewpoint
    chain = {memory.id: memory}
    while (successor := memory.standing(viewpoint).by) and successor not in chain:
        memory = chain[successor] = by_id[successor]

    def last_said(history: History) -> list[tuple[datetime, datetime]]:
        said = (saying.origin for saying in history.seen_from(viewpoint))
        return sorted((origin.settled_at, origin.at) for origin in said)[-1:]

    rivals = [by_id[other] for other in (*memory.conflicts_with, *memory.doubts)]
    rivals = [r for r in rivals if last_said(r) > last_said(memory) and _as_trusted(r, memory)]
    heir = [memory] if len(chain) > 1 else []
    return [
        _Newer(newer, newer is memory or newer.id in memory.conflicts_with)
        for newer in (*sorted(rivals, key=last_said, reverse=True), *heir)
        if newer.seen_from(viewpoint) and newer.standing(viewpoint).status == "active"
        if view.selects(newer.id)
    ]


def _as_trusted(rival: History, memory: History) -> bool:
    return rival.claim.trust in ("user", memory.claim.trust)
