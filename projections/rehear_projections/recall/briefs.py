"""Packing hits into a text that keeps to its budget."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from rehear_projections.recall.hits import Hit, as_text
from rehear_streams.language.briefing import FENCE_END, NO_ROOM, NOTHING_KNOWN, Section
from rehear_streams.language.dates import resolved

TokenCounter = Callable[[str], float]

_MISSES_BEFORE_FULL = 10
_SHORTEST_EXCERPT = 16
_LONGEST_LABEL = 60
_SPACE_BETWEEN = 2
"""Quotes that stood further apart than this many characters are shown with a gap."""
_GAP = " … "


class Composed(NamedTuple):
    text: str
    hits: list[Hit]
    """What the text quotes, in order of relevance."""
    found: bool


class _Quote(NamedTuple):
    hit: Hit
    label: str
    dates: list[str]


def four_bytes_each(text: str) -> float:
    return len(text.encode()) / 4


def compose(hits: Iterable[Hit], budget: int, count: TokenCounter) -> Composed:
    chosen, best = _choose(hits, budget, count)
    text, shown = _render(chosen)
    # A caller's counter need not add up line by line, so the whole has the last word.
    while chosen and count(text) > budget:
        chosen.pop()
        text, shown = _render(chosen)
    if best and not chosen:
        text, shown = _render(_excerpt(best, lambda quote: count(_render([quote])[0]) <= budget))
    text = text or (NO_ROOM if best else NOTHING_KNOWN)
    return Composed(text if count(text) <= budget else "", shown, best is not None)


def _choose(
    hits: Iterable[Hit], budget: int, count: TokenCounter
) -> tuple[list[_Quote], Hit | None]:
    chosen: list[_Quote] = []
    opened: set[Hashable] = set()
    best, room, misses = None, float(budget), 0
    for hit in hits:
        best = best or hit
        quote, line = _quote(hit), _line_of(hit)
        if line in opened:
            cost = count(_GAP + hit.text + _note(quote.dates))
        elif hit.section in opened:
            cost = count(f"{quote.label}{hit.text}{_note(quote.dates)}\n")
        else:
            cost = count(_render([quote])[0] + "\n")
        if cost <= room:
            chosen.append(quote)
            opened.update((line, hit.section))
            room -= cost
        elif not chosen or (misses := misses + 1) == _MISSES_BEFORE_FULL:
            break
    return chosen, best


def _excerpt(hit: Hit, fits: Callable[[_Quote], bool]) -> list[_Quote]:
    """The best hit is worth more cut short than left out."""

    def cut(length: int) -> _Quote:
        whole = length >= len(hit.text)
        return _quote(hit if whole else replace(hit, text=hit.text[:length] + "…"))

    lengths = range(min(_SHORTEST_EXCERPT, len(hit.text)), len(hit.text) + 1)
    fitting = bisect_left(lengths, True, key=lambda length: not fits(cut(length)))
    return [cut(lengths[fitting - 1])] if fitting else []


def _quote(hit: Hit) -> _Quote:
    return _Quote(hit, _label(hit), [date for _, date in resolved(hit.text, hit.origin.at)])


def _line_of(hit: Hit) -> Hashable:
    """Within a section, the quotes from one turn share a line."""
    return hit.section, hit.origin.id, hit.trust, hit.outdated, hit.imagined


def _render(quotes: list[_Quote]) -> tuple[str, list[Hit]]:
    """The text and its items: each memory is one, and so is each line of passages."""
    groups: dict[Hashable, list[_Quote]] = {}
    for quote in quotes:
        groups.setdefault(_line_of(quote.hit), []).append(quote)
    sections: dict[Section, list[str]] = {}
    quoted: dict[Hashable, str] = {}
    printed: set[str] = set()
    for key, group in groups.items():
        said = sorted(group, key=lambda quote: quote.hit.start)
        words = _joined([quote.hit for quote in said])
        line = said[0].label + words + _note([date for quote in said for date in quote.dates])
        if line not in printed:
            printed.add(line)
            quoted[key] = words
            sections.setdefault(said[0].hit.section, []).append(line)

    shown: list[Hit] = []
    for hit, _, _ in quotes:
        if hit.memory_id and _line_of(hit) in quoted:
            shown.append(hit)
        elif (key := _line_of(hit)) in quoted and groups[key][0].hit is hit:
            shown.append(hit if len(groups[key]) == 1 else replace(hit, text=quoted[key]))
    text: list[str] = []
    for section in filter(sections.__contains__, Section):
        text += [section, *sections[section], *[FENCE_END] * (section == Section.UNVERIFIED)]
    return "\n".join(text), shown


def _joined(said: list[Hit]) -> str:
    return said[0].text + "".join(
        (" " if 0 <= hit.start - last.end <= _SPACE_BETWEEN else _GAP) + hit.text
        for last, hit in pairwise(said)
    )


def _note(dates: list[str]) -> str:
    """The date that "yesterday" means comes after the quote, so that the quote stays exact."""
    return f" [i.e. {', '.join(dict.fromkeys(dates))}]" if dates else ""


def _label(hit: Hit) -> str:
    origin = hit.origin
    name = as_text(origin.speaker or (origin.role == "tool" and origin.source) or "")
    who = name[:_LONGEST_LABEL] or origin.role
    if name and origin.role != "user":
        who = f"{origin.role} {who}"
    if origin.role == "user" and hit.trust == "tool":
        who = f"pasted by {who}"
    marks = " (outdated)" * hit.outdated + " (make-believe)" * hit.imagined
    return f"- {origin.at.date()} {who}{marks}: "
