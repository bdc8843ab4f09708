"""Packing hits into a text that keeps to its budget."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import islice, pairwise
from operator import attrgetter
from typing import NamedTuple

from rehear_projections.recall.hits import Hit
from rehear_streams.text.brief_frame import FENCE_END, NO_ROOM, NOTHING_KNOWN, Section

TokenCounter = Callable[[str], float]

_MISSES_BEFORE_FULL = 10
_SHORTEST_EXCERPT = 16
_SHORTEST_LINE = 4
"""In tokens."""
_SPACE_BETWEEN = 2
"""Quotes that stood further apart than this many characters are shown with a gap."""
_GAP = " … "
_CLOSING_MARKS = tuple(",.;:!?)")


class Composed(NamedTuple):
    text: str
    hits: list[Hit]
    """What the text quotes, in order of relevance."""
    found: bool


def four_bytes_each(text: str) -> float:
    return len(text.encode()) / 4


def compose_with_core(
    core: Iterable[Hit], hits: Iterable[Hit], budget: int, core_budget: int, count: TokenCounter
) -> Composed:
    """The core comes first. A memory that is in it is not repeated, but still counts as found."""
    opening, shown = _render_core(core, budget, core_budget, count)
    if not shown:
        return compose(hits, budget, count)
    in_core, repeated = {hit.quote.memory_id for hit in shown}, []

    def is_new(hit: Hit) -> bool:
        if hit.quote.memory_id in in_core:
            repeated.append(hit)
        return hit.quote.memory_id not in in_core

    room = int(budget - count(f"{opening}\n"))
    others = [
        hit._replace(doubted_by=hit.doubted_by - in_core)
        for hit in islice(filter(is_new, hits), max(room // _SHORTEST_LINE, 1))
    ]
    # A caller's counter need not add up, so the whole has the last word.
    while (rest := compose(others, room, count)).hits and count(f"{opening}\n{rest.text}") > budget:
        room -= 1
    text = f"{opening}\n{rest.text}" if rest.hits else opening
    return Composed(text, [*shown, *rest.hits], rest.found or bool(repeated))


def _render_core(
    core: Iterable[Hit], budget: int, core_budget: int, count: TokenCounter
) -> tuple[str, list[Hit]]:
    """A memory that may have ended one of the core's can go past the core's share.

    Otherwise the slightest doubt could push a pin or an allergy out of every brief.
    """
    most = core_budget // _SHORTEST_LINE + _MISSES_BEFORE_FULL
    offered = {hit.quote.memory_id: hit for hit in islice(core, most)}
    fitting, _, _ = _choose(offered.values(), core_budget, count, may_skip_first=True)
    in_share = {hit.quote.memory_id for hit in fitting}
    own = [hit for hit in fitting if hit.section != Section.SAID_SINCE]
    while True:
        whole = _with_later(own, offered)
        text, shown = _render(list(whole.values()), _turn_of)
        if not own or count(text) <= (core_budget if in_share.issuperset(whole) else budget):
            return text, shown
        own.pop()


def _with_later(hits: list[Hit], offered: dict[str | None, Hit]) -> dict[str | None, Hit]:
    whole = {hit.quote.memory_id: hit for hit in hits}
    while missing := {
        later for hit in whole.values() for later in hit.doubted_by if later in offered
    }.difference(whole):
        whole.update((later, offered[later]) for later in sorted(missing))
    return whole


def compose(hits: Iterable[Hit], budget: int, count: TokenCounter) -> Composed:
    chosen, best, full = _choose(hits, budget, count)
    # A date and a name take a quarter of a short line, so a full brief shares them.
    text, shown = _render(chosen, _sitting_of if full else _turn_of)
    if not full and count(text) > budget:
        text, shown = _render(chosen, _sitting_of)
    # A caller's counter need not add up line by line, so the whole has the last word.
    while chosen and count(text) > budget:
        chosen.pop()
        text, shown = _render(chosen, _sitting_of)
    if best and not chosen:
        excerpt = _excerpt(best, lambda hit: count(_render([hit], _turn_of)[0]) <= budget)
        text, shown = _render(excerpt, _turn_of)
    text = text or (NO_ROOM if best else NOTHING_KNOWN)
    return Composed(text if count(text) <= budget else "", shown, best is not None)


def _choose(
    hits: Iterable[Hit], budget: int, count: TokenCounter, *, may_skip_first: bool = False
) -> tuple[list[Hit], Hit | None, bool]:
    """What fits, the best of all, and whether any was left out."""
    chosen: list[Hit] = []
    opened: set[Hashable] = set()
    best, room, misses = None, float(budget), 0
    for hit in hits:
        best = best or hit
        quote, line = hit.quote, _sitting_of(hit)
        added = quote.text + _note(quote.dates) if quote.dates else quote.text
        added = _GAP + added if line in opened else f"{quote.label}{added}\n"
        if hit.section not in opened:
            added = "\n".join(_framed(hit.section, [added]))
        if (cost := count(added)) <= room:
            chosen.append(hit)
            opened.update((line, hit.section))
            room -= cost
        elif not (chosen or may_skip_first) or (misses := misses + 1) == _MISSES_BEFORE_FULL:
            break
    return chosen, best, misses > 0


def _excerpt(hit: Hit, fits: Callable[[Hit], bool]) -> list[Hit]:
    """The best hit is worth more cut short than left out."""
    text = hit.quote.text

    def cut(length: int) -> Hit:
        whole = length >= len(text)
        return hit if whole else hit._replace(quote=replace(hit.quote, text=text[:length] + "…"))

    lengths = range(min(_SHORTEST_EXCERPT, len(text)), len(text) + 1)
    fitting = bisect_left(lengths, True, key=lambda length: not fits(cut(length)))
    return [cut(lengths[fitting - 1])] if fitting else []


def _turn_of(hit: Hit) -> Hashable:
    return hit.section, hit.quote.origin.id, hit.quote.label


def _sitting_of(hit: Hit) -> Hashable:
    """All that one speaker said in a session, on one day."""
    origin = hit.quote.origin
    return (hit.section, hit.quote.label, origin.session) if origin.session else _turn_of(hit)


def _render(hits: list[Hit], line_of: Callable[[Hit], Hashable]) -> tuple[str, list[Hit]]:
    """The text and its items: each memory is one, and so are the passages of each turn."""
    hits = _in_whole_pairs(hits)
    parts: dict[tuple[Section, str, str], Hit] = {}
    items: dict[int, Hit] = {}
    for group in _grouped(hits, _turn_of):
        first = group[0]
        words, dates = _joined(group) if len(group) > 1 else (first.quote.text, first.quote.dates)
        if len(group) == 1 and not first.quote.memory_id:
            words = words.removeprefix(", ")  # It is shown without the start of its sentence.
        if (part := (first.section, first.quote.label, words + _note(dates))) not in parts:
            parts[part] = first._replace(text=part[-1])
            if first.quote.memory_id:
                items.update((id(hit), hit) for hit in group)
            else:
                items[id(first)] = first._replace(text=words)
    sections: dict[Section, dict[str, None]] = {}
    for line in _grouped(parts.values(), line_of):
        line.sort(key=lambda part: (part.quote.origin.at, part.quote.origin.recorded_at))
        words = _GAP.join(part.text or "" for part in line)
        sections.setdefault(line[0].section, {})[line[0].quote.label + words] = None
    text = [line for s in Section if s in sections for line in _framed(s, sections[s])]
    return "\n".join(text), [items[id(hit)] for hit in hits if id(hit) in items]


def _in_whole_pairs(hits: list[Hit]) -> list[Hit]:
    """Without a memory that may have ended, if there was no room for what would have ended it."""
    while True:
        present = {hit.quote.memory_id for hit in hits}
        if len(whole := [hit for hit in hits if hit.doubted_by <= present]) == len(hits):
            return hits
        hits = whole


def _grouped(hits: Iterable[Hit], key: Callable[[Hit], Hashable]) -> Iterable[list[Hit]]:
    groups: dict[Hashable, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(key(hit), []).append(hit)
    return groups.values()


def _joined(group: list[Hit]) -> tuple[str, list[str]]:
    said = sorted((hit.quote for hit in group), key=attrgetter("start"))
    words = said[0].text
    for last, quote in pairwise(said):
        if quote.start != last.end or not quote.text.startswith(_CLOSING_MARKS):
            words += " " if 0 <= quote.start - last.end <= _SPACE_BETWEEN else _GAP
        words += quote.text
    return words, [date for quote in said for date in quote.dates]


def _framed(section: Section, lines: Iterable[str]) -> list[str]:
    return [section, *lines, *[FENCE_END] * (section == Section.UNVERIFIED)]


def _note(dates: list[str]) -> str:
    """The date that "yesterday" means comes after the quote, so that the quote stays exact."""
    return f" [i.e. {', '.join(dict.fromkeys(dates))}]" if dates else ""
