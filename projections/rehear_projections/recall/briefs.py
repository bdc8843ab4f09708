"""Packing hits into a text that keeps to its budget."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import pairwise

from rehear_projections.recall.hits import Hit, as_text
from rehear_streams.language.briefing import FENCE_END, NO_ROOM, NOTHING_KNOWN, Section
from rehear_streams.language.dates import resolved

TokenCounter = Callable[[str], float]

_MISSES_BEFORE_FULL = 24
_SHORTEST_EXCERPT = 16
_LONGEST_LABEL = 60


def four_bytes_each(text: str) -> float:
    return len(text.encode()) / 4


def compose(hits: Iterable[Hit], budget: int, count: TokenCounter) -> tuple[str, list[Hit], bool]:
    """The text, its lines in order of relevance, and whether anything bore on the query."""
    chosen, best = _choose(hits, budget, count)
    # A caller's counter need not add up line by line, so the whole has the last word.
    while chosen and count(_render(_lines(chosen))) > budget:
        chosen.pop()
    if best and not chosen:
        chosen = _excerpt(best, lambda hit: count(_render([hit])) <= budget)
    lines = _lines(chosen)
    text = _render(lines) or (NO_ROOM if best else NOTHING_KNOWN)
    return text if count(text) <= budget else "", lines, best is not None


def _choose(hits: Iterable[Hit], budget: int, count: TokenCounter) -> tuple[list[Hit], Hit | None]:
    chosen: list[Hit] = []
    opened: set[Hashable] = set()
    best, room, misses = None, float(budget), 0
    for hit in hits:
        best = best or hit
        if _line_of(hit) in opened:
            cost = count(f" … {hit.text}")
        else:
            cost = count((_line(hit) if hit.section in opened else _render([hit])) + "\n")
        if cost <= room:
            chosen.append(hit)
            opened |= {_line_of(hit), hit.section}
            room -= cost
        elif not chosen or (misses := misses + 1) == _MISSES_BEFORE_FULL:
            break
    return chosen, best


def _excerpt(hit: Hit, fits: Callable[[Hit], bool]) -> list[Hit]:
    """The best hit is worth more cut short than left out."""

    def cut(length: int) -> Hit:
        return hit if length >= len(hit.text) else replace(hit, text=hit.text[:length] + "…")

    lengths = range(min(_SHORTEST_EXCERPT, len(hit.text)), len(hit.text) + 1)
    fitting = bisect_left(lengths, True, key=lambda length: not fits(cut(length)))
    return [cut(lengths[fitting - 1])] if fitting else []


def _line_of(hit: Hit) -> Hashable:
    return hit.memory_id or (hit.origin.id, hit.trust, hit.outdated)


def _lines(chosen: list[Hit]) -> list[Hit]:
    """Passages of one turn share a line, in the order that they were said."""
    groups: dict[Hashable, list[Hit]] = {}
    for hit in chosen:
        groups.setdefault(_line_of(hit), []).append(hit)
    lines: dict[str, Hit] = {}
    for group in groups.values():
        said = sorted(group, key=lambda hit: hit.row)
        text = said[0].text + "".join(
            (" " if hit.row == last.row + 1 else " … ") + hit.text for last, hit in pairwise(said)
        )
        lines.setdefault(_label(group[0]) + text, replace(group[0], text=text))
    return list(lines.values())


def _line(hit: Hit) -> str:
    """The date that "yesterday" means comes after the quote, so that the quote stays exact."""
    dates = ", ".join(dict.fromkeys(date for _, date in resolved(hit.text, hit.origin.at)))
    return _label(hit) + hit.text + (f" [i.e. {dates}]" if dates else "")


def _label(hit: Hit) -> str:
    origin = hit.origin
    name = as_text(origin.speaker or (origin.role == "tool" and origin.source) or "")
    who = name[:_LONGEST_LABEL] or origin.role
    if name and origin.role != "user":
        who = f"{origin.role} {who}"
    if origin.role == "user" and hit.trust == "tool":
        who = f"pasted by {who}"
    return f"- {origin.at.date()} {who}{' (outdated)' if hit.outdated else ''}: "


def _render(lines: list[Hit]) -> str:
    text: list[str] = []
    for section in Section:
        if held := [_line(hit) for hit in lines if hit.section == section]:
            text += [section, *held, *([FENCE_END] if section == Section.UNVERIFIED else [])]
    return "\n".join(text)
